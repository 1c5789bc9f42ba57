//! Where a table comes from, and what the user has said about its form.

use super::sheet::Sheet;
use super::stream::{self, Content};
use crate::cells::dates::DateOrder;
use crate::cells::numbers::DecimalMark;
use crate::error::{Error, Result};
use bytes::Bytes;
use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a file may leave open. Each is worked out from the file if it is `None`.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The name of a workbook's sheet.
    pub sheet: Option<String>,
    /// The line that names the columns, counted from 1. With 0 there is no header, and the columns
    /// are `column1`, `column2` and so on.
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
    options: ReadOptions,
}

#[derive(Clone)]
enum Origin {
    File(PathBuf),
    Memory(Bytes),
    StandardInput,
    /// A workbook's sheet, already read.
    Sheet(Arc<Sheet>),
}

/// Bytes that can be read in any order.
pub(super) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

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

    /// The options that it is read with.
    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    pub(super) fn unreadable(&self, cause: std::io::Error) -> Error {
        Error::io(format!("cannot read {}", self.name), cause)
    }

    /// An error about one line.
    pub(super) fn at(&self, line: u64, message: impl std::fmt::Display) -> Error {
        Error::data(format!("{}, line {line}: {message}", self.name))
    }

    pub(super) fn open(&self) -> Result<Content> {
        let bytes: Box<dyn Read> = match &self.origin {
            Origin::Sheet(sheet) => return Ok(Content::Sheet(sheet.clone())),
            Origin::File(path) => Box::new(self.file(path)?),
            Origin::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Origin::StandardInput => Box::new(std::io::stdin()),
        };
        stream::open(self, bytes)
    }

    /// The table's bytes, to be read in any order. Those of a pipe are all taken from `stream`.
    pub(super) fn seekable(&self, stream: impl Read) -> Result<Box<dyn Seekable>> {
        Ok(match &self.origin {
            Origin::File(path) if path.is_file() => Box::new(self.file(path)?),
            Origin::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            _ => Box::new(Cursor::new(stream::whole(self, stream)?)),
        })
    }

    fn file(&self, path: &Path) -> Result<File> {
        File::open(path).map_err(|cause| self.unreadable(cause))
    }

    /// The same table in a form that can be read twice, which a pipe cannot, and cheaply, which a
    /// workbook cannot.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn repeatable(&self) -> Result<Self> {
        let origin = match &self.origin {
            Origin::StandardInput => Origin::Memory(stream::whole(self, std::io::stdin())?),
            Origin::File(path) if !path.is_file() => {
                Origin::Memory(stream::whole(self, self.file(path)?)?)
            }
            other => other.clone(),
        };
        let source = Self { origin, ..self.clone() };
        Ok(match source.open()? {
            Content::Sheet(sheet) => Self { origin: Origin::Sheet(sheet), ..source },
            _ => source,
        })
    }
}
