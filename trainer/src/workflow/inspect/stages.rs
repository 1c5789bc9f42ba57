//! Each stage's shape, size and cost.

use crate::error::counted;
use scorelet_graph::{BinColumn, Cuts, Layer, Points, Stage, StoredStage, Tree, Values};
use serde::Serialize;

/// The runtime's features, and the stages that need each.
const FEATURES: [(&str, &[&str]); 6] = [
    ("dense", &["lookup", "dense"]),
    ("trees", &["bins", "grove", "trees"]),
    ("soft-trees", &["gates", "soft-trees"]),
    ("convolution", &["convolution"]),
    ("distances", &["radial", "neighbours"]),
    ("text", &["term bag"]),
];

/// One stage of a model.
#[derive(Debug, Serialize)]
pub struct StageDescription {
    /// The kind of stage.
    pub stage: &'static str,
    /// Its shape in a few words.
    pub shape: String,
    /// Its record and arrays.
    pub bytes: usize,
    /// Its multiply-adds, comparisons and function values for one row, at worst.
    pub operations: u64,
}

/// The features of the runtime that these stages need.
pub(super) fn features(stages: &[StageDescription]) -> Vec<&'static str> {
    let has_any = |names: &[&str]| stages.iter().any(|stage| names.contains(&stage.stage));
    FEATURES.into_iter().filter(|(_, names)| has_any(names)).map(|(feature, _)| feature).collect()
}

pub(super) fn describe(stage: &Stage, stored: &StoredStage) -> StageDescription {
    StageDescription {
        stage: name(stage, stored),
        shape: shape(stage),
        bytes: stored.bytes,
        operations: operations(stage) as u64,
    }
}

/// The name that `docs/stages.md` has for the stage as it is stored.
fn name(stage: &Stage, stored: &StoredStage) -> &'static str {
    match stage {
        Stage::Softmax { .. } => "softmax",
        Stage::Logit { .. } => "logit",
        Stage::Blend { .. } => "blend",
        Stage::Codes { .. } => "codes",
        Stage::Curve { .. } => "curve",
        Stage::Lookup { .. } => "lookup",
        Stage::Dense { .. } => "dense",
        Stage::Bins(_) => "bins",
        Stage::TreeSums(_) if stored.is_grove => "grove",
        Stage::TreeSums(_) | Stage::TreeVectors(_) => "trees",
        Stage::Spread { .. } => "spread",
        Stage::Convolution { .. } => "convolution",
        Stage::Gates { .. } => "gates",
        Stage::SoftTrees { .. } => "soft-trees",
        Stage::Radial { .. } => "radial",
        Stage::Neighbours { .. } => "neighbours",
    }
}

fn shape(stage: &Stage) -> String {
    let outputs = stage.outputs();
    match stage {
        Stage::Softmax { logits } => counted(logits.len as usize, "logit"),
        Stage::Logit { .. } => counted(outputs, "share"),
        Stage::Blend { terms, .. } => counted(terms.len(), "term"),
        Stage::Codes { codes, .. } => counted(codes.len(), "special code"),
        Stage::Curve { functions, .. } => {
            let segments = functions.iter().map(|function| function.segments.len()).max();
            let segments = counted(segments.unwrap_or(0), "segment");
            format!("{}, up to {segments} each", counted(outputs, "field"))
        }
        Stage::Lookup { input, layer, .. } | Stage::Dense { input, layer } => {
            layer_shape(input.len, layer)
        }
        Stage::Bins(columns) => {
            let thresholds = columns.iter().map(|column| match &column.cuts {
                Cuts::Thresholds { ascending, .. } => ascending.len(),
                Cuts::Table(_) => 0,
            });
            format!("{}, {}", counted(outputs, "column"), counted(thresholds.sum(), "threshold"))
        }
        Stage::TreeSums(stage) => trees_shape(stage.trees().collect()),
        Stage::TreeVectors(stage) => trees_shape(stage.trees.iter().collect()),
        Stage::Spread { input, .. } => format!("{} → {outputs}", input.len),
        Stage::Convolution { input, layer, windows, .. } => {
            format!("{} of {}", counted(*windows as usize, "window"), layer_shape(input.len, layer))
        }
        Stage::Gates { gates, .. } => {
            let terms = gates.iter().map(|gate| gate.terms.len()).sum();
            format!("{}, {}", counted(outputs, "gate"), counted(terms, "term"))
        }
        Stage::SoftTrees { depth, oblivious: true, .. } => {
            format!("{}, depth {depth}", counted(outputs, "oblivious tree"))
        }
        Stage::SoftTrees { depth, .. } => {
            format!("a tree with {}, depth {depth}", counted(outputs, "output"))
        }
        Stage::Radial { points, .. } => points_shape(points),
        Stage::Neighbours { points, count, .. } => format!("{count} of {}", points_shape(points)),
    }
}

fn bits(values: &Values) -> u32 {
    match values {
        Values::Float(_) => 32,
        Values::Quantized { .. } => 8,
    }
}

fn layer_shape(inputs: u32, layer: &Layer) -> String {
    let activation = format!("{:?}", layer.activation).to_lowercase();
    format!("{inputs} → {}, {activation}, {}-bit weights", layer.outputs(), bits(&layer.weights))
}

fn trees_shape(trees: Vec<&Tree>) -> String {
    let splits = trees.iter().map(|tree| tree.splits.len()).sum();
    let depth = trees.iter().map(|tree| tree.depth()).max().unwrap_or(0);
    format!("{}, {}, depth up to {depth}", counted(trees.len(), "tree"), counted(splits, "split"))
}

fn points_shape(points: &Points) -> String {
    let count = counted(points.count(), "point");
    let dimensions = counted(points.input.len as usize, "dimension");
    format!("{count} in {dimensions}, {}-bit coordinates", bits(&points.coordinates))
}

/// The most multiply-adds, comparisons and function values that one row takes.
fn operations(stage: &Stage) -> usize {
    let outputs = stage.outputs();
    match stage {
        Stage::Softmax { .. } | Stage::Logit { .. } | Stage::Spread { .. } => outputs,
        Stage::Blend { terms, .. } => terms.len() * outputs,
        Stage::Codes { codes, .. } => codes.len(),
        Stage::Curve { functions, .. } => {
            functions.iter().map(|function| function.segments.len()).sum()
        }
        // Each input adds two rows of weights, and the bias is one more.
        Stage::Lookup { input, .. } => (2 * input.len as usize + 1) * outputs,
        Stage::Dense { input, .. } | Stage::Convolution { input, .. } => {
            (input.len as usize + 1) * outputs
        }
        Stage::Bins(columns) => columns.iter().map(search_steps).sum(),
        Stage::TreeSums(stage) => stage.trees().map(|tree| tree.depth() + 1).sum(),
        Stage::TreeVectors(stage) => stage.trees.iter().map(|tree| tree.depth() + outputs).sum(),
        Stage::Gates { gates, .. } => gates.iter().map(|gate| gate.terms.len() + 1).sum(),
        Stage::SoftTrees { leaves, .. } => leaves.len() - outputs,
        Stage::Radial { points, .. } => points.coordinates.len() + points.count(),
        // At worst, every point moves every neighbour down the list. Each neighbour then votes.
        Stage::Neighbours { points, count, .. } => {
            points.coordinates.len() + *count as usize * (points.count() + outputs)
        }
    }
}

/// A test for a missing value, and then a binary search.
fn search_steps(column: &BinColumn) -> usize {
    let entries = match &column.cuts {
        Cuts::Thresholds { ascending, .. } => ascending.len(),
        Cuts::Table(table) => table.len(),
    };
    1 + (usize::BITS - entries.leading_zeros()) as usize
}
