//! Points, decisions, reasons and drift, for rows that have been scored.

use crate::model::scorelet_model;
use crate::pointers::{apart, put, slice, slice_apart, span};
use crate::status::*;
use core::ffi::c_void;
use scorelet_runtime::{Decision, reasons};

/// The model has no cut-offs, or the call failed.
pub const SCORELET_NO_DECISION: u32 = 0;
/// The risk is below the cut-offs.
pub const SCORELET_APPROVE: u32 = 1;
/// The risk lies between the cut-offs, or a field is unlike training.
pub const SCORELET_REFER: u32 = 2;
/// The risk is at or above the upper cut-off.
pub const SCORELET_DECLINE: u32 = 3;

/// An applicant's points and decision.
#[repr(C)]
pub struct scorelet_assessment {
    /// More points mean less risk.
    pub points: f32,
    /// `SCORELET_APPROVE`, `SCORELET_REFER`, `SCORELET_DECLINE` or `SCORELET_NO_DECISION`.
    pub decision: u32,
    /// The first field that has a note, or -1. Such an applicant is never approved.
    pub unusual_field: i32,
}

const FAILED: scorelet_assessment =
    scorelet_assessment { points: f32::NAN, decision: SCORELET_NO_DECISION, unusual_field: -1 };

/// Gives the points and the decision for a row and the probabilities that scoring it gave.
///
/// A failure writes `SCORELET_NO_DECISION`, unless `model` or `assessment` is a bad pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_assess(
    model: *const scorelet_model,
    row: *const f32,
    row_len: usize,
    probabilities: *const f32,
    probabilities_len: usize,
    assessment: *mut scorelet_assessment,
) -> scorelet_status {
    // SAFETY: the header's contract, and the assessment overlaps nothing else.
    status(|| unsafe {
        let written = [span(assessment, 1)?];
        let model = scorelet_model::get(model, &written);
        let read = [span(row, row_len), span(probabilities, probabilities_len)];
        read.iter().flatten().try_for_each(|read| apart(read, &written[0]))?;
        if !matches!(model, Err(SCORELET_BAD_POINTER)) {
            assessment.write(FAILED);
        }
        let found = model?
            .assess(slice(row, row_len)?, slice(probabilities, probabilities_len)?)
            .map_err(of_scoring)?;
        let decision = match found.decision {
            None => SCORELET_NO_DECISION,
            Some(Decision::Approve) => SCORELET_APPROVE,
            Some(Decision::Refer) => SCORELET_REFER,
            Some(Decision::Decline) => SCORELET_DECLINE,
        };
        let unusual_field = found.unusual_field.map_or(-1, |field| field as i32);
        assessment.write(scorelet_assessment { points: found.points, decision, unusual_field });
        Ok(())
    })
}

/// Writes what each of a scored row's `field_count` fields cost, and the typical applicant's score.
///
/// With a bad class, both are in points: `typical` less all costs is this row's points. A cost of
/// under a point is no reason, so it is given as 0 and comes off `typical` instead, but a declined
/// applicant always keeps one. Otherwise they are log-odds of the positive class, or with more than two
/// classes of the predicted one, and the costs add to `typical`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_explain(
    model: *const scorelet_model,
    row: *const f32,
    row_len: usize,
    probabilities: *const f32,
    probabilities_len: usize,
    workspace: *mut c_void,
    workspace_len: usize,
    costs: *mut f32,
    costs_len: usize,
    typical: *mut f32,
) -> scorelet_status {
    // SAFETY: the header's contract, and what is written overlaps nothing else.
    unsafe {
        put(typical, || {
            let others = [
                span(row, row_len)?,
                span(probabilities, probabilities_len)?,
                span(costs, costs_len)?,
            ];
            let workspace = workspace.cast::<u8>();
            let written = [span(workspace, workspace_len)?, others[2].clone(), span(typical, 1)?];
            let model = scorelet_model::get(model, &written)?;
            let workspace = slice_apart(workspace, workspace_len, &others)?;
            let costs = slice_apart(costs, costs_len, &others[..2])?;
            model
                .explain(
                    slice(row, row_len)?,
                    slice(probabilities, probabilities_len)?,
                    workspace,
                    costs,
                )
                .map_err(of_scoring)
        })
    }
}

/// Writes up to `fields_len` fields whose cost is above zero, the worst first, and their `count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_top_reasons(
    costs: *const f32,
    costs_len: usize,
    fields: *mut usize,
    fields_len: usize,
    count: *mut usize,
) -> scorelet_status {
    // SAFETY: the header's contract, and the two do not overlap.
    unsafe {
        put(count, || {
            let fields = slice_apart(fields, fields_len, &[span(costs, costs_len)?])?;
            Ok(fields
                .iter_mut()
                .zip(reasons(slice(costs, costs_len)?))
                .map(|(place, field)| *place = field)
                .count())
        })
    }
}

/// Counts scored rows, which lie one after another, in a buffer of exactly `drift_bytes`.
///
/// Zero the buffer to start. It then holds only the model's fingerprint and counts per bin, and can
/// be sent as it is to `scorelet drift`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_count_drift(
    model: *const scorelet_model,
    rows: *const f32,
    rows_len: usize,
    probabilities: *const f32,
    probabilities_len: usize,
    buffer: *mut c_void,
    buffer_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract, and the buffer overlaps nothing else.
    status(|| unsafe {
        let buffer = buffer.cast::<u8>();
        let model = scorelet_model::get(model, &[span(buffer, buffer_len)?])?;
        let buffer = slice_apart(
            buffer,
            buffer_len,
            &[span(rows, rows_len)?, span(probabilities, probabilities_len)?],
        )?;
        model
            .count_drift(slice(rows, rows_len)?, slice(probabilities, probabilities_len)?, buffer)
            .map_err(of_scoring)
    })
}

/// Writes `field_count + 1` population stability indices: each field's, and last the score's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_get_psi(
    model: *const scorelet_model,
    buffer: *const c_void,
    buffer_len: usize,
    psi: *mut f32,
    psi_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract, and the two do not overlap.
    status(|| unsafe {
        let model = scorelet_model::get(model, &[span(psi, psi_len)?])?;
        let buffer = buffer.cast::<u8>();
        let psi = slice_apart(psi, psi_len, &[span(buffer, buffer_len)?])?;
        if psi_len != model.field_count() + 1 {
            return Err(SCORELET_BAD_LENGTH);
        }
        psi.iter_mut()
            .zip(model.psi(slice(buffer, buffer_len)?).map_err(of_scoring)?)
            .for_each(|(place, index)| *place = index);
        Ok(())
    })
}
