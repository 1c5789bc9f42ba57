//! A model's sizes, fields and classes.

use crate::model::scorelet_model;
use crate::pointers::slice;
use crate::status::*;
use core::ffi::c_char;

/// UTF-8 text inside the model's bytes. It does not end in NUL: print it with `%.*s`.
#[repr(C)]
pub struct scorelet_text {
    /// Its first byte.
    pub data: *const c_char,
    /// Its length in bytes.
    pub len: usize,
}

impl From<&str> for scorelet_text {
    fn from(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), len: text.len() }
    }
}

/// What a caller needs to know to score.
#[repr(C)]
pub struct scorelet_info {
    /// The length of a row, or 0 for a model of documents.
    pub field_count: usize,
    /// How many probabilities a row gets.
    pub class_count: usize,
    /// The smallest workspace, at any address.
    pub workspace_bytes: usize,
    /// The workspace in which batches run fastest.
    pub batch_workspace_bytes: usize,
    /// The length of a drift buffer, or 0 if the model gives neither drift nor reasons.
    pub drift_bytes: usize,
    /// Names the model in a log. Signing does not change it.
    pub fingerprint: [u8; 16],
}

/// One input of a model.
#[repr(C)]
pub struct scorelet_field {
    /// The column's name.
    pub name: scorelet_text,
    /// 1 for a category field and 0 for a number.
    pub is_category: u32,
    /// How many categories it holds. This is also the index that stands for any other.
    pub category_count: u32,
}

/// Gives the model's sizes and fingerprint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_get_info(
    model: *const scorelet_model,
    info: *mut scorelet_info,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        scorelet_model::put(model, info, |model| {
            Ok(scorelet_info {
                field_count: model.field_count(),
                class_count: model.class_count(),
                workspace_bytes: model.workspace_bytes(),
                batch_workspace_bytes: model.batch_workspace_bytes(),
                drift_bytes: model.drift_bytes(),
                fingerprint: model.fingerprint(),
            })
        })
    }
}

/// Describes the field at `index` of a row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_get_field(
    model: *const scorelet_model,
    index: usize,
    field: *mut scorelet_field,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        scorelet_model::put(model, field, |model| {
            let field = model.field(index).ok_or(SCORELET_NOT_FOUND)?;
            let count = field.category_count();
            Ok(scorelet_field {
                name: field.name().into(),
                is_category: count.is_some().into(),
                category_count: count.unwrap_or(0) as u32,
            })
        })
    }
}

/// Finds the field with exactly this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_find_field(
    model: *const scorelet_model,
    name: *const c_char,
    name_len: usize,
    index: *mut usize,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        scorelet_model::put(model, index, |model| {
            let name: &[u8] = slice(name.cast(), name_len)?;
            model
                .fields()
                .position(|field| field.name().as_bytes() == name)
                .ok_or(SCORELET_NOT_FOUND)
        })
    }
}

/// Gives the name of one of a field's categories.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_get_category(
    model: *const scorelet_model,
    field: usize,
    index: usize,
    name: *mut scorelet_text,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        scorelet_model::put(model, name, |model| {
            Ok(model
                .field(field)
                .and_then(|field| field.category(index))
                .ok_or(SCORELET_NOT_FOUND)?
                .into())
        })
    }
}

/// Gives the label of the class at `index` of the probabilities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scorelet_get_class(
    model: *const scorelet_model,
    index: usize,
    label: *mut scorelet_text,
) -> scorelet_status {
    // SAFETY: the header's contract.
    unsafe {
        scorelet_model::put(model, label, |model| {
            Ok(model.class(index).ok_or(SCORELET_NOT_FOUND)?.into())
        })
    }
}
