//! `scorelet predict`.

use crate::files::{ModelFile, Output, is_standard_stream};
use crate::print::{self, Printer};
use crate::progress::Bar;
use anyhow::{Result, bail};
use scorelet_trainer::{Format, PredictOptions, predict};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Predict {
    /// The model file
    model: PathBuf,
    /// A CSV table with the model's fields, or - for standard input
    data: PathBuf,
    /// Where to write the predictions, as CSV [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Copy a column to the output
    #[arg(long, value_name = "COL")]
    keep: Vec<String>,
    #[command(flatten)]
    reading: crate::reading::Reading,
}

impl Predict {
    pub fn run(self, printer: Printer) -> Result<()> {
        let file = ModelFile::read(&self.model)?;
        let (model, to_file) = (file.open()?, !is_standard_stream(&self.output));
        let format = if printer.json && !to_file { Format::Json } else { Format::Csv };
        let bar = to_file.then(|| Bar::new("scoring"));
        let output = Output::new(&self.output, &[&self.model, &self.data])?;
        let predicted = output.write_with(|output| {
            Ok(predict(
                &model,
                &self.reading.source(&self.data),
                &PredictOptions { keep: self.keep, reasons: 0, format },
                output,
            )?)
        })?;
        drop(bar);
        if to_file {
            printer.result(&predicted, || {
                vec![format!("Wrote {} rows to {}.", predicted.rows, self.output.display())]
            })?;
        }
        if predicted.noted > 0 {
            print::warn(&format!(
                "{} of {} rows were scored with an unexpected gap or an unknown category; see their notes",
                predicted.noted, predicted.rows
            ));
        }
        if let Some(first) = predicted.first_failure {
            bail!(
                "{first}\n  help: {} of {} rows could not be scored, and their notes say why",
                predicted.failed,
                predicted.rows
            );
        }
        Ok(())
    }
}
