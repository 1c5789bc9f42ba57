//! What a model of documents knows.

use super::stages::{StageDescription, size};
use crate::error::counted;
use scorelet_formats::Directory;
use scorelet_formats::text::Index;
use scorelet_runtime::Model;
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

/// The vocabulary, and the term bag as the first stage. Its operations are those of every term.
pub(super) fn describe(model: &Model) -> Option<(TextDescription, StageDescription)> {
    let (file, mut names) = (model.body(), model.text_names());
    let bag = Directory::read(file)?.text.read(file)?.first()?.get();
    let words = |list: &str| list.split_terminator(',').map(str::to_owned).collect();
    let (column, stop_words, terms) =
        (names.next()?.into(), words(names.next()?), bag.weights.len());
    let classes = model.classes().zip(bag.documents.read(file)?).zip(names);
    let keywords = classes
        .map(|((class, documents), list)| Keywords {
            class: class.into(),
            documents: documents.get(),
            words: words(list),
        })
        .collect();
    let index = |index: Index| size(index.keys) + size(index.starts);
    let stage = StageDescription {
        stage: "term bag",
        shape: format!("{} → {}, 8-bit weights", counted(terms, "term"), bag.layer.bias.len()),
        bytes: index(bag.words)
            + size(bag.stems)
            + index(bag.terms)
            + terms
            + size(bag.layer.weights)
            + size(bag.shares),
        operations: bag.layer.weights.len() as u64,
    };
    Some((
        TextDescription {
            column,
            terms,
            stop_words,
            least_terms: bag.least_terms,
            least_known: bag.least_known,
            keywords,
        },
        stage,
    ))
}
