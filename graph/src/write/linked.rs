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

/// A tree's nodes in the order of the file, where a split's two children lie side by side.
struct NodeOrder {
    nodes: Vec<Child>,
    /// For each split, the place of its first child.
    first_children: Vec<usize>,
}

impl NodeOrder {
    fn of(tree: &Tree) -> Self {
        let mut order = Self { nodes: vec![tree.root], first_children: vec![0; tree.splits.len()] };
        order.add_levels(tree);
        order.add_leaf_pairs(tree);
        order
    }

    /// Adds the children of each split that does not end in a pair of leaves, level by level.
    fn add_levels(&mut self, tree: &Tree) {
        // Links only lead forwards, so the children of a split with several parents wait for the last.
        let mut parents_to_come = vec![0u32; tree.splits.len()];
        for child in tree.splits.iter().flat_map(Split::child_splits) {
            parents_to_come[child] += 1;
        }
        let mut place = 0;
        while let Some(&node) = self.nodes.get(place) {
            place += 1;
            let Child::Split(index) = node else { continue };
            let index = index as usize;
            parents_to_come[index] = parents_to_come[index].saturating_sub(1);
            if parents_to_come[index] == 0 && leaf_pair(&tree.splits[index]).is_none() {
                self.first_children[index] = self.nodes.len();
                self.nodes.extend(tree.splits[index].children);
            }
        }
    }

    /// Pairs of leaves go last, where every split that ends in the same pair can share it.
    fn add_leaf_pairs(&mut self, tree: &Tree) {
        let mut pair_places = FxHashMap::default();
        for place in 0..self.nodes.len() {
            let Child::Split(index) = self.nodes[place] else { continue };
            let Some(pair) = leaf_pair(&tree.splits[index as usize]) else { continue };
            let first_child = *pair_places.entry(pair).or_insert(self.nodes.len());
            if first_child == self.nodes.len() {
                self.nodes.extend(pair.map(Child::Leaf));
            }
            self.first_children[index as usize] = first_child;
        }
    }
}

fn append_tree<N: Node>(tree: &Tree, nodes: &mut Vec<N>) -> Option<()> {
    let order = NodeOrder::of(tree);
    for (place, node) in order.nodes.into_iter().enumerate() {
        nodes.push(match node {
            Child::Leaf(value) => N::leaf(value as usize)?,
            Child::Split(index) => {
                let split = tree.splits[index as usize];
                let distance = order.first_children[index as usize] - place;
                N::split(split.column as usize, split.threshold, distance)?
            }
        });
    }
    Some(())
}
