//! Classifies documents with the runtime: to write the predictions, or to measure them.

use super::inputs::{Inputs, failure};
use super::markup::Text;
use crate::error::{Error, Result, quoted};
use crate::evaluate::Classes;
use crate::metrics::Metrics;
use crate::output::Cell;
use crate::predict::Predicted;
use crate::predictor::{PredictOptions, column_names};
use scorelet_runtime::text::Known;
use scorelet_runtime::{Model, most_likely};
use std::io::Write;

pub(super) struct Classified {
    pub probabilities: Vec<f32>,
    pub known: Known,
}

impl Classified {
    /// The predicted class, unless the document is "other".
    pub fn class(&self) -> Option<usize> {
        (!self.known.is_other).then(|| most_likely(&self.probabilities))
    }
}

pub(super) fn classify(model: &Model, text: &Text) -> Result<Classified> {
    let (mut workspace, mut probabilities) =
        (vec![0; model.workspace_bytes()], vec![0.0; model.class_count()]);
    let mut document = model.document(&mut workspace)?;
    document.feed_title(text.title.as_bytes());
    document.feed(text.body.as_bytes());
    Ok(Classified { known: document.finish(&mut probabilities)?, probabilities })
}

/// The column that a model of documents was trained on.
///
/// # Errors
/// If it is a model of tables.
pub fn text_column<'a>(model: &Model<'a>) -> Result<&'a str> {
    model.text_names().next().ok_or_else(|| {
        Error::data("this needs a model of documents, and the model is one of tables")
    })
}

/// The first `most` documents that can be read.
///
/// # Errors
/// If a table cannot be read or lacks the text column, or there is no document.
pub fn read_texts(model: &Model, inputs: &Inputs, most: usize) -> Result<Vec<Text>> {
    let mut texts = Vec::new();
    inputs.each(text_column(model)?, &[], Ok, |item| {
        texts.extend(item.outcome.ok().filter(|_| texts.len() < most));
        Ok(())
    })?;
    if texts.is_empty() { Err(Error::data("there is no readable document")) } else { Ok(texts) }
}

/// Writes a result for each document, in order, as [`predict`](crate::predict) does for rows. Files
/// and URLs are named under `document`. One that is "other" gets only a note, and is no failure.
///
/// # Errors
/// If a table cannot be read or lacks a column, or `output` cannot be written.
pub fn predict_documents(
    model: &Model,
    inputs: &Inputs,
    options: &PredictOptions,
    mut output: impl Write,
) -> Result<Predicted> {
    if options.reasons > 0 {
        return Err(crate::decisions::drift::no_profile(model));
    } else if !(inputs.is_table() || options.keep.is_empty()) {
        return Err(Error::data(
            "--keep copies a table's column, and these documents are not in a table",
        ));
    }
    let kept = if inputs.is_table() { options.keep.clone() } else { vec!["document".into()] };
    let (names, format, labels) =
        (column_names(model, kept, 0), options.format, model.classes().collect::<Vec<_>>());
    let (mut summary, mut line) = (Predicted::default(), format.start(&names));
    let unwritable = |cause| Error::io("cannot write the predictions", cause);
    inputs.each(
        text_column(model)?,
        &options.keep,
        |text| classify(model, &text),
        |item| {
            let (class, note) = match &item.outcome {
                Ok(found @ Classified { known: Known { terms, share, is_other: true }, .. }) => (
                    found.class(),
                    format!(
                        "other: too few known terms ({terms}, from {:.0}% of the words)",
                        100.0 * share
                    ),
                ),
                Ok(found) => (found.class(), String::new()),
                Err(cause) => {
                    summary.failures.push(failure(&item.name, cause));
                    (None, cause.clone())
                }
            };
            let kept =
                if inputs.is_table() { &item.cells[..] } else { std::slice::from_ref(&item.name) };
            let probability = |index: usize| {
                class
                    .and(item.outcome.as_ref().ok())
                    .map_or(Cell::Empty, |found| Cell::Number(found.probabilities[index]))
            };
            let results = [class.map_or(Cell::Empty, |class| Cell::Text(labels[class]))]
                .into_iter()
                .chain((0..labels.len()).map(probability));
            let mut row = Vec::new();
            format.write_row(
                &names,
                kept.iter().map(|cell| Cell::Text(cell)).chain(results).chain([Cell::Text(&note)]),
                &mut row,
            );
            line.extend(if summary.rows == 0 { format.first(&row) } else { &row });
            (summary.rows, summary.noted) = (
                summary.rows + 1,
                summary.noted + usize::from(item.outcome.is_ok() && class.is_none()),
            );
            if line.len() > 1 << 15 {
                output.write_all(&std::mem::take(&mut line)).map_err(unwritable)
            } else {
                Ok(())
            }
        },
    )?;
    (summary.failed, summary.first_failure) =
        (summary.failures.len(), summary.failures.first().cloned());
    line.extend(format.end(&summary));
    output.write_all(&line).and_then(|()| output.flush()).map_err(unwritable)?;
    Ok(summary)
}

/// Classified documents with their true classes.
#[derive(Default)]
pub(super) struct Results {
    pub labelled: Vec<(u16, Classified)>,
    pub failures: Vec<String>,
}

impl Results {
    pub fn metrics(self, model: &Model) -> Metrics {
        let (labels, is_other): (Vec<u16>, Vec<bool>) =
            self.labelled.iter().map(|(label, found)| (*label, found.known.is_other)).unzip();
        let probabilities: Vec<f32> =
            self.labelled.into_iter().flat_map(|(_, found)| found.probabilities).collect();
        let (names, positive): (Vec<&str>, _) =
            (model.classes().collect(), model.about().positive.map(|class| class as usize));
        Metrics {
            failures: self.failures,
            ..Metrics::new(&probabilities, &labels, &names, [positive; 2], &is_other)
        }
    }
}

/// Measures a model on a table with its target column, or on a folder with a subfolder per class.
///
/// # Errors
/// If a table cannot be read or lacks a column, or a label is not one of the model's classes.
pub fn evaluate_documents(model: &Model, inputs: &Inputs) -> Result<Metrics> {
    let (classes, mut results) = (Classes::new(model), Results::default());
    inputs.each(
        text_column(model)?,
        &[model.about().target.into()],
        |text| classify(model, &text),
        |item| {
            let label = item.cells.first().map_or("", String::as_str);
            let unknown = || {
                Error::data(format!(
                    "{}: the label {} is not one that the model knows",
                    item.name,
                    quoted(label)
                ))
            };
            match item.outcome {
                Ok(found) => results
                    .labelled
                    .extend(classes.find(label, unknown)?.map(|class| (class, found))),
                Err(ref cause) => results.failures.push(failure(&item.name, cause)),
            }
            Ok(())
        },
    )?;
    if results.labelled.is_empty() {
        let help =
            "give a table with the target column, or a folder with a subfolder for each class";
        return Err(Error::data("there is no readable document with a label")
            .help(results.failures.first().map_or(help, String::as_str)));
    }
    Ok(results.metrics(model))
}
