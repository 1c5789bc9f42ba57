//! `scorelet eval`.

use crate::files::ModelFile;
use crate::print::{self, Printer};
use crate::progress::Bar;
use anyhow::Result;
use scorelet_trainer::evaluate;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Eval {
    /// The model file
    model: PathBuf,
    /// A CSV table with the model's fields and its target, or - for standard input
    data: PathBuf,
    #[command(flatten)]
    reading: crate::reading::Reading,
}

impl Eval {
    pub fn run(self, printer: Printer) -> Result<()> {
        let (file, data, bar) =
            (ModelFile::read(&self.model)?, self.reading.source(&self.data), Bar::new("scoring"));
        let metrics = evaluate(&file.open()?, &data)?;
        drop(bar);
        print::warn_of_notes(&metrics);
        let heading = format!("Scored the {} labelled rows of {}:", metrics.rows, data.name());
        printer.result(&metrics, || [vec![heading], print::metrics(&metrics)].concat())
    }
}
