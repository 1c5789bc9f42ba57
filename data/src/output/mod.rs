//! Writes frames as CSV, JSON or Parquet.

mod parquet;
mod text;

use crate::error::{Error, Result};
use crate::frame::Frame;
use parquet::ParquetWriter;
use serde::Serialize;
use std::io::{self, Write};
use std::sync::Arc;

/// How predictions are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A header, then a line per row.
    #[default]
    Csv,
    /// One object: `predictions`, with an object per row, then the members of a summary.
    Json,
    /// Typed columns, compressed with Snappy.
    Parquet,
}

/// A frame that is ready for a [`Writer`].
pub struct Encoded(Encoding);

enum Encoding {
    Text { names: Vec<Arc<str>>, rows: Vec<u8> },
    Columns(Frame),
}

impl Format {
    /// Does the part of the writing that any thread can.
    pub fn encode(self, frame: Frame) -> Encoded {
        let rows = match self {
            Self::Csv => text::csv_rows(&frame),
            Self::Json => text::json_rows(&frame),
            Self::Parquet => return Encoded(Encoding::Columns(frame)),
        };
        let names = frame.columns.into_iter().map(|column| column.name).collect();
        Encoded(Encoding::Text { names, rows })
    }
}

/// Writes one file. It needs at least one frame, if only an empty one, and all frames must have
/// the same columns and have been encoded in its format.
pub struct Writer<W> {
    output: W,
    format: Format,
    has_header: bool,
    has_rows: bool,
    parquet: ParquetWriter,
}

fn unwritable(cause: io::Error) -> Error {
    Error::io("cannot write the predictions", cause)
}

impl<W: Write> Writer<W> {
    /// Starts a file. Nothing is written until the first frame comes.
    pub fn new(format: Format, output: W) -> Self {
        Self {
            output,
            format,
            has_header: false,
            has_rows: false,
            parquet: ParquetWriter::default(),
        }
    }

    /// Adds a frame's rows.
    ///
    /// # Errors
    /// If the output cannot be written.
    pub fn write(&mut self, frame: Encoded) -> Result<()> {
        match frame.0 {
            Encoding::Text { names, rows } => self.write_text(&names, &rows),
            Encoding::Columns(frame) => self.parquet.write(frame, &mut self.output),
        }
        .map_err(unwritable)
    }

    fn write_text(&mut self, names: &[Arc<str>], mut rows: &[u8]) -> io::Result<()> {
        if !self.has_header {
            self.has_header = true;
            match self.format {
                Format::Json => self.output.write_all(b"{\"predictions\":[")?,
                _ => self.output.write_all(&text::csv_header(names))?,
            }
        }
        if self.format == Format::Json && !self.has_rows {
            rows = rows.strip_prefix(b",").unwrap_or(rows);
        }
        self.has_rows |= !rows.is_empty();
        self.output.write_all(rows)
    }

    /// Ends the file. JSON also gets the members of `summary`, which is a struct with at least one.
    ///
    /// # Errors
    /// If the output cannot be written.
    pub fn finish(mut self, summary: &impl Serialize) -> Result<()> {
        let ended = match self.format {
            Format::Csv => Ok(()),
            Format::Json => self.output.write_all(&text::json_end(summary)),
            Format::Parquet => self.parquet.finish(&mut self.output),
        };
        ended.and_then(|()| self.output.flush()).map_err(unwritable)
    }
}
