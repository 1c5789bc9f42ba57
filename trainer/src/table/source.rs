//! Where a table comes from, and what the user has said about its form.

use super::text::{self, Text};
use crate::error::{Error, Result};
use bytes::Bytes;
use std::io::{Cursor, Read};
use std::path::PathBuf;

/// Which of the day and the month comes first in `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// What comes before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

/// What a file may leave open. Each is worked out from the file if it is `None`.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The name of a workbook's sheet.
    pub sheet: Option<String>,
    /// The line that names the columns, counted from 1.
    pub header_line: Option<u64>,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// The order of day and month.
    pub date_order: Option<DateOrder>,
    /// The name of the text's encoding, such as `windows-1251`.
    pub encoding: Option<String>,
}

/// Where a table comes from: delimited text, gzipped or not, an Excel workbook or Parquet.
#[derive(Clone)]
pub struct Source {
    name: String,
    origin: Origin,
    pub(super) options: ReadOptions,
}

#[derive(Clone)]
enum Origin {
    File(PathBuf),
    Memory(Bytes),
    StandardInput,
    /// A workbook's sheet, already turned into text.
    Sheet(Bytes),
}

impl Source {
    fn new(name: String, origin: Origin) -> Self {
        Self { name, origin, options: ReadOptions::default() }
    }

    /// A file, or standard input if the path is `-`.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        match path.into() {
            path if path.as_os_str() == "-" => {
                Self::new("standard input".into(), Origin::StandardInput)
            }
            path => Self::new(path.display().to_string(), Origin::File(path)),
        }
    }

    /// Bytes in memory, with a name for messages.
    pub fn memory(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self::new(name.into(), Origin::Memory(bytes.into().into()))
    }

    /// The same table, read with these options.
    pub fn with(self, options: ReadOptions) -> Self {
        Self { options, ..self }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn unreadable(&self, cause: std::io::Error) -> Error {
        Error::io(format!("cannot read {}", self.name), cause)
    }

    /// An error about one line.
    pub(super) fn at(&self, line: u64, message: impl std::fmt::Display) -> Error {
        Error::data(format!("{}, line {line}: {message}", self.name))
    }

    fn bytes(&self) -> Result<Box<dyn Read>> {
        Ok(match &self.origin {
            Origin::File(path) => {
                Box::new(std::fs::File::open(path).map_err(|cause| self.unreadable(cause))?)
            }
            Origin::Memory(bytes) | Origin::Sheet(bytes) => Box::new(Cursor::new(bytes.clone())),
            Origin::StandardInput => Box::new(std::io::stdin()),
        })
    }

    pub(super) fn open(&self) -> Result<Text> {
        match &self.origin {
            Origin::Sheet(text) => Ok(Text::Sheet(text.clone())),
            _ => text::open(self, self.bytes()?),
        }
    }

    /// The same table in a form that can be read twice, which a pipe cannot, and cheaply, which a
    /// workbook cannot.
    pub(crate) fn repeatable(&self) -> Result<Self> {
        let mut source = self.clone();
        match &self.origin {
            Origin::File(path) if path.is_file() => {}
            Origin::Memory(_) | Origin::Sheet(_) => {}
            _ => source.origin = Origin::Memory(text::whole(self, self.bytes()?)?),
        }
        if let Text::Sheet(text) = source.open()? {
            source.origin = Origin::Sheet(text);
        }
        Ok(source)
    }
}
