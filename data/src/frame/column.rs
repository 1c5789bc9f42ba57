//! One typed column, and its cells as numbers or as text.

use super::{Fault, Strings, Untyped};
use crate::cells::dates::date_text;
use crate::cells::decimals::{Mark, Misfit};
use crate::cells::notation::Notation;
use crate::cells::numbers::DecimalMark;
use crate::cells::text::trimmed;
use crate::error::{Error, Remedy};
use crate::wording::quoted;
use jiff::civil::DateTime;
use std::borrow::Cow;
use std::sync::Arc;

/// One column of a [`Frame`](super::Frame). It holds all that is needed to read its cells.
#[derive(Clone, Debug)]
pub struct Column {
    /// Its name, as the table's header has it.
    pub name: Arc<str>,
    /// Its cells.
    pub values: Values,
    /// How any numbers in its text are written.
    pub(crate) notation: Arc<Notation>,
}

/// A column's cells, in the type that their source gave them. A missing value is `None`, NaN or
/// empty text.
#[derive(Clone, Debug)]
pub enum Values {
    /// True or false.
    Boolean(Vec<Option<bool>>),
    /// Whole numbers of up to 32 bits.
    Int32(Vec<Option<i32>>),
    /// Whole numbers of up to 64 bits.
    Int64(Vec<Option<i64>>),
    /// Numbers in single precision.
    Float32(Vec<f32>),
    /// Numbers in double precision.
    Float64(Vec<f64>),
    /// Exact numbers.
    Decimal {
        /// Each number's digits, as a whole number.
        digits: Vec<Option<i128>>,
        /// How many of them follow the decimal mark.
        scale: u8,
    },
    /// Dates, with or without a time.
    Date(Vec<Option<DateTime>>),
    /// Text that its source says is text.
    Text(Strings),
    /// Text that takes a few known values.
    Category {
        /// The values.
        names: Arc<[String]>,
        /// Each row's place among them.
        codes: Vec<Option<u32>>,
    },
    /// Cells of a sheet, each with a type of its own.
    Mixed(Vec<Cell>),
    /// Cells of delimited text.
    Untyped(Untyped),
}

/// One cell of a sheet.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    /// A missing value.
    #[default]
    Empty,
    /// True or false.
    Boolean(bool),
    /// A number.
    Number(f64),
    /// A date, with or without a time.
    Date(DateTime),
    /// Text, which may be a number that was typed in as text.
    Text(Box<str>),
}

impl Cell {
    pub(crate) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Boolean(value) => value.to_string().into(),
            Self::Number(number) => number.to_string().into(),
            Self::Date(date) => date_text(*date).into(),
            Self::Text(text) => Cow::Borrowed(text),
        }
    }
}

fn decimal_text(digits: i128, scale: u8) -> String {
    let scale = usize::from(scale);
    let padded = format!("{:01$}", digits.unsigned_abs(), scale + 1);
    let (whole, fraction) = padded.split_at(padded.len() - scale);
    let sign = if digits < 0 { "-" } else { "" };
    let point = if scale > 0 { "." } else { "" };
    format!("{sign}{whole}{point}{fraction}")
}

/// The nearest `f64`, just as if the number had been read from text.
fn decimal_value(digits: i128, scale: u8) -> f64 {
    // Where both numbers are exact in an `f64`, their quotient is rounded only once.
    if digits.unsigned_abs() < 1 << 53 && scale <= 18 {
        digits as i64 as f64 / 10_i64.pow(scale.into()) as f64
    } else {
        decimal_text(digits, scale).parse().unwrap_or(f64::NAN)
    }
}

fn shown(value: Option<impl ToString>) -> Cow<'static, str> {
    value.map_or("".into(), |value| value.to_string().into())
}

impl Column {
    /// A column of these values.
    pub fn new(name: impl Into<Arc<str>>, values: Values) -> Self {
        Self { name: name.into(), values, notation: Arc::default() }
    }

    /// How many rows it has.
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Boolean(values) => values.len(),
            Values::Int32(values) => values.len(),
            Values::Int64(values) => values.len(),
            Values::Float32(values) => values.len(),
            Values::Float64(values) => values.len(),
            Values::Decimal { digits, .. } => digits.len(),
            Values::Date(values) => values.len(),
            Values::Text(values) => values.len(),
            Values::Category { codes, .. } => codes.len(),
            Values::Mixed(cells) => cells.len(),
            Values::Untyped(cells) => cells.len(),
        }
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A cell as text, with any spaces around it. A missing value is empty, and a whole number gets
    /// no `.0`, so that it can be a category or a label.
    pub fn raw_text(&self, row: usize) -> Cow<'_, str> {
        match &self.values {
            Values::Boolean(values) => shown(values[row]),
            Values::Int32(values) => shown(values[row]),
            Values::Int64(values) => shown(values[row]),
            Values::Float32(values) => shown(Some(values[row]).filter(|value| !value.is_nan())),
            Values::Float64(values) => shown(Some(values[row]).filter(|value| !value.is_nan())),
            Values::Decimal { digits, scale } => {
                shown(digits[row].map(|digits| decimal_text(digits, *scale)))
            }
            Values::Date(values) => shown(values[row].map(date_text)),
            Values::Text(values) => values.get(row).into(),
            Values::Category { names, codes } => {
                codes[row].map_or("", |code| &names[code as usize]).into()
            }
            Values::Mixed(cells) => cells[row].text(),
            Values::Untyped(cells) => cells.get(row).into(),
        }
    }

    /// A cell as text, without the spaces around it.
    #[inline]
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        match self.raw_text(row) {
            Cow::Borrowed(text) => trimmed(text).into(),
            formatted => formatted,
        }
    }

    /// Tells `each` every row and its number, or why it has none. A missing value is NaN.
    #[inline(always)]
    pub fn numbers(&self, mut each: impl FnMut(usize, Result<f64, Misfit>)) {
        #[inline(always)]
        fn all<T: Copy>(
            values: &[T],
            mut each: impl FnMut(usize, Result<f64, Misfit>),
            convert: impl Fn(T) -> f64,
        ) {
            for (row, &value) in values.iter().enumerate() {
                each(row, Ok(convert(value)));
            }
        }
        match &self.values {
            Values::Untyped(cells) => cells.numbers(&self.notation, each),
            Values::Int32(values) => all(values, each, |value| value.map_or(f64::NAN, f64::from)),
            Values::Int64(values) => {
                all(values, each, |value| value.map_or(f64::NAN, |value| value as f64));
            }
            Values::Float32(values) => all(values, each, f64::from),
            Values::Float64(values) => all(values, each, |value| value),
            _ => (0..self.len()).for_each(|row| each(row, self.other_number(row))),
        }
    }

    /// A number from a column that has no loop of its own in [`numbers`](Self::numbers).
    fn other_number(&self, row: usize) -> Result<f64, Misfit> {
        match &self.values {
            Values::Decimal { digits, scale } => {
                Ok(digits[row].map_or(f64::NAN, |digits| decimal_value(digits, *scale)))
            }
            Values::Mixed(cells) => match &cells[row] {
                Cell::Number(value) if self.notation.units.allow_bare_numbers() => Ok(*value),
                other => self.notation.number(trimmed(&other.text())),
            },
            _ => self.notation.number(&self.text(row)),
        }
    }

    /// Whether any of the table's first cells in this column has a percent sign.
    pub fn has_percentages(&self) -> bool {
        self.notation.units.has_percentages()
    }

    /// The cells that are written as digits with a leading zero or an exponent, as `007` and `1E2`
    /// are. Such a cell may be a number or a code.
    pub fn code_like_cells(&self) -> impl Iterator<Item = &str> {
        let text = |row: usize| match &self.values {
            Values::Untyped(cells) => (!cells.is_plainly_no_code(row)).then(|| cells.get(row)),
            Values::Mixed(cells) => match &cells[row] {
                Cell::Text(text) => Some(&**text),
                _ => None,
            },
            _ => None,
        };
        (0..self.len()).filter_map(move |row| {
            let cell = trimmed(text(row)?);
            let digits = cell.bytes().take_while(u8::is_ascii_digit).count();
            let is_code_like = match &cell.as_bytes()[digits..] {
                [] => digits > 1 && cell.starts_with('0'),
                [b'e' | b'E', exponent @ ..] => {
                    digits > 0 && !exponent.is_empty() && exponent.iter().all(u8::is_ascii_digit)
                }
                _ => false,
            };
            is_code_like.then_some(cell)
        })
    }

    /// Words why a cell gives no number.
    #[cold]
    pub fn misfit(&self, row: usize, misfit: Misfit) -> Fault {
        let why = match (misfit, self.notation.mark) {
            (Misfit::OtherUnit, _) => {
                let usual = self.notation.units.contradiction(&self.text(row)).unwrap_or_default();
                let Fault { error, .. } =
                    self.fault(row, &format!("is not in the same unit as {}", quoted(usual)));
                return Fault { row, error: error.help("write the whole column in one unit") };
            }
            (Misfit::NotANumber, _) => "is not a number",
            (Misfit::Ambiguous, _) => "could have decimals or thousands",
            (_, Mark::Known(DecimalMark::Comma)) => "does not fit the table's decimal comma",
            _ => "does not fit the table's decimal point",
        };
        let mut fault = self.fault(row, why);
        fault.error.remedy = (misfit != Misfit::NotANumber).then_some(Remedy::SetDecimalMark);
        fault
    }

    /// A fault that quotes a cell and names this column, followed by `what`.
    pub fn fault(&self, row: usize, what: &str) -> Fault {
        let message =
            format!("{} in column {} {what}", quoted(&self.text(row)), quoted(&self.name));
        Fault { row, error: Error::data(message) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_reads_like_its_text() {
        let long = 123_456_789_012_345_678_901;
        for (digits, scale, text) in
            [(1, 0, "1"), (-5, 2, "-0.05"), (71, 3, "0.071"), (long, 20, "1.23456789012345678901")]
        {
            assert_eq!(decimal_text(digits, scale), text);
            assert_eq!(Ok(decimal_value(digits, scale)), text.parse());
        }
    }
}
