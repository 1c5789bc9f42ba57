//! What a model remembers of its documents, and pseudo-documents drawn from that to learn again on.

use super::vocabulary::{Entry, SparseRows, TermChoice, TermFrequencies, Vocabulary, unit_vector};
use crate::numeric::{Objective, Random, Seed, Stream, Targets};
use crate::samples::corpus::{Corpus, TermCount, TermKind};
use crate::samples::{EarlierModel, MIN_CUSTOMERS, Sample};
use rand::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use scorelet_graph::{Activation, TermMemory};

/// About this many pseudo-documents are drawn in all.
const PSEUDO_DOCUMENTS: f32 = 4_000.0;
/// Even the rarest class gets this many.
const LEAST_PER_CLASS: f32 = 20.0;

impl Vocabulary {
    /// An earlier model's terms, with their counts under this many classes.
    fn remembered(EarlierModel { bag, classes: places }: &EarlierModel, classes: usize) -> Self {
        let mut documents = vec![0.0; classes];
        for (&class, &count) in places.iter().zip(&bag.memory.documents) {
            documents[class] = count as f32;
        }
        let is_linear = bag.layer.activation == Activation::Identity;
        let weights = bag.layer.weights.to_floats();
        let weight_rows = weights.chunks_exact(bag.layer.outputs());
        let code_rows = bag.memory.codes.chunks_exact(places.len());
        let mut entries = Vec::new();
        for ((term, weights), codes) in bag.terms.iter().zip(weight_rows).zip(code_rows) {
            let zeros = vec![0.0; classes];
            let mut entry = Entry {
                hash: term.hash,
                weight: term.weight,
                documents: zeros.clone(),
                earlier_weights: zeros,
            };
            for (&class, &code) in places.iter().zip(codes) {
                entry.documents[class] = documents[class] * TermMemory::share(code);
            }
            let by_class = match *weights {
                _ if !is_linear => Vec::new(),
                [second] => vec![-second, second],
                _ => weights.to_vec(),
            };
            for (&class, weight) in places.iter().zip(by_class) {
                entry.earlier_weights[class] = weight;
            }
            entries.push(entry);
        }
        Self { entries, documents }
    }

    /// An earlier model's vocabulary with the sample's documents added. Its stop list stays.
    pub fn extended(
        earlier: &EarlierModel,
        corpus: &Corpus,
        sample: &Sample,
        choice: TermChoice,
    ) -> Self {
        let mut merged = Self::remembered(earlier, sample.set.classes.len());
        let stopped =
            merged.entries.iter().filter(|entry| entry.weight == 0).map(|entry| entry.hash);
        let frequencies = TermFrequencies::new(corpus, sample);
        let new = Self::of_frequencies(corpus, &frequencies, choice, stopped.collect());

        let old_places: FxHashMap<u32, usize> =
            merged.entries.iter().map(|entry| entry.hash).zip(0..).collect();
        for (index, term) in corpus.terms.iter().enumerate() {
            if let Some(&place) = old_places.get(&term.hash) {
                add_counts(&mut merged.entries[place].documents, frequencies.of_term(index));
            }
        }

        let old_total: f32 = merged.documents.iter().sum();
        // The old documents may have had a new term too, only too seldom for it to be stored.
        let unstored = |documents: &f32| 0.5 * MIN_CUSTOMERS as f32 * documents / old_total;
        let unstored: Vec<f32> = merged.documents.iter().map(unstored).collect();
        let kinds: FxHashMap<u32, TermKind> =
            corpus.terms.iter().map(|term| (term.hash, term.kind)).collect();
        for mut entry in new.entries {
            if entry.weight > 0 && !old_places.contains_key(&entry.hash) {
                add_counts(&mut entry.documents, &unstored);
                entry.weigh(kinds[&entry.hash], old_total + sample.len() as f32);
                merged.entries.push(entry);
            }
        }
        add_counts(&mut merged.documents, &new.documents);
        merged
    }

    /// What a file keeps of the counts, for further training.
    pub fn memory(&self) -> TermMemory {
        let code = |(count, documents): (&f32, &f32)| TermMemory::code(count / documents);
        let codes = self
            .entries
            .iter()
            .flat_map(|entry| entry.documents.iter().zip(&self.documents).map(code));
        let documents = self.documents.iter().map(|count| count.round() as u32);
        TermMemory { documents: documents.collect(), codes: codes.collect() }
    }
}

fn add_counts(counts: &mut [f32], more: &[f32]) {
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
}

/// Pseudo-documents of every class, each of which has a term as often as its class's documents did.
pub(crate) fn pseudo_documents(vocabulary: &Vocabulary, seed: Seed) -> SparseRows {
    let weights = vocabulary.weights();
    let total: f32 = vocabulary.documents.iter().sum();
    let of_class = |(class, &documents): (usize, &f32)| {
        let mut random = seed.numbered_stream(Stream::PseudoDocuments, class);
        let shares = vocabulary.entries.iter().map(|entry| entry.documents[class] / documents);
        let shares: Vec<(u32, f32)> = (0..).zip(shares).filter(|(_, share)| *share > 0.0).collect();
        let count = (PSEUDO_DOCUMENTS * documents / total).ceil().max(LEAST_PER_CLASS) as usize;
        let draw = |_| {
            (unit_vector(&weights, draw_counts(&shares, &mut random).into_iter()), class as u16)
        };
        (0..count).map(draw).collect::<Vec<_>>()
    };
    let classes =
        vocabulary.documents.par_iter().enumerate().filter(|(_, documents)| **documents > 0.0);
    let (rows, labels) = classes.flat_map_iter(of_class).unzip();
    let objective = Objective::of_classes(vocabulary.documents.len());
    SparseRows { rows, targets: Targets::new(objective, labels) }
}

/// One pseudo-document's terms. Most are thinned out, to be as hard as a short or unusual document is.
fn draw_counts(shares: &[(u32, f32)], random: &mut Random) -> Vec<TermCount> {
    let length = random.random_range(0.02..1.0);
    let mut counts = Vec::new();
    for &(entry, share) in shares {
        let draw = random.random::<f32>() / (share * length);
        if draw < 1.0 {
            // The commoner a term is, the more often it comes twice or three times.
            counts.push((entry, 1 + u8::from(draw < 0.2 + share) + u8::from(draw < share)));
        }
    }
    counts
}
