//! Some whole rows of delimited text, which any thread can turn into frames.

use super::split::split_row;
use crate::cells::numbers::is_number;
use crate::cells::text::{is_missing, trimmed};
use crate::error::Error;
use crate::frame::{Fault, Frame, Grid, Strings, Untyped, Values};
use crate::table::reader::{Notices, Request};
use crate::table::record::Record;
use crate::wording::counted;
use encoding_rs::WINDOWS_1252;
use std::sync::Arc;

/// The rows of a frame: whole blocks of SIMD lanes, and few enough to stay in the cache.
const FRAME_ROWS: usize = 256;
const UNCLOSED: &str = "a quote that opens here is not closed where its cell ends";
const QUOTING: &str = "a cell that holds a delimiter or a line break needs quotes around it, \
                       and a quote inside those is written twice";

/// How a table's rows are written.
#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    pub delimiter: u8,
    /// The header's count of cells, or `None` while that is not known.
    pub width: Option<usize>,
}

#[derive(Clone)]
pub(in crate::table) struct Block {
    /// Text that ends in `\n`.
    text: String,
    /// Where the next row starts.
    at: usize,
    /// The line that the next row starts on.
    pub(super) line: u64,
    pub(super) dialect: Dialect,
    /// The first line that is not UTF-8.
    pub(super) first_recoded: Option<u64>,
    /// What has been passed over so far.
    pub notices: Notices,
}

/// A row whose cells have just been read.
struct Row {
    line: u64,
    /// Why the cells do not line up with the header.
    fault: Option<String>,
}

pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

fn is_blank_from(cells: &Strings, first: usize) -> bool {
    (first..cells.len()).all(|index| trimmed(cells.get(index)).is_empty())
}

impl Block {
    /// A cell that is not UTF-8 is read as Windows-1252, which leaves the cells beside it as they are.
    pub(super) fn new(bytes: &[u8], line: u64, dialect: Dialect) -> Self {
        let mut text = String::with_capacity(bytes.len() + 1);
        let mut first_recoded = None;
        if let Ok(valid) = str::from_utf8(bytes) {
            text.push_str(valid);
        } else {
            for (bytes, line) in bytes.split_inclusive(|&byte| byte == b'\n').zip(line..) {
                for cell in bytes.split_inclusive(|byte| b",;|\t".contains(byte)) {
                    if let Ok(valid) = str::from_utf8(cell) {
                        text.push_str(valid);
                    } else {
                        first_recoded.get_or_insert(line);
                        text.push_str(&WINDOWS_1252.decode_without_bom_handling(cell).0);
                    }
                }
            }
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Self { text, at: 0, line, dialect, first_recoded, notices: Notices::default() }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Adds the next row, sound or not, to `cells`, passing over empty lines.
    fn read_row(&mut self, cells: &mut Strings) -> Option<Row> {
        while *self.text.as_bytes().get(self.at)? == b'\n' {
            self.at += 1;
            self.line += 1;
            self.notices.empty_rows += 1;
        }
        let rest = &self.text[self.at..];
        let first_line = memchr::memchr(b'\n', rest.as_bytes())? + 1;
        let first_cell = cells.len();
        let line = self.line;

        if let Some(length) = split_row(rest, self.dialect.delimiter, cells) {
            let fault = self.raggedness(cells, first_cell);
            let may_hide_rows = length > first_line && self.look_like_rows(&rest[..length]);
            // A row that is valid CSV stands, whatever its quoted lines look like.
            if !(may_hide_rows && fault.is_some()) {
                if may_hide_rows {
                    self.notices.first_quoted_rows.get_or_insert(line);
                }
                self.line += 1;
                if length > first_line {
                    self.line += count_lines(&rest.as_bytes()[first_line..length]);
                }
                self.at += length;
                return Some(Row { line, fault });
            }
        }
        // Only the line of a stray quote is lost, and not those that the quote would swallow.
        cells.truncate(first_cell);
        split_row(&rest[..first_line].replace('"', ""), self.dialect.delimiter, cells);
        self.at += first_line;
        self.line += 1;
        Some(Row { line, fault: Some(UNCLOSED.into()) })
    }

    /// Whether the lines of one record look like rows between two stray quotes: each is as wide as
    /// the header, some column holds a number in all of them, and none holds a number in one line
    /// and a word in another.
    fn look_like_rows(&self, lines: &str) -> bool {
        let Some(width) = self.dialect.width else { return false };
        let mut has_number = vec![false; width];
        let mut has_word = vec![false; width];
        for line in lines.lines() {
            let cells = line.split(char::from(self.dialect.delimiter));
            if cells.clone().count() != width {
                return false;
            }
            for (column, cell) in cells.map(|cell| cell.trim_matches([' ', '"'])).enumerate() {
                has_number[column] |= is_number(cell);
                has_word[column] |= !is_number(cell) && !is_missing(cell);
            }
        }
        let is_mixed = has_number.iter().zip(&has_word).any(|(&number, &word)| number && word);
        has_number.contains(&true) && !is_mixed
    }

    /// Why the row that starts at cell `first` does not fit the header, if it does not.
    fn raggedness(&self, cells: &Strings, first: usize) -> Option<String> {
        let width = self.dialect.width?;
        let found = cells.len() - first;
        let fits = found == width
            || is_blank_from(cells, first)
            || (found > width && is_blank_from(cells, first + width));
        (!fits)
            .then(|| format!("the row has {} but the header has {width}", counted(found, "cell")))
    }

    /// The remaining rows that hold anything.
    pub(super) fn filled_rows(&mut self) -> impl Iterator<Item = Record> {
        let next = || {
            let mut cells = Strings::default();
            cells.starts.reserve(self.dialect.width.unwrap_or(0).min(64));
            let Row { line, fault } = self.read_row(&mut cells)?;
            Some(Record { cells, line, fault })
        };
        std::iter::from_fn(next).filter(|record| !is_blank_from(&record.cells, 0))
    }

    /// The next few rows, if any are left.
    pub fn next_frame(&mut self, request: &Request) -> Option<Frame> {
        let width = self.dialect.width?;
        let bytes_left = self.text.len() - self.at;
        let mut cells = Strings::default();
        cells.starts.reserve(bytes_left.min(FRAME_ROWS * width));
        cells.text.reserve(bytes_left.min(6 * FRAME_ROWS * width));
        let mut rows = Vec::with_capacity(FRAME_ROWS);
        let mut lines = Vec::with_capacity(FRAME_ROWS);
        let mut faults = Vec::new();
        while rows.len() < FRAME_ROWS {
            let first = cells.len();
            let Some(row) = self.read_row(&mut cells) else { break };
            let may_be_empty = request.keeps_empty_rows && cells.len() - first == width;
            if let Some(message) = row.fault {
                faults.push(Fault { row: rows.len(), error: Error::data(message).help(QUOTING) });
            } else if !may_be_empty && is_blank_from(&cells, first) {
                cells.truncate(first);
                self.notices.empty_rows += 1;
                continue;
            }
            rows.push(first as u32..cells.len() as u32);
            lines.push(row.line);
        }
        if rows.is_empty() {
            return None;
        }
        let grid = Arc::new(Grid { cells, rows });
        let values = |column| Values::Untyped(Untyped { grid: grid.clone(), column });
        Some(Frame { faults, ..request.frame(request.places().map(values), lines) })
    }
}
