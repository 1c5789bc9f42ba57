//! A Parquet file as frames. Only the chunks of the wanted columns are read.

mod chunk;
mod file;

use super::Source;
use super::reader::{Heading, Request};
use super::record::Record;
use super::source::Seekable;
use super::stream::{most_unpacked, too_packed};
use crate::cells::decimals::FileKind;
use crate::cells::notation::{FirstCells, Notation};
use crate::cells::numbers::DecimalMark;
use crate::error::Result;
use crate::frame::{Column, Frame, Values};
use chunk::Chunk;
use file::SharedFile;
use parquet::basic::ConvertedType;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, Length, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;
use std::io;
use std::sync::Arc;

/// The most rows of a frame.
const FRAME_ROWS: usize = 4_096;
/// A frame's text has offsets of 32 bits.
const MAX_FRAME_BYTES: u64 = 1 << 31;

/// The rows that are still to be read.
pub(super) struct ParquetRows {
    file: SerializedFileReader<SharedFile>,
    /// Each of the table's columns, as its place among the file's.
    leaves: Vec<usize>,
    /// The names of the columns that hold a data frame's index.
    index_names: Vec<String>,
    /// The names of those that hold durations or periods.
    pub tick_names: Vec<String>,
    /// The most text that one column of a frame may unpack to.
    most_text_bytes: u64,
    given_mark: Option<DecimalMark>,
    /// Each wanted column's notation, once the first frame has shown it.
    notations: Option<Vec<Arc<Notation>>>,
    next_group: usize,
    group: RowGroup,
    /// The line that the next row would have below a header in delimited text.
    line: u64,
}

/// The row group that is being read.
#[derive(Default)]
struct RowGroup {
    chunks: Vec<Chunk>,
    rows_left: usize,
    frame_rows: usize,
}

/// Whether a column holds one plain value a row, and not lists, maps, structs or intervals.
fn is_flat(column: &ColumnDescriptor) -> bool {
    column.path().parts().len() == 1
        && column.max_rep_level() == 0
        && column.converted_type() != ConvertedType::INTERVAL
}

/// What pandas has noted of the frame that it saved.
fn pandas_notes(metadata: &FileMetaData) -> Option<serde_json::Value> {
    let pandas = metadata.key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?;
    serde_json::from_str(pandas.value.as_ref()?).ok()
}

/// The columns that pandas lists as its index.
fn index_names(pandas: &serde_json::Value) -> Vec<String> {
    // An index that is a plain range has no column, and is listed as an object.
    let listed = pandas["index_columns"].as_array().into_iter().flatten();
    listed.filter_map(|name| name.as_str()).map(String::from).collect()
}

/// The columns of durations and periods, which Parquet itself holds as bare counts.
fn tick_names(pandas: &serde_json::Value) -> Vec<String> {
    let counts_ticks = |column: &&serde_json::Value| {
        let kind = column["numpy_type"].as_str().unwrap_or_default();
        ["timedelta", "duration", "period"].iter().any(|start| kind.starts_with(start))
    };
    let columns = pandas["columns"].as_array().into_iter().flatten().filter(counts_ticks);
    columns.filter_map(|column| column["field_name"].as_str()).map(String::from).collect()
}

/// How a column's text writes any numbers.
fn notation(column: &Column, given_mark: Option<DecimalMark>) -> Arc<Notation> {
    let mut cells = FirstCells::default();
    if matches!(column.values, Values::Text(_) | Values::Category { .. }) {
        (0..column.len()).for_each(|row| cells.add(&column.text(row)));
    }
    Arc::new(cells.notation(FileKind::Typed, given_mark, None))
}

impl ParquetRows {
    pub fn open(source: &Source, bytes: Box<dyn Seekable>) -> Result<(Self, Heading)> {
        let bytes = SharedFile::new(bytes).map_err(|cause| source.unreadable(cause))?;
        let most_bytes = most_unpacked(bytes.len());
        let file =
            SerializedFileReader::new(bytes).map_err(|cause| source.unreadable(cause.into()))?;
        let chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
        let sizes = chunks.map(|chunk| chunk.uncompressed_size() as u64);
        if sizes.fold(0, u64::saturating_add) > most_bytes {
            return Err(source.unreadable(too_packed()));
        }
        let metadata = file.metadata().file_metadata();
        let columns = metadata.schema_descr().columns();
        let leaves: Vec<usize> =
            (0..columns.len()).filter(|&leaf| is_flat(&columns[leaf])).collect();
        if leaves.is_empty() {
            return Err(Heading::missing(source, 1));
        }
        let names = leaves.iter().map(|&leaf| columns[leaf].name()).collect();
        let heading = Heading {
            header: Record { cells: names, line: 1, fault: None },
            first_rows: Vec::new(),
            first_cells: vec![FirstCells::default(); leaves.len()],
            kind: FileKind::Typed,
        };
        let pandas = pandas_notes(metadata).unwrap_or_default();
        let rows = Self {
            index_names: index_names(&pandas),
            tick_names: tick_names(&pandas),
            file,
            leaves,
            most_text_bytes: most_bytes.min(MAX_FRAME_BYTES),
            given_mark: source.options().decimal,
            notations: None,
            next_group: 0,
            group: RowGroup::default(),
            line: 2,
        };
        Ok((rows, heading))
    }

    pub fn is_index(&self, column: usize) -> bool {
        let column =
            self.file.metadata().file_metadata().schema_descr().column(self.leaves[column]);
        column.name().starts_with("__index_level_")
            || self.index_names.iter().any(|name| name == column.name())
    }

    fn open_group(&self, index: usize, request: &Request) -> io::Result<RowGroup> {
        let group = self.file.get_row_group(index)?;
        let mut chunks = Vec::new();
        let mut bytes = 0_usize;
        for leaf in request.places().map(|place| self.leaves[place]) {
            let metadata = group.metadata().column(leaf);
            bytes = bytes.saturating_add(metadata.uncompressed_size() as usize);
            chunks.push(Chunk::new(group.get_column_reader(leaf)?, metadata.column_descr_ptr()));
        }
        let rows = usize::try_from(group.metadata().num_rows()).map_err(io::Error::other)?;
        let row_bytes = (bytes / rows.max(1)).max(chunks.len()).max(1);
        let frame_rows = (request.batch_bytes / row_bytes).clamp(1, FRAME_ROWS);
        Ok(RowGroup { chunks, rows_left: rows, frame_rows })
    }

    pub fn next_frame(&mut self, request: &Request) -> io::Result<Option<Frame>> {
        while self.group.rows_left == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(None);
            }
            self.group = self.open_group(self.next_group, request)?;
            self.next_group += 1;
        }
        let rows = self.group.frame_rows.min(self.group.rows_left);
        self.group.rows_left -= rows;
        let most_text_bytes = self.most_text_bytes;
        let chunks = self.group.chunks.par_iter_mut();
        let values: Vec<Values> =
            chunks.map(|chunk| chunk.read(rows, most_text_bytes)).collect::<io::Result<_>>()?;
        let mut frame = request.frame(values, (self.line..).take(rows).collect());
        self.line += rows as u64;

        let notations = self.notations.get_or_insert_with(|| {
            frame.columns.iter().map(|column| notation(column, self.given_mark)).collect()
        });
        for (column, notation) in frame.columns.iter_mut().zip(notations) {
            column.notation = notation.clone();
        }
        Ok(Some(frame))
    }
}
