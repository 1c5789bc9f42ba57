//! `scorelet inspect`.

use crate::files::ModelFile;
use crate::print::{Printer, grid};
use anyhow::Result;
use scorelet_trainer::describe;
use scorelet_trainer::report::grids;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Inspect {
    /// The model file
    model: PathBuf,
}

impl Inspect {
    pub fn run(self, printer: Printer) -> Result<()> {
        let model = ModelFile::read(&self.model)?.open_with(describe)?;
        let inputs = model.text.as_ref().map_or_else(|| grids::fields(&model), grids::keywords);
        printer.result(&model, || {
            [grids::facts(&model), grids::stages(&model), inputs].map(grid).into()
        })
    }
}
