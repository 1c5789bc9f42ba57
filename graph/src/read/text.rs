//! Reads a term bag.

use super::{Reader, Result, checked};
use crate::{TermBag, TermMemory, WeightedTerm, WordStem};
use bytemuck::Pod;
use scorelet_formats::{Array, text};

impl Reader<'_> {
    /// The name of the text column, and its term bag.
    pub(super) fn term_bag(&mut self, record: &text::TermBag) -> Result<(String, TermBag)> {
        let mut names = self.strings(record.names)?.into_iter();
        let column = checked(names.next())?;
        let mut word_lists =
            names.map(|list| list.split_terminator(',').map(str::to_owned).collect());
        let stop_words = checked(word_lists.next())?;
        let words = self.array(record.words.keys)?.into_iter().zip(self.array(record.stems)?);
        let terms = self.array(record.terms.keys)?.into_iter().zip(self.array(record.weights)?);
        let bag = TermBag {
            words: words.map(|(word, stem)| WordStem { word, stem }).collect(),
            terms: terms.map(|(hash, weight)| WeightedTerm { hash, weight }).collect(),
            layer: self.layer(&record.layer)?,
            least_terms: record.least_terms,
            least_known: record.least_known,
            stop_words,
            keywords: word_lists.collect(),
            memory: self.term_memory(record)?,
        };
        Ok((column, bag))
    }

    fn term_memory(&mut self, record: &text::TermBag) -> Result<TermMemory> {
        let documents = self.array(record.documents)?;
        let codes = self.bytes(record.shares)?.iter().flat_map(|pair| [pair & 15, pair >> 4]);
        let codes = codes.take(record.weights.len() * documents.len()).collect();
        Ok(TermMemory { documents, codes })
    }
}

/// The bytes of the arrays that grow with the vocabulary.
pub(super) fn stored_bytes(record: &text::TermBag) -> usize {
    fn size<T: Pod>(array: Array<T>) -> usize {
        array.len() * size_of::<T>()
    }
    let index = |index: text::Index| size(index.keys) + size(index.starts);
    let of_words = index(record.words) + size(record.stems);
    let of_terms = index(record.terms) + size(record.weights);
    of_words + of_terms + size(record.layer.weights) + size(record.shares)
}
