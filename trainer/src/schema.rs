//! Chooses a model's fields from the training rows, and turns the table into rows of them.

use crate::draft::Draft;
use crate::error::{Error, Result};
use crate::sample::Data;
use crate::samples::table::{Cells, Column, LeftOut, Table, Words};
use rayon::prelude::*;
use scorelet_runtime::Pipeline;

/// Nothing that the file stores stands for fewer rows than this.
pub(crate) const MIN_ROWS: usize = crate::samples::MIN_CUSTOMERS;
/// The most categories that a field stores. Rarer ones are "other".
const MAX_CATEGORIES: usize = 1_000;

/// One input of a model.
#[derive(Clone, Default)]
pub(crate) struct Field {
    pub name: String,
    /// Whether the model learns what a gap means.
    pub expects_gaps: bool,
    /// `None` for a number.
    pub categories: Option<Categories>,
    /// The sign of how the second class's logit may move as the value rises, or 0 if it is free.
    pub rise: f32,
    /// Each category's place in its order, from 0 to 1, if it has one.
    pub ranks: Option<Vec<f32>>,
    pub fill: Fill,
}

/// What a gap stands for.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Fill {
    /// Whatever the model learns, if training saw enough gaps, and else the typical value.
    #[default]
    Learned,
    /// About the median, or the mode.
    Typical,
    Mean(f32),
}

/// Both lists are in the order that the runtime searches.
#[derive(Clone)]
pub(crate) struct Categories {
    pub names: Vec<String>,
    pub aliases: Vec<(String, u32)>,
}

/// The whole table as a model's rows, with fields chosen from `training` alone.
pub(crate) fn rows(table: &Table, training: &[u32]) -> Result<(Data, Vec<LeftOut>)> {
    let mut left_out = table.left_out.clone();
    let (mut fields, mut columns) = (Vec::new(), Vec::new());
    for column in &table.columns {
        match field(column, training) {
            Ok(field) => {
                fields.push(field);
                columns.push(&column.cells);
            }
            Err(reason) => left_out.push(LeftOut { column: column.name.clone(), reason }),
        }
    }
    if fields.is_empty() {
        let reasons: Vec<_> = left_out
            .iter()
            .take(10)
            .map(|left| format!("{:?} is left out because {}; ", left.column, left.reason))
            .collect();
        let help = format!("{}--type COL=number or COL=category keeps a column", reasons.concat());
        return Err(Error::data(format!("{} has no column to learn from", table.name)).help(help));
    }

    let file = Draft::of_fields(&fields).into_pipeline();
    let pipeline = Pipeline::open(&file)?;
    let index_of_code = |(index, cells): (usize, &&Cells)| match (cells, pipeline.field(index)) {
        (Cells::Words(words), Some(field)) => {
            words.spellings.iter().filter_map(|text| field.parse_category(text)).collect()
        }
        _ => Vec::new(),
    };
    let indices: Vec<Vec<f32>> = columns.iter().enumerate().map(index_of_code).collect();
    let mut values = vec![0.0; table.labels.of_row.len() * fields.len()];
    values.par_chunks_mut(fields.len()).enumerate().with_min_len(4096).for_each(|(row, values)| {
        for ((value, cells), indices) in values.iter_mut().zip(&columns).zip(&indices) {
            *value = match cells {
                Cells::Numbers(numbers) => numbers[row],
                Cells::Words(words) => indices[words.codes[row] as usize],
            };
        }
    });
    let labels = table.labels.of_row.iter().map(|label| label.unwrap_or(0)).collect();
    Ok((
        Data { fields, values, labels, classes: table.labels.classes.len(), parents: Vec::new() },
        left_out,
    ))
}

/// The field for a column, or why it gets none.
fn field(column: &Column, training: &[u32]) -> std::result::Result<Field, &'static str> {
    let rows = training.iter().map(|&row| row as usize);
    let (gaps, varies, categories) = match &column.cells {
        Cells::Numbers(numbers) => {
            let mut present = rows.clone().map(|row| numbers[row]).filter(|value| !value.is_nan());
            let varies = present.next().is_some_and(|first| present.any(|value| value != first));
            (rows.filter(|&row| numbers[row].is_nan()).take(MIN_ROWS).count(), varies, None)
        }
        Cells::Words(words) => {
            let gaps = rows.clone().filter(|&row| words.codes[row] == 0).count();
            let (categories, stored) = categories(words, rows);
            if 2 * stored < training.len() - gaps && !column.forced {
                return Err("most of its values are too rare to store");
            }
            (gaps, categories.names.len() > 1 || stored + gaps < training.len(), Some(categories))
        }
    };
    let expects_gaps = gaps >= MIN_ROWS;
    if !(varies || expects_gaps || column.forced) {
        return Err(if categories.is_some() {
            "it has only one value"
        } else {
            "it has only one value, to 7 digits"
        });
    }
    Ok(Field { name: column.name.clone(), expects_gaps, categories, ..Field::default() })
}

/// The categories that are common enough to store, and how many rows they cover.
fn categories(words: &Words, rows: impl Iterator<Item = usize>) -> (Categories, usize) {
    let mut groups = words.groups(rows, str::to_lowercase);
    groups.retain(|group| group.rows >= MIN_ROWS);
    groups.sort_by_key(|group| std::cmp::Reverse(group.rows));
    groups.truncate(MAX_CATEGORIES);
    groups.sort_by_key(|group| group.name.to_ascii_lowercase());
    let mut aliases = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        let seen = group.codes.iter().map(|&code| words.spellings[code].clone());
        let spellings = seen.chain([group.name.to_lowercase(), group.name.to_uppercase()]);
        let others = spellings.filter(|spelling| !spelling.eq_ignore_ascii_case(group.name));
        aliases.extend(others.map(|spelling| (spelling.to_ascii_lowercase(), index as u32)));
    }
    aliases.sort();
    aliases.dedup_by(|a, b| a.0 == b.0);
    let names = groups.iter().map(|group| group.name.to_owned()).collect();
    (Categories { names, aliases }, groups.iter().map(|group| group.rows).sum())
}
