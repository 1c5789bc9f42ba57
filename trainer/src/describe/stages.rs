//! Each stage's shape, size and cost.

use super::trees::{grove, linked};
use crate::error::counted;
use scorelet_formats::dense::Layer;
use scorelet_formats::{Array, Stage};
use serde::Serialize;

/// The runtime's features, and the stages that need each.
pub(super) const FEATURES: [(&str, &[&str]); 2] =
    [("dense", &["lookup", "dense"]), ("trees", &["bins", "grove", "trees"])];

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
    };
    Some(StageDescription {
        stage: name,
        shape,
        bytes: 2 + stage.encode().1.len() + arrays,
        operations: operations as u64,
    })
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
