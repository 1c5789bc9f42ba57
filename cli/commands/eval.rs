//! `scorelet eval`.

use crate::files::{ModelFile, Output, file_name};
use crate::print::{self, Printer};
use crate::progress::Bar;
use crate::reading::Applying;
use anyhow::{Result, bail};
use scorelet_trainer::report::{Subject, page};
use scorelet_trainer::{EvalOptions, Input, describe, evaluate, evaluate_documents};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Eval {
    /// The model file
    model: PathBuf,
    /// A table with the model's inputs and its target, a folder with a subfolder per class, or - for standard input
    data: PathBuf,
    /// Compare the results by this column's groups
    #[arg(long, value_name = "COL")]
    protected: Vec<String>,
    /// Write a validation report
    #[arg(long, value_name = "FILE.html", value_parser = file_name)]
    report: Option<PathBuf>,
    #[command(flatten)]
    applying: Applying,
}

impl Eval {
    pub fn run(self, printer: Printer) -> Result<()> {
        let (file, bar) = (ModelFile::read(&self.model)?, Bar::new("scoring"));
        let (model, report) = (
            file.open()?,
            self.report.map(|path| Output::new(&path, &[&self.model, &self.data])).transpose()?,
        );
        let (metrics, cases) = match self.applying.data(&model, std::slice::from_ref(&self.data))? {
            Input::Table(table) => (
                evaluate(
                    &model,
                    &table,
                    &EvalOptions { protected: self.protected, for_report: report.is_some() },
                )?,
                "rows",
            ),
            Input::Documents(_) if !self.protected.is_empty() => {
                bail!("--protected is for models of tables")
            }
            Input::Documents(documents) => (evaluate_documents(&model, &documents)?, "documents"),
        };
        drop(bar);
        print::warnings(&metrics).for_each(|warning| print::warn(&warning));
        if let Some(report) = report {
            let subject = Subject {
                description: &file.open_with(describe)?,
                metrics: &metrics,
                trained: None,
            };
            report.write(
                page(&self.data.file_name().unwrap_or_default().to_string_lossy(), &[subject])
                    .as_bytes(),
            )?;
        }
        let heading =
            format!("Scored the {} labelled {cases} of {}:", metrics.rows, self.data.display());
        printer.result(&metrics, || [vec![heading], print::metrics(&metrics)].concat())?;
        print::failures(metrics.failures.iter())
    }
}
