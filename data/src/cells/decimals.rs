//! Settles a column's decimal mark from a table's first rows, and reads its numbers by that.

use super::numbers::DecimalMark::{self, Comma, Point};
use super::numbers::read;

/// A column that has shown its mark this often is looked at no further.
const ENOUGH: usize = 200;

/// What is known of a column's decimal mark.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    Known(DecimalMark),
    /// Not shown, in a file where `1.234` is plain but `1,234` could be either.
    LikelyPoint,
    Unknown,
}

/// Why a cell gives no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// It is a word, a date or the like.
    NotANumber,
    /// It reads differently with each decimal mark, and nothing settles the mark.
    Ambiguous,
    /// It has the decimal mark that its column does not.
    OtherMark,
    /// It has a currency or a percent sign that contradicts its column's.
    OtherUnit,
}

/// What kind of file the cells came from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileKind {
    /// A workbook or Parquet, in which numbers are seldom text.
    Typed,
    CommaSeparated,
    OtherText,
}

/// What a column's cells show of its decimal mark.
#[derive(Clone, Default)]
pub(crate) struct Votes {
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
    #[inline]
    pub fn add(&mut self, cell: &str) {
        if cell.parse::<i64>().is_ok() {
            self.numbers += 1;
        } else if self.marks[0] + self.marks[1] < ENOUGH {
            self.add_formatted(cell);
        }
    }

    fn add_formatted(&mut self, cell: &str) {
        let readings = [read(cell, Point), read(cell, Comma)];
        match readings {
            [None, None] => {
                self.words += 1;
                return;
            }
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

/// The mark that these columns agree on, of those that hold only numbers and show one.
pub(crate) fn agreed_mark<'a>(columns: impl Iterator<Item = &'a Votes>) -> Option<DecimalMark> {
    let mut shown = columns.filter(|votes| votes.words == 0).filter_map(Votes::mark);
    let first = shown.next()?;
    shown.all(|mark| mark == first).then_some(first)
}

/// A column's mark: the one given, or its own, or else the one that its file's numbers agree on.
pub(crate) fn settle(
    votes: &Votes,
    kind: FileKind,
    given: Option<DecimalMark>,
    agreed: Option<DecimalMark>,
) -> Mark {
    match (kind, given.or(votes.mark()), agreed) {
        (FileKind::Typed, ..) if !votes.has_commas => Mark::LikelyPoint,
        (_, Some(mark), _) => Mark::Known(mark),
        (FileKind::Typed, ..) | (FileKind::CommaSeparated, _, None) => Mark::LikelyPoint,
        (_, _, Some(mark)) => Mark::Known(mark),
        (FileKind::OtherText, _, None) => Mark::Unknown,
    }
}

impl Mark {
    /// The mark that a number with no thousands may have.
    #[inline]
    pub fn of_plain_numbers(self) -> Option<DecimalMark> {
        match self {
            Self::Known(mark) => Some(mark),
            Self::LikelyPoint => Some(Point),
            Self::Unknown => None,
        }
    }
}

/// A cell's value in a column that has this mark. A missing value is NaN.
pub(crate) fn number(cell: &str, mark: Mark) -> Result<f64, Misfit> {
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
