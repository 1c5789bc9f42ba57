//! What fields become before a learner sees them: bins, encodings and a vocabulary.

pub(crate) mod binning;
mod distribution;
pub(crate) mod encoding;
pub(crate) mod imputation;
pub(crate) mod lifting;
pub(crate) mod likely_codes;
pub(crate) mod screening;
mod strata;
pub(crate) mod text;

pub(crate) use distribution::Distribution;
