//! Reads a `TreeEnsembleClassifier`, which lists all its nodes and then all its leaves' weights.

use crate::error::{Result, damaged, quoted, unsupported};
use crate::import::classifier::Link;
use crate::import::ensemble::{Condition, Ensemble, SourceNode, SourceTree, Test, TreeShape};
use crate::import::feature::Feature;
use crate::import::input::Input;
use crate::proto::Node;
use std::collections::HashMap;
use std::ops::Range;

/// The columns of the table of nodes.
struct NodeTable<'a> {
    tree_ids: &'a [i64],
    node_ids: &'a [i64],
    feature_ids: &'a [i64],
    modes: &'a [String],
    thresholds: Vec<f64>,
    true_children: &'a [i64],
    false_children: &'a [i64],
    missing_is_true: &'a [i64],
}

/// What a leaf adds to one output.
struct Weight {
    output: usize,
    value: f64,
}

/// The table of the leaves' weights.
struct WeightTable {
    /// Each leaf's weights, by the ids of its tree and its node.
    by_leaf: HashMap<(i64, i64), Vec<Weight>>,
    /// How many scores the trees give. Two classes with weights for only one have a single score.
    outputs: usize,
}

pub(super) fn read(
    node: &Node,
    features: &[Feature],
    class_count: usize,
    inputs: &mut [Input],
) -> Result<(Ensemble, Link)> {
    let nodes = NodeTable::new(node)?;
    let mut weights = WeightTable::new(node, class_count)?;
    let link = link(node, weights.outputs)?;
    let bias = base_values(node, weights.outputs)?;
    // Leaves are kept with a value for every class, whichever the file lists, so this bounds memory.
    let mut values_allowed = (1 << 22) + 16 * node.ints("class_ids").len();
    let mut trees = Vec::new();
    let mut first_row = 0;
    for tree_ids in nodes.tree_ids.chunk_by(i64::eq) {
        let shape = nodes.read_shape(first_row..first_row + tree_ids.len(), features, inputs)?;
        let mut leaves = Vec::new();
        for leaf in &shape.leaf_nodes {
            let key = (tree_ids[0], nodes.node_ids[first_row + leaf]);
            leaves.push(weights.by_leaf.remove(&key).unwrap_or_default());
        }
        let outputs = match only_output(&leaves) {
            Some(output) if link != Link::Identity => output..output + 1,
            _ => 0..weights.outputs,
        };
        values_allowed = (values_allowed.checked_sub(leaves.len() * outputs.len()))
            .ok_or_else(|| unsupported("so many leaves that leave out most classes"))?;
        let values = dense_values(&leaves, &outputs);
        trees.push(SourceTree { splits: shape.splits, outputs, values });
        first_row += tree_ids.len();
    }
    if trees.is_empty() || !weights.by_leaf.is_empty() {
        return Err(damaged("it has no trees, or has weights for nodes that are not their leaves"));
    }
    Ok((Ensemble { trees, bias }, link))
}

fn link(node: &Node, outputs: usize) -> Result<Link> {
    match (node.text("post_transform").unwrap_or("NONE"), outputs) {
        ("NONE", _) => Ok(Link::Identity),
        ("LOGISTIC", 1) | ("SOFTMAX", 2..) => Ok(Link::Softmax),
        (name, _) => {
            Err(unsupported(format!("the post_transform {} on these trees", quoted(name))))
        }
    }
}

fn base_values(node: &Node, outputs: usize) -> Result<Vec<f64>> {
    match node.numbers("base_values")? {
        none if none.is_empty() => Ok(vec![0.0; outputs]),
        bias if bias.len() == outputs => Ok(bias),
        _ => Err(unsupported("base_values that do not match the trees' classes")),
    }
}

/// The output that a tree's leaves add to, if there is just one, as in a boosted tree.
fn only_output(leaves: &[Vec<Weight>]) -> Option<usize> {
    let mut outputs = leaves.iter().flatten().map(|weight| weight.output);
    let first = outputs.next().unwrap_or(0);
    outputs.all(|output| output == first).then_some(first)
}

/// For each leaf, a value for each of `outputs`.
fn dense_values(leaves: &[Vec<Weight>], outputs: &Range<usize>) -> Vec<f64> {
    let mut values = vec![0.0; leaves.len() * outputs.len()];
    for (weights, row) in leaves.iter().zip(values.chunks_mut(outputs.len())) {
        for weight in weights {
            row[weight.output - outputs.start] += weight.value;
        }
    }
    values
}

impl WeightTable {
    fn new(node: &Node, class_count: usize) -> Result<Self> {
        let tree_ids = node.ints("class_treeids");
        let node_ids = node.ints("class_nodeids");
        let classes = node.ints("class_ids");
        let values = node.numbers("class_weights")?;
        if [tree_ids.len(), node_ids.len(), classes.len()] != [values.len(); 3] {
            return Err(damaged("the lists of its leaves differ in length"));
        }
        if class_count < 2 || classes.iter().any(|class| !(0..class_count as i64).contains(class)) {
            return Err(damaged("a leaf adds to a class that it does not have"));
        }
        let is_single = class_count == 2 && classes.iter().all(|&class| class == classes[0]);
        let mut by_leaf: HashMap<_, Vec<Weight>> = HashMap::new();
        for (row, value) in values.into_iter().enumerate() {
            let output = if is_single { 0 } else { classes[row] as usize };
            by_leaf
                .entry((tree_ids[row], node_ids[row]))
                .or_default()
                .push(Weight { output, value });
        }
        Ok(Self { by_leaf, outputs: if is_single { 1 } else { class_count } })
    }
}

impl<'a> NodeTable<'a> {
    fn new(node: &'a Node) -> Result<Self> {
        let table = Self {
            tree_ids: node.ints("nodes_treeids"),
            node_ids: node.ints("nodes_nodeids"),
            feature_ids: node.ints("nodes_featureids"),
            modes: node.strings("nodes_modes"),
            thresholds: node.numbers("nodes_values")?,
            true_children: node.ints("nodes_truenodeids"),
            false_children: node.ints("nodes_falsenodeids"),
            missing_is_true: node.ints("nodes_missing_value_tracks_true"),
        };
        let lengths = [
            table.tree_ids.len(),
            table.node_ids.len(),
            table.feature_ids.len(),
            table.thresholds.len(),
            table.true_children.len(),
            table.false_children.len(),
        ];
        if lengths != [table.modes.len(); 6] {
            return Err(damaged("the lists of its nodes differ in length"));
        }
        Ok(table)
    }

    /// Reads the tree in these rows. Its nodes are numbered by their places among them.
    fn read_shape(
        &self,
        rows: Range<usize>,
        features: &[Feature],
        inputs: &mut [Input],
    ) -> Result<TreeShape> {
        let places: HashMap<i64, usize> =
            self.node_ids[rows.clone()].iter().copied().zip(0..).collect();
        TreeShape::walk(rows.len(), |place| {
            self.read_node(rows.start + place, &places, features, inputs)
        })
    }

    /// Reads a node, and tells its input whether the split expects missing values.
    fn read_node(
        &self,
        row: usize,
        places: &HashMap<i64, usize>,
        features: &[Feature],
        inputs: &mut [Input],
    ) -> Result<SourceNode> {
        // Whether a value on the threshold is on the low side, and whether that side is the true one.
        let (equal_is_low, low_is_true) = match self.modes[row].as_str() {
            "LEAF" => return Ok(SourceNode::Leaf),
            "BRANCH_LEQ" => (true, true),
            "BRANCH_LT" => (false, true),
            "BRANCH_GT" => (true, false),
            "BRANCH_GTE" => (false, false),
            mode => return Err(unsupported(format!("a split of mode {}", quoted(mode)))),
        };
        let threshold = self.thresholds[row];
        let feature = features.get(self.feature_ids[row] as usize).filter(|_| !threshold.is_nan());
        let feature =
            feature.ok_or_else(|| damaged("a split has no valid feature or threshold"))?;
        let field = feature.field;
        let is_low = |value: f64| value < threshold || (equal_is_low && value == threshold);
        let child = |is_low: bool| {
            let ids = if is_low == low_is_true { self.true_children } else { self.false_children };
            places.get(&ids[row]).copied().unwrap_or(usize::MAX)
        };

        // On a one-hot column, all other categories go left, whichever side of the threshold that is.
        if let Some(code) = feature.category {
            let others_are_low = is_low(feature.transform(0.0));
            let own_is_low = is_low(feature.transform(1.0));
            let test =
                Test::Among(if own_is_low == others_are_low { Vec::new() } else { vec![code] });
            return Ok(SourceNode::Split {
                condition: Condition { field, test, missing_goes_right: false },
                left: child(others_are_low),
                right: child(!others_are_low),
            });
        }
        let missing_is_true = self.missing_is_true.get(row).is_some_and(|&flag| flag != 0);
        inputs[field].expects_missing |= missing_is_true;
        let missing_goes_right = match feature.transform(f32::NAN) {
            still_missing if still_missing.is_nan() => missing_is_true != low_is_true,
            imputed => !is_low(imputed),
        };
        let test = Test::Above { threshold: feature.raw_threshold(is_low), zero_is_missing: false };
        Ok(SourceNode::Split {
            condition: Condition { field, test, missing_goes_right },
            left: child(true),
            right: child(false),
        })
    }
}
