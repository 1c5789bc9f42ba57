//! Where a table's text comes from.

use crate::error::{Error, Result};
use std::io::{Cursor, Read};
use std::path::PathBuf;
use std::sync::Arc;

/// Which of the day and the month comes first in `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The first of February.
    DayFirst,
    /// The second of January.
    MonthFirst,
}

/// What a file may leave open. Each is worked out from the file if it is `None`.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The order of day and month.
    pub date_order: Option<DateOrder>,
}

/// Where a table comes from.
#[derive(Clone)]
pub struct Source {
    name: String,
    origin: Origin,
    pub(super) options: ReadOptions,
}

#[derive(Clone)]
enum Origin {
    File(PathBuf),
    Memory(Arc<[u8]>),
    StandardInput,
}

impl Source {
    /// A file, or standard input if the path is `-`.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        match path.into() {
            path if path.as_os_str() == "-" => Self {
                name: "standard input".into(),
                origin: Origin::StandardInput,
                options: ReadOptions::default(),
            },
            path => Self {
                name: path.display().to_string(),
                origin: Origin::File(path),
                options: ReadOptions::default(),
            },
        }
    }

    /// Bytes in memory, with a name for messages.
    pub fn memory(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.into(),
            origin: Origin::Memory(bytes.into().into()),
            options: ReadOptions::default(),
        }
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

    pub(super) fn open(&self) -> Result<Box<dyn Read>> {
        Ok(match &self.origin {
            Origin::File(path) => {
                Box::new(std::fs::File::open(path).map_err(|cause| self.unreadable(cause))?)
            }
            Origin::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Origin::StandardInput => Box::new(std::io::stdin()),
        })
    }

    /// The same table in a form that can be read twice, which a pipe cannot.
    pub(crate) fn repeatable(&self) -> Result<Self> {
        match &self.origin {
            Origin::File(path) if path.is_file() => Ok(self.clone()),
            Origin::Memory(_) => Ok(self.clone()),
            _ => {
                let mut bytes = Vec::new();
                self.open()?.read_to_end(&mut bytes).map_err(|cause| self.unreadable(cause))?;
                Ok(Self::memory(&self.name, bytes).with(self.options.clone()))
            }
        }
    }
}

/// Turns every line ending into `\n`, the only one that the parser counts lines by.
pub(super) struct Newlines<R> {
    text: R,
    after_return: bool,
    /// Whether the text has run out.
    pub ended: bool,
}

impl<R> Newlines<R> {
    pub fn new(text: R) -> Self {
        Self { text, after_return: false, ended: false }
    }
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.text.read(buffer)?;
        self.ended |= length == 0;
        if !self.after_return && !buffer[..length].contains(&b'\r') {
            return Ok(length);
        }
        let mut kept = 0;
        for index in 0..length {
            let byte = buffer[index];
            buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(!(self.after_return && byte == b'\n'));
            self.after_return = byte == b'\r';
        }
        if kept == 0 && length > 0 { self.read(buffer) } else { Ok(kept) }
    }
}
