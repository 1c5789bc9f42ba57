//! Works out from its cells what a column holds.

use super::ColumnType;
use super::dates::is_date;
use crate::schema::MIN_ROWS;
use scorelet_runtime::parse_number;
use std::collections::HashSet;

/// A column with more distinct numbers than this is not a set of codes such as `0, 1, 2, 3+`.
const FEW_CODES: usize = 12;

/// What a column turns out to be.
pub(super) enum Verdict {
    Numbers(Vec<f32>),
    Words,
    LeftOut(&'static str),
    /// Numbers, but for this cell on this line.
    Stray(u64, String),
}

/// What the cells so far say about a column.
pub(super) struct Evidence {
    values: Vec<f32>,
    numbers: usize,
    words: usize,
    dates: usize,
    /// Words such as `1,234`, `$5` and `12%`.
    formatted: usize,
    first_word: Option<(u64, String)>,
    /// Every value, for as long as all are whole and unique. An `f32` would merge long ones.
    unique: Option<HashSet<i64>>,
}

impl Evidence {
    pub fn new() -> Self {
        let unique = Some(HashSet::new());
        Self {
            values: Vec::new(),
            numbers: 0,
            words: 0,
            dates: 0,
            formatted: 0,
            first_word: None,
            unique,
        }
    }

    pub fn add(&mut self, cell: &str, line: u64) {
        match parse_number(cell) {
            Ok(value) => {
                self.values.push(value);
                self.numbers += usize::from(!value.is_nan());
                if self.unique.as_mut().is_some_and(|seen| {
                    !value.is_nan() && !whole(cell).is_some_and(|id| seen.insert(id))
                }) {
                    self.unique = None;
                }
            }
            Err(_) => {
                self.words += 1;
                if is_date(cell) {
                    self.dates += 1;
                } else {
                    self.formatted += usize::from(is_formatted_number(cell));
                }
                self.first_word.get_or_insert_with(|| (line, cell.to_owned()));
            }
        }
    }

    pub fn verdict(self, name: &str, forced: Option<ColumnType>) -> Verdict {
        let filled = self.numbers + self.words;
        let mostly_numbers = 2 * (self.numbers + self.formatted) > filled;
        let stray = mostly_numbers
            && (self.words < MIN_ROWS || 2 * self.formatted > self.words || self.has_many_values());
        match (forced, &self.first_word) {
            (Some(ColumnType::Category), _) => Verdict::Words,
            (Some(ColumnType::Number), None) => Verdict::Numbers(self.values),
            (None, None) if filled == 0 => Verdict::LeftOut("it is empty"),
            (None, None) if self.is_identifier(name) => Verdict::LeftOut("it is an identifier"),
            (None, None) if self.is_packed_date(name) => Verdict::LeftOut("it holds dates"),
            (None, None) => Verdict::Numbers(self.values),
            (None, Some(_)) if 2 * self.dates > filled => Verdict::LeftOut("it holds dates"),
            (None, Some(_)) if !stray => Verdict::Words,
            (_, Some((line, cell))) => Verdict::Stray(*line, cell.clone()),
        }
    }

    fn has_many_values(&self) -> bool {
        let mut seen = HashSet::new();
        self.values.iter().any(|value| seen.insert(value.to_bits()) && seen.len() > FEW_CODES)
    }

    fn is_identifier(&self, name: &str) -> bool {
        let Some(ids) = &self.unique else { return false };
        let (Some(low), Some(high)) = (ids.iter().min(), ids.iter().max()) else { return false };
        let (count, span) = (ids.len() as f64, high.abs_diff(*low) as f64 + 1.0);
        // Amounts drawn from so narrow a span would have collided ten times over.
        let nearly_consecutive = (count >= 10.0 && span == count)
            || (span <= 10.0 * count && count * count >= 20.0 * span);
        let words = words(name);
        let named = words.iter().any(|word| {
            ["id", "identifier", "uid", "key", "index", "ssn", "iban"].contains(&word.as_str())
        }) || words.last().is_some_and(|word| {
            ["no", "nr", "num", "number", "ref", "code", "customerid"].contains(&word.as_str())
        });
        nearly_consecutive || named
    }

    /// Dates written as 20240131.
    fn is_packed_date(&self, name: &str) -> bool {
        let plausible =
            |value: &f32| value.is_nan() || (19_000_100.0..=21_001_232.0).contains(value);
        words(name).iter().any(|word| ["date", "dt", "dob", "day"].contains(&word.as_str()))
            && self.values.iter().all(plausible)
    }
}

fn whole(cell: &str) -> Option<i64> {
    cell.parse().ok().or_else(|| {
        cell.parse::<f64>().ok().filter(|value| value.fract() == 0.0).map(|value| value as i64)
    })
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

/// Whether a column's name says that its words tell people apart.
pub(crate) fn names_people(name: &str) -> bool {
    const CONTACT: [&str; 9] =
        ["email", "mail", "phone", "mobile", "address", "surname", "ssn", "iban", "passport"];
    const WHOSE: [&str; 12] = [
        "customer",
        "cust",
        "client",
        "account",
        "applicant",
        "borrower",
        "member",
        "user",
        "person",
        "first",
        "last",
        "full",
    ];
    const WHAT: [&str; 5] = ["id", "name", "no", "number", "ref"];
    let words = words(name);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    has(&CONTACT) || (has(&WHAT) && (words.len() == 1 || has(&WHOSE)))
}

fn is_formatted_number(cell: &str) -> bool {
    let digits =
        cell.trim_matches(|letter: char| "$€£¥₹%()+-−".contains(letter) || letter.is_whitespace());
    !cell.ends_with(['+', '-'])
        && digits.contains(|letter: char| letter.is_ascii_digit())
        && digits.chars().all(|letter| {
            letter.is_ascii_digit() || ".,'’".contains(letter) || letter.is_whitespace()
        })
}
