//! Scoring, and the self-test.

use crate::model::scorelet_model;
use crate::pointers::{apart, put, slice, slice_mut, span};
use crate::status::*;
use core::ffi::c_void;
use scorelet_runtime::{are_probabilities, most_likely};

/// Scores one row, or with a `stride` a batch. One copy serves both calls, which saves flash.
#[inline(never)]
unsafe fn score(
    model: *const scorelet_model,
    (rows, rows_len): (*const f32, usize),
    stride: Option<usize>,
    (workspace, workspace_len): (*mut c_void, usize),
    (output, output_len): (*mut f32, usize),
) -> Result<()> {
    let workspace = workspace.cast::<u8>();
    let written = span(output, output_len)?;
    // SAFETY: the header's contract.
    let opened = unsafe { scorelet_model::get(model, core::slice::from_ref(&written)) }?;
    let read = span(rows, rows_len);
    let scratch = span(workspace, workspace_len);
    [&read, &scratch].into_iter().flatten().try_for_each(|other| apart(other, &written))?;
    // SAFETY: the header's contract, and what is written overlaps nothing else.
    unsafe {
        let output = slice_mut(output, output_len)?;
        let inputs = || -> Result<_> {
            let scratch = [scratch?];
            scorelet_model::get(model, &scratch)?;
            apart(&read?, &scratch[0])?;
            Ok((slice(rows, rows_len)?, slice_mut(workspace, workspace_len)?))
        };
        let (rows, workspace) = inputs().inspect_err(|_| output.fill(f32::NAN))?;
        match stride {
            None => opened.score(rows, workspace, output),
            Some(stride) => opened.score_batch(rows, stride, workspace, output),
        }
        .map_err(of_scoring)
    }
}

/// Scores one row of `field_count` values into `class_count` probabilities.
///
/// A failure makes them NaN, which no other call accepts. Nothing is written only if `model` or
/// `probabilities` is itself at fault.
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
    status(|| unsafe {
        score(
            model,
            (row, row_len),
            None,
            (workspace, workspace_len),
            (probabilities, probabilities_len),
        )
    })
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
    status(|| unsafe {
        score(
            model,
            (rows, rows_len),
            Some(stride),
            (workspace, workspace_len),
            (probabilities, probabilities_len),
        )
    })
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
            probabilities if are_probabilities(probabilities) => Ok(most_likely(probabilities)),
            _ => Err(SCORELET_NOT_PROBABILITIES),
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
        let written = [span(row, row_len)?, span(workspace, workspace_len)?];
        apart(&written[0], &written[1])?;
        // SAFETY: the header's contract, and the two do not overlap.
        unsafe {
            scorelet_model::get(model, &written)?
                .self_test(slice_mut(row, row_len)?, slice_mut(workspace, workspace_len)?)
        }
        .map_err(of_scoring)
    })
}
