//! Rounds trees' real-valued leaves to integers, and bounds the error that this makes.

use crate::write::grove;
use crate::{Range, Tree, TreeSum, TreeSums};
use scorelet_formats::trees::Node;

/// The largest relative error of one `f32` operation.
pub const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// One output before rounding: a bias plus a leaf of each tree.
#[derive(Clone, Debug)]
pub struct ExactSum {
    /// Each tree, and the values that its leaves hold the indices of.
    pub trees: Vec<(Tree, Vec<f64>)>,
    /// What the leaves are added to.
    pub bias: f64,
}

fn lowest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MAX, f64::min)
}

fn span(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max) - lowest(values)
}

/// Each tree's lowest leaf moves into the bias, so that leaves are small and not negative. What is
/// left of them is counted in steps.
impl ExactSum {
    fn spans(&self) -> impl Iterator<Item = f64> {
        self.trees.iter().map(|(_, values)| span(values))
    }

    fn shifted_bias(&self) -> f64 {
        self.bias + self.trees.iter().map(|(_, values)| lowest(values)).sum::<f64>()
    }

    /// The smallest step at which a leaf fits in `bits`, and a sum in 32 even if every leaf rounds up.
    fn smallest_step(&self, bits: u32) -> f64 {
        let for_a_leaf = self.spans().fold(1e-20, f64::max) / f64::from(u32::MAX >> (32 - bits));
        let for_the_sum =
            self.spans().sum::<f64>() / (f64::from(u32::MAX) - self.trees.len() as f64);
        for_a_leaf.max(for_the_sum)
    }

    /// How far the runtime's output can be from the exact one, on any row.
    fn error(&self, step: f64) -> f64 {
        let bias = self.shifted_bias();
        let total: f64 = self.spans().sum();
        // The runtime rounds the sum, its product with the step, and that plus the bias.
        let of_arithmetic = ROUNDING * (2.0 * total + bias.abs().max((bias + total).abs()));
        let of_bias = (bias - f64::from(bias as f32)).abs();
        let of_tree = |(_, values): &(Tree, Vec<f64>)| {
            let lowest = lowest(values);
            let steps = values.iter().map(|value| (value - lowest) / step);
            steps.map(|steps| (steps - steps.round()).abs()).fold(0.0, f64::max) * step
        };
        of_arithmetic + of_bias + self.trees.iter().map(of_tree).sum::<f64>()
    }

    fn round(self, step: f64) -> TreeSum {
        let bias = self.shifted_bias() as f32;
        let round = |(tree, values): (Tree, Vec<f64>)| {
            let lowest = lowest(&values);
            tree.map_leaves(|leaf| ((values[leaf as usize] - lowest) / step).round() as u32)
        };
        // A tree with no split has now gone wholly into the bias.
        let trees = self.trees.into_iter().filter(|(tree, _)| !tree.splits.is_empty());
        TreeSum { trees: trees.map(round).collect(), bias }
    }
}

/// The step that all outputs share, with leaves of this many bits.
fn step(sums: &[ExactSum], bits: u32) -> f32 {
    (sums.iter().map(|sum| sum.smallest_step(bits)).fold(0.0, f64::max) as f32).next_up()
}

/// Whether the file would store these trees' leaves in just this many bits.
fn is_stored_in(input: Range, sums: &[ExactSum], bits: u32) -> bool {
    let trees = sums.iter().flat_map(|sum| &sum.trees).map(|(tree, _)| tree);
    let with_splits = trees.filter(|tree| !tree.splits.is_empty());
    grove::can_hold(input, with_splits, bits as usize / 8)
}

impl TreeSums {
    /// Rounds the leaves to 16 bits. With `coarse` it rounds them to 8, where that makes the file smaller.
    pub fn rounded(input: Range, sums: Vec<ExactSum>, coarse: bool) -> Self {
        let bits = if coarse && is_stored_in(input, &sums, 8) { 8 } else { 16 };
        let step = step(&sums, bits);
        Self::in_steps(input, sums, step)
    }

    /// Rounds the leaves to the fewest bits that keep every output within `tolerance` of its exact
    /// value, or else to the most that a file can hold. Also returns how far off an output can be.
    pub fn rounded_within(input: Range, sums: Vec<ExactSum>, tolerance: f64) -> (Self, f64) {
        let mut widths = vec![8, 16, 24, 32];
        widths.retain(|&bits| is_stored_in(input, &sums, bits));
        if widths.last() != Some(&32) {
            widths.extend([i32::MAX_PAYLOAD, i64::MAX_PAYLOAD].map(usize::count_ones));
        }
        let error = |step: f32| sums.iter().map(|sum| sum.error(step.into())).fold(0.0, f64::max);
        let steps: Vec<f32> = widths.into_iter().map(|bits| step(&sums, bits)).collect();
        let finest = steps[steps.len() - 1];
        let step = steps.into_iter().find(|&step| error(step) <= tolerance).unwrap_or(finest);
        let error = error(step);
        (Self::in_steps(input, sums, step), error)
    }

    fn in_steps(input: Range, sums: Vec<ExactSum>, step: f32) -> Self {
        let sums = sums.into_iter().map(|sum| sum.round(step.into())).collect();
        Self { input, sums, scale: step }
    }
}
