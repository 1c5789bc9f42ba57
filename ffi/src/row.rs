//! Filling a row, and the notes on it.

use crate::model::scorelet_model;
use crate::pointers::{self, apart, slice, slice_mut, span};
use crate::status::*;
use core::ffi::c_char;
use scorelet_runtime::{Field, REFUSED_BITS, has_refused};

/// The bits of the NaN that a failed `scorelet_set_` call leaves in its cell, in place of the last
/// applicant's value. Every call that reads a row rejects it with `SCORELET_REFUSED_CELL`.
pub const SCORELET_REFUSED_BITS: u32 = 0x7FCB_ADC0;
const _: () = assert!(SCORELET_REFUSED_BITS == REFUSED_BITS);

/// A gap or a special code where training saw too few to learn from.
pub const SCORELET_NOTE_UNEXPECTED_GAP: u8 = 1;
/// A category that the model does not hold. It is scored as "other".
pub const SCORELET_NOTE_UNKNOWN_CATEGORY: u8 = 2;
/// A number far outside those that training saw.
pub const SCORELET_NOTE_OUT_OF_RANGE: u8 = 4;

#[inline(always)]
unsafe fn set(
    model: *const scorelet_model,
    row: *mut f32,
    row_len: usize,
    field: usize,
    value: impl FnOnce(Field) -> Result<f32>,
) -> scorelet_status {
    status(|| {
        // SAFETY: the header's contract.
        let model = unsafe { scorelet_model::get(model, &[span(row, row_len)?]) }?;
        if row_len != model.field_count() {
            return Err(SCORELET_BAD_LENGTH);
        }
        let value = value(model.field(field).ok_or(SCORELET_NOT_FOUND)?);
        // SAFETY: the field exists, so it lies inside the row.
        unsafe { row.add(field).write(value.unwrap_or(f32::from_bits(REFUSED_BITS))) };
        value.map(drop)
    })
}

/// A category's value, unless the runtime refused its text.
fn composed(value: f32) -> Result<f32> {
    if value.to_bits() == REFUSED_BITS { Err(SCORELET_NOT_COMPOSED) } else { Ok(value) }
}

/// Sets a number field. NaN is a gap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_set_number(
    model: *const scorelet_model,
    row: *mut f32,
    row_len: usize,
    field: usize,
    value: f32,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        set(model, row, row_len, field, |field| {
            field.category_count().map_or(Ok(value), |_| Err(SCORELET_WRONG_TYPE))
        })
    }
}

/// Sets a category field from its name, which matches as it does in `scorelet_set_text`. An unknown
/// name is "other". Unlike that call, this links no number parser.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_set_category(
    model: *const scorelet_model,
    row: *mut f32,
    row_len: usize,
    field: usize,
    text: *const c_char,
    text_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        set(model, row, row_len, field, |field| {
            let text = pointers::text(text, text_len)?;
            composed(field.parse_category(text).ok_or(SCORELET_WRONG_TYPE)?)
        })
    }
}

/// Sets any field from a cell's text, with the matcher that `scorelet predict` uses: letter case,
/// spaces around it, no-break spaces, `1` for `01` or `1.0`, `yes` for `true`, and `N/A` for a gap.
///
/// Two things that only `scorelet predict` can read are refused:
/// - a number with a thousands separator, a decimal comma, a currency, a percent sign, brackets, or a
///   dash other than a leading `-`, with `SCORELET_NOT_A_NUMBER`. A point is always the decimal mark.
/// - a category whose accents are separate characters, with `SCORELET_NOT_COMPOSED`.
///
/// A file of format version 1 matches a category only in letter case and the spaces around it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_set_text(
    model: *const scorelet_model,
    row: *mut f32,
    row_len: usize,
    field: usize,
    text: *const c_char,
    text_len: usize,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        set(model, row, row_len, field, |field| {
            let text = pointers::text(text, text_len)?;
            composed(field.parse(text).map_err(|_| SCORELET_NOT_A_NUMBER)?)
        })
    }
}

/// Writes the `SCORELET_NOTE_` flags of each field of a row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_get_notes(
    model: *const scorelet_model,
    row: *const f32,
    row_len: usize,
    notes: *mut u8,
    notes_len: usize,
) -> scorelet_status {
    status(|| {
        apart(&span(row, row_len)?, &span(notes, notes_len)?)?;
        // SAFETY: the header's contract, and the two do not overlap.
        let (model, row, notes) = unsafe {
            let model = scorelet_model::get(model, &[span(notes, notes_len)?])?;
            (model, slice(row, row_len)?, slice_mut(notes, notes_len)?)
        };
        if row_len != model.field_count() || notes_len != row_len {
            return Err(SCORELET_BAD_LENGTH);
        }
        if has_refused(row) {
            return Err(SCORELET_REFUSED_CELL);
        }
        for ((field, &value), flags) in model.fields().zip(row).zip(notes) {
            let notes = field.notes(value);
            *flags = (u8::from(notes.unexpected_gap) * SCORELET_NOTE_UNEXPECTED_GAP)
                | (u8::from(notes.unknown_category) * SCORELET_NOTE_UNKNOWN_CATEGORY)
                | (u8::from(notes.out_of_range) * SCORELET_NOTE_OUT_OF_RANGE);
        }
        Ok(())
    })
}
