//! Learning the classes of documents.

mod apply;
mod corpus;
mod descent;
mod learn;
mod memory;
mod plan;
mod sparse;
mod svm;
mod train;
mod vocabulary;
mod write;

pub use apply::evaluate_documents;
pub(crate) use plan::Plan;
pub use train::train_documents;
