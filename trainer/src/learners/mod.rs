//! The learners. Each takes rows and settings, and gives something that lowers to stages.

mod auto;
mod boost;
mod deep_forest;
mod forest;
mod layers;
mod lda;
mod logistic;
mod method;
mod mlp;
mod named;
mod ssae;

pub use auto::Candidate;
pub use method::Progress;
pub(crate) use method::{Fitted, Job, Method};
pub use named::Learner;

type Constructor = fn() -> Box<dyn Method>;

const LEARNERS: [(&str, Constructor); 9] = [
    ("auto", || Box::new(auto::Auto)),
    ("logistic", || Box::new(logistic::Logistic::default())),
    ("lda", || Box::new(lda::Lda::default())),
    ("mlp", || Box::new(mlp::Mlp::default())),
    ("ssae-lda", || Box::new(ssae::SsaeLda::default())),
    ("cart", || Box::new(forest::Cart::default())),
    ("forest", || Box::new(forest::Forest::default())),
    ("deep-forest", || Box::new(deep_forest::DeepForest::default())),
    ("boost", || Box::new(boost::Boost::default())),
];
