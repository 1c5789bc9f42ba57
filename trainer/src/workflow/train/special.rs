//! Gives fields their special codes: those that the user names, and infinity.

use crate::error::{Error, Remedy, Result, quoted};
use crate::samples::customers::are_enough;
use crate::samples::{Field, Sample};
use rayon::prelude::*;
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
    pub codes: Vec<f64>,
}

/// Refuses different codes of one column that a model would take for the same.
pub(super) fn check_distinct(all: &[Special]) -> Result<()> {
    let codes = all.iter().flat_map(|own| own.codes.iter().map(|&code| (&own.column, code)));
    for (column, code) in codes.clone() {
        let is_alike = |&(other_column, other): &(&Option<String>, f64)| {
            let shares_a_field = column.is_none() || other_column == column;
            shares_a_field && other != code && other as f32 == code as f32
        };
        if let Some((_, other)) = codes.clone().find(is_alike) {
            let message = format!(
                "the special codes {code} and {other} become equal, since a number keeps about 7 digits"
            );
            return Err(Error::options(message)
                .help("replace them in the table with short codes, such as -1 and -2"));
        }
    }
    Ok(())
}

/// Adds codes to a field, which is an error if it was `named` and holds categories.
pub(super) fn declare(field: &mut Field, codes: &[f64], is_named: bool) -> Result<()> {
    let name = quoted(&field.name);
    if field.is_category() && is_named {
        let message = format!("special codes are for numbers, and {name} holds categories");
        let remedy = Remedy::ReadAsNumber { column: field.name.clone() };
        return Err(Error::options(message).with_remedy(remedy));
    }
    for value in codes.iter().filter(|_| field.categories.is_none()).map(|&code| code as f32) {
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

/// Each field's declared codes, each marked if enough customers have it, and any infinity that
/// enough have.
pub(super) fn as_seen(sample: &Sample) -> Vec<Vec<SpecialCode>> {
    // One pass in the values' own order spares most tables a search of every column.
    let has_infinity = sample.set.values.iter().fold(false, |any, own| any | own.is_infinite());
    let infinities: &[f32] = if has_infinity { &[f32::NEG_INFINITY, f32::INFINITY] } else { &[] };
    let of_field = |(index, field): (usize, &Field)| {
        let code = |value: f32| {
            let rows = sample.rows.iter().filter(|&&row| sample.set.row(row)[index] == value);
            let is_expected = are_enough(rows.map(|&row| sample.set.group(row)));
            SpecialCode { value, is_expected: is_expected.into() }
        };
        let declared = field.special_codes.iter().map(|own| code(own.value));
        let found = infinities.iter().map(|&value| code(value)).filter(|own| own.is_expected == 1);
        let mut codes: Vec<SpecialCode> = declared.chain(found).collect();
        codes.sort_by(|a, b| a.value.total_cmp(&b.value));
        codes.dedup();
        codes
    };
    sample.fields().par_iter().enumerate().map(of_field).collect()
}
