//! Measures a model of documents.

use crate::error::{Error, Result};
use crate::metrics::Metrics;
use crate::samples::classify::{Classified, classify};
use crate::workflow::reading::{Input, Wanted, read_batches, text_column};
use rayon::prelude::*;
use scorelet_data::Inputs;
use scorelet_runtime::Model;
use std::ops::ControlFlow;

/// Classified documents with their true classes.
#[derive(Default)]
pub(super) struct Results {
    pub labelled: Vec<(u16, Classified)>,
    pub failures: Vec<String>,
}

impl Results {
    pub fn metrics(self, model: &Model) -> Metrics {
        let (labels, is_other): (Vec<u16>, Vec<bool>) =
            self.labelled.iter().map(|(label, found)| (*label, found.known.is_other)).unzip();
        let probabilities: Vec<f32> =
            self.labelled.into_iter().flat_map(|(_, found)| found.probabilities).collect();
        let (names, positive): (Vec<&str>, _) =
            (model.classes().collect(), model.about().positive.map(|class| class as usize));
        Metrics {
            failures: self.failures,
            ..Metrics::new(&probabilities, &labels, &names, [positive; 2], &is_other)
        }
    }
}

/// Measures a model on a table with its target column, or on a folder with a subfolder per class.
///
/// # Errors
/// If a table cannot be read or lacks a column, or a label is not one of the model's classes.
pub fn evaluate_documents(model: &Model, inputs: &Inputs) -> Result<Metrics> {
    let classes: Vec<String> = model.classes().map(String::from).collect();
    let wanted = Wanted {
        text_column: Some(text_column(model)?),
        target: Some((model.about().target, &classes)),
        ..Wanted::default()
    };
    let mut labelled = Vec::new();
    let reading = read_batches(&Input::Documents(inputs.clone()), &wanted, |rows| {
        let found: Result<Vec<_>> =
            rows.texts.par_iter().map(|text| classify(model, text)).collect();
        labelled.extend(rows.labels.into_iter().zip(found?));
        Ok(ControlFlow::Continue(()))
    })?;
    let results = Results { labelled, failures: reading.failures };
    if results.labelled.is_empty() {
        let help =
            "give a table with the target column, or a folder with a subfolder for each class";
        return Err(Error::data("there is no readable document with a label")
            .help(results.failures.first().map_or(help, String::as_str)));
    }
    Ok(results.metrics(model))
}
