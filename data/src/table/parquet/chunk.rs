//! Decodes one column of one row group into typed values.

use crate::cells::dates::UNIX_EPOCH;
use crate::frame::Values;
use crate::table::stream::too_packed;
use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use rustc_hash::FxHashMap;
use std::io;

/// Text whose values repeat less often than this is not worth holding as categories.
const LEAST_ROWS_PER_CATEGORY: usize = 4;

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    Decimal {
        scale: u8,
    },
    /// Ticks since 1970, each of so many nanoseconds.
    Date {
        tick: i64,
    },
    /// Ticks since midnight, each of so many nanoseconds.
    TimeOfDay {
        tick: i64,
    },
    Float16,
    Uuid,
}

const MICROSECOND: i64 = 1_000;
const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        let tick = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => MILLISECOND,
            TimeUnit::MICROS => MICROSECOND,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => Self::Date { tick: tick(&time.unit) },
            (Some(LogicalType::Time(time)), _) => Self::TimeOfDay { tick: tick(&time.unit) },
            (Some(LogicalType::Float16), _) => Self::Float16,
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, DATE) => Self::Date { tick: DAY },
            (_, TIMESTAMP_MILLIS) => Self::Date { tick: MILLISECOND },
            (_, TIMESTAMP_MICROS) => Self::Date { tick: MICROSECOND },
            (_, TIME_MILLIS) => Self::TimeOfDay { tick: MILLISECOND },
            (_, TIME_MICROS) => Self::TimeOfDay { tick: MICROSECOND },
            (_, DECIMAL) => Self::Decimal { scale: column.type_scale().clamp(0, 255) as u8 },
            (_, UINT_32 | UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }
}

pub(super) struct Chunk {
    reader: ColumnReader,
    column: ColumnDescPtr,
}

/// The next `rows` rows, each converted from its stored value or from `None`.
fn decode<T: DataType, V>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    mut convert: impl FnMut(Option<T::T>) -> V,
) -> io::Result<Vec<V>> {
    let mut levels = Vec::with_capacity(rows);
    let mut present = Vec::with_capacity(rows);
    let (read, _, _) = reader.read_records(rows, Some(&mut levels), None, &mut present)?;
    if read != rows {
        return Err(io::Error::other("a column has fewer rows than the file"));
    }
    if present.len() == rows {
        return Ok(present.into_iter().map(|value| convert(Some(value))).collect());
    }
    let mut present = present.into_iter();
    Ok(levels.iter().map(|&level| convert(if level > 0 { present.next() } else { None })).collect())
}

fn duration(ticks: i64, tick: i64) -> SignedDuration {
    let nanoseconds = i128::from(ticks) * i128::from(tick);
    let second = i128::from(SECOND);
    SignedDuration::new((nanoseconds / second) as i64, (nanoseconds % second) as i32)
}

/// A date beyond the calendar's 10,000 years either way becomes its first or last moment.
fn date(ticks: i64, tick: i64) -> DateTime {
    UNIX_EPOCH.saturating_add(duration(ticks, tick))
}

fn integers(values: Vec<Option<i64>>, meaning: Meaning) -> Values {
    fn converted<T>(values: &[Option<i64>], convert: impl Fn(i64) -> T) -> Vec<Option<T>> {
        values.iter().map(|value| value.map(&convert)).collect()
    }
    match meaning {
        Meaning::Unsigned => {
            Values::Decimal { digits: converted(&values, |bits| (bits as u64).into()), scale: 0 }
        }
        Meaning::Decimal { scale } => {
            Values::Decimal { digits: converted(&values, i128::from), scale }
        }
        Meaning::Date { tick } => Values::Date(converted(&values, |ticks| date(ticks, tick))),
        Meaning::TimeOfDay { tick } => {
            let time = |ticks| Time::midnight().wrapping_add(duration(ticks, tick)).to_string();
            Values::Text(
                converted(&values, time).into_iter().map(Option::unwrap_or_default).collect(),
            )
        }
        _ => Values::Int64(values),
    }
}

/// The integer that these big-endian bytes give in two's complement.
fn big_endian(bytes: &[u8]) -> io::Result<i128> {
    let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1 } else { 0 };
    let append = |digits: i128, &byte: &u8| digits.checked_mul(256)?.checked_add(byte.into());
    let digits = bytes.iter().try_fold(sign, append);
    digits.ok_or_else(|| io::Error::other("a decimal has more than 38 digits"))
}

fn uuid_text(bytes: &[u8]) -> String {
    let mut text = String::new();
    for (index, byte) in bytes.iter().enumerate() {
        let dash = if [4, 6, 8, 10].contains(&index) { "-" } else { "" };
        text += &format!("{dash}{byte:02x}");
    }
    text
}

fn byte_arrays(
    values: &[Option<ByteArray>],
    column: &ColumnDescPtr,
    most_bytes: u64,
) -> io::Result<Values> {
    // A dictionary can repeat one long value in every row, and a byte that is not UTF-8 becomes three.
    if values.iter().flatten().map(|value| value.len() as u64).sum::<u64>() > most_bytes / 3 {
        return Err(too_packed());
    }
    let bytes = values.iter().map(|value| value.as_ref().map(ByteArray::data));
    Ok(match Meaning::of(column) {
        Meaning::Decimal { scale } => {
            let digits = bytes.map(|bytes| bytes.map(big_endian).transpose());
            Values::Decimal { digits: digits.collect::<io::Result<_>>()?, scale }
        }
        Meaning::Float16 => {
            let number = |value: &Option<ByteArray>| match value.clone() {
                Some(bytes) => match Field::convert_byte_array(column, bytes)? {
                    Field::Float16(number) => Ok(number.to_f32()),
                    _ => Err(io::Error::other("a number of 16 bits is damaged")),
                },
                None => Ok(f32::NAN),
            };
            Values::Float32(values.iter().map(number).collect::<io::Result<_>>()?)
        }
        Meaning::Uuid => {
            Values::Text(bytes.map(|bytes| uuid_text(bytes.unwrap_or_default())).collect())
        }
        _ => categories(values).unwrap_or_else(|| {
            Values::Text(
                bytes.map(|bytes| String::from_utf8_lossy(bytes.unwrap_or_default())).collect(),
            )
        }),
    })
}

/// The values as categories, if they come from a short dictionary. Rows with the same entry of one
/// point to the same bytes, so no text need be compared.
fn categories(values: &[Option<ByteArray>]) -> Option<Values> {
    let mut code_of_entry = FxHashMap::default();
    let mut names = Vec::new();
    let mut codes = Vec::with_capacity(values.len());
    for value in values {
        codes.push(value.as_ref().map(ByteArray::data).map(|bytes| {
            *code_of_entry.entry((bytes.as_ptr(), bytes.len())).or_insert_with(|| {
                names.push(String::from_utf8_lossy(bytes).into_owned());
                names.len() as u32 - 1
            })
        }));
        if names.len() * LEAST_ROWS_PER_CATEGORY > values.len() {
            return None;
        }
    }
    Some(Values::Category { names: names.into(), codes })
}

impl Chunk {
    pub fn new(reader: ColumnReader, column: ColumnDescPtr) -> Self {
        Self { reader, column }
    }

    /// The next `rows` values, whose text may take at most `most_bytes`.
    pub fn read(&mut self, rows: usize, most_bytes: u64) -> io::Result<Values> {
        use ColumnReader::*;
        let meaning = Meaning::of(&self.column);
        Ok(match &mut self.reader {
            BoolColumnReader(reader) => Values::Boolean(decode(reader, rows, |value| value)?),
            Int32ColumnReader(reader) => match meaning {
                Meaning::Plain => Values::Int32(decode(reader, rows, |value| value)?),
                Meaning::Unsigned => {
                    Values::Int64(decode(reader, rows, |bits| Some((bits? as u32).into()))?)
                }
                _ => integers(decode(reader, rows, |value| value.map(i64::from))?, meaning),
            },
            Int64ColumnReader(reader) => integers(decode(reader, rows, |value| value)?, meaning),
            Int96ColumnReader(reader) => Values::Date(decode(reader, rows, |time| {
                Some(date(time?.to_millis(), MILLISECOND))
            })?),
            FloatColumnReader(reader) => {
                Values::Float32(decode(reader, rows, |value| value.unwrap_or(f32::NAN))?)
            }
            DoubleColumnReader(reader) => {
                Values::Float64(decode(reader, rows, |value| value.unwrap_or(f64::NAN))?)
            }
            ByteArrayColumnReader(reader) => {
                byte_arrays(&decode(reader, rows, |value| value)?, &self.column, most_bytes)?
            }
            FixedLenByteArrayColumnReader(reader) => {
                let values = decode(reader, rows, |value| value.map(ByteArray::from))?;
                byte_arrays(&values, &self.column, most_bytes)?
            }
        })
    }
}
