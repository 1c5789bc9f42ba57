//! Tables in each form of file, read as frames.

mod delimited;
mod forms;
mod layout;
mod parquet;
mod reader;
mod record;
mod sheet;
mod source;
mod stream;
mod workbook;

pub use reader::{Reader, Selection};
pub use source::{ReadOptions, Source};
