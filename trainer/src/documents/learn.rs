//! Fits a model on documents, and chooses among ways to by cross-validation.

use super::corpus::Corpus;
use super::memory::{Memory, pseudo_documents};
use super::plan::Plan;
use super::vocabulary::{Examples, Vocabulary};
use super::write::{Learned, Lexicon, most_terms};
use super::{descent, svm};
use crate::decisions::calibration::{Calibration, LEAST_ROWS};
use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::sample::{Data, Sample, random};
use crate::samples::classify::classify;
use crate::schema::MIN_ROWS;
use rayon::prelude::*;
use scorelet_data::Text;
use scorelet_runtime::Model;
use scorelet_runtime::text::stem_term;

/// The fewest terms that are worth a file.
const LEAST_TERMS: usize = 16;

/// The training documents, and what every fit on them shares.
pub(super) struct Course<'a> {
    pub texts: Vec<&'a Text>,
    pub labels: Data,
    pub corpus: Corpus,
    pub lexicon: Lexicon,
    pub memory: Option<Memory<'a>>,
    pub blank: Draft,
    pub limit: usize,
    pub seed: u64,
}

/// One plan's results on folds, each from that fold's file.
#[derive(Default)]
pub(super) struct Checked {
    pub labels: Vec<u16>,
    pub logits: Vec<f32>,
    pub bytes: usize,
}

impl Checked {
    pub fn calibration(&self, logits: usize) -> Calibration {
        let identity = Calibration::identity(logits);
        if self.labels.len() < LEAST_ROWS / 5 {
            identity
        } else {
            Calibration::fit(&self.logits, &self.labels, identity)
        }
    }
}

pub(super) fn lexicon(column: &str, corpus: &Corpus, memory: Option<&Memory>) -> Lexicon {
    let old = memory
        .iter()
        .flat_map(|memory| memory.model.text_names().skip(1))
        .flat_map(|words| words.split(','));
    let spellings = corpus
        .words
        .iter()
        .rev()
        .map(|word| (word.stem, word.spelling.clone()))
        .chain(old.map(|word| (stem_term(word.as_bytes()), word.into())));
    let words = memory
        .iter()
        .flat_map(|memory| memory.words.iter().copied())
        .chain(corpus.words.iter().map(|word| (word.hash, word.stem)));
    Lexicon { column: column.into(), words: words.collect(), spellings: spellings.collect() }
}

impl Course<'_> {
    pub fn logits(&self) -> usize {
        Sample { data: &self.labels, rows: Vec::new() }.logits()
    }

    fn room(&self) -> usize {
        self.limit.saturating_sub(self.blank.size() + Calibration::most_bytes(self.logits()))
    }

    /// Fits the documents at `places`, with `spare` fewer terms than should fit.
    fn learn(&self, plan: &Plan, places: &[u32], spare: usize) -> Result<Learned> {
        let (labels, classes, widths) = (
            &self.labels.labels,
            self.labels.classes,
            [&plan.hidden[..], &[self.logits()]].concat(),
        );
        let most = |room: usize| {
            most_terms(
                room.saturating_sub(6 * plan.stop_words.unwrap_or(0) + self.lexicon.column.len()),
                &widths,
                classes,
            )
            .saturating_sub(spare + plan.stop_words.unwrap_or(0))
        };
        if most(self.room()) < LEAST_TERMS {
            let least = (self.room()..).find(|&room| most(room) >= LEAST_TERMS).unwrap_or(0)
                + self.blank.size()
                + Calibration::most_bytes(self.logits());
            return Err(Error::data(format!(
                "no model of these documents fits in {} bytes",
                self.limit
            ))
            .help(format!("pass --max-size {least} or more")));
        }
        let vocabulary = Vocabulary::new(
            &self.corpus,
            places,
            labels,
            classes,
            plan,
            self.memory.iter().flat_map(Memory::stop_words).collect(),
        );
        let vocabulary = match &self.memory {
            Some(memory) => memory.merge(vocabulary, &self.corpus, labels),
            None => vocabulary,
        };
        let vocabulary = vocabulary.keep(most(self.room()) + plan.stop_words.unwrap_or(0));
        if vocabulary.entries.iter().all(|entry| entry.weight == 0) {
            let message =
                format!("no word but the stop words is in {MIN_ROWS} of the training documents");
            return Err(Error::data(message).help("a model stores only words that several documents share, so it needs more documents"));
        }
        let examples: Examples = match self.memory {
            Some(_) => pseudo_documents(&vocabulary, self.seed),
            None => vocabulary.examples(&self.corpus, places, labels),
        };
        let (entries, random) = (&vocabulary.entries, &mut random(self.seed, 11));
        let layers = match plan.name {
            "svm" => vec![svm::fit(&examples, entries, self.logits(), plan.cost, random)],
            _ => descent::fit(&examples, entries, self.logits(), plan, random),
        };
        if !layers
            .iter()
            .flat_map(|layer| layer.weights.iter().chain(&layer.bias))
            .all(|weight| weight.abs() < 1e9)
        {
            return Err(Error::data("training diverged")
                .help("lower the learning rate, as in --set rate=0.1"));
        }
        Ok(Learned { vocabulary, layers })
    }

    /// A file within the limit, and its number of terms.
    pub fn file(
        &self,
        plan: &Plan,
        places: &[u32],
        calibration: impl Fn(&Learned) -> Calibration,
    ) -> Result<(Vec<u8>, usize)> {
        let mut spare = 0;
        loop {
            let learned = self.learn(plan, places, spare)?;
            let file =
                learned.write(&self.blank, self.room(), &self.lexicon, &calibration(&learned));
            // Long keywords can take more than was kept for them.
            match file.len().saturating_sub(self.limit) {
                0 => return Ok((file, learned.vocabulary.entries.len())),
                excess => spare += 1 + excess / 7,
            }
        }
    }

    /// Scores the `checked` documents with a file fitted on those `fitted`.
    pub fn check_fold(&self, plan: &Plan, fitted: &[u32], checked: &Sample) -> Result<Checked> {
        let (file, _) = self.file(plan, fitted, |_| Calibration::identity(self.logits()))?;
        let (model, mut logits) = (Model::open(&file)?, Vec::new());
        for &place in &checked.rows {
            match classify(&model, self.texts[place as usize])?.probabilities[..] {
                [first, second] => logits.push(second.ln() - first.ln()),
                ref probabilities => {
                    logits.extend(probabilities.iter().map(|probability| probability.ln()))
                }
            }
        }
        Ok(Checked { labels: checked.labels(), logits, bytes: file.len() })
    }

    /// The same for several folds. A plan that fails on any has no results.
    pub fn check(&self, plan: &Plan, folds: &[(Sample, Sample)]) -> Option<Checked> {
        let parts: Vec<Checked> = folds
            .par_iter()
            .map(|(fitted, checked)| self.check_fold(plan, &fitted.rows, checked).ok())
            .collect::<Option<_>>()?;
        parts.into_iter().reduce(|whole, part| Checked {
            labels: [whole.labels, part.labels].concat(),
            logits: [whole.logits, part.logits].concat(),
            bytes: whole.bytes.max(part.bytes),
        })
    }
}
