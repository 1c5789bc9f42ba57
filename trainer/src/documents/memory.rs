//! What a model remembers of its documents, and pseudo-documents drawn from that to learn again on.

use super::corpus::{Corpus, Kind};
use super::vocabulary::{Entry, Examples, Vocabulary};
use crate::sample::{Random, random};
use crate::samples::table::label_key;
use crate::schema::MIN_ROWS;
use rand::prelude::*;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use scorelet_formats::Directory;
use scorelet_formats::dense::Activation;
use scorelet_runtime::Model;

/// The ratio of two neighbouring stored shares, as a power of two.
const SHARE_STEP: f32 = 0.7;
/// About this many pseudo-documents are drawn in all.
const DRAWN: usize = 4_000;

/// The four bits that stand for a share of a class's documents.
pub(super) fn share_code(share: f32) -> u8 {
    if share > 0.0 { (15.0 + share.log2() / SHARE_STEP).round().clamp(1.0, 15.0) as u8 } else { 0 }
}

pub(super) struct Memory<'a> {
    pub model: Model<'a>,
    /// In the new order of the classes.
    pub vocabulary: Vocabulary,
    /// Frequent words' hashes, and their stems'.
    pub words: Vec<(u32, u32)>,
    /// The cut-offs for "other".
    pub least: (u32, f32),
}

impl<'a> Memory<'a> {
    /// `classes` are the new model's, which include the old one's.
    pub fn read(model: &Model<'a>, classes: &[String]) -> Option<Self> {
        let file = model.body();
        let bag = Directory::read(file)?.text.read(file)?.first()?.get();
        let places: Vec<usize> = model
            .classes()
            .map(|label| classes.iter().position(|class| label_key(class) == label_key(label)))
            .collect::<Option<_>>()?;
        let (mut documents, shares) = (vec![0.0; classes.len()], bag.shares.bytes(file)?);
        places
            .iter()
            .zip(bag.documents.read(file)?)
            .for_each(|(&class, count)| documents[class] = count.get() as f32);
        let (matrix, scales, mut entries) =
            (bag.layer.weights.bytes(file)?, bag.layer.scale.read(file)?, Vec::new());
        for (term, (hash, &weight)) in
            bag.terms.keys.read(file)?.iter().zip(bag.weights.bytes(file)?).enumerate()
        {
            let mut entry = Entry {
                hash: hash.get(),
                weight,
                documents: vec![0.0; classes.len()],
                earlier: vec![0.0; classes.len()],
            };
            let row = matrix[term * scales.len()..]
                .iter()
                .zip(scales)
                .map(|(&weight, scale)| f32::from(weight as i8) * scale.get());
            let row: Vec<f32> =
                row.filter(|_| bag.layer.activation() == Some(Activation::Identity)).collect();
            let row = if let [logit] = row[..] { vec![-logit, logit] } else { row };
            places.iter().zip(row).for_each(|(&class, weight)| entry.earlier[class] = weight);
            for (at, &class) in (term * places.len()..).zip(&places) {
                let code = shares[at / 2] >> (at % 2 * 4) & 15;
                entry.documents[class] = f32::from(code > 0)
                    * documents[class]
                    * (SHARE_STEP * (f32::from(code) - 15.0)).exp2();
            }
            entries.push(entry);
        }
        let words = bag
            .words
            .keys
            .read(file)?
            .iter()
            .zip(bag.stems.read(file)?)
            .map(|(word, stem)| (word.get(), stem.get()))
            .collect();
        Some(Self {
            model: *model,
            vocabulary: Vocabulary { entries, documents },
            words,
            least: (bag.least_terms, bag.least_known),
        })
    }

    pub fn stop_words(&self) -> FxHashSet<u32> {
        self.vocabulary
            .entries
            .iter()
            .filter(|entry| entry.weight == 0)
            .map(|entry| entry.hash)
            .collect()
    }

    /// Adds the counts of new documents, whose own vocabulary is `new`.
    pub fn merge(&self, new: Vocabulary, corpus: &Corpus, labels: &[u16]) -> Vocabulary {
        let mut merged = self.vocabulary.clone();
        let places: FxHashMap<u32, usize> =
            merged.entries.iter().map(|entry| entry.hash).zip(0..).collect();
        for (counts, &label) in corpus.documents.iter().zip(labels) {
            for &place in
                counts.iter().filter_map(|count| places.get(&corpus.terms[count.0 as usize].hash))
            {
                merged.entries[place].documents[usize::from(label)] += 1.0;
            }
        }
        let (old, kinds): (f32, FxHashMap<u32, Kind>) = (
            merged.documents.iter().sum(),
            corpus.terms.iter().map(|term| (term.hash, term.kind)).collect(),
        );
        for mut entry in new
            .entries
            .into_iter()
            .filter(|entry| entry.weight > 0 && !places.contains_key(&entry.hash))
        {
            // The old documents may have had the term too, only too seldom for it to be stored.
            entry
                .documents
                .iter_mut()
                .zip(&merged.documents)
                .for_each(|(count, documents)| *count += 0.5 * MIN_ROWS as f32 * documents / old);
            entry.weigh(kinds[&entry.hash], old + labels.len() as f32);
            merged.entries.push(entry);
        }
        merged
            .documents
            .iter_mut()
            .zip(new.documents)
            .for_each(|(documents, more)| *documents += more);
        merged
    }
}

/// Pseudo-documents of every class alike, each of which has a term as often as its class's did.
/// Some are thinned out, to be as hard as a short or unusual document is.
pub(super) fn pseudo_documents(vocabulary: &Vocabulary, seed: u64) -> Examples {
    let (weights, total) = (vocabulary.weights(), vocabulary.documents.iter().sum::<f32>());
    let of_class = |(class, &documents): (usize, &f32)| {
        let mut random: Random = random(seed, 200 + class as u64);
        let shares: Vec<(u32, f32)> = (0..)
            .zip(&vocabulary.entries)
            .map(|(place, entry)| (place, entry.documents[class] / documents))
            .filter(|term| term.1 > 0.0)
            .collect();
        let draw = |_| {
            let length = random.random_range(0.02..1.0);
            let count = |&(entry, share): &(u32, f32)| {
                let depth = random.random::<f32>() / (share * length);
                (depth < 1.0)
                    .then(|| (entry, 1 + u8::from(depth < 0.2 + share) + u8::from(depth < share)))
            };
            (Vocabulary::vector(&weights, shares.iter().filter_map(count)), class as u16)
        };
        (0..(DRAWN as f32 * documents / total).ceil().max(20.0) as usize)
            .map(draw)
            .collect::<Vec<_>>()
    };
    let (rows, labels) = vocabulary
        .documents
        .par_iter()
        .enumerate()
        .filter(|class| *class.1 > 0.0)
        .flat_map_iter(of_class)
        .unzip();
    Examples { rows, labels }
}
