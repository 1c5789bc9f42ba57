//! Measures a finished model on labelled rows or documents.

use super::reading::{CustomerColumn, Input, Reading, Wanted, read_batches};
use super::scored::Scored;
use crate::checks::audit;
use crate::checks::metrics::{ClassRoles, Metrics};
use crate::engines::Control;
use crate::error::{Error, Result};
use crate::learners::Job;
use crate::numeric::{Seed, Stream};
use crate::samples::table::GroupBy;
use crate::samples::{Sample, TrainingSet};
use crate::selection::challenger::best_additive;
use rustc_hash::FxHashSet;
use scorelet_data::{Inputs, Source};
use scorelet_graph::Graph;
use scorelet_runtime::{Model, ScoreError};
use std::ops::ControlFlow;

/// The folds in which a challenger is cross-validated.
const CHALLENGER_FOLDS: usize = 5;

/// What to measure beside the usual figures.
#[derive(Clone, Debug, Default)]
pub struct EvalOptions {
    /// Columns whose groups to compare.
    pub protected: Vec<String>,
    /// A column that says how much each row counts.
    pub weight: Option<String>,
    /// Whose each row is, so that intervals and tests count customers and not rows. By default that
    /// is any column with many values under a name like `customer_id`.
    pub group: GroupBy,
    /// The positive class's share of the population, to which the rows are reweighted.
    pub base_rate: Option<f64>,
    /// Whether to add drift and a challenger, as a report needs.
    pub for_report: bool,
}

impl EvalOptions {
    /// `inputs`, with the target and the columns that these options name.
    pub(super) fn wanted<'a>(
        &'a self,
        inputs: Wanted<'a>,
        target: &'a str,
        classes: &'a [String],
    ) -> Wanted<'a> {
        Wanted {
            target: Some((target, classes)),
            weight: self.weight.as_deref(),
            group: match &self.group {
                GroupBy::Column(name) => Some(name),
                GroupBy::Auto | GroupBy::None => None,
            },
            protected: &self.protected,
            ..inputs
        }
    }
}

/// Refuses a base rate that is no share, or that has no positive class to be of.
pub(super) fn check_base_rate(rate: Option<f64>, classes: usize) -> Result<()> {
    match rate {
        Some(rate) if !(rate > 0.0 && rate < 1.0) => {
            Err(Error::options("the base rate must lie between 0 and 1")
                .help("write it as in 0.05 or 5%"))
        }
        Some(_) if classes != 2 => Err(Error::options("a base rate needs a target of two classes")),
        _ => Ok(()),
    }
}

/// Scores a table that has the model's target column, and measures the result. Rows with no label
/// are left out.
///
/// # Errors
/// Those of [`evaluate_input`].
pub fn evaluate(model: &Model, source: &Source, options: &EvalOptions) -> Result<Metrics> {
    if model.is_text() {
        return Err(ScoreError::WrongKind.into());
    }
    evaluate_input(model, &Input::Table(source.clone()), options)
}

/// Measures a model of documents on a table with its target column, or on a folder with a subfolder per class.
///
/// # Errors
/// Those of [`evaluate_input`].
pub fn evaluate_documents(model: &Model, inputs: &Inputs) -> Result<Metrics> {
    super::reading::text_column(model)?;
    evaluate_input(model, &Input::Documents(inputs.clone()), &EvalOptions::default())
}

/// Measures any model on its kind of input.
///
/// # Errors
/// If a table cannot be read or lacks a column, a row is faulty, or a label is not one of the
/// model's classes.
pub fn evaluate_input(model: &Model, input: &Input, options: &EvalOptions) -> Result<Metrics> {
    check_base_rate(options.base_rate, model.class_count())?;
    let input = &input.repeatable()?;
    let inferred =
        if options.group == GroupBy::Auto { CustomerColumn::find(model, input)? } else { None };
    let group = inferred
        .as_ref()
        .map_or_else(|| options.group.clone(), |own| GroupBy::Column(own.name.clone()));
    let (mut scored, reading) =
        score_input(model, input, &EvalOptions { group, ..options.clone() })?;
    if inferred
        .is_some_and(|own| FxHashSet::from_iter(&scored.rows.customers).len() < own.least_values)
    {
        scored.rows.customers.clear();
    }
    let mut metrics = scored.metrics(reading);
    metrics.warnings.extend(audit::suspiciously_good(model, metrics.auc));
    let challenger =
        (options.for_report && !model.is_text()).then(|| challenger(model, scored)).flatten();
    Ok(Metrics { challenger: challenger.map(Box::new), ..metrics })
}

pub(super) fn score_input<'a>(
    model: &Model<'a>,
    input: &Input,
    options: &EvalOptions,
) -> Result<(Scored<'a>, Reading)> {
    let classes: Vec<String> = model.classes().map(Into::into).collect();
    let wanted = options.wanted(Wanted::inputs_of(model), model.about().target, &classes);
    let mut scored = Scored::new(model, options.base_rate, options.for_report);
    let reading = read_batches(input, &wanted, |rows| scored.add(rows).map(ControlFlow::Continue))?;
    check_any_label(input, &reading, !scored.rows.labels.is_empty())?;
    if !scored.rows.weights.is_empty() && scored.rows.weights.iter().all(|&weight| weight == 0.0) {
        return Err(Error::data(format!("every row of {} has a weight of 0", input.name())));
    }
    Ok((scored, reading))
}

pub(super) fn check_any_label(input: &Input, reading: &Reading, has_label: bool) -> Result<()> {
    match input {
        _ if has_label => Ok(()),
        Input::Table(_) => Err(Error::data(format!("{} has no row with a label", input.name()))),
        Input::Documents(_) => {
            let help =
                "give a table with the target column, or a folder with a subfolder for each class";
            let error = Error::data("there is no readable document with a label");
            Err(error.help(reading.failures.first().map_or(help, String::as_str)))
        }
    }
}

/// With no training rows at hand, the challenger is cross-validated on the scored ones.
fn challenger(model: &Model, scored: Scored) -> Option<Metrics> {
    let graph = Graph::of_model(model);
    let targets = scored.targets();
    let set = TrainingSet {
        weights: targets.weights().map(Into::into),
        groups: targets.groups().map(Into::into),
        labels: targets.labels.clone(),
        ..TrainingSet::unlabelled(&graph.fields, &graph.classes, scored.rows.values)
    };
    let rows = (0..targets.len() as u32).filter(|&row| targets.weight(row as usize) > 0.0);
    let folds = Sample::new(&set, rows.collect())
        .all_folds(CHALLENGER_FOLDS, Seed::FIXED.stream(Stream::ChallengerFolds));
    let (_, trial) = best_additive(&folds, &Job::new(Seed::FIXED, Control::NONE)).ok()??;
    let roles = ClassRoles {
        labels: &graph.classes,
        positive: graph.about.positive.map(|class| class as usize),
        bad: graph.policy.map(|policy| policy.bad as usize),
    };
    // In the rows' own order, the two models' results can be paired.
    let classes = targets.classes();
    let mut probabilities = vec![0.0; targets.len() * classes];
    let checked = set.objective().probabilities(&trial.logits);
    for (&row, own) in folds.checked.rows.iter().zip(checked.chunks_exact(classes)) {
        probabilities[row as usize * classes..][..classes].copy_from_slice(own);
    }
    Some(Metrics::new(&probabilities, &targets, roles, &[]))
}
