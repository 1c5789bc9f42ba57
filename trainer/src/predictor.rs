//! The lines of results for some records.

use crate::applicants::Applicants;
use crate::decisions::drift::no_profile;
use crate::error::{Error, Result, quoted};
use crate::evaluate::score;
use crate::output::{Cell, Format};
use crate::predict::Predicted;
use crate::table::{Record, Records};
use scorelet_runtime::{Decision, Model, Policy, most_likely, points, reasons};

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
    policy: Option<Policy>,
    reasons: usize,
}

const MAX_REASONS: usize = 1_000;

/// The output's columns, after those `kept`.
pub(crate) fn column_names(model: &Model, kept: Vec<String>, reasons: usize) -> Vec<String> {
    let mut names: Vec<String> = ["prediction".into()]
        .into_iter()
        .chain(model.classes().map(|label| format!("p_{label}")))
        .collect();
    names.extend(model.policy().map(|_| "points".into()));
    names.extend(
        model.policy().filter(|policy| !policy.refer_from.is_nan()).map(|_| "decision".into()),
    );
    names.extend(
        (1..=reasons)
            .flat_map(|rank| [format!("reason_{rank}"), format!("reason_{rank}_cost")])
            .chain(["notes".into()]),
    );
    for mut name in kept.into_iter().rev() {
        // An input column named like a result must not hide it.
        while names.contains(&name) {
            name.insert_str(0, "input_");
        }
        names.insert(0, name);
    }
    names
}

impl<'a> Predictor<'a> {
    pub fn new(model: &'a Model<'a>, records: &Records, options: &PredictOptions) -> Result<Self> {
        let kept: Vec<usize> =
            options.keep.iter().map(|name| records.column(name)).collect::<Result<_>>()?;
        if options.reasons > MAX_REASONS {
            return Err(Error::data(format!("a row gets at most {MAX_REASONS} reasons")));
        } else if options.reasons > 0 && model.reason_orders() == 0 {
            return Err(no_profile(model));
        }
        let names = column_names(
            model,
            kept.iter().map(|&column| records.header[column].clone()).collect(),
            options.reasons,
        );
        let applicants = Applicants::new(model, records)?;
        Ok(Self {
            model,
            applicants,
            labels: model.classes().collect(),
            kept,
            names,
            policy: model.policy(),
            reasons: options.reasons,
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
            } else if found.out_of_range {
                notes.push(format!("{}: far out of range", field.name()));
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
        let (mut workspace, mut costs) = (
            vec![0; usize::from(self.reasons > 0) * self.model.batch_workspace_bytes()],
            vec![0.0; width],
        );
        let mut results = Vec::new();
        let scored = rows.chunks_exact(width).zip(probabilities.chunks_exact(self.labels.len()));
        for ((record, fault), (row, probabilities)) in records.iter().zip(faults).zip(scored) {
            let notes = fault.as_ref().map_or_else(
                || self.notes(record, row),
                |fault| format!("line {}: {fault}", record.line),
            );
            results.clear();
            if fault.is_none() {
                results.push(Cell::Text(self.labels[most_likely(probabilities)]));
                results.extend(probabilities.iter().copied().map(Cell::Number));
                if let Some(policy) = &self.policy {
                    results.push(Cell::Number(points(policy, probabilities)));
                    results.extend(
                        Decision::of(policy, probabilities, !notes.is_empty())
                            .map(|decision| Cell::Text(decision.name())),
                    );
                }
                if self.reasons > 0 {
                    self.model.explain(row, probabilities, &mut workspace, &mut costs)?;
                    let cells = |field: usize| {
                        [
                            Cell::Text(self.applicants.fields[field].0.name()),
                            Cell::Number(costs[field]),
                        ]
                    };
                    results.extend(reasons(&costs).take(self.reasons).flat_map(cells));
                }
            }
            results.resize(self.names.len() - self.kept.len() - 1, Cell::Empty);
            let kept = self.kept.iter().map(|&column| Cell::Text(record.raw_cell(column)));
            self.format.write_row(
                &self.names,
                kept.chain(results.iter().copied()).chain([Cell::Text(&notes)]),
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
