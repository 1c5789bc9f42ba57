//! Labelled rows in memory, and the ways to split them.

pub(crate) mod classify;
pub(crate) mod corpus;
pub(crate) mod customers;
mod field;
mod folds;
mod holdout;
mod logits;
mod sample;
pub(crate) mod schema;
mod set;
pub(crate) mod table;

pub(crate) use customers::MIN_CUSTOMERS;
pub(crate) use field::{Field, Imputation, are_zero_or_one};
pub(crate) use folds::{Fold, Folds};
pub(crate) use holdout::Holdout;
pub(crate) use logits::LogitGraph;
pub(crate) use sample::Sample;
pub(crate) use set::{EarlierModel, TextField, TrainingSet};
