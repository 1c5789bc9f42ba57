//! Each stage's shape, size and cost.

use super::trees::{grove, linked};
use crate::error::counted;
use scorelet_formats::dense::{Convolution, Layer};
use scorelet_formats::distances::Points;
use scorelet_formats::{Array, Stage};
use serde::Serialize;

/// The runtime's features, and the stages that need each.
pub(super) const FEATURES: [(&str, &[&str]); 5] = [
    ("dense", &["lookup", "dense"]),
    ("trees", &["bins", "grove", "trees"]),
    ("soft-trees", &["gates", "soft-trees"]),
    ("convolution", &["convolution"]),
    ("distances", &["radial", "neighbours"]),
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

pub(super) fn size<T: bytemuck::Pod>(array: Array<T>) -> usize {
    array.len() * size_of::<T>()
}

/// A stage's shape, the bytes of its arrays, and its operations.
pub(super) type Figures = (String, usize, usize);

pub(super) fn stage(stage: &Stage, file: &[u8]) -> Option<StageDescription> {
    let (name, (shape, arrays, operations)) = match stage {
        Stage::Softmax(input) => {
            ("softmax", (counted(input.len as usize, "logit"), 0, input.len.max(2) as usize))
        }
        Stage::Logit(input) => {
            ("logit", (counted(input.len as usize, "share"), 0, input.len as usize))
        }
        Stage::Blend(blend) => {
            let terms = blend.terms.len();
            (
                "blend",
                (
                    counted(terms, "term"),
                    size(blend.bias) + size(blend.terms),
                    terms * blend.bias.len(),
                ),
            )
        }
        Stage::Curve(curve) => {
            let (inputs, segments) =
                (curve.input.len as usize, curve.table.len() / (2 * curve.input.len as usize) - 1);
            (
                "curve",
                (
                    format!(
                        "{}, up to {} each",
                        counted(inputs, "field"),
                        counted(segments, "segment")
                    ),
                    size(curve.table),
                    inputs * segments,
                ),
            )
        }
        Stage::Lookup(lookup) => {
            let (shape, bytes, operations) = layer(&lookup.layer, lookup.rows.len(), 2)?;
            ("lookup", (shape, bytes + size(lookup.rows), operations))
        }
        Stage::Dense(dense) => ("dense", layer(&dense.layer, dense.input.len as usize, 1)?),
        Stage::Bins(bins) => {
            let steps = bins
                .columns
                .read(file)?
                .iter()
                .map(|column| 1 + (u16::BITS - column.get().len.leading_zeros()) as usize)
                .sum();
            let shape = format!(
                "{}, {}",
                counted(bins.columns.len(), "column"),
                counted(bins.thresholds.len(), "threshold")
            );
            ("bins", (shape, size(bins.columns) + size(bins.thresholds) + size(bins.tables), steps))
        }
        Stage::Grove(stage) => ("grove", grove(stage, file)?),
        Stage::Trees(stage) => ("trees", linked(stage, file)?),
        Stage::Spread(stage) => {
            let (shape, inputs) =
                (format!("{} → {}", stage.input.len, stage.specials.len()), stage.specials.len());
            ("spread", (shape, size(stage.bases) + size(stage.specials), inputs))
        }
        Stage::Convolution(Convolution { first, windows, .. }) => {
            let (shape, bytes, operations) = layer(&first.layer, first.input.len as usize, 1)?;
            let windows = *windows as usize;
            (
                "convolution",
                (format!("{} of {shape}", counted(windows, "window")), bytes, windows * operations),
            )
        }
        Stage::Gates(stage) => {
            let (gates, terms) = (stage.bias.len(), stage.weights.len());
            let bytes =
                size(stage.bias) + size(stage.counts) + size(stage.sources) + size(stage.weights);
            (
                "gates",
                (
                    format!("{}, {}", counted(gates, "gate"), counted(terms, "term")),
                    bytes,
                    gates + terms,
                ),
            )
        }
        Stage::SoftTrees(stage) => {
            let trees = match stage.oblivious {
                0 => format!("a tree with {}", counted(stage.trees(), "output")),
                _ => counted(stage.trees(), "oblivious tree"),
            };
            (
                "soft-trees",
                (
                    format!("{trees}, depth {}", stage.depth),
                    size(stage.leaves),
                    stage.leaves.len() - stage.trees(),
                ),
            )
        }
        Stage::Radial(stage) => ("radial", points(&stage.points, stage.points.count()?, 1)),
        Stage::Neighbours(stage) => {
            let (voters, neighbours) =
                (stage.votes.len() / stage.prior.len(), stage.count as usize);
            // At worst, every point moves every neighbour down the list.
            let (shape, bytes, operations) = points(&stage.points, voters, neighbours);
            let (bytes, votes) =
                (bytes + size(stage.prior) + size(stage.votes), neighbours * stage.prior.len());
            ("neighbours", (format!("{neighbours} of {shape}"), bytes, operations + votes))
        }
    };
    Some(StageDescription {
        stage: name,
        shape,
        bytes: 2 + stage.encode().1.len() + arrays,
        operations: operations as u64,
    })
}

/// `count` points, each of which takes `more` operations once its distance is known.
fn points(points: &Points, count: usize, more: usize) -> Figures {
    let (inputs, bits) = (points.input.len as usize, 8 * points.coordinate_bytes());
    let shape = format!(
        "{} in {}, {bits}-bit coordinates",
        counted(count, "point"),
        counted(inputs, "dimension")
    );
    (shape, size(points.coordinates), count * (inputs + more))
}

fn layer(layer: &Layer, inputs: usize, rows_per_input: usize) -> Option<Figures> {
    let (outputs, activation) =
        (layer.bias.len(), format!("{:?}", layer.activation()?).to_lowercase());
    let shape = format!(
        "{inputs} → {outputs}, {activation}, {}-bit weights",
        if layer.scale.is_empty() { 32 } else { 8 }
    );
    Some((
        shape,
        size(layer.weights) + size(layer.scale) + size(layer.bias),
        (rows_per_input * inputs + 1) * outputs,
    ))
}
