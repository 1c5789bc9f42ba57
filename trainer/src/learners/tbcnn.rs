//! A tabular convolutional network: 1-D convolutions along a row's inputs, then a dense layer.

use super::layers::{Layers, narrower, shape};
use super::{Fitted, Job, Method};
use crate::encoding::{Encoding, Numbers};
use crate::error::{Result, counted};
use crate::neural::{Layer, Network, Reading, Schedule, classify};
use crate::sample::{Sample, random};
use crate::settings::Assignment;
use scorelet_formats::dense::Activation;

#[derive(Clone)]
pub(super) struct Tbcnn {
    channels: Vec<usize>,
    /// How many neighbouring places a convolution sees.
    window: usize,
    hidden: Vec<usize>,
    numbers: Numbers,
    dropout: f32,
    schedule: Schedule,
}

impl Default for Tbcnn {
    fn default() -> Self {
        Self {
            channels: vec![16, 16],
            window: 3,
            hidden: vec![64],
            numbers: Numbers::Quantile,
            dropout: 0.1,
            schedule: Schedule::default(),
        }
    }
}

impl Method for Tbcnn {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.widths("channels", &mut self.channels);
        assignment.number("window", &mut self.window, 1..=64usize);
        assignment.widths("hidden", &mut self.hidden);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("dropout", &mut self.dropout, 0.0..=0.9f32);
        self.schedule.configure(assignment);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers).for_spreading()?;
        let (mut network, mut random) = (Network::default(), random(job.seed, 8));
        // Each place's channels lie together, so a window is a run of floats.
        let (mut places, mut step) = (encoding.width(), 1);
        for &channels in &self.channels {
            let window = self.window.min(places);
            places -= window - 1;
            let mut layer = Layer::new(window * step, channels, Activation::Relu, &mut random);
            layer.reading = Reading::Windows { start: 0, step, count: places };
            network.layers.push(layer);
            step = channels;
        }
        let width =
            network.stack(places * step, &self.hidden, Activation::Relu, self.dropout, &mut random);
        network.end(width, Reading::Whole, sample, &mut random);
        let (network, epochs) =
            classify(network, &encoding.encode(sample), self.schedule, sample, job)?;
        let summary = format!(
            "convolutions of {} channels, then {} units, {}",
            shape(&self.channels),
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
            let channels = self.channels.iter().map(|&channels| channels.min(hidden[0])).collect();
            Box::new(Self { channels, hidden, numbers, ..self.clone() }) as _
        };
        narrower(&self.hidden, self.numbers, room).map(variant).collect()
    }
}
