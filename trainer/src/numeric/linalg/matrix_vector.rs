//! The products of a layer with one output, for which tiles are several times too slow.

use super::operand::{Operand, Update};
use fearless_simd::{Level, Simd, SimdBase, SimdFloat, dispatch, f32x8};

/// The lanes of a dot product. They are fixed, so that the vector width changes no sum.
const LANES: usize = 8;
/// How many rows or columns are read abreast, so that additions need not wait for one another.
const ABREAST: usize = 4;

/// Updates `output` with `matrix × vector`. The matrix must not be empty.
pub(super) fn multiply(
    level: Level,
    output: &mut [f32],
    update: Update,
    matrix: Operand<f32>,
    vector: &[f32],
) {
    if matrix.column_stride == 1 {
        dispatch!(level, simd => dot_rows(simd, output, update, matrix, vector));
    } else {
        dispatch!(level, _ => combine_columns(output, update, matrix.transposed(), vector));
    }
}

/// Updates `output`, row by row, with the product of one column and one row.
pub(super) fn outer_product(
    level: Level,
    output: &mut [f32],
    update: Update,
    column: &[f32],
    row: &[f32],
) {
    dispatch!(level, _ => scale_row(output, update, column, row));
}

#[inline(always)]
fn scale_row(output: &mut [f32], update: Update, factors: &[f32], row: &[f32]) {
    for (values, &factor) in output.chunks_exact_mut(row.len()).zip(factors) {
        for (value, term) in values.iter_mut().zip(row) {
            *value = update.apply(*value, factor * term);
        }
    }
}

/// Takes the dot product of each row with `vector`.
#[inline(always)]
fn dot_rows<S: Simd>(
    simd: S,
    output: &mut [f32],
    update: Update,
    matrix: Operand<f32>,
    vector: &[f32],
) {
    let (chunks, rest) = vector.as_chunks::<LANES>();
    for (group, output) in output.chunks_mut(ABREAST).enumerate() {
        let rows = rows_from(matrix, group * ABREAST, vector.len());
        let mut sums = [f32x8::splat(simd, 0.0); ABREAST];
        for (index, chunk) in chunks.iter().enumerate() {
            let factors = f32x8::load_array_ref(simd, chunk);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum =
                    factors.mul_add(f32x8::load_array_ref(simd, &row.as_chunks().0[index]), *sum);
            }
        }
        let mut totals = [0.0; ABREAST];
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = sum.reduce_sum();
        }
        for index in vector.len() - rest.len()..vector.len() {
            for (total, row) in totals.iter_mut().zip(rows) {
                *total += row[index] * vector[index];
            }
        }
        for (value, total) in output.iter_mut().zip(totals) {
            *value = update.apply(*value, total);
        }
    }
}

/// Adds up the matrix's columns, which are the rows of `columns`, each times its factor.
#[inline(always)]
fn combine_columns(output: &mut [f32], update: Update, columns: Operand<f32>, factors: &[f32]) {
    if update == Update::Replace {
        output.fill(0.0);
    }
    let (groups, rest) = factors.as_chunks::<ABREAST>();
    for (group, factors) in groups.iter().enumerate() {
        let [a, b, c, d] = rows_from(columns, group * ABREAST, output.len());
        for (index, value) in output.iter_mut().enumerate() {
            *value += (a[index] * factors[0] + b[index] * factors[1])
                + (c[index] * factors[2] + d[index] * factors[3]);
        }
    }
    for (column, factor) in (groups.len() * ABREAST..).zip(rest) {
        for (value, term) in output.iter_mut().zip(columns.row(column)) {
            *value += term * factor;
        }
    }
}

/// The first `length` elements of some consecutive rows. Past the last row, that row repeats.
#[inline(always)]
fn rows_from(matrix: Operand<'_, f32>, first: usize, length: usize) -> [&[f32]; ABREAST] {
    let mut rows = [&[][..]; ABREAST];
    for (offset, row) in rows.iter_mut().enumerate() {
        let index = (first + offset).min(matrix.rows - 1);
        *row = &matrix.values[index * matrix.row_stride..][..length];
    }
    rows
}
