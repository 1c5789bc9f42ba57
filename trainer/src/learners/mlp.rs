//! A multilayer perceptron.

use super::layers::{Classifier, narrower, widths_in_words};
use super::settings::{Assignment, NETWORK_RATE, SearchSpace, Values};
use super::{Estimator, Fitted, Job, boxed};
use crate::engines::neural::{Connection, Network, Schedule};
use crate::error::Result;
use crate::features::encoding::{Encoding, Numbers};
use crate::numeric::Stream;
use crate::samples::Sample;
use scorelet_graph::Activation;

#[derive(Clone)]
pub(crate) struct Mlp {
    hidden: Vec<usize>,
    activation: Activation,
    numbers: Numbers,
    dropout: f32,
    schedule: Schedule,
    always_quantized: bool,
}

impl Default for Mlp {
    fn default() -> Self {
        Self {
            hidden: vec![100, 85],
            activation: Activation::Relu,
            numbers: Numbers::Piecewise,
            dropout: 0.1,
            schedule: Schedule::default(),
            always_quantized: false,
        }
    }
}

impl Mlp {
    /// The widest network, up to the default, whose 8-bit weights should fit in `room` bytes.
    pub fn within(inputs: usize, outputs: usize, room: usize) -> Option<Self> {
        let default = Self::default();
        let fits = |hidden: &Vec<usize>| {
            let &[first, second] = &hidden[..] else { return false };
            // A lookup has about a fifth more rows than inputs, and the curve takes some bytes too.
            inputs * (first * 6 / 5 + 12) + second * (first + outputs + 20) + 200 < room
        };
        let hidden = narrower(&default.hidden, default.numbers, room)
            .map(|(hidden, _)| hidden)
            .find(fits)?;
        Some(Self { hidden, always_quantized: true, ..default })
    }
}

impl Estimator for Mlp {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.widths("hidden", &mut self.hidden);
        assignment.activation(&mut self.activation);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.dropout(&mut self.dropout);
        assignment.schedule(&mut self.schedule);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![
            ("hidden", Values::Listed(&["32", "100", "100,85", "200,100"])),
            ("dropout", Values::Linear(0.0, 0.5)),
            ("decay", Values::Logarithmic(1e-6, 1e-2)),
            NETWORK_RATE,
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let random = &mut job.seed.stream(Stream::InitialWeights);
        let mut network = Network::default();
        let width =
            network.stack(encoding.width(), &self.hidden, self.activation, self.dropout, random);
        network.end(width, Connection::Whole, &sample.targets(), random);
        let classifier = Classifier::train(network, &encoding, self.schedule, sample, job)?;
        let shape = format!("network of {} units", widths_in_words(&self.hidden));
        let mut layers = classifier.into_layers(encoding, &shape);
        layers.always_quantized = self.always_quantized;
        Ok(Box::new(layers))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let variant = |(hidden, numbers)| boxed(Self { hidden, numbers, ..*self });
        narrower(&self.hidden, self.numbers, room).map(variant).collect()
    }
}
