//! The lines of results for some records.

use crate::applicants::Applicants;
use crate::error::{Result, quoted};
use crate::evaluate::score;
use crate::output::{Cell, Format};
use crate::predict::Predicted;
use crate::table::{Record, Records};
use scorelet_runtime::{Model, most_likely};

/// What [`predict`](crate::predict) writes.
#[derive(Clone, Debug, Default)]
pub struct PredictOptions {
    /// Columns to copy to the output.
    pub keep: Vec<String>,
    /// How many reasons to give for each row.
    pub reasons: usize,
    /// CSV or JSON.
    pub format: Format,
}

pub(crate) struct Predictor<'a> {
    model: &'a Model<'a>,
    applicants: Applicants<'a>,
    labels: Vec<&'a str>,
    kept: Vec<usize>,
    /// The output's columns.
    pub names: Vec<String>,
    format: Format,
    source: String,
}

impl<'a> Predictor<'a> {
    pub fn new(model: &'a Model<'a>, records: &Records, options: &PredictOptions) -> Result<Self> {
        let kept: Vec<usize> =
            options.keep.iter().map(|name| records.column(name)).collect::<Result<_>>()?;
        let results = std::iter::once("prediction".into())
            .chain(model.classes().map(|label| format!("p_{label}")))
            .chain(["notes".into()]);
        let mut names: Vec<String> = results.collect();
        for &column in kept.iter().rev() {
            // An input column named like a result must not hide it.
            let mut name = records.header[column].clone();
            while names.contains(&name) {
                name.insert_str(0, "input_");
            }
            names.insert(0, name);
        }
        let applicants = Applicants::new(model, records)?;
        Ok(Self {
            model,
            applicants,
            labels: model.classes().collect(),
            kept,
            names,
            format: options.format,
            source: records.name().to_owned(),
        })
    }

    fn notes(&self, record: &Record, row: &[f32]) -> String {
        let mut notes = Vec::new();
        for ((field, column), &value) in self.applicants.fields.iter().zip(row) {
            let found = field.notes(value);
            if found.unexpected_gap {
                notes.push(format!("{}: unexpected gap", field.name()));
            } else if found.unknown_category {
                notes.push(format!(
                    "{}: unknown category {}",
                    field.name(),
                    quoted(record.cell(*column))
                ));
            }
        }
        notes.join("; ")
    }

    /// The output for some records.
    pub fn lines(&self, records: &[Record]) -> Result<(Vec<u8>, Predicted)> {
        let width = self.model.field_count();
        let mut rows = vec![0.0; records.len() * width];
        let parse = |(record, row): (&Record, &mut [f32])| {
            record.fault.clone().or_else(|| self.applicants.parse(record, row).err())
        };
        let faults: Vec<Option<String>> =
            records.iter().zip(rows.chunks_exact_mut(width)).map(parse).collect();
        let probabilities = score(self.model, &rows)?;

        let (mut summary, mut text) =
            (Predicted { rows: records.len(), ..Predicted::default() }, Vec::new());
        let scored = rows.chunks_exact(width).zip(probabilities.chunks_exact(self.labels.len()));
        for ((record, fault), (row, probabilities)) in records.iter().zip(faults).zip(scored) {
            let notes = fault.as_ref().map_or_else(
                || self.notes(record, row),
                |fault| format!("line {}: {fault}", record.line),
            );
            let scored = |cell| if fault.is_some() { Cell::Empty } else { cell };
            let kept = self.kept.iter().map(|&column| Cell::Text(record.raw_cell(column)));
            let prediction = Cell::Text(self.labels[most_likely(probabilities)]);
            let results = std::iter::once(prediction)
                .chain(probabilities.iter().copied().map(Cell::Number))
                .map(scored);
            self.format.write_row(
                &self.names,
                kept.chain(results).chain([Cell::Text(&notes)]),
                &mut text,
            );
            summary.noted += usize::from(fault.is_none() && !notes.is_empty());
            if fault.is_some() {
                summary.failed += 1;
                summary.first_failure.get_or_insert_with(|| format!("{}, {notes}", self.source));
            }
        }
        Ok((text, summary))
    }
}
