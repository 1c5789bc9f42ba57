//! The options of every command that reads a table.

use scorelet_trainer::Source;
use std::path::Path;

#[derive(clap::Args)]
pub struct Reading {}

impl Reading {
    pub fn source(&self, path: &Path) -> Source {
        Source::path(path)
    }
}
