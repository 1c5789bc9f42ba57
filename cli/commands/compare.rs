//! `scorelet compare`.

use super::train::{Outcome, stage_report};
use crate::files::{Contents, Output, Staged, catch_interrupt};
use crate::help::explain_error;
use crate::print::{self, Printer, grid};
use crate::progress::Bar;
use crate::training::{self, Training};
use anyhow::{Context, Result, bail};
use scorelet_trainer::report::{Grid, bytes, grids};
use scorelet_trainer::{
    Compared, Dataset, ErrorKind, Learner, Metrics, Options, Timing, compare, describe,
    learners_to_compare,
};
use serde::Serialize;
use std::collections::HashSet;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("settings", |set| set.help("Change a setting of every model that has it, or as MODEL.KEY=VALUE of one")))]
pub struct Compare {
    /// The models to compare [default: logistic,cart,forest,boost,deep-forest,mlp,ssae-lda; for documents svm,logistic,mlp]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', value_parser = clap::builder::PossibleValuesParser::new(Learner::names()))]
    models: Vec<String>,
    /// Write every model to this folder, as NAME.slm
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    #[command(flatten)]
    training: Training,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    outcome: Outcome,
    #[serde(flatten)]
    timing: Timing,
}

#[derive(Default, Serialize)]
struct Comparison {
    models: Vec<Entry>,
    /// Each model that could not be trained, with the cause.
    failures: Vec<String>,
}

impl Compare {
    pub fn run(self, printer: Printer) -> Result<()> {
        if !self.training.is_tested() {
            bail!("comparing needs rows to test on, and --holdout 0 leaves none");
        }
        let report = self.training.report(&[])?;
        let data = self.training.read(None)?;
        let learners = learners_to_compare(&self.models, &self.training.settings, &data)?;
        self.check_outputs(&learners)?;
        let comparison = self.compare(&data, &learners)?;

        let tested_on = self.training.tested_on();
        let mut outputs = Vec::from_iter(stage_report(report, &tested_on, comparison.outcomes())?);
        for Outcome { output, trained, .. } in comparison.outcomes() {
            if let Some(path) = output {
                outputs.push(Output::new(path, Contents::Model, &[])?.stage(&trained.file)?);
            }
        }
        Staged::commit(outputs)?;
        printer.result(&comparison, || comparison.paragraphs(&tested_on))?;
        let unread = match &data {
            Dataset::Documents(documents) => &documents.failures[..],
            Dataset::Table(_) => &[],
        };
        // Every model has the same test, so the first one's failures stand for all.
        let tests = comparison.outcomes().take(1).flat_map(|outcome| &outcome.trained.test);
        let untested = tests.flat_map(|test| &test.failures);
        print::failures(comparison.failures.iter().chain(unread).chain(untested))
    }

    fn output(&self, learner_name: &str) -> Option<PathBuf> {
        self.save.as_ref().map(|folder| folder.join(format!("{learner_name}.slm")))
    }

    /// Makes sure that every model can be saved, before any time is spent on training.
    fn check_outputs(&self, learners: &[Learner]) -> Result<()> {
        let Some(folder) = &self.save else { return Ok(()) };
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        for path in learners.iter().filter_map(|learner| self.output(learner.name())) {
            Output::new(&path, Contents::Model, &self.training.inputs())?;
        }
        Ok(())
    }

    /// Trains each model, and fails only if none could be trained.
    fn compare(&self, data: &Dataset, learners: &[Learner]) -> Result<Comparison> {
        let test_documents = match data {
            Dataset::Documents(documents) => self.training.test_documents(documents)?,
            Dataset::Table(_) => None,
        };
        let options = self.training.options(Learner::default());
        let _catching = options.tuning.map(|_| catch_interrupt());
        let mut comparison = Comparison::default();
        let mut warned = HashSet::new();
        let mut first_error = None;
        for learner in learners {
            let name = learner.name();
            let bar = Bar::new(&format!("training {name}"));
            let options = Options {
                learner: learner.clone(),
                progress: Some(&|progress| bar.show(progress)),
                ..options.clone()
            };
            let result = compare(data, &options, test_documents.as_ref());
            drop(options);
            drop(bar);
            match result {
                Ok(compared) => {
                    let warnings = training::warnings(&compared.trained);
                    for warning in warnings.iter().filter(|&warning| warned.insert(warning.clone()))
                    {
                        print::warn(warning);
                    }
                    comparison.models.push(self.entry(name, compared)?);
                }
                Err(error) if error.kind() == ErrorKind::Cancelled => {
                    print::warn(&error.to_string())
                }
                Err(error) => {
                    let error = anyhow::Error::from(error);
                    comparison
                        .failures
                        .push(format!("{name} could not be trained: {}", explain_error(&error)));
                    first_error.get_or_insert(error);
                }
            }
        }
        match first_error {
            Some(error) if comparison.models.is_empty() => Err(error),
            _ => Ok(comparison),
        }
    }

    fn entry(
        &self,
        learner_name: &str,
        Compared { mut trained, timing }: Compared,
    ) -> Result<Entry> {
        training::word_remedies(&mut trained);
        let output = self.output(learner_name);
        let description = describe(&trained.file)?;
        Ok(Entry { outcome: Outcome { output, trained, description }, timing })
    }
}

impl Entry {
    /// What the model cost to train, to store and to score.
    fn costs(&self) -> [String; 6] {
        let Outcome { trained, description, .. } = &self.outcome;
        [
            description.model.clone(),
            trained.summary.clone(),
            format!("{:.1} s", trained.seconds),
            bytes(description.bytes),
            format!("{:.0} ns", self.timing.single_ns),
            format!("{:.0} ns", self.timing.batch_ns),
        ]
    }
}

impl Comparison {
    fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.models.iter().map(|entry| &entry.outcome)
    }

    fn paragraphs(&self, data: &str) -> Vec<String> {
        let mut tested: Vec<(String, &Metrics)> = Vec::new();
        let mut tuning = Vec::new();
        let mut written = Vec::new();
        for Outcome { output, trained, description } in self.outcomes() {
            let name = &description.model;
            tested.extend(trained.test.as_ref().map(|test| (name.clone(), test)));
            tuning.extend(trained.tuned.as_ref().map(|tuned| format!("Tuning {name}: {tuned}.")));
            written.extend(output.as_ref().map(|path| format!("Wrote {}.", path.display())));
        }

        let mut paragraphs = Vec::new();
        paragraphs.extend(self.outcomes().next().map(Outcome::grouping));
        if let Some((_, first)) = tested.first() {
            paragraphs.push(format!(
                "Results on {data} ({} in all), where always guessing the majority gives {:.4}:",
                first.rows, first.majority_accuracy
            ));
        }
        paragraphs.push(grid(grids::rates(&tested)));
        let headings = ["model", "", "training", "size", "one row", "in a batch"];
        paragraphs.push(grid(Grid::new(2, headings, self.models.iter().map(Entry::costs))));
        paragraphs.push(tuning.join("\n"));
        for (name, metrics) in &tested {
            for groups in &metrics.groups {
                paragraphs.push(format!("Groups under {name}:\n{}", grid(grids::groups(groups))));
            }
        }
        paragraphs.push(written.join("\n"));
        paragraphs.retain(|text| !text.is_empty());
        paragraphs
    }
}
