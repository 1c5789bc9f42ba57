//! Delimited text as a header and a stream of blocks.

mod block;
mod blocks;
mod split;

pub(super) use block::Block;

use super::layout::{self, SAMPLE, usual_width};
use super::reader::{Heading, Notices};
use super::record::Record;
use super::{Source, forms};
use crate::cells::decimals::FileKind;
use crate::cells::notation::FirstCells;
use crate::cells::numbers::is_number;
use crate::error::Result;
use block::Dialect;
use blocks::Blocks;
use std::io::Read;

/// The last wins a tie.
const DELIMITERS: [char; 4] = ['|', '\t', ';', ','];
/// How much of its start settles a file's form.
const HEAD_BYTES: usize = 1 << 20;
/// How far ahead of the rows the end of the file is looked for, to find closing totals.
const TAIL_BYTES: usize = 1 << 16;

/// The text below the header.
pub(super) struct Delimited {
    blocks: Blocks,
    dialect: Dialect,
    has_seen_end: bool,
}

impl Delimited {
    pub fn open(
        source: &Source,
        text: Box<dyn Read>,
        notices: &mut Notices,
    ) -> Result<(Self, Heading)> {
        let mut blocks = Blocks::new(source, text);
        let head = blocks.peek(HEAD_BYTES, Dialect::default())?;
        forms::refuse_other_text(source, head.text())?;
        let from = source.options().header_line.unwrap_or(1);
        let delimiter = delimiter(&head, from);
        let first_rows = first_rows(&head, from, delimiter);
        let header_line = Heading::header_line(source, &first_rows, false);

        let dialect = Dialect { delimiter, width: None };
        let mut table = Self { blocks, dialect, has_seen_end: false };
        let header = match header_line {
            0 => (!first_rows.is_empty()).then(|| Heading::numbered(usual_width(&first_rows))),
            line => table.read_header(line, notices)?,
        };
        let header = header.ok_or_else(|| Heading::missing(source, header_line))?;
        table.dialect.width = Some(header.len());
        let first_cells = table.first_cells(header.len())?;
        let kind = if delimiter == b',' { FileKind::CommaSeparated } else { FileKind::OtherText };
        Ok((table, Heading { header, first_rows, first_cells, kind }))
    }

    /// Reads up to the first row from `line` on that holds anything, and returns that row.
    fn read_header(&mut self, line: u64, notices: &mut Notices) -> Result<Option<Record>> {
        while let Some(mut block) = self.blocks.next(TAIL_BYTES, self.dialect)? {
            notices.first_recoded = notices.first_recoded.or(block.first_recoded);
            let header = block.filled_rows().find(|row| row.line >= line);
            if header.is_some() {
                self.blocks.return_to(block.line);
                return Ok(header);
            }
        }
        Ok(None)
    }

    fn first_cells(&mut self, width: usize) -> Result<Vec<FirstCells>> {
        let mut columns = vec![FirstCells::default(); width];
        let mut head = self.blocks.peek(HEAD_BYTES, self.dialect)?;
        for row in head.filled_rows().filter(|row| row.fault.is_none()) {
            for (column, cell) in columns.iter_mut().zip(row.cells()) {
                column.add(cell);
            }
        }
        Ok(columns)
    }

    /// The next rows, about `size` bytes of them, short of any closing totals.
    pub fn next_block(&mut self, size: usize, notices: &mut Notices) -> Result<Option<Block>> {
        let ahead = size + TAIL_BYTES;
        if !self.has_seen_end && self.blocks.ends_within(ahead)? {
            self.has_seen_end = true;
            let mut tail = self.blocks.peek(ahead, self.dialect)?;
            notices.totals_line = layout::closing_totals(tail.filled_rows());
            if let Some(line) = notices.totals_line {
                self.blocks.end_before(line);
            }
            self.blocks.drop_closing_empty_lines();
        }
        let block = self.blocks.next(size, self.dialect)?;
        let recoded = block.as_ref().and_then(|block| block.first_recoded);
        notices.first_recoded = notices.first_recoded.or(recoded);
        Ok(block)
    }
}

/// The first rows from a line on that hold anything, as far as their quotes can be followed.
fn first_rows(head: &Block, line: u64, delimiter: u8) -> Vec<Record> {
    let mut head = head.clone();
    head.dialect.delimiter = delimiter;
    let rows = head.filled_rows().skip_while(|row| row.line < line);
    rows.take(SAMPLE).take_while(|row| row.fault.is_none()).collect()
}

/// The delimiter that gives the largest share of rows one width, and then the most cells with no
/// other delimiter left in them.
fn delimiter(head: &Block, line: u64) -> u8 {
    let merit = |delimiter: &u8| {
        let rows = first_rows(head, line, *delimiter);
        let width = usual_width(&rows);
        let regular = rows.iter().filter(|row| width > 1 && row.len() == width);
        let is_clean = |cell: &&str| !cell.contains(DELIMITERS) || is_number(cell);
        let clean = regular.clone().flat_map(Record::cells).filter(is_clean).count();
        (SAMPLE * SAMPLE * regular.count() / rows.len().max(1), clean)
    };
    DELIMITERS.map(|letter| letter as u8).into_iter().max_by_key(merit).unwrap_or(b',')
}
