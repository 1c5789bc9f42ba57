//! The factors and the output of a product, as slices with strides.
//!
//! `ndarray` gives no slice for a block of a larger matrix, and indexing its views is too slow for
//! an inner loop.

use ndarray::{ArrayView2, CowArray, Ix2};
use std::ops::{Add, Range, Sub};

/// The same matrix, copied only if it is laid out neither row by row nor column by column.
pub(super) fn contiguous<T: Clone>(matrix: ArrayView2<'_, T>) -> CowArray<'_, T, Ix2> {
    if matrix.is_standard_layout() || matrix.t().is_standard_layout() {
        matrix.into()
    } else {
        matrix.as_standard_layout().into_owned().into()
    }
}

/// A factor. Its element `(i, j)` is `values[i * row_stride + j * column_stride]`, and one of the
/// two strides is 1.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a, T> {
    pub values: &'a [T],
    pub rows: usize,
    pub columns: usize,
    pub row_stride: usize,
    pub column_stride: usize,
}

impl<'a, T> Operand<'a, T> {
    /// Views a matrix that [`contiguous`] gave.
    pub fn new(matrix: &'a CowArray<T, Ix2>) -> Self {
        let (rows, columns) = matrix.dim();
        if let Some(values) = matrix.as_slice() {
            return Self::row_major(values, rows, columns);
        }
        let values = matrix.t().to_slice().expect("the matrix is contiguous");
        Self::row_major(values, columns, rows).transposed()
    }

    pub fn row_major(values: &'a [T], rows: usize, columns: usize) -> Self {
        Self { values, rows, columns, row_stride: columns, column_stride: 1 }
    }

    pub fn transposed(self) -> Self {
        Self {
            values: self.values,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }

    /// The elements in these rows and columns.
    #[inline(always)]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let start = rows.start * self.row_stride + columns.start * self.column_stride;
        Self { values: &self.values[start..], rows: rows.len(), columns: columns.len(), ..self }
    }

    /// The values from a row's first element to its last, which lie `column_stride` apart.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [T] {
        &self.values[row * self.row_stride..][..(self.columns - 1) * self.column_stride + 1]
    }
}

/// Where a product goes. Its element `(i, j)` belongs at `values[i * stride + j]`.
pub(super) struct Output<'a, T> {
    pub values: &'a mut [T],
    pub stride: usize,
    pub part: Part,
    pub update: Update,
}

/// Which elements of a product are needed. Others near the diagonal may be written too.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Whole,
    Lower,
    Upper,
}

impl Part {
    /// Those of `columns` in which any of `rows` is needed.
    #[inline(always)]
    pub fn columns(self, rows: &Range<usize>, columns: &Range<usize>) -> Range<usize> {
        match self {
            Self::Whole => columns.clone(),
            Self::Lower => columns.start..columns.end.min(rows.end),
            Self::Upper => columns.start.max(rows.start)..columns.end,
        }
    }
}

/// What a product does to the values that its output holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Update {
    Replace,
    Add,
    Subtract,
}

impl Update {
    #[inline(always)]
    pub fn apply<T: Add<Output = T> + Sub<Output = T>>(self, old: T, product: T) -> T {
        match self {
            Self::Replace => product,
            Self::Add => old + product,
            Self::Subtract => old - product,
        }
    }
}
