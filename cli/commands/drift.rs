//! `scorelet drift`.

use crate::files::{ModelFile, read_if};
use crate::print::{Printer, grid};
use crate::reading::Reading;
use anyhow::{Context, Result};
use scorelet_trainer::DriftCounter;
use scorelet_trainer::report::grids;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Drift {
    /// The model file
    model: PathBuf,
    /// Tables of new applicants, or devices' drift buffers; all are added up
    #[arg(required = true)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

impl Drift {
    pub fn run(self, printer: Printer) -> Result<()> {
        let file = ModelFile::read(&self.model)?;
        let mut counter = DriftCounter::new(&file.open()?)?;
        for path in &self.data {
            // The buffer of a device that has scored nothing is still all zeros.
            match read_if(path, |start| [DriftCounter::MAGIC, [0; 4]].contains(&start))? {
                Some(buffer) => counter
                    .add_buffer(&buffer)
                    .with_context(|| format!("cannot use {}", path.display()))?,
                None => counter.add_table(&self.reading.source(path))?,
            }
        }
        let drift = counter.finish()?;
        let moved = drift.fields.iter().filter(|field| field.has_moved()).count();
        let heading = format!(
            "Over {} rows, {moved} of {} fields have moved since training. A PSI under 0.1 is stable.",
            drift.rows,
            drift.fields.len()
        );
        printer.result(&drift, || vec![heading, grid(grids::drift(&drift, usize::MAX))])
    }
}
