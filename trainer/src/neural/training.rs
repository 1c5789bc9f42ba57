//! Minibatch training with early stopping.

use super::network::{Batch, Goal, Network};
use super::optimizer::{Optimizer, Rule};
use crate::encoding::Inputs;
use crate::error::{Error, Result};
use crate::learners::Job;
use crate::sample::{Sample, random};
use crate::settings::Assignment;
use rand::prelude::*;

/// The share of rows that decide when to stop.
const CHECKED_SHARE: f64 = 0.1;
/// Fewer rows than this say too little about when to stop, so all are trained on.
const LEAST_CHECKED: usize = 10;
/// Patience lasts at least this many steps, however short the epochs are.
const LEAST_PATIENT_STEPS: usize = 100;

/// How long and how fast to train.
#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    pub rule: Rule,
    pub epochs: usize,
    pub batch: usize,
    pub rate: f32,
    /// The weight of half the squared weights in the loss.
    pub decay: f32,
    /// Epochs without progress before stopping. With 0, every epoch runs, on every row.
    pub patience: usize,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { rule: Rule::Adam, epochs: 200, batch: 128, rate: 0.002, decay: 3e-4, patience: 10 }
    }
}

impl Schedule {
    /// The places of the rows to train on, and of those that decide when to stop.
    pub fn split(&self, sample: &Sample, job: &Job) -> (Vec<u32>, Vec<u32>) {
        let stops_early =
            self.patience > 0 && sample.len() as f64 * CHECKED_SHARE >= LEAST_CHECKED as f64;
        sample.split_places(if stops_early { CHECKED_SHARE } else { 0.0 }, job.seed ^ 1)
    }

    pub fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("epochs", &mut self.epochs, 1..=100_000usize);
        assignment.number("batch", &mut self.batch, 2..=65_536usize);
        assignment.number("rate", &mut self.rate, 1e-6..=1f32);
        assignment.number("decay", &mut self.decay, 0.0..=1f32);
        assignment.number("patience", &mut self.patience, 0..=100_000usize);
    }
}

/// [`train`] on `sample`'s labels.
pub(crate) fn classify(
    network: Network,
    inputs: &dyn Inputs,
    schedule: Schedule,
    sample: &Sample,
    job: &Job,
) -> Result<(Network, usize)> {
    train(network, inputs, Goal::Classify(&sample.labels()), schedule, sample, job, "training")
}

/// Trains `network` on `inputs`, which are `sample`'s rows. Returns the moving average of its
/// weights at the best epoch, and that epoch.
pub(crate) fn train(
    mut network: Network,
    inputs: &dyn Inputs,
    goal: Goal,
    schedule: Schedule,
    sample: &Sample,
    job: &Job,
    task: &str,
) -> Result<(Network, usize)> {
    let (mut rows, checked) = schedule.split(sample, job);
    let steps = rows.len().div_ceil(schedule.batch);
    let patience = schedule.patience.max(LEAST_PATIENT_STEPS / steps);
    let mut optimizers: Vec<_> = network
        .parameters()
        .map(|parameters| Optimizer::new(schedule.rule, schedule.rate, parameters.len()))
        .collect();
    let (mut average, mut batch, mut random) =
        (network.clone(), Batch::default(), random(job.seed, 4));
    let mut best = (f64::INFINITY, network.clone(), 0);
    for epoch in 1..=schedule.epochs {
        job.report(task, epoch, schedule.epochs);
        rows.shuffle(&mut random);
        for step in 0..steps {
            if (job.halt)() {
                return Err(Error::data("training was stopped"));
            }
            // Equal batches leave no last one that is too small to normalise.
            let rows = &rows[step * rows.len() / steps..(step + 1) * rows.len() / steps];
            network.loss(inputs, goal, rows, Some(random.next_u32()), &mut batch);
            network.backward(&mut batch);
            for (layer, trace) in
                network.layers.iter_mut().zip(&mut batch.traces[network.trees.len()..])
            {
                if schedule.decay > 0.0 {
                    trace
                        .gradient
                        .iter_mut()
                        .zip(layer.weights())
                        .for_each(|(gradient, weight)| *gradient += schedule.decay * weight);
                }
                layer.track(trace, (((epoch - 1) * steps + step + 1) as f32).recip().max(0.1));
            }
            let modules = network.parameters().zip(average.parameters());
            for ((parameters, average), (trace, optimizer)) in
                modules.zip(batch.traces.iter().zip(&mut optimizers))
            {
                optimizer.step(&trace.gradient, parameters, average);
            }
        }
        let loss: f64 = checked
            .chunks(256)
            .map(|rows| average.loss(inputs, goal, rows, None, &mut batch))
            .sum();
        if loss < best.0 || checked.is_empty() {
            best = (loss, average.clone(), epoch);
        } else if epoch >= best.2 + patience {
            break;
        }
    }
    let (_, mut network, epoch) = best;
    if epoch == 0 || !network.parameters().flatten().all(|parameter| parameter.is_finite()) {
        return Err(Error::data("training diverged")
            .help("lower the learning rate, as in --set rate=0.001"));
    }
    Ok((network, epoch))
}
