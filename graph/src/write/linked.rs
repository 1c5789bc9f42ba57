//! Writes trees of any size as linked nodes, level by level.

use super::Writer;
use crate::{Child, Range, Split, Tree};
use rustc_hash::FxHashMap;
use scorelet_formats::Stage as Record;
use scorelet_formats::trees::{Node, Trees};

impl Writer {
    /// The leaves hold their own values if `values` is empty, and otherwise the indices of its rows.
    pub(super) fn linked(
        &mut self,
        input: Range,
        trees: &[Tree],
        values: &[u16],
        scale: f32,
        bias: &[f32],
    ) -> Record {
        let nodes = Nodes::of::<i32>(trees)
            .or_else(|| Nodes::of::<i64>(trees))
            .expect("wide nodes hold any tree");
        Record::Trees(Trees {
            input,
            nodes: self.aligned_array(&nodes.bytes),
            roots: self.array(&nodes.roots),
            node_bytes: nodes.width,
            values: self.array(values),
            scale,
            bias: self.array(bias),
        })
    }
}

/// The nodes of some trees.
struct Nodes {
    roots: Vec<u32>,
    bytes: Vec<u8>,
    /// The bytes of one node.
    width: u32,
}

impl Nodes {
    /// Lays out the trees, if all their numbers fit in `N`.
    fn of<N: Node>(trees: &[Tree]) -> Option<Self> {
        let mut roots = Vec::new();
        let mut nodes = Vec::<N>::new();
        for tree in trees {
            roots.push(nodes.len() as u32);
            append_tree(tree, &mut nodes)?;
        }
        Some(Self {
            roots,
            bytes: bytemuck::pod_collect_to_vec(&nodes),
            width: size_of::<N>() as u32,
        })
    }
}

/// What a split's children hold, if both are leaves.
fn leaf_pair(split: &Split) -> Option<[u32; 2]> {
    match split.children {
        [Child::Leaf(first), Child::Leaf(second)] => Some([first, second]),
        _ => None,
    }
}

/// Pairs of leaves go last, where every split that ends in the same pair can share it.
fn append_tree<N: Node>(tree: &Tree, nodes: &mut Vec<N>) -> Option<()> {
    let inner_splits = tree.splits.iter().filter(|split| leaf_pair(split).is_none()).count();
    let first_pair = 1 + 2 * inner_splits;
    let mut level_order = vec![tree.root];
    let mut paired_leaves = Vec::new();
    let mut pair_places = FxHashMap::default();
    for place in 0..first_pair {
        let split = match level_order[place] {
            Child::Split(index) => &tree.splits[index as usize],
            Child::Leaf(value) => {
                nodes.push(N::leaf(value as usize)?);
                continue;
            }
        };
        let first_child = match leaf_pair(split) {
            Some(pair) => {
                let unused = first_pair + paired_leaves.len();
                let found = *pair_places.entry(pair).or_insert(unused);
                if found == unused {
                    paired_leaves.extend(pair);
                }
                found
            }
            None => {
                level_order.extend(split.children);
                level_order.len() - 2
            }
        };
        nodes.push(N::split(split.column as usize, split.threshold, first_child - place)?);
    }
    for value in paired_leaves {
        nodes.push(N::leaf(value as usize)?);
    }
    Some(())
}
