//! A fitted model of documents: its term bag, how large that may be, and the layers after it.

use super::scores;
use crate::engines::calibration::Calibration;
use crate::error::counted;
use crate::features::encoding::{Affine, Precision};
use crate::features::text::Vocabulary;
use crate::learners::{Fitted, OutOfFold};
use crate::samples::TextField;
use scorelet_formats::text::MAX_TERMS;
use scorelet_graph::{Graph, Range, TermBag, WeightedTerm, WordStem};
use scorelet_runtime::text::stem_term;
use std::collections::BTreeMap;

/// How many keywords each class keeps.
const KEYWORDS: usize = 12;
/// A word's leaning is measured in a document where it has this value.
const KEYWORD_VALUE: f32 = 0.2;
/// The fewest terms with any weight that are worth a file.
const LEAST_TERMS: usize = 16;
/// The most frequent words whose stems are stored, which spares stemming most of a text.
const MOST_WORDS: usize = 3_000;
/// They take at most one part in this many of the room.
const WORDS_SHARE: usize = 10;
/// About what one of them takes, and what a keyword or a stop word does.
const WORD_BYTES: usize = 9;

/// How much a term bag holds.
#[derive(Clone, Copy)]
pub(super) struct BagSize {
    /// Its terms, stop words included.
    pub terms: usize,
    /// Its frequent words.
    pub words: usize,
    least_terms: usize,
}

impl BagSize {
    /// About what fits in `room` bytes beside layers of these widths.
    pub fn estimate(room: usize, vocabulary: &Vocabulary, widths: &[usize], column: &str) -> Self {
        let classes = vocabulary.documents.len();
        let stop_words = vocabulary.entries.iter().filter(|entry| entry.weight == 0).count();
        let words = (room / WORDS_SHARE / WORD_BYTES).min(MOST_WORDS);
        let layer_bytes = 8 * widths[0]
            + widths.windows(2).map(|pair| 4 * (pair[0] + 1) * pair[1] + 56).sum::<usize>();
        let word_bytes = WORD_BYTES * (words + stop_words + classes * KEYWORDS);
        let other_bytes = 260 + 16 * classes + column.len();
        // A term takes 6 bytes, a byte for each output, and half a byte for each class.
        let left = room.saturating_sub(layer_bytes + word_bytes + other_bytes);
        let terms = (left.saturating_mul(2) / (12 + 2 * widths[0] + classes)).min(MAX_TERMS);
        Self { terms, words, least_terms: stop_words + LEAST_TERMS }.at_least_the_smallest()
    }

    /// The smallest bag has no frequent words, so that its size does not depend on the room.
    fn at_least_the_smallest(self) -> Self {
        if self.terms > self.least_terms {
            self
        } else {
            Self { terms: self.least_terms, words: 0, ..self }
        }
    }

    /// A size that is smaller by `excess` bytes or more, unless there is no excess or no such size.
    pub fn less(self, excess: usize) -> Option<Self> {
        let smaller = Self { terms: self.terms.saturating_sub(1 + excess / 7), ..self };
        (excess > 0 && self.terms > self.least_terms).then(|| smaller.at_least_the_smallest())
    }
}

pub(super) struct TextModel {
    column: String,
    bag: TermBag,
    later_layers: Vec<Affine>,
    /// The kind of model, in a few words.
    kind: String,
    pub calibration: Option<Calibration>,
    pub out_of_fold: Option<OutOfFold>,
}

impl TextModel {
    /// No document is "other" to it yet.
    pub fn new(
        text: &TextField,
        vocabulary: &Vocabulary,
        layers: &[Affine],
        most_words: usize,
        kind: String,
    ) -> Self {
        let spelled = spelled_entries(text, vocabulary);
        let (stopped, weighted): (Vec<_>, Vec<_>) =
            spelled.into_iter().partition(|(entry, _)| vocabulary.entries[*entry].weight == 0);
        let mut stop_words: Vec<String> =
            stopped.into_iter().map(|(_, word)| word.into()).collect();
        stop_words.sort_unstable();
        let terms = vocabulary
            .entries
            .iter()
            .map(|entry| WeightedTerm { hash: entry.hash, weight: entry.weight });
        let bag = TermBag {
            words: frequent_words(text, most_words),
            terms: terms.collect(),
            layer: layers[0].to_layer(Precision::Quantized),
            least_terms: 0,
            least_known: 0.0,
            stop_words,
            keywords: keywords(&weighted, layers),
            memory: vocabulary.memory(),
        };
        let later_layers = layers[1..].to_vec();
        Self {
            column: text.name.clone(),
            bag,
            later_layers,
            kind,
            calibration: None,
            out_of_fold: None,
        }
    }
}

/// An earlier model's frequent words, then the commonest new ones, in the order of their hashes.
fn frequent_words(text: &TextField, most: usize) -> Vec<WordStem> {
    let old = text
        .earlier
        .iter()
        .flat_map(|earlier| &earlier.bag.words)
        .map(|word| (word.word, word.stem));
    let new = text.corpus.words.iter().map(|word| (word.hash, word.stem));
    let words: BTreeMap<u32, u32> = old.chain(new).take(most).collect();
    words.into_iter().map(|(word, stem)| WordStem { word, stem }).collect()
}

/// Each entry that is a stem with a known spelling: an earlier model's, or else the commonest.
fn spelled_entries<'a>(text: &'a TextField, vocabulary: &Vocabulary) -> Vec<(usize, &'a str)> {
    let new = text.corpus.words.iter().rev().map(|word| (word.stem, word.spelling.as_str()));
    let bags = text.earlier.iter().map(|earlier| &earlier.bag);
    let old = bags.flat_map(|bag| bag.stop_words.iter().chain(bag.keywords.iter().flatten()));
    let old = old.map(|word| (stem_term(word.as_bytes()), word.as_str()));
    // Of two spellings of one stem, the later is kept.
    let spellings: BTreeMap<u32, &str> = new.chain(old).collect();
    spellings.into_iter().filter_map(|(stem, word)| Some((vocabulary.find(stem)?, word))).collect()
}

/// Each class's logit for a document, less their mean.
fn leanings(layers: &[Affine], vector: &[(u32, f32)]) -> Vec<f32> {
    match scores(layers, vector)[..] {
        [second] => vec![-second, second],
        ref logits => {
            let mean = logits.iter().sum::<f32>() / logits.len() as f32;
            logits.iter().map(|logit| logit - mean).collect()
        }
    }
}

/// For each class, the words that move an empty document furthest towards it.
fn keywords(spelled: &[(usize, &str)], layers: &[Affine]) -> Vec<Vec<String>> {
    // Digits are all read as 0, so a word with any would be unreadable.
    let readable = spelled.iter().filter(|(_, word)| word.len() > 1 && !word.contains('0'));
    let words: Vec<(Vec<f32>, &str)> = readable
        .map(|&(entry, word)| (leanings(layers, &[(entry as u32, KEYWORD_VALUE)]), word))
        .collect();
    let of_class = |(class, without_words): (usize, f32)| {
        let mut own: Vec<_> =
            words.iter().filter(|(leanings, _)| leanings[class] > without_words).collect();
        own.sort_by(|a, b| b.0[class].total_cmp(&a.0[class]));
        own.iter().take(KEYWORDS).map(|(_, word)| (*word).to_owned()).collect()
    };
    leanings(layers, &[]).into_iter().enumerate().map(of_class).collect()
}

impl Fitted for TextModel {
    fn add_stages(&self, _: usize, _: Range, graph: &mut Graph) -> Range {
        let mut values = graph.push_text_field(&self.column, self.bag.clone());
        for layer in &self.later_layers {
            values = graph.dense(values, layer.to_layer(Precision::Float));
        }
        self.calibration.as_ref().map_or(values, |map| map.add_stages(values, graph))
    }

    fn out_of_fold(&self) -> Option<OutOfFold> {
        self.out_of_fold.clone()
    }

    fn summary(&self, _: usize) -> String {
        let terms = counted(self.bag.terms.len(), "term");
        format!(
            "{} on {terms}, with {}",
            self.kind,
            counted(self.bag.stop_words.len(), "stop word")
        )
    }
}
