//! `scorelet predict`.

use crate::files::{Contents, ModelFile, Output, is_standard_stream};
use crate::help::{advice, word_remedies};
use crate::print::{self, Printer};
use crate::progress::Bar;
use crate::reading::Applying;
use anyhow::{Result, bail};
use scorelet_trainer::{Format, PredictOptions, Predicted, predict_input};
use std::path::{Path, PathBuf};

/// Other programs would take a file with one of these extensions for something other than CSV.
const OTHER_FORMATS: &str = "xlsx xls xlsm ods tsv json jsonl arrow feather pq gz zip bz2 xz zst";

#[derive(clap::Args)]
pub struct Predict {
    /// The model file
    model: PathBuf,
    /// A table, or - for standard input; for a model of documents also files, folders and URLs
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Where to write the predictions, as CSV or, if the name ends in .parquet, as Parquet [default: standard output]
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
    fn format(&self, printer: Printer) -> Result<Format> {
        let extension =
            self.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match extension.as_str() {
            "parquet" => Format::Parquet,
            other if OTHER_FORMATS.split(' ').any(|format| format == other) => bail!(
                "predictions cannot be written as .{other}\n  help: end the name in .csv or .parquet"
            ),
            _ if printer.json && is_standard_stream(&self.output) => Format::Json,
            _ => Format::Csv,
        })
    }

    pub fn run(self, printer: Printer) -> Result<()> {
        let file = ModelFile::read(&self.model)?;
        let model = file.open()?;
        let to_file = !is_standard_stream(&self.output);
        let inputs: Vec<&Path> =
            self.data.iter().chain([&self.model]).map(PathBuf::as_path).collect();
        let output = Output::new(&self.output, Contents::Predictions, &inputs)?;
        let format = self.format(printer)?;
        let options = PredictOptions { keep: self.keep, reasons: self.reasons, format };

        let bar = to_file.then(|| Bar::new("scoring"));
        let mut predicted = output.write_with(|output| {
            let input = self.applying.data(&model, &self.data)?;
            Ok(predict_input(&model, &input, &options, output)?)
        })?;
        drop(bar);
        word_remedies(&mut predicted.warnings);
        if to_file {
            printer.result(&predicted, || {
                vec![format!("Wrote {} rows to {}.", predicted.rows, self.output.display())]
            })?;
        }
        warn(&predicted, model.is_text());
        check_failures(&predicted)
    }
}

fn warn(predicted: &Predicted, is_text: bool) {
    predicted.warnings.iter().for_each(|warning| print::warn(warning));
    if predicted.noted > 0 {
        let what = if is_text {
            "documents are \"other\""
        } else {
            "rows were scored with an unexpected gap, an unknown category or a number far out of range"
        };
        print::warn(&format!("{} of {} {what}; see their notes", predicted.noted, predicted.rows));
    }
}

/// It is an error if any row or document could not be scored.
fn check_failures(predicted: &Predicted) -> Result<()> {
    print::failures(predicted.failures.iter())?;
    let Predicted { first_failure: Some(first), failed, rows, remedy, .. } = predicted else {
        return Ok(());
    };
    let advice = remedy.as_ref().map_or(String::new(), |remedy| format!("; {}", advice(remedy)));
    bail!(
        "{first}{advice}\n  help: {failed} of {rows} rows could not be scored, and their notes say why"
    )
}
