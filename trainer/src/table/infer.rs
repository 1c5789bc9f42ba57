//! Works out from its cells and its name what a column holds.

use super::dates::is_date;
use super::decimals::Misfit;
use super::{ColumnType, Record};
use crate::schema::MIN_ROWS;
use std::collections::HashSet;

/// A column with more distinct numbers than this is not a set of codes such as `0, 1, 2, 3+`.
const FEW_CODES: usize = 12;
/// How many of a column's words are tried as dates.
const DATES_TRIED: usize = 1_000;

// Words in the names of columns.
const IDENTIFIER: &str = "id identifier uid customerid";
const NUMBER: &str = "no nr num number ref";
const CONTACT: &str = "email mail phone mobile address surname ssn iban passport";
const WHOSE: &str =
    "customer cust client account applicant borrower member user person first last full";

/// What a column turns out to be.
pub(super) enum Verdict {
    Numbers(Vec<f32>),
    Words,
    LeftOut(&'static str),
    /// Numbers, but for this cell.
    Stray(Stray),
}

pub(super) struct Stray {
    pub line: u64,
    pub cell: String,
    pub misfit: Misfit,
}

/// What the cells so far say about a column.
#[derive(Default)]
pub(super) struct Evidence {
    values: Vec<f32>,
    numbers: usize,
    /// Cells that are neither numbers nor gaps.
    words: usize,
    /// Of the first words.
    dates: usize,
    /// Words that would be numbers, if their decimal mark were settled or were the other one.
    unsettled: usize,
    first_word: Option<Stray>,
    words_differ: bool,
    /// Whether some number is not a date such as 20240131.
    is_unpacked: bool,
    /// Every value, until one repeats or is not whole. An `f32` would merge long ones.
    seen: HashSet<i64>,
    is_common: bool,
}

impl Evidence {
    #[inline]
    pub fn add(&mut self, value: Result<f64, Misfit>, record: &Record, column: usize) {
        let value = match value {
            Ok(value) => value,
            Err(misfit) => return self.add_word(record.cell(column), record.line, misfit),
        };
        self.values.push(value as f32);
        if value.is_nan() {
            return;
        }
        self.numbers += 1;
        self.is_unpacked = self.is_unpacked || !is_date(record.cell(column));
        if !self.is_common {
            let whole = record.cell(column).parse().unwrap_or(value as i64);
            if value.fract() != 0.0 || !self.seen.insert(whole) {
                (self.is_common, self.seen) = (true, HashSet::new());
            }
        }
    }

    fn add_word(&mut self, cell: &str, line: u64, misfit: Misfit) {
        self.words += 1;
        self.dates += usize::from(self.words <= DATES_TRIED && is_date(cell));
        self.unsettled += usize::from(misfit != Misfit::NotANumber);
        let first =
            self.first_word.get_or_insert_with(|| Stray { line, cell: cell.into(), misfit });
        self.words_differ = self.words_differ || first.cell != cell;
    }

    pub fn verdict(mut self, name: &str, forced: Option<ColumnType>) -> Verdict {
        let filled = self.numbers + self.words;
        let dates = self.dates as u64 * self.words as u64 / self.words.clamp(1, DATES_TRIED) as u64;
        match (forced, self.first_word.take()) {
            (Some(ColumnType::Category), _) => Verdict::Words,
            (Some(ColumnType::Number), None) => Verdict::Numbers(self.values),
            (None, None) if filled == 0 => Verdict::LeftOut("it is empty"),
            (None, None) if self.is_dates(name) => Verdict::LeftOut("it holds dates"),
            (None, None) if self.is_identifier(name) => Verdict::LeftOut("it is an identifier"),
            (None, None) => Verdict::Numbers(self.values),
            (None, Some(_)) if 2 * dates > filled as u64 => Verdict::LeftOut("it holds dates"),
            (None, Some(_)) if !self.are_words_stray() => Verdict::Words,
            (_, Some(stray)) => Verdict::Stray(stray),
        }
    }

    fn are_words_stray(&self) -> bool {
        let mut seen = HashSet::new();
        let has_many_values =
            self.values.iter().any(|value| seen.insert(value.to_bits()) && seen.len() > FEW_CODES);
        if 2 * (self.numbers + self.unsettled) > self.numbers + self.words {
            self.words < MIN_ROWS || 2 * self.unsettled > self.words || has_many_values
        } else {
            // One word among many amounts stands for a gap, however common it is.
            has_many_values && !self.words_differ
        }
    }

    fn is_identifier(&self, name: &str) -> bool {
        let ids = &self.seen;
        let (Some(low), Some(high)) = (ids.iter().min(), ids.iter().max()) else { return false };
        let (count, span) = (ids.len() as f64, high.abs_diff(*low) as f64 + 1.0);
        // Amounts drawn from so narrow a span would have collided ten times over.
        let nearly_consecutive = (count >= 10.0 && span == count)
            || (span <= 10.0 * count && count * count >= 20.0 * span);
        let words = words(name);
        let last = &words[words.len().saturating_sub(1)..];
        nearly_consecutive
            || has(&words, &[IDENTIFIER, "key index"])
            || has(last, &[NUMBER, CONTACT, "code"])
    }

    /// Dates written as 20240131 or, under a name that says so, as a spreadsheet's count of days.
    fn is_dates(&self, name: &str) -> bool {
        let is_named = has(&words(name), &["date dt dob"]);
        let is_serial = |value: &f32| value.is_nan() || (10_000.0..60_000.0).contains(value);
        (!self.is_unpacked && (is_named || self.numbers >= 10))
            || (is_named && self.values.iter().all(is_serial))
    }
}

/// The lower-cased words of a name such as `customerID` or `loan_no`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for letter in name.chars() {
        if after_lower && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(letter);
        after_lower = letter.is_lowercase();
    }
    spaced
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

fn has(words: &[String], lists: &[&str]) -> bool {
    let mut listed = lists.iter().flat_map(|list| list.split(' '));
    listed.any(|listed| words.iter().any(|word| word == listed))
}

/// Whether a column's name says that its words tell people apart.
pub(crate) fn names_people(name: &str) -> bool {
    let words = words(name);
    has(&words, &[CONTACT])
        || (has(&words, &[IDENTIFIER, NUMBER, "name"])
            && (words.len() == 1 || has(&words, &[WHOSE])))
}
