//! What a model of documents knows.

use super::stages::StageDescription;
use crate::error::counted;
use scorelet_graph::TermBag;
use serde::Serialize;

/// A model's vocabulary.
#[derive(Debug, Serialize)]
pub struct TextDescription {
    /// The column that `predict` looks for in a table.
    pub column: String,
    /// How many stems, title stems and pairs it knows.
    pub terms: usize,
    /// The words that carry no weight.
    pub stop_words: Vec<String>,
    /// A document with fewer different terms than this is "other".
    pub least_terms: u32,
    /// So is one in which a smaller share of the words is known.
    pub least_known: f32,
    /// Each class's weightiest words.
    pub keywords: Vec<Keywords>,
}

/// One class's weightiest words.
#[derive(Debug, Serialize)]
pub struct Keywords {
    /// The class.
    pub class: String,
    /// How many documents it was learned from.
    pub documents: u32,
    /// The words, the weightiest first.
    pub words: Vec<String>,
}

pub(super) fn describe(column: &str, bag: &TermBag, classes: &[String]) -> TextDescription {
    let keywords = |class: usize| Keywords {
        class: classes[class].clone(),
        documents: bag.memory.documents[class],
        words: bag.keywords[class].clone(),
    };
    TextDescription {
        column: column.into(),
        terms: bag.terms.len(),
        stop_words: bag.stop_words.clone(),
        least_terms: bag.least_terms,
        least_known: bag.least_known,
        keywords: (0..classes.len()).map(keywords).collect(),
    }
}

/// The term bag as a stage. Its operations are those of a document that has every term.
pub(super) fn as_stage(bag: &TermBag, bytes: usize) -> StageDescription {
    let terms = counted(bag.terms.len(), "term");
    StageDescription {
        stage: "term bag",
        shape: format!("{terms} → {}, 8-bit weights", bag.layer.outputs()),
        bytes,
        operations: bag.layer.weights.len() as u64,
    }
}
