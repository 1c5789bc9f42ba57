//! Streams a table or documents through a model, and writes the predictions.

mod results;
mod scores;

use super::reading::{Input, no_profile, text_column};
use crate::error::{Error, Remedy, Result, Warning};
use results::ResultColumns;
use scorelet_data::{
    Column, DocumentBatch, Encoded, Format, Frame, Inputs, Selection, Source, Strings, Values,
    Writer,
};
use scorelet_runtime::{Field, Model, ScoreError};
use scores::{Outcome, Scorer, Scores};
use serde::Serialize;
use std::io::Write;
use std::ops::ControlFlow;

const MAX_REASONS: usize = 1_000;

/// What [`predict`] writes.
#[derive(Clone, Debug, Default)]
pub struct PredictOptions {
    /// Columns to copy to the output.
    pub keep: Vec<String>,
    /// How many reasons to give for each row.
    pub reasons: usize,
    /// CSV, JSON or Parquet.
    pub format: Format,
}

/// What [`predict`] did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Predicted {
    /// The rows written.
    pub rows: usize,
    /// Those of them that could not be scored.
    pub failed: usize,
    /// Those that were scored with a note.
    pub noted: usize,
    /// The place and cause of the first failure.
    pub first_failure: Option<String>,
    /// The change of options that would mend the first failure.
    #[serde(skip)]
    pub remedy: Option<Remedy>,
    /// Each document that could not be read, with the cause.
    #[serde(skip)]
    pub failures: Vec<String>,
    /// What the reader passed over or assumed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
}

impl Predicted {
    fn of_batch(batch: &DocumentBatch, scores: &Scores) -> Self {
        let frame = &batch.frame;
        let is_noted = |outcome: &&Outcome| match outcome {
            Outcome::Scored(notes) => notes.any(),
            Outcome::Other => true,
            Outcome::Failed => false,
        };
        let mut summary = Self {
            rows: frame.rows(),
            failed: frame.faults.len(),
            noted: scores.outcomes.iter().filter(is_noted).count(),
            ..Self::default()
        };
        let Some(first) = frame.faults.first() else { return summary };
        summary.remedy = first.error.remedy.map(Remedy::Reading);
        if batch.texts.is_empty() {
            summary.first_failure =
                Some(format!("{}: {}", frame.place(first.row), first.error.message));
        } else {
            summary.failures = frame.faults.iter().map(|fault| batch.failure(fault)).collect();
            summary.first_failure = Some(batch.failure(first));
        }
        summary
    }

    fn add(&mut self, later: Self) {
        self.rows += later.rows;
        self.failed += later.failed;
        self.noted += later.noted;
        self.failures.extend(later.failures);
        if self.first_failure.is_none() {
            self.first_failure = later.first_failure;
            self.remedy = later.remedy;
        }
    }
}

/// Writes a result for each row of a table, in order: the `keep` columns, `prediction`, `p_LABEL`
/// for each class, any `points`, `decision` and reasons, and `notes`. A row that cannot be scored
/// gets only a note.
///
/// # Errors
/// If the table cannot be read or lacks a column, or `output` cannot be written.
pub fn predict(
    model: &Model,
    source: &Source,
    options: &PredictOptions,
    mut output: impl Write,
) -> Result<Predicted> {
    if model.is_text() {
        return Err(ScoreError::WrongKind.into());
    }
    predict_input(model, &Input::Table(source.clone()), options, &mut output)
}

/// Writes a result for each document, in order, as [`predict`] does for rows. Files and URLs are
/// named under `document`. One that is "other" gets only a note, and is no failure.
///
/// # Errors
/// If a table cannot be read or lacks a column, or `output` cannot be written.
pub fn predict_documents(
    model: &Model,
    inputs: &Inputs,
    options: &PredictOptions,
    mut output: impl Write,
) -> Result<Predicted> {
    text_column(model)?;
    predict_input(model, &Input::Documents(inputs.clone()), options, &mut output)
}

/// Does what [`predict`] or [`predict_documents`] does, whichever suits the input.
///
/// # Errors
/// As for those.
pub fn predict_input(
    model: &Model,
    input: &Input,
    options: &PredictOptions,
    output: &mut dyn Write,
) -> Result<Predicted> {
    let predictor = Predictor::new(model, input, options)?;
    let fields: Vec<Field> = model.fields().collect();
    let names: Vec<&str> =
        fields.iter().map(Field::name).chain(options.keep.iter().map(String::as_str)).collect();
    let mut writer = Writer::new(options.format, output);
    let mut summary = Predicted::default();
    let warnings = input.for_each(
        &names,
        &fields,
        model.text_names().next(),
        |selection, table_width| predictor.selection(selection, table_width),
        |batch| predictor.predict(batch),
        |(results, part)| {
            writer.write(results)?;
            summary.add(part);
            Ok(ControlFlow::Continue(()))
        },
    )?;
    if summary.rows == 0 {
        writer.write(predictor.no_results()?)?;
    }
    summary.warnings = warnings;
    writer.finish(&summary)?;
    Ok(summary)
}

/// Turns batches into results, on any thread.
struct Predictor<'a> {
    model: &'a Model<'a>,
    options: &'a PredictOptions,
    scorer: Scorer<'a>,
    results: ResultColumns<'a>,
    /// Whether the rows are files or URLs, whose names stand in place of kept columns.
    names_documents: bool,
}

impl<'a> Predictor<'a> {
    fn new(model: &'a Model<'a>, input: &Input, options: &'a PredictOptions) -> Result<Self> {
        let names_documents = input.source().is_none();
        if options.reasons > MAX_REASONS {
            return Err(Error::options(format!("a row gets at most {MAX_REASONS} reasons")));
        } else if options.reasons > 0 && model.reason_orders() == 0 {
            return Err(no_profile(model));
        } else if names_documents && !options.keep.is_empty() {
            let message = "only a table has columns to keep, and these documents are not in one";
            return Err(Error::options(message).with_remedy(Remedy::KeepNoColumn));
        }
        let results = ResultColumns::new(model, options.reasons);
        Ok(Self { model, options, scorer: Scorer::new(model), results, names_documents })
    }

    fn selection(&self, selection: Selection, table_width: usize) -> Selection {
        let output_width = self.options.keep.len() + self.results.count();
        Selection {
            // An empty row is an applicant with only missing values if the table holds nothing but
            // the fields.
            keeps_empty_rows: table_width == self.model.field_count(),
            // Where the output is the wider, it is what fills the memory.
            batch_bytes: selection.batch_bytes * table_width / table_width.max(4 * output_width),
            ..selection
        }
    }

    fn predict(&self, mut batch: DocumentBatch) -> Result<(Encoded, Predicted)> {
        let scores = self.scorer.score(&mut batch)?;
        let summary = Predicted::of_batch(&batch, &scores);
        let kept = self.kept_columns(batch.frame);
        Ok((self.options.format.encode(self.results.frame(kept, scores)?), summary))
    }

    /// The columns of the output with no rows in them.
    fn no_results(&self) -> Result<Encoded> {
        let empty = |name: &String| Column::new(name.as_str(), Values::Text(Strings::default()));
        let mut kept: Vec<Column> = self.options.keep.iter().map(empty).collect();
        if self.names_documents {
            kept = self.kept_columns(Frame::new(Vec::new()));
        }
        Ok(self.options.format.encode(self.results.frame(kept, Scores::default())?))
    }

    fn kept_columns(&self, mut frame: Frame) -> Vec<Column> {
        if self.names_documents {
            let names = (0..frame.rows()).map(|row| frame.place(row)).collect();
            return vec![Column::new("document", Values::Text(names))];
        }
        let mut kept = frame.columns.split_off(self.model.field_count());
        // In CSV and JSON a kept cell is text, whatever form its table had.
        for column in &mut kept {
            let is_like_a_result =
                matches!(column.values, Values::Float32(_) | Values::Category { .. });
            if self.options.format != Format::Parquet && is_like_a_result {
                column.values =
                    Values::Text((0..column.len()).map(|row| column.raw_text(row)).collect());
            }
        }
        kept
    }
}
