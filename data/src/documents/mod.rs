//! Documents: where they come from, and their text without its markup.

mod fetch;
mod files;
mod inputs;
mod markup;

pub use inputs::{DocumentBatch, Inputs};
pub use markup::Text;
