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
