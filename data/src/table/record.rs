//! One row as text, which is how the rows around a header and among totals are looked at.

use crate::cells::text::trimmed;
use crate::frame::Strings;

pub(super) struct Record {
    pub cells: Strings,
    pub line: u64,
    /// Why the cells do not line up with the header.
    pub fault: Option<String>,
}

impl Record {
    /// A cell without its surrounding spaces. One past the row's end is empty.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        if column < self.len() { trimmed(self.cells.get(column)) } else { "" }
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }
}
