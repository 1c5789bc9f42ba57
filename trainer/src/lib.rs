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

mod blending;
mod budget;
mod completion;
mod decisions;
mod distribution;
mod documents;
mod draft;
mod encoding;
mod error;
mod evaluate;
mod finish;
mod learners;
mod linear;
mod loss;
mod metrics;
mod neural;
#[allow(dead_code, unused_imports)]
mod numeric;
mod options;
mod policy;
mod protocol;
mod ranking;
pub mod report;
mod sample;
mod samples;
mod schema;
mod settings;
mod train;
mod trees;
mod validation;
mod workflow;

pub use budget::Shrinking;
pub use decisions::drift::{Bin, Drift, DriftCounter, Movement};
pub use decisions::groups::{Group, Groups};
pub use decisions::monotone::Direction;
pub use decisions::scorecard::{Cutoffs, Scorecard};
pub use documents::{evaluate_documents, train_documents};
pub use error::{Error, ErrorKind, Remedy, Warning};
pub use evaluate::{Decided, Decisions, EvalOptions, evaluate};
pub use learners::{Candidate, Learner, Progress};
pub use metrics::{ClassMetrics, Metrics, Rates};
pub use options::Options;
pub use protocol::preparation::{Preparation, Screened};
pub use protocol::resampling::Balance;
pub use protocol::tuning::{Metric, Tuned, Tuning};
pub use ranking::Band;
pub use samples::table::{ColumnType, Dataset, Documents, GroupBy, LeftOut, Table, TableOptions};
pub use scorelet_data::{
    DateOrder, DecimalMark, Error as ReadError, Format, Inputs, ReadOptions, Remedy as ReadRemedy,
    Source, Text,
};
pub use train::{Trained, train};
pub use workflow::export::c_header;
pub use workflow::inspect::{
    Description, FieldDescription, Keywords, Origin, ScorecardDescription, StageDescription,
    TextDescription, describe,
};
pub use workflow::predict::{PredictOptions, Predicted, predict, predict_documents, predict_input};
pub use workflow::reading::{Input, read_rows, read_texts, text_column};
pub use workflow::search::{Found, Hit, search};
pub use workflow::sign::{PrivateKey, PublicKey};

use numeric::vectorized;

/// Other tools' models: [`import`](foreign::import) reads LightGBM, XGBoost and ONNX, and
/// [`to_onnx`](foreign::to_onnx) writes ONNX.
pub mod foreign {
    pub use crate::workflow::export::to_onnx;
    pub use crate::workflow::import::{ImportOptions, Imported, import};
}
