//! `scorelet demo`.

use super::train::{Outcome, check_model_output, stage_report};
use crate::files::{Contents, Output, Staged, file_name};
use crate::print::Printer;
use crate::training::fit_table;
use anyhow::{Result, bail};
use scorelet_trainer::{Cutoffs, Learner, Options, Scorecard, Source, Table, TableOptions, Timing};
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
    /// Write a validation report
    #[arg(long, value_name = "FILE.html", value_parser = file_name)]
    report: Option<PathBuf>,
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
        let data =
            self.save_data.as_deref().map(|path| Output::new(path, Contents::Table(&table), &[]));
        let data = data.transpose()?;
        let report =
            self.report.map(|path| Output::new(&path, Contents::Report, &[])).transpose()?;
        check_model_output(self.output.as_deref(), "demo", &[], report.as_ref())?;
        if let Some(data) = &data {
            let model = self.output.as_deref().map(|path| Output::new(path, Contents::Model, &[]));
            if model.transpose()?.iter().chain(&report).any(|other| other.is(data)) {
                bail!("the table needs a file of its own");
            }
        }
        let data = data.map(|output| output.stage(&table)).transpose()?;
        let columns =
            TableOptions { protected: vec!["SEX".into()], ..TableOptions::new("default") };
        let scorecard = Scorecard {
            cutoffs: Some(Cutoffs::Probabilities { refer: 0.25, decline: 0.5 }),
            ..Scorecard::new("1")
        };
        let options = Options {
            learner: Learner::named("ssae-lda")?,
            holdout: 0.3,
            scorecard: Some(scorecard),
            for_report: report.is_some(),
            ..Options::default()
        };
        let trained =
            fit_table(Table::read(&Source::memory("the demo data", table), &columns)?, options)?;
        let (outcome, model) = Outcome::stage(trained, self.output.as_deref(), "demo")?;
        let report = stage_report(report, "held-out customers of the demo data", [&outcome])?;
        Staged::commit([model].into_iter().chain(report).chain(data))?;
        let timing = Timing::of_trained(&outcome.trained)?;
        printer.result(&Demonstration { outcome: &outcome, timing: &timing }, || {
            [vec![format!("Data: {CREDIT}")], outcome.paragraphs(), vec![timing.to_string()]]
                .concat()
        })
    }
}
