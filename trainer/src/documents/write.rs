//! A fitted model of documents as a file.

use super::descent::forward;
use super::memory::share_code;
use super::vocabulary::Vocabulary;
use crate::decisions::calibration::Calibration;
use crate::draft::{self, Draft};
use crate::encoding::Affine;
use crate::finish::{fill, seal};
use scorelet_formats::Directory;
use scorelet_formats::text::{Index, MAX_TERMS, TermBag};
use scorelet_runtime::Model;
use std::collections::BTreeMap;

pub(super) const KEYWORDS: usize = 12;
/// The most frequent words whose stems are stored, which spares stemming most of a text.
const MOST_WORDS: usize = 3_000;
/// They take at most this share of the room.
const WORDS_SHARE: usize = 10;

/// What is written beside the weights.
#[derive(Clone)]
pub(super) struct Lexicon {
    /// The text column's name.
    pub column: String,
    /// Words' hashes and their stems', the most frequent first.
    pub words: Vec<(u32, u32)>,
    /// A word for each stem that has one.
    pub spellings: BTreeMap<u32, String>,
}

pub(super) struct Learned {
    pub vocabulary: Vocabulary,
    pub layers: Vec<Affine>,
}

/// About how many terms fit in `room` bytes beside the rest, with a first layer this wide.
pub(super) fn most_terms(room: usize, widths: &[usize], classes: usize) -> usize {
    let later: usize = widths.windows(2).map(|pair| 4 * (pair[0] + 1) * pair[1] + 56).sum();
    let fixed = 260 + 8 * widths[0] + later + classes * (16 + 9 * KEYWORDS) + 9 * most_words(room);
    (2 * room.saturating_sub(fixed) / (12 + 2 * widths[0] + classes)).min(MAX_TERMS)
}

fn most_words(room: usize) -> usize {
    (room / WORDS_SHARE / 9).min(MOST_WORDS)
}

fn index(keys: &[u32], draft: &mut Draft) -> Index {
    let buckets = keys.len().div_ceil(2).max(1) as u64;
    let starts: Vec<u16> = (0..buckets)
        .map(|bucket| keys.partition_point(|&key| (u64::from(key) * buckets) >> 32 < bucket) as u16)
        .collect();
    Index { keys: draft.overread(keys), starts: draft.array(&starts) }
}

impl Learned {
    /// Each class's logit for a document that has only a little of one entry, less their mean.
    fn leanings(&self, entry: Option<usize>) -> Vec<f32> {
        let (first, mut values) =
            (&self.layers[0], vec![self.layers[0].bias.clone(); self.layers.len()]);
        let row = entry.iter().flat_map(|entry| &first.weights[entry * first.bias.len()..]);
        values[0].iter_mut().zip(row).for_each(|(sum, weight)| *sum += 0.2 * weight);
        forward(&self.layers, &mut values);
        match values.pop().unwrap_or_default()[..] {
            [logit] => vec![-logit, logit],
            ref logits => logits
                .iter()
                .map(|logit| logit - logits.iter().sum::<f32>() / logits.len() as f32)
                .collect(),
        }
    }

    /// The text column's name, the stop words, and the words that lean furthest to each class.
    fn names(&self, lexicon: &Lexicon) -> Vec<String> {
        let spelled = || {
            lexicon
                .spellings
                .iter()
                .filter_map(|(&stem, word)| Some((self.vocabulary.find(stem)?, word.as_str())))
        };
        let is_stopped = |word: &(usize, &str)| self.vocabulary.entries[word.0].weight == 0;
        let mut stop_words: Vec<&str> = spelled().filter(is_stopped).map(|word| word.1).collect();
        stop_words.sort_unstable();
        // Digits are all read as 0, so a word with any would be unreadable.
        let words: Vec<_> = spelled()
            .filter(|word| !is_stopped(word) && word.1.len() > 1 && !word.1.contains('0'))
            .map(|(entry, word)| (self.leanings(Some(entry)), word))
            .collect();
        let keywords = |(class, none): (usize, f32)| {
            let mut leaning: Vec<_> = words.iter().filter(|word| word.0[class] > none).collect();
            leaning.sort_by(|a, b| b.0[class].total_cmp(&a.0[class]));
            leaning.iter().take(KEYWORDS).map(|word| word.1).collect::<Vec<_>>().join(",")
        };
        [lexicon.column.clone(), stop_words.join(",")]
            .into_iter()
            .chain(self.leanings(None).into_iter().enumerate().map(keywords))
            .collect()
    }

    /// The file, with nothing yet as "other". `blank` has `room` bytes left.
    pub fn write(
        &self,
        blank: &Draft,
        room: usize,
        lexicon: &Lexicon,
        calibration: &Calibration,
    ) -> Vec<u8> {
        let (mut draft, Vocabulary { entries, documents }) = (blank.clone(), &self.vocabulary);
        let words: BTreeMap<u32, u32> =
            lexicon.words.iter().copied().take(most_words(room)).collect();
        let codes: Vec<u8> = entries
            .iter()
            .flat_map(|entry| {
                entry
                    .documents
                    .iter()
                    .zip(documents)
                    .map(|(count, documents)| share_code(count / documents))
            })
            .collect();
        let bag = TermBag {
            layer: self.layers[0].store(true, &mut draft),
            words: index(&words.keys().copied().collect::<Vec<_>>(), &mut draft),
            stems: draft.array(&words.into_values().collect::<Vec<_>>()),
            terms: index(&entries.iter().map(|entry| entry.hash).collect::<Vec<_>>(), &mut draft),
            weights: draft.array(&self.vocabulary.weights()),
            least_terms: 0,
            least_known: 0.0,
            names: draft.list(self.names(lexicon)),
            documents: draft
                .array(&documents.iter().map(|&count| count as u32).collect::<Vec<_>>()),
            shares: draft.array(
                &codes
                    .chunks(2)
                    .map(|pair| pair[0] | pair.get(1).unwrap_or(&0) << 4)
                    .collect::<Vec<_>>(),
            ),
        };
        let first = draft.start_from_documents(bag);
        let input = self.layers[1..]
            .iter()
            .fold(first, |input, layer| layer.lower(input, false, &mut draft));
        let logits = calibration.lower(input, &mut draft);
        let mut file = draft.end(logits).into_pipeline();
        let workspace_bytes = draft::open(&file).workspace_bytes();
        seal(&mut file, workspace_bytes);
        file
    }
}

/// Writes the cut-offs for "other" and the self-test's bits.
pub(super) fn complete(file: &mut [u8], (least_terms, least_known): (u32, f32)) -> Option<()> {
    let (model, directory) = (Model::open(file).ok()?, Directory::read(file)?);
    let (mut workspace, mut probabilities) =
        (vec![0; model.workspace_bytes()], vec![0.0; model.class_count()]);
    let mut document = model.document(&mut workspace).ok()?;
    model.text_names().for_each(|words| document.feed(words.as_bytes()));
    document.finish(&mut probabilities).ok()?;
    let bag = TermBag { least_terms, least_known, ..directory.text.read(file)?.first()?.get() };
    fill(file, directory.text, &[bag]);
    fill(file, directory.self_test, &probabilities);
    seal(file, workspace.len());
    Some(())
}
