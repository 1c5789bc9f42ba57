//! The learners, a file each. To add one, implement [`Estimator`] and list it here.

pub(crate) mod boost;
mod cart;
mod deep_forest;
mod estimator;
pub(crate) mod forest;
mod knn;
mod layers;
mod lda;
pub(crate) mod logistic;
pub(crate) mod mlp;
mod ndt;
mod node;
mod points;
pub(crate) mod settings;
mod ssae;
mod svm;
mod tbcnn;
pub(crate) mod text;
pub(crate) mod validation;

pub use estimator::Candidate;
pub(crate) use estimator::{Estimator, Fitted, Job, LEAST_CALIBRATION_ROWS, OutOfFold, boxed};

use crate::features::encoding::Numbers::Given;
use ssae::Ssae;

/// A learner's name, and its estimator with default settings.
pub(crate) type Listed = (&'static str, fn() -> Box<dyn Estimator>);

pub(crate) const FOR_TABLES: &[Listed] = &[
    ("logistic", || boxed(logistic::Logistic::default())),
    ("lda", || boxed(lda::Lda::default())),
    ("knn", || boxed(knn::Knn::default())),
    ("svm", || boxed(svm::Svm::default())),
    ("mlp", || boxed(mlp::Mlp::default())),
    ("ssae-lda", || Ssae::with_head(lda::Lda { numbers: Given, shrinkage: Some(0.3) })),
    ("ssae-logistic", || Ssae::with_head(logistic::Logistic::on(Given))),
    ("ssae-cart", || Ssae::with_head(cart::Cart::default())),
    ("ssae-knn", || Ssae::with_head(knn::Knn::on(Given))),
    ("ssae-svm", || Ssae::with_head(svm::Svm::on(Given))),
    ("ndt", || boxed(ndt::Ndt::default())),
    ("node", || boxed(node::Node::default())),
    ("tbcnn", || boxed(tbcnn::Tbcnn::default())),
    ("cart", || boxed(cart::Cart::default())),
    ("forest", || boxed(forest::RandomForest::default())),
    ("deep-forest", || boxed(deep_forest::DeepForest::default())),
    ("boost", || boxed(boost::Boost::default())),
];

pub(crate) const FOR_DOCUMENTS: &[Listed] = &[
    ("svm", || text::Terms::default().with(text::LinearSvm::default())),
    ("logistic", || text::Terms::default().with(text::SparseNetwork::logistic())),
    ("mlp", || text::Terms::default().with(text::SparseNetwork::mlp())),
];
