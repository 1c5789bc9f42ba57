//! One batch of rows as typed columns.

mod column;
mod strings;
mod untyped;

pub use column::{Cell, Column, Values};
pub use strings::Strings;
pub(crate) use untyped::Grid;
pub use untyped::Untyped;

use crate::error::{Error, Result};
use std::sync::Arc;

/// Some consecutive rows of a table, as columns of one length.
#[derive(Debug)]
pub struct Frame {
    /// The columns, in the order in which they were asked for.
    pub columns: Vec<Column>,
    /// The rows whose cells cannot be trusted, in order.
    pub faults: Vec<Fault>,
    pub(crate) places: Places,
}

/// What is wrong with one row of a [`Frame`].
#[derive(Debug)]
pub struct Fault {
    /// The row's index in the frame.
    pub row: usize,
    /// The cause, which does not name the place.
    pub error: Error,
}

/// Where each row came from.
#[derive(Debug)]
pub(crate) enum Places {
    Lines {
        table: Arc<str>,
        lines: Vec<u64>,
    },
    /// The paths or URLs of documents.
    Names(Vec<String>),
    /// The rows were computed, not read.
    Nowhere,
}

impl Frame {
    /// A frame of computed columns, all of one length.
    pub fn new(columns: Vec<Column>) -> Self {
        Self { columns, faults: Vec::new(), places: Places::Nowhere }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        match &self.places {
            Places::Lines { lines, .. } => lines.len(),
            Places::Names(names) => names.len(),
            Places::Nowhere => self.columns.first().map_or(0, Column::len),
        }
    }

    /// The line of its table that a row starts on, if it came from one.
    pub fn line(&self, row: usize) -> Option<u64> {
        match &self.places {
            Places::Lines { lines, .. } => Some(lines[row]),
            _ => None,
        }
    }

    /// What messages call a row: its table and line, or its path or URL.
    pub fn place(&self, row: usize) -> String {
        match &self.places {
            Places::Lines { table, lines } => format!("{table}, line {}", lines[row]),
            Places::Names(names) => names[row].clone(),
            Places::Nowhere => format!("row {}", row + 1),
        }
    }

    /// What is wrong with a row, if anything is.
    pub fn fault(&self, row: usize) -> Option<&Fault> {
        let index = self.faults.binary_search_by_key(&row, |fault| fault.row).ok()?;
        Some(&self.faults[index])
    }

    /// Adds faults to those that it has. A row keeps the first that was found.
    pub fn add_faults(&mut self, faults: Vec<Fault>) {
        self.faults.extend(faults);
        self.faults.sort_by_key(|fault| fault.row);
        self.faults.dedup_by_key(|fault| fault.row);
    }

    /// A fault as an error that names its place.
    pub fn locate(&self, fault: Fault) -> Error {
        fault.error.at(self.place(fault.row))
    }

    /// The frame, if it has no fault.
    ///
    /// # Errors
    /// The first fault, with its place.
    pub fn checked(mut self) -> Result<Self> {
        match std::mem::take(&mut self.faults).into_iter().next() {
            Some(fault) => Err(self.locate(fault)),
            None => Ok(self),
        }
    }
}
