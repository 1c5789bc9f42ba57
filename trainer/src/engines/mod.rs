//! The algorithms that learners are made of. They take rows and settings, and know no learner's name.

pub(crate) mod calibration;
pub(crate) mod centres;
mod control;
pub(crate) mod linear;
pub(crate) mod neural;
pub(crate) mod sparse;
pub(crate) mod stacking;
pub(crate) mod trees;

pub(crate) use control::Control;
pub use control::Progress;
