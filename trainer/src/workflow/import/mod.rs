//! Makes a model file from another tool's model, and from a table like the one that it learned from.

mod checks;
mod naming;

use super::reading::read_fields;
use super::train::{import_options, one_of_two};
use crate::error::{Error, Remedy, Result, Warning};
use crate::policy::{Cutoffs, Scorecard, summarize_rows, typical_values};
use crate::samples::are_zero_or_one;
use naming::Names;
use scorelet_data::Source;
use scorelet_exchange::{Classifier, Converted};
use scorelet_graph::{Graph, Origin};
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
    /// The number that stood for a missing value in training, if the file does not say.
    pub missing: Option<f32>,
    /// The bad class, its points and its cut-offs.
    pub scorecard: Option<Scorecard>,
}

impl Default for ImportOptions {
    fn default() -> Self {
        Self {
            data: None,
            target: None,
            ignore: Vec::new(),
            classes: Vec::new(),
            tolerance: 1e-4,
            missing: None,
            scorecard: None,
        }
    }
}

impl ImportOptions {
    fn check(&self) -> Result<()> {
        let Some(scorecard) = &self.scorecard else { return Ok(()) };
        if matches!(scorecard.cutoffs, Some(Cutoffs::Rates { .. })) && self.data.is_none() {
            let error = Error::options("an approval rate needs applicants to be measured on");
            return Err(error.with_remedy(Remedy::ImportWithTable));
        }
        scorecard.check()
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

/// Converts LightGBM's text model, XGBoost's JSON or UBJSON model, or an ONNX classifier.
///
/// # Errors
/// If the file is damaged, holds something that Scorelet cannot represent, or does not fit the options.
pub fn import(foreign: &[u8], options: &ImportOptions) -> Result<Imported> {
    options.check()?;
    let mut classifier = Classifier::read(foreign)?;
    classifier.missing = missing_value(classifier.missing, options.missing)?;
    let mut warnings: Vec<Warning> = classifier.warnings.iter().map(Warning::new).collect();
    let data = options.data.as_ref().map(Source::repeatable).transpose()?;
    let names = Names::settle(&mut classifier, data.as_ref(), options, &mut warnings)?;

    let rows = match &data {
        Some(data) => {
            let rows = read_profiled_rows(data, &mut classifier)?;
            warnings.extend(checks::check_rounding(classifier.inputs(), data)?);
            warnings.extend(checks::mostly_unknown_categories(&classifier.fields()?, &rows));
            rows
        }
        None => {
            warnings.extend(checks::long_numbers(classifier.inputs()));
            classifier.synthetic_rows()?
        }
    };
    let has_real_rows = data.is_some();
    let fields = classifier.fields()?;
    let typical = has_real_rows.then(|| typical_values(&fields, &rows));

    let Converted { mut graph, error_bound } =
        classifier.to_graph(options.tolerance, typical.as_deref())?;
    graph.about.target = names.target;
    graph.classes = names.classes;
    graph.origin = Some(origin(foreign, options));
    if has_real_rows {
        checks::expect_only_common_gaps(&mut graph.fields, &rows);
    }
    if let Some(scorecard) = &options.scorecard {
        graph.about.positive = Some(one_of_two(&graph.classes, &scorecard.bad, "bad")?);
        warnings.extend((scorecard.cutoffs.is_some() && !has_real_rows).then(checks::no_ranges));
    }
    warnings.extend(summarize_rows(&mut graph, rows, has_real_rows, options.scorecard.as_ref())?);
    warnings.extend(checks::unsaved_missing_value(&classifier, &graph.fields));
    Ok(Imported { file: graph.write()?, error_bound, warnings })
}

fn missing_value(saved: Option<f32>, given: Option<f32>) -> Result<Option<f32>> {
    match (saved, given) {
        (Some(saved), Some(given)) if saved != given => Err(Error::options(format!(
            "the file says that {saved} stands for a missing value, and not {given}"
        ))),
        _ => Ok(saved.or(given).filter(|value| !value.is_nan())),
    }
}

/// The table's first rows, one after another, as the model takes them. An input that turns out to
/// hold only 0 and 1, or their words, is given truth values.
fn read_profiled_rows(table: &Source, classifier: &mut Classifier) -> Result<Vec<f32>> {
    let mut fields = classifier.fields()?;
    for field in fields.iter_mut().filter(|field| field.categories().is_none()) {
        field.has_truth_values = true;
    }
    let prefix = Graph::new(fields).prefix();
    let pipeline = prefix.open()?;
    let runtime_fields = (0..).map_while(|index| pipeline.field(index)).collect();
    let rows = read_fields(runtime_fields, table, PROFILED_ROWS)?;
    for (index, input) in classifier.inputs_mut().iter_mut().enumerate() {
        let values = rows.iter().skip(index).step_by(pipeline.field_count());
        input.has_truth_values |= are_zero_or_one(values.copied());
    }
    Ok(rows)
}

/// An imported model's data is the file that it came from.
fn origin(foreign: &[u8], options: &ImportOptions) -> Origin {
    Origin {
        version: env!("CARGO_PKG_VERSION").into(),
        data_hash: hex::encode(&Sha256::digest(foreign)[..16]),
        options: import_options(options),
    }
}
