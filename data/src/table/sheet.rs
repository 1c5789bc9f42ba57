//! One sheet of a workbook in memory, read as a header and frames.

use super::Source;
use super::layout::{self, SAMPLE};
use super::reader::{Heading, Notices, Request};
use super::record::Record;
use super::stream::too_packed;
use crate::cells::decimals::FileKind;
use crate::cells::notation::FirstCells;
use crate::cells::text::trimmed;
use crate::error::Result;
use crate::frame::{Cell, Frame, Values};
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// How many cells below the header settle how numbers in text are written.
const HEAD_CELLS: usize = 1 << 17;

/// The cells that hold anything, row by row.
pub(super) struct Sheet {
    rows: Vec<Row>,
    /// Each cell's column. These and `cells` run through all rows.
    columns: Vec<u32>,
    cells: Vec<Cell>,
    /// How much more the sheet may take: a byte for each place in its rows and each byte of text.
    room: u64,
}

struct Row {
    /// The sheet's number for the row, from 1.
    line: u64,
    cells: Range<usize>,
}

impl Sheet {
    pub fn new(room: u64) -> Self {
        Self { rows: Vec::new(), columns: Vec::new(), cells: Vec::new(), room }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Adds a cell that comes after all the others.
    pub fn push(&mut self, (row, column): (u32, u32), cell: Cell) -> io::Result<()> {
        let text_bytes = match &cell {
            Cell::Empty => return Ok(()),
            Cell::Text(text) if trimmed(text).is_empty() => return Ok(()),
            Cell::Text(text) => text.len() as u64,
            _ => 0,
        };
        let line = u64::from(row) + 1;
        let last = self.rows.last().map(|row| row.line).zip(self.columns.last().copied());
        let places = match last {
            Some(last) if (line, column) <= last => {
                return Err(io::Error::other("its cells are out of order"));
            }
            Some((last_line, last_column)) if last_line == line => column - last_column,
            _ => {
                self.rows.push(Row { line, cells: self.cells.len()..self.cells.len() });
                column
            }
        };
        self.room = self.room.checked_sub(u64::from(places) + text_bytes).ok_or_else(too_packed)?;
        self.columns.push(column);
        self.cells.push(cell);
        self.rows.last_mut().expect("a row has been started").cells.end += 1;
        Ok(())
    }

    fn cell(&self, row: &Row, column: usize) -> &Cell {
        match self.columns[row.cells.clone()].binary_search(&(column as u32)) {
            Ok(index) => &self.cells[row.cells.start + index],
            Err(_) => &Cell::Empty,
        }
    }

    fn record(&self, row: &Row) -> Record {
        let last_column = self.columns[row.cells.end - 1] as usize;
        let cells = (0..=last_column).map(|column| self.cell(row, column).text()).collect();
        Record { cells, line: row.line, fault: None }
    }

    /// The index of the first row from `line` on.
    fn first_from(&self, line: u64) -> usize {
        self.rows.partition_point(|row| row.line < line)
    }

    /// What the cells from the index `first` on show of each column's numbers.
    fn first_cells(&self, first: usize, width: usize) -> Vec<FirstCells> {
        let mut columns = vec![FirstCells::default(); width];
        for (&column, cell) in self.columns.iter().zip(&self.cells).skip(first).take(HEAD_CELLS) {
            if let Some(column) = columns.get_mut(column as usize) {
                column.add(trimmed(&cell.text()));
            }
        }
        columns
    }
}

/// The rows of a sheet that are still to be read.
pub(super) struct SheetRows {
    sheet: Arc<Sheet>,
    left: Range<usize>,
}

impl SheetRows {
    pub fn open(
        source: &Source,
        sheet: Arc<Sheet>,
        notices: &mut Notices,
    ) -> Result<(Self, Heading)> {
        let record = |row| sheet.record(row);
        let from = sheet.first_from(source.options().header_line.unwrap_or(1));
        let first_rows: Vec<Record> = sheet.rows[from..].iter().take(SAMPLE).map(record).collect();
        let header_line = Heading::header_line(source, &first_rows, true);
        let header_index = sheet.first_from(header_line);
        let Some(top) = sheet.rows.get(header_index) else {
            return Err(Heading::missing(source, header_line));
        };
        let (header, first_row, first_cell) = match header_line {
            0 => (Heading::numbered(first_rows.iter().map(Record::len).max().unwrap_or(0)), 0, 0),
            _ => (record(top), header_index + 1, top.cells.end),
        };
        let first_cells = sheet.first_cells(first_cell, header.len());

        let body = &sheet.rows[first_row..];
        let tail = &body[body.len().saturating_sub(SAMPLE)..];
        notices.totals_line = layout::closing_totals(tail.iter().map(record));
        let end = notices.totals_line.map_or(sheet.rows.len(), |line| sheet.first_from(line));
        let left = first_row..end;
        notices.empty_rows = (sheet.rows[end.max(1) - 1].line - header.line) as usize - left.len();
        let heading = Heading { header, first_rows, first_cells, kind: FileKind::Typed };
        Ok((Self { sheet, left }, heading))
    }

    pub fn next_frame(&mut self, request: &Request) -> Option<Frame> {
        let row_bytes = size_of::<Cell>() * request.places().len().max(1);
        let count = (request.batch_bytes / row_bytes).max(1).min(self.left.len());
        let rows = &self.sheet.rows[self.left.start..][..count];
        self.left.start += count;
        let values = |column| {
            Values::Mixed(rows.iter().map(|row| self.sheet.cell(row, column).clone()).collect())
        };
        let lines = rows.iter().map(|row| row.line).collect();
        (count > 0).then(|| request.frame(request.places().map(values), lines))
    }
}
