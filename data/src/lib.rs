//! Reads tables and documents as typed columns, and writes such columns out. It knows no model.
//!
//! A [`Reader`] streams delimited text, gzip, an Excel workbook or Parquet as [`Frame`]s. [`Inputs`]
//! streams documents from a table, files, folders or URLs. A [`Writer`] turns frames into CSV, JSON
//! or Parquet.
//!
//! ```
//! use scorelet_data::{Error, Reader, Selection, Source};
//! use std::ops::ControlFlow;
//!
//! let mut reader = Reader::open(&Source::memory("pay.csv", "name;pay\nAda;1.200,50\nBo;99,5\n"))?;
//! let selection = Selection::of(vec![reader.column("pay")?]);
//! let mut total = 0.0;
//! reader.for_each(&selection, Ok::<_, Error>, |frame| {
//!     frame.columns[0].numbers(|_, number| total += number.unwrap_or(0.0));
//!     Ok(ControlFlow::Continue(()))
//! })?;
//! assert_eq!(total, 1300.0);
//! # Ok::<(), Error>(())
//! ```
#![forbid(unsafe_code)]

mod cells;
mod documents;
mod error;
mod frame;
mod output;
mod pipeline;
mod table;
mod wording;

pub use cells::dates::{DateOrder, Unordered, is_date, rank_dates};
pub use cells::decimals::Misfit;
pub use cells::numbers::DecimalMark;
pub use cells::text::{find_name, is_missing, tidy};
pub use documents::{DocumentBatch, Inputs, Text};
pub use error::{Error, ErrorKind, Remedy, Warning};
pub use frame::{Cell, Column, Fault, Frame, Strings, Untyped, Values};
pub use output::{Encoded, Format, Writer};
pub use table::{ReadOptions, Reader, Selection, Source};
pub use wording::{counted, listed, quoted, suggestion};
