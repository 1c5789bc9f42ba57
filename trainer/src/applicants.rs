//! Reads a table as the rows of a model, finding its fields by name.

use crate::error::{Error, Result};
use crate::table::{Record, Records, Source, not_a_number};
use scorelet_runtime::{Field, Model};

/// A model's fields, each with its column in one table.
pub(crate) struct Applicants<'a> {
    pub fields: Vec<(Field<'a>, usize)>,
    header: Vec<String>,
}

impl<'a> Applicants<'a> {
    pub fn new(model: &Model<'a>, records: &Records) -> Result<Self> {
        let fields = model.fields().map(|field| Ok((field, records.column(field.name())?)));
        Ok(Self { fields: fields.collect::<Result<_>>()?, header: records.header.clone() })
    }

    /// Any column's cell as a number in the file's form, or why it is none. A gap is NaN.
    pub fn number(&self, record: &Record, column: usize) -> std::result::Result<f32, String> {
        let cell = record.cell(column);
        scorelet_runtime::parse_number(cell).map_err(|_| not_a_number(&self.header[column], cell))
    }

    /// Fills `row` from a record, or says which cell is wrong.
    pub fn parse(&self, record: &Record, row: &mut [f32]) -> std::result::Result<(), String> {
        for ((field, column), value) in self.fields.iter().zip(row) {
            let cell = record.raw_cell(*column);
            *value = field.parse(cell).map_err(|_| not_a_number(field.name(), cell))?;
        }
        Ok(())
    }

    pub fn append(&self, records: &Records, record: &Record, rows: &mut Vec<f32>) -> Result<()> {
        let start = rows.len();
        rows.resize(start + self.fields.len(), 0.0);
        let help = "write it plainly, as in 1234.5, or leave it empty";
        self.parse(record, &mut rows[start..])
            .map_err(|fault| records.at(record.line, fault).help(help))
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
        return Err(Error::new(format!("{} has a header but no rows", source.name())));
    }
    Ok(rows)
}
