//! A Parquet file as delimited text, a row at a time.

use super::text::{most_unpacked, push_cell, too_packed};
use bytes::Bytes;
use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, reader::RowIter};
use parquet::schema::types::Type;
use std::io::{self, Read, Write};

pub(super) struct Rows {
    rows: RowIter<'static>,
    /// For each column of timestamps, its ticks in a second.
    ticks: Vec<Option<i64>>,
    /// The line being handed out, and how much of it has been.
    line: Vec<u8>,
    taken: usize,
}

/// Whether a column holds one plain value a row, and not lists, maps or intervals.
fn is_flat(column: &Type) -> bool {
    let about = column.get_basic_info();
    column.is_primitive()
        && about.has_repetition()
        && about.repetition() != Repetition::REPEATED
        && about.converted_type() != ConvertedType::INTERVAL
}

fn ticks(column: &Type) -> Option<i64> {
    match column.get_basic_info().logical_type_ref()? {
        LogicalType::Timestamp(timestamp) => Some(match timestamp.unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        }),
        _ => None,
    }
}

impl Rows {
    pub fn new(file: Bytes) -> io::Result<Self> {
        let most = most_unpacked(file.len() as u64);
        let reader = SerializedFileReader::new(file)?;
        let chunks = reader.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks.map(|chunk| chunk.uncompressed_size() as u64).fold(0, u64::saturating_add) > most
        {
            return Err(too_packed());
        }
        let schema = reader.metadata().file_metadata().schema();
        let columns: Vec<_> =
            schema.get_fields().iter().filter(|column| is_flat(column)).cloned().collect();
        let mut line = Vec::new();
        push_row(&mut line, &columns, |line, column| {
            push_cell(line, column.name());
            Ok(())
        })?;
        let ticks = columns.iter().map(|column| ticks(column)).collect();
        let flat = Type::group_type_builder(schema.name()).with_fields(columns).build()?;
        let rows = RowIter::from_file_into(Box::new(reader)).project(Some(flat))?;
        Ok(Self { rows, ticks, line, taken: 0 })
    }
}

fn push_row<T>(
    line: &mut Vec<u8>,
    cells: impl IntoIterator<Item = T>,
    push: impl Fn(&mut Vec<u8>, T) -> io::Result<()>,
) -> io::Result<()> {
    for (index, cell) in cells.into_iter().enumerate() {
        line.extend((index > 0).then_some(b','));
        push(line, cell)?;
    }
    // An empty line would be no row at all.
    line.write_all(if line.is_empty() { b"\"\"\n" } else { b"\n" })
}

fn push_field(line: &mut Vec<u8>, field: &Field, ticks: Option<i64>) -> io::Result<()> {
    match (field, ticks) {
        (Field::Null, _) => {}
        (Field::Str(cell), _) => push_cell(line, cell),
        (Field::Bytes(cell), _) => push_cell(line, &String::from_utf8_lossy(cell.data())),
        // A whole number gets no `.0`, so that it can be a category or a label.
        (Field::Float(number), _) => write!(line, "{number}")?,
        (Field::Double(number), _) => write!(line, "{number}")?,
        (Field::Long(time), Some(ticks)) => {
            let micros = i128::from(*time) * 1_000_000 / i128::from(ticks);
            push_field(line, &Field::TimestampMicros(micros as i64), None)?;
        }
        (Field::TimestampMillis(_) | Field::TimestampMicros(_), _) => {
            let time = field.to_string();
            let time = time.trim_end_matches(" +00:00").trim_end_matches('0').trim_end_matches('.');
            push_cell(line, time.trim_end_matches(" 00:00:00"));
        }
        (other, _) => write!(line, "{other}")?,
    }
    Ok(())
}

impl Read for Rows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken == self.line.len() {
            let Some(row) = self.rows.next().transpose()? else { return Ok(0) };
            self.line.clear();
            self.taken = 0;
            let cells = row.get_column_iter().zip(&self.ticks);
            push_row(&mut self.line, cells, |line, ((_, field), ticks)| {
                push_field(line, field, *ticks)
            })?;
        }
        let length = (&self.line[self.taken..]).read(buffer)?;
        self.taken += length;
        Ok(length)
    }
}
