//! Documents: reading them, learning their classes, and searching them.

mod apply;
mod collection;
mod corpus;
mod descent;
mod fetch;
mod inputs;
mod learn;
mod markup;
mod memory;
mod plan;
mod search;
mod sparse;
mod svm;
mod train;
mod vocabulary;
mod write;

pub use apply::{evaluate_documents, predict_documents, read_texts, text_column};
pub use collection::{Dataset, Documents};
pub use inputs::Inputs;
pub use markup::Text;
pub(crate) use plan::Plan;
pub use search::{Found, Hit, search};
pub use train::train_documents;
