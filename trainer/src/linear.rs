//! The linear algebra that several learners share.
//!
//! `faer`'s results depend on its thread count, so it runs on one thread, and parallel work is cut
//! into fixed parts that are summed in order.

use crate::encoding::Inputs;
use crate::error::{Error, Result};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

/// The most inputs whose covariance is worked out: 128 MiB of it.
pub(crate) const MAX_INPUTS: usize = 4_096;

pub(crate) fn check_width(width: usize) -> Result<()> {
    if width > MAX_INPUTS {
        let message =
            format!("the fields make {width} inputs, and this model takes at most {MAX_INPUTS}");
        return Err(
            Error::data(message).help("leave some columns out with --ignore, or use --model boost")
        );
    }
    Ok(())
}

/// Values laid out row by row.
pub(crate) fn matrix(values: &[f32], columns: usize) -> MatRef<'_, f32> {
    MatRef::from_row_major_slice(values, values.len() / columns, columns)
}

/// Writes `left × right`, row by row.
pub(crate) fn product(output: &mut [f32], left: MatRef<f32>, right: MatRef<f32>) {
    let output = MatMut::from_row_major_slice_mut(output, left.nrows(), right.ncols());
    matmul(output, Accum::Replace, left, right, 1.0, Par::Seq);
}

/// Adds `left × right` to `output`.
pub(crate) fn add_product(output: &mut [f32], left: MatRef<f32>, right: MatRef<f32>) {
    let output = MatMut::from_row_major_slice_mut(output, left.nrows(), right.ncols());
    matmul(output, Accum::Add, left, right, 1.0, Par::Seq);
}

/// Sums a `shape` matrix over all rows. `add` gets some rows' numbers and inputs at a time.
pub(crate) fn sum_over_rows(
    inputs: &dyn Inputs,
    rows: usize,
    shape: (usize, usize),
    add: impl Fn(&mut Mat<f64>, &[u32], &mut [f32]) + Sync,
) -> Mat<f64> {
    let rows: Vec<u32> = (0..rows as u32).collect();
    let parts = if shape.0 * shape.1 > 1 << 20 { 2 } else { 8 };
    let part = |rows: &[u32]| {
        let (mut sum, mut values) = (Mat::zeros(shape.0, shape.1), Vec::new());
        for rows in rows.chunks(256) {
            inputs.fill(rows, &mut values);
            add(&mut sum, rows, &mut values);
        }
        sum
    };
    let sums: Vec<Mat<f64>> =
        rows.par_chunks(rows.len().div_ceil(parts).max(1024)).map(part).collect();
    sums.into_iter().fold(Mat::zeros(shape.0, shape.1), |total, sum| total + sum)
}

/// Each group's mean, and the covariance about those means.
pub(crate) struct Moments {
    /// A column per group.
    pub means: Mat<f64>,
    pub covariance: Mat<f64>,
}

impl Moments {
    /// `groups` gives each row's group, and `counts` each group's rows.
    pub fn new(inputs: &dyn Inputs, groups: &[u16], counts: &[usize]) -> Result<Self> {
        let width = inputs.width();
        check_width(width)?;
        let group = |row: &u32| usize::from(groups[*row as usize]);
        let means =
            sum_over_rows(inputs, groups.len(), (width, counts.len()), |sums, rows, values| {
                for (group, values) in rows.iter().map(group).zip(values.chunks_exact(width)) {
                    let share = (counts[group] as f64).recip();
                    sums.col_as_slice_mut(group)
                        .iter_mut()
                        .zip(values)
                        .for_each(|(sum, value)| *sum += f64::from(*value) * share);
                }
            });
        let covariance =
            sum_over_rows(inputs, groups.len(), (width, width), |sum, rows, values| {
                let centred = Mat::from_fn(width, rows.len(), |input, row| {
                    f64::from(values[row * width + input]) - means[(input, group(&rows[row]))]
                });
                matmul(
                    sum,
                    Accum::Add,
                    &centred,
                    centred.transpose(),
                    (groups.len() as f64).recip(),
                    Par::Seq,
                );
            });
        Ok(Self { means, covariance })
    }
}

/// The inverse of a symmetric matrix whose diagonal has been raised enough to make it definite.
pub(crate) fn inverse(matrix: &Mat<f64>) -> Result<Mat<f64>> {
    use faer::linalg::solvers::DenseSolveCore;
    let factors = matrix
        .llt(faer::Side::Lower)
        .map_err(|_| Error::data("the inputs' covariance could not be inverted"))?;
    Ok(factors.inverse())
}
