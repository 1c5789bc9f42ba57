//! From a learner's logits to a finished file: calibration, the base rate, points and cut-offs.

use crate::budget::Fit;
use crate::decisions::calibration::{Calibration, LEAST_ROWS};
use crate::decisions::scorecard::Cutoffs;
use crate::draft::{self, Draft};
use crate::error::Result;
use crate::finish::{SCORED_ROWS, finish_expecting};
use crate::learners::{Job, Method};
use crate::metrics::brier;
use crate::options::Options;
use crate::sample::Sample;
use crate::validation::Unseen;
use scorelet_formats::decisions::Policy;

/// A model is too sure of its training rows for their scores to stand for new ones if its Brier
/// score on them is under this share of that on unseen rows.
const OVERFITTED: f64 = 0.9;

pub(crate) struct Completion<'a> {
    pub options: &'a Options<'a>,
    pub sample: &'a Sample<'a>,
    pub positive: Option<u32>,
    pub bad: Option<u32>,
}

impl Completion<'_> {
    fn is_balanced(&self) -> bool {
        self.options.preparation.balance.is_some()
    }

    pub fn wants_unseen(&self) -> bool {
        let by_rate = self
            .options
            .scorecard
            .as_ref()
            .is_some_and(|scorecard| matches!(scorecard.cutoffs, Some(Cutoffs::Rates { .. })));
        self.is_balanced()
            || (self.options.calibration || by_rate) && self.sample.len() >= LEAST_ROWS
    }

    /// The most that completing adds to a file.
    pub fn most_bytes(&self) -> usize {
        let is_mapped =
            self.options.calibration || self.is_balanced() || self.options.base_rate.is_some();
        usize::from(is_mapped) * Calibration::most_bytes(self.sample.logits())
            + self.bad.map_or(0, |_| size_of::<Policy>())
    }

    /// How much each of two classes' rows count, for the sample to have the base rate.
    fn class_weights(&self) -> [f64; 2] {
        let (Some(rate), Some(positive), priors) =
            (self.options.base_rate, self.positive, self.sample.priors())
        else {
            return [1.0; 2];
        };
        [0, 1]
            .map(|class| if class == positive { rate } else { 1.0 - rate } / priors[class as usize])
    }

    /// The file, and what calibration did.
    pub fn complete(
        &self,
        fit: &mut Fit,
        method: &dyn Method,
        job: &Job,
    ) -> Result<(Vec<u8>, Option<&'static str>)> {
        let unseen = match fit.unseen.take() {
            _ if !self.wants_unseen() => None,
            None => Unseen::out_of_fold(method, self.sample, job)?,
            unseen => unseen,
        };
        let unseen = unseen
            .filter(|unseen| !unseen.rows.is_empty())
            .map(|unseen| (Sample { data: self.sample.data, rows: unseen.rows }, unseen.logits));
        let mut map = Calibration::identity(self.sample.logits());
        if let Some((rows, logits)) = &unseen {
            if self.is_balanced() {
                map = Calibration::matching(logits, &rows.labels());
            }
            if self.options.calibration && rows.len() >= LEAST_ROWS {
                map = Calibration::fit(logits, &rows.labels(), map);
            }
        }
        let (calibration, weights) = (map.summary(), self.class_weights());
        map.shift((weights[1] / weights[0]).ln() as f32);

        let mut draft = std::mem::replace(&mut fit.draft, Draft::of_fields(&[]));
        let logits = draft.reopen();
        let logits = map.lower(logits, &mut draft);
        let mut draft = draft.end(logits);
        let (labels, expected) = self.expected(
            &draft,
            unseen.map(|(rows, logits)| (rows.labels(), map.probabilities(&logits))),
        );
        if let (Some(scorecard), Some(bad)) = (&self.options.scorecard, self.bad) {
            let risks = || {
                expected
                    .chunks_exact(2)
                    .zip(&labels)
                    .map(|(row, &label)| (row[bad as usize], weights[usize::from(label)]))
                    .collect()
            };
            draft.directory.policy = draft.array(&[scorecard.policy(bad, risks)]);
        }
        Ok((finish_expecting(draft, self.sample, Some(&expected))?, calibration))
    }

    /// The labels and probabilities of rows like those to come.
    fn expected(
        &self,
        draft: &Draft,
        unseen: Option<(Vec<u16>, Vec<f32>)>,
    ) -> (Vec<u16>, Vec<f32>) {
        let (seen, classes) = (self.sample.thinned(SCORED_ROWS), self.sample.data.classes);
        let seen = (
            seen.labels(),
            seen.through(&draft::open(&draft.clone().into_pipeline()), classes, |block| {
                block.floats
            }),
        );
        let error =
            |(labels, probabilities): &(Vec<u16>, Vec<f32>)| brier(probabilities, labels, classes);
        unseen.filter(|unseen| error(&seen) < OVERFITTED * error(unseen)).unwrap_or(seen)
    }
}
