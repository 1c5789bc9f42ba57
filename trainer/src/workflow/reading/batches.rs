//! Turns frames into rows, and gathers those into batches.

use super::{Rows, Wanted};
use crate::error::{Error, Result, quoted};
use crate::samples::table::{KnownClasses, customer_keys, is_missing, read_weights};
use crate::workflow::fields::FieldParser;
use scorelet_data::{Column, DocumentBatch, Error as DataError, Fault};
use std::ops::ControlFlow;

/// A batch is handed over once it has this many values, which is enough to score on all cores.
const BATCH_VALUES: usize = 1 << 20;
/// The same for the documents of a batch, and for the bytes of their text.
const BATCH_TEXTS: usize = 512;
const BATCH_TEXT_BYTES: usize = 1 << 24;

/// One frame's rows, up to its first faulty one.
#[derive(Default)]
pub(super) struct Part {
    pub rows: Rows,
    /// The protected columns, and the rows of them that were kept.
    pub protected: Vec<Column>,
    pub kept: Vec<usize>,
    pub failures: Vec<String>,
    pub error: Option<Error>,
}

/// Turns frames into parts, on any thread.
pub(super) struct Converter<'a> {
    wanted: &'a Wanted<'a>,
    parser: FieldParser<'a>,
    classes: KnownClasses<'a>,
}

impl<'a> Converter<'a> {
    pub fn new(wanted: &'a Wanted<'a>) -> Self {
        let classes = wanted.target.map_or(&[][..], |(_, classes)| classes);
        let classes = KnownClasses::new(classes.iter().map(String::as_str));
        Self { wanted, parser: FieldParser::new(&wanted.fields), classes }
    }

    pub fn convert(&self, mut batch: DocumentBatch) -> Part {
        let wanted = self.wanted;
        let mut part = Part::default();
        let mut is_kept = vec![true; batch.frame.rows()];
        // A document that cannot be read is named, and the rest go on.
        if wanted.text_column.is_some() {
            for fault in std::mem::take(&mut batch.frame.faults) {
                part.failures.push(batch.failure(&fault));
                is_kept[fault.row] = false;
            }
        }
        let DocumentBatch { mut frame, mut texts } = batch;
        let mut roles = frame.columns.split_off(wanted.fields.len()).into_iter();
        let mut role = |is_wanted: bool| if is_wanted { roles.next() } else { None };
        let mut faults = Vec::new();
        let labels = role(wanted.target.is_some())
            .map(|column| self.labels(&column, &mut is_kept, &mut faults));
        let (values, number_faults) = self.parser.parse(&frame.columns, frame.rows());
        let (weights, weight_faults) =
            role(wanted.weight.is_some()).as_ref().map(read_weights).unzip();
        let customers: Option<Vec<u64>> =
            role(wanted.group.is_some()).map(|column| customer_keys(&column).collect());
        part.protected = roles.collect();

        faults.extend(number_faults.into_iter().chain(weight_faults.unwrap_or_default()));
        faults.retain(|fault| is_kept[fault.row]);
        frame.add_faults(faults);
        let sound_rows = frame.faults.first().map_or(frame.rows(), |fault| fault.row);
        part.error = frame.checked().err().map(Error::from);
        part.kept = (0..sound_rows).filter(|&row| is_kept[row]).collect();

        let width = wanted.fields.len();
        for &row in &part.kept {
            part.rows.values.extend_from_slice(&values[row * width..][..width]);
            part.rows.texts.extend(texts.get_mut(row).map(std::mem::take));
            part.rows.labels.extend(labels.as_ref().map(|labels| labels[row]));
            part.rows.weights.extend(weights.as_ref().map(|weights| weights[row]));
            part.rows.customers.extend(customers.as_ref().map(|customers| customers[row]));
        }
        part
    }

    /// Each row's class. A row with no label is no longer kept, and an unknown label is a fault.
    fn labels(&self, column: &Column, is_kept: &mut [bool], faults: &mut Vec<Fault>) -> Vec<u16> {
        let mut classes = vec![0; column.len()];
        for row in 0..column.len() {
            let label = column.text(row);
            match self.classes.find(&label) {
                Some(class) => classes[row] = class,
                None if is_missing(&label) => is_kept[row] = false,
                None => {
                    let error = DataError::data(format!(
                        "the label {} in column {} is not one that the model knows",
                        quoted(&label),
                        quoted(&column.name)
                    ));
                    faults.push(Fault { row, error: error.help(self.classes.help()) });
                }
            }
        }
        classes
    }
}

/// Gathers parts into batches.
#[derive(Default)]
pub(super) struct Batcher {
    rows: Rows,
    count: usize,
    text_bytes: usize,
}

impl Batcher {
    pub fn add(&mut self, rows: Rows, count: usize) {
        self.count += count;
        self.text_bytes += rows.texts.iter().map(|text| text.body.len()).sum::<usize>();
        self.rows.values.extend(rows.values);
        self.rows.texts.extend(rows.texts);
        self.rows.labels.extend(rows.labels);
        self.rows.weights.extend(rows.weights);
        self.rows.customers.extend(rows.customers);
    }

    pub fn is_full(&self) -> bool {
        self.rows.values.len().max(self.count) >= BATCH_VALUES
            || self.rows.texts.len() >= BATCH_TEXTS
            || self.text_bytes >= BATCH_TEXT_BYTES
    }

    pub fn hand_over(
        &mut self,
        each: impl FnOnce(Rows) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let batch = std::mem::take(self);
        if batch.count > 0 { each(batch.rows) } else { Ok(ControlFlow::Continue(())) }
    }
}
