//! Trains a Scorelet model on a table or on documents.
//!
//! Read a [`Table`], [`train`] on it, and score the file with `scorelet_runtime`, or through
//! [`predict`] and [`evaluate`]. For documents, read a [`Dataset`] and see [`train_documents`].
//!
//! ```
//! use scorelet_trainer::{Learner, Options, Source, Table, TableOptions, train};
//!
//! let mut csv = String::from("income,repaid\n");
//! for row in 0..200 {
//!     let income = 1_000 + 100 * (row % 40);
//!     csv += &format!("{income},{}\n", if income > 2_000 { "yes" } else { "no" });
//! }
//! let table = Table::read(&Source::memory("loans.csv", csv), &TableOptions::new("repaid"))?;
//! let learner = Learner::named("boost")?.with("leaves", "4")?;
//! let trained = train(&table, &Options { learner, ..Options::default() })?;
//! assert_eq!(trained.test.map(|metrics| metrics.accuracy), Some(1.0));
//! assert_eq!(scorelet_runtime::Model::open(&trained.file)?.class(1), Some("yes"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

// Each folder uses only those above it.
mod error;

mod numeric;

mod samples;

mod features;

mod engines;

mod policy;

mod learners;

mod selection;

mod checks;

mod workflow;

pub mod report;

pub use checks::calibration::CalibrationTest;
pub use checks::decisions::{Decided, Decisions};
pub use checks::drift::{Bin, Drift, Movement};
pub use checks::fairness::{Group, Groups};
pub use checks::metrics::{ClassMetrics, Metrics};
pub use checks::monotone::Direction;
pub use engines::Progress;
pub use error::{Error, ErrorKind, Remedy, Warning};
pub use learners::Candidate;
pub use numeric::confusion::Rates;
pub use numeric::ranking::Band;
pub use policy::{Cutoffs, Scorecard};
pub use samples::table::{ColumnType, Dataset, Documents, GroupBy, LeftOut, Table, TableOptions};
pub use scorelet_data::{
    DateOrder, DecimalMark, Error as ReadError, Format, Inputs, ReadOptions, Remedy as ReadRemedy,
    Source, Text,
};
pub use selection::Learner;
pub use selection::balance::Balance;
pub use selection::budget::Shrinking;
pub use selection::tuning::{Metric, Tuned, Tuning};
pub use workflow::compare::{Compared, compare, learners_to_compare};
pub use workflow::drift::DriftCounter;
pub use workflow::evaluate::{EvalOptions, evaluate, evaluate_documents, evaluate_input};
pub use workflow::export::c_header;
pub use workflow::inspect::{
    Description, FieldDescription, Keywords, Origin, ScorecardDescription, StageDescription,
    TextDescription, describe,
};
pub use workflow::predict::{PredictOptions, Predicted, predict, predict_documents, predict_input};
pub use workflow::reading::{Input, read_rows, read_texts, text_column};
pub use workflow::search::{Found, Hit, search};
pub use workflow::sign::{PrivateKey, PublicKey};
pub use workflow::timing::Timing;
pub use workflow::train::{
    Grouping, Options, Preparation, Screened, Special, Trained, train, train_documents,
};

/// Other tools' models: [`import`](foreign::import) reads LightGBM, XGBoost and ONNX, and
/// [`to_onnx`](foreign::to_onnx) writes ONNX.
pub mod foreign {
    pub use crate::workflow::export::to_onnx;
    pub use crate::workflow::import::{ImportOptions, Imported, import};
}
