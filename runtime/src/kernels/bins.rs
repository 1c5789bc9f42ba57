//! Turns floats into bytes: the thresholds below a number, or a category's entry in a table.

use super::shuffle::look_up;
use super::{Checked, Isa};
use fearless_simd::{f32x16, i32x16, prelude::*, u8x64};
use scorelet_formats::Unaligned;
use scorelet_formats::trees::{Bins, Column, OVERREAD};

/// Vector code compares a value with this many thresholds at once.
const WINDOW: usize = 16;
/// One row's searches of full columns are put off until this many wait.
const WAITING: usize = 32;

/// Checks what the kernel relies on: the columns' lengths add up to those of the arrays, and no table
/// is empty. It also checks that thresholds ascend. Returns one more than the highest source.
#[inline(always)]
pub(super) fn validate(stage: &Bins, file: &[u8]) -> Option<usize> {
    let Columns { columns, mut thresholds, mut tables } = Columns::read(stage, file)?;
    tables = tables.get(..stage.tables.len())?;
    let mut binned_floats = 0;
    for column in columns {
        let Column { source, len, kind, .. } = column.get();
        binned_floats = binned_floats.max(source.checked_add(1)? as usize);
        match (kind, usize::from(len)) {
            (Column::CATEGORY, len @ 1..) => _ = tables.split_off(..len)?,
            (Column::NUMBER | Column::NONZERO, len @ ..=Column::MAX_THRESHOLDS) => {
                // Starting from NaN lets the first be anything but NaN, even minus infinity.
                thresholds.split_off(..len)?.iter().try_fold(f32::NAN, |last, next| {
                    Some(next.get()).filter(|&next| !(next <= last || next.is_nan()))
                })?;
            }
            _ => return None,
        }
    }
    (thresholds.len() == WINDOW && tables.is_empty()).then_some(binned_floats)
}

impl Checked<'_, Bins> {
    /// Writes each column's byte, or gives `None` if there are too few `floats`.
    #[inline(always)]
    pub fn bin<I: Isa, const ROWS: usize>(
        self,
        isa: I,
        floats: &[[f32; ROWS]],
        output: &mut [[u8; ROWS]],
    ) -> Option<()> {
        const { assert!(ROWS > 0) };
        if floats.len() < self.binned_floats() {
            return None;
        }
        let columns = Columns::read(self.record(), self.file())?;
        match isa.simd() {
            Some(simd) if ROWS > 1 => columns.block(simd, floats, output),
            _ => columns.row(isa, floats.as_flattened(), output.as_flattened_mut()),
        }
        Some(())
    }
}

/// The arrays of a bins stage. Running it takes each column's part from their fronts.
struct Columns<'a> {
    columns: &'a [Unaligned<Column>],
    /// These run on for a window past the last column's.
    thresholds: &'a [Unaligned<f32>],
    /// These run on to the end of the file.
    tables: &'a [u8],
}

/// A column without its byte for a missing value. Columns that agree in this index
/// their tables alike.
#[inline(always)]
fn reading(column: Column) -> u64 {
    bytemuck::cast(Column { gap: 0, ..column })
}

/// The place of a category in a table of `len` entries, which must not be 0.
#[inline(always)]
fn entry(value: f32, len: usize) -> usize {
    (value as u32 as usize).min(len - 1)
}

impl<'a> Columns<'a> {
    #[inline(always)]
    fn read(stage: &Bins, file: &'a [u8]) -> Option<Self> {
        Some(Self {
            columns: stage.columns.read(file)?,
            thresholds: stage.thresholds.extended(WINDOW).read(file)?,
            tables: file.get(stage.tables.offset()..)?,
        })
    }

    /// Takes the thresholds of the next column, which is of numbers.
    #[inline(always)]
    fn take_thresholds(&mut self, column: Column) -> Thresholds<'a> {
        let len = usize::from(column.len);
        // SAFETY: `validate` found this column's thresholds among those that are left, and a window
        // more after them.
        unsafe {
            let all = self.thresholds.get_unchecked(..len + WINDOW);
            self.thresholds = self.thresholds.get_unchecked(len..);
            Thresholds { all, len }
        }
    }

    /// Takes the table of the next column, which is of categories, and all that follows it.
    #[inline(always)]
    fn take_table(&mut self, column: Column) -> &'a [u8] {
        let table = self.tables;
        // SAFETY: `validate` found this column's table among those that are left.
        self.tables = unsafe { table.get_unchecked(column.len.into()..) };
        table
    }

    #[inline(always)]
    fn row<I: Isa>(mut self, isa: I, floats: &[f32], output: &mut [u8]) {
        let mut columns = self.columns;
        let mut at = 0;
        let Some(output) = output.get_mut(..columns.len()) else { return };
        while let Some(column) = columns.split_off_first().map(|column| column.get()) {
            // SAFETY: `bin` compared the floats with the highest source that `validate` found.
            let value = unsafe { *floats.get_unchecked(column.source as usize) };
            let is_plain = column.kind == Column::NUMBER;
            let byte =
                if I::LANES > 1 && is_plain && usize::from(column.len) < Column::MAX_THRESHOLDS {
                    let bin = self.take_thresholds(column).bin(isa, value);
                    core::hint::select_unpredictable(value.is_nan(), column.gap, bin)
                } else if I::LANES > 1 && column.kind != Column::NONZERO {
                    let rest = (&self.columns[at..], &mut output[at..]);
                    at += if is_plain {
                        self.full_columns(isa, floats, rest)
                    } else {
                        self.sets(value, rest)
                    };
                    columns = &self.columns[at..];
                    continue;
                } else {
                    let bin = match column.kind {
                        // SAFETY: `validate` refuses an empty table.
                        Column::CATEGORY => unsafe {
                            *self.take_table(column).get_unchecked(entry(value, column.len.into()))
                        },
                        _ => self.take_thresholds(column).bin(isa, value),
                    };
                    if value.abs() > column.gap_limit() { bin } else { column.gap }
                };
            // SAFETY: `at` counts the columns that are done.
            *unsafe { output.get_unchecked_mut(at) } = byte;
            at += 1;
        }
    }

    /// Does the first column, of a category with this value, and the next ones that read it alike.
    /// Returns their number.
    #[inline(always)]
    fn sets(&mut self, value: f32, (columns, output): (&[Unaligned<Column>], &mut [u8])) -> usize {
        let first = columns[0].get();
        let entry = entry(value, first.len.into());
        let mut done = 0;
        for (column, output) in columns.iter().zip(output) {
            if reading(column.get()) != reading(first) {
                break;
            }
            // SAFETY: the table is as long as the first, and not empty.
            let bin = unsafe { *self.take_table(first).get_unchecked(entry) };
            *output = if value.is_nan() { column.get().gap } else { bin };
            done += 1;
        }
        done
    }

    /// Does the first columns while they are of plain numbers, and returns their number.
    ///
    /// A field with thousands of thresholds fills many columns, and a value lies inside only one.
    /// Those are picked out without a branch, and then searched.
    #[inline(always)]
    fn full_columns<I: Isa>(
        &mut self,
        isa: I,
        floats: &[f32],
        (columns, output): (&[Unaligned<Column>], &mut [u8]),
    ) -> usize {
        let all = self.thresholds;
        let mut waiting = [(0u32, 0u32); WAITING];
        let mut count = 0;
        let mut done = 0;
        for (column, output) in columns.iter().zip(&mut *output) {
            let column = column.get();
            if column.kind != Column::NUMBER || column.len == 0 || count == WAITING {
                break;
            }
            waiting[count] = (done as u32, (all.len() - self.thresholds.len()) as u32);
            let own = self.take_thresholds(column);
            let value = floats[column.source as usize];
            let past_first = own.all[0].get() < value;
            let past_last = own.all[own.len - 1].get() < value;
            let end = core::hint::select_unpredictable(past_last, own.len as u8, 0);
            *output = if value.is_nan() { column.gap } else { end };
            count += usize::from(past_first & !past_last);
            done += 1;
        }
        for &(at, start) in &waiting[..count] {
            let column = columns[at as usize].get();
            let own = Thresholds { all: &all[start as usize..], len: column.len.into() };
            output[at as usize] = own.bin(isa, floats[column.source as usize]);
        }
        done
    }

    #[inline(always)]
    fn block<S: Simd, const ROWS: usize>(
        mut self,
        simd: S,
        floats: &[[f32; ROWS]],
        output: &mut [[u8; ROWS]],
    ) {
        // Neighbouring columns often read one category alike, so the last one's entries are kept.
        let mut read = 0;
        let mut entries = [0; ROWS];
        let mut missing = [0; ROWS];
        for (column, output) in self.columns.iter().zip(output) {
            let column = column.get();
            let values = &floats[column.source as usize];
            let len = usize::from(column.len);
            if column.kind != Column::CATEGORY {
                self.take_thresholds(column).bins(simd, values, output);
            } else if len <= 256 && self.tables.len() >= len + OVERREAD {
                if read != reading(column) {
                    read = reading(column);
                    for lane in 0..ROWS {
                        entries[lane] = entry(values[lane], len) as u8;
                        missing[lane] = values[lane].is_nan().into();
                    }
                }
                let bins =
                    look_up(simd, self.take_table(column), len, u8x64::from_slice(simd, &entries));
                let is_missing = u8x64::from_slice(simd, &missing).simd_gt(0);
                is_missing.select(u8x64::splat(simd, column.gap), bins).store_slice(output);
                continue;
            } else {
                let table = self.take_table(column);
                (0..ROWS).for_each(|lane| output[lane] = table[entry(values[lane], len)]);
            }
            let limit = column.gap_limit();
            for lane in 0..ROWS {
                output[lane] = if values[lane].abs() > limit { output[lane] } else { column.gap };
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
        let mut start = 0;
        let mut len = self.len;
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
        if step > 1 {
            // Only the rows between the ends need the second pass.
            let first = self.all[0].get();
            let last = self.all[self.len - 1].get();
            let mut inside = 0;
            for (part, values) in values.chunks_exact(16).enumerate() {
                let values = f32x16::from_slice(simd, values);
                inside |=
                    (values.simd_gt(first) & values.simd_le(last)).to_bitmask() << (16 * part);
            }
            for lane in 0..ROWS {
                output[lane] = if values[lane] > last { self.len as u8 } else { 0 };
            }
            while inside != 0 {
                let lane = inside.trailing_zeros() as usize % ROWS;
                // SAFETY: a count covers only whole windows of the first `self.len`.
                output[lane] = unsafe { self.finish(simd, counts[lane] as usize, values[lane]) };
                inside &= inside - 1;
            }
        } else {
            (0..ROWS).for_each(|lane| output[lane] = counts[lane] as u8);
        }
    }
}
