//! Documents as sparse vectors of the terms that a model keeps.

mod memory;
mod vocabulary;

pub(crate) use memory::pseudo_documents;
pub(crate) use vocabulary::{SparseRows, TermChoice, Vocabulary};
