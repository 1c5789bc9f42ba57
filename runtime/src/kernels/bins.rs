//! Turns floats into bytes: the thresholds below a number, or a category's entry in a table.

use super::Isa;
use fearless_simd::{f32x16, i32x16, prelude::*, u8x64};
use scorelet_formats::Unaligned;
use scorelet_formats::trees::Column;

/// Vector code compares a value with this many thresholds at once.
const WINDOW: usize = 16;

/// A bins stage that opening has checked: every source is a written float, the columns' lengths
/// add up to those of the arrays, no table is empty, and `thresholds` runs on for a window more.
pub(crate) struct Columns<'a> {
    pub columns: &'a [Unaligned<Column>],
    pub thresholds: &'a [Unaligned<f32>],
    pub tables: &'a [u8],
}

impl Columns<'_> {
    /// Writes each column's byte.
    #[inline(always)]
    pub fn bin<I: Isa, const ROWS: usize>(
        mut self,
        isa: I,
        floats: &[[f32; ROWS]],
        output: &mut [[u8; ROWS]],
    ) {
        for (column, output) in self.columns.iter().zip(output) {
            let (Column { source, len, kind, gap }, limit) =
                (column.get(), column.get().gap_limit());
            // SAFETY: the source is a written float.
            let (values, len) =
                (unsafe { floats.get_unchecked(source as usize) }, usize::from(len));
            let or_gap = |lane: usize, bin: u8| if values[lane].abs() > limit { bin } else { gap };
            if kind != Column::CATEGORY {
                let own = Thresholds { all: self.thresholds, len };
                // SAFETY: the column's thresholds are among those that are left.
                self.thresholds = unsafe { self.thresholds.get_unchecked(len..) };
                match isa.simd() {
                    Some(simd) if ROWS > 1 => {
                        own.bins(simd, values, output);
                        (0..ROWS).for_each(|lane| output[lane] = or_gap(lane, output[lane]));
                    }
                    _ => output[0] = or_gap(0, own.bin(isa, values[0])),
                }
            } else {
                for lane in 0..ROWS {
                    // SAFETY: the column's table is the next `len` entries, and is not empty.
                    let bin = unsafe {
                        *self.tables.get_unchecked((values[lane] as u32 as usize).min(len - 1))
                    };
                    output[lane] = or_gap(lane, bin);
                }
                // SAFETY: as above.
                self.tables = unsafe { self.tables.get_unchecked(len..) };
            }
        }
    }
}

/// Ascending thresholds. `all` runs on past the first `len` by a window or more.
#[derive(Clone, Copy)]
struct Thresholds<'a> {
    all: &'a [Unaligned<f32>],
    len: usize,
}

impl Thresholds<'_> {
    /// The bin of one value, which is 0 for NaN.
    #[inline(always)]
    fn bin<I: Isa>(self, isa: I, value: f32) -> u8 {
        let (mut start, mut len) = (0, self.len);
        // Everything before `start` is below the value, and nothing from `start + len` on.
        while len > if I::LANES == 1 { 0 } else { WINDOW } {
            let half = len / 2;
            // SAFETY: `start + len` never exceeds `self.len`.
            let below = unsafe { self.all.get_unchecked(start + half) }.get() < value;
            start = core::hint::select_unpredictable(below, start + (len - half), start);
            len = half;
        }
        match isa.simd() {
            // SAFETY: as above.
            Some(simd) => unsafe { self.finish(simd, start, value) },
            None => start as u8,
        }
    }

    /// The bin of a value that lies within a window of `start`.
    ///
    /// # Safety
    /// `start` must not exceed `self.len`.
    #[inline(always)]
    unsafe fn finish<S: Simd>(self, simd: S, start: usize, value: f32) -> u8 {
        // SAFETY: `all` runs on for a window past `self.len`.
        let window = unsafe { self.all.get_unchecked(start..start + WINDOW) };
        let window: f32x16<S> = u8x64::from_slice(simd, bytemuck::cast_slice(window)).bitcast();
        (start + window.simd_lt(value).to_bitmask().trailing_ones() as usize).min(self.len) as u8
    }

    /// The bins of a block of values, with lanes across the rows.
    #[inline(always)]
    fn bins<S: Simd, const ROWS: usize>(
        self,
        simd: S,
        values: &[f32; ROWS],
        output: &mut [u8; ROWS],
    ) {
        // Many thresholds take two passes: the last of each window, then the one window that is left.
        let step = if self.len <= 2 * WINDOW { 1 } else { WINDOW };
        let mut counts = [0i32; ROWS];
        for (values, counts) in values.chunks_exact(32).zip(counts.chunks_exact_mut(32)) {
            let values =
                [f32x16::from_slice(simd, &values[..16]), f32x16::from_slice(simd, &values[16..])];
            let mut sums = [i32x16::splat(simd, 0); 2];
            for window in self.all[..self.len].chunks_exact(step) {
                let threshold = f32x16::splat(simd, window[step - 1].get());
                for (sum, values) in sums.iter_mut().zip(values) {
                    *sum = threshold.simd_lt(values).select(*sum + step as i32, *sum);
                }
            }
            sums[0].store_slice(&mut counts[..16]);
            sums[1].store_slice(&mut counts[16..]);
        }
        for lane in 0..ROWS {
            output[lane] = counts[lane] as u8;
        }
        if step > 1 {
            for lane in 0..ROWS {
                // SAFETY: a count covers only whole windows of the first `self.len`.
                output[lane] = unsafe { self.finish(simd, counts[lane] as usize, values[lane]) };
            }
        }
    }
}
