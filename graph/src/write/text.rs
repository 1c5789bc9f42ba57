//! Writes a term bag.

use super::Writer;
use crate::TermBag;
use scorelet_formats::text::{self, Index};

impl Writer {
    pub(super) fn term_bag(&mut self, column: &str, bag: &TermBag) {
        let (words, stems): (Vec<u32>, Vec<u32>) =
            bag.words.iter().map(|word| (word.word, word.stem)).unzip();
        let (terms, weights): (Vec<u32>, Vec<u8>) =
            bag.terms.iter().map(|term| (term.hash, term.weight)).unzip();
        let word_lists = [&bag.stop_words].into_iter().chain(&bag.keywords);
        let names = [column.to_owned()].into_iter().chain(word_lists.map(|words| words.join(",")));
        let two_codes = |pair: &[u8]| pair[0] | pair.get(1).unwrap_or(&0) << 4;
        let shares: Vec<u8> = bag.memory.codes.chunks(2).map(two_codes).collect();
        let record = text::TermBag {
            layer: self.layer(&bag.layer),
            words: self.index(&words),
            stems: self.array(&stems),
            terms: self.index(&terms),
            weights: self.array(&weights),
            least_terms: bag.least_terms,
            least_known: bag.least_known,
            names: self.list(names),
            documents: self.array(&bag.memory.documents),
            shares: self.array(&shares),
        };
        self.directory.text = self.array(&[record]);
    }

    /// Ascending hashes, with a bucket for every two of them.
    fn index(&mut self, keys: &[u32]) -> Index {
        let buckets = keys.len().div_ceil(2).max(1) as u64;
        let bucket_of = |key: u32| (u64::from(key) * buckets) >> 32;
        let start = |bucket: u64| keys.partition_point(|&key| bucket_of(key) < bucket) as u16;
        let starts: Vec<u16> = (0..buckets).map(start).collect();
        Index { keys: self.overread_array(keys), starts: self.array(&starts) }
    }
}
