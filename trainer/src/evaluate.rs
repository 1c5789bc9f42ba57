//! Scores labelled rows and measures the result.

use crate::applicants::Applicants;
use crate::error::{Error, Result, listed, quoted};
use crate::metrics::Metrics;
use crate::table::{Record, Records, Source, is_gap, label_key};
use rayon::prelude::*;
use scorelet_runtime::{Model, Notes};
use std::collections::{BTreeMap, HashMap};

/// The probabilities of some rows, scored on all cores.
pub(crate) fn score(model: &Model, rows: &[f32]) -> Result<Vec<f32>> {
    const CHUNK: usize = 1024;
    let (fields, classes) = (model.field_count(), model.class_count());
    let mut probabilities = vec![0.0; rows.len() / fields * classes];
    let chunks = rows.par_chunks(CHUNK * fields).zip(probabilities.par_chunks_mut(CHUNK * classes));
    let workspace = || vec![0; model.batch_workspace_bytes()];
    chunks.try_for_each_init(workspace, |workspace, (rows, output)| {
        model.score_batch(rows, fields, workspace, output)
    })?;
    Ok(probabilities)
}

/// A model's results on labelled rows, gathered a part at a time.
#[derive(Default)]
pub(crate) struct Tally {
    pub labels: Vec<u16>,
    probabilities: Vec<f32>,
    noted: BTreeMap<String, usize>,
}

impl Tally {
    pub fn score(&mut self, model: &Model, rows: &[f32]) -> Result<()> {
        self.probabilities.extend(score(model, rows)?);
        for field in model.fields() {
            let values = rows.iter().skip(field.index()).step_by(model.field_count());
            let count = values.filter(|&&value| field.notes(value) != Notes::default()).count();
            if count > 0 {
                *self.noted.entry(field.name().to_owned()).or_default() += count;
            }
        }
        Ok(())
    }

    pub fn metrics(self, model: &Model) -> Metrics {
        let (names, positive): (Vec<&str>, _) = (model.classes().collect(), model.about().positive);
        Metrics {
            noted: self.noted,
            ..Metrics::new(
                &self.probabilities,
                &self.labels,
                &names,
                positive.map(|class| class as usize),
            )
        }
    }
}

/// Scores a table that has the model's target column, and measures the result. Rows with no label
/// are left out.
///
/// # Errors
/// If the table cannot be read or lacks a column, a row is faulty, or a label is not one of the
/// model's classes.
pub fn evaluate(model: &Model, source: &Source) -> Result<Metrics> {
    let mut records = Records::open(source)?;
    let (applicants, target) =
        (Applicants::new(model, &records)?, records.column(model.about().target)?);
    let classes: HashMap<String, u16> = model.classes().map(label_key).zip(0..).collect();
    let (mut record, mut rows) = (Record::default(), Vec::new());
    let mut tally = Tally::default();
    while records.read_sound(&mut record)? {
        let label = record.cell(target);
        match classes.get(&label_key(label)) {
            Some(&class) => tally.labels.push(class),
            None if is_gap(label) => continue,
            None => {
                let known = listed(model.classes().collect::<Vec<_>>().into_iter());
                let message = format!(
                    "the label {} in column {} is not one that the model knows",
                    quoted(label),
                    quoted(&records.header[target])
                );
                return Err(records
                    .at(record.line, message)
                    .help(format!("its classes are {known}")));
            }
        }
        applicants.append(&records, &record, &mut rows)?;
        if rows.len() >= 1 << 20 {
            tally.score(model, &std::mem::take(&mut rows))?;
        }
    }
    tally.score(model, &rows)?;
    if tally.labels.is_empty() {
        return Err(Error::new(format!("{} has no row with a label", source.name())));
    }
    Ok(tally.metrics(model))
}
