//! What the tree learners share: bins, one grower with two split criteria, bagging, and lowering.

mod bagging;
mod binning;
mod gini;
mod grove;
mod grow;
mod linked;
mod newton;
mod shape;
pub(crate) mod stored;

pub(crate) use bagging::{Bag, Bagging, Soil};
pub(crate) use binning::{Binned, Binning, BinsWriter, Columns};
pub(crate) use grove::{ROUNDING, lower_sums, lower_sums_within};
pub(crate) use grow::{Rule, Split, Tree, grow, route};
pub(crate) use linked::lower_linked;
pub(crate) use newton::{Gradients, Newton, Pool};
pub(crate) use shape::Shape;
