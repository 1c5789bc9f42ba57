//! What is done around any estimator: naming, choosing, shrinking, tuning, balancing and calibrating it.

mod auto;
pub(crate) mod balance;
pub(crate) mod budget;
pub(crate) mod calibration;
pub(crate) mod challenger;
pub(crate) mod codes;
mod entrants;
mod learner;
mod smote;
pub(crate) mod tuning;

pub use learner::Learner;
