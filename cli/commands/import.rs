//! `scorelet import`.

use crate::files::{Contents, ModelFile, Output, file_name};
use crate::help::explain_warning;
use crate::print::{self, Printer};
use anyhow::{Context, Result};
use scorelet_runtime::Model;
use scorelet_trainer::foreign::{ImportOptions, Imported, import};
use scorelet_trainer::report::bytes;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Import {
    /// LightGBM's text model, XGBoost's JSON or UBJSON model, or an ONNX classifier
    file: PathBuf,
    /// Where to write the model
    #[arg(short, long, value_name = "MODEL.slm", value_parser = file_name)]
    output: PathBuf,
    /// A table like the training one: gives missing names, reasons and drift
    #[arg(long, value_name = "TABLE")]
    data: Option<PathBuf>,
    /// The column that the model predicts [default: the only one left over in TABLE]
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// A column of TABLE that is not a field
    #[arg(long, value_name = "COL", requires = "data")]
    ignore: Vec<String>,
    /// The labels, in the model's order [default: the file's, or else those in TABLE]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    classes: Vec<String>,
    /// How far rounding a tree model's leaves may move a probability
    #[arg(long, value_name = "P", default_value_t = ImportOptions::default().tolerance, value_parser = tolerance)]
    tolerance: f64,
    /// The number that stood for a missing value in training, such as -999 [default: the file's]
    #[arg(long, value_name = "NUMBER", allow_hyphen_values = true)]
    missing: Option<f32>,
    #[command(flatten)]
    scoring: crate::protocol::Scoring,
    #[command(flatten)]
    reading: crate::reading::Reading,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number| number >= 1e-5).ok_or("give a number from 0.00001 up")
}

impl Import {
    pub fn run(self, printer: Printer) -> Result<()> {
        let inputs: Vec<&Path> =
            [self.file.as_path()].into_iter().chain(self.data.as_deref()).collect();
        let output = Output::new(&self.output, Contents::Model, &inputs)?;
        let foreign = ModelFile::read(&self.file)?;
        let foreign = foreign.open_with(Ok)?;
        let options = ImportOptions {
            data: self.data.as_deref().map(|path| self.reading.source(path)),
            target: self.target,
            ignore: self.ignore,
            classes: self.classes.iter().map(|label| label.trim().to_owned()).collect(),
            tolerance: self.tolerance,
            missing: self.missing,
            scorecard: self.scoring.scorecard(),
        };
        let Imported { file, error_bound, warnings } = import(foreign, &options)
            .with_context(|| format!("cannot import {}", self.file.display()))?;
        let warnings: Vec<String> = warnings.iter().map(explain_warning).collect();
        for warning in &warnings {
            print::warn(warning);
        }
        output.write(&file)?;

        let model = Model::open(&file)?;
        let about = model.about();
        let classes: Vec<&str> = model.classes().collect();
        let result = serde_json::json!({
            "output": self.output.to_string_lossy(),
            "source": about.learner,
            "target": about.target,
            "fields": model.fields().map(|field| field.name()).collect::<Vec<_>>(),
            "classes": classes,
            "bytes": file.len(),
            "source_bytes": foreign.len(),
            "error_bound": error_bound,
            "warnings": warnings,
        });
        printer.result(&result, || {
            let wrote = format!(
                "Wrote {} ({}, from {} of {}), which predicts {:?} as one of {} classes.",
                self.output.display(),
                bytes(file.len()),
                bytes(foreign.len()),
                about.learner,
                about.target,
                classes.len()
            );
            let bound = error_bound.map(|bound| {
                format!("On rows of f32, rounding moves no probability by more than {bound:.1e}.")
            });
            [wrote].into_iter().chain(bound).collect()
        })
    }
}
