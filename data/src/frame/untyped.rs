//! A column of delimited text, which is a view of the rows that were cut into cells.

use super::Strings;
use crate::cells::decimals::Misfit;
use crate::cells::notation::Notation;
use crate::cells::numbers::short;
use crate::cells::text::trimmed;
use std::ops::Range;
use std::sync::Arc;

/// Rows of cells, each row with any count of them.
#[derive(Debug)]
pub(crate) struct Grid {
    pub cells: Strings,
    /// Which of the cells each row has.
    pub rows: Vec<Range<u32>>,
}

/// Cells of delimited text, which may stand for numbers, dates or words.
#[derive(Clone, Debug)]
pub struct Untyped {
    pub(crate) grid: Arc<Grid>,
    pub(crate) column: usize,
}

impl Untyped {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.grid.rows.len()
    }

    /// The place of this column's cell in the grid, unless the row is too short to have one.
    #[inline(always)]
    fn index(&self, row: &Range<u32>) -> Option<usize> {
        Some(row.start as usize + self.column).filter(|&index| index < row.end as usize)
    }

    #[inline]
    pub(super) fn get(&self, row: usize) -> &str {
        self.index(&self.grid.rows[row]).map_or("", |index| self.grid.cells.get(index))
    }

    /// Whether a cell is at a glance no code: it is short, has no letter, and starts with neither a
    /// space nor a leading zero.
    #[inline(always)]
    pub(super) fn is_plainly_no_code(&self, row: usize) -> bool {
        const LETTER_BITS: u64 = 0xC0C0_C0C0_C0C0_C0C0;
        let padded =
            self.index(&self.grid.rows[row]).and_then(|index| self.grid.cells.padded(index));
        let Some((bytes, length @ 1..=8)) = padded else { return false };
        let Some(&start @ [first, ..]) = bytes.first_chunk::<8>() else { return false };
        let has_letter = (u64::from_le_bytes(start) & LETTER_BITS) << (64 - 8 * length) != 0;
        !has_letter & (first > b' ') & ((first != b'0') | (length == 1))
    }

    #[inline(always)]
    pub(super) fn numbers(
        &self,
        notation: &Notation,
        mut each: impl FnMut(usize, Result<f64, Misfit>),
    ) {
        let plain_mark = notation.mark.of_plain_numbers();
        let takes_bare_numbers = notation.units.allow_bare_numbers();
        let cells = &self.grid.cells;
        for (row, range) in self.grid.rows.iter().enumerate() {
            let padded = self.index(range).and_then(|index| cells.padded(index));
            match padded.and_then(|(bytes, length)| short(bytes, length, plain_mark)) {
                Some(value) if takes_bare_numbers => each(row, Ok(value)),
                _ => each(row, notation.number(trimmed(self.get(row)))),
            }
        }
    }
}
