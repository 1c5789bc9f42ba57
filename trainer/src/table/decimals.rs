//! Settles each column's decimal mark from a table's first rows, and reads its numbers by that.

use super::DecimalMark::{self, Comma, Point};
use super::Record;
use super::block::Block;
use super::numbers::{read, short};
use crate::error::quoted;

/// A column that has shown its mark this often is looked at no further.
const ENOUGH: usize = 200;

#[derive(Clone, Copy)]
enum Mark {
    Known(DecimalMark),
    /// Not shown, in a file where `1.234` is plain but `1,234` could be either.
    LikelyPoint,
    Unknown,
}

/// Why a cell gives no number.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Misfit {
    NotANumber,
    Ambiguous,
    OtherMark,
}

/// What kind of file the cells came from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A workbook or Parquet, whose real numbers have been written plainly.
    Typed,
    CommaSeparated,
    OtherText,
}

/// What a column's cells show.
#[derive(Clone, Default)]
struct Votes {
    /// Numbers that read with only the point, and with only the comma.
    marks: [usize; 2],
    /// Numbers such as `1,234`, which read differently with each.
    ambiguous: usize,
    /// Whether a vote, such as `0,125` or `1,234,567`, cannot be one of those with a digit missing.
    is_sure: bool,
    has_commas: bool,
    numbers: usize,
    words: usize,
}

impl Votes {
    fn add(&mut self, cell: &str) {
        let readings = [read(cell, Point), read(cell, Comma)];
        match readings {
            [None, None] => return self.words += 1,
            [Some(point), _] if point.is_nan() => return,
            [Some(point), Some(comma)] => self.ambiguous += usize::from(point != comma),
            [point, _] => {
                self.marks[usize::from(point.is_none())] += 1;
                self.is_sure |= cell.starts_with('0') || cell.matches([',', '.']).count() > 1;
            }
        }
        self.numbers += 1;
        self.has_commas |= cell.contains(',');
    }

    fn mark(&self) -> Option<DecimalMark> {
        let [point, comma] = self.marks;
        let is_shown = point + comma > 0 && (self.is_sure || 20 * (point + comma) > self.ambiguous);
        (is_shown && self.numbers > self.words).then_some(if point >= comma {
            Point
        } else {
            Comma
        })
    }
}

/// Reads the numbers of one table.
#[derive(Clone, Default)]
pub(crate) struct Decimals {
    columns: Vec<(Mark, String)>,
}

impl Decimals {
    /// A column's mark is the one given, or its own, or the one that all other columns agree on.
    pub(super) fn settle(
        header: &[String],
        mut rows: Block,
        kind: Kind,
        given: Option<DecimalMark>,
    ) -> Self {
        let (mut columns, mut record) = (vec![Votes::default(); header.len()], Record::default());
        while rows.read(&mut record) {
            let width = if record.fault.is_none() { record.len() } else { 0 };
            for (column, votes) in columns.iter_mut().enumerate().take(width) {
                if record
                    .padded_cell(column)
                    .is_some_and(|(cell, length)| short(cell, length, None).is_some())
                {
                    votes.numbers += 1;
                } else if votes.marks[0] + votes.marks[1] < ENOUGH {
                    votes.add(record.cell(column));
                }
            }
        }
        let mut shown = columns.iter().filter_map(Votes::mark);
        let agreed =
            shown.next().filter(|&first| kind != Kind::Typed && shown.all(|mark| mark == first));
        let mark = |votes: &Votes| match given.or(votes.mark()).or(agreed) {
            _ if kind == Kind::Typed && !votes.has_commas => Mark::LikelyPoint,
            Some(mark) => Mark::Known(mark),
            None if kind == Kind::OtherText => Mark::Unknown,
            None => Mark::LikelyPoint,
        };
        Self { columns: columns.iter().map(mark).zip(header.iter().cloned()).collect() }
    }

    /// A gap is NaN.
    #[inline(always)]
    pub(super) fn value(&self, record: &Record, column: usize) -> Result<f64, Misfit> {
        let mark = self.columns[column].0;
        let plain = match mark {
            Mark::Known(mark) => Some(mark),
            Mark::LikelyPoint => Some(Point),
            Mark::Unknown => None,
        };
        match record.padded_cell(column).and_then(|(cell, length)| short(cell, length, plain)) {
            Some(value) => Ok(value),
            None => any_value(record.cell(column), mark),
        }
    }

    /// A cell as a number, or why it is none. A gap is NaN.
    #[inline(always)]
    pub fn number(&self, record: &Record, column: usize) -> Result<f32, String> {
        match self.value(record, column) {
            Ok(value) => Ok(value as f32),
            Err(misfit) => Err(self.explain(misfit, record.cell(column), column)),
        }
    }

    #[cold]
    pub(super) fn explain(&self, misfit: Misfit, cell: &str, column: usize) -> String {
        let (mark, name) = &self.columns[column];
        let why = match (misfit, mark) {
            (Misfit::NotANumber, _) => "is not a number",
            (Misfit::Ambiguous, _) => {
                "could have decimals or thousands; pass --decimal point or --decimal comma"
            }
            (_, Mark::Known(Comma)) => "does not fit the table's decimal comma (see --decimal)",
            _ => "does not fit the table's decimal point (see --decimal)",
        };
        format!("{} in column {} {why}", quoted(cell), quoted(name))
    }
}

fn any_value(cell: &str, mark: Mark) -> Result<f64, Misfit> {
    let mark = match mark {
        _ if cell.is_empty() => return Ok(f64::NAN),
        Mark::Known(mark) => mark,
        _ if !cell.contains([',', '.']) => Point,
        Mark::LikelyPoint if !cell.contains(',') => Point,
        _ => match [read(cell, Point), read(cell, Comma)] {
            [Some(point), Some(_)] if !point.is_nan() => return Err(Misfit::Ambiguous),
            [point, comma] => return point.or(comma).ok_or(Misfit::NotANumber),
        },
    };
    read(cell, mark).ok_or_else(|| {
        let other = if mark == Point { Comma } else { Point };
        let fits_other = cell.contains([',', '.']) && read(cell, other).is_some();
        if fits_other { Misfit::OtherMark } else { Misfit::NotANumber }
    })
}
