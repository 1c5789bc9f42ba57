//! The percent signs and currencies in a column of numbers, which must not contradict each other.

use super::numbers::{is_number, magnitude};

/// The spellings that may stand for one currency.
const CURRENCIES: [&str; 16] = [
    "$ US$ USD",
    "$ C$ CA$ CAD",
    "$ A$ AUD",
    "$ NZ$",
    "$ HK$",
    "R$ BRL",
    "€ EUR",
    "£ GBP",
    "¥ JPY",
    "¥ CNY",
    "₹ INR",
    "kr SEK",
    "kr NOK",
    "kr DKK",
    "zł PLN",
    "Kč CZK",
];
const PERCENT: &str = "%";
/// The unit of a number that has no sign beside it.
const BARE: &str = "";
/// No real column has more different units than this.
const MOST_UNITS: usize = 32;

/// The cells of a column that have one unit.
#[derive(Clone, Debug)]
struct Usage {
    unit: Box<str>,
    cells: usize,
    first_cell: Box<str>,
}

/// The units in a column's first rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Units(Vec<Usage>);

/// What stands beside a cell's digits, apart from signs, brackets and spaces.
fn unit(cell: &str) -> &str {
    let is_part_of_number = |letter: char| {
        letter.is_ascii_digit() || letter.is_whitespace() || ".,()+-−–".contains(letter)
    };
    let first_digit = cell.find(|letter: char| letter.is_ascii_digit()).unwrap_or(0);
    let last_digit = cell.rfind(|letter: char| letter.is_ascii_digit()).unwrap_or(cell.len());
    let sides = [&cell[..first_digit], &cell[last_digit..]];
    let mut units = sides.into_iter().map(|side| side.trim_matches(is_part_of_number));
    units.find(|unit| !unit.is_empty()).unwrap_or(BARE)
}

/// A bare amount may leave its currency out. A bare `12` beside `12%` may mean 12 or 0.12.
fn agree(first: &str, second: &str) -> bool {
    let spells = |names: &str, unit: &str| names.split(' ').any(|name| name == unit);
    match (first, second) {
        _ if first == second => true,
        (PERCENT, _) | (_, PERCENT) => false,
        (BARE, _) | (_, BARE) => true,
        _ => CURRENCIES.iter().any(|names| spells(names, first) && spells(names, second)),
    }
}

/// A bare number of at most 1 is a share, and so suits a column of percentages too.
fn suits_any_column(cell: &str) -> bool {
    magnitude(cell).is_none_or(|size| size <= 1.0)
}

impl Units {
    pub fn add(&mut self, cell: &str) {
        let is_plain = cell.bytes().all(|byte| matches!(byte, b','..=b'9'));
        let unit = match cell {
            "" | "0" | "1" => return,
            _ if is_plain => BARE,
            _ if is_number(cell) => unit(cell),
            _ => return,
        };
        if let Some(usage) = self.0.iter_mut().find(|usage| *usage.unit == *unit) {
            usage.cells += 1;
        } else if self.0.len() < MOST_UNITS && !(unit == BARE && suits_any_column(cell)) {
            self.0.push(Usage { unit: unit.into(), cells: 1, first_cell: cell.into() });
        }
    }

    /// The first cell of a commoner unit that contradicts this one. Of two equally common units,
    /// the earlier prevails.
    fn overruling(&self, unit: &str) -> Option<&str> {
        let own = self.0.iter().position(|usage| *usage.unit == *unit);
        let prevails = |(place, usage): &(usize, &Usage)| {
            own.is_none_or(|own| (usage.cells, own) > (self.0[own].cells, *place))
        };
        let mut commoner = self.0.iter().enumerate().filter(prevails);
        commoner.find(|(_, usage)| !agree(&usage.unit, unit)).map(|(_, usage)| &*usage.first_cell)
    }

    /// A cell of the column's usual unit, if this number's unit contradicts it.
    pub fn contradiction(&self, cell: &str) -> Option<&str> {
        let unit = unit(cell);
        self.overruling(unit).filter(|_| !(unit == BARE && suits_any_column(cell)))
    }

    pub fn has_percentages(&self) -> bool {
        self.0.iter().any(|usage| *usage.unit == *PERCENT)
    }

    /// Whether no number without a unit can contradict the column.
    pub fn allow_bare_numbers(&self) -> bool {
        self.overruling(BARE).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contradiction(column: &str, cell: &str) -> Option<String> {
        let mut units = Units::default();
        column.split('|').for_each(|cell| units.add(cell));
        units.contradiction(cell).map(Into::into)
    }

    #[test]
    fn only_units_that_could_change_an_amount_contradict() {
        for (column, cell) in [
            ("$5|12|(7 USD)", "US$ 9"),
            ("5 €|EUR 7", "12"),
            ("12%|0|0.5|7%", "0.25"),
            ("12%|3%|40", "9%"),
            ("0.1|0.25", "9%"),
        ] {
            assert_eq!(contradiction(column, cell), None, "{cell} in {column}");
        }
        for (column, cell, other) in [
            ("12%|3%|40", "40", "12%"),
            ("12.5|14", "9 %", "12.5"),
            ("-$5|¥700", "¥700", "-$5"),
            ("C$5|C$6|US$5", "US$5", "C$5"),
        ] {
            assert_eq!(contradiction(column, cell).as_deref(), Some(other), "{cell} in {column}");
        }
    }
}
