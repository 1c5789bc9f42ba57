//! Gives fields their special codes: those that the user names, and infinity.

use crate::error::{Error, Remedy, Result, quoted};
use crate::samples::customers::are_enough;
use crate::samples::{Field, Sample};
use scorelet_graph::SpecialCode;

/// A field has at most this many, which keeps its drift bins within the format.
const MOST_CODES: usize = 32;

/// Numbers that are codes and not amounts, as a bureau's −9 is for "no record". Each stands outside
/// its field's order, range and monotone constraint, and has its own risk and drift bin.
#[derive(Clone, Debug)]
pub struct Special {
    /// The column that has them, or `None` for every column of numbers.
    pub column: Option<String>,
    /// The codes.
    pub codes: Vec<f32>,
}

/// Adds codes to a field, which is an error if it was `named` and holds categories.
pub(super) fn declare(field: &mut Field, codes: &[f32], is_named: bool) -> Result<()> {
    let name = quoted(&field.name);
    if field.is_category() && is_named {
        let message = format!("special codes are for numbers, and {name} holds categories");
        let remedy = Remedy::ReadAsNumber { column: field.name.clone() };
        return Err(Error::options(message).with_remedy(remedy));
    }
    for &value in codes.iter().filter(|_| field.categories.is_none()) {
        if value.is_nan() {
            return Err(Error::options("a special code must be a number"));
        } else if field.special_codes.iter().all(|code| code.value != value) {
            field.special_codes.push(SpecialCode { value, is_expected: 0 });
        }
    }
    if field.special_codes.len() > MOST_CODES {
        return Err(Error::options(format!("{name} may have at most {MOST_CODES} special codes")));
    }
    Ok(())
}

/// A field's declared codes, each marked if enough customers have it, and any infinity that enough have.
pub(super) fn as_seen(sample: &Sample, index: usize) -> Vec<SpecialCode> {
    let declared = &sample.fields()[index].special_codes;
    let is_expected = |value: f32| {
        let rows = sample.rows.iter().filter(|&&row| sample.set.row(row)[index] == value);
        are_enough(rows.map(|&row| sample.set.group(row)))
    };
    let mut values: Vec<f32> = declared.iter().map(|code| code.value).collect();
    if sample.column(index).any(f32::is_infinite) {
        values
            .extend([f32::NEG_INFINITY, f32::INFINITY].into_iter().filter(|&own| is_expected(own)));
    }
    values.sort_by(f32::total_cmp);
    values.dedup();
    let code = |value: f32| SpecialCode { value, is_expected: is_expected(value).into() };
    values.into_iter().map(code).collect()
}
