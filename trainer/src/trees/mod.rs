//! What the tree learners share: bins, one grower with two split criteria, bagging, and lowering.

mod bagging;
#[allow(dead_code)]
mod binning;
mod gini;
#[allow(dead_code)]
mod grove;
mod grow;
mod linked;
mod newton;
mod shape;

pub(crate) use bagging::{Bag, Bagging, Soil};
pub(crate) use binning::{Binned, Binning};
pub(crate) use grove::lower_sums;
pub(crate) use grow::{Tree, grow, route};
pub(crate) use newton::{Gradients, Newton, Pool};
pub(crate) use shape::Shape;
