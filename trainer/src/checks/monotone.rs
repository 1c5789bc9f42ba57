//! Fields along which the positive class's probability may move only one way.

use crate::error::{Error, ErrorKind, Result, Warning, quoted};
use crate::features::Distribution;
use crate::features::binning::MAX_BINS;
use crate::numeric::losses::estimate_auc;
use crate::numeric::ranking::Ranking;
use crate::numeric::running::score;
use crate::samples::{Field, Sample};
use scorelet_runtime::Model;

/// Rounding may move a probability the wrong way by this much.
const ROUNDING: f32 = 1e-6;
/// How many rows are swept through each monotone field.
const SWEPT_ROWS: usize = 200;
/// This many rows show which way the data runs.
const TESTED_ROWS: usize = 50_000;
/// The data runs against a constraint if the field's AUC is this many standard errors on the wrong side of ½.
const CLEARLY: f64 = 3.0;

/// Which way the positive class's probability may move as a field's value rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// It never falls.
    Up,
    /// It never rises.
    Down,
}

/// Gives a field its sign as seen from the second class, whose logit learners fit.
pub(crate) fn constrain(field: &mut Field, direction: Direction, positive: u32) -> Result<()> {
    let name = quoted(&field.name);
    if field.is_category() {
        return Err(Error::options(format!(
            "{name} holds categories, and only a number can be monotone"
        )));
    }
    let sign = if (direction == Direction::Up) == (positive == 1) { 1.0 } else { -1.0 };
    if field.monotone_sign == -sign {
        return Err(Error::options(format!("{name} cannot be monotone both up and down")));
    }
    field.monotone_sign = sign;
    Ok(())
}

/// Each monotone field's index, and the thresholds of its finest bins.
fn constrained(sample: &Sample) -> Vec<(usize, Vec<f32>)> {
    let is_constrained = |index: &usize| sample.fields()[*index].monotone_sign != 0.0;
    let indices: Vec<usize> = (0..sample.fields().len()).filter(is_constrained).collect();
    if indices.is_empty() {
        return Vec::new();
    }
    let distributions = Distribution::of_fields(sample);
    indices.into_iter().map(|index| (index, distributions[index].thresholds(MAX_BINS))).collect()
}

/// Sweeps each monotone field of some rows through every bin, and checks the written file's scores.
pub(crate) fn verify(model: &Model, sample: &Sample) -> Result<()> {
    for (index, thresholds) in constrained(sample) {
        let field = &sample.fields()[index];
        let mut values = [vec![f32::MIN], thresholds, vec![f32::MAX]].concat();
        values.retain(|&value| !field.without_code(value).is_nan());
        for &row in &sample.thinned(SWEPT_ROWS).rows {
            let mut sweep = sample.set.row(row).repeat(values.len());
            sweep
                .chunks_exact_mut(model.field_count())
                .zip(&values)
                .for_each(|(row, value)| row[index] = *value);
            let probabilities = score(model, &sweep)?;
            let rising = probabilities.chunks_exact(2).map(|pair| field.monotone_sign * pair[1]);
            if !rising.is_sorted_by(|a, b| *a <= b + ROUNDING) {
                let message = format!(
                    "the model is not monotone in {}, so it was not written",
                    quoted(&field.name)
                );
                return Err(Error::new(ErrorKind::Training, message));
            }
        }
    }
    Ok(())
}

/// Names each monotone field that by itself clearly ranks the classes the other way.
pub(crate) fn warnings(sample: &Sample, positive: Option<u32>) -> Vec<Warning> {
    let sample = sample.thinned(TESTED_ROWS);
    let mut warnings = Vec::new();
    for (index, thresholds) in constrained(&sample) {
        let field = &sample.fields()[index];
        let is_present = |&row: &u32| !field.without_code(sample.set.row(row)[index]).is_nan();
        let present = sample.with_rows(sample.rows.iter().copied().filter(is_present).collect());
        // The bin stands in for the second class's probability.
        let bin =
            |value: f32| [0.0, thresholds.partition_point(|&threshold| threshold < value) as f32];
        let scores: Vec<f32> = present.column(index).flat_map(bin).collect();
        let targets = present.targets();
        let ranking = Ranking::of_class(&scores, &targets, 1);
        let Some(estimate) = estimate_auc([(1, &ranking)].into_iter(), &scores, &targets) else {
            continue;
        };
        let auc = estimate.auc;
        if f64::from(field.monotone_sign) * (auc - 0.5) < -CLEARLY * estimate.standard_error() {
            let positive = positive.unwrap_or(1) as usize;
            let moves = if (auc > 0.5) == (positive == 1) { "rises" } else { "falls" };
            let name = quoted(&field.name);
            let class = quoted(&sample.set.classes[positive]);
            warnings.push(Warning::new(format!(
                "the data runs against the constraint on {name}: as it rises, the share of the positive class {class} {moves}"
            )));
        }
    }
    warnings
}
