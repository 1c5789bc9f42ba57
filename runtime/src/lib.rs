//! Scores a Scorelet model without `std` or a heap, with the same bits on every processor.
//!
//! [`Model::open`] checks the whole file once and borrows it. After that, scoring works in a
//! buffer that the caller owns and cannot panic.
//!
//! ```
//! use scorelet_runtime::Model;
//!
//! fn risk(file: &[u8], income: &str, home: &str) -> Option<f32> {
//!     let model = Model::open(file).ok()?;
//!     let mut row = [f32::NAN; 2];
//!     for (name, text) in [("income", income), ("home", home)] {
//!         let field = model.fields().find(|field| field.name() == name)?;
//!         row[field.index()] = field.parse(text).ok()?;
//!     }
//!     let mut probabilities = [0.0; 2];
//!     model.score(&row, &mut [0; 4096], &mut probabilities).ok()?;
//!     Some(probabilities[1])
//! }
//! ```
#![no_std]

mod decision;
mod drift;
mod embed;
mod error;
mod field;
#[allow(unsafe_code)]
mod kernels;
mod meter;
mod model;
mod pipeline;
mod reasons;
mod self_test;
#[cfg(feature = "signatures")]
mod signature;
pub mod spelling;
mod stages;
pub mod text;
mod workspace;

pub use decision::{Assessment, Decision, points};
pub use drift::{Histogram, drift_score};
#[doc(hidden)]
pub use embed::{Aligned, stated_workspace_bytes};
pub use error::{NotANumber, ScoreError};
pub use field::{Field, Notes, REFUSED_BITS, has_refused};
pub use kernels::{Level, activate};
pub use model::{Model, are_probabilities, most_likely};
pub use pipeline::{Block, Pipeline};
pub use reasons::reasons;
pub use scorelet_formats::decisions::{Policy, Usual};
pub use scorelet_formats::{OpenError, SpecialCode, Version};
pub use spelling::parse_number;
pub use workspace::MAX_ROW_VALUES;
