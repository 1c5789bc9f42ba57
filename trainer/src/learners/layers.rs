//! What linear and neural learners both end with: an encoding, then layers.

use super::{Fitted, Job};
use crate::engines::neural::{Connection, Goal, Network, Schedule, Task, TrainedNetwork, Training};
use crate::error::{Result, counted};
use crate::features::encoding::{Affine, Encoding, Numbers, Precision};
use crate::samples::Sample;
use scorelet_graph::{Graph, Range, Stage};

/// The shares of each hidden layer's width that a size limit tries.
const NARROWER: [f64; 8] = [1.0, 0.7, 0.5, 0.33, 0.2, 0.12, 0.07, 0.04];

/// A network that has learned to give a sample's logits.
pub(super) struct Classifier {
    pub network: Network,
    epochs: usize,
    pub stopping_rows: Vec<u32>,
}

impl Classifier {
    /// Trains `network`, which ends in the logits, on the encoded sample.
    pub fn train(
        network: Network,
        encoding: &Encoding,
        schedule: Schedule,
        sample: &Sample,
        job: &Job,
    ) -> Result<Self> {
        let split = schedule.split(sample, job.seed);
        let targets = sample.targets().for_minibatches();
        let task =
            Task { goal: Goal::Predict, inputs: &encoding.encode(sample), targets: &targets };
        let training =
            Training { task, schedule, split: &split, seed: job.seed, control: job.control };
        let TrainedNetwork { network, epochs } = training.run(network, "training")?;
        Ok(Self { network, epochs, stopping_rows: sample.at(&split.stopping).rows })
    }

    /// `shape`, and how long the network trained.
    pub fn summary(&self, shape: &str) -> String {
        format!("{shape}, {}", counted(self.epochs, "epoch"))
    }

    pub fn into_layers(self, encoding: Encoding, shape: &str) -> Layers {
        let layers = Layers::of_network(encoding, &self.network, self.summary(shape));
        Layers { stopping_rows: self.stopping_rows, ..layers }
    }
}

pub(super) struct Layers {
    encoding: Encoding,
    layers: Vec<(Connection, Affine)>,
    summary: String,
    stopping_rows: Vec<u32>,
    /// Whether weights take 8 bits even where there is room for more.
    pub always_quantized: bool,
}

impl Layers {
    fn new(encoding: Encoding, layers: Vec<(Connection, Affine)>, summary: String) -> Self {
        Self { encoding, layers, summary, stopping_rows: Vec::new(), always_quantized: false }
    }

    pub fn linear(encoding: Encoding, layer: Affine, summary: &str) -> Self {
        Self::new(encoding, vec![(Connection::Whole, layer)], summary.into())
    }

    pub fn of_network(encoding: Encoding, network: &Network, summary: String) -> Self {
        let layers = network.layers.iter().map(|layer| (layer.connection, layer.folded()));
        Self::new(encoding, layers.collect(), summary)
    }

    fn precision(&self, size: usize) -> Precision {
        if self.always_quantized || size < self.sizes() {
            Precision::Quantized
        } else {
            Precision::Float
        }
    }
}

impl Fitted for Layers {
    /// Of two sizes, the first has 8-bit weights. A lone logit has too few weights for that to pay.
    fn sizes(&self) -> usize {
        let is_lone_logit = self.layers.iter().all(|(_, layer)| layer.outputs() == 1);
        if self.always_quantized || is_lone_logit { 1 } else { 2 }
    }

    fn add_stages(&self, size: usize, fields: Range, graph: &mut Graph) -> Range {
        let precision = self.precision(size);
        let (mut values, later_layers) = match &self.layers[..] {
            [(Connection::Whole, first), rest @ ..] => {
                (self.encoding.add_with_layer(fields, first, precision, graph), rest)
            }
            layers => (self.encoding.add_inputs(fields, graph), layers),
        };
        for (connection, layer) in later_layers {
            values = graph.push(stage(*connection, layer, values, precision));
        }
        values
    }

    fn stopping_rows(&self) -> &[u32] {
        &self.stopping_rows
    }

    fn summary(&self, size: usize) -> String {
        match self.precision(size) {
            Precision::Float => self.summary.clone(),
            Precision::Quantized => format!("{}, 8-bit weights", self.summary),
        }
    }
}

fn stage(connection: Connection, layer: &Affine, input: Range, precision: Precision) -> Stage {
    let rows = layer.weights.len() / layer.outputs();
    match connection {
        Connection::Whole => Stage::Dense { input, layer: layer.to_layer(precision) },
        Connection::Windows { start, step, count } => Stage::Convolution {
            input: Range { start: input.start + start as u32, len: rows as u32 },
            layer: layer.to_layer(precision),
            step: step as u32,
            windows: count as u32,
        },
        Connection::Paths => {
            // The leaves' shares sum to 1, so each leaf can take the bias.
            let biased = layer.weights.iter().zip(layer.bias.iter().cycle());
            let leaves = biased.map(|(leaf, bias)| leaf + bias).collect();
            Stage::SoftTrees { gates: input, leaves, depth: rows.ilog2() as u16, oblivious: false }
        }
    }
}

/// Hidden widths as in `100-85`.
pub(super) fn widths_in_words(hidden: &[usize]) -> String {
    hidden.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
}

/// Narrower versions of `hidden` that might fit in `room` bytes, and last a single unit on the
/// smallest encoding.
pub(super) fn narrower(
    hidden: &[usize],
    numbers: Numbers,
    room: usize,
) -> impl Iterator<Item = (Vec<usize>, Numbers)> {
    let scaled =
        |share: f64| hidden.iter().map(|&width| (width as f64 * share).ceil() as usize).collect();
    let mut shapes: Vec<Vec<usize>> = NARROWER.map(scaled).to_vec();
    shapes.dedup();
    // Whatever the fields, a weight between hidden layers takes a byte, and a unit takes eight.
    shapes.retain(|widths| {
        let weights: usize = widths.windows(2).map(|pair| pair[0] * pair[1]).sum();
        weights + 8 * widths.iter().sum::<usize>() < room
    });
    shapes.into_iter().map(move |hidden| (hidden, numbers)).chain([(vec![1], Numbers::MinMax)])
}
