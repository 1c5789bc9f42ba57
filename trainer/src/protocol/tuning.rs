//! Searches a learner's settings by TPE (Bergstra and others, 2011), with median pruning.
//!
//! Trials run in waves of a fixed size, and each learns only from the waves before it, so the
//! search repeats on any number of threads.

use super::spaces::{Values, space};
use crate::error::{Error, Result, counted};
use crate::learners::{Halt, Learner, Progress};
use crate::metrics::Metrics;
use crate::options::Options;
use crate::report::figure;
use crate::sample::random;
use rand::prelude::*;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use tpe::TpeOptimizer;

const WAVE: usize = 2;
/// This many trials come before TPE chooses.
const RANDOM_TRIALS: usize = 10;
/// This many trials must be complete before any is pruned.
const UNPRUNED_TRIALS: usize = 5;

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

/// What tuning chooses by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The highest AUC.
    Auc,
    /// The highest accuracy.
    Accuracy,
    /// The highest macro F1.
    F1,
    /// The lowest log loss.
    LogLoss,
}

impl Metric {
    /// Each metric and its name.
    pub const NAMES: [(&'static str, Self); 4] = [
        ("auc", Self::Auc),
        ("accuracy", Self::Accuracy),
        ("f1", Self::F1),
        ("log-loss", Self::LogLoss),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// A figure that is better the lower it is.
    fn loss(self, metrics: &Metrics) -> f64 {
        match self {
            Self::Auc => -metrics.auc.unwrap_or(0.5),
            Self::Accuracy => -metrics.accuracy,
            Self::F1 => -metrics.macro_average.f1,
            Self::LogLoss => metrics.log_loss,
        }
    }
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
        let settings: Vec<String> =
            self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let settings = if settings.is_empty() { "the defaults".into() } else { settings.join(" ") };
        let (trials, early) = (
            counted(self.trials, "trial"),
            if self.stopped_early { ", stopped early" } else { "" },
        );
        write!(
            f,
            "{trials} ({} pruned{early}) took the cross-validated {} from {} to {:.4}, with {settings}",
            self.pruned,
            self.metric,
            figure(self.before),
            self.best
        )
    }
}

struct Trial {
    learner: Learner,
    /// Its place in each setting's range. The first trial has none.
    points: Vec<f64>,
    /// The mean loss after each fold that it got through.
    means: Vec<f64>,
}

/// The median of the complete trials' mean losses after each fold, once there are enough.
fn medians(trials: &[Trial], folds: usize) -> Vec<f64> {
    let median = |fold: usize| {
        let mut means: Vec<f64> = trials
            .iter()
            .filter(|trial| trial.means.len() == folds)
            .map(|trial| trial.means[fold])
            .collect();
        means.sort_by(f64::total_cmp);
        if means.len() < UNPRUNED_TRIALS {
            f64::INFINITY
        } else {
            means[(means.len() - 1) / 2].midpoint(means[means.len() / 2])
        }
    };
    (0..folds).map(median).collect()
}

fn optimizer(values: Values) -> TpeOptimizer {
    let ([low, high], is_listed) = (values.range(), matches!(values, Values::Listed(_)));
    let estimator = if is_listed { tpe::histogram_estimator() } else { tpe::parzen_estimator() };
    TpeOptimizer::new(estimator, tpe::range(low, high).expect("a space's ranges are not empty"))
}

/// The best learner found. `check` fits one on a fold and measures it, or finds that it does not
/// fit the size limit.
pub(crate) fn tune(
    options: &Options,
    tuning: Tuning,
    folds: usize,
    check: impl Fn(&Learner, usize, Halt) -> Result<Option<Metrics>> + Sync,
) -> Result<(Learner, Tuned)> {
    let given = &options.learner;
    let mut space = space(given);
    space.retain(|(key, _)| {
        !(given.has_set(key) || options.preparation.min_max && *key == "numbers")
    });
    if space.is_empty() || folds == 0 {
        let cause =
            if folds == 0 { "there are too few rows" } else { "it has no setting left to search" };
        return Err(Error::data(format!("{} cannot be tuned: {cause}", given.name())).help("--tune needs a --model other than auto, which chooses for itself, and keeps what --set gives"));
    }
    let (mut optimizers, mut random) = (
        space.iter().map(|(_, values)| optimizer(*values)).collect::<Vec<_>>(),
        random(options.seed, 10),
    );
    let (start, mut trials, mut failure) = (Instant::now(), Vec::<Trial>::new(), None);
    let should_stop = || {
        options.stop.is_some_and(|stop| stop.load(Ordering::Relaxed))
            || tuning.time_limit.is_some_and(|limit| start.elapsed() > limit)
    };
    let mut asked = 0;
    while asked < tuning.trials && (asked == 0 || !should_stop()) {
        options.progress.inspect(|progress| {
            progress(Progress { task: "tuning", done: asked, total: tuning.trials })
        });
        let mut wave = Vec::new();
        for number in asked..tuning.trials.min(asked + WAVE) {
            let mut trial = Trial { learner: given.clone(), points: Vec::new(), means: Vec::new() };
            for ((key, values), optimizer) in
                space.iter().zip(&mut optimizers).filter(|_| number > 0)
            {
                let [low, high] = values.range();
                let point = (number >= RANDOM_TRIALS)
                    .then(|| optimizer.ask(&mut random).ok())
                    .flatten()
                    .unwrap_or_else(|| random.random_range(low..high));
                trial.points.push(if matches!(values, Values::Listed(_)) {
                    point.floor()
                } else {
                    point
                });
                trial.learner = trial.learner.with(key, &values.at(point))?;
            }
            wave.push(trial);
        }
        asked += wave.len();
        let medians = medians(&trials, folds);
        // Gives whether the trial ran its course, pruned or not.
        let run = |trial: &mut Trial| -> Result<bool> {
            let (mut sum, is_first) = (0.0, trial.points.is_empty());
            let halt = || !is_first && should_stop();
            for (fold, median) in medians.iter().enumerate() {
                let checked = if halt() { Ok(None) } else { check(&trial.learner, fold, &halt) };
                if halt() && !matches!(checked, Ok(Some(_))) {
                    return Ok(false);
                }
                let Some(metrics) = checked? else { break };
                sum += tuning.metric.loss(&metrics);
                trial.means.push(sum / (fold + 1) as f64);
                if trial.means[fold] > *median {
                    break;
                }
            }
            Ok(true)
        };
        let endings: Vec<Result<bool>> = wave.par_iter_mut().with_max_len(1).map(run).collect();
        for (trial, ending) in
            wave.into_iter().zip(endings).filter(|(_, ending)| !matches!(ending, Ok(false)))
        {
            failure = failure.or(ending.err());
            // A trial that did not finish ranks below all that did.
            let loss = if trial.means.len() == folds {
                trial.means[folds - 1]
            } else {
                1e6 - trial.means.len() as f64
            };
            for (optimizer, &point) in optimizers.iter_mut().zip(&trial.points) {
                optimizer.tell(point, loss).map_err(|error| Error::data(error.to_string()))?;
            }
            trials.push(trial);
        }
    }
    let complete = || trials.iter().filter_map(|trial| Some((*trial.means.get(folds - 1)?, trial)));
    let none = || {
        failure.unwrap_or_else(|| {
            Error::data("no trial kept within the size limit")
                .help("raise --max-size, or leave out --tune")
        })
    };
    let (loss, best) = complete().min_by(|a, b| a.0.total_cmp(&b.0)).ok_or_else(none)?;
    let tuned = Tuned {
        trials: trials.len(),
        pruned: trials.len() - complete().count(),
        stopped_early: trials.len() < tuning.trials,
        metric: tuning.metric.name(),
        before: trials[0].means.get(folds - 1).map(|loss| loss.abs()),
        best: loss.abs(),
        settings: best.learner.settings.iter().cloned().collect(),
    };
    Ok((best.learner.clone(), tuned))
}
