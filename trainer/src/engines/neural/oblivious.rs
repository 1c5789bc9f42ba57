//! A layer of soft oblivious trees (Popov, Morozov and Babenko, 2020). It passes its inputs on,
//! followed by one value for each tree.
//!
//! All nodes at one height of a tree share a split, which compares an entmax-weighted mean of the
//! inputs with a threshold. Splits are listed by height, lowest first, and then by tree.

use super::entmax::{Entmax, entmoid};
use super::module::{Module, Trace, drop_out};
use crate::numeric::linalg::{add_product, matrix, product};
use crate::numeric::{Random, vectorized};
use rand::prelude::*;
use scorelet_graph::{Gate, Graph, Range, Stage};

/// The inputs' logits start between 0 and this, so that each split starts on a few of them.
const LOGIT_SPREAD: f32 = 4.0;
/// A file keeps only the inputs that have more than this share of a split.
const LEAST_SHARE: f32 = 1e-4;
/// How many trees go through the loops together, as one or a few vectors.
const LANES: usize = 16;

type Lanes = [f32; LANES];

#[derive(Clone)]
pub(crate) struct Oblivious {
    inputs: usize,
    trees: usize,
    depth: usize,
    /// A row of logits per input, with a column per split; a row of thresholds; a row of log
    /// temperatures; then a row per leaf, with a column per tree.
    parameters: Vec<f32>,
    /// The share of the trees' values that training zeroes.
    pub dropout: f32,
}

/// What going backward needs of going forward.
#[derive(Default)]
pub(super) struct Saved {
    choice: Entmax,
    /// How far past its threshold each split's mean is, in temperatures.
    margins: Vec<f32>,
    gates: Vec<f32>,
    /// The gates' derivatives by the margins, and then the loss's by the means.
    slopes: Vec<f32>,
    dropout_seed: Option<u32>,
}

/// The first `LANES` of `values`, or as many as there are.
#[inline(always)]
fn load(values: &[f32]) -> Lanes {
    values
        .first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|lane| *values.get(lane).unwrap_or(&0.0)))
}

#[inline(always)]
fn store(lanes: Lanes, values: &mut [f32]) {
    match values.first_chunk_mut() {
        Some(chunk) => *chunk = lanes,
        None => values.iter_mut().zip(lanes).for_each(|(value, lane)| *value = lane),
    }
}

#[inline(always)]
fn each(mut left: Lanes, right: Lanes, operation: impl Fn(f32, f32) -> f32) -> Lanes {
    for lane in 0..LANES {
        left[lane] = operation(left[lane], right[lane]);
    }
    left
}

impl Oblivious {
    /// Each threshold starts at the mean of a random one of `rows`, and each temperature where it
    /// leaves none of them wholly on one side.
    pub fn new(
        rows: &[f32],
        inputs: usize,
        trees: usize,
        depth: usize,
        random: &mut Random,
    ) -> Self {
        let splits = trees * depth;
        let count = rows.len() / inputs;
        let mut parameters: Vec<f32> =
            (0..inputs * splits).map(|_| random.random_range(0.0..LOGIT_SPREAD)).collect();
        let mut choice = Entmax::default();
        let mut means = vec![0.0; count * splits];
        choice.forward(&parameters, splits);
        product(&mut means, matrix(rows, inputs), matrix(&choice.shares, splits));
        let start = |split: usize| {
            let threshold = means[random.random_range(0..count) * splits + split];
            let distances =
                means[split..].iter().step_by(splits).map(|mean| (mean - threshold).abs());
            (threshold, distances.fold(0.05, f32::max).ln())
        };
        let (thresholds, temperatures): (Vec<f32>, Vec<f32>) = (0..splits).map(start).unzip();
        parameters.extend(thresholds.into_iter().chain(temperatures));
        parameters.extend((0..trees << depth).map(|_| random.random_range(-1.0f32..1.0)));
        Self { inputs, trees, depth, parameters, dropout: 0.0 }
    }

    fn splits(&self) -> usize {
        self.trees * self.depth
    }

    /// The logits, the thresholds, the temperatures' reciprocals and the leaves.
    fn parts(&self) -> (&[f32], &[f32], Vec<f32>, &[f32]) {
        let (logits, rest) = self.parameters.split_at(self.inputs * self.splits());
        let (thresholds, rest) = rest.split_at(self.splits());
        let (temperatures, leaves) = rest.split_at(self.splits());
        (logits, thresholds, temperatures.iter().map(|log| (-log).exp()).collect(), leaves)
    }

    /// Room for the nodes of the trees from `first`, with the leaves filled in. The root is node 1,
    /// and node `n` has children `2n` and `2n + 1`.
    #[inline(always)]
    fn nodes(&self, leaves: &[f32], first: usize) -> Vec<Lanes> {
        let mut nodes = vec![[0.0; LANES]; 1 << self.depth];
        nodes.extend(leaves.chunks_exact(self.trees).map(|leaf| load(&leaf[first..])));
        nodes
    }

    /// Gives each inner node its value under one row's `gates`.
    #[inline(always)]
    fn fold(&self, gates: &[f32], first: usize, nodes: &mut [Lanes]) {
        for (height, gates) in gates.chunks_exact(self.trees).enumerate() {
            let gate = load(&gates[first..]);
            let level = 1 << (self.depth - 1 - height);
            let (parents, children) = nodes[level..].split_at_mut(level);
            for (parent, &[low, high]) in parents.iter_mut().zip(children.as_chunks().0) {
                let rise =
                    each(each(high, low, |high, low| high - low), gate, |rise, gate| rise * gate);
                *parent = each(low, rise, |low, rise| low + rise);
            }
        }
    }

    /// Adds the stages, and returns the trees' values. `sources` says where each input lies.
    pub fn add_stages(&self, sources: &[u32], graph: &mut Graph) -> Range {
        let (logits, thresholds, sharpness, leaves) = self.parts();
        let mut choice = Entmax::default();
        choice.forward(logits, self.splits());
        let input = Range { start: sources[0], len: sources[self.inputs - 1] + 1 - sources[0] };
        let gate = |split: usize| {
            let shares = sources.iter().zip(choice.shares[split..].iter().step_by(self.splits()));
            let chosen = shares.filter(|(_, share)| **share > LEAST_SHARE);
            let term = |(source, share): (&u32, &f32)| {
                ((source - input.start) as u16, share * sharpness[split])
            };
            Gate { bias: -thresholds[split] * sharpness[split], terms: chosen.map(term).collect() }
        };
        let gates =
            graph.push(Stage::Gates { input, gates: (0..self.splits()).map(gate).collect() });
        graph.push(Stage::SoftTrees {
            gates,
            leaves: leaves.into(),
            depth: self.depth as u16,
            oblivious: true,
        })
    }

    /// Writes each split's gate for each row, and what going backward needs of it.
    #[inline(always)]
    fn open_gates(&self, inputs: &[f32], saved: &mut Saved) {
        let (logits, thresholds, sharpness, _) = self.parts();
        let splits = self.splits();
        saved.choice.forward(logits, splits);
        product(
            &mut saved.margins,
            matrix(inputs, self.inputs),
            matrix(&saved.choice.shares, splits),
        );
        for margins in saved.margins.chunks_exact_mut(splits) {
            for ((margin, threshold), sharpness) in
                margins.iter_mut().zip(thresholds).zip(&sharpness)
            {
                *margin = (*margin - threshold) * sharpness;
            }
        }
        for ((gate, slope), margin) in
            saved.gates.iter_mut().zip(&mut saved.slopes).zip(&saved.margins)
        {
            (*gate, *slope) = entmoid(*margin);
        }
    }

    /// Goes backward through the trees from `first`. It writes their leaves' gradients, and turns
    /// their gates' slopes into the loss's derivatives by the margins.
    #[inline(always)]
    fn undo_trees(
        &self,
        first: usize,
        leaves: &[f32],
        deltas: &[f32],
        saved: &mut Saved,
        by_leaf: &mut [f32],
    ) {
        let splits = self.splits();
        let mut nodes = self.nodes(leaves, first);
        // The loss's derivative by each node's value.
        let mut pulls = nodes.clone();
        let mut totals = vec![[0.0; LANES]; 1 << self.depth];
        let rows = saved.gates.chunks_exact(splits).zip(saved.slopes.chunks_exact_mut(splits));
        for ((gates, slopes), deltas) in rows.zip(deltas.chunks_exact(self.width())) {
            self.fold(gates, first, &mut nodes);
            pulls[1] = load(&deltas[self.inputs + first..]);
            let heights = gates.chunks_exact(self.trees).zip(slopes.chunks_exact_mut(self.trees));
            for (level, (gates, slopes)) in heights.rev().enumerate() {
                let by_gate = descend(load(&gates[first..]), 1 << level, &nodes, &mut pulls);
                let by_margin = each(by_gate, load(&slopes[first..]), |pull, slope| pull * slope);
                store(by_margin, &mut slopes[first..]);
            }
            for (total, pull) in totals.iter_mut().zip(&pulls[1 << self.depth..]) {
                *total = each(*total, *pull, |total, pull| total + pull);
            }
        }
        for (by_leaf, total) in by_leaf.chunks_exact_mut(self.trees).zip(totals) {
            store(total, &mut by_leaf[first..]);
        }
    }
}

impl Module for Oblivious {
    fn width(&self) -> usize {
        self.inputs + self.trees
    }

    fn parameters(&mut self) -> &mut [f32] {
        &mut self.parameters
    }

    fn forward(&self, inputs: &[f32], dropout_seed: Option<u32>, trace: &mut Trace) {
        let Trace { outputs, trees: saved, .. } = trace;
        let (.., leaves) = self.parts();
        let splits = self.splits();
        let rows = inputs.len() / self.inputs;
        saved.dropout_seed = dropout_seed;
        outputs.resize(rows * self.width(), 0.0);
        for values in [&mut saved.margins, &mut saved.gates, &mut saved.slopes] {
            values.resize(rows * splits, 0.0);
        }
        vectorized(
            #[inline(always)]
            || {
                self.open_gates(inputs, saved);
                for first in (0..self.trees).step_by(LANES) {
                    let mut nodes = self.nodes(leaves, first);
                    for (gates, outputs) in
                        saved.gates.chunks_exact(splits).zip(outputs.chunks_exact_mut(self.width()))
                    {
                        self.fold(gates, first, &mut nodes);
                        store(nodes[1], &mut outputs[self.inputs + first..]);
                    }
                }
                drop_out(outputs, self.dropout, dropout_seed);
                for (outputs, inputs) in
                    outputs.chunks_exact_mut(self.width()).zip(inputs.chunks_exact(self.inputs))
                {
                    outputs[..self.inputs].copy_from_slice(inputs);
                }
            },
        );
    }

    fn backward(&self, inputs: &[f32], trace: &mut Trace, mut input_deltas: Option<&mut Vec<f32>>) {
        let Trace { deltas, gradient, trees: saved, .. } = trace;
        let (logits, _, sharpness, leaves) = self.parts();
        let splits = self.splits();
        gradient.resize(self.parameters.len(), 0.0);
        let (by_logit, rest) = gradient.split_at_mut(logits.len());
        rest.fill(0.0);
        let (by_threshold, rest) = rest.split_at_mut(splits);
        let (by_temperature, by_leaf) = rest.split_at_mut(splits);
        if let Some(input_deltas) = &mut input_deltas {
            input_deltas.clear();
            deltas
                .chunks_exact(self.width())
                .for_each(|row| input_deltas.extend(&row[..self.inputs]));
        }
        vectorized(
            #[inline(always)]
            || {
                drop_out(deltas, self.dropout, saved.dropout_seed);
                for first in (0..self.trees).step_by(LANES) {
                    self.undo_trees(first, leaves, deltas, saved, by_leaf);
                }
                for (slopes, margins) in
                    saved.slopes.chunks_exact_mut(splits).zip(saved.margins.chunks_exact(splits))
                {
                    let sums = by_threshold.iter_mut().zip(&mut *by_temperature);
                    for (((slope, margin), sharpness), (threshold, temperature)) in
                        slopes.iter_mut().zip(margins).zip(&sharpness).zip(sums)
                    {
                        *temperature -= *slope * margin;
                        *slope *= sharpness;
                        *threshold -= *slope;
                    }
                }
                product(by_logit, matrix(inputs, self.inputs).t(), matrix(&saved.slopes, splits));
                saved.choice.backward(logits, by_logit);
            },
        );
        if let Some(input_deltas) = input_deltas {
            add_product(
                input_deltas,
                matrix(&saved.slopes, splits),
                matrix(&saved.choice.shares, splits).t(),
            );
        }
    }
}

/// Shares the pulls of the `count` nodes of one level among their children, and returns the loss's
/// derivative by that level's gate.
#[inline(always)]
fn descend(gate: Lanes, count: usize, nodes: &[Lanes], pulls: &mut [Lanes]) -> Lanes {
    let (parents, children) = pulls[count..].split_at_mut(count);
    let mut by_gate = [0.0; LANES];
    for ((&pull, children), &[low, high]) in
        parents.iter().zip(children.as_chunks_mut().0).zip(nodes[2 * count..].as_chunks().0)
    {
        let part = each(each(high, low, |high, low| high - low), pull, |rise, pull| rise * pull);
        by_gate = each(by_gate, part, |sum, part| sum + part);
        let second = each(pull, gate, |pull, gate| pull * gate);
        *children = [each(pull, second, |pull, second| pull - second), second];
    }
    by_gate
}
