//! Searches a learner's settings by TPE (Bergstra and others, 2011), with median pruning.
//!
//! Trials run in waves of a fixed size, and each learns only from the waves before it, so the
//! search repeats on any number of threads.

mod metric;
mod sampler;

pub use metric::Metric;

use super::Learner;
use crate::engines::Control;
use crate::error::{Error, ErrorKind, Remedy, Result, counted};
use crate::learners::settings::SearchSpace;
use crate::numeric::Seed;
use rayon::prelude::*;
use sampler::Sampler;
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How many trials run at once.
const WAVE: usize = 2;
/// This many trials must be complete before any is pruned.
const UNPRUNED_TRIALS: usize = 5;
/// A trial that did not finish ranks as if its loss were about this.
const UNFINISHED_LOSS: f64 = 1e6;

/// How to search a learner's settings. Those that were set are kept.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// How many to try. The first is the learner as it was given.
    pub trials: usize,
    /// The folds of the cross-validation.
    pub folds: usize,
    /// What to choose by.
    pub metric: Metric,
    /// The search stops after this long, once the first trial is complete.
    pub time_limit: Option<Duration>,
}

/// What a search found. Its figures are means over folds of the training rows.
#[derive(Clone, Debug, Serialize)]
pub struct Tuned {
    /// The trials that were run.
    pub trials: usize,
    /// Those of them that were cut short for trailing the median.
    pub pruned: usize,
    /// Whether the time limit or an interruption ended the search.
    pub stopped_early: bool,
    /// What it chose by.
    pub metric: &'static str,
    /// The figure of the learner as it was given.
    pub before: Option<f64>,
    /// That of the best trial.
    pub best: f64,
    /// The best trial's settings.
    pub settings: BTreeMap<String, String>,
}

impl std::fmt::Display for Tuned {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { pruned, metric, best, .. } = self;
        let trials = counted(self.trials, "trial");
        let early = if self.stopped_early { ", stopped early" } else { "" };
        let before = self.before.map_or("-".into(), |before| format!("{before:.4}"));
        let settings: Vec<String> =
            self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let settings = if settings.is_empty() { "the defaults".into() } else { settings.join(" ") };
        write!(f, "{trials} ({pruned} pruned{early}) took the cross-validated {metric} ")?;
        write!(f, "from {before} to {best:.4}, with {settings}")
    }
}

/// Fits a learner on the fold with this number, and gives its loss by the metric, or nothing if it
/// does not keep to the size limit.
pub(crate) type FoldLoss<'a> = &'a (dyn Fn(&Learner, usize, Control) -> Result<Option<f64>> + Sync);

/// One search.
pub(crate) struct Search<'a> {
    pub given: &'a Learner,
    pub space: SearchSpace,
    pub tuning: Tuning,
    /// How many folds there really are.
    pub folds: usize,
    pub fold_loss: FoldLoss<'a>,
    pub seed: Seed,
    /// Once this is set, the search keeps its best so far.
    pub stop: Option<&'a AtomicBool>,
    pub control: Control<'a>,
}

struct Trial {
    learner: Learner,
    /// Its place in each setting's range. The first trial has none.
    points: Vec<f64>,
    /// The mean loss after each fold that it got through.
    means: Vec<f64>,
    /// Why it ended, if that was neither pruning nor the last fold.
    failure: Option<Error>,
}

impl Search<'_> {
    /// The best learner found.
    pub fn run(&self) -> Result<(Learner, Tuned)> {
        self.check()?;
        let start = Instant::now();
        let should_stop = || {
            self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed))
                || self.tuning.time_limit.is_some_and(|limit| start.elapsed() > limit)
        };
        let mut sampler = Sampler::new(&self.space, self.seed);
        let mut trials: Vec<Trial> = Vec::new();
        for first in (0..self.tuning.trials).step_by(WAVE) {
            if first > 0 && should_stop() {
                break;
            }
            self.control.step("tuning", first, self.tuning.trials)?;
            let numbers = first..self.tuning.trials.min(first + WAVE);
            let mut wave: Vec<Trial> =
                numbers.map(|number| self.propose(number, &mut sampler)).collect::<Result<_>>()?;
            let medians = self.medians(&trials);
            wave.par_iter_mut()
                .with_max_len(1)
                .for_each(|trial| self.run_trial(trial, &medians, &should_stop));
            self.control.check()?;
            // A trial that was stopped on the way says nothing of its settings.
            wave.retain(|trial| {
                trial.failure.as_ref().is_none_or(|error| error.kind() != ErrorKind::Cancelled)
            });
            for trial in &wave {
                let loss =
                    self.final_loss(trial).unwrap_or(UNFINISHED_LOSS - trial.means.len() as f64);
                sampler.tell(&trial.points, loss)?;
            }
            trials.extend(wave);
        }
        self.conclude(trials)
    }

    fn check(&self) -> Result<()> {
        let cannot =
            |cause| Error::options(format!("{} cannot be tuned: {cause}", self.given.name()));
        if self.folds == 0 {
            return Err(cannot("there are too few rows"));
        } else if self.space.is_empty() {
            return Err(
                cannot("it has no setting left to search").with_remedy(Remedy::NameTunableLearner)
            );
        }
        Ok(())
    }

    fn propose(&self, number: usize, sampler: &mut Sampler) -> Result<Trial> {
        let points = if number == 0 { Vec::new() } else { sampler.ask(number) };
        let mut learner = self.given.clone();
        for ((key, values), &point) in self.space.iter().zip(&points) {
            learner = learner.with(key, &sampler::setting_at(*values, point))?;
        }
        Ok(Trial { learner, points, means: Vec::new(), failure: None })
    }

    fn final_loss(&self, trial: &Trial) -> Option<f64> {
        trial.means.get(self.folds - 1).copied()
    }

    /// The median of the complete trials' mean losses after each fold, once there are enough of them.
    fn medians(&self, trials: &[Trial]) -> Vec<f64> {
        let complete: Vec<&Trial> =
            trials.iter().filter(|trial| self.final_loss(trial).is_some()).collect();
        if complete.len() < UNPRUNED_TRIALS {
            return vec![f64::INFINITY; self.folds];
        }
        let median = |fold: usize| {
            let mut means: Vec<f64> = complete.iter().map(|trial| trial.means[fold]).collect();
            means.sort_by(f64::total_cmp);
            means[(means.len() - 1) / 2].midpoint(means[means.len() / 2])
        };
        (0..self.folds).map(median).collect()
    }

    /// Goes through the folds until the trial trails a median. The first trial is never stopped.
    fn run_trial(
        &self,
        trial: &mut Trial,
        medians: &[f64],
        should_stop: &(dyn Fn() -> bool + Sync),
    ) {
        let is_first = trial.points.is_empty();
        let is_cancelled = || (self.control.is_cancelled)() || (!is_first && should_stop());
        let control = Control { progress: None, is_cancelled: &is_cancelled };
        let mut sum = 0.0;
        for (fold, &median) in medians.iter().enumerate() {
            match (self.fold_loss)(&trial.learner, fold, control) {
                Ok(Some(loss)) => sum += loss,
                Ok(None) => return,
                Err(error) => {
                    trial.failure = Some(error);
                    return;
                }
            }
            trial.means.push(sum / (fold + 1) as f64);
            if trial.means[fold] > median {
                return;
            }
        }
    }

    fn conclude(&self, trials: Vec<Trial>) -> Result<(Learner, Tuned)> {
        let complete: Vec<(f64, &Trial)> =
            trials.iter().filter_map(|trial| Some((self.final_loss(trial)?, trial))).collect();
        let Some(&(loss, best)) = complete.iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
            let too_large = Error::new(ErrorKind::SizeLimit, "no trial kept within the size limit")
                .with_remedy(Remedy::RaiseSizeLimit { least_bytes: None });
            return Err(trials.into_iter().find_map(|trial| trial.failure).unwrap_or(too_large));
        };
        let tuned = Tuned {
            trials: trials.len(),
            pruned: trials.len() - complete.len(),
            stopped_early: trials.len() < self.tuning.trials,
            metric: self.tuning.metric.name(),
            before: self.final_loss(&trials[0]).map(f64::abs),
            best: loss.abs(),
            settings: best.learner.settings.iter().cloned().collect(),
        };
        Ok((best.learner.clone(), tuned))
    }
}
