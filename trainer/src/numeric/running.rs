//! Runs many rows through the runtime's stages, on all cores.

use rayon::prelude::*;
use scorelet_runtime::{Block, Model, Pipeline, ScoreError};
use std::borrow::Cow;

/// How many rows one thread takes at a time.
const CHUNK_ROWS: usize = 1024;

/// Runs `count` rows, and returns the last `width` of the values that `pick` finds for each, row by
/// row. `rows` gives the fields of a range of them.
pub(crate) fn last_values<'r, T: Copy + Default + Send>(
    pipeline: &Pipeline,
    count: usize,
    rows: impl Fn(std::ops::Range<usize>) -> Cow<'r, [f32]> + Sync,
    width: usize,
    pick: impl for<'b> Fn(&Block<'b>) -> &'b [T] + Sync,
) -> Vec<T> {
    let mut output = vec![T::default(); count * width];
    let new_workspace = || vec![0; pipeline.batch_workspace_bytes()];
    let run_chunk = |workspace: &mut Vec<u8>, (chunk, output): (usize, &mut [T])| {
        let first = chunk * CHUNK_ROWS;
        let count = output.len() / width;
        let mut copy_block = |block: Block| {
            let values = pick(&block);
            let values = &values[values.len() - width * block.lanes..];
            for (lane, row) in block.rows.clone().enumerate() {
                let columns = values.chunks_exact(block.lanes);
                for (output, column) in output[row * width..][..width].iter_mut().zip(columns) {
                    *output = column[lane];
                }
            }
        };
        let rows = rows(first..first + count);
        pipeline
            .run(&rows, pipeline.field_count(), count, workspace, &mut copy_block)
            .expect("the rows and the workspace were made for this pipeline");
    };
    output.par_chunks_mut(CHUNK_ROWS * width).enumerate().for_each_init(new_workspace, run_chunk);
    output
}

/// The last `width` floats that the stages write for each of `rows`.
pub(crate) fn last_floats(pipeline: &Pipeline, rows: &[f32], width: usize) -> Vec<f32> {
    let fields = pipeline.field_count();
    let some_rows =
        |range: std::ops::Range<usize>| rows[range.start * fields..range.end * fields].into();
    last_values(pipeline, rows.len() / fields, some_rows, width, |block| block.floats)
}

/// A finished model's probabilities for some rows.
pub(crate) fn score(model: &Model, rows: &[f32]) -> Result<Vec<f32>, ScoreError> {
    let fields = model.field_count();
    let classes = model.class_count();
    let mut probabilities = vec![0.0; rows.len() / fields * classes];
    let outputs = probabilities.par_chunks_mut(CHUNK_ROWS * classes);
    rows.par_chunks(CHUNK_ROWS * fields).zip(outputs).try_for_each_init(
        || vec![0; model.batch_workspace_bytes()],
        |workspace, (rows, output)| model.score_batch(rows, fields, workspace, output),
    )?;
    Ok(probabilities)
}
