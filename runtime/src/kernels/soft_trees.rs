//! Soft trees, folded from the leaves up: a node's value lies between its children's, as far
//! towards the second as its gate says.

use super::Isa;
use scorelet_formats::Unaligned;
use scorelet_formats::soft_trees::MAX_DEPTH;

/// Some trees of one depth, and their gates.
#[derive(Clone, Copy)]
pub(crate) struct Forest<'a, const ROWS: usize> {
    pub gates: &'a [[f32; ROWS]],
    pub leaves: &'a [Unaligned<f32>],
    pub depth: usize,
    pub oblivious: bool,
}

/// Writes each tree's value. A block has its lanes across rows. One row has them across trees,
/// of which there must be at least `I::LANES`, and `VECTORS` is then 1.
#[inline(always)]
pub(crate) fn fold<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    forest: Forest<ROWS>,
    output: &mut [[f32; ROWS]],
) -> Option<()> {
    let trees = output.len();
    let span = VECTORS * I::LANES;
    let output = output.as_flattened_mut();
    let mut waiting = [[isa.splat(0.0); VECTORS]; MAX_DEPTH];
    for pass in 0..output.len().div_ceil(span) {
        // The last pass may overlap the one before it.
        let start = (pass * span).min(output.len().checked_sub(span)?);
        let root = forest.root(isa, trees, start, &mut waiting)?;
        for (value, output) in
            root.into_iter().zip(output.get_mut(start..)?.chunks_exact_mut(I::LANES))
        {
            isa.store(value, output);
        }
    }
    Some(())
}

impl<const ROWS: usize> Forest<'_, ROWS> {
    /// The outputs from `start`. `waiting` holds, for each height, a first child whose sibling is
    /// not yet known.
    #[inline(always)]
    fn root<I: Isa, const VECTORS: usize>(
        self,
        isa: I,
        trees: usize,
        start: usize,
        waiting: &mut [[I::Floats; VECTORS]; MAX_DEPTH],
    ) -> Option<[I::Floats; VECTORS]> {
        let tree = start / ROWS;
        let lane = start % ROWS;
        let gates = self.gates.as_flattened();
        macro_rules! leaf {
            ($leaf:expr) => {{
                let at = $leaf * trees + tree;
                let value = if ROWS == 1 {
                    isa.load(self.leaves.get(at..)?.get(..I::LANES)?)
                } else {
                    isa.splat(self.leaves.get(at)?.get())
                };
                [value; VECTORS]
            }};
        }
        // Gives the node at this height above the lowest splits, from its two children.
        macro_rules! join {
            ($first:expr, $second:expr, $height:expr, $node:expr) => {{
                let first = $first;
                let mut second = $second;
                let gate = if self.oblivious {
                    $height * trees + tree
                } else {
                    (1 << (self.depth - 1 - $height)) - 1 + $node
                };
                let gates = gates.get(gate * ROWS + lane..)?;
                if ROWS == 1 && !self.oblivious {
                    second[0] = first[0] + isa.splat(*gates.first()?) * (second[0] - first[0]);
                } else {
                    let gates = gates.get(..VECTORS * I::LANES)?.chunks_exact(I::LANES);
                    for ((second, first), gate) in second.iter_mut().zip(first).zip(gates) {
                        *second = first + isa.load(gate) * (*second - first);
                    }
                }
                second
            }};
        }
        for pair in 0..(1usize << self.depth) / 2 {
            let mut value = join!(leaf!(2 * pair), leaf!(2 * pair + 1), 0, pair);
            let mut height = 0;
            let mut node = pair;
            while node % 2 == 1 {
                value = join!(*waiting.get(height)?, value, height + 1, node / 2);
                height += 1;
                node /= 2;
            }
            *waiting.get_mut(height)? = value;
        }
        waiting.get(self.depth.wrapping_sub(1)).copied()
    }
}
