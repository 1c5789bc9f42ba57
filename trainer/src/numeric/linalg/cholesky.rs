//! Symmetric positive definite systems, by the Cholesky factorisation `A = Uᵀ U`.
//!
//! `U` is upper triangular and laid out row by row. Each step then changes later rows by earlier
//! ones, and nearly all of the work is matrix products.

use super::mirror_lower;
use super::operand::{Operand, Output, Part, Update};
use super::tile::TALL;
use super::tiled::{self, PASS_TERMS, spans};
use crate::numeric::vectorized;
use fearless_simd::Level;
use ndarray::{Array1, Array2, ArrayView1, aview1};
use std::ops::Range;

/// Up to this many rows are eliminated one at a time, which is faster than packing them.
const FEW_ROWS: usize = 2 * TALL;

/// Solves `matrix × x = right`, reading only the lower triangle of a symmetric matrix.
/// It gives `None` if the matrix is not positive definite.
pub(crate) fn solve(matrix: &Array2<f64>, right: ArrayView1<f64>) -> Option<Array1<f64>> {
    assert_eq!(matrix.nrows(), right.len(), "the right-hand side has the wrong length");
    let upper = factorize(matrix)?;
    let upper = Operand::row_major(upper.as_slice()?, right.len(), right.len());
    let mut solution = right.to_vec();
    // Forward substitution solves `Uᵀ y = right`.
    for row in 0..upper.rows {
        let (diagonal, factors) = upper.row(row)[row..].split_first()?;
        let (current, later) = solution[row..].split_first_mut()?;
        *current /= diagonal;
        subtract_multiple(later, *current, factors);
    }
    // Back substitution solves `U x = y`.
    for row in (0..upper.rows).rev() {
        let (diagonal, factors) = upper.row(row)[row..].split_first()?;
        let (current, later) = solution[row..].split_first_mut()?;
        *current = (*current - aview1(factors).dot(&aview1(later))) / diagonal;
    }
    Some(solution.into())
}

/// The inverse of a symmetric matrix, of which only the lower triangle is read.
/// It gives `None` if the matrix is not positive definite.
pub(crate) fn inverse(matrix: &Array2<f64>) -> Option<Array2<f64>> {
    let size = matrix.nrows();
    let upper = factorize(matrix)?;
    let mut whitening = Array2::eye(size);
    substitute(
        Operand::row_major(upper.as_slice()?, size, size),
        whitening.as_slice_mut()?,
        0..size,
    );

    // With `W = U⁻ᵀ`, which is lower triangular, the inverse is `Wᵀ W`.
    let whitening = Operand::row_major(whitening.as_slice()?, size, size);
    let mut inverse = upper;
    inverse.fill(0.0);
    for rows in spans(0..size, block_rows(size)) {
        let nonzero = whitening.block(rows.clone(), 0..rows.end);
        let values = inverse.as_slice_mut()?;
        let output = Output { values, stride: size, part: Part::Lower, update: Update::Add };
        tiled::multiply(Level::new(), output, nonzero.transposed(), nonzero);
    }
    mirror_lower(&mut inverse);
    Some(inverse)
}

/// The factor `U`. What lies below its diagonal is unspecified.
fn factorize(matrix: &Array2<f64>) -> Option<Array2<f64>> {
    assert!(matrix.is_square(), "the matrix is not square");
    let size = matrix.nrows();
    let mut upper = matrix.as_standard_layout().into_owned();
    mirror_lower(&mut upper);
    eliminate(upper.as_slice_mut()?, size, 0..size)?;
    Some(upper)
}

/// How many of `count` rows make one block: about a quarter, in whole tiles and at most one pass.
fn block_rows(count: usize) -> usize {
    (count / 4).next_multiple_of(TALL).clamp(FEW_ROWS, PASS_TERMS)
}

/// Turns these rows into those of `U`, once all earlier rows have been subtracted from them.
fn eliminate(values: &mut [f64], size: usize, rows: Range<usize>) -> Option<()> {
    if rows.len() <= FEW_ROWS {
        return vectorized(
            #[inline(always)]
            || eliminate_singly(values, size, rows),
        );
    }
    for block in spans(rows.clone(), block_rows(rows.len())) {
        eliminate(values, size, block.clone())?;
        let next = block.end;
        if next < rows.end {
            let (done, rest) = values.split_at_mut(next * size);
            let done = Operand::row_major(done, next, size);
            let factors = done.block(block.clone(), next..rows.end).transposed();
            let values = &mut rest[next..];
            let output =
                Output { values, stride: size, part: Part::Upper, update: Update::Subtract };
            tiled::multiply(Level::new(), output, factors, done.block(block, next..size));
        }
    }
    Some(())
}

#[inline(always)]
fn eliminate_singly(values: &mut [f64], size: usize, rows: Range<usize>) -> Option<()> {
    for row in rows.clone() {
        let (done, rest) = values.split_at_mut(row * size);
        let current = &mut rest[row..size];
        for earlier in rows.start..row {
            let earlier = &done[earlier * size..][row..size];
            subtract_multiple(current, earlier[0], earlier);
        }
        let pivot = current[0];
        if !(pivot > 0.0 && pivot.is_finite()) {
            return None;
        }
        divide(current, pivot.sqrt());
    }
    Some(())
}

/// Turns these rows of the identity into those of `U⁻ᵀ` by forward substitution, once all earlier
/// rows have been subtracted from them.
fn substitute(upper: Operand<f64>, values: &mut [f64], rows: Range<usize>) {
    if rows.len() <= FEW_ROWS {
        return vectorized(
            #[inline(always)]
            || substitute_singly(upper, values, rows),
        );
    }
    let size = upper.rows;
    for block in spans(rows.clone(), block_rows(rows.len())) {
        substitute(upper, values, block.clone());
        let next = block.end;
        if next < rows.end {
            let (done, values) = values.split_at_mut(next * size);
            let done = Operand::row_major(done, next, size);
            let factors = upper.block(block.clone(), next..rows.end).transposed();
            let output =
                Output { values, stride: size, part: Part::Whole, update: Update::Subtract };
            tiled::multiply(Level::new(), output, factors, done.block(block, 0..next));
        }
    }
}

#[inline(always)]
fn substitute_singly(upper: Operand<f64>, values: &mut [f64], rows: Range<usize>) {
    let size = upper.rows;
    for row in rows.clone() {
        let (done, rest) = values.split_at_mut(row * size);
        let current = &mut rest[..=row];
        for earlier in rows.start..row {
            subtract_multiple(current, upper.row(earlier)[row], &done[earlier * size..]);
        }
        divide(current, upper.row(row)[row]);
    }
}

#[inline(always)]
fn subtract_multiple(values: &mut [f64], factor: f64, terms: &[f64]) {
    for (value, term) in values.iter_mut().zip(terms) {
        *value -= factor * term;
    }
}

#[inline(always)]
fn divide(values: &mut [f64], divisor: f64) {
    let factor = divisor.recip();
    for value in values {
        *value *= factor;
    }
}
