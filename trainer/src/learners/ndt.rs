//! A neural decision tree: a hidden layer, sigmoid splits on it, and leaves of logits that are
//! weighted by the probability of the path to each.

use super::layers::{Classifier, narrower, widths_in_words};
use super::settings::{Assignment, NETWORK_RATE, SearchSpace, Values};
use super::{Estimator, Fitted, Job, boxed};
use crate::engines::neural::{Connection, Network, Schedule};
use crate::error::Result;
use crate::features::encoding::{Encoding, Numbers};
use crate::numeric::Stream;
use crate::samples::Sample;
use scorelet_formats::soft_trees::MAX_DEPTH;
use scorelet_graph::Activation;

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

impl Estimator for Ndt {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("depth", &mut self.depth, 1..=MAX_DEPTH);
        assignment.widths("hidden", &mut self.hidden);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.dropout(&mut self.dropout);
        assignment.schedule(&mut self.schedule);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![
            ("depth", Values::Listed(&["3", "4", "5", "6", "7"])),
            ("hidden", Values::Listed(&["32", "64", "128"])),
            ("batch", Values::Listed(&["64", "128", "256"])),
            ("dropout", Values::Linear(0.1, 0.5)),
            NETWORK_RATE,
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let leaves = 1 << self.depth;
        let random = &mut job.seed.stream(Stream::InitialWeights);
        let mut network = Network::default();
        let width =
            network.stack(encoding.width(), &self.hidden, Activation::Relu, self.dropout, random);
        network.stack(width, &[leaves - 1], Activation::Sigmoid, 0.0, random);
        network.end(leaves, Connection::Paths, &sample.targets(), random);
        let classifier = Classifier::train(network, &encoding, self.schedule, sample, job)?;
        let units = widths_in_words(&self.hidden);
        let shape = format!("neural decision tree of depth {} on {units} units", self.depth);
        Ok(Box::new(classifier.into_layers(encoding, &shape)))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let variant = |(hidden, numbers): (Vec<usize>, Numbers)| {
            // A tree gets about as many leaves as it has units to split on.
            let depth = self.depth.min(hidden[hidden.len() - 1].ilog2() as usize + 1);
            boxed(Self { depth, hidden, numbers, ..*self })
        };
        narrower(&self.hidden, self.numbers, room).map(variant).collect()
    }
}
