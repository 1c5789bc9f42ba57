//! Reads a table or documents as the rows of a model, finding each column by its name.

mod batches;
mod customers;
mod input;

pub use crate::samples::table::text_column;
pub(crate) use customers::CustomerColumn;
pub use input::Input;

use crate::error::{Error, Remedy, Result, Warning, quoted};
use crate::samples::table::Words;
use batches::{Batcher, Converter, Part};
use scorelet_data::{Inputs, Source, Text};
use scorelet_runtime::{Field, Model, ScoreError};
use std::ops::ControlFlow;

/// What to read of each row.
#[derive(Default)]
pub(crate) struct Wanted<'a> {
    pub fields: Vec<Field<'a>>,
    pub text_column: Option<&'a str>,
    /// The column of labels, and the known classes. Rows with no label are left out, and an unknown
    /// label is an error.
    pub target: Option<(&'a str, &'a [String])>,
    pub weight: Option<&'a str>,
    pub group: Option<&'a str>,
    pub protected: &'a [String],
}

impl<'a> Wanted<'a> {
    /// A model's inputs, and nothing else.
    pub fn inputs_of(model: &Model<'a>) -> Self {
        Self {
            fields: model.fields().collect(),
            text_column: model.text_names().next(),
            ..Self::default()
        }
    }

    /// The columns that only a table has.
    fn table_columns(&self) -> impl Iterator<Item = &'a str> {
        self.weight.into_iter().chain(self.group).chain(self.protected.iter().map(String::as_str))
    }

    /// All columns but the text, in the order that [`Converter::convert`] takes them.
    fn columns(&self) -> Vec<&'a str> {
        let target = self.target.map(|(column, _)| column);
        self.fields.iter().map(Field::name).chain(target).chain(self.table_columns()).collect()
    }
}

/// Some consecutive rows. Each list is empty if it was not wanted.
#[derive(Default)]
pub(crate) struct Rows {
    /// The fields, row by row.
    pub values: Vec<f32>,
    pub texts: Vec<Text>,
    pub labels: Vec<u16>,
    pub weights: Vec<f32>,
    /// Each row's key, as in `RowGroups::keys`. It is `NO_CUSTOMER` where the cell is missing.
    pub customers: Vec<u64>,
}

/// What reading found beside the rows.
#[derive(Default)]
pub(crate) struct Reading {
    pub warnings: Vec<Warning>,
    /// Each document that could not be read, with the cause.
    pub failures: Vec<String>,
    /// Each protected column's name, and its cells in all the rows that were handed over.
    pub protected: Vec<(String, Words)>,
}

/// Hands `each` the rows in order, in batches that are never empty, until it breaks. A faulty row
/// is an error once all the rows before it have been handed over.
pub(crate) fn read_batches(
    input: &Input,
    wanted: &Wanted,
    mut each: impl FnMut(Rows) -> Result<ControlFlow<()>>,
) -> Result<Reading> {
    if let (None, Some(column)) = (input.source(), wanted.table_columns().next()) {
        let message = format!("only a table has a column such as {}", quoted(column));
        return Err(Error::options(format!("{message}, and {} is none", input.name())));
    }
    let converter = Converter::new(wanted);
    let mut reading = Reading::default();
    reading.protected.extend(wanted.protected.iter().map(|name| (name.clone(), Words::new())));
    let mut batcher = Batcher::default();
    let take = |part: Part| {
        reading.failures.extend(part.failures);
        for ((name, words), column) in reading.protected.iter_mut().zip(&part.protected) {
            *name = column.name.to_string();
            for &row in &part.kept {
                words.add(&column.text(row));
            }
        }
        batcher.add(part.rows, part.kept.len());
        if (batcher.is_full() || part.error.is_some()) && batcher.hand_over(&mut each)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
        part.error.map_or(Ok(ControlFlow::Continue(())), Err)
    };
    let convert = |batch| Ok(converter.convert(batch));
    let names = wanted.columns();
    reading.warnings =
        input.for_each(&names, &wanted.fields, wanted.text_column, |all, _| all, convert, take)?;
    batcher.hand_over(each).map(|_| reading)
}

/// Stops reading once there is enough.
pub(crate) fn until<E>(is_enough: bool) -> std::result::Result<ControlFlow<()>, E> {
    Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}

/// Up to `most` rows of a table, one after another, as [`Model::score_batch`] takes them.
///
/// # Errors
/// If the table cannot be read, lacks a field or has no rows, or one of these rows is faulty.
pub fn read_rows(model: &Model, source: &Source, most: usize) -> Result<Vec<f32>> {
    if model.is_text() {
        return Err(ScoreError::WrongKind.into());
    }
    read_fields(model.fields().collect(), source, most)
}

/// The same for fields that need not be a finished model's.
pub(crate) fn read_fields(fields: Vec<Field>, source: &Source, most: usize) -> Result<Vec<f32>> {
    let most_values = most.saturating_mul(fields.len());
    let wanted = Wanted { fields, ..Wanted::default() };
    let mut values = Vec::new();
    read_batches(&Input::Table(source.clone()), &wanted, |rows| {
        values.extend(rows.values);
        until(values.len() >= most_values)
    })?;
    values.truncate(most_values);
    if values.is_empty() {
        return Err(Error::data(format!("{} has a header but no rows", source.name())));
    }
    Ok(values)
}

/// The first `most` documents that can be read.
///
/// # Errors
/// If a table cannot be read or lacks the text column, or there is no document.
pub fn read_texts(model: &Model, inputs: &Inputs, most: usize) -> Result<Vec<Text>> {
    let wanted = Wanted { text_column: Some(text_column(model)?), ..Wanted::default() };
    let mut texts = Vec::new();
    read_batches(&Input::Documents(inputs.clone()), &wanted, |rows| {
        texts.extend(rows.texts);
        until(texts.len() >= most)
    })?;
    texts.truncate(most);
    if texts.is_empty() { Err(Error::data("there is no readable document")) } else { Ok(texts) }
}

/// Why a model gives neither reasons nor drift.
pub(crate) fn no_profile(model: &Model) -> Error {
    match model.field_count() {
        0 => Error::model("reasons and drift are for models of tables")
            .with_remedy(Remedy::SeeKeywords),
        _ => Error::from(ScoreError::NoProfile).with_remedy(Remedy::ImportWithTable),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::table::is_missing;
    use crate::{GroupBy, Table, TableOptions};

    const CSV: &str = "who,w,Sex,y\n17,2,f,Yes\n18,,m,\n,0.5,m,no\n17.0,1,f,no\n";

    fn read(csv: &str) -> (Vec<Rows>, Result<Reading>) {
        let wanted = Wanted {
            target: Some(("y", &["no".into(), "yes".into()])),
            weight: Some("w"),
            group: Some("who"),
            protected: &["sex".into()],
            ..Wanted::default()
        };
        let input = Input::Table(Source::memory("t", csv)).repeatable().unwrap();
        assert_eq!(["WHO", "x"].map(|name| input.has_column(name).unwrap()), [true, false]);
        let mut batches = Vec::new();
        let reading = read_batches(&input, &wanted, |rows| {
            batches.push(rows);
            until(false)
        });
        (batches, reading)
    }

    #[test]
    fn rows_without_a_label_are_left_out_and_customers_have_trainings_keys() {
        let (batches, reading) = read(CSV);
        assert_eq!(batches[0].labels, [1, 0, 0]);
        assert_eq!(batches[0].weights, [2.0, 0.5, 1.0]);
        let (name, words) = &reading.unwrap().protected[0];
        assert_eq!((name.as_str(), &words.codes[..]), ("Sex", &[1, 2, 1][..]));

        let options =
            TableOptions { group: GroupBy::Column("who".into()), ..TableOptions::new("y") };
        let keys = Table::read(&Source::memory("t", CSV), &options).unwrap().groups.unwrap().keys;
        assert_eq!(batches[0].customers, [keys[0], keys[2], keys[0]]);
    }

    #[test]
    fn the_rows_before_a_fault_are_handed_over() {
        let (batches, reading) = read(&CSV.replace("0.5", "-1"));
        assert_eq!(batches[0].labels, [1]);
        assert!(reading.err().unwrap().to_string().starts_with("t, line 4: \"-1\""));
    }

    #[test]
    fn the_readers_and_the_runtime_spell_a_missing_number_alike() {
        for cell in "|NA|n/a|#N/A|n.a.|<NA>|NaN|-nan|null|None|?|-|.|0|inf|nil|--".split('|') {
            let is_nan = scorelet_runtime::parse_number(cell).is_ok_and(f32::is_nan);
            assert_eq!(is_missing(cell), is_nan, "{cell}");
        }
    }
}
