//! A learner by its name, with settings.

use super::{LEARNERS, Method, auto};
use crate::error::{Error, Result, quoted};
use crate::settings::Assignment;

/// A kind of model and its settings, which `docs/learners.md` lists. The default is `auto`.
pub struct Learner {
    name: &'static str,
    pub(crate) method: Box<dyn Method>,
}

impl Default for Learner {
    fn default() -> Self {
        Self { name: LEARNERS[0].0, method: LEARNERS[0].1() }
    }
}

impl Learner {
    /// Every learner's name.
    pub fn names() -> impl Iterator<Item = &'static str> {
        LEARNERS.iter().map(|learner| learner.0)
    }

    /// A learner with its default settings.
    ///
    /// # Errors
    /// If there is none of that name.
    pub fn named(name: &str) -> Result<Self> {
        let found = LEARNERS.iter().find(|learner| learner.0.eq_ignore_ascii_case(name));
        let unknown = || {
            Error::new(format!("Scorelet has no model {}", quoted(name)))
                .suggest(name, &LEARNERS.map(|learner| learner.0))
        };
        found.map(|(name, new)| Self { name, method: new() }).ok_or_else(unknown)
    }

    /// Changes one setting.
    ///
    /// # Errors
    /// If the learner has no such setting, or the value is not one that it takes.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        let mut assignment = Assignment::new(key, value);
        self.method.configure(&mut assignment);
        assignment.finish(self.name).map(|()| self)
    }

    /// The learner's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The size limit that holds when none is given.
    pub(crate) fn default_limit(&self) -> Option<usize> {
        (self.name == "auto").then_some(auto::DEFAULT_LIMIT)
    }
}
