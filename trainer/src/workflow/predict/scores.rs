//! A batch's probabilities and notes.

use crate::error::{Result, quoted};
use crate::samples::classify::classify;
use crate::workflow::fields::FieldParser;
use crate::workflow::notes::notes_by_row;
use scorelet_data::{DocumentBatch, Fault, Frame, Strings, tidy};
use scorelet_runtime::{Field, Model, Notes};

/// What became of one row.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    /// It was scored, and these are the notes of all its fields.
    Scored(Notes),
    /// It is a document with too few known terms to get a class.
    Other,
    Failed,
}

/// The results of some rows. A row with no prediction has values and probabilities that mean nothing.
#[derive(Default)]
pub(super) struct Scores {
    /// The fields, row by row.
    pub values: Vec<f32>,
    /// Each class's probability, row by row.
    pub probabilities: Vec<f32>,
    pub outcomes: Vec<Outcome>,
    pub notes: Strings,
}

impl Scores {
    fn push(&mut self, outcome: Outcome, note: &str) {
        self.outcomes.push(outcome);
        self.notes.push(note);
    }
}

pub(super) struct Scorer<'a> {
    model: &'a Model<'a>,
    fields: Vec<Field<'a>>,
    parser: FieldParser<'a>,
}

impl<'a> Scorer<'a> {
    pub fn new(model: &'a Model<'a>) -> Self {
        let fields: Vec<Field> = model.fields().collect();
        Self { model, parser: FieldParser::new(&fields), fields }
    }

    /// Scores a batch whose columns start with the fields, and adds any faulty cell to its faults.
    pub fn score(&self, batch: &mut DocumentBatch) -> Result<Scores> {
        if self.model.is_text() {
            self.score_documents(batch)
        } else {
            self.score_rows(&mut batch.frame)
        }
    }

    fn score_rows(&self, frame: &mut Frame) -> Result<Scores> {
        let width = self.fields.len();
        let (values, faults) = self.parser.parse(&frame.columns, frame.rows());
        frame.add_faults(faults);
        let mut scores = Scores::default();
        scores.probabilities.resize(frame.rows() * self.model.class_count(), 0.0);
        let mut workspace = vec![0; self.model.batch_workspace_bytes()];
        self.model.score_batch(&values, width, &mut workspace, &mut scores.probabilities)?;

        let (notes, _) = notes_by_row(&self.fields, &values);
        for (row, values) in values.chunks_exact(width).enumerate() {
            match frame.fault(row) {
                Some(fault) => scores.push(Outcome::Failed, &failure_note(frame, fault)),
                None if notes[row].any() => {
                    scores.push(Outcome::Scored(notes[row]), &self.notes(frame, row, values))
                }
                None => scores.push(Outcome::Scored(notes[row]), ""),
            }
        }
        Ok(Scores { values, ..scores })
    }

    /// What is unusual about each of a row's `values`.
    fn notes(&self, frame: &Frame, row: usize, values: &[f32]) -> String {
        let mut notes = Vec::new();
        for ((field, column), &value) in self.fields.iter().zip(&frame.columns).zip(values) {
            let found = field.notes(value);
            let name = field.name();
            if found.unexpected_gap && !value.is_nan() {
                notes.push(format!("{name}: unexpected special code"));
            } else if found.unexpected_gap {
                notes.push(format!("{name}: unexpected gap"));
            } else if found.unknown_category {
                let cell = quoted(&tidy(&column.text(row)));
                notes.push(format!("{name}: unknown category {cell}"));
            } else if found.out_of_range {
                notes.push(format!("{name}: far out of range"));
            }
        }
        notes.join("; ")
    }

    fn score_documents(&self, batch: &DocumentBatch) -> Result<Scores> {
        let mut scores = Scores::default();
        for (row, text) in batch.texts.iter().enumerate() {
            let classified = classify(self.model, text)?;
            let known = classified.known;
            scores.probabilities.extend(classified.probabilities);
            match batch.frame.fault(row) {
                Some(fault) => scores.push(Outcome::Failed, &fault.error.message),
                None if known.is_other => {
                    let note = format!(
                        "other: too few known terms ({}, from {:.0}% of the words)",
                        known.terms,
                        100.0 * known.share
                    );
                    scores.push(Outcome::Other, &note);
                }
                None => scores.push(Outcome::Scored(Notes::default()), ""),
            }
        }
        Ok(scores)
    }
}

fn failure_note(frame: &Frame, fault: &Fault) -> String {
    let place = frame.line(fault.row).map_or(String::new(), |line| format!("line {line}: "));
    place + &fault.error.message
}
