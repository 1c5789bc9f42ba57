//! Another tool's trees, with their real thresholds and leaves.

use crate::error::{Result, damaged};
use std::ops::Range;

/// Trees whose leaves are added up.
pub(super) struct Ensemble {
    pub trees: Vec<SourceTree>,
    /// What each output starts from.
    pub bias: Vec<f64>,
}

/// One tree, as if it had grown leaf by leaf.
pub(super) struct SourceTree {
    /// Split `j` moves the rows of its leaf that go right to the new leaf `j + 1`.
    pub splits: Vec<SourceSplit>,
    /// The outputs that it adds to.
    pub outputs: Range<usize>,
    /// For each leaf, a value for each of those outputs.
    pub values: Vec<f64>,
}

pub(super) struct SourceSplit {
    /// The leaf that it splits.
    pub leaf: u32,
    pub condition: Condition,
}

/// Which rows a split sends to the right.
pub(super) struct Condition {
    pub field: usize,
    pub test: Test,
    pub missing_goes_right: bool,
}

/// Which of the values that are present go to the right.
pub(super) enum Test {
    /// Numbers above the threshold.
    Above { threshold: f32, zero_is_missing: bool },
    /// The categories with these codes.
    Among(Vec<u32>),
}

/// What a reader finds at one node of a tree.
pub(super) enum SourceNode {
    Split { condition: Condition, left: usize, right: usize },
    Leaf,
}

/// A tree without its values.
pub(super) struct TreeShape {
    pub splits: Vec<SourceSplit>,
    /// For each leaf, the number that its node has in the file.
    pub leaf_nodes: Vec<usize>,
}

impl TreeShape {
    /// Walks down from node 0 of a tree whose nodes are numbered below `node_count`.
    pub fn walk(
        node_count: usize,
        mut read_node: impl FnMut(usize) -> Result<SourceNode>,
    ) -> Result<Self> {
        let mut splits = Vec::new();
        let mut leaf_nodes = vec![0];
        let mut is_visited = vec![false; node_count];
        // The entries before this one are true leaves. Those from it on may still turn out to be splits.
        let mut leaf = 0;
        while let Some(&node) = leaf_nodes.get(leaf) {
            match is_visited.get(node) {
                None => return Err(damaged("a tree leads to a node that it does not have")),
                Some(true) => return Err(damaged("two paths of a tree lead to one node")),
                Some(false) => is_visited[node] = true,
            }
            match read_node(node)? {
                SourceNode::Leaf => leaf += 1,
                SourceNode::Split { condition, left, right } => {
                    splits.push(SourceSplit { leaf: leaf as u32, condition });
                    leaf_nodes[leaf] = left;
                    leaf_nodes.push(right);
                }
            }
        }
        Ok(Self { splits, leaf_nodes })
    }
}

impl SourceTree {
    /// Each leaf's values.
    pub fn leaves(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.values.chunks(self.outputs.len())
    }
}

impl Ensemble {
    /// The condition of every split.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.trees.iter().flat_map(|tree| &tree.splits).map(|split| &split.condition)
    }

    /// Every leaf's values, and the bias.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.trees.iter().flat_map(|tree| &tree.values).chain(&self.bias).copied()
    }
}
