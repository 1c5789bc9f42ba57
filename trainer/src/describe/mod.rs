//! What a model file holds, what it costs, and where its bytes go.

mod stages;
mod text;
mod trees;

pub use stages::StageDescription;
pub use text::{Keywords, TextDescription};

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
    /// The bytes outside the stages: names, categories, the profile, the self-test and any signature.
    pub other_bytes: usize,
    /// The smallest workspace.
    pub workspace_bytes: usize,
    /// The workspace in which batches run fastest.
    pub batch_workspace_bytes: usize,
    /// The most operations that a row takes on the scalar path.
    pub operations: u64,
    /// The features of the runtime that it needs.
    pub features: Vec<&'static str>,
    /// How it was made, unless it was imported without data.
    pub origin: Option<Origin>,
    /// Its points and cut-offs, if it has a bad class.
    pub scorecard: Option<ScorecardDescription>,
    /// How many orders of the fields reasons are averaged over, or 0 if it gives none.
    pub reason_orders: usize,
    /// The most rows that one applicant's reasons score.
    pub reason_rows: usize,
    /// The length of a drift buffer, or 0 if it measures none.
    pub drift_bytes: usize,
    /// Its vocabulary, if it takes documents.
    pub text: Option<TextDescription>,
    /// Its inputs, in the order of a row.
    pub fields: Vec<FieldDescription>,
    /// Its stages, in order.
    pub stages: Vec<StageDescription>,
}

/// How a model was made.
#[derive(Debug, Serialize)]
pub struct Origin {
    /// The version of Scorelet.
    pub version: String,
    /// A hash of the data as it was read, the same for every form of one table.
    pub data_hash: String,
    /// The options, the seed among them.
    pub options: String,
}

/// A model's points and cut-offs.
#[derive(Debug, Serialize)]
pub struct ScorecardDescription {
    /// The bad class.
    pub bad: String,
    /// The points at even odds.
    pub even_points: f32,
    /// The points that double the odds.
    pub double: f32,
    /// The probability of being bad from which an applicant is referred.
    pub refer_from: Option<f32>,
    /// That from which one is declined.
    pub decline_from: Option<f32>,
}

impl ScorecardDescription {
    /// The points for a probability of being bad.
    pub fn points(&self, risk: f32) -> f32 {
        self.even_points + self.double * ((1.0 - risk).max(1e-30) / risk.max(1e-30)).log2()
    }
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
    /// The typical applicant's value, which reasons are measured from.
    pub typical: Option<String>,
    /// A number outside this range is noted.
    pub range: Option<[f32; 2]>,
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
    let (text, bag) = text::describe(&model).unzip();
    let stages: Vec<StageDescription> =
        bag.map(Ok).into_iter().chain(stages).collect::<Result<_, _>>()?;
    let field =
        |(field, importance): (scorelet_runtime::Field, &scorelet_formats::Unaligned<u16>)| {
            FieldDescription {
                name: field.name().to_owned(),
                kind: if field.category_count().is_some() { "category" } else { "number" },
                categories: (0..)
                    .map_while(|index| field.category(index))
                    .map(str::to_owned)
                    .collect(),
                typical: field.usual().map(|usual| match field.category_count() {
                    Some(_) => field.category(usual.typical as usize).unwrap_or("(other)").into(),
                    None => usual.typical.to_string(),
                }),
                range: field
                    .usual()
                    .filter(|_| field.category_count().is_none())
                    .map(|usual| [usual.lowest, usual.highest]),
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
            .chain(text.as_ref().map(|_| "text"))
            .collect(),
        origin: model.origin().map(|[version, data_hash, options]| Origin {
            version: version.into(),
            data_hash: data_hash.into(),
            options: options.trim_end().into(),
        }),
        scorecard: model.policy().map(|policy| {
            let cutoff = |cutoff: f32| (!policy.refer_from.is_nan()).then_some(cutoff);
            let bad = model.class(policy.bad as usize).unwrap_or_default().into();
            ScorecardDescription {
                bad,
                even_points: policy.offset,
                double: policy.factor * std::f32::consts::LN_2,
                refer_from: cutoff(policy.refer_from),
                decline_from: cutoff(policy.decline_from),
            }
        }),
        reason_orders: model.reason_orders(),
        reason_rows: model.reason_orders() * model.field_count()
            + usize::from(model.reason_orders() > 0),
        drift_bytes: model.drift_bytes(),
        text,
        fields: model
            .fields()
            .zip(directory.importance.read(file).unwrap_or_default())
            .map(field)
            .collect(),
        stages,
    })
}
