//! What is done around any learner: splitting, preparing, resampling and tuning.

pub(crate) mod challenger;
pub(crate) mod preparation;
pub(crate) mod resampling;
mod screening;
mod smote;
mod spaces;
pub(crate) mod splitting;
pub(crate) mod tuning;
