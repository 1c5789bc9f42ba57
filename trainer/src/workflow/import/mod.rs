//! Makes a model file from another tool's model, and from a table like the one that it learned from.

mod naming;

use super::reading::read_fields;
use crate::error::{Result, Warning, quoted};
use crate::policy::{summarize_rows, typical_values};
use naming::Names;
use scorelet_data::Source;
use scorelet_exchange::{Classifier, Converted};
use scorelet_graph::{Field, Graph, Origin};
use sha2::{Digest, Sha256};

/// A profile of this many rows is as good as one of more.
const PROFILED_ROWS: usize = 200_000;

/// What a foreign file may leave unsaid.
#[derive(Clone)]
pub struct ImportOptions {
    /// Rows like those that the model was trained on, for names, reasons and drift.
    pub data: Option<Source>,
    /// The column that the model predicts.
    pub target: Option<String>,
    /// Columns of `data` that are neither fields nor the target.
    pub ignore: Vec<String>,
    /// The labels, in the order of the model's outputs.
    pub classes: Vec<String>,
    /// How far rounding a tree model's leaves may move a probability.
    pub tolerance: f64,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self { data: None, target: None, ignore: Vec::new(), classes: Vec::new(), tolerance: 1e-4 }
    }
}

/// An imported model.
pub struct Imported {
    /// The model file.
    pub file: Vec<u8>,
    /// For a tree model, how far rounding can move a probability on any row.
    pub error_bound: Option<f64>,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

/// Converts LightGBM's text model, XGBoost's JSON model or an ONNX classifier from `skl2onnx`.
///
/// # Errors
/// If the file is damaged, holds something that Scorelet cannot represent, or does not fit the options.
pub fn import(foreign: &[u8], options: &ImportOptions) -> Result<Imported> {
    let mut classifier = Classifier::read(foreign)?;
    let mut warnings: Vec<Warning> = classifier.warnings.iter().map(Warning::new).collect();
    let data = options.data.as_ref().map(Source::repeatable).transpose()?;
    let names = Names::settle(&mut classifier, data.as_ref(), options, &mut warnings)?;

    let fields = classifier.fields()?;
    let rows = match &data {
        Some(data) => {
            let rows = read_profiled_rows(data, &fields)?;
            warnings.extend(mostly_unknown_categories(&fields, &rows));
            rows
        }
        None => classifier.synthetic_rows()?,
    };
    let has_real_rows = data.is_some();
    let typical = has_real_rows.then(|| typical_values(&fields, &rows));

    let Converted { mut graph, error_bound } =
        classifier.to_graph(options.tolerance, typical.as_deref())?;
    graph.about.target = names.target;
    graph.classes = names.classes;
    graph.origin = Some(origin(foreign, options));
    summarize_rows(&mut graph, rows, has_real_rows)?;
    Ok(Imported { file: graph.write()?, error_bound, warnings })
}

/// The table's first rows, one after another, as a model with these fields takes them.
fn read_profiled_rows(table: &Source, fields: &[Field]) -> Result<Vec<f32>> {
    let prefix = Graph::new(fields.to_vec()).prefix();
    let pipeline = prefix.open()?;
    let runtime_fields = (0..).map_while(|index| pipeline.field(index)).collect();
    read_fields(runtime_fields, table, PROFILED_ROWS)
}

/// An imported model's data is the file that it came from.
fn origin(foreign: &[u8], options: &ImportOptions) -> Origin {
    Origin {
        version: env!("CARGO_PKG_VERSION").into(),
        data_hash: hex::encode(&Sha256::digest(foreign)[..16]),
        options: format!("import --tolerance {}", options.tolerance),
    }
}

/// Warns of each field where the table seems to have names and the model codes, or the other way round.
fn mostly_unknown_categories(fields: &[Field], rows: &[f32]) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let Some(categories) = field.categories() else { continue };
        let other = categories.names.len();
        let values = rows.iter().skip(index).step_by(fields.len());
        let unknown = values.filter(|&&value| value == other as f32).count();
        if other > 0 && 2 * unknown > rows.len() / fields.len() {
            let name = quoted(&field.name);
            warnings.push(Warning::new(format!(
                "most values of {name} are not among the model's categories"
            )));
        }
    }
    warnings
}
