//! Neural oblivious decision ensembles (Popov, Morozov and Babenko, 2020): layers of soft oblivious
//! trees, each of which sees the inputs and every earlier tree. The logits weigh all the trees.

use super::{Fitted, Job, Method};
use crate::draft::Draft;
use crate::encoding::{Affine, Encoding, Inputs, Numbers};
use crate::error::{Result, counted};
use crate::neural::{Codes, Network, Oblivious, Reading, Schedule, classify};
use crate::sample::{Sample, random};
use crate::settings::Assignment;
use scorelet_formats::Range;

/// How many rows the thresholds and temperatures start from.
const STARTING_ROWS: usize = 512;

#[derive(Clone)]
pub(super) struct Node {
    layers: usize,
    trees: usize,
    depth: usize,
    numbers: Numbers,
    dropout: f32,
    schedule: Schedule,
}

impl Default for Node {
    fn default() -> Self {
        let schedule = Schedule { rate: 0.01, decay: 1e-4, ..Schedule::default() };
        Self { layers: 2, trees: 64, depth: 4, numbers: Numbers::Piecewise, dropout: 0.1, schedule }
    }
}

impl Method for Node {
    fn configure(&mut self, assignment: &mut Assignment) {
        // These limits keep all that a gate can read within its 16-bit sources.
        assignment.number("layers", &mut self.layers, 1..=6usize);
        assignment.number("trees", &mut self.trees, 1..=1_024usize);
        assignment.number("depth", &mut self.depth, 1..=8usize);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("dropout", &mut self.dropout, 0.0..=0.9f32);
        self.schedule.configure(assignment);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers).for_spreading()?;
        let (mut network, mut random) = (Network::default(), random(job.seed, 9));
        let few = sample.thinned(STARTING_ROWS);
        let (inputs, mut rows) = (encoding.encode(&few), Vec::new());
        for _ in 0..self.layers {
            let seen = Codes { network: &network, inputs: &inputs };
            seen.fill(&(0..few.len() as u32).collect::<Vec<_>>(), &mut rows);
            let mut layer =
                Oblivious::new(&rows, seen.width(), self.trees, self.depth, &mut random);
            layer.dropout = self.dropout;
            network.trees.push(layer);
        }
        let only_trees = Reading::Windows { start: encoding.width(), step: 1, count: 1 };
        network.end(self.layers * self.trees, only_trees, sample, &mut random);
        let (network, epochs) =
            classify(network, &encoding.encode(sample), self.schedule, sample, job)?;
        let summary = format!(
            "{} of {} of depth {}, {}",
            counted(self.layers, "layer"),
            counted(self.trees, "oblivious tree"),
            self.depth,
            counted(epochs, "epoch")
        );
        Ok(Box::new(Ensemble {
            encoding,
            head: network.layers[0].folded(),
            layers: network.trees,
            summary,
        }))
    }

    fn schedule(&self) -> Option<Schedule> {
        Some(self.schedule)
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        // A tree takes from 100 to 600 bytes, by its depth and by how many inputs its splits keep.
        let few_knots =
            if self.numbers == Numbers::Piecewise { Numbers::Quantile } else { self.numbers };
        let mut shapes = vec![
            (self.layers, room / 700, self.depth, self.numbers),
            (1, room / 500, 3, self.numbers),
            (1, room / 400, 3, few_knots),
            (1, room / 250, 2, Numbers::MinMax),
            (1, room / 600, 2, Numbers::MinMax),
            (1, 1, 1, Numbers::MinMax),
        ];
        for (layers, trees, depth, _) in &mut shapes {
            (*trees, *depth) = ((*trees / *layers).clamp(1, self.trees), self.depth.min(*depth));
        }
        shapes.dedup();
        shapes
            .into_iter()
            .map(|(layers, trees, depth, numbers)| {
                Box::new(Self { layers, trees, depth, numbers, ..self.clone() }) as _
            })
            .collect()
    }
}

struct Ensemble {
    encoding: Encoding,
    layers: Vec<Oblivious>,
    /// The weights of every layer's trees.
    head: Affine,
    summary: String,
}

impl Fitted for Ensemble {
    fn sizes(&self) -> usize {
        1
    }

    fn lower(&self, _: usize, draft: &mut Draft) -> Range {
        let places = |range: Range| range.start..range.start + range.len;
        let mut sources: Vec<u32> = places(self.encoding.spread(draft)).collect();
        let mut values = Vec::new();
        for layer in &self.layers {
            let trees = layer.lower(&sources, draft);
            sources.extend(places(trees));
            values.push(trees);
        }
        // The layers' values lie apart, so each layer's part of the logits is summed by itself.
        let weights = self.head.weights.chunks_exact(self.head.weights.len() / values.len());
        let part = |(trees, weights): (Range, &[f32])| {
            let part = Affine {
                weights: weights.to_vec(),
                bias: vec![0.0; self.head.bias.len()],
                ..self.head
            };
            (part.lower(trees, false, draft), 1.0)
        };
        let parts: Vec<_> = values.into_iter().zip(weights).map(part).collect();
        draft.blend(parts, &self.head.bias)
    }

    fn summary(&self, _: usize) -> String {
        self.summary.clone()
    }
}
