//! The attributes of a `TreeEnsembleRegressor`: a table of nodes, and a table of the leaves' weights.

use super::builder::AttributeValue;
use super::trees::Bin;
use scorelet_graph::{Child, Cuts, Split, Tree};

#[derive(Default)]
pub(super) struct EnsembleTable {
    nodes: Vec<NodeRow>,
    weights: Vec<WeightRow>,
}

/// A split, which is true for a feature that is not above its threshold, or a leaf.
#[derive(Default)]
struct NodeRow {
    tree_id: usize,
    node_id: usize,
    is_split: bool,
    feature: usize,
    threshold: f32,
    true_child: usize,
    false_child: usize,
    missing_is_true: bool,
}

struct WeightRow {
    tree_id: usize,
    node_id: usize,
    target: usize,
    weight: f32,
}

/// The largest value of a bin's feature whose byte is not above the split's threshold.
fn feature_threshold(split: &Split, bin: &Bin) -> f32 {
    match &bin.column.cuts {
        Cuts::Table(_) => split.threshold.into(),
        Cuts::Thresholds { ascending, .. } => {
            ascending.get(usize::from(split.threshold)).copied().unwrap_or(f32::INFINITY)
        }
    }
}

impl EnsembleTable {
    /// Adds a tree, level by level. `weights` gives the targets and weights of a leaf's number.
    pub fn add_tree(
        &mut self,
        tree_id: usize,
        tree: &Tree,
        bins: &[Bin],
        weights: impl Fn(u32) -> Vec<(usize, u32)>,
    ) {
        let mut numbering =
            Numbering { nodes: vec![tree.root], split_ids: vec![None; tree.splits.len()] };
        let mut node_id = 0;
        while let Some(&node) = numbering.nodes.get(node_id) {
            match node {
                Child::Leaf(number) => self.add_leaf(tree_id, node_id, weights(number)),
                Child::Split(index) => {
                    let split = &tree.splits[index as usize];
                    let bin = &bins[split.column as usize];
                    let true_child = numbering.add(split.children[0]);
                    let false_child = numbering.add(split.children[1]);
                    self.nodes.push(NodeRow {
                        tree_id,
                        node_id,
                        is_split: true,
                        feature: bin.feature,
                        threshold: feature_threshold(split, bin),
                        true_child,
                        false_child,
                        missing_is_true: bin.column.missing <= split.threshold,
                    });
                }
            }
            node_id += 1;
        }
    }

    fn add_leaf(&mut self, tree_id: usize, node_id: usize, mut weights: Vec<(usize, u32)>) {
        self.nodes.push(NodeRow { tree_id, node_id, ..NodeRow::default() });
        // Every leaf lists the first target, so that none is left without a weight.
        if weights.first().is_none_or(|&(target, _)| target > 0) {
            weights.insert(0, (0, 0));
        }
        for (target, weight) in weights {
            self.weights.push(WeightRow { tree_id, node_id, target, weight: weight as f32 });
        }
    }

    pub fn into_attributes(self, targets: usize) -> Vec<(&'static str, AttributeValue)> {
        use AttributeValue::{Floats, Int, Ints, Strings};
        fn column<Row>(rows: &[Row], cell: impl Fn(&Row) -> usize) -> AttributeValue {
            Ints(rows.iter().map(|row| cell(row) as i64).collect())
        }
        let Self { nodes, weights } = &self;
        let mode = |node: &NodeRow| if node.is_split { "BRANCH_LEQ" } else { "LEAF" }.to_owned();
        vec![
            ("nodes_treeids", column(nodes, |node| node.tree_id)),
            ("nodes_nodeids", column(nodes, |node| node.node_id)),
            ("nodes_featureids", column(nodes, |node| node.feature)),
            ("nodes_truenodeids", column(nodes, |node| node.true_child)),
            ("nodes_falsenodeids", column(nodes, |node| node.false_child)),
            ("nodes_missing_value_tracks_true", column(nodes, |node| node.missing_is_true.into())),
            ("target_treeids", column(weights, |row| row.tree_id)),
            ("target_nodeids", column(weights, |row| row.node_id)),
            ("target_ids", column(weights, |row| row.target)),
            ("n_targets", Int(targets as i64)),
            ("nodes_modes", Strings(nodes.iter().map(mode).collect())),
            ("nodes_values", Floats(nodes.iter().map(|node| node.threshold).collect())),
            ("target_weights", Floats(weights.iter().map(|row| row.weight).collect())),
        ]
    }
}

/// Gives a tree's nodes their ids, in the order in which they are met.
struct Numbering {
    /// The nodes by their ids.
    nodes: Vec<Child>,
    split_ids: Vec<Option<usize>>,
}

impl Numbering {
    /// Returns the id of a child. A split that has several parents keeps the id that it got first.
    fn add(&mut self, child: Child) -> usize {
        let new_id = self.nodes.len();
        if let Child::Split(index) = child {
            if let Some(id) = self.split_ids[index as usize] {
                return id;
            }
            self.split_ids[index as usize] = Some(new_id);
        }
        self.nodes.push(child);
        new_id
    }
}
