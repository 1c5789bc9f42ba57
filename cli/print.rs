//! Results for people or as JSON, and the tables that several commands share.

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use scorelet_trainer::{Metrics, Rates};
use serde::Serialize;
use std::io::Write;

/// A wider confusion matrix does not fit a terminal.
const WIDEST_CONFUSION: usize = 26;

#[derive(Clone, Copy)]
pub struct Printer {
    pub json: bool,
}

impl Printer {
    /// Prints a command's result, as JSON or as the paragraphs that `text` gives.
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> Vec<String>) -> Result<()> {
        let text =
            if self.json { serde_json::to_string_pretty(value)? } else { text().join("\n\n") };
        Ok(writeln!(std::io::stdout(), "{}", if self.json { text } else { harmless(&text) })?)
    }
}

/// Keeps a name from the data from acting as a terminal command.
fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

pub fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "warning: {}", harmless(message));
}

/// Aligned columns. The first `left` hold text, and the others figures.
pub fn table<const N: usize>(
    left: usize,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    wide_table(left, header.map(str::to_owned).to_vec(), rows.into_iter().map(Vec::from))
}

fn wide_table(
    left: usize,
    header: Vec<String>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if header.iter().any(|name| !name.is_empty()) {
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

pub fn bytes(count: usize) -> String {
    match count {
        ..1024 => format!("{count} B"),
        1024..1_048_576 => format!("{:.1} KiB", count as f64 / 1024.0),
        _ => format!("{:.1} MiB", count as f64 / 1_048_576.0),
    }
}

pub fn figure(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("-".into(), |value| format!("{value:.4}"))
}

/// Warns of each field that was unusual in over one row in a hundred, which can explain poor figures.
pub fn warn_of_notes(metrics: &Metrics) {
    for (field, rows) in metrics.noted.iter().filter(|(_, rows)| 100 * **rows > metrics.rows) {
        warn(&format!(
            "{field:?} has an unexpected gap or an unknown category in {rows} of the {} rows tested",
            metrics.rows
        ));
    }
}

/// The paragraphs that report on labelled rows.
pub fn metrics(metrics: &Metrics) -> Vec<String> {
    let auc =
        metrics.positive.as_ref().map_or("mean of each class against the rest".into(), |label| {
            format!("the positive class is {label:?}")
        });
    let headline = [
        ["AUC".into(), figure(metrics.auc), auc],
        [
            "accuracy".into(),
            figure(metrics.accuracy),
            format!("always guessing the majority gives {}", figure(metrics.majority_accuracy)),
        ],
        ["log loss".into(), figure(metrics.log_loss), String::new()],
    ];
    let line = |name: &str, rows: String, rates: &Rates, auc: String| {
        [
            name.to_owned(),
            rows,
            figure(rates.precision),
            figure(rates.sensitivity),
            figure(rates.specificity),
            figure(rates.f1),
            auc,
        ]
    };
    let classes = metrics
        .classes
        .iter()
        .map(|class| line(&class.label, class.rows.to_string(), &class.rates, figure(class.auc)));
    let means =
        [("macro mean", &metrics.macro_average), ("weighted mean", &metrics.weighted_average)];
    let means = means.map(|(name, rates)| line(name, String::new(), rates, String::new()));
    let mut paragraphs = vec![
        table(3, ["", "", ""], headline),
        table(
            1,
            ["class", "rows", "precision", "sensitivity", "specificity", "F1", "AUC"],
            classes.chain(means),
        ),
    ];
    let labels = || metrics.classes.iter().map(|class| class.label.clone());
    paragraphs.push(if metrics.classes.len() <= WIDEST_CONFUSION {
        let rows = labels().zip(&metrics.confusion).map(|(label, counts)| {
            [label].into_iter().chain(counts.iter().map(usize::to_string)).collect()
        });
        wide_table(
            1,
            ["actual \\ predicted".to_owned()].into_iter().chain(labels()).collect(),
            rows,
        )
    } else {
        "--json gives the confusion matrix.".into()
    });
    paragraphs
}
