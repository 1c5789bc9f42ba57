//! A table read for training: typed columns and a label per row.

mod aside;
mod block;
mod blocks;
mod dates;
mod decimals;
mod digest;
mod infer;
mod labels;
mod layout;
mod numbers;
mod parquet;
mod record;
mod records;
mod source;
mod text;
mod words;
mod workbook;

pub(crate) use block::Block;
pub(crate) use decimals::Decimals;
pub(crate) use infer::names_people;
pub(crate) use labels::{Labels, is_gap, label_key};
pub(crate) use numbers::is_number;
pub(crate) use record::Record;
pub(crate) use records::Records;
pub use source::{DateOrder, DecimalMark, ReadOptions, Source};
pub(crate) use words::{Words, find_name, tidy};

use crate::error::{Error, Result, quoted};
use aside::Aside;
use decimals::Misfit;
use infer::{Evidence, Stray, Verdict};
use serde::Serialize;

/// Boosting sums gradients in 32 bits, which leaves too few per row beyond this.
const MAX_ROWS: usize = 20_000_000;
/// Training holds each cell in 4 bytes, twice.
const MAX_CELLS: usize = 1_000_000_000;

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
    /// The options that named columns, each with its value.
    pub(crate) named: Vec<(&'static str, String)>,
}

impl Table {
    /// Reads a table and works out each column's type.
    ///
    /// # Errors
    /// If the table cannot be read, lacks a named column, has a ragged row, text among numbers or
    /// a number or date that could be read two ways, or its target does not hold classes.
    pub fn read(source: &Source, options: &TableOptions) -> Result<Self> {
        let source = source.repeatable()?;
        let mut records = Records::open(&source)?;
        let target = records.column(&options.target)?;
        let wanted = wanted_columns(&records, options, target)?;
        let mut aside = Aside::new(&records, options)?;

        let most_rows = MAX_ROWS.min(MAX_CELLS / wanted.len().max(1));
        let mut evidence: Vec<_> = wanted.iter().map(|_| Evidence::default()).collect();
        let (mut labels, mut record) = (Words::new(), Record::default());
        while records.read_sound(&mut record)? {
            if labels.codes.len() == most_rows {
                let limit = format!("training takes at most {MAX_ROWS} rows and {MAX_CELLS} cells");
                return Err(records.at(record.line, limit).help("train on a sample of the rows"));
            }
            labels.add(record.cell(target));
            aside.add(&records, &record)?;
            for (&(column, _), evidence) in wanted.iter().zip(&mut evidence) {
                evidence.add(records.decimals.value(&record, column), &record, column);
            }
        }
        if labels.codes.is_empty() {
            return Err(Error::data(format!("{} has a header but no rows", source.name())));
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
                Verdict::Stray(stray) => return Err(stray_error(&records, place, &stray)),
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

        let name = |column: usize| records.header[column].clone();
        let place = format!("column {} of {}", quoted(&name(target)), source.name());
        let mut labels = Labels::new(&labels, &place)?;
        labels.warnings.splice(..0, records.warnings());
        let table = Self {
            name: source.name().to_owned(),
            target: name(target),
            columns,
            labels,
            left_out,
            dates: aside.dates(&records, source.options.date_order)?,
            weights: aside.weights.map(|(_, weights)| weights),
            protected: aside.protected.into_iter().map(|(at, words)| (name(at), words)).collect(),
            digest: [0; 16],
            named: named(&records, options),
        };
        Ok(Self { digest: digest::digest(&table), ..table })
    }
}

fn named(records: &Records, options: &TableOptions) -> Vec<(&'static str, String)> {
    let name = |given: &String| {
        records.column(given).map_or(String::new(), |column| records.header[column].clone())
    };
    let lists = [
        ("ignore", &options.ignore[..]),
        ("protected", &options.protected),
        ("weight", options.weight.as_slice()),
        ("split-by", options.split_by.as_slice()),
    ];
    let typed = |(column, kind): &(String, ColumnType)| {
        ("type", format!("{}={}", name(column), format!("{kind:?}").to_lowercase()))
    };
    lists
        .into_iter()
        .flat_map(|(option, columns)| columns.iter().map(move |column| (option, name(column))))
        .chain(options.types.iter().map(typed))
        .collect()
}

fn stray_error(records: &Records, column: usize, stray: &Stray) -> Error {
    let error = records.at(stray.line, records.decimals.explain(stray.misfit, &stray.cell, column));
    let option = quoted(&format!("{}=category", records.header[column]));
    let codes = format!("if the column holds codes, pass --type {option}");
    match stray.misfit {
        Misfit::NotANumber => error.help(format!("correct it, or leave it empty; {codes}")),
        _ => error.help(codes),
    }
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
        return Err(Error::data(format!("{} changed while it was being read", source.name())));
    }
    Ok(())
}
