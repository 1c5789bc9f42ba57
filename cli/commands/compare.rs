//! `scorelet compare`.

use super::bench::Timing;
use super::train::{Outcome, write_report};
use crate::files::{Output, stop_requested};
use crate::print::{self, Printer, grid};
use crate::training::{self, Training, fit_table};
use anyhow::{Context, Result, bail};
use scorelet_runtime::Model;
use scorelet_trainer::report::{Grid, bytes, grids};
use scorelet_trainer::{Dataset, Learner, Options, describe};
use serde::Serialize;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

const TABLE_MODELS: [&str; 7] =
    ["logistic", "cart", "forest", "boost", "deep-forest", "mlp", "ssae-lda"];
const TIMED_DOCUMENTS: usize = 1_000;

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
    fn learners(&self, data: &Dataset) -> Result<Vec<Learner>> {
        let mut names: Vec<&str> = match data {
            _ if !self.models.is_empty() => self.models.iter().map(String::as_str).collect(),
            Dataset::Table(_) => TABLE_MODELS.into(),
            Dataset::Documents(_) => Learner::names_for_documents().skip(1).collect(),
        };
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(*name));
        let mut learners: Vec<Learner> =
            names.iter().map(|name| training::learner(name, data)).collect::<Result<_>>()?;
        for (setting, value) in &self.training.settings {
            let (model, key) = setting
                .split_once('.')
                .map_or((None, setting.as_str()), |(model, key)| (Some(model), key));
            let is_meant = |learner: &&mut Learner| {
                model.map_or_else(|| learner.has_setting(key), |model| model == learner.name())
            };
            let changed = learners
                .iter_mut()
                .filter(is_meant)
                .map(|learner| learner.clone().with(key, value).map(|changed| *learner = changed));
            if changed.collect::<Result<Vec<()>, _>>()?.is_empty() {
                bail!("none of the models compared has the setting {setting:?}");
            }
        }
        Ok(learners)
    }

    fn enter(&self, data: &Dataset, learner: Learner, output: Option<PathBuf>) -> Result<Entry> {
        let options = self.training.options(learner);
        // `auto` chooses its own settings.
        let options = Options {
            tuning: options.tuning.filter(|_| options.learner.name() != "auto"),
            ..options
        };
        let mut trained = match data {
            Dataset::Table(table) => fit_table(table, options)?,
            Dataset::Documents(documents) => {
                self.training.fit_documents(documents, options, None)?
            }
        };
        crate::help::word_remedies(&mut trained.warnings);
        let timing = match (Model::open(&trained.file)?, data) {
            (model, Dataset::Table(_)) => Timing::of_rows(&model, &trained.rows)?,
            (model, Dataset::Documents(documents)) => Timing::of_documents(
                &model,
                &documents.texts()[..documents.texts().len().min(TIMED_DOCUMENTS)],
            )?,
        };
        output.iter().try_for_each(|output| Output::new(output, &[])?.write(&trained.file))?;
        Ok(Entry {
            outcome: Outcome { output, description: describe(&trained.file)?, trained },
            timing,
        })
    }

    pub fn run(self, printer: Printer) -> Result<()> {
        if !self.training.is_tested() {
            bail!("comparing needs rows to test on, and --holdout 0 leaves none");
        }
        let (report, data) = (self.training.report(&[])?, self.training.read(None)?);
        let learners = self.learners(&data)?;
        let output = |learner: &Learner| {
            self.save.as_ref().map(|folder| folder.join(format!("{}.slm", learner.name())))
        };
        self.save.iter().try_for_each(|folder| {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("cannot make the folder {}", folder.display()))
        })?;
        learners
            .iter()
            .filter_map(output)
            .try_for_each(|path| Output::new(&path, &self.training.inputs()).map(drop))?;
        let (mut comparison, mut warned, mut first_error) =
            (Comparison::default(), HashSet::new(), None);
        for learner in learners {
            let (name, output) = (learner.name(), output(&learner));
            if stop_requested().load(Ordering::Relaxed) {
                print::warn(&format!("{name} was not run, because of the interruption"));
                continue;
            }
            match self.enter(&data, learner, output) {
                Ok(entry) => {
                    training::warnings(&entry.outcome.trained)
                        .into_iter()
                        .filter(|warning| warned.insert(warning.clone()))
                        .for_each(|warning| print::warn(&warning));
                    comparison.models.push(entry);
                }
                Err(error) => {
                    comparison.failures.push(format!("{name} could not be trained: {error:#}"));
                    first_error.get_or_insert(error);
                }
            }
        }
        if let Some(error) = first_error.filter(|_| comparison.models.is_empty()) {
            return Err(error);
        }
        write_report(
            report,
            &self.training.tested_on(),
            comparison.models.iter().map(|entry| &entry.outcome),
        )?;
        printer.result(&comparison, || comparison.paragraphs(&self.training.tested_on()))?;
        let unread =
            if let Dataset::Documents(documents) = &data { &documents.failures[..] } else { &[] };
        let untested = comparison
            .models
            .iter()
            .take(1)
            .flat_map(|entry| &entry.outcome.trained.test)
            .flat_map(|test| &test.failures);
        print::failures(comparison.failures.iter().chain(unread).chain(untested))
    }
}

impl Comparison {
    fn paragraphs(&self, data: &str) -> Vec<String> {
        let outcomes = || self.models.iter().map(|entry| &entry.outcome);
        let tested: Vec<_> = outcomes()
            .filter_map(|outcome| {
                Some((outcome.description.model.clone(), outcome.trained.test.as_ref()?))
            })
            .collect();
        let cost = |Entry { outcome: Outcome { trained, description, .. }, timing }: &Entry| {
            [
                description.model.clone(),
                trained.summary.clone(),
                format!("{:.1} s", trained.seconds),
                bytes(description.bytes),
                format!("{:.0} ns", timing.single_ns),
                format!("{:.0} ns", timing.batch_ns),
            ]
        };
        let heading = |(_, first): &(String, &scorelet_trainer::Metrics)| {
            format!(
                "Results on {data} ({} in all), where always guessing the majority gives {:.4}:",
                first.rows, first.majority_accuracy
            )
        };
        let mut paragraphs: Vec<String> = tested.first().map(heading).into_iter().collect();
        paragraphs.extend([
            grid(grids::rates(&tested)),
            grid(Grid::new(
                2,
                ["model", "", "training", "size", "one row", "in a batch"],
                self.models.iter().map(cost),
            )),
        ]);
        let tuning = outcomes().filter_map(|outcome| {
            Some(format!(
                "Tuning {}: {}.",
                outcome.description.model,
                outcome.trained.tuned.as_ref()?
            ))
        });
        let groups = tested.iter().flat_map(|(name, metrics)| {
            metrics
                .groups
                .iter()
                .map(move |groups| format!("Groups under {name}:\n{}", grid(grids::groups(groups))))
        });
        let written = outcomes()
            .filter_map(|outcome| Some(format!("Wrote {}.", outcome.output.as_ref()?.display())));
        paragraphs.extend(
            [tuning.collect::<Vec<_>>().join("\n")]
                .into_iter()
                .chain(groups)
                .chain([written.collect::<Vec<_>>().join("\n")])
                .filter(|text| !text.is_empty()),
        );
        paragraphs
    }
}
