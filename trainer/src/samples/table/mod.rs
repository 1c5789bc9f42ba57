//! A table read for training: typed columns, a label for each row, and which rows belong together.

mod copies;
mod digest;
mod digits;
mod documents;
mod groups;
mod identifiers;
mod infer;
mod labels;
mod memory;
mod names;
mod roles;
mod scan;
mod spellings;
mod words;

pub use documents::{Dataset, Documents, text_column};
pub use groups::GroupBy;
pub(crate) use groups::{GroupSource, NO_CUSTOMER, RowGroups, customer_keys, number_groups};
pub(crate) use identifiers::least_customers;
pub(crate) use labels::{KnownClasses, Labels, label_key, missing_labels};
pub(crate) use names::{names_people, words as name_words};
pub(crate) use roles::read_weights;
pub(crate) use scorelet_data::{find_name, is_missing, tidy};
pub(crate) use words::Words;

use crate::error::{Result, Warning};
use scan::Scan;
use scorelet_data::Source;
use serde::Serialize;

/// How a column's cells are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// As amounts.
    Number,
    /// As names of groups.
    Category,
}

/// Which columns to read, and how.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    /// The column to predict.
    pub target: String,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// Columns whose type is given, not inferred.
    pub types: Vec<(String, ColumnType)>,
    /// A column that says how much each row counts. It is not an input.
    pub weight: Option<String>,
    /// Columns to compare the results by. They are not inputs.
    pub protected: Vec<String>,
    /// A column of dates or periods that puts the rows in order. It is not an input.
    pub split_by: Option<String>,
    /// Which rows are one customer's.
    pub group: GroupBy,
}

impl TableOptions {
    /// Predicts `target` from every other usable column.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), ..Self::default() }
    }
}

/// A column that the model does not use.
#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    /// Its name.
    pub column: String,
    /// Why, such as "it is an identifier".
    pub reason: &'static str,
}

pub(crate) enum Cells {
    /// A missing value is NaN.
    Numbers(Vec<f32>),
    Words(Words),
}

pub(crate) struct Column {
    pub name: String,
    pub cells: Cells,
    /// Whether the user gave its type, and so wants it used.
    pub forced: bool,
    /// Whether its numbers were written with percent signs.
    pub has_percentages: bool,
}

/// A table in memory, ready for [`train`](crate::train).
#[derive(Default)]
pub struct Table {
    pub(crate) name: String,
    pub(crate) target: String,
    pub(crate) columns: Vec<Column>,
    pub(crate) labels: Labels,
    /// What reading passed over or assumed.
    pub(crate) warnings: Vec<Warning>,
    pub(crate) left_out: Vec<LeftOut>,
    pub(crate) weights: Option<Vec<f32>>,
    /// The name of the column that the weights came from.
    pub(crate) weight_column: Option<String>,
    /// Each protected column's name and cells.
    pub(crate) protected: Vec<(String, Words)>,
    /// Each row's rank in time, from 0. Rows of one date share a rank.
    pub(crate) dates: Option<Vec<i64>>,
    /// `None` if each row is a group of its own, and no column was named.
    pub(crate) groups: Option<RowGroups>,
    /// A hash of all that was read, the same for every form of one table.
    pub(crate) digest: [u8; 16],
    /// The options that named columns, each with its value.
    pub(crate) named: Vec<(&'static str, String)>,
}

impl Table {
    /// Reads a table, and works out each column's type and which rows are one customer's.
    ///
    /// # Errors
    /// If the table cannot be read, lacks a named column, has a ragged row, text among numbers or
    /// a number or date that could be read two ways, or its target does not hold classes.
    pub fn read(source: &Source, options: &TableOptions) -> Result<Self> {
        Ok(Self::of_scan(Scan::read(&source.repeatable()?, options)?))
    }

    fn of_scan(mut scan: Scan) -> Self {
        scan.leave_out_personal_words();
        for column in &mut scan.table.columns {
            if let Cells::Words(words) = &mut column.cells {
                *words = spellings::unified(words);
            }
        }
        scan.into_table(copies::copied_rows)
    }
}
