//! Which terms a model keeps, how much each weighs, and the documents in those terms.

use super::corpus::{Corpus, Count, Kind};
use super::plan::Plan;
use crate::schema::MIN_ROWS;
use rustc_hash::FxHashSet;
use scorelet_formats::text::FREQUENCY_FACTORS;

/// A term's stored weight is this times its inverse document frequency.
const WEIGHT_UNIT: f32 = 10.0;
/// A word weighs this much more in a title.
const TITLE_FACTOR: f32 = 2.0;

#[derive(Clone)]
pub(super) struct Entry {
    pub hash: u32,
    /// 0 for a stop word.
    pub weight: u8,
    /// How many of each class's documents have it.
    pub documents: Vec<f32>,
    /// Its weight for each class in an earlier linear model, if there was one.
    pub earlier: Vec<f32>,
}

#[derive(Clone)]
pub(super) struct Vocabulary {
    pub entries: Vec<Entry>,
    /// How many documents each class has.
    pub documents: Vec<f32>,
}

/// Documents as unit vectors of a vocabulary's entries, with their classes.
#[derive(Default)]
pub(super) struct Examples {
    pub rows: Vec<Vec<(u32, f32)>>,
    pub labels: Vec<u16>,
}

impl Entry {
    /// Sets the weight for a collection of `total` documents.
    pub fn weigh(&mut self, kind: Kind, total: f32) {
        let factor = if kind == Kind::Title { TITLE_FACTOR } else { 1.0 };
        self.weight =
            (WEIGHT_UNIT * factor * (1.0 + (total / self.documents.iter().sum::<f32>()).ln()))
                .round() as u8;
    }

    /// Pearson's chi-squared of having the term against the class.
    fn relevance(&self, classes: &[f32]) -> f32 {
        let share = self.documents.iter().sum::<f32>() / classes.iter().sum::<f32>();
        let distance = |(found, documents): (&f32, &f32)| {
            (found - share * documents).powi(2) / (share * (1.0 - share) * documents).max(1e-3)
        };
        self.documents.iter().zip(classes).map(distance).sum()
    }
}

impl Vocabulary {
    /// The terms that enough of the documents at `places` share, without pairs and titles that hold
    /// a stop word. The stop words are the commonest `stop_words` stems, and those `stopped`.
    pub fn new(
        corpus: &Corpus,
        places: &[u32],
        labels: &[u16],
        classes: usize,
        plan: &Plan,
        mut stopped: FxHashSet<u32>,
    ) -> Self {
        let (mut counts, mut documents) =
            (vec![0.0; corpus.terms.len() * classes], vec![0.0; classes]);
        for place in places.iter().map(|&place| place as usize) {
            let class = usize::from(labels[place]);
            documents[class] += 1.0;
            corpus.documents[place]
                .iter()
                .for_each(|&(term, _)| counts[term as usize * classes + class] += 1.0);
        }
        let total = |counts: &[f32]| counts.iter().sum::<f32>() as usize;
        let mut terms: Vec<_> = corpus
            .terms
            .iter()
            .zip(counts.chunks_exact(classes))
            .filter(|(_, counts)| total(counts) >= MIN_ROWS)
            .collect();
        terms.sort_by_cached_key(|(_, counts)| std::cmp::Reverse(total(counts)));
        stopped.extend(
            terms
                .iter()
                .filter(|(term, _)| term.kind == Kind::Word)
                .take(plan.stop_words.unwrap_or(0))
                .map(|(term, _)| term.hash),
        );
        let mut entries = Vec::new();
        for (term, counts) in
            terms.into_iter().filter(|(term, _)| plan.pairs || term.kind != Kind::Pair)
        {
            let mut entry = Entry {
                hash: term.hash,
                weight: 0,
                documents: counts.to_vec(),
                earlier: Vec::new(),
            };
            if !term.stems.iter().any(|stem| stopped.contains(stem)) {
                entry.weigh(term.kind, places.len() as f32);
            }
            entries.extend((entry.weight > 0 || term.kind == Kind::Word).then_some(entry));
        }
        Self { entries, documents }
    }

    /// Keeps the stop words and the most relevant terms, `most` in all, in the order of their hashes.
    pub fn keep(mut self, most: usize) -> Self {
        if self.entries.len() > most {
            let rank =
                |entry: &Entry| (entry.weight > 0, !entry.relevance(&self.documents).to_bits());
            self.entries.sort_by_cached_key(rank);
            self.entries.truncate(most);
        }
        self.entries.sort_unstable_by_key(|entry| entry.hash);
        self
    }

    /// A kept term's place.
    pub fn find(&self, hash: u32) -> Option<usize> {
        self.entries.binary_search_by_key(&hash, |entry| entry.hash).ok()
    }

    /// The vector that the runtime makes of these counts of entries.
    pub fn vector(weights: &[u8], counts: impl Iterator<Item = Count>) -> Vec<(u32, f32)> {
        let value = |(entry, count): Count| {
            (entry, f32::from(weights[entry as usize]) * FREQUENCY_FACTORS[usize::from(count) - 1])
        };
        let mut row: Vec<(u32, f32)> = counts.map(value).filter(|term| term.1 > 0.0).collect();
        let inverse_length =
            (row.iter().map(|term| term.1 * term.1).sum::<f32>() + 1.0).sqrt().recip();
        row.iter_mut().for_each(|term| term.1 *= inverse_length);
        row
    }

    pub fn weights(&self) -> Vec<u8> {
        self.entries.iter().map(|entry| entry.weight).collect()
    }

    pub fn examples(&self, corpus: &Corpus, places: &[u32], labels: &[u16]) -> Examples {
        let (entries, weights): (Vec<_>, _) =
            (corpus.terms.iter().map(|term| self.find(term.hash)).collect(), self.weights());
        let row = |&place: &u32| {
            Self::vector(
                &weights,
                corpus.documents[place as usize]
                    .iter()
                    .filter_map(|&(term, count)| Some((entries[term as usize]? as u32, count))),
            )
        };
        Examples {
            rows: places.iter().map(row).collect(),
            labels: places.iter().map(|&place| labels[place as usize]).collect(),
        }
    }
}
