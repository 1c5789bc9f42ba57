//! Times the runtime on this machine, on one thread.

use super::reading::{Input, read_rows, read_texts};
use super::train::Trained;
use crate::error::Result;
use scorelet_data::Text;
use scorelet_runtime::{Model, ScoreError};
use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// Enough different rows that the branch predictor cannot learn them.
const TIMED_ROWS: usize = 16_384;
/// Each figure is measured for at least this long, in at least this many passes.
const LEAST_DURATION: Duration = Duration::from_millis(250);
const LEAST_PASSES: usize = 3;
/// At least about this many rows are scored between two readings of the clock.
const ROWS_PER_READING: usize = 1_024;

/// Median nanoseconds per row, from parsed fields or plain text to probabilities.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Timing {
    /// The instruction set that was used.
    pub level: &'static str,
    /// How many different rows or documents were scored.
    pub timed_rows: usize,
    /// For a row alone.
    pub single_ns: f64,
    /// For a row in a batch. Documents have no batches, so for them both figures are the same.
    pub batch_ns: f64,
    /// For documents, the plain text that is classified in a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_per_second: Option<f64>,
}

/// The median time that `pass` takes for each of its `rows`.
fn median_ns(
    rows: usize,
    mut pass: impl FnMut() -> std::result::Result<(), ScoreError>,
) -> Result<f64> {
    let repeats = (ROWS_PER_READING / rows).max(1);
    let start = Instant::now();
    let mut times = Vec::new();
    while times.len() < LEAST_PASSES || start.elapsed() < LEAST_DURATION {
        let before = Instant::now();
        (0..repeats).try_for_each(|_| pass())?;
        times.push(before.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_nanos() as f64 / (rows * repeats) as f64)
}

impl Timing {
    /// Times a model on the first 16,384 rows or documents of `input`.
    ///
    /// # Errors
    /// If those cannot be read, or there are none.
    pub fn of_input(model: &Model, input: &Input) -> Result<Self> {
        match input {
            Input::Table(table) => Self::of_rows(model, &read_rows(model, table, TIMED_ROWS)?),
            Input::Documents(documents) => {
                Self::of_documents(model, &read_texts(model, documents, TIMED_ROWS)?)
            }
        }
    }

    /// Times a model on some of its own training rows or documents.
    ///
    /// # Errors
    /// If its file does not open.
    pub fn of_trained(trained: &Trained) -> Result<Self> {
        let model = Model::open(&trained.file)?;
        if model.is_text() {
            Self::of_documents(&model, &trained.texts)
        } else {
            Self::of_rows(&model, &trained.rows)
        }
    }

    fn of_rows(model: &Model, rows: &[f32]) -> Result<Self> {
        let fields = model.field_count();
        let classes = model.class_count();
        let timed_rows = rows.len() / fields;
        let mut workspace = vec![0; model.batch_workspace_bytes()];
        let mut output = vec![0.0; timed_rows * classes];
        let single_ns = median_ns(timed_rows, || {
            let mut rows = rows.chunks_exact(fields);
            rows.try_for_each(|row| {
                model.score(black_box(row), &mut workspace, black_box(&mut output[..classes]))
            })
        })?;
        let batch_ns = median_ns(timed_rows, || {
            model.score_batch(black_box(rows), fields, &mut workspace, black_box(&mut output))
        })?;
        Ok(Self {
            level: model.level().name(),
            timed_rows,
            single_ns,
            batch_ns,
            bytes_per_second: None,
        })
    }

    fn of_documents(model: &Model, texts: &[Text]) -> Result<Self> {
        let mut workspace = vec![0; model.workspace_bytes()];
        let mut output = vec![0.0; model.class_count()];
        let single_ns = median_ns(texts.len(), || {
            for text in texts {
                let mut document = model.document(&mut workspace)?;
                document.feed_title(black_box(text.title.as_bytes()));
                document.feed(black_box(text.body.as_bytes()));
                document.finish(black_box(&mut output))?;
            }
            Ok(())
        })?;
        let bytes: usize = texts.iter().map(|text| text.title.len() + text.body.len()).sum();
        let bytes_per_second = Some(1e9 * bytes as f64 / texts.len() as f64 / single_ns);
        Ok(Self {
            level: model.level().name(),
            timed_rows: texts.len(),
            single_ns,
            batch_ns: single_ns,
            bytes_per_second,
        })
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { level, timed_rows, single_ns, batch_ns, bytes_per_second } = self;
        match bytes_per_second {
            Some(rate) => {
                write!(
                    f,
                    "Classifying takes {single_ns:.0} ns a document, or {:.0} MB of text a second ",
                    rate / 1e6
                )?;
                write!(f, "({level}, one thread, {timed_rows} documents).")
            }
            None => {
                write!(
                    f,
                    "Scoring takes {single_ns:.0} ns a row alone and {batch_ns:.1} ns in a batch "
                )?;
                write!(f, "({level}, one thread, {timed_rows} rows).")
            }
        }
    }
}
