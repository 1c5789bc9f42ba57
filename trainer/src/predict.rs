//! Streams a table through a model, and writes its predictions.

use crate::applicants::{Applicants, score};
use crate::error::{Error, Result, quoted};
use crate::output::{Cell, Format};
use crate::table::{Record, Records, Source};
use rayon::prelude::*;
use scorelet_runtime::{Model, most_likely};
use serde::Serialize;
use std::io::Write;

/// About how many cells one thread takes at a time.
const CELLS_PER_CHUNK: usize = 1 << 14;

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
}

struct Predictor<'a> {
    model: &'a Model<'a>,
    applicants: Applicants<'a>,
    labels: Vec<&'a str>,
    kept: Vec<usize>,
    /// The output's columns.
    names: Vec<String>,
    format: Format,
    source: &'a str,
}

impl Predictor<'_> {
    fn notes(&self, record: &Record, row: &[f32]) -> String {
        let mut notes = Vec::new();
        for ((field, column), &value) in self.applicants.fields.iter().zip(row) {
            let found = field.notes(value);
            if found.unexpected_gap {
                notes.push(format!("{}: unexpected gap", field.name()));
            } else if found.unknown_category {
                notes.push(format!(
                    "{}: unknown category {}",
                    field.name(),
                    quoted(record.cell(*column))
                ));
            }
        }
        notes.join("; ")
    }

    /// The output for some records.
    fn lines(&self, records: &[Record]) -> Result<(Vec<u8>, Predicted)> {
        let width = self.model.field_count();
        let mut rows = vec![0.0; records.len() * width];
        let parse = |(record, row): (&Record, &mut [f32])| {
            record.fault.clone().or_else(|| self.applicants.parse(record, row).err())
        };
        let faults: Vec<Option<String>> =
            records.iter().zip(rows.chunks_exact_mut(width)).map(parse).collect();
        let probabilities = score(self.model, &rows)?;

        let (mut summary, mut text) =
            (Predicted { rows: records.len(), ..Predicted::default() }, Vec::new());
        let scored = rows.chunks_exact(width).zip(probabilities.chunks_exact(self.labels.len()));
        for ((record, fault), (row, probabilities)) in records.iter().zip(faults).zip(scored) {
            let notes = fault.as_ref().map_or_else(
                || self.notes(record, row),
                |fault| format!("line {}: {fault}", record.line),
            );
            let scored = |cell| if fault.is_some() { Cell::Empty } else { cell };
            let kept = self.kept.iter().map(|&column| Cell::Text(record.raw_cell(column)));
            let prediction = Cell::Text(self.labels[most_likely(probabilities)]);
            let results = std::iter::once(prediction)
                .chain(probabilities.iter().copied().map(Cell::Number))
                .map(scored);
            self.format.write_row(
                &self.names,
                kept.chain(results).chain([Cell::Text(&notes)]),
                &mut text,
            );
            summary.noted += usize::from(fault.is_none() && !notes.is_empty());
            if fault.is_some() {
                summary.failed += 1;
                summary.first_failure.get_or_insert_with(|| format!("{}, {notes}", self.source));
            }
        }
        Ok((text, summary))
    }
}

fn unwritable(cause: std::io::Error) -> Error {
    Error::io("cannot write the predictions", cause)
}

/// Writes a result for each row of a table, in order: the `keep` columns, `prediction`, `p_LABEL`
/// for each class, and `notes`. A row that cannot be scored gets only a note.
///
/// # Errors
/// If the table cannot be read or lacks a column, or `output` cannot be written.
pub fn predict(
    model: &Model,
    source: &Source,
    keep: &[String],
    format: Format,
    mut output: impl Write,
) -> Result<Predicted> {
    let mut records = Records::open(source)?;
    let kept: Vec<usize> = keep.iter().map(|name| records.column(name)).collect::<Result<_>>()?;
    let results = std::iter::once("prediction".into())
        .chain(model.classes().map(|label| format!("p_{label}")))
        .chain(["notes".into()]);
    let mut names: Vec<String> = results.collect();
    for &column in kept.iter().rev() {
        // An input column named like a result must not hide it.
        let mut name = records.header[column].clone();
        while names.contains(&name) {
            name.insert_str(0, "input_");
        }
        names.insert(0, name);
    }
    let applicants = Applicants::new(model, &records)?;
    let predictor = Predictor {
        model,
        applicants,
        labels: model.classes().collect(),
        kept,
        names,
        format,
        source: source.name(),
    };
    output.write_all(&format.start(&predictor.names)).map_err(unwritable)?;

    // One batch is read while the one before it is parsed, scored and formatted.
    let chunk = (CELLS_PER_CHUNK / records.header.len()).next_multiple_of(64).max(64);
    let batch = || {
        std::iter::repeat_with(Record::default)
            .take(4 * chunk * rayon::current_num_threads())
            .collect::<Vec<_>>()
    };
    let (mut current, mut next, width) = (batch(), batch(), model.field_count());
    let mut summary = Predicted::default();
    let mut count = read_batch(&mut records, width, &mut current)?;
    while count > 0 {
        let mut chunks = Ok(Vec::new());
        count = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                chunks =
                    current[..count].par_chunks(chunk).map(|chunk| predictor.lines(chunk)).collect()
            });
            read_batch(&mut records, width, &mut next)
        })?;
        for (lines, part) in chunks? {
            output
                .write_all(if summary.rows == 0 { format.first(&lines) } else { &lines })
                .map_err(unwritable)?;
            summary.rows += part.rows;
            summary.failed += part.failed;
            summary.noted += part.noted;
            summary.first_failure = summary.first_failure.or(part.first_failure);
        }
        std::mem::swap(&mut current, &mut next);
    }
    output.write_all(&format.end(&summary)).and_then(|()| output.flush()).map_err(unwritable)?;
    Ok(summary)
}

fn read_batch(records: &mut Records, fields: usize, batch: &mut [Record]) -> Result<usize> {
    let mut count = 0;
    while count < batch.len() && records.read(&mut batch[count])? {
        // An empty row is an applicant with only gaps if the table holds nothing but the fields.
        count += usize::from(
            !batch[count].is_blank()
                || (batch[count].len() == fields && records.header.len() == fields),
        );
    }
    Ok(count)
}
