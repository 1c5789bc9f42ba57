//! Results for people or as JSON.

use anyhow::{Context, Result};
use comfy_table::{CellAlignment, Table, presets};
use scorelet_trainer::Metrics;
use scorelet_trainer::report::{Grid, grids};
use serde::Serialize;
use std::io::Write;

#[derive(Clone, Copy)]
pub struct Printer {
    pub json: bool,
}

impl Printer {
    /// Prints a command's result, as JSON or as the paragraphs that `text` gives.
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> Vec<String>) -> Result<()> {
        let text =
            if self.json { serde_json::to_string_pretty(value)? } else { text().join("\n\n") };
        writeln!(std::io::stdout(), "{}", if self.json { text } else { harmless(&text) })
            .context("the work is done and any files are written, but the result cannot be printed")
    }
}

/// Keeps a name from the data from acting as a terminal command.
fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

pub fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "warning: {}", harmless(message));
}

/// Names each thing that failed while the rest went on, and is an error if there was any.
pub fn failures<'a>(failures: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut failures: Vec<String> = failures.map(|failure| harmless(failure)).collect();
    let Some(last) = failures.pop() else { return Ok(()) };
    failures.iter().for_each(|failure| _ = writeln!(std::io::stderr(), "error: {failure}"));
    anyhow::bail!("{last}\n  help: everything else was processed")
}

/// Aligned columns.
pub fn grid(Grid { left, header, rows }: Grid) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if !header.is_empty() {
        table.set_header(header);
    }
    table.add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0)).set_cell_alignment(if index < left {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

/// What the reader assumed, and each field that was unusual in over one row in a hundred.
pub fn warnings(metrics: &Metrics) -> impl Iterator<Item = String> {
    let noted = metrics.noted.iter().filter(|(_, rows)| 100 * **rows > metrics.rows);
    let unusual = noted.map(|(field, rows)| {
        format!(
            "{field:?} has an unexpected gap, an unknown category or a number far out of range \
             in {rows} of the {} rows tested",
            metrics.rows
        )
    });
    metrics.warnings.iter().map(crate::help::explain_warning).chain(unusual)
}

/// The paragraphs that report on labelled rows.
pub fn metrics(metrics: &Metrics) -> Vec<String> {
    let confusion =
        grids::confusion(metrics).map_or("--json gives the confusion matrix.".into(), grid);
    let lending = metrics
        .decisions
        .iter()
        .map(grids::decisions)
        .chain(metrics.groups.iter().map(grids::groups));
    [grid(grids::headline(metrics)), grid(grids::classes(metrics)), confusion]
        .into_iter()
        .chain(lending.map(grid))
        .collect()
}
