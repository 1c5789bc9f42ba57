//! Solvers for documents, each of which touches only a few rows of the first layer's weights.

mod descent;
mod svm;
mod weights;

pub(crate) use descent::{Descent, forward};
pub(crate) use svm::fit_svm;
