//! What turns a document into floats.

use crate::Layer;

/// The ratio of two neighbouring stored shares, as a power of two.
const SHARE_STEP: f32 = 0.7;

/// A bag of weighted terms, which is scaled to unit length and passed through a layer.
#[derive(Clone, Debug)]
pub struct TermBag {
    /// Frequent words, which then need not be stemmed. They ascend by their hashes.
    pub words: Vec<WordStem>,
    /// Stems, stems in a title, and pairs of stems. They ascend by their hashes.
    pub terms: Vec<WeightedTerm>,
    /// Quantised weights, with a row for each term.
    pub layer: Layer,
    /// A document with fewer different terms than this, stop words aside, is "other".
    pub least_terms: u32,
    /// So is one in which a smaller share of the words is known, stop words included.
    pub least_known: f32,
    /// The words that carry no weight.
    pub stop_words: Vec<String>,
    /// Each class's weightiest words.
    pub keywords: Vec<Vec<String>>,
    /// What further training needs.
    pub memory: TermMemory,
}

/// A word and its stem, as hashes.
#[derive(Clone, Copy, Debug)]
pub struct WordStem {
    /// The word as it is spelled.
    pub word: u32,
    /// Its stem.
    pub stem: u32,
}

/// One term that a model knows.
#[derive(Clone, Copy, Debug)]
pub struct WeightedTerm {
    /// Its hash.
    pub hash: u32,
    /// Its weight in the bag, which is 0 for a stop word.
    pub weight: u8,
}

/// How often each class's training documents had each term.
#[derive(Clone, Debug)]
pub struct TermMemory {
    /// How many documents each class was learned from.
    pub documents: Vec<u32>,
    /// For each term and then each class, the [`code`](Self::code) of the share of its documents
    /// that had the term.
    pub codes: Vec<u8>,
}

impl TermMemory {
    /// The four bits that stand for a share, on a logarithmic scale. Only a share of 0 gets 0.
    pub fn code(share: f32) -> u8 {
        if share > 0.0 {
            (15.0 + share.log2() / SHARE_STEP).round().clamp(1.0, 15.0) as u8
        } else {
            0
        }
    }

    /// The share that a code stands for.
    pub fn share(code: u8) -> f32 {
        if code > 0 { (SHARE_STEP * (f32::from(code) - 15.0)).exp2() } else { 0.0 }
    }
}
