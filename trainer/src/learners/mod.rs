//! The learners. Each takes rows and settings, and gives something that lowers to stages.

mod auto;
mod boost;
mod centres;
mod deep_forest;
mod forest;
mod hinge;
mod knn;
mod layers;
mod lda;
mod logistic;
mod method;
mod mlp;
mod named;
mod ndt;
mod node;
#[cfg(test)]
mod recorded;
mod ssae;
mod svm;
mod tbcnn;

pub use auto::Candidate;
pub use method::Progress;
pub(crate) use method::{Fitted, Halt, Job, Method};
pub use named::Learner;

use crate::encoding::Numbers::Given;
use ssae::Ssae;

type Constructor = fn() -> Box<dyn Method>;

const LEARNERS: [(&str, Constructor); 18] = [
    ("auto", || Box::new(auto::Auto)),
    ("logistic", || Box::new(logistic::Logistic::default())),
    ("lda", || Box::new(lda::Lda::default())),
    ("knn", || Box::new(knn::Knn::default())),
    ("svm", || Box::new(svm::Svm::default())),
    ("mlp", || Box::new(mlp::Mlp::default())),
    ("ssae-lda", || Ssae::with(lda::Lda { numbers: Given, shrinkage: Some(0.3) })),
    ("ssae-logistic", || Ssae::with(logistic::Logistic { numbers: Given, penalty: None })),
    ("ssae-cart", || Ssae::with(forest::Cart::default())),
    ("ssae-knn", || Ssae::with(knn::Knn::on(Given))),
    ("ssae-svm", || Ssae::with(svm::Svm::on(Given))),
    ("ndt", || Box::new(ndt::Ndt::default())),
    ("node", || Box::new(node::Node::default())),
    ("tbcnn", || Box::new(tbcnn::Tbcnn::default())),
    ("cart", || Box::new(forest::Cart::default())),
    ("forest", || Box::new(forest::Forest::default())),
    ("deep-forest", || Box::new(deep_forest::DeepForest::default())),
    ("boost", || Box::new(boost::Boost::default())),
];
