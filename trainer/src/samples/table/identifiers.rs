//! Columns that tell people or records apart although their values repeat, and the choice of the
//! one that gives the customers.

use super::groups::customer_key;
use super::names::KeyName;
use super::{Cells, Column, GroupSource, NO_CUSTOMER, RowGroups, Words, names_people};
use crate::samples::MIN_CUSTOMERS;
use std::cmp::Reverse;

/// A column named `phone` with no more values than this says what kind, not whose.
const FEW_VALUES: usize = 10;
/// The fewest values of a column that is taken for the customers.
const MANY_CUSTOMERS: usize = 100;
/// Smaller numbers under a name like `phone` or `address` are amounts, such as years at an address.
const LEAST_CONTACT_NUMBER: f32 = 100_000.0;

/// If a column is named like a customer, the fewest different values with which it holds customers.
pub(crate) fn least_customers(name: &str) -> Option<usize> {
    match KeyName::of(name)? {
        KeyName::CustomerKey => Some(FEW_VALUES + 1),
        KeyName::Customer => Some(MANY_CUSTOMERS),
        KeyName::Contact | KeyName::OtherKey => None,
    }
}

/// A column that is left out as an identifier.
pub(super) struct Identifier {
    pub name: String,
    /// The groups that it gives, if its values repeat and are many.
    groups: Option<RowGroups>,
    /// How surely a value stands for one customer.
    certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    /// Different customers may share a first name or a town.
    Shared,
    /// A customer may have several loans or phone numbers.
    Partial,
    Exact,
}

fn grouped(name: &str, keys: &[u64]) -> RowGroups {
    RowGroups::of_keys(keys, GroupSource::Column { name: name.into(), is_inferred: true })
}

fn count_values(groups: &RowGroups) -> usize {
    groups.keys.iter().filter(|&&key| key != NO_CUSTOMER).count()
}

fn is_email(word: &str) -> bool {
    let has_host = word.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    has_host && !word.contains(char::is_whitespace)
}

impl Identifier {
    fn new(name: &str, groups: RowGroups, has_emails: bool) -> Self {
        let certainty = match KeyName::of(name) {
            Some(KeyName::CustomerKey | KeyName::Customer) => Certainty::Exact,
            Some(KeyName::OtherKey | KeyName::Contact) => Certainty::Partial,
            None if has_emails => Certainty::Partial,
            None => Certainty::Shared,
        };
        let qualifies =
            groups.count < groups.of_row.len() && count_values(&groups) >= MANY_CUSTOMERS;
        Self { name: name.into(), groups: qualifies.then_some(groups), certainty }
    }

    /// Judges a column of whole numbers, given each row's key and the least of the numbers.
    pub fn of_numbers(name: &str, keys: &[u64], least: f32) -> Option<Self> {
        let groups = grouped(name, keys);
        let values = count_values(&groups);
        let is_identifier = match KeyName::of(name)? {
            KeyName::CustomerKey => values > FEW_VALUES,
            KeyName::Contact => values > FEW_VALUES && least >= LEAST_CONTACT_NUMBER,
            KeyName::Customer | KeyName::OtherKey => values >= MANY_CUSTOMERS,
        };
        is_identifier.then(|| Self::new(name, groups, false))
    }

    /// Judges a column of words.
    fn of_words(name: &str, words: &Words) -> Option<Self> {
        let values = words.spellings.len() - 1;
        let are_emails: Vec<bool> = words.spellings.iter().map(|word| is_email(word)).collect();
        let email_rows = words.codes.iter().filter(|&&code| are_emails[code as usize]).count();
        let has_emails = email_rows >= MIN_CUSTOMERS;
        let is_identifier = has_emails
            || (values > FEW_VALUES && names_people(name))
            || (values >= MANY_CUSTOMERS && KeyName::of(name).is_some());
        if !is_identifier {
            return None;
        }
        let key_of_code: Vec<u64> = words.spellings.iter().map(|word| customer_key(word)).collect();
        let keys: Vec<u64> = words.codes.iter().map(|&code| key_of_code[code as usize]).collect();
        Some(Self::new(name, grouped(name, &keys), has_emails))
    }
}

impl Column {
    /// A column of words as an identifier, if it is one and the user has not asked for it.
    pub(super) fn as_identifier(&self) -> Option<Identifier> {
        match &self.cells {
            Cells::Words(words) if !self.forced => Identifier::of_words(&self.name, words),
            _ => None,
        }
    }
}

/// The groups of the identifier that most surely stands for the customer. Among equals it is the
/// coarsest, and then the first.
pub(super) fn customer_column(identifiers: Vec<Identifier>) -> Option<RowGroups> {
    let qualified =
        identifiers.into_iter().filter_map(|column| Some((column.certainty, column.groups?)));
    let best = qualified.min_by_key(|(certainty, groups)| (Reverse(*certainty), groups.count));
    best.map(|(_, groups)| groups)
}
