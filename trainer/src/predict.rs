//! Streams a table through a model, and writes its predictions.

use crate::error::{Error, Result};
use crate::predictor::{PredictOptions, Predictor};
use crate::table::{Record, Records, Source};
use rayon::prelude::*;
use scorelet_runtime::Model;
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
    options: &PredictOptions,
    mut output: impl Write,
) -> Result<Predicted> {
    let mut records = Records::open(source)?;
    let (predictor, format) = (Predictor::new(model, &records, options)?, options.format);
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
