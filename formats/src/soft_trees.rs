//! The stages of trees that send a share of each row down both branches.

use crate::{Array, Range};
use bytemuck::{Pod, Zeroable};

/// The most splits from a root to a leaf.
pub const MAX_DEPTH: usize = 10;

/// Soft splits, each on a weighted sum of a few inputs.
///
/// With the sum `a` clamped to ±1, a gate is `(1 + a √(2 − a²)) / 2`, which is entmax-1.5 of
/// `2a` against 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Gates {
    /// The floats to choose from.
    pub input: Range,
    /// What each gate's sum starts from.
    pub bias: Array<f32>,
    /// How many terms each gate owns.
    pub counts: Array<u16>,
    /// Each term's place in `input`.
    pub sources: Array<u16>,
    /// Each term's factor.
    pub weights: Array<f32>,
}

/// Full trees of one depth. Each gives its leaves, weighted by the share that reaches them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SoftTrees {
    /// The share that each split sends to its second child.
    pub gates: Range,
    /// Every tree's first leaf, then every tree's second, and so on.
    pub leaves: Array<f32>,
    /// The splits from a root to a leaf.
    pub depth: u16,
    /// With 0, the trees share a gate for each node, level by level from the root. With 1, each
    /// tree has a gate for each level: every tree's lowest, then every tree's next, and so on.
    pub oblivious: u16,
}

impl SoftTrees {
    /// The number of trees.
    #[inline]
    pub fn trees(&self) -> usize {
        self.leaves.len().checked_shr(self.depth.into()).unwrap_or(0)
    }
}
