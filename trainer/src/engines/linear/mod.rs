//! Solvers for linear models on dense inputs.

mod discriminant;
mod hinge;
mod lbfgs;
#[cfg(test)]
mod recorded;
mod ridge;

pub(crate) use discriminant::discriminant;
pub(crate) use hinge::Hinge;
pub(crate) use ridge::Ridge;

use crate::error::{Error, ErrorKind};

fn singular() -> Error {
    Error::new(ErrorKind::Training, "the inputs' covariance could not be inverted")
}
