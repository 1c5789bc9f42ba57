//! Which of a table's rows are trained on, and which are held out.

use crate::error::{Error, Result, counted};
use crate::sample::{Data, Sample};
use crate::samples::table::{Cells, Table};
use std::collections::HashSet;

pub(crate) struct Split {
    /// Every row's label, to draw folds by.
    pub labels: Data,
    pub training: Vec<u32>,
    pub held_out: Vec<u32>,
    pub warnings: Vec<String>,
}

impl Split {
    /// Duplicates go before the split, so that no test row has a twin in training.
    pub fn new(table: &Table, holdout: f64, drop_duplicates: bool, seed: u64) -> Result<Self> {
        let of_row = &table.labels.of_row;
        let counts = |&row: &u32| {
            of_row[row as usize].is_some()
                && table.weights.as_ref().is_none_or(|weights| weights[row as usize] > 0.0)
        };
        let (mut rows, mut warnings) =
            ((0..of_row.len() as u32).filter(counts).collect::<Vec<_>>(), Vec::new());
        if drop_duplicates {
            let (before, mut seen) = (rows.len(), HashSet::new());
            rows.retain(|&row| seen.insert((of_row[row as usize], cells(table, row as usize))));
            if rows.len() < before {
                warnings.push(format!("dropped {}", counted(before - rows.len(), "duplicate row")));
            }
        }
        let labels = Data::of_labels(
            of_row.iter().map(|label| label.unwrap_or(0)).collect(),
            table.labels.classes.len(),
        );
        let (training, held_out) = match &table.dates {
            Some(dates) if holdout > 0.0 && !rows.is_empty() => by_date(rows, dates, holdout)?,
            _ => {
                let (training, held_out) = Sample { data: &labels, rows }.split(holdout, seed);
                (training.rows, held_out.rows)
            }
        };
        Ok(Self { labels, training, held_out, warnings })
    }

    /// Each class's training rows, if two classes or more have any.
    pub fn class_counts(&self, table: &Table) -> Result<Vec<usize>> {
        let counts = Sample { data: &self.labels, rows: self.training.clone() }.class_counts();
        if counts.iter().filter(|&&rows| rows > 0).count() < 2 {
            return Err(Error::data(format!(
                "the rows of {} that are left to train on have fewer than two classes",
                table.name
            )));
        }
        Ok(counts)
    }
}

fn cells(table: &Table, row: usize) -> Vec<u32> {
    let cell = |cells: &Cells| match cells {
        Cells::Numbers(numbers) => (numbers[row] + 0.0).to_bits(),
        Cells::Words(words) => words.codes[row],
    };
    table.columns.iter().map(|column| cell(&column.cells)).collect()
}

/// Holds out as near to `share` of the rows as whole dates allow, the latest ones.
fn by_date(rows: Vec<u32>, dates: &[i64], share: f64) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut sorted: Vec<i64> = rows.iter().map(|&row| dates[row as usize]).collect();
    sorted.sort_unstable();
    let wanted = ((1.0 - share) * rows.len() as f64).round() as usize;
    let start = (1..sorted.len())
        .filter(|&place| sorted[place - 1] < sorted[place])
        .min_by_key(|place| place.abs_diff(wanted));
    let first = sorted[start.ok_or_else(|| {
        Error::data("every row has the same date, so --split-by has no later rows to test on")
    })?];
    Ok(rows.into_iter().partition(|&row| dates[row as usize] < first))
}
