//! Matrix products, and the solution of symmetric positive definite systems.
//!
//! Everything runs on the calling thread, so no result depends on the number of threads.
//! Multiply-adds are fused where the processor can, so an x86 without AVX2 rounds differently.
//!
//! `ndarray`'s `s!` macro holds `unsafe`, which this crate forbids, so slice with `slice_axis`.

mod cholesky;
mod matrix_vector;
mod operand;
#[cfg(test)]
mod tests;
mod tile;
mod tiled;

pub(crate) use cholesky::{inverse, solve};

use fearless_simd::Level;
use ndarray::{Array2, ArrayView2};
use operand::{Operand, Output, Part, Update, contiguous};

/// Views `values` as a matrix that is laid out row by row.
pub(crate) fn matrix(values: &[f32], columns: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / columns, columns), values)
        .expect("the shape is no larger than the values")
}

/// Writes `left × right` to `output`, row by row. Transposed views are not copied.
pub(crate) fn product(output: &mut [f32], left: ArrayView2<f32>, right: ArrayView2<f32>) {
    multiply(Level::new(), output, Update::Replace, left, right);
}

/// Adds `left × right` to `output`, which is laid out row by row.
pub(crate) fn add_product(output: &mut [f32], left: ArrayView2<f32>, right: ArrayView2<f32>) {
    multiply(Level::new(), output, Update::Add, left, right);
}

/// Picks the kernel that suits the product's shape.
fn multiply(
    level: Level,
    output: &mut [f32],
    update: Update,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
) {
    assert_eq!(left.ncols(), right.nrows(), "the factors' shapes do not match");
    assert_eq!(output.len(), left.nrows() * right.ncols(), "the output has the wrong length");
    if left.is_empty() || right.is_empty() {
        output.iter_mut().for_each(|value| *value = update.apply(*value, 0.0));
        return;
    }
    let left = contiguous(left);
    let right = contiguous(right);
    let left = Operand::new(&left);
    let right = Operand::new(&right);
    if right.columns == 1 {
        matrix_vector::multiply(level, output, update, left, right.values);
    } else if left.columns == 1 {
        matrix_vector::outer_product(level, output, update, left.values, right.values);
    } else {
        let output = Output { values: output, stride: right.columns, part: Part::Whole, update };
        tiled::multiply(level, output, left, right);
    }
}

/// Adds `rowsᵀ × rows` to the lower triangle of `sum`, which must be laid out row by row, as
/// `Array2::zeros` is. What lies above the diagonal afterwards is unspecified.
pub(crate) fn add_gram(sum: &mut Array2<f64>, rows: ArrayView2<f64>) {
    let width = rows.ncols();
    assert_eq!(sum.dim(), (width, width), "the sum has the wrong shape");
    let rows = contiguous(rows);
    let rows = Operand::new(&rows);
    let values = sum.as_slice_mut().expect("the sum is laid out row by row");
    let output = Output { values, stride: width, part: Part::Lower, update: Update::Add };
    tiled::multiply(Level::new(), output, rows.transposed(), rows);
}

/// Copies the lower triangle of a square matrix to the upper.
pub(crate) fn mirror_lower(matrix: &mut Array2<f64>) {
    // Reading this many rows abreast fills whole cache lines of the columns that they become.
    const BAND: usize = 16;
    let size = matrix.nrows();
    for start in (0..size).step_by(BAND) {
        let end = size.min(start + BAND);
        for column in 0..end {
            for row in start.max(column + 1)..end {
                matrix[(column, row)] = matrix[(row, column)];
            }
        }
    }
}
