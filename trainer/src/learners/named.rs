//! A learner by its name, with settings.

use super::{LEARNERS, Method, auto};
use crate::documents::Plan;
use crate::error::{Error, Result, quoted};
use crate::settings::Assignment;

/// A kind of model and its settings, which `docs/learners.md` lists. The default is `auto`.
#[derive(Clone, Debug, Default)]
pub struct Learner {
    /// Its place in `LEARNERS`.
    place: usize,
    pub(crate) is_for_documents: bool,
    pub(crate) settings: Vec<(String, String)>,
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
        let place = Self::names().position(|known| known.eq_ignore_ascii_case(name.trim()));
        let unknown = || {
            Error::data(format!("Scorelet has no model {}", quoted(name)))
                .suggest(name, &LEARNERS.map(|learner| learner.0))
        };
        place.map(|place| Self { place, ..Self::default() }).ok_or_else(unknown)
    }

    /// Changes one setting.
    ///
    /// # Errors
    /// If the learner has no such setting, or the value is not one that it takes.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.settings.retain(|setting| setting.0 != key.trim());
        self.settings.push((key.trim().into(), value.trim().into()));
        if self.is_for_documents {
            return self.for_documents();
        }
        let mut assignment = Assignment::new(key, value);
        self.method().configure(&mut assignment);
        assignment.finish(self.name()).map(|()| self)
    }

    /// Whether [`with`](Self::with) takes this key.
    pub fn has_setting(&self, key: &str) -> bool {
        let mut assignment = Assignment::new(key, "");
        match Plan::named(self.name()) {
            Ok(mut plan) if self.is_for_documents => plan.configure(&mut assignment),
            _ => self.method().configure(&mut assignment),
        }
        assignment.finish("").is_err_and(|error| !error.to_string().contains("has no setting"))
    }

    /// The same learner for documents, where it has other settings.
    ///
    /// # Errors
    /// If it does not take documents.
    pub fn for_documents(self) -> Result<Self> {
        Plan::of(&self).map(|_| Self { is_for_documents: true, ..self })
    }

    /// The names of the learners that take documents.
    pub fn names_for_documents() -> impl Iterator<Item = &'static str> {
        Plan::NAMES.into_iter()
    }

    /// The learner's name.
    pub fn name(&self) -> &'static str {
        LEARNERS[self.place].0
    }

    pub(crate) fn has_set(&self, key: &str) -> bool {
        self.settings.iter().any(|setting| setting.0 == key)
    }

    pub(crate) fn method(&self) -> Box<dyn Method> {
        let mut method = LEARNERS[self.place].1();
        self.settings
            .iter()
            .for_each(|(key, value)| method.configure(&mut Assignment::new(key, value)));
        method
    }

    /// The size limit that holds when none is given.
    pub(crate) fn default_limit(&self) -> Option<usize> {
        (self.name() == "auto").then_some(auto::DEFAULT_LIMIT)
    }
}
