//! Which rows a run of training kept together, in words for the user.

use crate::error::{counted, quoted};
use crate::samples::table::{GroupSource, RowGroups};
use std::fmt;

/// The groups of rows that stayed on one side of every random split, and that each counted as one customer.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Grouping {
    /// The column that tells them apart. Without one, a group is a row and its copies.
    pub column: Option<String>,
    /// Whether Scorelet found the groups by itself.
    pub inferred: bool,
    /// How many groups the data has.
    pub groups: usize,
    /// How many of them have rows both in training and in the test, if that can be told. Only a
    /// split by date or a separate test table can part a group.
    pub on_both_sides: Option<usize>,
}

impl Grouping {
    pub(super) fn new(groups: &RowGroups, on_both_sides: Option<usize>) -> Self {
        let (column, inferred) = match &groups.source {
            GroupSource::Column { name, is_inferred } => (Some(name.clone()), *is_inferred),
            GroupSource::Copies => (None, true),
        };
        Self { column, inferred, groups: groups.count, on_both_sides }
    }
}

impl fmt::Display for Grouping {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.column {
            Some(column) => {
                let why = if self.inferred { ", a repeating identifier" } else { "" };
                write!(f, "{}, by {}{why}", counted(self.groups, "customer"), quoted(column))?;
            }
            None => write!(f, "{}, each with its copies", counted(self.groups, "different row"))?,
        }
        match self.on_both_sides {
            Some(0) => write!(f, "; none is in both training and the test"),
            Some(1) => write!(f, "; 1 is in both training and the test"),
            Some(count) => write!(f, "; {count} are in both training and the test"),
            None => Ok(()),
        }
    }
}
