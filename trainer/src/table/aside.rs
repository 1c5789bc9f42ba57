//! The columns that training reads but does not learn from: weights, protected groups and dates.

use super::dates::{Unordered, ranks};
use super::{DateOrder, Record, Records, TableOptions, Words};
use crate::error::{Result, quoted};

pub(super) struct Aside {
    pub weights: Option<(usize, Vec<f32>)>,
    pub protected: Vec<(usize, Words)>,
    dates: Option<(usize, Words)>,
    /// The line on which each spelling of a date first stands.
    first_lines: Vec<u64>,
}

impl Aside {
    pub fn new(records: &Records, options: &TableOptions) -> Result<Self> {
        let words = |name: &String| Ok((records.column(name)?, Words::new()));
        let weight = options.weight.as_ref().map(|name| records.column(name)).transpose()?;
        Ok(Self {
            weights: weight.map(|column| (column, Vec::new())),
            protected: options.protected.iter().map(words).collect::<Result<_>>()?,
            dates: options.split_by.as_ref().map(words).transpose()?,
            first_lines: Vec::new(),
        })
    }

    pub fn add(&mut self, records: &Records, record: &Record) -> Result<()> {
        if let Some((column, weights)) = &mut self.weights {
            weights.push(records.weight(record, *column)?);
        }
        self.protected.iter_mut().for_each(|(column, words)| words.add(record.cell(*column)));
        if let Some((column, dates)) = &mut self.dates {
            if record.cell(*column).is_empty() {
                let name = quoted(&records.header[*column]);
                return Err(records
                    .at(record.line, format!("column {name} has no date"))
                    .help("every row needs one, to be put in order"));
            }
            dates.add(record.cell(*column));
            self.first_lines.resize(dates.spellings.len() - 1, record.line);
        }
        Ok(())
    }

    /// Each row's rank in time.
    pub fn dates(&self, records: &Records, order: Option<DateOrder>) -> Result<Option<Vec<i64>>> {
        const REWRITE: &str = "write it as in 2024-01-31";
        let Some((column, dates)) = &self.dates else { return Ok(None) };
        let cells = &dates.spellings[1..];
        let ranks = ranks(cells, order).map_err(|fault| {
            let (place, what, help) = match fault {
                Unordered::NotADate(place) => (place, "is not a date", REWRITE),
                Unordered::Ambiguous(place) => (
                    place,
                    "could have the day or the month first",
                    "pass --date-order dmy or --date-order mdy",
                ),
                Unordered::NotIn(DateOrder::DayFirst, place) => {
                    (place, "is not a date with the day first, like the others", REWRITE)
                }
                Unordered::NotIn(DateOrder::MonthFirst, place) => {
                    (place, "is not a date with the month first, like the others", REWRITE)
                }
            };
            let (cell, name) = (quoted(&cells[place]), quoted(&records.header[*column]));
            records
                .at(self.first_lines[place], format!("{cell} in column {name} {what}"))
                .help(help)
        })?;
        Ok(Some(dates.codes.iter().map(|&code| ranks[code as usize - 1]).collect()))
    }
}
