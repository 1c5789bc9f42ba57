//! The layers, optimisers and training loop that every neural learner shares.

mod layer;
mod network;
mod optimizer;
mod training;

pub(crate) use layer::Layer;
pub(crate) use network::{Codes, Goal, Network};
pub(crate) use optimizer::Rule;
pub(crate) use training::{Schedule, train};
