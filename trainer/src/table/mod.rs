//! A table read for training: typed columns and a label per row.

mod dates;
mod digest;
mod infer;
mod labels;
mod records;
mod source;
mod words;

pub(crate) use infer::names_people;
pub(crate) use labels::{Labels, is_gap, label_key};
pub(crate) use records::{Record, Records};
pub use source::{DateOrder, ReadOptions, Source};
pub(crate) use words::Words;

use crate::error::{Error, Result, quoted};
use infer::{Evidence, Verdict};
use serde::Serialize;

/// Boosting sums gradients in 32 bits, which leaves too few per row beyond this.
const MAX_ROWS: usize = 20_000_000;
/// What the first cell of a spreadsheet's closing row of sums says.
const TOTALS: [&str; 5] = ["total", "totals", "grand total", "sum", "average"];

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
    Numbers(Vec<f32>),
    Words(Words),
}

pub(crate) struct Column {
    pub name: String,
    pub cells: Cells,
    /// Whether the user gave its type, and so wants it used.
    pub forced: bool,
}

/// A table in memory, ready for [`train`](crate::train).
pub struct Table {
    pub(crate) name: String,
    pub(crate) target: String,
    pub(crate) columns: Vec<Column>,
    pub(crate) labels: Labels,
    pub(crate) left_out: Vec<LeftOut>,
    pub(crate) weights: Option<Vec<f32>>,
    /// Each protected column's name and cells.
    pub(crate) protected: Vec<(String, Words)>,
    /// Each row's rank in time, from 0. Rows of one date share a rank.
    pub(crate) dates: Option<Vec<i64>>,
    /// A hash of all that was read, the same for every form of one table.
    pub(crate) digest: [u8; 16],
}

impl Table {
    /// Reads delimited text and works out each column's type.
    ///
    /// # Errors
    /// If the table cannot be read, lacks a named column, has a ragged row or text among numbers,
    /// or its target does not hold classes.
    pub fn read(source: &Source, options: &TableOptions) -> Result<Self> {
        let source = source.repeatable()?;
        let mut records = Records::open(&source)?;
        let target = records.column(&options.target)?;
        let wanted = wanted_columns(&records, options, target)?;
        let column = |name: &String| records.column(name);
        let weight = options.weight.as_ref().map(column).transpose()?;
        let split_by = options.split_by.as_ref().map(column).transpose()?;
        let protected: Vec<usize> = options.protected.iter().map(column).collect::<Result<_>>()?;
        let mut protected: Vec<_> =
            protected.into_iter().map(|place| (place, Words::new())).collect();
        let (mut weights, mut times, mut first_lines) = (Vec::new(), Words::new(), Vec::new());

        let mut evidence: Vec<_> = wanted.iter().map(|_| Evidence::new()).collect();
        let (mut labels, mut record, mut total_line) = (Words::new(), Record::default(), None);
        while records.read_sound(&mut record)? {
            if labels.codes.len() == MAX_ROWS {
                return Err(
                    records.at(record.line, format!("training takes at most {MAX_ROWS} rows"))
                );
            }
            labels.add(record.cell(target));
            weights.extend(weight.map(|column| records.weight(&record, column)).transpose()?);
            protected.iter_mut().for_each(|(column, words)| words.add(record.cell(*column)));
            if let Some(column) = split_by {
                if record.cell(column).is_empty() {
                    let name = quoted(&records.header[column]);
                    return Err(records.at(record.line, format!("column {name} has no date")));
                }
                times.add(record.cell(column));
                first_lines.resize(times.spellings.len() - 1, record.line);
            }
            total_line = TOTALS
                .iter()
                .any(|word| word.eq_ignore_ascii_case(record.cell(0)))
                .then_some(record.line);
            for ((column, _), evidence) in wanted.iter().zip(&mut evidence) {
                evidence.add(record.cell(*column), record.line);
            }
        }
        if labels.codes.is_empty() {
            return Err(Error::new(format!("{} has a header but no rows", source.name())));
        }

        if let (Some(line), [earlier @ .., last @ (1..)]) = (total_line, &labels.codes[..])
            && !earlier.contains(last)
        {
            return Err(records
                .at(line, "this last row looks like a total, and would be a class of its own")
                .help("delete it"));
        }

        let (mut columns, mut places, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for ((place, forced), evidence) in wanted.into_iter().zip(evidence) {
            let name = records.header[place].clone();
            let cells = match evidence.verdict(&name, forced) {
                Verdict::LeftOut("it is empty") if name.is_empty() => continue,
                _ if name.is_empty() => Err((format!("column {}", place + 1), "it has no name")),
                Verdict::LeftOut(reason) => Err((name.clone(), reason)),
                Verdict::Numbers(values) => Ok(Cells::Numbers(values)),
                Verdict::Words => Ok(Cells::Words(Words::new())),
                Verdict::Stray(line, cell) => {
                    let help = format!(
                        "write it plainly, as in 1234.5, or leave it empty; if the column holds codes, pass --type {}",
                        quoted(&format!("{name}=category"))
                    );
                    return Err(records.at(line, not_a_number(&name, &cell)).help(help));
                }
            };
            match cells {
                Ok(cells) => {
                    places.push(place);
                    columns.push(Column { name, cells, forced: forced.is_some() });
                }
                Err((column, reason)) => left_out.push(LeftOut { column, reason }),
            }
        }
        read_words(&source, &mut columns, &places, labels.codes.len())?;

        let target = records.header[target].clone();
        let labels =
            Labels::new(&labels, &format!("column {} of {}", quoted(&target), source.name()))?;
        let order = source.options.date_order;
        let dates = split_by.map(|column| {
            let ranks = dates::ranks(&times.spellings[1..], order).map_err(|fault| {
                let (place, what, help) = match fault {
                    dates::Unordered::NotADate(place) => {
                        (place, "is not a date", "write it as in 2024-01-31")
                    }
                    dates::Unordered::Ambiguous(place) => (
                        place,
                        "could have the day or the month first",
                        "pass --date-order dmy or --date-order mdy",
                    ),
                    dates::Unordered::NotIn(_, place) => (
                        place,
                        "has its day and month in another order than the rest",
                        "write it as in 2024-01-31",
                    ),
                };
                let (cell, name) =
                    (quoted(&times.spellings[place + 1]), quoted(&records.header[column]));
                records.at(first_lines[place], format!("{cell} in column {name} {what}")).help(help)
            })?;
            Ok::<_, Error>(times.codes.iter().map(|&code| ranks[code as usize - 1]).collect())
        });
        let protected =
            protected.into_iter().map(|(column, words)| (records.header[column].clone(), words));
        let table = Self {
            name: source.name().to_owned(),
            target,
            columns,
            labels,
            left_out,
            weights: weight.map(|_| weights),
            protected: protected.collect(),
            dates: dates.transpose()?,
            digest: [0; 16],
        };
        Ok(Self { digest: digest::digest(&table), ..table })
    }
}

pub(crate) fn not_a_number(column: &str, cell: &str) -> String {
    format!("{} in column {} is not a number", quoted(cell), quoted(column))
}

/// The input columns, each with its type if that was given.
fn wanted_columns(
    records: &Records,
    options: &TableOptions,
    target: usize,
) -> Result<Vec<(usize, Option<ColumnType>)>> {
    let mut columns: Vec<_> =
        (0..records.header.len()).map(|column| Some((column, None))).collect();
    for (name, kind) in &options.types {
        let column = records.column(name)?;
        columns[column] = Some((column, Some(*kind)));
    }
    for name in options
        .ignore
        .iter()
        .chain(&options.protected)
        .chain(&options.weight)
        .chain(&options.split_by)
    {
        columns[records.column(name)?] = None;
    }
    columns[target] = None;
    Ok(columns.into_iter().flatten().collect())
}

/// Fills the columns of words in a second pass, so that the first need not keep any text.
fn read_words(
    source: &Source,
    columns: &mut [Column],
    places: &[usize],
    rows: usize,
) -> Result<()> {
    let mut wanted = Vec::new();
    for (column, &place) in columns.iter_mut().zip(places) {
        if let Cells::Words(words) = &mut column.cells {
            wanted.push((place, words));
        }
    }
    if wanted.is_empty() {
        return Ok(());
    }
    let (mut records, mut record) = (Records::open(source)?, Record::default());
    while records.read_sound(&mut record)? {
        wanted.iter_mut().for_each(|(place, words)| words.add(record.cell(*place)));
    }
    if wanted[0].1.codes.len() != rows {
        return Err(Error::new(format!("{} changed while it was being read", source.name())));
    }
    Ok(())
}
