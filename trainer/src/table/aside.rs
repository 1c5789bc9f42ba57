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

#[cfg(test)]
mod tests {
    use crate::table::{Source, Table, TableOptions};

    const CSV: &str =
        "x,w,sex,day,y\n1,0.5,f,2024-02-01,a\n2,2,m,2024-01-13,b\n3,0,f,2024-02-01,a\n";

    fn read(csv: &str) -> Result<Table, String> {
        let options = TableOptions {
            weight: Some("w".into()),
            protected: vec!["SEX".into()],
            split_by: Some("day".into()),
            ..TableOptions::new("y")
        };
        Table::read(&Source::memory("t", csv), &options).map_err(|error| error.to_string())
    }

    #[test]
    fn columns_set_aside_are_read_and_digested_but_are_not_inputs() {
        let table = read(CSV).unwrap();
        assert_eq!((table.columns.len(), table.left_out.len()), (1, 0));
        assert_eq!((table.weights, table.dates), (Some(vec![0.5, 2.0, 0.0]), Some(vec![1, 0, 1])));
        assert_eq!((&*table.protected[0].0, &*table.protected[0].1.codes), ("sex", &[1, 2, 1][..]));
        let german = "x;w;sex;day;y\n1,0;0,5;f;1.2.24;a\n2;2;m;13.1.24;b\n3;0;f;1.2.24;a";
        assert_eq!(read(german).unwrap().digest, table.digest);
        for (old, new) in [("\n1", "\n7"), ("0.5", "0.6"), (",m,", ",f,"), ("-01-", "-03-")] {
            assert_ne!(read(&CSV.replace(old, new)).unwrap().digest, table.digest, "{new}");
        }
    }

    #[test]
    fn a_bad_weight_or_date_is_named() {
        for (cells, words) in [
            ("-2,m,2024-01-13", "\"-2\" in column \"w\" is not a weight"),
            (",m,2024-01-13", "is not a weight"),
            ("2,m,", "has no date"),
            ("2,m,soon", "\"soon\" in column \"day\" is not a date"),
            ("2,m,3/1/2024", "--date-order dmy"),
        ] {
            let error = read(&CSV.replace("2,m,2024-01-13", cells)).err().unwrap();
            assert!(error.starts_with("t, line 3: ") && error.contains(words), "{error}");
        }
    }
}
