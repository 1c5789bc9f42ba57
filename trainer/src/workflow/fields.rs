//! Turns a frame's columns into a model's rows.

use crate::samples::schema::category_value;
use crate::samples::table::{label_key, tidy};
use scorelet_data::{Column, Fault, Values};
use scorelet_runtime::{Field, Version};
use std::collections::HashMap;

/// Reads cells as the values of some fields.
pub(super) struct FieldParser<'a> {
    fields: Vec<Field<'a>>,
    /// `None` for each number field.
    categories: Vec<Option<Categories<'a>>>,
}

impl<'a> FieldParser<'a> {
    pub fn new(fields: &[Field<'a>]) -> Self {
        let categories = fields.iter().map(|&field| Categories::new(field)).collect();
        Self { fields: fields.into(), categories }
    }

    /// The values row by row, from columns that start with one for each field, and a fault for each
    /// cell that should be a number and is not.
    pub fn parse(&self, columns: &[Column], rows: usize) -> (Vec<f32>, Vec<Fault>) {
        let width = self.categories.len();
        let mut values = vec![0.0; rows * width];
        let mut faults = Vec::new();
        for (field, (categories, column)) in self.categories.iter().zip(columns).enumerate() {
            match (categories, &column.values) {
                (Some(categories), Values::Category { names, codes }) => {
                    let mut known = vec![None; names.len() + 1];
                    for (row, code) in codes.iter().enumerate() {
                        let value = &mut known[code.map_or(names.len(), |code| code as usize)];
                        values[row * width + field] =
                            *value.get_or_insert_with(|| categories.value(&column.text(row)));
                    }
                }
                (Some(categories), _) => {
                    for row in 0..rows {
                        values[row * width + field] = categories.value(&column.text(row));
                    }
                }
                (None, _) => column.numbers(
                    #[inline(always)]
                    |row, number| match number {
                        Ok(number) => values[row * width + field] = number as f32,
                        Err(misfit) => match self.fields[field].truth_value(&column.text(row)) {
                            Some(truth) => values[row * width + field] = truth.into(),
                            None => faults.push(column.misfit(row, misfit)),
                        },
                    },
                ),
            }
            if self.fields[field].refuses_percentages() && column.has_percentages() {
                faults.extend(percentages(column));
            }
        }
        (values, faults)
    }
}

/// A fault for each percentage in a field that was trained on numbers such as 45, and not 0.45.
fn percentages(column: &Column) -> impl Iterator<Item = Fault> {
    let fault = |row| {
        let Fault { error, .. } =
            column.fault(row, "is a percentage, but training had plain numbers above 1");
        Fault { row, error: error.help("write the column as it was in training") }
    };
    (0..column.len()).filter(|&row| column.text(row).contains('%')).map(fault)
}

/// Finds a field's category for a cell, however the file spells it.
struct Categories<'a> {
    field: Field<'a>,
    other: f32,
    /// The runtime's answers for the stored spellings, by hash. A collision only costs a search.
    answers: Vec<(&'a str, f32)>,
    /// In format version 1 the runtime does not match numerals, so they are found by [`label_key`].
    by_key: HashMap<String, f32>,
}

fn slot(text: &str, slots: usize) -> usize {
    let mix = |hash: u32, byte| (hash.rotate_left(5) ^ u32::from(byte)).wrapping_mul(0x9E37_79B9);
    ((u64::from(text.bytes().fold(0, mix)) * slots as u64) >> 32) as usize
}

impl<'a> Categories<'a> {
    fn new(field: Field<'a>) -> Option<Self> {
        let count = field.category_count()?;
        let other = count as f32;
        let slots = 16 * count + 1;
        let mut answers = vec![("", f32::NAN); slots];
        let mut by_key = HashMap::new();
        for name in (0..count).filter_map(|index| field.category(index)) {
            let value = field.parse_category(name)?;
            answers[slot(name, slots)] = (name, value);
            if field.version() == Version::One {
                by_key.entry(label_key(name)).and_modify(|shared| *shared = other).or_insert(value);
            }
        }
        Some(Self { field, other, answers, by_key })
    }

    fn value(&self, cell: &str) -> f32 {
        match self.answers[slot(cell, self.answers.len())] {
            (name, value) if name == cell => value,
            _ => match category_value(&self.field, &tidy(cell)) {
                value if value != self.other || self.by_key.is_empty() => value,
                other => self.by_key.get(&label_key(cell)).copied().unwrap_or(other),
            },
        }
    }
}
