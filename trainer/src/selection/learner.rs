//! A learner by its name, with its settings as text.

use super::auto::Auto;
use crate::error::{Error, Result, quoted};
use crate::learners::settings::Assignment;
use crate::learners::{Estimator, FOR_DOCUMENTS, FOR_TABLES, Listed, boxed};

const AUTO: &str = "auto";

/// A kind of model and its settings, which `docs/learners.md` lists. The default is `auto`.
#[derive(Clone, Debug)]
pub struct Learner {
    name: &'static str,
    is_for_documents: bool,
    pub(crate) settings: Vec<(String, String)>,
}

impl Default for Learner {
    fn default() -> Self {
        Self { name: AUTO, is_for_documents: false, settings: Vec::new() }
    }
}

fn listed(for_documents: bool) -> impl Iterator<Item = Listed> {
    let (auto, others): (Listed, _) = if for_documents {
        ((AUTO, || boxed(Auto::for_documents())), FOR_DOCUMENTS)
    } else {
        ((AUTO, || boxed(Auto::for_tables())), FOR_TABLES)
    };
    [auto].into_iter().chain(others.iter().copied())
}

impl Learner {
    /// Every learner's name.
    pub fn names() -> impl Iterator<Item = &'static str> {
        listed(false).map(|(name, _)| name)
    }

    /// The names of the learners that take documents.
    pub fn names_for_documents() -> impl Iterator<Item = &'static str> {
        listed(true).map(|(name, _)| name)
    }

    /// A learner with its default settings.
    ///
    /// # Errors
    /// If there is none of that name.
    pub fn named(name: &str) -> Result<Self> {
        match Self::names().find(|known| known.eq_ignore_ascii_case(name.trim())) {
            Some(name) => Ok(Self { name, ..Self::default() }),
            None => {
                let error = Error::options(format!("Scorelet has no model {}", quoted(name)));
                Err(error.suggest(name, &Self::names().collect::<Vec<_>>()))
            }
        }
    }

    /// Changes one setting.
    ///
    /// # Errors
    /// If the learner has no such setting, or the value is not one that it takes.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        self.settings.retain(|(own, _)| own != key.trim());
        self.settings.push((key.trim().into(), value.trim().into()));
        self.estimator()?;
        Ok(self)
    }

    /// Whether [`with`](Self::with) takes this key.
    pub fn has_setting(&self, key: &str) -> bool {
        let mut assignment = Assignment::new(key, "");
        if let Ok(mut estimator) = self.estimator() {
            estimator.configure(&mut assignment);
        }
        assignment.is_known()
    }

    /// The same learner for documents, where it has other settings.
    ///
    /// # Errors
    /// If it does not take documents, or has a setting that is only for tables.
    pub fn for_documents(self) -> Result<Self> {
        self.for_input(true)
    }

    pub(crate) fn for_input(self, is_for_documents: bool) -> Result<Self> {
        let learner = Self { is_for_documents, ..self };
        learner.estimator()?;
        Ok(learner)
    }

    /// The learner's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn is_auto(&self) -> bool {
        self.name == AUTO
    }

    pub(crate) fn has_set(&self, key: &str) -> bool {
        self.settings.iter().any(|(own, _)| own == key)
    }

    /// The estimator with these settings.
    pub(crate) fn estimator(&self) -> Result<Box<dyn Estimator>> {
        let Some((_, with_defaults)) =
            listed(self.is_for_documents).find(|(name, _)| *name == self.name)
        else {
            let others = Self::names_for_documents().collect::<Vec<_>>().join(", ");
            let error = Error::options(format!("{} does not take documents", self.name));
            return Err(error.help(format!("use one of {others}")));
        };
        let title =
            format!("{}{}", self.name, if self.is_for_documents { " for documents" } else { "" });
        let mut estimator = with_defaults();
        for (key, value) in &self.settings {
            let mut assignment = Assignment::new(key, value);
            estimator.configure(&mut assignment);
            assignment.finish(&title)?;
        }
        Ok(estimator)
    }
}
