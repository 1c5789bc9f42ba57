//! Documents: from UTF-8 in chunks of any size to probabilities, in fixed memory.
//!
//! ```
//! use scorelet_runtime::{Model, ScoreError, most_likely};
//!
//! fn topic<'a>(model: &Model<'a>, letter: &str) -> Result<Option<&'a str>, ScoreError> {
//!     let (mut workspace, mut probabilities) = ([0; 8192], [0.0; 5]);
//!     let mut document = model.document(&mut workspace)?;
//!     document.feed(letter.as_bytes());
//!     let terms = document.finish(&mut probabilities)?;
//!     Ok(model.class(most_likely(&probabilities)).filter(|_| !terms.is_other))
//! }
//! ```

pub(crate) mod bag;
mod document;
pub(crate) mod letters;
mod porter;
mod terms;
mod tokens;

pub use document::{Document, Known};
pub use porter::stem;
pub use terms::{accented_term, pair_term, stem_term, title_term};
pub use tokens::{Digits, MAX_WORD_BYTES, Tokenizer};
