//! A multilayer perceptron.

use super::layers::{Layers, narrower, shape};
use super::{Fitted, Job, Method};
use crate::encoding::{Encoding, Numbers};
use crate::error::{Result, counted};
use crate::neural::{Network, Reading, Schedule, classify};
use crate::sample::{Sample, random};
use crate::settings::Assignment;
use scorelet_formats::dense::Activation;

#[derive(Clone)]
pub(super) struct Mlp {
    hidden: Vec<usize>,
    activation: Activation,
    numbers: Numbers,
    dropout: f32,
    schedule: Schedule,
    always_narrow: bool,
}

impl Default for Mlp {
    fn default() -> Self {
        Self {
            hidden: vec![100, 85],
            activation: Activation::Relu,
            numbers: Numbers::Piecewise,
            dropout: 0.1,
            always_narrow: false,
            schedule: Schedule::default(),
        }
    }
}

impl Mlp {
    /// The widest network, up to the default, whose 8-bit weights should fit in `room` bytes.
    pub fn within(inputs: usize, logits: usize, room: usize) -> Option<Self> {
        let default = Self::default();
        // A lookup has about a fifth more rows than inputs, and the curve takes some bytes too.
        let fits = |hidden: &[usize]| {
            inputs * (hidden[0] * 6 / 5 + 12) + hidden[1] * (hidden[0] + logits + 20) + 200 < room
        };
        let hidden = narrower(&default.hidden, default.numbers, room)
            .map(|shape| shape.0)
            .find(|hidden| hidden.len() == 2 && fits(hidden))?;
        Some(Self { hidden, always_narrow: true, ..default })
    }
}

impl Method for Mlp {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.widths("hidden", &mut self.hidden);
        assignment.choice(
            "activation",
            &mut self.activation,
            &[("sigmoid", Activation::Sigmoid), ("relu", Activation::Relu)],
        );
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("dropout", &mut self.dropout, 0.0..=0.9f32);
        self.schedule.configure(assignment);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let (mut network, mut random) = (Network::default(), random(job.seed, 5));
        let width = network.stack(
            encoding.width(),
            &self.hidden,
            self.activation,
            self.dropout,
            &mut random,
        );
        network.end(width, Reading::Whole, sample, &mut random);
        let (network, epochs) =
            classify(network, &encoding.encode(sample), self.schedule, sample, job)?;
        let summary =
            format!("network of {} units, {}", shape(&self.hidden), counted(epochs, "epoch"));
        let mut layers = Layers::of_network(encoding, &network, summary);
        layers.always_narrow = self.always_narrow;
        Ok(Box::new(layers))
    }

    fn schedule(&self) -> Option<Schedule> {
        Some(self.schedule)
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        narrower(&self.hidden, self.numbers, room)
            .map(|(hidden, numbers)| Box::new(Self { hidden, numbers, ..self.clone() }) as _)
            .collect()
    }
}
