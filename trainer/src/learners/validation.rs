//! Cross-validation: fits on folds of the training rows, and scores each fit's graph with the runtime.

use super::{Estimator, Fitted, Job};
use crate::engines::calibration::Calibration;
use crate::error::{ErrorKind, Result};
use crate::numeric::Targets;
use crate::samples::{Fold, Folds, LogitGraph, Sample, TrainingSet};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The rows that settle a choice among one learner's settings.
pub(crate) const CHECKED_ROWS: usize = 15_000;
/// More rows than this are fitted one fold at a time, which bounds memory.
const PARALLEL_ROWS: usize = 100_000;
/// Scores of documents may be an SVM's margins, which are better calibrated on few rows than not at all.
pub(crate) const LEAST_DOCUMENTS_TO_CALIBRATE: usize = 20;

/// A fitted model at one of its sizes.
pub(crate) struct SizedModel {
    pub size: usize,
    pub model: LogitGraph,
    /// What its graph has learned, in bytes.
    pub bytes: usize,
}

impl SizedModel {
    pub fn new(fitted: &dyn Fitted, size: usize, set: &TrainingSet) -> Self {
        let model = fitted.to_graph(size, set);
        Self { size, bytes: model.graph.learned_bytes(), model }
    }

    /// The largest size of `fitted` that takes no more than `room` bytes.
    pub fn largest(fitted: &dyn Fitted, set: &TrainingSet, room: usize) -> Option<Self> {
        let mut best: Option<Self> = None;
        let mut too_large = fitted.sizes() + 1;
        // The whole model usually fits, so it goes first.
        let mut size = fitted.sizes();
        loop {
            match Self::new(fitted, size, set) {
                sized if sized.bytes <= room => best = Some(sized),
                _ => too_large = size,
            }
            let fitting = best.as_ref().map_or(0, |best| best.size);
            size = fitting.midpoint(too_large);
            if size == fitting {
                return best;
            }
        }
    }
}

/// One estimator's results on folds.
#[derive(Default)]
pub(crate) struct Trial {
    /// For the folds' checked rows, in order.
    pub logits: Vec<f32>,
    /// The most that any fold's model learned, in bytes.
    pub bytes: usize,
}

impl Trial {
    /// Fits on one fold. There is no trial if no size of the model fits the job's room.
    pub fn of_fold(estimator: &dyn Estimator, fold: &Fold, job: &Job) -> Result<Option<Self>> {
        let fitted = estimator.fit(&fold.fitted, job)?;
        let Some(sized) = SizedModel::largest(&*fitted, fold.fitted.set, job.room) else {
            return Ok(None);
        };
        Ok(Some(Self { logits: sized.model.predict(&fold.checked)?, bytes: sized.bytes }))
    }

    /// The probabilities that the trial is judged by. Those of documents are calibrated first.
    pub fn probabilities(&self, checked: &Sample, targets: &Targets) -> Vec<f32> {
        let objective = targets.objective;
        if checked.set.text.is_none() || checked.len() < LEAST_DOCUMENTS_TO_CALIBRATE {
            return objective.probabilities(&self.logits);
        }
        let map = Calibration::fit(&self.logits, targets, Calibration::identity(objective));
        objective.probabilities(&map.apply(&self.logits))
    }

    /// The trial on all folds, if there is one on each.
    fn join(parts: Vec<Option<Self>>) -> Option<Self> {
        let mut whole = Self::default();
        for part in parts {
            let part = part?;
            whole.logits.extend(part.logits);
            whole.bytes = whole.bytes.max(part.bytes);
        }
        Some(whole)
    }
}

/// An estimator to try, and the bytes that it may take.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub estimator: &'a dyn Estimator,
    pub room: usize,
}

impl<'a> Entry<'a> {
    /// Each of these estimators, with the same room.
    pub fn all(estimators: &'a [Box<dyn Estimator>], room: usize) -> Vec<Self> {
        estimators.iter().map(|estimator| Self { estimator: &**estimator, room }).collect()
    }
}

/// Tries each entry on every fold. One has no trial if it cannot keep to its room, if a fold has
/// too little to learn from, or if it diverges.
pub(crate) fn cross_validate(
    entries: &[Entry],
    folds: &Folds,
    job: &Job,
    task: &str,
) -> Result<Vec<Option<Trial>>> {
    let fold_count = folds.each.len();
    let total = entries.len() * fold_count;
    let done = AtomicUsize::new(0);
    let run = |index: usize| {
        let Entry { estimator, room } = entries[index / fold_count];
        let trial = match Trial::of_fold(
            estimator,
            &folds.each[index % fold_count],
            &job.part(room).quiet(),
        ) {
            Err(error) if matches!(error.kind(), ErrorKind::Data | ErrorKind::Training) => None,
            trial => trial?,
        };
        job.control.step(task, done.fetch_add(1, Ordering::Relaxed) + 1, total)?;
        Ok(trial)
    };
    let parts: Vec<Option<Trial>> =
        if folds.each.iter().any(|fold| fold.fitted.len() > PARALLEL_ROWS) {
            (0..total).map(run).collect::<Result<_>>()?
        } else {
            (0..total).into_par_iter().with_max_len(1).map(run).collect::<Result<_>>()?
        };
    let mut parts = parts.into_iter();
    Ok(entries.iter().map(|_| Trial::join(parts.by_ref().take(fold_count).collect())).collect())
}

/// The places of the trials, from the lowest `loss` to the highest. Missing trials come last.
pub(crate) fn rank(
    trials: &[Option<Trial>],
    folds: &Folds,
    loss: fn(&[f32], &Targets) -> f64,
) -> Vec<usize> {
    let targets = folds.targets();
    let of_trial = |trial: &Option<Trial>| match trial {
        Some(trial) => loss(&trial.probabilities(&folds.checked, &targets), &targets),
        None => f64::INFINITY,
    };
    let losses: Vec<f64> = trials.par_iter().map(of_trial).collect();
    let mut places: Vec<usize> = (0..trials.len()).collect();
    places.sort_by(|&a, &b| losses[a].total_cmp(&losses[b]));
    places
}
