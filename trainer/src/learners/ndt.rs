//! A neural decision tree: a hidden layer, sigmoid splits on it, and leaves of logits that are
//! weighted by the probability of the path to each.

use super::layers::{Layers, narrower, shape};
use super::{Fitted, Job, Method};
use crate::encoding::{Encoding, Numbers};
use crate::error::{Result, counted};
use crate::neural::{Network, Reading, Schedule, classify};
use crate::sample::{Sample, random};
use crate::settings::Assignment;
use scorelet_formats::dense::Activation;
use scorelet_formats::soft_trees::MAX_DEPTH;

#[derive(Clone)]
pub(super) struct Ndt {
    depth: usize,
    hidden: Vec<usize>,
    numbers: Numbers,
    dropout: f32,
    schedule: Schedule,
}

impl Default for Ndt {
    fn default() -> Self {
        let schedule = Schedule { rate: 0.005, decay: 1e-5, ..Schedule::default() };
        Self { depth: 5, hidden: vec![64], numbers: Numbers::Piecewise, dropout: 0.1, schedule }
    }
}

impl Method for Ndt {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("depth", &mut self.depth, 1..=MAX_DEPTH);
        assignment.widths("hidden", &mut self.hidden);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("dropout", &mut self.dropout, 0.0..=0.9f32);
        self.schedule.configure(assignment);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let (mut network, mut random, leaves) =
            (Network::default(), random(job.seed, 7), 1 << self.depth);
        let width = network.stack(
            encoding.width(),
            &self.hidden,
            Activation::Relu,
            self.dropout,
            &mut random,
        );
        network.stack(width, &[leaves - 1], Activation::Sigmoid, 0.0, &mut random);
        network.end(leaves, Reading::Paths, sample, &mut random);
        let (network, epochs) =
            classify(network, &encoding.encode(sample), self.schedule, sample, job)?;
        let summary = format!(
            "neural decision tree of depth {} on {} units, {}",
            self.depth,
            shape(&self.hidden),
            counted(epochs, "epoch")
        );
        Ok(Box::new(Layers::of_network(encoding, &network, summary)))
    }

    fn schedule(&self) -> Option<Schedule> {
        Some(self.schedule)
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        let variant = |(hidden, numbers): (Vec<usize>, Numbers)| {
            // A tree gets about as many leaves as it has units to split on.
            let depth = self.depth.min(hidden[hidden.len() - 1].ilog2() as usize + 1);
            Box::new(Self { depth, hidden, numbers, ..self.clone() }) as _
        };
        narrower(&self.hidden, self.numbers, room).map(variant).collect()
    }
}
