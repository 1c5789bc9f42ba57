//! Which of a table's rows are trained on, and which are held out to test on.

use super::table::{Cells, Table};
use super::{Sample, TrainingSet};
use crate::error::{Error, Result, Warning, counted};
use crate::numeric::{Seed, Stream};
use rustc_hash::FxHashSet;

/// A table's usable rows, in two parts.
pub(crate) struct Holdout {
    pub training: Vec<u32>,
    pub test: Vec<u32>,
    pub warnings: Vec<Warning>,
}

impl Holdout {
    /// Holds out `share` of the rows: the latest if the table has dates, and else random customers.
    pub fn new(table: &Table, share: f64, drop_duplicates: bool, seed: Seed) -> Result<Self> {
        let mut rows = usable_rows(table);
        let mut warnings = Vec::new();
        if drop_duplicates {
            let before = rows.len();
            rows = first_of_equal_rows(table, rows);
            if rows.len() < before {
                let dropped = counted(before - rows.len(), "duplicate row");
                warnings.push(Warning::new(format!("dropped {dropped}")));
            }
        }
        let (training, test) = match &table.dates {
            Some(dates) if share > 0.0 && !rows.is_empty() => split_by_date(rows, dates, share)?,
            _ => {
                let set = TrainingSet::of_targets(table);
                let fold = Sample::new(&set, rows).split(share, seed.stream(Stream::Holdout));
                (fold.fitted.rows, fold.checked.rows)
            }
        };
        Ok(Self { training, test, warnings })
    }
}

/// The rows that have a label and weigh anything.
fn usable_rows(table: &Table) -> Vec<u32> {
    let is_usable = |&row: &u32| {
        let has_weight = table.weights.as_ref().is_none_or(|weights| weights[row as usize] > 0.0);
        table.labels.of_row[row as usize].is_some() && has_weight
    };
    (0..table.labels.of_row.len() as u32).filter(is_usable).collect()
}

/// Keeps the first of rows that are equal in every input and the label.
fn first_of_equal_rows(table: &Table, mut rows: Vec<u32>) -> Vec<u32> {
    let contents = |row: usize| {
        let cells = table.columns.iter().map(|column| match &column.cells {
            Cells::Numbers(numbers) => (numbers[row] + 0.0).to_bits(),
            Cells::Words(words) => words.codes[row],
        });
        (table.labels.of_row[row], cells.collect::<Vec<u32>>())
    };
    let mut seen = FxHashSet::default();
    rows.retain(|&row| seen.insert(contents(row as usize)));
    rows
}

/// Holds out as near to `share` of the rows as whole dates allow, the latest ones.
fn split_by_date(rows: Vec<u32>, dates: &[i64], share: f64) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut sorted: Vec<i64> = rows.iter().map(|&row| dates[row as usize]).collect();
    sorted.sort_unstable();
    let wanted = ((1.0 - share) * rows.len() as f64).round() as usize;
    let new_dates = (1..sorted.len()).filter(|&place| sorted[place - 1] < sorted[place]);
    let Some(first_test) = new_dates.min_by_key(|place| place.abs_diff(wanted)) else {
        return Err(Error::data(
            "every row has the same date, so there are no later rows to test on",
        ));
    };
    Ok(rows.into_iter().partition(|&row| dates[row as usize] < sorted[first_test]))
}
