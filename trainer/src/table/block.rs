//! Some whole rows of a table as text, which any thread can turn into records.

use super::Record;
use super::numbers::is_number;
use crate::error::counted;
use encoding_rs::WINDOWS_1252;

const UNCLOSED: &str = "a quote that opens here is not closed where its cell ends";

/// How a table's rows are written.
#[derive(Clone, Copy, Default)]
pub(super) struct Dialect {
    pub delimiter: u8,
    /// The header's count of cells, or `None` where rows may have any.
    pub width: Option<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct Block {
    /// Empty, or ending in `\n`.
    text: String,
    /// Where the next row starts, and on which line.
    at: usize,
    line: u64,
    pub(super) dialect: Dialect,
    /// The first line that is not UTF-8.
    pub(super) first_recoded: Option<u64>,
}

pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

impl Block {
    /// A line that is not UTF-8 is read as Windows-1252.
    pub(super) fn new(bytes: &[u8], line: u64, dialect: Dialect) -> Self {
        let mut block = Self { line, dialect, ..Self::default() };
        if let Ok(text) = str::from_utf8(bytes) {
            block.text.push_str(text);
        } else {
            for (bytes, line) in bytes.split_inclusive(|&byte| byte == b'\n').zip(line..) {
                block.text += &str::from_utf8(bytes).map(Into::into).unwrap_or_else(|_| {
                    block.first_recoded.get_or_insert(line);
                    WINDOWS_1252.decode_without_bom_handling(bytes).0
                });
            }
        }
        if !block.text.ends_with('\n') {
            block.text.push('\n');
        }
        block
    }

    /// Gives up the rows not yet read, and returns the line that they start on.
    pub(super) fn abandon(&mut self) -> u64 {
        self.at = self.text.len();
        self.line
    }

    /// Reads the next row, sound or not, passing over empty lines. Returns `false` at the end.
    pub fn read(&mut self, record: &mut Record) -> bool {
        while self.text.as_bytes().get(self.at) == Some(&b'\n') {
            (self.at, self.line) = (self.at + 1, self.line + 1);
        }
        let (rest, delimiter) = (&self.text[self.at..], self.dialect.delimiter);
        let Some(first_line) = memchr::memchr(b'\n', rest.as_bytes()).map(|end| end + 1) else {
            return false;
        };
        let length = record.split(rest, delimiter);
        record.line = self.line;
        if let Some(length) =
            length.filter(|&length| length == first_line || !self.are_rows(&rest[..length]))
        {
            record.fault = self.ragged(record);
            self.line += 1;
            if length > first_line {
                self.line += count_lines(&rest.as_bytes()[first_line..length]);
            }
            self.at += length;
        } else {
            // Only this line is lost, and not those that its quote would swallow.
            record.split(&rest[..first_line].replace('"', ""), delimiter);
            record.fault = Some(UNCLOSED.into());
            (self.at, self.line) = (self.at + first_line, self.line + 1);
        }
        true
    }

    /// Whether the lines of what reads as one record are really rows between two stray quotes:
    /// each is as wide as the header, and some column holds a number in all of them.
    fn are_rows(&self, lines: &str) -> bool {
        let Some(width) = self.dialect.width else { return false };
        let mut numeric = vec![true; width];
        for line in lines.lines() {
            let cells = line.split(char::from(self.dialect.delimiter));
            if cells.clone().count() != width {
                return false;
            }
            for (column, cell) in cells.enumerate() {
                numeric[column] &= is_number(cell.trim());
            }
        }
        numeric.contains(&true)
    }

    fn ragged(&self, record: &Record) -> Option<String> {
        let (found, width) = (record.len(), self.dialect.width?);
        let fits = found == width
            || record.is_blank()
            || (found > width && record.cells().skip(width).all(str::is_empty));
        (!fits)
            .then(|| format!("the row has {} but the header has {width}", counted(found, "cell")))
    }

    /// The remaining rows that hold anything.
    pub(super) fn filled_rows(mut self) -> impl Iterator<Item = Record> {
        let next = move || {
            let mut record = Record::default();
            self.read(&mut record).then_some(record)
        };
        std::iter::from_fn(next).filter(|record| !record.is_blank())
    }
}
