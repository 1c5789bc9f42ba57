//! `scorelet eval`.

use crate::files::{Contents, ModelFile, Output, file_name};
use crate::help::word_remedies;
use crate::print::{self, Printer};
use crate::progress::Bar;
use crate::reading::Applying;
use crate::values::{group, share};
use anyhow::Result;
use scorelet_trainer::report::{Subject, page};
use scorelet_trainer::{EvalOptions, GroupBy, describe, evaluate_input};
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
    /// A column that says how much each row counts
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// The column that tells customers apart, so that intervals count customers and not rows [default: one named like customer_id]
    #[arg(long, value_name = "COL|none", value_parser = group)]
    group: Option<GroupBy>,
    /// Reweight the rows to this share of the positive class
    #[arg(long, value_name = "SHARE", value_parser = share)]
    base_rate: Option<f64>,
    /// Write a validation report
    #[arg(long, value_name = "FILE.html", value_parser = file_name)]
    report: Option<PathBuf>,
    #[command(flatten)]
    applying: Applying,
}

impl Eval {
    pub fn run(self, printer: Printer) -> Result<()> {
        let file = ModelFile::read(&self.model)?;
        let bar = Bar::new("scoring");
        let model = file.open()?;
        let report = self
            .report
            .map(|path| Output::new(&path, Contents::Report, &[&self.model, &self.data]))
            .transpose()?;
        let input = self.applying.data(&model, std::slice::from_ref(&self.data))?;
        let options = EvalOptions {
            protected: self.protected,
            weight: self.weight,
            group: self.group.unwrap_or_default(),
            base_rate: self.base_rate,
            for_report: report.is_some(),
        };
        let mut metrics = evaluate_input(&model, &input, &options)?;
        drop(bar);

        word_remedies(&mut metrics.warnings);
        print::warnings(&metrics).for_each(|warning| print::warn(&warning));
        if let Some(report) = report {
            let description = file.open_with(describe)?;
            let subject = Subject { description: &description, metrics: &metrics, trained: None };
            let data_name = self.data.file_name().unwrap_or_default().to_string_lossy();
            report.write(page(&data_name, &[subject]).as_bytes())?;
        }
        let cases = if model.is_text() { "documents" } else { "rows" };
        let heading =
            format!("Scored the {} labelled {cases} of {}:", metrics.rows, self.data.display());
        printer.result(&metrics, || [vec![heading], print::metrics(&metrics)].concat())?;
        print::failures(metrics.failures.iter())
    }
}
