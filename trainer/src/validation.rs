//! Tries ways of fitting on folds of the training rows, scoring each fit's file with the runtime.

use crate::draft::{self, Draft};
use crate::error::Result;
use crate::learners::{Fitted, Job, Method};
use crate::metrics;
use crate::sample::{Fold, Sample};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The rows that settle a choice among one learner's settings.
pub(crate) const CHECKED_ROWS: usize = 15_000;
/// More rows than this are fitted one fold at a time, which bounds memory.
const PARALLEL_ROWS: usize = 100_000;

/// The file that `fitted` makes at one size.
pub(crate) fn written(fitted: &dyn Fitted, size: usize, before: &Draft) -> Draft {
    let mut draft = before.clone();
    let logits = fitted.lower(size, &mut draft);
    draft.end(logits)
}

/// The largest size at which `fitted` keeps the file within `limit`, and that file.
pub(crate) fn largest(fitted: &dyn Fitted, before: &Draft, limit: usize) -> Option<(usize, Draft)> {
    let (mut best, mut low, mut high) = (None, 0, fitted.sizes() + 1);
    // The whole model usually fits, so it goes first.
    let mut size = fitted.sizes();
    while size > low {
        match written(fitted, size, before) {
            draft if draft.size() <= limit => (best, low) = (Some((size, draft)), size),
            _ => high = size,
        }
        size = low.midpoint(high);
    }
    best
}

/// One way of fitting, tried on folds. The rows are the folds' checked ones, in order.
#[derive(Default)]
pub(crate) struct Trial {
    pub logits: Vec<f32>,
    pub probabilities: Vec<f32>,
    /// The largest of the folds' files.
    pub bytes: usize,
}

impl Trial {
    /// Scores one fold's rows with its file.
    pub fn of(draft: Draft, checked: &Sample) -> Self {
        let (bytes, file) = (draft.size(), draft.into_pipeline());
        let (logits, classes) = (checked.logits(), checked.data.classes);
        let mut trial = Self { bytes, ..Self::default() };
        for row in checked
            .through(&draft::open(&file), logits + classes, |block| block.floats)
            .chunks_exact(logits + classes)
        {
            trial.logits.extend(&row[..logits]);
            trial.probabilities.extend(&row[logits..]);
        }
        trial
    }
}

/// Logits for training rows, each from a fit that did not learn from it.
#[derive(Clone)]
pub(crate) struct Unseen {
    pub rows: Vec<u32>,
    pub logits: Vec<f32>,
}

impl Unseen {
    /// From the logits of the folds' checked rows, in order.
    pub fn of_folds(folds: &[Fold], logits: Vec<f32>) -> Self {
        Self {
            rows: folds.iter().flat_map(|(_, checked)| checked.rows.iter().copied()).collect(),
            logits,
        }
    }

    /// Fits `method` again on folds of `sample`.
    pub fn out_of_fold(method: &dyn Method, sample: &Sample, job: &Job) -> Result<Option<Self>> {
        let folds = sample.folds(CHECKED_ROWS, job.seed ^ 7);
        let trial = try_all(&[(method, job.limit)], &folds, job, "calibrating")?.pop().flatten();
        Ok(trial.filter(|_| !folds.is_empty()).map(|trial| Self::of_folds(&folds, trial.logits)))
    }
}

/// The labels that go with a trial's rows.
pub(crate) fn checked_labels(folds: &[Fold]) -> Vec<u16> {
    folds.iter().flat_map(|(_, checked)| checked.labels()).collect()
}

/// Tries each method within its limit. One that cannot keep to it gives `None`.
pub(crate) fn try_all(
    methods: &[(&dyn Method, usize)],
    folds: &[Fold],
    job: &Job,
    task: &str,
) -> Result<Vec<Option<Trial>>> {
    let (done, total) = (AtomicUsize::new(0), methods.len() * folds.len());
    let run = |index: usize| {
        let ((method, limit), (sample, checked)) =
            (methods[index / folds.len()], &folds[index % folds.len()]);
        let fitted = method.fit(sample, &Job { limit, ..job.quiet() })?;
        job.report(task, done.fetch_add(1, Ordering::Relaxed) + 1, total);
        Ok(largest(&*fitted, job.blank, limit).map(|(_, draft)| Trial::of(draft, checked)))
    };
    let parts: Vec<Option<Trial>> = if folds.iter().any(|(sample, _)| sample.len() > PARALLEL_ROWS)
    {
        (0..total).map(run).collect::<Result<_>>()?
    } else {
        (0..total).into_par_iter().with_max_len(1).map(run).collect::<Result<_>>()?
    };
    let mut parts = parts.into_iter();
    let join = |whole: Option<Trial>, part: Option<Trial>| {
        let (mut whole, part) = (whole?, part?);
        whole.logits.extend(part.logits);
        whole.probabilities.extend(part.probabilities);
        Some(Trial { bytes: whole.bytes.max(part.bytes), ..whole })
    };
    Ok(methods
        .iter()
        .map(|_| parts.by_ref().take(folds.len()).fold(Some(Trial::default()), join))
        .collect())
}

/// The place of the method with the lowest Brier score, for methods that have no size limit.
pub(crate) fn best(
    methods: &[Box<dyn Method>],
    sample: &Sample,
    job: &Job,
    task: &str,
) -> Result<usize> {
    let folds = sample.folds(CHECKED_ROWS, job.seed ^ 3);
    let methods: Vec<_> = methods.iter().map(|method| (&**method, job.limit)).collect();
    let labels = checked_labels(&folds);
    let error = |trial: Trial| metrics::brier(&trial.probabilities, &labels, sample.data.classes);
    let errors = try_all(&methods, &folds, job, task)?
        .into_iter()
        .map(|trial| trial.map_or(f64::INFINITY, error));
    Ok(errors.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(place, _)| place))
}
