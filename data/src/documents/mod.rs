//! Documents: where they come from, and their text without its markup.

mod charset;
mod fetch;
mod files;
mod inputs;
mod mail;
mod markup;
mod text;

pub use inputs::{DocumentBatch, Inputs};
pub use text::Text;
