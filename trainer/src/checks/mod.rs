//! The evidence that a validator asks for: figures, drift, fairness, and warnings about the data and the fit.

pub(crate) mod audit;
pub(crate) mod calibration;
pub(crate) mod decisions;
pub(crate) mod drift;
pub(crate) mod fairness;
pub(crate) mod fit;
pub(crate) mod metrics;
pub(crate) mod monotone;
#[cfg(test)]
mod simulations;
