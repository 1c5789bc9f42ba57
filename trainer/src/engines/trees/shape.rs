//! The settings that every tree learner has.

use super::grow::Limits;
use crate::features::binning::MAX_BINS;

/// About what a forest's split takes in a file, with its leaf.
const BYTES_PER_SPLIT: usize = 7;
/// No split takes fewer bytes than this in a file, with its leaf.
pub(super) const LEAST_BYTES_PER_SPLIT: usize = 5;
/// Under a size limit, each field gets one bin for this many bytes of room.
const ROOM_PER_BIN: usize = 512;

/// How large and how fine trees are. `None` leaves a limit to the learner and the data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub leaves: Option<usize>,
    pub depth: usize,
    pub min_leaf: Option<usize>,
    pub bins: usize,
    /// Whether leaves are rounded coarsely, to save bytes.
    pub coarse_leaves: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self { leaves: None, depth: 1_000, min_leaf: None, bins: MAX_BINS, coarse_leaves: false }
    }
}

impl Shape {
    /// The limits, with these where none was set.
    pub fn limits(self, leaves: usize, min_leaf: usize) -> Limits {
        Limits {
            leaves: self.leaves.unwrap_or(leaves),
            depth: self.depth,
            min_leaf: self.min_leaf.unwrap_or(min_leaf),
        }
    }

    /// At most this many coarse leaves, with thresholds that take a modest part of `room`.
    pub fn within(self, leaves: usize, room: usize) -> Self {
        Self {
            leaves: Some(leaves.clamp(2, self.leaves.unwrap_or(usize::MAX))),
            bins: (room / ROOM_PER_BIN).clamp(16, MAX_BINS).min(self.bins),
            coarse_leaves: true,
            ..self
        }
    }

    /// The shape of which about this many trees fit in `room`.
    pub fn for_trees(self, trees: usize, room: usize) -> Self {
        self.within(room / (BYTES_PER_SPLIT * trees), room)
    }

    /// The shapes for each of these numbers of trees, and last the smallest of all.
    pub fn smaller(self, tree_counts: &[usize], room: usize) -> Vec<Self> {
        let mut shapes: Vec<Self> =
            tree_counts.iter().map(|&trees| self.for_trees(trees, room)).collect();
        shapes.push(self.within(2, 0));
        shapes.dedup();
        shapes
    }
}
