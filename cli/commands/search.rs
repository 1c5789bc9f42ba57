//! `scorelet search`.

use crate::files::ModelFile;
use crate::print::{self, Printer};
use crate::reading::Applying;
use anyhow::Result;
use scorelet_trainer::{Hit, search};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Search {
    /// A model of documents, which gives each result's class
    model: PathBuf,
    /// A folder, a table with a column of text, a file or a URL
    documents: PathBuf,
    /// What to look for
    #[arg(required = true)]
    words: Vec<String>,
    /// Show only documents predicted to be of this class, or "other"
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    class: Option<String>,
    /// The most results to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    #[command(flatten)]
    applying: Applying,
}

impl Search {
    pub fn run(self, printer: Printer) -> Result<()> {
        let file = ModelFile::read(&self.model)?;
        let model = file.open()?;
        let documents = self.applying.documents(&model, &[self.documents])?;
        let found =
            search(&model, &documents, &self.words.join(" "), self.class.as_deref(), self.top)?;
        let paragraph = |(rank, Hit { document, score, class, title, snippet }): (usize, &Hit)| {
            let lines = [title, snippet]
                .into_iter()
                .filter(|line| !line.is_empty())
                .map(|line| format!("\n   {line}"));
            format!(
                "{rank}. {document} ({}, relevance {score:.2}){}",
                class.as_deref().unwrap_or("other"),
                lines.collect::<String>()
            )
        };
        let count = format!("Matching documents: {} of {}.", found.matches, found.documents);
        printer
            .result(&found, || (1..).zip(&found.results).map(paragraph).chain([count]).collect())?;
        print::failures(found.failures.iter())
    }
}
