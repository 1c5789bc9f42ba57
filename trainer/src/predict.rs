//! Streams a table through a model, and writes its predictions.

use crate::error::{Error, Result};
use crate::predictor::{PredictOptions, Predictor};
use crate::table::{Block, Record, Records, Source};
use scorelet_runtime::Model;
use serde::Serialize;
use std::collections::VecDeque;
use std::io::Write;
use std::sync::mpsc;

/// About how much text one thread takes at a time.
const BLOCK_BYTES: usize = 1 << 18;
/// The most blocks between reading and writing, which bounds the memory on any number of cores.
const MAX_BLOCKS: usize = 32;
/// How many rows are scored at once: whole blocks of lanes, and few enough to stay in the cache.
const BATCH_ROWS: usize = 256;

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
    /// Each document that could not be read, with the cause.
    #[serde(skip)]
    pub failures: Vec<String>,
    /// What the reader passed over or assumed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Predicted {
    fn add(&mut self, later: Self) {
        self.rows += later.rows;
        self.failed += later.failed;
        self.noted += later.noted;
        self.first_failure = self.first_failure.take().or(later.first_failure);
    }
}

fn unwritable(cause: std::io::Error) -> Error {
    Error::io("cannot write the predictions", cause)
}

/// Writes a result for each row of a table, in order: the `keep` columns, `prediction`, `p_LABEL`
/// for each class, any `points`, `decision` and reasons, and `notes`. A row that cannot be scored gets only a note.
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

    // An empty row is an applicant with only gaps if the table holds nothing but the fields.
    let width = records.header.len();
    let empty_width = (width == model.field_count()).then_some(width);
    // Where the output is the wider, it is what fills the memory.
    let size = BLOCK_BYTES * width / width.max(4 * predictor.names.len());
    let most = MAX_BLOCKS.min(4 * rayon::current_num_threads());
    let score = |block| score_block(&predictor, block, empty_width);

    // This thread reads blocks and writes their results in order; the pool does all in between.
    let (mut summary, mut pending, mut has_more) = (Predicted::default(), VecDeque::new(), true);
    rayon::in_place_scope(|scope| {
        loop {
            while has_more && pending.len() < most {
                let block = records.read_block(size)?;
                has_more = block.is_some();
                let Some(block) = block else { break };
                let ((sender, receiver), score) = (mpsc::sync_channel(1), &score);
                // Nobody listens once there has been an error.
                scope.spawn(move |_| drop(sender.send(score(block))));
                pending.push_back(receiver);
            }
            // A caller that is itself in the pool may be the only thread to do the work.
            while rayon::yield_now() == Some(rayon::Yield::Executed) {}
            let Some(Ok(scored)) = pending.pop_front().map(|next| next.recv()) else { break };
            let (lines, part) = scored?;
            let is_first = summary.rows == 0 && part.rows > 0;
            output
                .write_all(if is_first { format.first(&lines) } else { &lines })
                .map_err(unwritable)?;
            summary.add(part);
        }
        Ok::<_, Error>(())
    })?;
    summary.warnings = records.warnings();
    output.write_all(&format.end(&summary)).and_then(|()| output.flush()).map_err(unwritable)?;
    Ok(summary)
}

fn score_block(
    predictor: &Predictor,
    mut block: Block,
    empty_width: Option<usize>,
) -> Result<(Vec<u8>, Predicted)> {
    let (mut text, mut summary) = (Vec::new(), Predicted::default());
    let mut batch = vec![Record::default(); BATCH_ROWS];
    loop {
        let mut count = 0;
        while count < batch.len() && block.read(&mut batch[count]) {
            let record = &batch[count];
            count += usize::from(!record.is_blank() || Some(record.len()) == empty_width);
        }
        if count == 0 {
            return Ok((text, summary));
        }
        let (lines, part) = predictor.lines(&batch[..count])?;
        text.extend_from_slice(&lines);
        summary.add(part);
    }
}
