//! Frames as a Parquet file, a row group at a time.

use crate::cells::dates::UNIX_EPOCH;
use crate::frame::{Column, Frame, Values};
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type,
};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use std::io::{self, Write};
use std::sync::Arc;

/// A row group ends once it has this many cells, which bounds the memory.
const GROUP_CELLS: usize = 1 << 19;

#[derive(Default)]
pub(super) struct ParquetWriter {
    /// It writes to memory, which is emptied into the output after each row group.
    file: Option<SerializedFileWriter<Vec<u8>>>,
    /// The frames of the next row group.
    frames: Vec<Frame>,
    cells: usize,
}

fn column_type(column: &Column) -> Result<Arc<Type>> {
    let (physical, logical) = match column.values {
        Values::Boolean(_) => (Physical::BOOLEAN, None),
        Values::Int32(_) => (Physical::INT32, None),
        Values::Int64(_) => (Physical::INT64, None),
        Values::Float32(_) => (Physical::FLOAT, None),
        Values::Float64(_) => (Physical::DOUBLE, None),
        Values::Date(_) => (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS))),
        _ => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let builder = Type::primitive_type_builder(&column.name, physical).with_logical_type(logical);
    Ok(Arc::new(builder.with_repetition(Repetition::OPTIONAL).build()?))
}

fn start_file(frame: &Frame) -> Result<SerializedFileWriter<Vec<u8>>> {
    let columns = frame.columns.iter().map(column_type).collect::<Result<_>>()?;
    let schema = Type::group_type_builder("predictions").with_fields(columns).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())
}

fn write_values<T: DataType>(
    writer: &mut SerializedColumnWriter,
    values: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut levels = Vec::new();
    let mut present = Vec::new();
    for value in values {
        levels.push(i16::from(value.is_some()));
        present.extend(value);
    }
    writer.typed::<T>().write_batch(&present, Some(&levels), None).map(drop)
}

fn write_column(writer: &mut SerializedColumnWriter, column: &Column) -> Result<()> {
    match &column.values {
        Values::Boolean(values) => write_values::<BoolType>(writer, values.iter().copied()),
        Values::Int32(values) => write_values::<Int32Type>(writer, values.iter().copied()),
        Values::Int64(values) => write_values::<Int64Type>(writer, values.iter().copied()),
        Values::Float32(values) => {
            write_values::<FloatType>(writer, values.iter().map(|&x| (!x.is_nan()).then_some(x)))
        }
        Values::Float64(values) => {
            write_values::<DoubleType>(writer, values.iter().map(|&x| (!x.is_nan()).then_some(x)))
        }
        Values::Date(dates) => {
            let micros = |date| UNIX_EPOCH.duration_until(date).as_micros() as i64;
            write_values::<Int64Type>(writer, dates.iter().map(|date| date.map(micros)))
        }
        _ => {
            let texts = (0..column.len()).map(|row| column.raw_text(row));
            let bytes = texts.map(|text| (!text.is_empty()).then(|| ByteArray::from(&*text)));
            write_values::<ByteArrayType>(writer, bytes)
        }
    }
}

/// A column of delimited text keeps its whole block of rows in memory, so its cells are copied out.
fn detach(column: &mut Column) {
    if matches!(column.values, Values::Untyped(_)) {
        column.values = Values::Text((0..column.len()).map(|row| column.raw_text(row)).collect());
    }
}

impl ParquetWriter {
    pub fn write(&mut self, mut frame: Frame, output: &mut dyn Write) -> io::Result<()> {
        if self.file.is_none() {
            self.file = Some(start_file(&frame)?);
        }
        frame.columns.iter_mut().for_each(detach);
        self.cells += frame.rows() * frame.columns.len();
        self.frames.push(frame);
        if self.cells >= GROUP_CELLS { self.write_group(output) } else { Ok(()) }
    }

    fn write_group(&mut self, output: &mut dyn Write) -> io::Result<()> {
        let Some(file) = self.file.as_mut().filter(|_| self.cells > 0) else { return Ok(()) };
        let mut group = file.next_row_group()?;
        let mut index = 0;
        while let Some(mut writer) = group.next_column()? {
            for frame in &self.frames {
                write_column(&mut writer, &frame.columns[index])?;
            }
            writer.close()?;
            index += 1;
        }
        group.close()?;
        self.frames.clear();
        self.cells = 0;
        output.write_all(&std::mem::take(file.inner_mut()))
    }

    pub fn finish(mut self, output: &mut dyn Write) -> io::Result<()> {
        self.write_group(output)?;
        let Some(file) = self.file else { return Ok(()) };
        output.write_all(&file.into_inner()?)
    }
}
