//! `scorelet demo`.

use super::bench::Timing;
use super::train::Outcome;
use crate::files::{Output, file_name};
use crate::print::Printer;
use anyhow::Result;
use scorelet_runtime::Model;
use scorelet_trainer::{Learner, Options, Source, TableOptions, read_rows};
use std::io::Read;
use std::path::PathBuf;

const TAIWAN: &[u8] = include_bytes!("../../fixtures/taiwan.csv.gz");
const CREDIT: &str =
    "Default of Credit Card Clients, Taiwan, 30,000 customers (Yeh and Lien, 2009; CC BY 4.0).";

#[derive(clap::Args)]
pub struct Demo {
    /// Where to write the model [default: demo.slm]
    #[arg(short, long, value_name = "MODEL.slm", value_parser = file_name)]
    output: Option<PathBuf>,
    /// Also write the table, to try the other commands on
    #[arg(long, value_name = "FILE.csv", value_parser = file_name)]
    save_data: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Demonstration<'a> {
    #[serde(flatten)]
    outcome: &'a Outcome,
    #[serde(flatten)]
    timing: &'a Timing,
}

impl Demo {
    pub fn run(self, printer: Printer) -> Result<()> {
        let mut table = Vec::new();
        flate2::read::GzDecoder::new(TAIWAN).read_to_end(&mut table)?;
        if let Some(path) = &self.save_data {
            Output::new(path, &[])?.write(&table)?;
        }
        if let Some(path) = &self.output {
            Output::new(path, self.save_data.as_deref().as_slice())?;
        }
        let data = Source::memory("the demo data", table);
        let options =
            Options { learner: Learner::named("ssae-lda")?, holdout: 0.3, ..Options::default() };
        let outcome = Outcome::new(
            &data,
            &TableOptions::new("default"),
            options,
            self.output.as_deref(),
            "demo",
        )?;
        let model = Model::open(&outcome.trained.file)?;
        let timing = Timing::measure(&model, &read_rows(&model, &data, 4096)?)?;
        printer.result(&Demonstration { outcome: &outcome, timing: &timing }, || {
            [vec![format!("Data: {CREDIT}")], outcome.paragraphs(), vec![timing.to_string()]]
                .concat()
        })
    }
}
