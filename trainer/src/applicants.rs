//! Reads a table as the rows of a model, finding its fields by name.

use crate::error::{Error, Result};
use crate::table::{Decimals, Record, Records, Source, label_key, tidy};
use scorelet_runtime::{Field, Model, ScoreError};
use std::collections::HashMap;

/// A model's fields, each with its column in one table.
pub(crate) struct Applicants<'a> {
    pub fields: Vec<(Field<'a>, usize)>,
    /// `None` for each number field.
    categories: Vec<Option<Box<Categories<'a>>>>,
    decimals: Decimals,
}

impl<'a> Applicants<'a> {
    pub fn new(model: &Model<'a>, records: &Records) -> Result<Self> {
        if model.is_text() {
            return Err(ScoreError::WrongKind.into());
        }
        let fields = model.fields().map(|field| Ok((field, records.column(field.name())?)));
        Ok(Self {
            fields: fields.collect::<Result<_>>()?,
            categories: model.fields().map(|field| Categories::new(field).map(Box::new)).collect(),
            decimals: records.decimals.clone(),
        })
    }

    /// Any column's cell as a number in the file's form, or why it is none. A gap is NaN.
    #[inline(always)]
    pub fn number(&self, record: &Record, column: usize) -> std::result::Result<f32, String> {
        self.decimals.number(record, column)
    }

    /// Fills `row` from a record, or says which cell is wrong.
    pub fn parse(&self, record: &Record, row: &mut [f32]) -> std::result::Result<(), String> {
        for (((_, column), categories), value) in self.fields.iter().zip(&self.categories).zip(row)
        {
            *value = match categories {
                Some(categories) => categories.value(record.cell(*column)),
                None => self.number(record, *column)?,
            };
        }
        Ok(())
    }

    pub fn append(&self, records: &Records, record: &Record, rows: &mut Vec<f32>) -> Result<()> {
        let start = rows.len();
        rows.resize(start + self.fields.len(), 0.0);
        self.parse(record, &mut rows[start..]).map_err(|fault| records.at(record.line, fault))
    }
}

/// Finds a field's category for a cell, however the file spells it.
struct Categories<'a> {
    field: Field<'a>,
    other: f32,
    /// The runtime's answers for the stored spellings, by hash. A collision only costs a search.
    answers: Vec<(&'a str, f32)>,
    /// Categories by [`label_key`], since a spreadsheet turns `01` and `1.0` into `1`.
    by_key: HashMap<String, f32>,
}

fn slot(text: &str, slots: usize) -> usize {
    let mix = |hash: u32, byte| (hash.rotate_left(5) ^ u32::from(byte)).wrapping_mul(0x9E37_79B9);
    ((u64::from(text.bytes().fold(0, mix)) * slots as u64) >> 32) as usize
}

impl<'a> Categories<'a> {
    fn new(field: Field<'a>) -> Option<Self> {
        let count = field.category_count()?;
        let (other, slots) = (count as f32, 16 * count + 1);
        let (mut answers, mut by_key) = (vec![("", f32::NAN); slots], HashMap::new());
        for name in (0..count).filter_map(|index| field.category(index)) {
            let value = field.parse_category(name)?;
            answers[slot(name, slots)] = (name, value);
            by_key.entry(label_key(name)).and_modify(|shared| *shared = other).or_insert(value);
        }
        Some(Self { field, other, answers, by_key })
    }

    fn value(&self, cell: &str) -> f32 {
        match self.answers[slot(cell, self.answers.len())] {
            (name, value) if name == cell => value,
            _ => (self.field.parse_category(&tidy(cell)).filter(|&value| value != self.other))
                .or_else(|| self.by_key.get(&label_key(cell)).copied())
                .unwrap_or(self.other),
        }
    }
}

/// Up to `most` rows of a table, one after another, as [`Model::score_batch`] takes them.
///
/// # Errors
/// If the table cannot be read, lacks a field or has no rows, or a row is faulty.
pub fn read_rows(model: &Model, source: &Source, most: usize) -> Result<Vec<f32>> {
    let mut records = Records::open(source)?;
    let applicants = Applicants::new(model, &records)?;
    let (mut record, mut rows) = (Record::default(), Vec::new());
    while rows.len() / model.field_count() < most && records.read_sound(&mut record)? {
        applicants.append(&records, &record, &mut rows)?;
    }
    if rows.is_empty() {
        return Err(Error::data(format!("{} has a header but no rows", source.name())));
    }
    Ok(rows)
}
