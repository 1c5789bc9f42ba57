//! What a model file holds, what it costs, and where its bytes go.

mod stages;
mod text;

pub use stages::StageDescription;
pub use text::{Keywords, TextDescription};

use crate::features::likely_codes::code_text;
use scorelet_graph::{Field, Graph, Layout, Policy, Usual, serial_number};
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
    /// Whether training saw enough missing values to learn from.
    pub expects_gaps: bool,
    /// The typical applicant's value, which reasons are measured from.
    pub typical: Option<String>,
    /// A number outside this range is noted.
    pub range: Option<[f32; 2]>,
    /// The numbers that are codes, and so get no note for lying outside the range.
    pub special_codes: Vec<String>,
    /// Its share of how far the probabilities move when fields are shuffled among training rows.
    pub importance: f64,
}

/// Opens a model file and describes it.
///
/// # Errors
/// If it does not open, or its parts share the same bytes too many times over to be read.
pub fn describe(file: &[u8]) -> Result<Description, OpenError> {
    let model = Model::open(file)?;
    let (graph, layout) = Graph::read_with_layout(&model)?;
    let stages = describe_stages(&graph, &layout);
    let stage_bytes: usize = stages.iter().map(|stage| stage.bytes).sum();
    let reason_orders = model.reason_orders();
    Ok(Description {
        model: graph.about.learner.clone(),
        target: graph.about.target.clone(),
        classes: graph.classes.clone(),
        positive: graph.about.positive.map(|class| graph.classes[class as usize].clone()),
        fingerprint: hex::encode(model.fingerprint()),
        serial: serial_number(file),
        bytes: file.len(),
        // Stages may share arrays, and then come to more than the file.
        other_bytes: file.len().saturating_sub(stage_bytes),
        workspace_bytes: model.workspace_bytes(),
        batch_workspace_bytes: model.batch_workspace_bytes(),
        operations: stages.iter().map(|stage| stage.operations).sum(),
        features: stages::features(&stages),
        origin: graph.origin.as_ref().map(describe_origin),
        scorecard: graph.policy.map(|policy| describe_policy(policy, &graph.classes)),
        reason_orders,
        // Each order changes the fields one by one, starting from the same typical row.
        reason_rows: reason_orders * model.field_count() + usize::from(reason_orders > 0),
        drift_bytes: model.drift_bytes(),
        text: graph.text_field().map(|(column, bag)| text::describe(column, bag, &graph.classes)),
        fields: describe_fields(&graph),
        stages,
    })
}

/// The stages, of which any term bag is shown as the first.
fn describe_stages(graph: &Graph, layout: &Layout) -> Vec<StageDescription> {
    let term_bag = graph.text_field().map(|(_, bag)| text::as_stage(bag, layout.term_bag_bytes));
    let others = graph.stages.iter().zip(&layout.stages);
    term_bag
        .into_iter()
        .chain(others.map(|(stage, stored)| stages::describe(stage, stored)))
        .collect()
}

fn describe_origin(origin: &scorelet_graph::Origin) -> Origin {
    Origin {
        version: origin.version.clone(),
        data_hash: origin.data_hash.clone(),
        options: origin.options.trim_end().into(),
    }
}

fn describe_policy(policy: Policy, classes: &[String]) -> ScorecardDescription {
    let decides = !policy.refer_from.is_nan();
    ScorecardDescription {
        bad: classes[policy.bad as usize].clone(),
        even_points: policy.offset,
        double: policy.factor * std::f32::consts::LN_2,
        refer_from: decides.then_some(policy.refer_from),
        decline_from: decides.then_some(policy.decline_from),
    }
}

/// The fields of a row. A text field has no importance, and is described on its own.
fn describe_fields(graph: &Graph) -> Vec<FieldDescription> {
    let usual = |index: usize| Some(graph.profile.as_ref()?.fields[index].usual);
    let fields = graph.fields.iter().zip(&graph.importance).enumerate();
    fields
        .map(|(index, (field, &importance))| describe_field(field, usual(index), importance))
        .collect()
}

fn describe_field(field: &Field, usual: Option<Usual>, importance: u16) -> FieldDescription {
    let categories = field.categories().map(|categories| &categories.names);
    let typical = |usual: Usual| match categories {
        Some(names) => names.get(usual.typical as usize).map_or("(other)", String::as_str).into(),
        None => usual.typical.to_string(),
    };
    FieldDescription {
        name: field.name.clone(),
        kind: if categories.is_some() { "category" } else { "number" },
        categories: categories.cloned().unwrap_or_default(),
        expects_gaps: field.expects_missing,
        typical: usual.map(typical),
        range: usual.filter(|_| categories.is_none()).map(|usual| [usual.lowest, usual.highest]),
        special_codes: field.special_codes.iter().map(|code| code_text(code.value)).collect(),
        importance: f64::from(importance) / f64::from(u16::MAX),
    }
}
