//! What the tree learners share: bins, one grower with two split criteria, bagging, and lowering.

mod bagging;
mod binning;
mod gini;
mod grove;
mod grow;
mod linked;
mod newton;
mod shape;

pub(crate) use bagging::{Bag, Bagging, Soil};
pub(crate) use binning::{Binned, Binning};
pub(crate) use grove::lower_sum;
pub(crate) use grow::{Tree, grow, route};
pub(crate) use newton::{Gradients, Newton, Pool};
pub(crate) use shape::Shape;
