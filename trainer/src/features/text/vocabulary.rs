//! Which terms a model keeps, how much each weighs, and the documents in those terms.

use crate::numeric::Targets;
use crate::samples::corpus::{Corpus, TermCount, TermKind};
use crate::samples::{MIN_CUSTOMERS, Sample};
use rustc_hash::FxHashSet;
use scorelet_formats::text::FREQUENCY_FACTORS;
use std::cmp::Reverse;

/// A term's stored weight is this times its inverse document frequency.
const WEIGHT_UNIT: f32 = 10.0;
/// A word weighs this much more in a title.
const TITLE_FACTOR: f32 = 2.0;

/// One term of a vocabulary.
#[derive(Clone)]
pub(crate) struct Entry {
    pub hash: u32,
    /// 0 for a stop word.
    pub weight: u8,
    /// How many of each class's documents have it.
    pub documents: Vec<f32>,
    /// Its weight for each class in an earlier linear model, if there was one.
    pub earlier_weights: Vec<f32>,
}

/// Documents are counted by their weights, scaled so that an average one counts as 1.
#[derive(Clone)]
pub(crate) struct Vocabulary {
    pub entries: Vec<Entry>,
    /// How many documents each class has.
    pub documents: Vec<f32>,
}

/// Which kinds of term a vocabulary takes.
#[derive(Clone, Copy)]
pub(crate) struct TermChoice {
    /// How many of the commonest stems carry no weight.
    pub stop_words: usize,
    /// Whether pairs of neighbouring stems are terms.
    pub pairs: bool,
}

/// Documents as unit vectors: for each, the places and values of its entries.
pub(crate) struct SparseRows {
    pub rows: Vec<Vec<(u32, f32)>>,
    pub targets: Targets,
}

impl Entry {
    fn total_documents(&self) -> f32 {
        self.documents.iter().sum()
    }

    /// Sets the weight for a collection of `total` documents.
    pub(super) fn weigh(&mut self, kind: TermKind, total: f32) {
        let factor = if kind == TermKind::Title { TITLE_FACTOR } else { 1.0 };
        let inverse_frequency = 1.0 + (total / self.total_documents()).ln();
        self.weight = (WEIGHT_UNIT * factor * inverse_frequency).round() as u8;
    }

    /// Pearson's chi-squared of having the term against the class.
    fn relevance(&self, class_documents: &[f32]) -> f32 {
        let share = self.total_documents() / class_documents.iter().sum::<f32>();
        let distance = |(found, documents): (&f32, &f32)| {
            (found - share * documents).powi(2) / (share * (1.0 - share) * documents).max(1e-3)
        };
        self.documents.iter().zip(class_documents).map(distance).sum()
    }
}

/// How often each term of a corpus occurs in a sample.
pub(super) struct TermFrequencies {
    /// For each term, the documents of each class that have it.
    by_class: Vec<f32>,
    /// For each term, how many customers used it.
    customers: Vec<u32>,
    /// How many documents each class has.
    pub documents: Vec<f32>,
}

impl TermFrequencies {
    pub fn new(corpus: &Corpus, sample: &Sample) -> Self {
        let targets = sample.targets();
        let classes = targets.classes();
        let mean_weight = targets.mean_weight();
        let mut by_class = vec![0.0; corpus.terms.len() * classes];
        let mut customers = vec![0; corpus.terms.len()];
        let mut documents = vec![0.0; classes];
        // With each customer's documents together, a term's last customer shows whether one is new.
        let mut last_customers = vec![u32::MAX; corpus.terms.len()];
        for place in targets.rows_by_customer() {
            let class = targets.class(place);
            let weight = (targets.weight(place) / mean_weight) as f32;
            let customer = targets.group(place);
            documents[class] += weight;
            for &(term, _) in &corpus.counts[sample.rows[place] as usize] {
                let term = term as usize;
                by_class[term * classes + class] += weight;
                customers[term] += u32::from(last_customers[term] != customer);
                last_customers[term] = customer;
            }
        }
        Self { by_class, customers, documents }
    }

    pub fn of_term(&self, term: usize) -> &[f32] {
        &self.by_class[term * self.documents.len()..][..self.documents.len()]
    }
}

impl Vocabulary {
    /// The terms that enough of the sample's customers used.
    pub fn new(corpus: &Corpus, sample: &Sample, choice: TermChoice) -> Self {
        Self::of_frequencies(
            corpus,
            &TermFrequencies::new(corpus, sample),
            choice,
            FxHashSet::default(),
        )
    }

    /// The stop words are those in `stopped`, and the commonest stems. Pairs and titles that hold
    /// one are left out.
    pub(super) fn of_frequencies(
        corpus: &Corpus,
        frequencies: &TermFrequencies,
        choice: TermChoice,
        mut stopped: FxHashSet<u32>,
    ) -> Self {
        let mut common: Vec<usize> = (0..corpus.terms.len())
            .filter(|&term| frequencies.customers[term] as usize >= MIN_CUSTOMERS)
            .collect();
        // Floats that are not negative sort as their bits do.
        common.sort_by_cached_key(|&term| {
            Reverse(frequencies.of_term(term).iter().sum::<f32>().to_bits())
        });
        let stems = common
            .iter()
            .map(|&term| corpus.terms[term])
            .filter(|term| term.kind == TermKind::Word);
        stopped.extend(stems.take(choice.stop_words).map(|term| term.hash));

        let total: f32 = frequencies.documents.iter().sum();
        let mut entries = Vec::new();
        for place in common {
            let term = corpus.terms[place];
            let is_stopped = term.stems.iter().any(|stem| stopped.contains(stem));
            let is_wanted = match term.kind {
                TermKind::Word | TermKind::Accented => true,
                TermKind::Title => !is_stopped,
                TermKind::Pair => !is_stopped && choice.pairs,
            };
            if !is_wanted {
                continue;
            }
            let documents = frequencies.of_term(place).to_vec();
            let mut entry =
                Entry { hash: term.hash, weight: 0, documents, earlier_weights: Vec::new() };
            if !is_stopped {
                entry.weigh(term.kind, total);
            }
            entries.push(entry);
        }
        Self { entries, documents: frequencies.documents.clone() }
    }

    /// Keeps the stop words and the most relevant terms, `most` in all, in the order of their hashes.
    pub fn keep(mut self, most: usize) -> Self {
        if self.entries.len() > most {
            let rank = |entry: &Entry| {
                (entry.weight > 0, Reverse(entry.relevance(&self.documents).to_bits()))
            };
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

    pub(super) fn weights(&self) -> Vec<u8> {
        self.entries.iter().map(|entry| entry.weight).collect()
    }

    /// The sample's documents in these terms.
    pub fn vectorize(&self, corpus: &Corpus, sample: &Sample) -> SparseRows {
        let entry_of_term: Vec<_> = corpus.terms.iter().map(|term| self.find(term.hash)).collect();
        let weights = self.weights();
        let kept = |&(term, count): &TermCount| Some((entry_of_term[term as usize]? as u32, count));
        let vector =
            |&row: &u32| unit_vector(&weights, corpus.counts[row as usize].iter().filter_map(kept));
        SparseRows { rows: sample.rows.iter().map(vector).collect(), targets: sample.targets() }
    }
}

/// The vector that the runtime makes of these counts of entries.
pub(super) fn unit_vector(
    weights: &[u8],
    counts: impl Iterator<Item = TermCount>,
) -> Vec<(u32, f32)> {
    let value = |(entry, count): TermCount| {
        (entry, f32::from(weights[entry as usize]) * FREQUENCY_FACTORS[usize::from(count) - 1])
    };
    let mut vector: Vec<(u32, f32)> = counts.map(value).filter(|(_, value)| *value > 0.0).collect();
    let squares: f32 = vector.iter().map(|(_, value)| value * value).sum();
    let inverse_length = (squares + 1.0).sqrt().recip();
    vector.iter_mut().for_each(|(_, value)| *value *= inverse_length);
    vector
}
