//! Scoring, and the self-test.

use crate::model::scorelet_model;
use crate::pointers::{apart, put, slice, slice_mut, span};
use crate::status::*;
use core::ffi::c_void;
use scorelet_runtime::{Model, ScoreError, most_likely};

#[inline(always)]
unsafe fn score(
    model: *const scorelet_model,
    (rows, rows_len): (*const f32, usize),
    (workspace, workspace_len): (*mut c_void, usize),
    (output, output_len): (*mut f32, usize),
    call: impl FnOnce(&Model, &[f32], &mut [u8], &mut [f32]) -> core::result::Result<(), ScoreError>,
) -> scorelet_status {
    status(|| {
        let workspace = workspace.cast::<u8>();
        let read = span(rows, rows_len)?;
        let scratch = span(workspace, workspace_len)?;
        let written = span(output, output_len)?;
        // SAFETY: the header's contract.
        let model = unsafe { scorelet_model::get(model) }?;
        apart(&read, &scratch).and(apart(&read, &written)).and(apart(&scratch, &written))?;
        // SAFETY: the header's contract, and the three do not overlap.
        unsafe {
            call(
                model,
                slice(rows, rows_len)?,
                slice_mut(workspace, workspace_len)?,
                slice_mut(output, output_len)?,
            )
        }
        .map_err(of_scoring)
    })
}

/// Scores one row of `field_count` values into `class_count` probabilities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_score(
    model: *const scorelet_model,
    row: *const f32,
    row_len: usize,
    workspace: *mut c_void,
    workspace_len: usize,
    probabilities: *mut f32,
    probabilities_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        score(
            model,
            (row, row_len),
            (workspace, workspace_len),
            (probabilities, probabilities_len),
            |model, row, workspace, output| model.score(row, workspace, output),
        )
    }
}

/// Scores rows that start `stride` floats apart, and writes `class_count` probabilities for each.
/// `rows_len` counts floats, not rows; the last row may stop at its last field.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_score_batch(
    model: *const scorelet_model,
    rows: *const f32,
    rows_len: usize,
    stride: usize,
    workspace: *mut c_void,
    workspace_len: usize,
    probabilities: *mut f32,
    probabilities_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        score(
            model,
            (rows, rows_len),
            (workspace, workspace_len),
            (probabilities, probabilities_len),
            |model, rows, workspace, output| model.score_batch(rows, stride, workspace, output),
        )
    }
}

/// Gives the predicted class: the one with the highest probability, or the first of several.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_most_likely(
    probabilities: *const f32,
    probabilities_len: usize,
    index: *mut usize,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        put(index, || match slice(probabilities, probabilities_len)? {
            [] => Err(SCORELET_BAD_LENGTH),
            probabilities => Ok(most_likely(probabilities)),
        })
    }
}

/// Checks the processor's float mode, then scores the synthetic rows that the model carries and
/// compares their bits with the trainer's. Call it from the task that will score. It overwrites `row`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_self_test(
    model: *const scorelet_model,
    row: *mut f32,
    row_len: usize,
    workspace: *mut c_void,
    workspace_len: usize,
) -> scorelet_status {
    status(|| {
        let workspace = workspace.cast::<u8>();
        apart(&span(row, row_len)?, &span(workspace, workspace_len)?)?;
        // SAFETY: the header's contract, and the two do not overlap.
        unsafe {
            scorelet_model::get(model)?
                .self_test(slice_mut(row, row_len)?, slice_mut(workspace, workspace_len)?)
        }
        .map_err(of_scoring)
    })
}
