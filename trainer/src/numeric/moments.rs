//! Sums over rows of inputs, and the means and covariances that they give.

use super::Targets;
use super::linalg::{add_gram, mirror_lower};
use crate::error::{Error, Remedy, Result};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

/// The most inputs whose covariance is worked out: 128 MiB of it.
pub(crate) const MAX_INPUTS: usize = 4_096;
/// How many rows' inputs are made at a time.
const BATCH_ROWS: usize = 256;

/// Rows of inputs, made as they are asked for. Rows are numbered from 0.
pub(crate) trait Inputs: Sync {
    fn width(&self) -> usize;

    /// Replaces `inputs` by those of these rows.
    fn fill(&self, rows: &[u32], inputs: &mut Vec<f32>);

    /// The inputs of the first `count` rows.
    fn first_rows(&self, count: usize) -> Vec<f32> {
        let mut inputs = Vec::new();
        self.fill(&(0..count as u32).collect::<Vec<_>>(), &mut inputs);
        inputs
    }
}

pub(crate) fn check_width(width: usize) -> Result<()> {
    if width <= MAX_INPUTS {
        return Ok(());
    }
    let message =
        format!("the fields make {width} inputs, and this model takes at most {MAX_INPUTS}");
    Err(Error::options(message).with_remedy(Remedy::UseFewerInputs))
}

/// Sums a matrix of this shape over all rows. `add` gets some rows' numbers and inputs at a time.
///
/// The rows are cut into fixed parts that are summed in order, so any number of threads gives the same bits.
pub(crate) fn sum_over_rows(
    inputs: &dyn Inputs,
    row_count: usize,
    shape: (usize, usize),
    add: impl Fn(&mut Array2<f64>, &[u32], &[f32]) + Sync,
) -> Array2<f64> {
    let rows: Vec<u32> = (0..row_count as u32).collect();
    let parts = if shape.0 * shape.1 > 1 << 20 { 2 } else { 8 };
    let sum_part = |rows: &[u32]| {
        let mut sum = Array2::zeros(shape);
        let mut values = Vec::new();
        for rows in rows.chunks(BATCH_ROWS) {
            inputs.fill(rows, &mut values);
            add(&mut sum, rows, &values);
        }
        sum
    };
    let part_rows = row_count.div_ceil(parts).max(1024);
    let sums: Vec<Array2<f64>> = rows.par_chunks(part_rows).map(sum_part).collect();
    sums.into_iter().reduce(|total, sum| total + sum).unwrap_or_else(|| Array2::zeros(shape))
}

/// Weighted means of the inputs, and the weighted covariance about those means.
pub(crate) struct Moments {
    /// A row for each class, or a single one.
    pub means: Array2<f64>,
    pub covariance: Array2<f64>,
}

impl Moments {
    /// About the mean of all rows.
    pub fn overall(inputs: &dyn Inputs, targets: &Targets) -> Result<Self> {
        Self::new(inputs, targets, &[targets.total_weight()], |_| 0)
    }

    /// About each class's own mean.
    pub fn within_classes(inputs: &dyn Inputs, targets: &Targets) -> Result<Self> {
        Self::new(inputs, targets, &targets.class_weights(), |row| targets.class(row))
    }

    /// `part_of` says which mean a row belongs to, and `totals` how much each of those parts weighs.
    fn new(
        inputs: &dyn Inputs,
        targets: &Targets,
        totals: &[f64],
        part_of: impl Fn(usize) -> usize + Sync,
    ) -> Result<Self> {
        let width = inputs.width();
        check_width(width)?;
        let add_to_means = |sums: &mut Array2<f64>, rows: &[u32], values: &[f32]| {
            for (&row, values) in rows.iter().zip(values.chunks_exact(width)) {
                let part = part_of(row as usize);
                let share = targets.weight(row as usize) / totals[part];
                let sums = sums.row_mut(part).into_slice().expect("a row is contiguous");
                sums.iter_mut()
                    .zip(values)
                    .for_each(|(sum, &value)| *sum += f64::from(value) * share);
            }
        };
        let means = sum_over_rows(inputs, targets.len(), (totals.len(), width), add_to_means);

        let total: f64 = totals.iter().sum();
        let add_to_covariance = |sum: &mut Array2<f64>, rows: &[u32], values: &[f32]| {
            let mut centred = Vec::with_capacity(values.len());
            for (&row, values) in rows.iter().zip(values.chunks_exact(width)) {
                let mean =
                    means.row(part_of(row as usize)).to_slice().expect("a row is contiguous");
                let factor = (targets.weight(row as usize) / total).sqrt();
                centred.extend(
                    values.iter().zip(mean).map(|(&x, mean)| (f64::from(x) - mean) * factor),
                );
            }
            add_gram(sum, as_rows(&centred, width));
        };
        let mut covariance =
            sum_over_rows(inputs, targets.len(), (width, width), add_to_covariance);
        mirror_lower(&mut covariance);
        Ok(Self { means, covariance })
    }
}

/// Values that lie row by row, as a matrix.
pub(crate) fn as_rows(values: &[f64], width: usize) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("the rows are whole")
}
