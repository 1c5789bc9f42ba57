//! From a probability to a credit decision, and the evidence that a validator asks for.

pub(crate) mod audit;
pub(crate) mod calibration;
pub(crate) mod drift;
pub(crate) mod groups;
pub(crate) mod monotone;
pub(crate) mod profile;
pub(crate) mod scorecard;
