//! From a probability to a credit decision.

pub(crate) mod profile;
