//! What a model file holds, what it costs, and where its bytes go.

use crate::error::counted;
use scorelet_formats::dense::Layer;
use scorelet_formats::trees::{Group, Grove, Node, Trees};
use scorelet_formats::{Array, Directory, Stage, Stages, envelope};
use scorelet_runtime::{Model, OpenError};
use serde::Serialize;

/// A model file in figures.
#[derive(Debug, Serialize)]
pub struct Description {
    /// The learner that fitted it.
    pub model: String,
    /// The column that it predicts.
    pub target: String,
    /// Its labels.
    pub classes: Vec<String>,
    /// The positive one of two.
    pub positive: Option<String>,
    /// Its fingerprint in hexadecimal.
    pub fingerprint: String,
    /// Its serial number, if it is signed. The signature has not been verified.
    pub serial: Option<u32>,
    /// The file's size, which is the flash that it takes.
    pub bytes: usize,
    /// The bytes outside the stages: names, categories, the self-test and any signature.
    pub other_bytes: usize,
    /// The smallest workspace.
    pub workspace_bytes: usize,
    /// The workspace in which batches run fastest.
    pub batch_workspace_bytes: usize,
    /// The most operations that a row takes on the scalar path.
    pub operations: u64,
    /// The features of the runtime that it needs.
    pub features: Vec<&'static str>,
    /// Its inputs, in the order of a row.
    pub fields: Vec<FieldDescription>,
    /// Its stages, in order.
    pub stages: Vec<StageDescription>,
}

/// One input of a model.
#[derive(Debug, Serialize)]
pub struct FieldDescription {
    /// The column's name.
    pub name: String,
    /// `number` or `category`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// The categories, in the order of their indices.
    pub categories: Vec<String>,
    /// Whether training saw enough gaps to learn from.
    pub expects_gaps: bool,
    /// Its share of how far the probabilities move when fields are shuffled among training rows.
    pub importance: f64,
}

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

/// Opens a model file and describes it.
///
/// # Errors
/// If it does not open.
pub fn describe(file: &[u8]) -> Result<Description, OpenError> {
    let (model, directory) =
        (Model::open(file)?, Directory::read(file).ok_or(OpenError::Malformed)?);
    let stages = Stages(directory.stages.bytes(file).unwrap_or_default())
        .map(|found| stage(&found?, file).ok_or(OpenError::Malformed));
    let stages: Vec<StageDescription> = stages.collect::<Result<_, _>>()?;
    let field =
        |(field, importance): (scorelet_runtime::Field, &scorelet_formats::Unaligned<u16>)| {
            FieldDescription {
                name: field.name().to_owned(),
                kind: if field.category_count().is_some() { "category" } else { "number" },
                categories: (0..)
                    .map_while(|index| field.category(index))
                    .map(str::to_owned)
                    .collect(),
                expects_gaps: field.expects_gaps(),
                importance: f64::from(importance.get()) / f64::from(u16::MAX),
            }
        };
    let has = |names: [&str; 3]| stages.iter().any(|stage| names.contains(&stage.stage));
    let features = [("dense", ["curve", "lookup", "dense"]), ("trees", ["bins", "grove", "trees"])];
    let about = model.about();
    Ok(Description {
        model: about.learner.to_owned(),
        target: about.target.to_owned(),
        classes: model.classes().map(str::to_owned).collect(),
        positive: about.positive.and_then(|class| model.class(class as usize)).map(str::to_owned),
        fingerprint: hex::encode(model.fingerprint()),
        serial: envelope::open(file)?.signature.map(|signature| signature.serial),
        bytes: file.len(),
        other_bytes: file.len().saturating_sub(stages.iter().map(|stage| stage.bytes).sum()),
        workspace_bytes: model.workspace_bytes(),
        batch_workspace_bytes: model.batch_workspace_bytes(),
        operations: stages.iter().map(|stage| stage.operations).sum(),
        features: features
            .into_iter()
            .filter(|feature| has(feature.1))
            .map(|feature| feature.0)
            .collect(),
        fields: model
            .fields()
            .zip(directory.importance.read(file).unwrap_or_default())
            .map(field)
            .collect(),
        stages,
    })
}

fn size<T: bytemuck::Pod>(array: Array<T>) -> usize {
    array.len() * size_of::<T>()
}

/// A stage's shape, the bytes of its arrays, and its operations.
type Figures = (String, usize, usize);

fn stage(stage: &Stage, file: &[u8]) -> Option<StageDescription> {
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
        Stage::Trees(stage) if stage.node_bytes == 4 => ("trees", linked::<i32>(stage, file)?),
        Stage::Trees(stage) => ("trees", linked::<i64>(stage, file)?),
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

fn trees(depths: &[usize], splits: usize, outputs: usize, bytes: usize) -> Figures {
    let deepest = depths.iter().max().unwrap_or(&0);
    let shape = format!(
        "{}, {}, depth up to {deepest}",
        counted(depths.len(), "tree"),
        counted(splits, "split")
    );
    (shape, bytes, depths.iter().map(|depth| depth + outputs).sum())
}

fn grove(stage: &Grove, file: &[u8]) -> Option<Figures> {
    let (mut data, mut depths, mut splits) = (stage.data.bytes(file)?, Vec::new(), 0);
    for group in stage.groups.read(file)?.iter().map(|group| group.get()) {
        let own =
            data.split_off(..group.split_bytes() + group.leaves() * stage.leaf_bytes as usize)?;
        let count = usize::from(group.trees);
        for tree in 0..count {
            let mut leaves = [0; Group::MAX_SPLITS + 1];
            let froms = (0..usize::from(group.splits))
                .map(|split| (split, own[(4 * split + 2) * count + tree]));
            for (split, from) in froms.filter(|(_, from)| *from != Group::PADDING) {
                leaves[usize::from(from)] += 1;
                leaves[split + 1] = leaves[usize::from(from)];
                splits += 1;
            }
            depths.push(leaves.into_iter().max()?);
        }
    }
    Some(trees(&depths, splits, 1, size(stage.groups) + size(stage.data)))
}

fn linked<N: Node>(stage: &Trees, file: &[u8]) -> Option<Figures> {
    let nodes =
        Array::<N>::new(stage.nodes.offset() as u32, stage.nodes.len() as u32 / stage.node_bytes)
            .read(file)?;
    let (mut below, mut splits) = (vec![0; nodes.len()], 0);
    for (index, node) in nodes.iter().enumerate().rev().filter(|(_, node)| !node.get().is_leaf()) {
        let child = index + node.get().step(0);
        below[index] = 1 + below[child].max(below[child + 1]);
        splits += 1;
    }
    let depths: Vec<usize> =
        stage.roots.read(file)?.iter().map(|root| below[root.get() as usize]).collect();
    Some(trees(
        &depths,
        splits,
        stage.bias.len(),
        size(stage.roots) + size(stage.nodes) + size(stage.values) + size(stage.bias),
    ))
}
