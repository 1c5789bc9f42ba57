//! Results for people: tables that the command line prints too, and a page for a validator to sign.

mod chart;
mod findings;
pub mod grids;
mod page;

pub use page::page;

use crate::{Description, Metrics, Trained};

/// A model that has been tested.
pub struct Subject<'a> {
    /// What it is.
    pub description: &'a Description,
    /// Its results, measured for a report.
    pub metrics: &'a Metrics,
    /// How it came about, if it was trained just now.
    pub trained: Option<&'a Trained>,
}

/// Rows of cells under a header.
#[derive(Clone, Debug)]
pub struct Grid {
    /// How many columns hold text. The others hold figures.
    pub left: usize,
    /// The columns' names, or nothing.
    pub header: Vec<String>,
    /// The cells.
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    /// A header whose names are all empty is no header.
    pub fn new<const N: usize>(
        left: usize,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let is_named = header.iter().any(|name| !name.is_empty());
        Self {
            left,
            header: header.iter().filter(|_| is_named).map(|name| name.to_string()).collect(),
            rows: rows.into_iter().map(Vec::from).collect(),
        }
    }

    /// Without the columns that have no figure in any row.
    fn trimmed(mut self) -> Self {
        for column in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column] == "-") {
                self.rows
                    .iter_mut()
                    .chain([&mut self.header])
                    .for_each(|row| _ = row.remove(column));
            }
        }
        self
    }
}

/// Four decimals, or a dash.
pub fn figure(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("-".into(), |value| format!("{value:.4}"))
}

/// A share as a percentage, or a dash.
pub fn percent(share: impl Into<Option<f64>>) -> String {
    share
        .into()
        .filter(|share| share.is_finite())
        .map_or("-".into(), |share| format!("{:.1}%", 100.0 * share))
}

/// A size in B, KiB or MiB.
pub fn bytes(count: usize) -> String {
    match count {
        ..1024 => format!("{count} B"),
        1024..1_048_576 => format!("{:.1} KiB", count as f64 / 1024.0),
        _ => format!("{:.1} MiB", count as f64 / 1_048_576.0),
    }
}

/// A figure and its interval.
fn within(value: Option<f64>, interval: Option<[f64; 2]>) -> String {
    interval.map_or(figure(value), |[low, high]| format!("{} ({low:.3}–{high:.3})", figure(value)))
}
