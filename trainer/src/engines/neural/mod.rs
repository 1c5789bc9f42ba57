//! The layers, optimisers and training loop that every neural learner shares.

mod connection;
mod entmax;
mod layer;
mod module;
mod network;
mod oblivious;
mod optimizer;
mod training;

pub(crate) use connection::Connection;
pub(crate) use layer::{Layer, Sparsity};
pub(crate) use network::{Codes, Goal, Network, Task};
pub(crate) use oblivious::Oblivious;
pub(crate) use optimizer::UpdateRule;
pub(crate) use training::{Schedule, StoppingSplit, TrainedNetwork, Training};
