//! Labelled rows and documents in memory, as training takes them.

pub(crate) mod classify;
pub(crate) mod table;

/// Nothing that a model file stores or a report shows stands for fewer customers than this.
pub(crate) const MIN_CUSTOMERS: usize = 5;
