//! The inner loops of the matrix product.
//!
//! A *tile* is a block of the output, up to two vectors wide, that is summed in registers.
//! Each lane holds a different output, so the vector width changes no sum.

use super::operand::{Operand, Output, Update};
use fearless_simd::{Select, Simd, SimdBase, SimdFloat, SimdFloatElement};
use std::ops::Range;

/// The rows of most tiles. Their twelve vectors of sums and three of factors fit AVX2's registers.
pub(super) const TALL: usize = 6;
/// The rows of the last tiles: the fewest whose sums keep the processor's multipliers busy.
pub(super) const SHORT: usize = 4;

/// A float, and its widest vector on each instruction set.
pub(super) trait Real: SimdFloatElement {
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;
}

impl Real for f32 {
    type Vector<S: Simd> = S::f32s;
}

impl Real for f64 {
    type Vector<S: Simd> = S::f64s;
}

/// The elements of one row of the right factor that lie in a tile's columns, followed by zeros.
pub(super) type PanelRow<S, T> = [<T as Real>::Vector<S>; 2];

/// Up to [`TALL`] rows of the output, in some consecutive columns, and their factors.
pub(super) struct Band<'a, S: Simd, T: Real> {
    /// The band's rows of the left factor.
    pub left: Operand<'a, T>,
    /// The band's columns of the right factor, one panel after another.
    pub panels: &'a [PanelRow<S, T>],
    pub first_row: usize,
    pub columns: Range<usize>,
}

impl<S: Simd, T: Real> Band<'_, S, T> {
    /// Updates the band's part of `output`.
    #[inline(always)]
    pub fn multiply(&self, simd: S, output: &mut Output<T>) {
        if self.left.rows > SHORT {
            self.enter::<TALL>(simd, output);
        } else {
            self.enter::<SHORT>(simd, output);
        }
    }

    /// Inlining this would make its inner loop share the registers with the loops around it.
    #[inline(never)]
    fn enter<const ROWS: usize>(&self, simd: S, output: &mut Output<T>) {
        simd.vectorize(
            #[inline(always)]
            || self.multiply_tiles::<ROWS>(simd, output),
        );
    }

    #[inline(always)]
    fn multiply_tiles<const ROWS: usize>(&self, simd: S, output: &mut Output<T>) {
        let lanes = T::Vector::<S>::LEN;
        let Self { left, mut panels, first_row, .. } = *self;
        let Output { stride, update, .. } = *output;
        let values = &mut output.values[first_row * stride..];
        // Rows past the band's last repeat it.
        let mut left_rows = [&[][..]; ROWS];
        for (row, left_row) in left_rows.iter_mut().enumerate() {
            *left_row = left.row(row.min(left.rows - 1));
        }
        let mut remaining = self.columns.clone();
        while !remaining.is_empty() {
            let panel = panels.split_off(..left.columns).expect("every column has been packed");
            let columns = remaining.len().min(2 * lanes);
            let corner = &mut values[remaining.start..];
            let tile = Tile { corner, stride, update, rows: left.rows, columns };
            if columns > lanes {
                tile.store(simd, sums::<S, T, ROWS, 2>(simd, left_rows, left.column_stride, panel));
            } else {
                tile.store(simd, sums::<S, T, ROWS, 1>(simd, left_rows, left.column_stride, panel));
            }
            remaining.start += columns;
        }
    }
}

/// The product of `left_rows`, whose elements lie `stride` apart, and the first `VECTORS` vectors
/// of each row of `panel`.
#[inline(always)]
fn sums<S: Simd, T: Real, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    left_rows: [&[T]; ROWS],
    stride: usize,
    panel: &[PanelRow<S, T>],
) -> [[T::Vector<S>; VECTORS]; ROWS] {
    let mut sums = [[SimdBase::splat(simd, T::default()); VECTORS]; ROWS];
    for (term, right) in panel.iter().enumerate() {
        for (sums, left_row) in sums.iter_mut().zip(left_rows) {
            let left = T::Vector::<S>::splat(simd, left_row[term * stride]);
            for (sum, right) in sums.iter_mut().zip(right) {
                *sum = left.mul_add(*right, *sum);
            }
        }
    }
    sums
}

/// The block of the output that one set of sums updates.
struct Tile<'a, T> {
    /// The output from the tile's first element on.
    corner: &'a mut [T],
    stride: usize,
    update: Update,
    rows: usize,
    columns: usize,
}

impl<T: Real> Tile<'_, T> {
    /// Updates the tile with `sums`, which may have more rows and more lanes than it.
    #[inline(always)]
    fn store<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        sums: [[T::Vector<S>; VECTORS]; ROWS],
    ) {
        let lanes = T::Vector::<S>::LEN;
        let width = VECTORS * lanes;
        if self.columns == width {
            for (row, sums) in sums.iter().enumerate() {
                if row < self.rows {
                    let values = &mut self.corner[row * self.stride..][..width];
                    for (vector, sum) in sums.iter().enumerate() {
                        let values = &mut values[vector * lanes..][..lanes];
                        self.update
                            .apply(SimdBase::from_slice(simd, values), *sum)
                            .store_slice(values);
                    }
                }
            }
        } else if self.corner.len() >= (self.rows - 1) * self.stride + width {
            self.store_overhanging(simd, sums);
        } else {
            // Passing a copy lets `sums` itself stay in registers.
            self.store_singly::<S, VECTORS>(&{ sums });
        }
    }

    /// Stores whole vectors, whose overhanging lanes put back what they found. They may land on a
    /// later row of the tile, so all rows are read before any is written, and written in order.
    #[inline(always)]
    fn store_overhanging<S: Simd, const ROWS: usize, const VECTORS: usize>(
        self,
        simd: S,
        mut sums: [[T::Vector<S>; VECTORS]; ROWS],
    ) {
        let Self { corner, stride, update, rows, columns } = self;
        let lanes = T::Vector::<S>::LEN;
        let lane_numbers = T::Vector::<S>::from_fn(simd, |lane| T::from(lane as u8));
        let is_inside = lane_numbers.simd_lt(T::from((columns % lanes) as u8));
        for (row, sums) in sums.iter_mut().enumerate() {
            let values = &corner[row.min(rows - 1) * stride..][..VECTORS * lanes];
            for (vector, sum) in sums.iter_mut().enumerate() {
                let old = SimdBase::from_slice(simd, &values[vector * lanes..][..lanes]);
                let new = update.apply(old, *sum);
                *sum = if vector == VECTORS - 1 { is_inside.select(new, old) } else { new };
            }
        }
        for (row, updated) in sums.iter().enumerate() {
            let values = &mut corner[row.min(rows - 1) * stride..][..VECTORS * lanes];
            for (vector, updated) in updated.iter().enumerate() {
                updated.store_slice(&mut values[vector * lanes..][..lanes]);
            }
        }
    }

    /// Updates the end of the output, where there is no room to overhang.
    #[cold]
    fn store_singly<S: Simd, const VECTORS: usize>(self, sums: &[[T::Vector<S>; VECTORS]]) {
        for (row, sums) in sums[..self.rows].iter().enumerate() {
            let values = &mut self.corner[row * self.stride..][..self.columns];
            for (value, sum) in values.iter_mut().zip(sums.iter().flat_map(SimdBase::as_slice)) {
                *value = self.update.apply(*value, *sum);
            }
        }
    }
}
