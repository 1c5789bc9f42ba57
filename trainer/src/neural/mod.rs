//! The layers, optimisers and training loop that every neural learner shares.

mod entmax;
mod layer;
mod module;
mod network;
mod oblivious;
mod optimizer;
mod reading;
mod training;

pub(crate) use layer::Layer;
pub(crate) use network::{Codes, Goal, Network};
pub(crate) use oblivious::Oblivious;
pub(crate) use optimizer::Rule;
pub(crate) use reading::Reading;
pub(crate) use training::{Schedule, classify, train};
