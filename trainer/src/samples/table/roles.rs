//! The columns that have a role other than input: labels, weights, dates, customers and protected
//! groups.

use super::groups::{GroupSource, RowGroups, customer_keys};
use super::{GroupBy, Table, TableOptions, Words};
use crate::error::{Error, Result, quoted};
use scorelet_data::{
    Column, DateOrder, Error as DataError, Fault, Frame, Reader, Remedy, Source, Unordered, Values,
    rank_dates,
};

/// The cells of one column so far.
struct Role<T> {
    name: String,
    /// The column's index in each frame.
    index: usize,
    cells: T,
}

pub(super) struct RoleColumns {
    /// The places in the header of the columns that each frame must start with, the target first.
    places: Vec<usize>,
    pub labels: Words,
    /// The code of the first label in delimited text that has several lines, and what to say of it.
    long_label: Option<(u32, DataError)>,
    weights: Option<Role<Vec<f32>>>,
    protected: Vec<Role<Words>>,
    dates: Option<Role<Dates>>,
    customers: Option<Role<Vec<u64>>>,
}

#[derive(Default)]
struct Dates {
    words: Words,
    /// The line on which each spelling but the empty one first stands.
    first_lines: Vec<u64>,
}

/// Adds a column to the `places` that are read.
fn select<T: Default>(reader: &Reader, name: &str, places: &mut Vec<usize>) -> Result<Role<T>> {
    let place = reader.column(name)?;
    places.push(place);
    Ok(Role { name: reader.header()[place].clone(), index: places.len() - 1, cells: T::default() })
}

/// A column's weights, with 0 and a fault for each cell that is not a finite number of 0 or more.
pub(crate) fn read_weights(column: &Column) -> (Vec<f32>, Vec<Fault>) {
    let mut weights = vec![0.0; column.len()];
    let mut faults = Vec::new();
    column.numbers(|row, number| match number.map(|number| number as f32) {
        Ok(weight) if (0.0..f32::INFINITY).contains(&weight) => weights[row] = weight,
        Ok(_) => {
            let error = column.fault(row, "is not a weight").error;
            faults.push(Fault {
                row,
                error: error.help("every row needs a finite weight of 0 or more"),
            });
        }
        Err(misfit) => faults.push(column.misfit(row, misfit)),
    });
    (weights, faults)
}

impl RoleColumns {
    pub fn new(reader: &Reader, options: &TableOptions) -> Result<Self> {
        let target = reader.column(&options.target)?;
        let mut places = vec![target];
        let weights =
            options.weight.as_ref().map(|name| select(reader, name, &mut places)).transpose()?;
        let dates =
            options.split_by.as_ref().map(|name| select(reader, name, &mut places)).transpose()?;
        let protected = options.protected.iter().map(|name| select(reader, name, &mut places));
        let protected = protected.collect::<Result<_>>()?;
        let customers = match &options.group {
            GroupBy::Column(name) if reader.column(name)? == target => {
                let message = format!("{} cannot be both the group and the target", quoted(name));
                return Err(Error::options(message));
            }
            GroupBy::Column(name) => Some(select(reader, name, &mut places)?),
            GroupBy::Auto | GroupBy::None => None,
        };
        Ok(Self {
            places,
            labels: Words::new(),
            long_label: None,
            weights,
            protected,
            dates,
            customers,
        })
    }

    pub fn places(&self) -> &[usize] {
        &self.places
    }

    /// How many rows have been added.
    pub fn rows(&self) -> usize {
        self.labels.codes.len()
    }

    pub fn add(&mut self, frame: &Frame) -> Result<(), DataError> {
        self.add_labels(frame);
        // A row with no label is never used, so it needs neither a weight nor a date.
        let has_label = |row: usize| !frame.columns[0].text(row).is_empty();
        if let Some(role) = &mut self.weights {
            let (weights, faults) = read_weights(&frame.columns[role.index]);
            if let Some(fault) = faults.into_iter().find(|fault| has_label(fault.row)) {
                return Err(frame.locate(fault));
            }
            role.cells.extend(weights);
        }
        if let Some(Role { name, index, cells: dates }) = &mut self.dates {
            for row in 0..frame.rows() {
                let cell = frame.columns[*index].text(row);
                if cell.is_empty() && has_label(row) {
                    let error = DataError::data(format!("column {} has no date", quoted(name)));
                    return Err(error
                        .help("every row needs one, to be put in order")
                        .at(frame.place(row)));
                }
                dates.words.add(&cell);
                dates
                    .first_lines
                    .resize(dates.words.spellings.len() - 1, frame.line(row).unwrap_or(0));
            }
        }
        for role in &mut self.protected {
            role.cells.extend(&frame.columns[role.index]);
        }
        if let Some(role) = &mut self.customers {
            role.cells.extend(customer_keys(&frame.columns[role.index]));
        }
        Ok(())
    }

    fn add_labels(&mut self, frame: &Frame) {
        let column = &frame.columns[0];
        let earlier_rows = self.rows();
        let earlier_labels = self.labels.spellings.len();
        self.labels.extend(column);
        let has_break = |label: &str| label.contains('\n');
        if self.long_label.is_none()
            && matches!(column.values, Values::Untyped(_))
            && self.labels.spellings[earlier_labels..].iter().any(|label| has_break(label))
            && let Some(row) = (0..column.len()).find(|&row| has_break(&column.text(row)))
        {
            let error = frame.locate(column.fault(row, "is a label of several lines"));
            self.long_label = Some((self.labels.codes[earlier_rows + row], error));
        }
    }

    /// Moves all but the labels into the table.
    pub fn fill(self, table: &mut Table, source: &Source) -> Result<()> {
        // Such a label in only one row is what two stray quotes make of the rows between them.
        if let Some((code, error)) = self.long_label
            && self.labels.codes.iter().filter(|&&own| own == code).count() == 1
        {
            return Err(error
                .help("look for a stray quote here, and for another that closes it")
                .into());
        }
        table.dates = self.dates.map(|role| ranks(&role, source)).transpose()?;
        (table.weight_column, table.weights) =
            self.weights.map(|role| (role.name, role.cells)).unzip();
        table.protected = self.protected.into_iter().map(|role| (role.name, role.cells)).collect();
        table.groups = self.customers.map(|Role { name, cells, .. }| {
            RowGroups::of_keys(&cells, GroupSource::Column { name, is_inferred: false })
        });
        Ok(())
    }
}

/// Each row's rank in time. A row with no date, and so no label, counts as the earliest.
fn ranks(role: &Role<Dates>, source: &Source) -> Result<Vec<i64>> {
    let Dates { words, first_lines } = &role.cells;
    let cells = &words.spellings[1..];
    let ranks = rank_dates(cells, source.options().date_order).map_err(|fault| {
        let (place, what) = match fault {
            Unordered::NotADate(place) => (place, "is not a date"),
            Unordered::Ambiguous(place) => (place, "could have the day or the month first"),
            Unordered::NotIn(DateOrder::DayFirst, place) => {
                (place, "is not a date with the day first, like the others")
            }
            Unordered::NotIn(DateOrder::MonthFirst, place) => {
                (place, "is not a date with the month first, like the others")
            }
        };
        let message = format!("{} in column {} {what}", quoted(&cells[place]), quoted(&role.name));
        let error =
            DataError::data(message).at(format!("{}, line {}", source.name(), first_lines[place]));
        match fault {
            Unordered::Ambiguous(_) => error.with_remedy(Remedy::SetDateOrder),
            _ => error.help("write it as in 2024-01-31"),
        }
    })?;
    let rank = |&code: &u32| code.checked_sub(1).map_or(0, |place| ranks[place as usize]);
    Ok(words.codes.iter().map(rank).collect())
}

#[cfg(test)]
mod tests {
    use crate::{Error, ReadRemedy, Remedy, Source, Table, TableOptions};

    const CSV: &str =
        "x,w,sex,day,y\n1,0.5,f,2024-02-01,a\n2,2,m,2024-01-13,b\n3,0,f,2024-02-01,a\n";

    fn read(csv: &str) -> Result<Table, Error> {
        let options = TableOptions {
            weight: Some("w".into()),
            protected: vec!["SEX".into()],
            split_by: Some("day".into()),
            ..TableOptions::new("y")
        };
        Table::read(&Source::memory("t", csv), &options)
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
            ("2,m,3/1/2024", "the day or the month first"),
        ] {
            let error = read(&CSV.replace("2,m,2024-01-13", cells)).err().unwrap().to_string();
            assert!(error.starts_with("t, line 3: ") && error.contains(words), "{error}");
        }
        let ambiguous = read(&CSV.replace("2024-01-13", "3/1/2024")).err().unwrap();
        assert_eq!(ambiguous.remedy(), Some(&Remedy::Reading(ReadRemedy::SetDateOrder)));
    }
}
