//! Chooses a model's fields from the training rows, and turns the table into rows of them.

use super::are_zero_or_one;
use super::customers::{CustomerTally, are_enough};
use super::table::{Cells, Column, LeftOut, Table, Words};
use super::{Field, TrainingSet};
use crate::error::{Error, Remedy, Result};
use rayon::prelude::*;
use scorelet_graph::{Alias, Categories, Graph};
use scorelet_runtime::REFUSED_BITS;

/// The most categories that a field stores. Rarer ones are "other".
const MAX_CATEGORIES: usize = 1_000;
/// An error names this many of the columns that were left out.
const REASONS_SHOWN: usize = 10;
/// This many rows show whether most of a column is above 1.
const SIZES_TRIED: usize = 10_000;

/// The whole table as a model's rows, with fields chosen from the `training` rows alone. Also
/// returns the columns that got no field.
pub(crate) fn choose_fields(
    table: &Table,
    training: &[u32],
) -> Result<(TrainingSet, Vec<LeftOut>)> {
    let mut set = TrainingSet::of_targets(table);
    let mut left_out = table.left_out.clone();
    let mut columns = Vec::new();
    for column in &table.columns {
        match field_of(column, &set, training) {
            Ok(field) => {
                set.fields.push(field);
                columns.push(&column.cells);
            }
            Err(reason) => left_out.push(LeftOut { column: column.name.clone(), reason }),
        }
    }
    if columns.is_empty() {
        return Err(nothing_to_learn_from(table, &left_out));
    }
    set.values = values_by_row(&set.fields, &columns, set.labels.len())?;
    Ok((set, left_out))
}

fn nothing_to_learn_from(table: &Table, left_out: &[LeftOut]) -> Error {
    let reason = |left: &LeftOut| format!("{:?} is left out because {}", left.column, left.reason);
    let reasons: Vec<String> = left_out.iter().take(REASONS_SHOWN).map(reason).collect();
    let error = Error::data(format!("{} has no column to learn from", table.name));
    if reasons.is_empty() {
        return error;
    }
    error.help(reasons.join("; ")).with_remedy(Remedy::GiveColumnType)
}

/// A category field's value for text that is already tidy. The runtime refuses unknown text whose
/// accents might not be composed, but these are, so such text is "other".
pub(crate) fn category_value(field: &scorelet_runtime::Field, text: &str) -> f32 {
    let value = field.parse_category(text).filter(|value| value.to_bits() != REFUSED_BITS);
    value.unwrap_or(field.category_count().unwrap_or(0) as f32)
}

/// The runtime matches each spelling to its category, just as it will on a device.
fn values_by_row(fields: &[Field], columns: &[&Cells], rows: usize) -> Result<Vec<f32>> {
    let prefix = Graph::new(fields.iter().map(Field::to_stored).collect()).prefix();
    let pipeline = prefix.open()?;
    let category_of_code = |(index, cells): (usize, &&Cells)| match (cells, pipeline.field(index)) {
        (Cells::Words(words), Some(field)) => {
            words.spellings.iter().map(|text| category_value(&field, text)).collect()
        }
        _ => Vec::new(),
    };
    let categories: Vec<Vec<f32>> = columns.iter().enumerate().map(category_of_code).collect();
    let mut values = vec![0.0; rows * fields.len()];
    values.par_chunks_mut(fields.len()).enumerate().with_min_len(4096).for_each(|(row, values)| {
        for ((value, cells), categories) in values.iter_mut().zip(columns).zip(&categories) {
            *value = match cells {
                Cells::Numbers(numbers) => numbers[row],
                Cells::Words(words) => categories[words.codes[row] as usize],
            };
        }
    });
    Ok(values)
}

/// The field for a column, or why it gets none.
fn field_of(
    column: &Column,
    set: &TrainingSet,
    training: &[u32],
) -> std::result::Result<Field, &'static str> {
    let is_missing = |&row: &u32| match &column.cells {
        Cells::Numbers(numbers) => numbers[row as usize].is_nan(),
        Cells::Words(words) => words.codes[row as usize] == 0,
    };
    let missing_rows = training.iter().copied().filter(is_missing);
    let learns_missing = are_enough(missing_rows.clone().map(|row| set.group(row)));
    let mut field = Field { name: column.name.clone(), learns_missing, ..Field::default() };
    let is_kept_anyway = learns_missing || column.forced;
    match &column.cells {
        Cells::Numbers(numbers) => {
            let mut present =
                training.iter().map(|&row| numbers[row as usize]).filter(|x| !x.is_nan());
            let varies = present.next().is_some_and(|first| present.any(|value| value != first));
            if !varies && !is_kept_anyway {
                return Err("it has only one value, to 7 digits");
            }
            let values = training.iter().map(|&row| numbers[row as usize]);
            let sizes = values.clone().take(SIZES_TRIED).map(f32::abs).filter(|&size| size > 0.0);
            let above_one = sizes.clone().filter(|&size| size > 1.0).count();
            field.refuses_percentages = !column.has_percentages && 2 * above_one > sizes.count();
            field.has_truth_values = are_zero_or_one(values);
        }
        Cells::Words(words) => {
            let present_rows = training.len() - missing_rows.count();
            let (categories, stored_rows) = common_categories(words, set, training);
            if 2 * stored_rows < present_rows && !column.forced {
                return Err("most of its values are too rare to store");
            }
            let varies = categories.names.len() > 1 || stored_rows < present_rows;
            if !varies && !is_kept_anyway {
                return Err("it has only one value");
            }
            field.has_truth_values = categories.are_truth_values();
            field.categories = Some(categories);
        }
    }
    Ok(field)
}

/// The categories that enough customers share for them to be stored, and how many rows they cover.
fn common_categories(words: &Words, set: &TrainingSet, training: &[u32]) -> (Categories, usize) {
    let mut customers_of_code = vec![CustomerTally::default(); words.spellings.len()];
    for &row in training {
        customers_of_code[words.codes[row as usize] as usize].add(set.group(row));
    }
    let mut values = words.groups(training.iter().map(|&row| row as usize), str::to_lowercase);
    values.retain(|value| {
        let mut customers = CustomerTally::default();
        value.codes.iter().for_each(|&code| customers.merge(&customers_of_code[code]));
        customers.is_enough()
    });
    values.sort_by_key(|value| std::cmp::Reverse(value.rows));
    values.truncate(MAX_CATEGORIES);
    values.sort_by_key(|value| value.name.to_ascii_lowercase());

    let mut seen = Vec::new();
    for (value, index) in values.iter().zip(0..) {
        let spellings = value.codes.iter().map(|&code| words.spellings[code].clone());
        seen.extend(spellings.map(|spelling| Alias { spelling, index }));
    }
    let names = values.iter().map(|value| value.name.to_owned()).collect();
    (Categories::new(names, seen), values.iter().map(|value| value.rows).sum())
}
