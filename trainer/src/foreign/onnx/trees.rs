//! Reads a `TreeEnsembleClassifier`, which lists all its nodes and then all its leaves' weights.

use crate::error::{Result, quoted};
use crate::foreign::classifier::{Input, Link, damaged, unsupported};
use crate::foreign::ensemble::{Ensemble, Found, Member, Question, Test, walk};
use crate::foreign::feature::Feature;
use crate::foreign::proto::Node;
use std::collections::HashMap;

/// The columns of the table of nodes.
struct Nodes<'a> {
    trees: &'a [i64],
    ids: &'a [i64],
    features: &'a [i64],
    modes: &'a [String],
    thresholds: Vec<f64>,
    /// Where rows go for which the comparison is true, and false.
    children: [&'a [i64]; 2],
    gaps_are_true: &'a [i64],
}

/// The class and the weight of each entry, by tree and node.
type Weights = HashMap<(i64, i64), Vec<(usize, f64)>>;

pub(super) fn read(
    node: &Node,
    features: &[Feature],
    classes: usize,
    inputs: &mut [Input],
) -> Result<(Ensemble, Link)> {
    let nodes = Nodes::new(node)?;
    let (mut weights, outputs) = weights(node, classes)?;
    let link = match (node.text("post_transform").unwrap_or("NONE"), outputs) {
        ("NONE", _) => Link::Shares,
        ("LOGISTIC", 1) | ("SOFTMAX", 2..) => Link::Softmax,
        (name, _) => {
            return Err(unsupported(format!("the post_transform {} on these trees", quoted(name))));
        }
    };
    let bias = match node.numbers("base_values")? {
        none if none.is_empty() => vec![0.0; outputs],
        bias if bias.len() == outputs => bias,
        _ => return Err(unsupported("base_values that do not match the trees' classes")),
    };
    // Leaves are kept with a value for every class, whichever the file lists.
    let mut room = (1 << 22) + 16 * node.ints("class_ids").len();
    let (mut members, mut start) = (Vec::new(), 0);
    for tree in nodes.trees.chunk_by(i64::eq) {
        let rows = start..start + tree.len();
        let places: HashMap<i64, usize> =
            nodes.ids[rows.clone()].iter().copied().zip(0..).collect();
        let (splits, leaves) =
            walk(tree.len(), |at| nodes.read(start + at, &places, features, inputs))?;
        let entries =
            |leaf: &usize| weights.remove(&(tree[0], nodes.ids[start + leaf])).unwrap_or_default();
        let leaves: Vec<_> = leaves.iter().map(entries).collect();
        // A boosted tree adds to one class.
        let mut added = leaves.iter().flatten().map(|(class, _)| *class);
        let first = added.next().unwrap_or(0);
        let is_one = link != Link::Shares && added.all(|class| class == first);
        let outputs = if is_one { first..first + 1 } else { 0..outputs };
        room = (room.checked_sub(leaves.len() * outputs.len()))
            .ok_or_else(|| unsupported("so many leaves that leave out most classes"))?;
        let mut values = vec![0.0; leaves.len() * outputs.len()];
        for (entries, values) in leaves.iter().zip(values.chunks_mut(outputs.len())) {
            entries.iter().for_each(|(class, weight)| values[class - outputs.start] += weight);
        }
        members.push(Member { splits, outputs, values });
        start = rows.end;
    }
    if members.is_empty() || !weights.is_empty() {
        return Err(damaged("it has no trees, or has weights for nodes that are not their leaves"));
    }
    Ok((Ensemble { members, bias }, link))
}

/// The weights, and the number of outputs. Two classes with weights for only one have one output.
fn weights(node: &Node, classes: usize) -> Result<(Weights, usize)> {
    let [trees, ids, added] =
        ["class_treeids", "class_nodeids", "class_ids"].map(|name| node.ints(name));
    let values = node.numbers("class_weights")?;
    if [trees.len(), ids.len(), added.len()] != [values.len(); 3] {
        return Err(damaged("the lists of its leaves differ in length"));
    } else if classes < 2 || added.iter().any(|&class| !(0..classes as i64).contains(&class)) {
        return Err(damaged("a leaf adds to a class that it does not have"));
    }
    let is_single = classes == 2 && added.iter().all(|&class| class == added[0]);
    let mut weights = Weights::new();
    for (entry, value) in values.into_iter().enumerate() {
        let class = if is_single { 0 } else { added[entry] as usize };
        weights.entry((trees[entry], ids[entry])).or_default().push((class, value));
    }
    Ok((weights, if is_single { 1 } else { classes }))
}

impl<'a> Nodes<'a> {
    fn new(node: &'a Node) -> Result<Self> {
        let nodes = Self {
            trees: node.ints("nodes_treeids"),
            ids: node.ints("nodes_nodeids"),
            features: node.ints("nodes_featureids"),
            modes: node.strings("nodes_modes"),
            thresholds: node.numbers("nodes_values")?,
            children: [node.ints("nodes_truenodeids"), node.ints("nodes_falsenodeids")],
            gaps_are_true: node.ints("nodes_missing_value_tracks_true"),
        };
        let lists = [nodes.trees, nodes.ids, nodes.features, nodes.children[0], nodes.children[1]];
        let count = nodes.modes.len();
        if lists.iter().any(|list| list.len() != count) || nodes.thresholds.len() != count {
            return Err(damaged("the lists of its nodes differ in length"));
        }
        Ok(nodes)
    }

    fn read(
        &self,
        row: usize,
        places: &HashMap<i64, usize>,
        features: &[Feature],
        inputs: &mut [Input],
    ) -> Result<Found> {
        // Whether a value on the threshold is on the low side, and whether that side is the true one.
        let (equal_is_low, low_is_true) = match self.modes[row].as_str() {
            "LEAF" => return Ok(Found::Leaf),
            "BRANCH_LEQ" => (true, true),
            "BRANCH_LT" => (false, true),
            "BRANCH_GT" => (true, false),
            "BRANCH_GTE" => (false, false),
            mode => return Err(unsupported(format!("a split of mode {}", quoted(mode)))),
        };
        let threshold = self.thresholds[row];
        let feature = features.get(self.features[row] as usize).filter(|_| !threshold.is_nan());
        let feature =
            feature.ok_or_else(|| damaged("a split has no valid feature or threshold"))?;
        let is_low = |value: f64| value < threshold || (equal_is_low && value == threshold);
        let place =
            |side: usize| places.get(&self.children[side][row]).copied().unwrap_or(usize::MAX);
        let (field, [low, high]) =
            (feature.field, if low_is_true { [0, 1] } else { [1, 0] }.map(place));
        let Some(code) = feature.category else {
            let gaps_are_true = self.gaps_are_true.get(row).is_some_and(|&flag| flag != 0);
            inputs[field].expects_gaps |= gaps_are_true;
            let gaps_move = match feature.of(f32::NAN) {
                gap if gap.is_nan() => gaps_are_true != low_is_true,
                filled => !is_low(filled),
            };
            let test = Test::Above { cut: feature.cut(is_low), zero_is_gap: false };
            return Ok(Found::Split(Question { field, test, gaps_move }, [low, high]));
        };
        let [others, own] = [0.0, 1.0].map(|flag| is_low(feature.of(flag)));
        let test = Test::Among(if own == others { Vec::new() } else { vec![code] });
        let children = if others { [low, high] } else { [high, low] };
        Ok(Found::Split(Question { field, test, gaps_move: false }, children))
    }
}
