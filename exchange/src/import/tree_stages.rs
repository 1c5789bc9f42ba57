//! The stages that score another tool's trees, and the error that rounding their leaves makes.

use super::bins::{BinnedTrees, add_bins};
use super::classifier::Link;
use super::ensemble::Ensemble;
use super::input::CategoryIndices;
use super::network_stages::add_sigmoids;
use crate::error::{Error, ErrorKind, Result, check_count, damaged, unsupported};
use scorelet_formats::trees::MAX_TREES;
use scorelet_graph::{ExactSum, Graph, ROUNDING, Range, Stage, TreeSums, TreeVectors};
use std::collections::HashMap;

/// A stage's sum has 32 bits, so fewer trees in it leave more for each leaf.
const TREES_PER_STAGE: usize = 1_024;
/// What the runtime's `exp`, `ln` and divisions add to a probability's error, at most.
const LINK_ERROR: f64 = 3e-6;

/// Some outputs of a graph, and the most that rounding can be off by.
pub(super) struct Rounded {
    pub range: Range,
    pub error: f64,
}

impl Ensemble {
    /// Adds the stages up to the logits. The error is that of a probability. It aims for half of
    /// `tolerance`, and is never above all of it.
    pub fn add_stages(
        &self,
        fields: Range,
        link: Link,
        category_indices: &[Option<CategoryIndices>],
        tolerance: f64,
        graph: &mut Graph,
    ) -> Result<Rounded> {
        if !self.values().all(|value| value.abs() < 1e30) {
            return Err(damaged("a leaf or a base score is not finite"));
        }
        let binned = add_bins(self, fields, category_indices, graph)?;
        let normalizing_error =
            if link == Link::Identity { self.check_probabilities()? } else { 0.0 };
        let slope = self.steepest_slope(link);
        let scores = if link == Link::Identity && self.bias.len() > 1 {
            self.add_class_shares(binned, graph)?
        } else {
            self.add_sums(&binned, (tolerance / 2.0 - LINK_ERROR) / slope, graph)
        };
        let logits = match link {
            Link::Softmax => scores.range,
            Link::Identity => graph.push(Stage::Logit { shares: scores.range }),
            Link::OneVersusRest => {
                let shares = add_sigmoids(scores.range, graph);
                graph.push(Stage::Logit { shares })
            }
        };
        let error = slope * scores.error + normalizing_error + LINK_ERROR;
        if error <= tolerance {
            return Ok(Rounded { range: logits, error });
        }
        let message = format!(
            "32-bit sums of this model's leaves could move a probability by {error:.1e}, which is over the tolerance of {tolerance}"
        );
        Err(Error::new(ErrorKind::Tolerance, message)
            .help("huge leaves suggest that training diverged"))
    }

    /// The most that a probability moves when every score moves by up to 1.
    fn steepest_slope(&self, link: Link) -> f64 {
        match (link, self.bias.len()) {
            (Link::Identity, _) => 1.0,
            (_, 1) => 0.25,
            _ => 0.5,
        }
    }

    /// Checks that the scores are probabilities, and returns how far from 1 a row's can sum.
    fn check_probabilities(&self) -> Result<f64> {
        let mut lowest_total: f64 = self.bias.iter().sum();
        let mut highest_total = lowest_total;
        for tree in &self.trees {
            let totals = tree.leaves().map(|leaf| leaf.iter().sum::<f64>());
            lowest_total += totals.clone().fold(f64::MAX, f64::min);
            highest_total += totals.fold(f64::MIN, f64::max);
        }
        // A single score is the second class's probability, which may be anything up to 1.
        let shortfall = if self.bias.len() == 1 { 0.0 } else { 1.0 - lowest_total };
        let error = shortfall.max(highest_total - 1.0);
        if error > 1e-3 || self.values().any(|value| value < 0.0) {
            return Err(unsupported("trees whose outputs are scores and not probabilities"));
        }
        Ok(error)
    }

    /// Parts the trees into stages of up to [`TREES_PER_STAGE`] for each output. The first has the bias.
    fn sums_by_stage(&self, binned: &BinnedTrees) -> Vec<Vec<ExactSum>> {
        let starting_from = |&bias: &f64| ExactSum { trees: Vec::new(), bias };
        let mut stages: Vec<Vec<ExactSum>> = vec![self.bias.iter().map(starting_from).collect()];
        let mut tree_counts = vec![0; self.bias.len()];
        for (source, tree) in self.trees.iter().zip(&binned.trees) {
            for (place, output) in source.outputs.clone().enumerate() {
                let stage = tree_counts[output] / TREES_PER_STAGE;
                if stage == stages.len() {
                    stages.push(vec![starting_from(&0.0); self.bias.len()]);
                }
                let values = source.leaves().map(|leaf| leaf[place]).collect();
                stages[stage][output].trees.push((tree.clone(), values));
                tree_counts[output] += 1;
            }
        }
        stages
    }

    /// Adds stages of trees with one integer in each leaf, and then a stage that adds those up.
    fn add_sums(&self, binned: &BinnedTrees, wanted_error: f64, graph: &mut Graph) -> Rounded {
        let stages = self.sums_by_stage(binned);
        let error_of_each = wanted_error / stages.len() as f64;
        let mut largest_totals: Vec<f64> = self.bias.iter().map(|bias| bias.abs()).collect();
        let mut terms = Vec::new();
        let mut error = 0.0;
        for sums in stages {
            for (sum, total) in sums.iter().zip(&mut largest_totals) {
                for (_, values) in &sum.trees {
                    *total += largest_magnitude(values);
                }
            }
            let (stage, own_error) = TreeSums::rounded_within(binned.input, sums, error_of_each);
            // Adding each later stage to those before it rounds once more.
            let of_adding =
                if terms.is_empty() { 0.0 } else { ROUNDING * largest_magnitude(&largest_totals) };
            error += own_error + of_adding;
            terms.push((graph.push(Stage::TreeSums(stage)), 1.0));
        }
        let range = match terms[..] {
            [(only, _)] => only,
            _ => graph.blend(terms, &vec![0.0; self.bias.len()]),
        };
        Rounded { range, error }
    }

    /// Adds one stage, in which each leaf is a row of class shares.
    fn add_class_shares(&self, binned: BinnedTrees, graph: &mut Graph) -> Result<Rounded> {
        let classes = self.bias.len();
        check_count(self.trees.len(), MAX_TREES, "trees of class shares")?;
        if self.trees.iter().any(|tree| tree.outputs.len() != classes) {
            return Err(unsupported("a forest with a tree that leaves out some classes"));
        }
        let leaves = self.trees.iter().flat_map(|tree| tree.leaves());
        let largest_total = leaves.map(|leaf| leaf.iter().sum()).fold(1e-20, f64::max);
        let scale = ((largest_total / f64::from(u16::MAX)) as f32).next_up();

        let mut rows = DistinctRows::default();
        let mut trees = Vec::new();
        for (source, tree) in self.trees.iter().zip(binned.trees) {
            let mut row_indices = Vec::new();
            for leaf in source.leaves() {
                row_indices.push(rows.add(round_shares(leaf, scale)));
            }
            trees.push(tree.map_leaves(|leaf| row_indices[leaf as usize]));
        }
        let error = 1.5 * trees.len() as f64 * f64::from(scale) + 8.0 * ROUNDING;
        let bias = self.bias.iter().map(|&bias| bias as f32).collect();
        let stage = TreeVectors { input: binned.input, trees, values: rows.values, scale, bias };
        Ok(Rounded { range: graph.push(Stage::TreeVectors(stage)), error })
    }
}

fn largest_magnitude(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// Counts shares in steps. Rounding their running total leaves each within a step, and their sum
/// within half of one.
fn round_shares(shares: &[f64], step: f32) -> Vec<u16> {
    let mut rounded = Vec::new();
    let mut exact_total = 0.0;
    let mut steps_so_far = 0;
    for share in shares {
        exact_total += share / f64::from(step);
        let steps = exact_total.round() as u16;
        rounded.push(steps - steps_so_far);
        steps_so_far = steps;
    }
    rounded
}

/// Rows of one length, each of which is stored once.
#[derive(Default)]
struct DistinctRows {
    values: Vec<u16>,
    indices: HashMap<Vec<u16>, u32>,
}

impl DistinctRows {
    /// Stores the row if it is new, and returns its index.
    fn add(&mut self, row: Vec<u16>) -> u32 {
        if let Some(&index) = self.indices.get(&row) {
            return index;
        }
        let index = self.indices.len() as u32;
        self.values.extend_from_slice(&row);
        self.indices.insert(row, index);
        index
    }
}
