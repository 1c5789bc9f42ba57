//! `scorelet predict`.

use crate::files::{ModelFile, Output, is_standard_stream};
use crate::print::{self, Printer};
use crate::progress::Bar;
use crate::reading::{Applying, Data};
use anyhow::{Result, bail};
use scorelet_trainer::{Format, PredictOptions, predict, predict_documents};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Predict {
    /// The model file
    model: PathBuf,
    /// A table, or - for standard input; for a model of documents also files, folders and URLs
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to write the predictions, as CSV [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Copy a column to the output
    #[arg(long, value_name = "COL")]
    keep: Vec<String>,
    /// Name the N fields that cost each applicant most
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    reasons: usize,
    #[command(flatten)]
    applying: Applying,
}

impl Predict {
    pub fn run(self, printer: Printer) -> Result<()> {
        let file = ModelFile::read(&self.model)?;
        let (model, to_file) = (file.open()?, !is_standard_stream(&self.output));
        let format = if printer.json && !to_file { Format::Json } else { Format::Csv };
        let bar = to_file.then(|| Bar::new("scoring"));
        let inputs: Vec<&Path> =
            self.data.iter().chain([&self.model]).map(PathBuf::as_path).collect();
        let (output, options) = (
            Output::new(&self.output, &inputs)?,
            PredictOptions { keep: self.keep, reasons: self.reasons, format },
        );
        let predicted = output.write_with(|output| {
            Ok(match self.applying.data(&model, &self.data)? {
                Data::Table(table) => predict(&model, &table, &options, output)?,
                Data::Documents(documents) => {
                    predict_documents(&model, &documents, &options, output)?
                }
            })
        })?;
        drop(bar);
        if to_file {
            printer.result(&predicted, || {
                vec![format!("Wrote {} rows to {}.", predicted.rows, self.output.display())]
            })?;
        }
        predicted.warnings.iter().for_each(|warning| print::warn(warning));
        if predicted.noted > 0 {
            let what = if model.is_text() {
                "documents are \"other\""
            } else {
                "rows were scored with an unexpected gap, an unknown category or a number far out of range"
            };
            print::warn(&format!(
                "{} of {} {what}; see their notes",
                predicted.noted, predicted.rows
            ));
        }
        print::failures(predicted.failures.iter())?;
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
