//! Minibatch training with early stopping.

use super::network::{Batch, Network, Task};
use super::optimizer::{Optimizer, UpdateRule};
use crate::engines::Control;
use crate::error::{Error, Result};
use crate::numeric::{Seed, Stream};
use crate::samples::Sample;
use rand::prelude::*;

/// The share of rows that decide when to stop.
const STOPPING_SHARE: f64 = 0.1;
/// Fewer rows than this say too little about when to stop, so all are trained on.
const LEAST_STOPPING_ROWS: f64 = 10.0;
/// Patience lasts at least this many steps, however short the epochs are.
const LEAST_PATIENT_STEPS: usize = 100;
/// The stopping rows are scored this many at a time.
const SCORED_BATCH: usize = 256;
/// Each batch moves the running means and variances at least this share of the way to its own.
const LEAST_TRACKING: f32 = 0.1;

/// How long and how fast to train.
#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    pub rule: UpdateRule,
    pub epochs: usize,
    pub batch: usize,
    pub rate: f32,
    /// The weight of half the squared weights beside a row's mean loss.
    pub decay: f32,
    /// Epochs without progress before stopping. With 0, every epoch runs, on every row.
    pub patience: usize,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            rule: UpdateRule::Adam,
            epochs: 200,
            batch: 128,
            rate: 0.002,
            decay: 3e-4,
            patience: 10,
        }
    }
}

/// The places of the rows to train on, and of other customers' rows that decide when to stop.
pub(crate) struct StoppingSplit {
    pub fitted: Vec<u32>,
    pub stopping: Vec<u32>,
}

impl Schedule {
    pub fn split(&self, sample: &Sample, seed: Seed) -> StoppingSplit {
        let stops_early =
            self.patience > 0 && sample.len() as f64 * STOPPING_SHARE >= LEAST_STOPPING_ROWS;
        let share = if stops_early { STOPPING_SHARE } else { 0.0 };
        let (fitted, stopping) = sample.split_places(share, seed.stream(Stream::StoppingRows));
        StoppingSplit { fitted, stopping }
    }
}

/// The moving average of a network's weights at its best epoch.
pub(crate) struct TrainedNetwork {
    pub network: Network,
    pub epochs: usize,
}

/// One run of training.
pub(crate) struct Training<'a> {
    pub task: Task<'a>,
    pub schedule: Schedule,
    pub split: &'a StoppingSplit,
    pub seed: Seed,
    pub control: Control<'a>,
}

/// A network in training.
struct Descent {
    network: Network,
    /// The moving average of its weights, which is what gets scored.
    average: Network,
    optimizers: Vec<Optimizer>,
    batch: Batch,
    steps: usize,
}

impl Descent {
    fn new(mut network: Network, schedule: &Schedule) -> Self {
        let optimizer =
            |parameters: &mut [f32]| Optimizer::new(schedule.rule, schedule.rate, parameters.len());
        let optimizers = network.parameters().map(optimizer).collect();
        Self { average: network.clone(), network, optimizers, batch: Batch::default(), steps: 0 }
    }

    fn step(&mut self, task: Task, rows: &[u32], dropout_seed: u32, decay: f32) {
        self.steps += 1;
        self.network.loss(task, rows, Some(dropout_seed), &mut self.batch);
        self.network.backward(&mut self.batch);
        let layer_traces = &mut self.batch.traces[self.network.trees.len()..];
        for (layer, trace) in self.network.layers.iter_mut().zip(layer_traces) {
            if decay > 0.0 {
                for (gradient, weight) in trace.gradient.iter_mut().zip(layer.weights()) {
                    *gradient += decay * weight;
                }
            }
            layer.track(trace, (self.steps as f32).recip().max(LEAST_TRACKING));
        }
        let modules = self.network.parameters().zip(self.average.parameters());
        let updates = self.batch.traces.iter().zip(&mut self.optimizers);
        for ((parameters, average), (trace, optimizer)) in modules.zip(updates) {
            optimizer.step(&trace.gradient, parameters, average);
        }
    }

    fn average_loss(&mut self, task: Task, rows: &[u32]) -> f64 {
        rows.chunks(SCORED_BATCH)
            .map(|rows| self.average.loss(task, rows, None, &mut self.batch))
            .sum()
    }
}

impl Training<'_> {
    /// Trains `network`, and reports its epochs as steps of `label`.
    pub fn run(&self, network: Network, label: &str) -> Result<TrainedNetwork> {
        let schedule = &self.schedule;
        let mut rows = self.split.fitted.clone();
        let steps = rows.len().div_ceil(schedule.batch);
        let patience = schedule.patience.max(LEAST_PATIENT_STEPS / steps);
        let mut random = self.seed.stream(Stream::Batches);
        let mut best = TrainedNetwork { network: network.clone(), epochs: 0 };
        let mut lowest_loss = f64::INFINITY;
        let mut descent = Descent::new(network, schedule);
        for epoch in 1..=schedule.epochs {
            self.control.step(label, epoch, schedule.epochs)?;
            rows.shuffle(&mut random);
            for step in 0..steps {
                self.control.check()?;
                // Equal batches leave no last one that is too small to normalise.
                let batch = &rows[step * rows.len() / steps..(step + 1) * rows.len() / steps];
                descent.step(self.task, batch, random.next_u32(), schedule.decay);
            }
            let loss = descent.average_loss(self.task, &self.split.stopping);
            if loss < lowest_loss || self.split.stopping.is_empty() {
                lowest_loss = loss;
                best = TrainedNetwork { network: descent.average.clone(), epochs: epoch };
            } else if epoch >= best.epochs + patience {
                break;
            }
        }
        if best.epochs == 0
            || !best.network.parameters().flatten().all(|parameter| parameter.is_finite())
        {
            return Err(Error::diverged(0.001));
        }
        Ok(best)
    }
}
