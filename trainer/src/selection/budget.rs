//! Fits a model whose file keeps within a size limit, losing as little as it can.
//!
//! An estimator offers smaller settings, and each fit can also be cut down without fitting again.
//! Folds of the training rows pick among them and measure the cost.

use crate::error::{Error, ErrorKind, Remedy, Result, Warning};
use crate::learners::validation::{CHECKED_ROWS, Entry, SizedModel, Trial, cross_validate, rank};
use crate::learners::{Candidate, Estimator, Fitted, Job, OutOfFold};
use crate::numeric::Stream;
use crate::numeric::losses::{auc, brier, log_loss};
use crate::samples::{Folds, LogitGraph, Sample};
use serde::Serialize;

/// What keeping to the size limit did. Figures are from folds of the training rows.
#[derive(Clone, Debug, Serialize)]
pub struct Shrinking {
    /// The model that there would have been without the limit.
    pub from: String,
    /// Its size.
    pub from_bytes: usize,
    /// The AUC without the limit and with it.
    pub auc: [Option<f64>; 2],
    /// The log loss without the limit and with it.
    pub log_loss: [f64; 2],
}

/// How large a file may be.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub limit: usize,
    /// The bytes of all that the estimator does not write.
    pub overhead: usize,
}

impl Budget {
    /// The bytes left for what is learned.
    pub fn room(self) -> usize {
        self.limit.saturating_sub(self.overhead)
    }

    fn too_small(self, least_learned: usize) -> Error {
        let least = self.overhead + least_learned;
        let message = format!(
            "no model of this kind fits in {} bytes: the smallest takes {least} bytes",
            self.limit
        );
        Error::new(ErrorKind::SizeLimit, message)
            .with_remedy(Remedy::RaiseSizeLimit { least_bytes: Some(least) })
    }
}

/// A model that keeps to its budget.
pub(crate) struct Fit {
    pub model: LogitGraph,
    pub summary: String,
    pub comparison: Vec<Candidate>,
    pub shrinking: Option<Shrinking>,
    pub out_of_fold: Option<OutOfFold>,
    pub warnings: Vec<Warning>,
}

impl Fit {
    fn new(fitted: &dyn Fitted, sized: SizedModel, budget: Budget) -> Self {
        let of_whole_file =
            |line: Candidate| Candidate { bytes: line.bytes + budget.overhead, ..line };
        Self {
            model: sized.model,
            summary: fitted.summary(sized.size),
            comparison: fitted.comparison().into_iter().map(of_whole_file).collect(),
            shrinking: None,
            out_of_fold: None,
            warnings: fitted.warnings(),
        }
    }
}

/// The whole model if it fits, and else the best of the smaller ones. The job's own room is not used.
pub(crate) fn fit_within(
    estimator: &dyn Estimator,
    sample: &Sample,
    budget: Budget,
    job: &Job,
) -> Result<Fit> {
    let variants = estimator.smaller(budget.room());
    let room = if variants.is_empty() { budget.room() } else { usize::MAX };
    let whole = estimator.fit(sample, &Job { room, ..*job })?;
    let sized = SizedModel::new(&*whole, whole.sizes(), sample.set);
    if sized.bytes <= budget.room() {
        let out_of_fold = unseen_logits(&*whole, &sized.model, sample, job)?;
        return Ok(Fit { out_of_fold, ..Fit::new(&*whole, sized, budget) });
    }
    let oversized =
        Oversized { estimator, summary: whole.summary(sized.size), bytes: sized.bytes, budget };
    drop(whole);
    drop(sized);
    oversized.shrink(&variants, sample, job)
}

/// The logits that a fit already has for rows that it did not learn from.
fn unseen_logits(
    fitted: &dyn Fitted,
    model: &LogitGraph,
    sample: &Sample,
    job: &Job,
) -> Result<Option<OutOfFold>> {
    let stopping = sample.with_rows(fitted.stopping_rows().into());
    if stopping.is_empty() || !job.wants_out_of_fold {
        return Ok(fitted.out_of_fold());
    }
    Ok(Some(OutOfFold::new(&stopping, model.predict(&stopping)?)))
}

/// A model that turned out too large.
struct Oversized<'a> {
    estimator: &'a dyn Estimator,
    summary: String,
    /// What it learned, in bytes.
    bytes: usize,
    budget: Budget,
}

impl Oversized<'_> {
    /// Fits the variant with the lowest Brier score on folds, of those that keep to the budget.
    fn shrink(&self, variants: &[Box<dyn Estimator>], sample: &Sample, job: &Job) -> Result<Fit> {
        let room = self.budget.room();
        let job = job.part(room);
        let mut least = self.bytes;
        if let Some(smallest) = variants.last() {
            let fitted = smallest.fit(sample, &job.quiet())?;
            least = least.min(SizedModel::new(&*fitted, 1, sample.set).bytes);
        }
        if least > room {
            return Err(self.budget.too_small(least));
        }

        let folds = sample.folds_to_check(CHECKED_ROWS, job.seed.stream(Stream::ShrinkingFolds));
        let mut entries = Entry::all(variants, room);
        entries.push(Entry { estimator: self.estimator, room: usize::MAX });
        let mut trials = cross_validate(&entries, &folds, &job, "shrinking")?;
        let unlimited = trials.pop().flatten();
        for place in rank(&trials, &folds, brier) {
            let fitted = variants[place].fit(sample, &job)?;
            let Some(sized) = SizedModel::largest(&*fitted, sample.set, room) else { continue };
            let limited = trials[place].take();
            let both = unlimited.as_ref().zip(limited.as_ref());
            return Ok(Fit {
                shrinking: both.map(|(unlimited, limited)| self.cost([unlimited, limited], &folds)),
                out_of_fold: limited.map(|trial| OutOfFold::new(&folds.checked, trial.logits)),
                ..Fit::new(&*fitted, sized, self.budget)
            });
        }
        Err(self.budget.too_small(least))
    }

    fn cost(&self, trials: [&Trial; 2], folds: &Folds) -> Shrinking {
        let targets = folds.targets();
        let probabilities = trials.map(|trial| trial.probabilities(&folds.checked, &targets));
        Shrinking {
            from: self.summary.clone(),
            from_bytes: self.budget.overhead + self.bytes,
            auc: probabilities.each_ref().map(|probabilities| auc(probabilities, &targets)),
            log_loss: probabilities
                .each_ref()
                .map(|probabilities| log_loss(probabilities, &targets)),
        }
    }
}
