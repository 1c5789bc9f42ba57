//! Neural oblivious decision ensembles (Popov, Morozov and Babenko, 2020): layers of soft oblivious
//! trees, each of which sees the inputs and every earlier tree. The logits weigh all the trees.

use super::layers::Classifier;
use super::settings::{Assignment, NETWORK_RATE, SMALL_BATCHES, SearchSpace, Values};
use super::{Estimator, Fitted, Job, boxed};
use crate::engines::neural::{Codes, Connection, Network, Oblivious, Schedule};
use crate::error::{Result, counted};
use crate::features::encoding::{Affine, Encoding, Numbers, Precision};
use crate::numeric::{Inputs, Random, Stream};
use crate::samples::Sample;
use scorelet_graph::{Graph, Range};

/// How many rows the thresholds and temperatures start from.
const STARTING_ROWS: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Node {
    size: Size,
    dropout: f32,
    schedule: Schedule,
}

/// The settings that decide how large the model is.
#[derive(Clone, Copy, PartialEq)]
struct Size {
    layers: usize,
    /// The trees of each layer.
    trees: usize,
    depth: usize,
    numbers: Numbers,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            size: Size { layers: 2, trees: 64, depth: 4, numbers: Numbers::Piecewise },
            dropout: 0.1,
            schedule: Schedule { rate: 0.01, decay: 1e-4, ..Schedule::default() },
        }
    }
}

impl Node {
    /// Each layer starts from what the layers before it give for a few rows.
    fn start(&self, sample: &Sample, encoding: &Encoding, random: &mut Random) -> Network {
        let Size { layers, trees, depth, .. } = self.size;
        let few = sample.thinned(STARTING_ROWS);
        let inputs = encoding.encode(&few);
        let mut network = Network::default();
        for _ in 0..layers {
            let seen = Codes { network: &network, inputs: &inputs };
            let mut layer =
                Oblivious::new(&seen.first_rows(few.len()), seen.width(), trees, depth, random);
            layer.dropout = self.dropout;
            network.trees.push(layer);
        }
        let only_trees = Connection::Windows { start: encoding.width(), step: 1, count: 1 };
        network.end(layers * trees, only_trees, &sample.targets(), random);
        network
    }
}

impl Estimator for Node {
    fn configure(&mut self, assignment: &mut Assignment) {
        // These limits keep all that a gate can read within its 16-bit sources.
        assignment.number("layers", &mut self.size.layers, 1..=6usize);
        assignment.number("trees", &mut self.size.trees, 1..=1_024usize);
        assignment.number("depth", &mut self.size.depth, 1..=8usize);
        assignment.choice("numbers", &mut self.size.numbers, &Numbers::NAMES);
        assignment.dropout(&mut self.dropout);
        assignment.schedule(&mut self.schedule);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![
            ("layers", Values::Listed(&["2", "3", "4"])),
            ("trees", Values::Listed(&["128", "256", "512"])),
            ("depth", Values::Listed(&["4", "6", "8"])),
            SMALL_BATCHES,
            ("dropout", Values::Linear(0.1, 0.4)),
            NETWORK_RATE,
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let Size { layers, trees, depth, numbers } = self.size;
        let encoding = Encoding::fit(sample, numbers).for_spreading()?;
        let network = self.start(sample, &encoding, &mut job.seed.stream(Stream::InitialWeights));
        let classifier = Classifier::train(network, &encoding, self.schedule, sample, job)?;
        let shape = format!(
            "{} of {} of depth {depth}",
            counted(layers, "layer"),
            counted(trees, "oblivious tree")
        );
        Ok(Box::new(Ensemble { encoding, summary: classifier.summary(&shape), classifier }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let whole = self.size;
        let few_knots =
            if whole.numbers == Numbers::Piecewise { Numbers::Quantile } else { whole.numbers };
        // A tree takes from 100 to 600 bytes, by its depth and by how many inputs its splits keep.
        let size = |layers: usize, tree_bytes: usize, depth: usize, numbers| Size {
            layers,
            trees: (room / tree_bytes / layers).clamp(1, whole.trees),
            depth: whole.depth.min(depth),
            numbers,
        };
        let mut sizes = vec![
            size(whole.layers, 700, whole.depth, whole.numbers),
            size(1, 500, 3, whole.numbers),
            size(1, 400, 3, few_knots),
            size(1, 250, 2, Numbers::MinMax),
            size(1, 600, 2, Numbers::MinMax),
            Size { layers: 1, trees: 1, depth: 1, numbers: Numbers::MinMax },
        ];
        sizes.dedup();
        sizes.into_iter().map(|size| boxed(Self { size, ..*self })).collect()
    }
}

struct Ensemble {
    encoding: Encoding,
    classifier: Classifier,
    summary: String,
}

impl Fitted for Ensemble {
    fn add_stages(&self, _: usize, fields: Range, graph: &mut Graph) -> Range {
        let Network { trees, layers } = &self.classifier.network;
        let floats = |range: Range| range.start..range.start + range.len;
        let mut sources: Vec<u32> = floats(self.encoding.add_inputs(fields, graph)).collect();
        let mut tree_values = Vec::new();
        for layer in trees {
            let values = layer.add_stages(&sources, graph);
            sources.extend(floats(values));
            tree_values.push(values);
        }
        // The layers' values lie apart, so each layer's part of the logits is summed by itself.
        let head = layers[0].folded();
        let mut parts = Vec::new();
        for (&values, weights) in
            tree_values.iter().zip(head.weights.chunks_exact(head.weights.len() / trees.len()))
        {
            let part = Affine::linear(weights.to_vec(), vec![0.0; head.outputs()]);
            parts.push((graph.dense(values, part.to_layer(Precision::Float)), 1.0));
        }
        graph.blend(parts, &head.bias)
    }

    fn stopping_rows(&self) -> &[u32] {
        &self.classifier.stopping_rows
    }

    fn summary(&self, _: usize) -> String {
        self.summary.clone()
    }
}
