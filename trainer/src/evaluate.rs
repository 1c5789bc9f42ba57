//! Scores labelled rows and measures the result.

use crate::decisions::drift::DriftCounter;
use crate::decisions::groups::{Fate, Groups};
use crate::error::{Error, Result, Warning};
use crate::metrics::Metrics;
use crate::protocol::challenger;
use crate::samples::table::Words;
use crate::workflow::reading::{Input, Wanted, read_batches};
use rayon::prelude::*;
use scorelet_data::Source;
use scorelet_runtime::{Decision, Model, most_likely};
use serde::Serialize;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// What to measure beside the usual figures.
#[derive(Clone, Debug, Default)]
pub struct EvalOptions {
    /// Columns whose groups to compare.
    pub protected: Vec<String>,
    /// Whether to add drift and a challenger, as a report needs.
    pub for_report: bool,
}

/// What the cut-offs decided.
#[derive(Clone, Debug, Serialize)]
pub struct Decisions {
    /// The rows approved.
    pub approve: Decided,
    /// Those referred.
    pub refer: Decided,
    /// Those declined.
    pub decline: Decided,
    /// How many of the referred had a field unlike training's.
    pub unusual: usize,
}

/// The rows that got one decision.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Decided {
    /// How many.
    pub rows: usize,
    /// How many of them were bad.
    pub bad: usize,
}

impl Decisions {
    /// Each decision's name and rows.
    pub fn each(&self) -> [(&'static str, &Decided); 3] {
        [
            (Decision::Approve, &self.approve),
            (Decision::Refer, &self.refer),
            (Decision::Decline, &self.decline),
        ]
        .map(|(decision, rows)| (decision.name(), rows))
    }
}

/// The probabilities of some rows, scored on all cores.
pub(crate) fn score(model: &Model, rows: &[f32]) -> Result<Vec<f32>> {
    const CHUNK: usize = 1024;
    let (fields, classes) = (model.field_count(), model.class_count());
    let mut probabilities = vec![0.0; rows.len() / fields * classes];
    let chunks = rows.par_chunks(CHUNK * fields).zip(probabilities.par_chunks_mut(CHUNK * classes));
    let workspace = || vec![0; model.batch_workspace_bytes()];
    chunks.try_for_each_init(workspace, |workspace, (rows, output)| {
        model.score_batch(rows, fields, workspace, output)
    })?;
    Ok(probabilities)
}

/// A model's results on labelled rows, gathered a part at a time.
pub(crate) struct Tally<'a> {
    model: Model<'a>,
    pub labels: Vec<u16>,
    /// Each protected column's name and cells.
    pub protected: Vec<(String, Words)>,
    probabilities: Vec<f32>,
    /// Whether each row has a note.
    pub unusual: Vec<bool>,
    noted: BTreeMap<String, usize>,
    drift: Option<DriftCounter<'a>>,
    warnings: Vec<Warning>,
}

impl<'a> Tally<'a> {
    pub fn new(model: &Model<'a>, for_report: bool) -> Self {
        let drift = DriftCounter::new(model).ok().filter(|_| for_report);
        Self {
            model: *model,
            labels: Vec::new(),
            protected: Vec::new(),
            probabilities: Vec::new(),
            unusual: Vec::new(),
            noted: BTreeMap::new(),
            drift,
            warnings: Vec::new(),
        }
    }

    pub fn score(&mut self, rows: &[f32]) -> Result<()> {
        let (probabilities, width, first) =
            (score(&self.model, rows)?, self.model.field_count(), self.unusual.len());
        self.drift.iter_mut().try_for_each(|drift| drift.add_scored(rows, &probabilities))?;
        self.probabilities.extend(probabilities);
        self.unusual.resize(first + rows.len() / width, false);
        for field in self.model.fields() {
            let noted = rows
                .chunks_exact(width)
                .zip(&mut self.unusual[first..])
                .filter(|(row, _)| field.notes(row[field.index()]).any());
            let count = noted.map(|(_, unusual)| *unusual = true).count();
            if count > 0 {
                *self.noted.entry(field.name().to_owned()).or_default() += count;
            }
        }
        Ok(())
    }

    pub fn metrics(self) -> Metrics {
        let (names, policy): (Vec<&str>, _) = (self.model.classes().collect(), self.model.policy());
        let (positive, bad) = (
            self.model.about().positive.map(|class| class as usize),
            policy.map(|policy| policy.bad as usize),
        );
        let (mut decided, mut fates) = (<[Decided; 3]>::default(), Vec::new());
        for ((row, &label), &unusual) in
            self.probabilities.chunks_exact(names.len()).zip(&self.labels).zip(&self.unusual)
        {
            let (predicted, is_bad) = (most_likely(row), bad == Some(label.into()));
            let decision = policy.and_then(|policy| Decision::of(&policy, row, unusual));
            if let Some(decision) = decision {
                decided[decision as usize].rows += 1;
                decided[decision as usize].bad += usize::from(is_bad);
            }
            let lending = bad.map(|bad| {
                (
                    is_bad,
                    decision.map_or(predicted != bad, |decision| decision == Decision::Approve),
                )
            });
            fates.push(Fate {
                is_wrong: predicted != usize::from(label),
                is_positive: positive.map(|class| class == predicted),
                lending,
            });
        }
        let ([approve, refer, decline], unusual) =
            (decided, self.unusual.iter().filter(|unusual| **unusual).count());
        Metrics {
            noted: self.noted,
            warnings: self.warnings,
            decisions: (approve.rows + refer.rows + decline.rows > 0).then_some(Decisions {
                approve,
                refer,
                decline,
                unusual,
            }),
            groups: self
                .protected
                .iter()
                .map(|(column, words)| Groups::new(column, words, &fates))
                .collect(),
            drift: self.drift.and_then(|drift| drift.finish().ok()),
            ..Metrics::new(
                &self.probabilities,
                &self.labels,
                &names,
                [positive, bad.or(positive)],
                &[],
            )
        }
    }
}

/// Scores a table that has the model's target column, and measures the result. Rows with no label
/// are left out.
///
/// # Errors
/// If the table cannot be read or lacks a column, a row is faulty, or a label is not one of the
/// model's classes.
pub fn evaluate(model: &Model, source: &Source, options: &EvalOptions) -> Result<Metrics> {
    let (tally, rows) = tally(model, source, options)?;
    let challenger = options
        .for_report
        .then(|| challenger::cross_validated(model, rows, &tally.labels))
        .flatten();
    Ok(Metrics { challenger: challenger.map(Box::new), ..tally.metrics() })
}

/// Also gives the rows, if they are for a report.
pub(crate) fn tally<'a>(
    model: &Model<'a>,
    source: &Source,
    options: &EvalOptions,
) -> Result<(Tally<'a>, Vec<f32>)> {
    if model.is_text() {
        return Err(scorelet_runtime::ScoreError::WrongKind.into());
    }
    let classes: Vec<String> = model.classes().map(String::from).collect();
    let wanted = Wanted {
        target: Some((model.about().target, &classes)),
        protected: &options.protected,
        ..Wanted::inputs_of(model)
    };
    let mut tally = Tally::new(model, options.for_report);
    let mut rows = Vec::new();
    let reading = read_batches(&Input::Table(source.clone()), &wanted, |batch| {
        tally.labels.extend(batch.labels);
        tally.score(&batch.values)?;
        if options.for_report {
            rows.extend(batch.values);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    tally.protected = reading.protected;
    tally.warnings = reading.warnings;
    if tally.labels.is_empty() {
        return Err(Error::data(format!("{} has no row with a label", source.name())));
    }
    Ok((tally, rows))
}
