//! Fits a model whose file keeps within a size limit, losing as little as it can.
//!
//! A learner offers smaller settings, and each fit can also be cut down without fitting again.
//! Folds of the training rows pick among them and measure the cost.

use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::learners::{Candidate, Fitted, Job, Method};
use crate::metrics::{auc, brier, log_loss};
use crate::sample::Sample;
use crate::validation::{CHECKED_ROWS, Trial, Unseen, checked_labels, largest, try_all, written};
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

/// A model that keeps to its limit.
pub(crate) struct Fit {
    pub draft: Draft,
    pub summary: String,
    pub comparison: Vec<Candidate>,
    pub shrinking: Option<Shrinking>,
    pub unseen: Option<Unseen>,
    pub warnings: Vec<String>,
}

impl Fit {
    fn new(
        fitted: &dyn Fitted,
        (size, draft): (usize, Draft),
        shrinking: Option<Shrinking>,
        unseen: Option<Unseen>,
    ) -> Self {
        Self {
            draft,
            summary: fitted.summary(size),
            comparison: fitted.comparison(),
            shrinking,
            unseen,
            warnings: fitted.warnings(),
        }
    }
}

pub(crate) fn fit_within(method: &dyn Method, sample: &Sample, job: &Job) -> Result<Fit> {
    let variants = method.smaller(job.room());
    // A method with no smaller settings keeps to the limit by itself.
    let whole = method.fit(
        sample,
        &Job { limit: if variants.is_empty() { job.limit } else { usize::MAX }, ..*job },
    )?;
    let draft = written(&*whole, whole.sizes(), job.blank);
    let (from, from_bytes) = (whole.summary(whole.sizes()), draft.size());
    if from_bytes <= job.limit {
        let stopping = method
            .schedule()
            .filter(|_| job.wants_unseen)
            .map(|schedule| sample.at(&schedule.split(sample, job).1));
        let stopping = stopping
            .filter(|rows| rows.len() > 0)
            .map(|rows| Unseen { logits: Trial::of(draft.clone(), &rows).logits, rows: rows.rows });
        return Ok(Fit::new(&*whole, (whole.sizes(), draft), None, whole.unseen().or(stopping)));
    }
    drop((whole, draft));

    let smallest = variants.last().map(|variant| variant.fit(sample, &job.quiet())).transpose()?;
    let least = smallest
        .map_or(from_bytes, |fitted| written(&*fitted, 1, job.blank).size().min(from_bytes));
    let too_small = || {
        let message = format!(
            "no model of this kind fits in {} bytes: the smallest takes {least} bytes",
            job.limit
        );
        Error::data(message)
            .help(format!("pass --max-size {least} or more, or leave columns out with --ignore"))
    };
    if least > job.limit {
        return Err(too_small());
    }

    let folds = sample.folds(CHECKED_ROWS, job.seed ^ 4);
    let (labels, classes) = (checked_labels(&folds), sample.data.classes);
    let limited = variants.iter().map(|variant| (&**variant, job.limit));
    let mut trials = try_all(
        &limited.chain([(method, usize::MAX)]).collect::<Vec<_>>(),
        &folds,
        job,
        "shrinking",
    )?;
    let unlimited = trials.pop().flatten().unwrap_or_default();
    let error = |trial: &Option<Trial>| {
        trial.as_ref().map_or(f64::INFINITY, |trial| brier(&trial.probabilities, &labels, classes))
    };
    let mut ranked: Vec<_> = variants
        .iter()
        .zip(trials)
        .map(|(variant, trial)| (error(&trial), variant, trial))
        .collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (_, variant, trial) in ranked {
        let fitted = variant.fit(sample, &Job { wants_unseen: false, ..*job })?;
        if let Some(sized) = largest(&*fitted, job.blank, job.limit) {
            let shrinking = trial.as_ref().map(|trial| {
                let both = [&unlimited.probabilities, &trial.probabilities];
                let (auc, log_loss) = (
                    both.map(|p| auc(p, &labels, classes)),
                    both.map(|p| log_loss(p, &labels, classes)),
                );
                Shrinking { from, from_bytes, auc, log_loss }
            });
            return Ok(Fit::new(
                &*fitted,
                sized,
                shrinking,
                trial.map(|trial| Unseen::of_folds(&folds, trial.logits)),
            ));
        }
    }
    Err(too_small())
}
