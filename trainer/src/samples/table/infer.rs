//! Works out from its cells and its name what a column holds.

use super::ColumnType;
use super::digits::{DOUBLE_LIMIT, Digits, Meaning};
use super::groups::customer_keys;
use super::identifiers::Identifier;
use super::names::{KeyName, names_date, names_unique_key};
use crate::error::{Error, Remedy, Result};
use crate::samples::are_zero_or_one;
use rustc_hash::FxHashSet;
use scorelet_data::{Column, Frame, Misfit, Values, is_date};
use scorelet_runtime::spelling::truth_value;

/// A column with more distinct numbers than this is not a set of codes such as `0, 1, 2, 3+`.
const FEW_CODES: usize = 12;
/// Words among numbers are mistakes, not codes, if they stand in fewer rows than this.
const MIN_CODE_ROWS: usize = 5;
/// How many of a column's words are tried as dates.
const DATES_TRIED: usize = 1_000;

/// What a column turns out to be.
pub(super) enum Verdict {
    Numbers(Vec<f32>),
    /// Whole numbers of which some become equal in an `f32`.
    RoundedNumbers(Vec<f32>),
    Words,
    /// Many different numbers, which a typed file says are text.
    NumbersAsText,
    /// Whole numbers that may tell the customers apart.
    Identifier(Identifier),
    LeftOut(&'static str),
}

/// The first cell of a column that is neither a number nor missing.
struct FirstWord {
    text: String,
    /// What to say of it, if the column turns out to hold numbers.
    error: scorelet_data::Error,
}

/// A column's numbers, for as long as they are whole and none is known to repeat. An `f32` would
/// merge long ones.
#[derive(Default)]
struct UniqueWholes {
    values: Vec<i64>,
    /// Whether some number repeats or is not whole.
    has_failed: bool,
}

impl UniqueWholes {
    fn add(&mut self, whole: Option<i64>) {
        let Some(whole) = whole else { return self.fail() };
        self.values.push(whole);
        // Looking at each doubling finds a repeat early, and costs little more than one sort.
        if self.values.len().is_power_of_two() {
            self.sort_and_check();
        }
    }

    fn sort_and_check(&mut self) {
        self.values.sort_unstable();
        if self.values.windows(2).any(|pair| pair[0] == pair[1]) {
            self.fail();
        }
    }

    fn fail(&mut self) {
        *self = Self { values: Vec::new(), has_failed: true };
    }
}

/// What the cells so far say about a column.
#[derive(Default)]
pub(super) struct Evidence {
    forced: Option<ColumnType>,
    /// Whether the file says that the column is a data frame's index.
    is_index: bool,
    /// Whether the file says that the cells are text.
    is_text: bool,
    /// Whether the file says that the cells are dates, and has any.
    is_dated: bool,
    values: Vec<f32>,
    numbers: usize,
    /// How many cells are neither numbers nor missing.
    words: usize,
    /// How many of the first [`DATES_TRIED`] words are dates.
    dates: usize,
    /// How many words would be numbers, if their decimal mark were settled or were the other one.
    unsettled: usize,
    first_word: Option<FirstWord>,
    words_differ: bool,
    /// Whether some word is not one such as `true` or `no`.
    has_other_words: bool,
    digits: Digits,
    pub has_percentages: bool,
    /// Whether some number is not a date such as 20240131.
    is_unpacked: bool,
    unique: UniqueWholes,
    /// Each row's exact value as a customer's key, if the column is named like one.
    keys: Option<Vec<u64>>,
}

impl Evidence {
    pub fn new(name: &str, forced: Option<ColumnType>, is_index: bool) -> Self {
        let may_be_key = forced.is_none() && KeyName::of(name).is_some();
        Self { forced, is_index, keys: may_be_key.then(Vec::new), ..Self::default() }
    }

    pub fn is_forced(&self) -> bool {
        self.forced.is_some()
    }

    pub fn may_be_numbers(&self) -> bool {
        self.forced != Some(ColumnType::Category)
    }

    /// Whether every cell is missing.
    pub fn is_empty(&self) -> bool {
        self.numbers + self.words == 0 && !self.is_dated
    }

    /// Adds the cells of one of a frame's columns.
    pub fn add(&mut self, frame: &Frame, column: &Column) {
        match (&column.values, self.forced) {
            (_, Some(ColumnType::Category)) => return,
            (Values::Date(dates), None) => {
                self.is_dated |= dates.iter().any(Option::is_some);
                return;
            }
            (Values::Text(_) | Values::Category { .. }, _) => self.is_text = true,
            _ => {}
        }
        if let Some(keys) = &mut self.keys {
            keys.extend(customer_keys(column));
        }
        column.numbers(
            #[inline(always)]
            |row, number| match number {
                Ok(value) => self.add_number(value, column, row),
                Err(misfit) => self.add_word(frame, column, row, misfit),
            },
        );
        self.has_percentages |= column.has_percentages();
        if self.numbers > 0 {
            self.digits.add_spellings(column);
        }
    }

    #[inline(always)]
    fn add_number(&mut self, value: f64, column: &Column, row: usize) {
        self.values.push(value as f32);
        if value.is_nan() {
            return;
        }
        self.numbers += 1;
        self.digits.add_number(value, column, row);
        if !(self.is_unpacked && self.unique.has_failed) {
            self.test_for_date_or_key(value, column, row);
        }
    }

    fn test_for_date_or_key(&mut self, value: f64, column: &Column, row: usize) {
        self.is_unpacked = self.is_unpacked || !is_date(&column.text(row));
        if self.unique.has_failed {
            return;
        }
        let long = (value.abs() >= DOUBLE_LIMIT).then(|| column.text(row).parse().ok());
        let short = Some(value as i64).filter(|&whole| whole as f64 == value);
        self.unique.add(long.flatten().or(short));
    }

    fn add_word(&mut self, frame: &Frame, column: &Column, row: usize, misfit: Misfit) {
        self.words += 1;
        self.dates += usize::from(self.words <= DATES_TRIED && is_date(&column.text(row)));
        self.unsettled += usize::from(misfit != Misfit::NotANumber);
        let first = self.first_word.get_or_insert_with(|| FirstWord {
            text: column.text(row).into(),
            error: frame.locate(column.misfit(row, misfit)),
        });
        self.has_other_words = self.has_other_words || truth_value(&column.text(row)).is_none();
        self.words_differ = self.words_differ || first.text != column.text(row);
    }

    /// It is an error if the column holds numbers but for some stray text.
    pub fn verdict(mut self, name: &str) -> Result<Verdict> {
        self.unique.sort_and_check();
        let verdict = match self.forced {
            Some(ColumnType::Category) => Verdict::Words,
            Some(ColumnType::Number) => return self.into_numbers(name),
            None if self.is_empty() => Verdict::LeftOut("it is empty"),
            None if self.holds_dates(name) => Verdict::LeftOut("it holds dates"),
            None if self.is_unique_key(name) => Verdict::LeftOut("it is an identifier"),
            None => match self.repeating_key(name) {
                Some(identifier) => Verdict::Identifier(identifier),
                None if self.is_index => Verdict::LeftOut("it is the table's index"),
                None if self.is_text && self.words == 0 && self.has_many_values() => {
                    Verdict::NumbersAsText
                }
                None if self.is_text || self.holds_words() => Verdict::Words,
                None => return self.into_numbers(name),
            },
        };
        Ok(verdict)
    }

    fn into_numbers(self, name: &str) -> Result<Verdict> {
        let meaning = self.digits.meaning(&self.values);
        if meaning == Meaning::Codes && self.forced.is_none() {
            return Ok(Verdict::Words);
        }
        let Some(FirstWord { error, .. }) = self.first_word else {
            return Ok(match meaning {
                Meaning::RoundedAmounts => Verdict::RoundedNumbers(self.values),
                Meaning::Amounts | Meaning::Codes => Verdict::Numbers(self.values),
            });
        };
        if error.remedy.is_some() || error.help.is_some() {
            return Err(error.into());
        }
        let remedy = Remedy::ReadAsCategory { column: name.into() };
        Err(Error::from(error).help("correct it, or leave it empty").with_remedy(remedy))
    }

    fn has_many_values(&self) -> bool {
        let mut distinct = FxHashSet::default();
        for value in &self.values {
            distinct.insert(value.to_bits());
            if distinct.len() > FEW_CODES {
                return true;
            }
        }
        false
    }

    /// Whether it has words that are categories, and not mistakes among numbers.
    fn holds_words(&self) -> bool {
        let is_mostly_numbers = 2 * (self.numbers + self.unsettled) > self.numbers + self.words;
        if self.words > 0 && !self.has_other_words && are_zero_or_one(self.values.iter().copied()) {
            true
        } else if is_mostly_numbers {
            self.words >= MIN_CODE_ROWS
                && 2 * self.unsettled <= self.words
                && !self.has_many_values()
        } else {
            // One word among many amounts stands for a missing value, however common it is.
            self.words_differ || !self.has_many_values()
        }
    }

    /// Whether it holds whole numbers that never repeat, and are nearly consecutive or named so.
    fn is_unique_key(&self, name: &str) -> bool {
        let ids = &self.unique.values;
        let (Some(low), Some(high)) = (ids.first(), ids.last()) else { return false };
        let count = ids.len() as f64;
        let span = high.abs_diff(*low) as f64 + 1.0;
        // Amounts drawn from so narrow a span would have collided ten times over.
        let is_nearly_consecutive = (count >= 10.0 && span == count)
            || (span <= 10.0 * count && count * count >= 20.0 * span);
        self.words == 0 && (is_nearly_consecutive || names_unique_key(name))
    }

    /// The column as an identifier, if it is named like one and holds enough whole numbers.
    fn repeating_key(&mut self, name: &str) -> Option<Identifier> {
        let keys = self.keys.take()?;
        let mut present = self.values.iter().filter(|value| !value.is_nan());
        let least = present.clone().copied().fold(f32::INFINITY, f32::min);
        let are_whole = present.all(|value| value.fract() == 0.0);
        // Words are judged once their spellings have been read, which those of an index never are.
        let is_judged_here = self.is_index || (!self.is_text && self.words == 0);
        // Among keys, -1 often stands for an unknown one.
        (is_judged_here && are_whole && least >= -1.0)
            .then(|| Identifier::of_numbers(name, &keys, least))?
    }

    /// Typed dates, words that are mostly dates, numbers such as 20240131 or, under a name that
    /// says so, a spreadsheet's count of days.
    fn holds_dates(&self, name: &str) -> bool {
        if self.is_dated {
            return true;
        } else if self.words > 0 {
            let share_of_words = self.dates as f64 / self.words.min(DATES_TRIED) as f64;
            return 2.0 * share_of_words * self.words as f64 > (self.numbers + self.words) as f64;
        }
        let is_named = names_date(name);
        let is_serial = |value: &f32| value.is_nan() || (10_000.0..60_000.0).contains(value);
        (!self.is_unpacked && (is_named || self.numbers >= 10))
            || (is_named && self.values.iter().all(is_serial))
    }
}
