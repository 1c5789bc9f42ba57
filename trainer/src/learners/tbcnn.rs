//! A tabular convolutional network: 1-D convolutions along a row's inputs, then a dense layer.

use super::layers::{Classifier, narrower, widths_in_words};
use super::settings::{Assignment, NETWORK_RATE, SMALL_BATCHES, SearchSpace, Values};
use super::{Estimator, Fitted, Job, boxed};
use crate::engines::neural::{Connection, Layer, Network, Schedule};
use crate::error::{Error, Result};
use crate::features::encoding::{Encoding, Numbers};
use crate::numeric::{Random, Stream};
use crate::samples::Sample;
use scorelet_graph::Activation;
use scorelet_runtime::MAX_ROW_VALUES;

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

impl Tbcnn {
    /// Refuses convolutions whose outputs along this many inputs would not fit a workspace.
    fn check_size(&self, inputs: usize) -> Result<()> {
        // The encoding takes up to four values for each input, and the dense layers a few more.
        let values =
            inputs * (4 + self.channels.iter().sum::<usize>()) + self.hidden.iter().sum::<usize>();
        if values > MAX_ROW_VALUES {
            let message = format!(
                "channels of {} along {inputs} inputs make about {values} values a row, and the limit is {MAX_ROW_VALUES}",
                widths_in_words(&self.channels)
            );
            return Err(
                Error::options(message).help("set fewer channels, or leave some columns out")
            );
        }
        Ok(())
    }

    /// Adds the convolutions along this many inputs, and returns how many values they give.
    fn add_convolutions(&self, network: &mut Network, inputs: usize, random: &mut Random) -> usize {
        // Each place's channels lie together, so a window is a run of floats.
        let mut places = inputs;
        let mut step = 1;
        for &channels in &self.channels {
            let window = self.window.min(places);
            places -= window - 1;
            let mut layer = Layer::new(window * step, channels, Activation::Relu, random);
            layer.connection = Connection::Windows { start: 0, step, count: places };
            network.layers.push(layer);
            step = channels;
        }
        places * step
    }
}

impl Estimator for Tbcnn {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.widths("channels", &mut self.channels);
        assignment.number("window", &mut self.window, 1..=64usize);
        assignment.widths("hidden", &mut self.hidden);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.dropout(&mut self.dropout);
        assignment.schedule(&mut self.schedule);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        let hidden = ("hidden", Values::Listed(&["64", "128", "256"]));
        vec![hidden, SMALL_BATCHES, ("dropout", Values::Linear(0.1, 0.5)), NETWORK_RATE]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers).for_spreading()?;
        self.check_size(encoding.width())?;
        let random = &mut job.seed.stream(Stream::InitialWeights);
        let mut network = Network::default();
        let width = self.add_convolutions(&mut network, encoding.width(), random);
        let width = network.stack(width, &self.hidden, Activation::Relu, self.dropout, random);
        network.end(width, Connection::Whole, &sample.targets(), random);
        let classifier = Classifier::train(network, &encoding, self.schedule, sample, job)?;
        let channels = widths_in_words(&self.channels);
        let shape = format!(
            "convolutions of {channels} channels, then {} units",
            widths_in_words(&self.hidden)
        );
        Ok(Box::new(classifier.into_layers(encoding, &shape)))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let variant = |(hidden, numbers): (Vec<usize>, Numbers)| {
            let channels = self.channels.iter().map(|&channels| channels.min(hidden[0])).collect();
            boxed(Self { channels, hidden, numbers, ..*self })
        };
        narrower(&self.hidden, self.numbers, room).map(variant).collect()
    }
}
