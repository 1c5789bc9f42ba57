//! Filling a row, and the notes on it.

use crate::model::scorelet_model;
use crate::pointers::{self, apart, slice, slice_mut, span};
use crate::status::*;
use core::ffi::c_char;
use scorelet_runtime::Field;

/// A gap where training saw too few to learn from. It is scored as the typical value.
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
        let model = unsafe { scorelet_model::get(model) }?;
        span(row, row_len)?;
        if row_len != model.field_count() {
            return Err(SCORELET_BAD_LENGTH);
        }
        let value = value(model.field(field).ok_or(SCORELET_NOT_FOUND)?)?;
        // SAFETY: the field exists, so it lies inside the row.
        unsafe { row.add(field).write(value) };
        Ok(())
    })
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

/// Sets a category field from its name, in any letter case. Empty text is a gap, and an unknown name
/// is "other". Unlike `scorelet_set_text`, this links no number parser.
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
            field.parse_category(pointers::text(text, text_len)?).ok_or(SCORELET_WRONG_TYPE)
        })
    }
}

/// Sets any field from a cell's text, exactly as `scorelet predict` reads it.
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
            field.parse(pointers::text(text, text_len)?).map_err(|_| SCORELET_NOT_A_NUMBER)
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
            (scorelet_model::get(model)?, slice(row, row_len)?, slice_mut(notes, notes_len)?)
        };
        if row_len != model.field_count() || notes_len != row_len {
            return Err(SCORELET_BAD_LENGTH);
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
