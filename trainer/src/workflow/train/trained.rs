//! A model file, and how it came about.

use super::fitting::{Finished, Fitting};
use super::preparation::{Prepared, Screened};
use super::testing::TestRows;
use super::{Grouping, Options, Run};
use crate::checks::audit;
use crate::checks::metrics::Metrics;
use crate::error::{ErrorKind, Result, Warning, counted, quoted};
use crate::learners::Candidate;
use crate::policy::SCORED_ROWS;
use crate::samples::Holdout;
use crate::samples::table::LeftOut;
use crate::selection::budget::Shrinking;
use crate::selection::tuning::Tuned;
use crate::workflow::notes::notes_by_row;
use scorelet_data::Text;
use scorelet_runtime::{Field, Model, Notes};
use serde::Serialize;

/// How many training documents are kept to time a model on.
const TIMED_DOCUMENTS: usize = 1_000;

/// A model file, and how it came about.
#[derive(Debug, Default, Serialize)]
pub struct Trained {
    /// The file's bytes.
    #[serde(skip)]
    pub file: Vec<u8>,
    /// The model in a few words.
    pub summary: String,
    /// The rows that it was fitted on.
    pub training_rows: usize,
    /// How long tuning, fitting and writing it took, without reading or testing.
    pub seconds: f64,
    /// Which rows were kept together, unless each was on its own.
    pub grouping: Option<Grouping>,
    /// The columns that it cannot use.
    pub left_out: Vec<LeftOut>,
    /// Those that screening dropped.
    pub screened: Vec<Screened>,
    /// What the user should know about the data and the fit.
    pub warnings: Vec<Warning>,
    /// What `auto` compared.
    pub comparison: Vec<Candidate>,
    /// What tuning found.
    pub tuned: Option<Tuned>,
    /// What the size limit did, if the model had to shrink.
    pub shrinking: Option<Shrinking>,
    /// The map that calibration kept, if one helped.
    pub calibration: Option<&'static str>,
    /// The share of the test rows, or else of the training rows, with a field unlike training's.
    pub unusual_share: f64,
    /// The runtime's results on the held-out rows or the test table, from these very bytes.
    pub test: Option<Metrics>,
    /// Some of the training rows, as the model takes them, to time it on.
    #[serde(skip)]
    pub rows: Vec<f32>,
    /// The same of a model of documents.
    #[serde(skip)]
    pub texts: Vec<Text>,
}

impl Trained {
    /// Each column that was left out or screened out, with the reason.
    pub fn unused(&self) -> impl Iterator<Item = (&str, &str)> {
        let left_out = self.left_out.iter().map(|left| (left.column.as_str(), left.reason));
        left_out.chain(
            self.screened
                .iter()
                .map(|screened| (screened.column.as_str(), screened.reason.as_str())),
        )
    }

    /// What is known before anything is fitted.
    pub(super) fn of_data(
        run: &Run,
        prepared: &Prepared,
        holdout: Holdout,
        test: &TestRows,
    ) -> Self {
        let sample = prepared.sample();
        let has_test = !holdout.test.is_empty() || test.is_other_input();
        Self {
            training_rows: sample.len(),
            grouping: run
                .table
                .groups
                .as_ref()
                .map(|groups| Grouping::new(groups, test.shared_groups.filter(|_| has_test))),
            left_out: prepared.left_out.clone(),
            screened: prepared.screened.clone(),
            warnings: [run.table.warnings.clone(), holdout.warnings, test.warnings.clone()]
                .concat(),
            rows: sample.thinned(SCORED_ROWS).values(),
            texts: sample.thinned(TIMED_DOCUMENTS).documents(),
            ..Self::default()
        }
    }

    pub(super) fn add_fit(&mut self, finished: Finished) {
        self.file = finished.file;
        self.summary = finished.summary;
        self.comparison = finished.comparison;
        self.shrinking = finished.shrinking;
        self.calibration = finished.calibration;
        self.warnings.extend(finished.warnings);
    }

    /// Tests the file, and fits and tests any challenger.
    pub(super) fn add_test(&mut self, test: &TestRows, challenger: Option<Fitting>) -> Result<()> {
        let model = Model::open(&self.file)?;
        let Some((scored, reading)) = test.score(&model)? else {
            if !model.is_text() {
                let fields: Vec<Field> = model.fields().collect();
                self.unusual_share = noted_share(&notes_by_row(&fields, &self.rows).0);
            }
            return Ok(());
        };
        self.unusual_share = noted_share(&scored.notes);
        let challenger = match challenger.map(|fitting| test_challenger(&fitting, test)) {
            Some(Err(error)) if error.kind() == ErrorKind::Cancelled => return Err(error),
            // A report can do without a challenger that cannot be fitted.
            tested => tested.and_then(Result::ok).flatten(),
        };
        let metrics = scored.metrics(reading);
        self.warnings.extend(audit::suspiciously_good(&model, metrics.auc));
        self.test = Some(Metrics { challenger: challenger.map(Box::new), ..metrics });
        Ok(())
    }

    /// `counts` gives each class's training rows.
    pub(super) fn warn_of_untested(&mut self, options: &Options, counts: &[usize]) {
        if self.test.is_none() && options.holdout > 0.0 {
            self.warnings.push(Warning::new(
                "there are too few rows to hold any out, so the model is untested",
            ));
        }
        for (class, &rows) in self.test.iter().flat_map(|test| &test.classes).zip(counts) {
            let label = quoted(&class.label);
            let message = match (class.rows, rows) {
                (0, _) => format!(
                    "class {label} is untested: it has {} for training and none to test on",
                    counted(rows, "row")
                ),
                (_, 0) => format!("class {label} has no training row, so it is never predicted"),
                _ => continue,
            };
            self.warnings.push(Warning::new(message));
        }
    }
}

fn noted_share(rows: &[Notes]) -> f64 {
    rows.iter().filter(|notes| notes.any()).count() as f64 / rows.len().max(1) as f64
}

fn test_challenger(fitting: &Fitting, test: &TestRows) -> Result<Option<Metrics>> {
    let file = fitting.fit()?.file;
    Ok(test.score(&Model::open(&file)?)?.map(|(scored, reading)| scored.metrics(reading)))
}
