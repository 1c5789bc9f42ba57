//! `scorelet bench`.

use crate::files::ModelFile;
use crate::print::Printer;
use crate::reading::Applying;
use anyhow::{Context, Result};
use scorelet_runtime::{Level, Model, ScoreError};
use scorelet_trainer::{Input, Text, read_rows, read_texts};
use std::fmt;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Enough different rows that the branch predictor cannot learn them.
const ROWS: usize = 16_384;
const DURATION: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Bench {
    /// The model file
    model: PathBuf,
    /// A table with the model's inputs, or a folder of documents
    data: PathBuf,
    /// The kernels to time, such as avx2 or scalar [default: the best here]
    #[arg(long, value_name = "NAME")]
    level: Option<String>,
    #[command(flatten)]
    applying: Applying,
}

/// Median nanoseconds per row, from parsed fields or plain text to probabilities.
#[derive(serde::Serialize)]
pub struct Timing {
    level: &'static str,
    timed_rows: usize,
    pub single_ns: f64,
    pub batch_ns: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes_per_second: Option<f64>,
}

fn median_ns(rows: usize, mut pass: impl FnMut() -> Result<(), ScoreError>) -> Result<f64> {
    // A short table is passed over many times between readings of the clock.
    let repeats = (1024 / rows).max(1);
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || start.elapsed() < DURATION {
        let before = Instant::now();
        (0..repeats).try_for_each(|_| pass())?;
        times.push(before.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_nanos() as f64 / (rows * repeats) as f64)
}

impl Timing {
    pub fn of_rows(model: &Model, rows: &[f32]) -> Result<Self> {
        let (fields, classes) = (model.field_count(), model.class_count());
        let timed_rows = rows.len() / fields;
        let (mut workspace, mut output) =
            (vec![0; model.batch_workspace_bytes()], vec![0.0; timed_rows * classes]);
        let single_ns = median_ns(timed_rows, || {
            rows.chunks_exact(fields).try_for_each(|row| {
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

    /// Documents have no batches, so both figures are the same.
    pub fn of_documents(model: &Model, texts: &[Text]) -> Result<Self> {
        let (mut workspace, mut output) =
            (vec![0; model.workspace_bytes()], vec![0.0; model.class_count()]);
        let single_ns = median_ns(texts.len(), || {
            texts.iter().try_for_each(|text| {
                let mut document = model.document(&mut workspace)?;
                document.feed_title(black_box(text.title.as_bytes()));
                document.feed(black_box(text.body.as_bytes()));
                document.finish(black_box(&mut output)).map(drop)
            })
        })?;
        let bytes = texts.iter().map(|text| text.title.len() + text.body.len()).sum::<usize>()
            as f64
            / texts.len() as f64;
        Ok(Self {
            level: model.level().name(),
            timed_rows: texts.len(),
            single_ns,
            batch_ns: single_ns,
            bytes_per_second: Some(1e9 * bytes / single_ns),
        })
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { level, timed_rows, single_ns, batch_ns, bytes_per_second } = self;
        if let Some(rate) = bytes_per_second {
            return write!(
                f,
                "Classifying takes {single_ns:.0} ns a document, or {:.0} MB of text a second ({level}, one thread, {timed_rows} documents).",
                rate / 1e6
            );
        }
        write!(
            f,
            "Scoring takes {single_ns:.0} ns a row alone and {batch_ns:.1} ns in a batch ({level}, one thread, {timed_rows} rows)."
        )
    }
}

impl Bench {
    pub fn run(self, printer: Printer) -> Result<()> {
        let file = ModelFile::read(&self.model)?;
        let mut model = file.open()?;
        if let Some(name) = self.level {
            let known = Level::available().map(Level::name).collect::<Vec<_>>().join(", ");
            let level = Level::available().find(|level| level.name() == name);
            model = model.with_level(level.with_context(|| {
                format!("this processor has no level {name:?}\n  help: it has {known}")
            })?);
        }
        let timing = match self.applying.data(&model, &[self.data])? {
            Input::Table(table) => Timing::of_rows(&model, &read_rows(&model, &table, ROWS)?)?,
            Input::Documents(documents) => {
                Timing::of_documents(&model, &read_texts(&model, &documents, ROWS)?)?
            }
        };
        printer.result(&timing, || vec![timing.to_string()])
    }
}
