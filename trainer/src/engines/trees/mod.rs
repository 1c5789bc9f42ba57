//! What the tree learners share: one grower, two split criteria, bagging and boosting.

mod bagging;
mod boosting;
mod forest;
mod gini;
mod gradients;
mod grow;
mod newton;
mod out_of_bag;
mod shape;

pub(crate) use bagging::{Bagging, BinnedSample};
pub(crate) use boosting::{BoostedTree, Booster, Boosting};
pub(crate) use forest::Forest;
pub(crate) use shape::Shape;
