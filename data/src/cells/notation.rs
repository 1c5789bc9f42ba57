//! How one column writes its numbers: its decimal mark and its unit.

use super::decimals::{self, FileKind, Mark, Misfit, Votes};
use super::numbers::DecimalMark;
use super::units::Units;

/// What a column's first cells show of its notation.
#[derive(Clone, Default)]
pub(crate) struct FirstCells {
    pub votes: Votes,
    units: Units,
    first: Option<Box<str>>,
    /// Whether any cell differs from the first.
    pub vary: bool,
}

impl FirstCells {
    pub fn add(&mut self, cell: &str) {
        self.votes.add(cell);
        self.units.add(cell);
        if !self.vary && !cell.is_empty() {
            self.vary = **self.first.get_or_insert_with(|| cell.into()) != *cell;
        }
    }

    /// `agreed` is the decimal mark that the file's other numbers show.
    pub fn notation(
        &self,
        kind: FileKind,
        given: Option<DecimalMark>,
        agreed: Option<DecimalMark>,
    ) -> Notation {
        let mark = decimals::settle(&self.votes, kind, given, agreed);
        Notation { mark, units: self.units.clone() }
    }
}

/// How a column writes its numbers.
#[derive(Clone, Debug)]
pub(crate) struct Notation {
    pub mark: Mark,
    pub units: Units,
}

impl Default for Notation {
    fn default() -> Self {
        Self { mark: Mark::LikelyPoint, units: Units::default() }
    }
}

impl Notation {
    /// A trimmed cell's value. A missing value is NaN.
    pub fn number(&self, cell: &str) -> Result<f64, Misfit> {
        match decimals::number(cell, self.mark)? {
            value if value.is_finite() && self.units.contradiction(cell).is_some() => {
                Err(Misfit::OtherUnit)
            }
            value => Ok(value),
        }
    }
}
