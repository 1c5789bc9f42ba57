//! What turns a document into the floats that the stages start from.

use crate::dense::Layer;
use crate::{Array, List};
use bytemuck::{Pod, Zeroable};

/// The most terms. At two bits each, their counts fit a workspace of 8 KiB.
pub const MAX_TERMS: usize = 26_000;
/// A lookup compares this many keys.
pub const WINDOW: usize = 8;
/// What a term's weight is multiplied by if it occurs once, twice, or more often.
pub const FREQUENCY_FACTORS: [f32; 3] = [1.0, 1.5, 2.0];

/// A set of 32-bit hashes, each known by its place.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Index {
    /// The hashes, ascending. The file goes on for a [`WINDOW`] of them after the last.
    pub keys: Array<u32>,
    /// For each bucket, the place of its first key. Hash `h` is in bucket `h × buckets / 2^32`.
    pub starts: Array<u16>,
}

/// A bag of weighted terms, scaled to unit length and passed through a layer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TermBag {
    /// Frequent words, which need not be stemmed.
    pub words: Index,
    /// The hash of each such word's stem.
    pub stems: Array<u32>,
    /// Stems, stems in a title, and pairs of stems.
    pub terms: Index,
    /// Each term's weight. That of a stop word is 0.
    pub weights: Array<u8>,
    /// Eight-bit weights, with a row for each term. The file goes on for a [`WINDOW`] of them.
    pub layer: Layer,
    /// A document with fewer different terms than this, stop words aside, is "other".
    pub least_terms: u32,
    /// So is one in which a smaller share of the words is known, stop words included.
    pub least_known: f32,
    /// The name of the text column, then the stop words and each class's keywords, with a comma
    /// between two. Fed in order, they are also the self-test's document.
    pub names: List,
    /// How many documents each class was learned from.
    pub documents: Array<u32>,
    /// For each term and class, four bits `q`, low ones first: `2^(0.7 (q − 15))` of the class's
    /// documents had the term, or none if `q` is 0. Only further training reads these.
    pub shares: Array<u8>,
}
