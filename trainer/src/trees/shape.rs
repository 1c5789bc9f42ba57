//! The settings that every tree learner has.

use super::binning::MAX_BINS;
use super::grow::Limits;
use crate::settings::Assignment;

/// How large and how fine trees are. `None` leaves a limit to the learner and the data.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub leaves: Option<usize>,
    pub depth: usize,
    pub min_leaf: Option<usize>,
    pub bins: usize,
    /// Whether leaves are stored coarsely, to save bytes.
    pub narrow: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self { leaves: None, depth: 1_000, min_leaf: None, bins: MAX_BINS, narrow: false }
    }
}

impl Shape {
    pub fn configure(&mut self, assignment: &mut Assignment, most_leaves: usize) {
        assignment.number("leaves", &mut self.leaves, 2..=most_leaves);
        assignment.number("depth", &mut self.depth, 1..=1_000usize);
        assignment.number("min-leaf", &mut self.min_leaf, 1..=1_000_000usize);
        assignment.number("bins", &mut self.bins, 2..=MAX_BINS);
    }

    /// The limits, with these where none was set.
    pub fn limits(self, leaves: usize, min_leaf: usize) -> Limits {
        Limits {
            leaves: self.leaves.unwrap_or(leaves),
            depth: self.depth,
            min_leaf: self.min_leaf.unwrap_or(min_leaf),
        }
    }

    /// At most this many leaves, narrow, with thresholds that take a modest part of `room`.
    pub fn within(self, leaves: usize, room: usize) -> Self {
        let leaves = Some(leaves.clamp(2, self.leaves.unwrap_or(usize::MAX)));
        Self { leaves, bins: (room / 512).clamp(16, MAX_BINS).min(self.bins), narrow: true, ..self }
    }

    /// The shapes that leave room for about each of these numbers of trees, and last the smallest.
    pub fn for_trees(self, counts: &[usize], room: usize) -> Vec<Self> {
        let mut shapes: Vec<Self> = counts
            .iter()
            .map(|trees| self.within(room / (7 * trees), room))
            .chain([self.within(2, 0)])
            .collect();
        shapes.dedup();
        shapes
    }
}
