//! What a model file holds, what it costs, and where its bytes go.

mod stages;
mod trees;

pub use stages::StageDescription;

use scorelet_formats::{Directory, Stages, envelope};
use scorelet_runtime::{Model, OpenError};
use serde::Serialize;
use stages::{FEATURES, stage};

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
    let has = |names: &[&str]| stages.iter().any(|stage| names.contains(&stage.stage));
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
        features: FEATURES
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
