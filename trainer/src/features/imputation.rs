//! Chooses what replaces each field's missing values, where the user asks for them to be filled.

use crate::samples::customers::are_enough;
use crate::samples::{Imputation, Sample};

/// A number counts as symmetric up to this skewness.
const MOST_SKEWNESS: f64 = 0.5;

/// The mean for a symmetric number, the typical value for any other field, and nothing for a field
/// that training always had.
pub(crate) fn choose_imputation(sample: &Sample, field: usize) -> Option<Imputation> {
    let amount = |row: u32| sample.fields()[field].without_code(sample.set.row(row)[field]);
    let is_present = |&row: &u32| amount(row).is_finite();
    let present = sample.with_rows(sample.rows.iter().copied().filter(is_present).collect());
    if !sample.column(field).any(f32::is_nan) {
        return None;
    }
    let has_customers = are_enough(present.rows.iter().map(|&row| sample.set.group(row)));
    if sample.fields()[field].is_category() || !has_customers {
        return Some(Imputation::Typical);
    }
    let values: Vec<f32> = present.column(field).collect();
    let targets = present.targets();
    let moment =
        |centre: f64, power| targets.mean(|row| (f64::from(values[row]) - centre).powi(power));
    let mean = moment(0.0, 1);
    let is_symmetric = moment(mean, 3).abs() <= MOST_SKEWNESS * moment(mean, 2).powf(1.5);
    Some(if is_symmetric { Imputation::Mean(mean as f32) } else { Imputation::Typical })
}
