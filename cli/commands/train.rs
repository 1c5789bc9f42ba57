//! `scorelet train`.

use crate::files::{
    Contents, ModelFile, Output, Staged, file_name, is_standard_stream, unused_model_name,
};
use crate::print::{self, Printer, grid};
use crate::training::{self, Training, fit_table};
use anyhow::{Result, bail};
use scorelet_trainer::report::{Grid, Subject, bytes, figure, grids, page, percent};
use scorelet_trainer::{Dataset, Description, Learner, Trained, describe};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// A longer list of field names is cut short.
const NAMES_SHOWN: usize = 40;

#[derive(clap::Args)]
pub struct Train {
    /// The kind of model; documents take auto, svm, logistic and mlp [default: auto]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::PossibleValuesParser::new(Learner::names()))]
    model: Option<String>,
    /// Where to write the model [default: a new file here, named after DATA]
    #[arg(short, long, value_name = "MODEL.slm", value_parser = file_name)]
    output: Option<PathBuf>,
    /// Teach this model of documents the new ones in DATA, and write the result as a new model
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,
    #[command(flatten)]
    training: Training,
}

impl Train {
    pub fn run(self, printer: Printer) -> Result<()> {
        let training = &self.training;
        let inputs = [training.inputs(), self.from.as_deref().into_iter().collect()].concat();
        let stem = training
            .data
            .file_stem()
            .filter(|_| !is_standard_stream(&training.data))
            .map_or("model".into(), |stem| stem.to_string_lossy());
        let report = training.report(&inputs)?;
        check_model_output(self.output.as_deref(), &stem, &inputs, report.as_ref())?;
        let earlier = self.from.as_deref().map(ModelFile::read).transpose()?;
        let from = earlier.as_ref().map(ModelFile::open).transpose()?;
        let data = training.read(from.as_ref())?;
        let name =
            self.model.as_deref().or(from.map(|model| model.about().learner)).unwrap_or("auto");
        let learner = training
            .settings
            .iter()
            .try_fold(training::learner(name, &data)?, |learner, (key, value)| {
                learner.with(key, value)
            })?;
        let (trained, failures) = match data {
            Dataset::Table(table) => (fit_table(table, training.options(learner))?, Vec::new()),
            Dataset::Documents(documents) => (
                training.fit_documents(&documents, training.options(learner), from.as_ref())?,
                documents.failures,
            ),
        };
        let (outcome, model) = Outcome::stage(trained, self.output.as_deref(), &stem)?;
        let report = stage_report(report, &training.tested_on(), [&outcome])?;
        Staged::commit([model].into_iter().chain(report))?;
        printer.result(&outcome, || outcome.paragraphs())?;
        print::failures(
            failures.iter().chain(outcome.trained.test.iter().flat_map(|test| &test.failures)),
        )
    }
}

/// Makes sure that a model can be written, beside any report, before any time is spent on training.
pub fn check_model_output(
    path: Option<&Path>,
    stem: &str,
    inputs: &[&Path],
    report: Option<&Output>,
) -> Result<()> {
    let path = path.map_or_else(|| unused_model_name(stem, &[]), Path::to_owned);
    let model = Output::new(&path, Contents::Model, inputs)?;
    if report.is_some_and(|report| report.is(&model)) {
        bail!("the model and the report cannot be the same file");
    }
    Ok(())
}

pub fn stage_report<'a>(
    output: Option<Output>,
    data: &str,
    outcomes: impl IntoIterator<Item = &'a Outcome>,
) -> Result<Option<Staged>> {
    let subject = |Outcome { trained, description, .. }: &'a Outcome| {
        Some(Subject { description, metrics: trained.test.as_ref()?, trained: Some(trained) })
    };
    let subjects: Vec<Subject> = outcomes.into_iter().filter_map(subject).collect();
    match output {
        Some(_) if subjects.is_empty() => {
            bail!("nothing was written, since no rows could be held out for the report to test on")
        }
        Some(output) => output.stage(page(data, &subjects).as_bytes()).map(Some),
        None => Ok(None),
    }
}

/// A model that has been trained, and where it was written.
#[derive(Serialize)]
pub struct Outcome {
    pub output: Option<PathBuf>,
    #[serde(flatten)]
    pub trained: Trained,
    #[serde(flatten)]
    pub description: Description,
}

impl Outcome {
    /// Gives the warnings and stages the file, which with no `output` is named after `stem`.
    pub fn stage(
        mut trained: Trained,
        output: Option<&Path>,
        stem: &str,
    ) -> Result<(Self, Staged)> {
        training::warnings(&trained).iter().for_each(|warning| print::warn(warning));
        training::word_remedies(&mut trained);
        let output = output.map_or_else(|| unused_model_name(stem, &trained.file), Path::to_owned);
        let staged = Output::new(&output, Contents::Model, &[])?.stage(&trained.file)?;
        Ok((Self { output: Some(output), description: describe(&trained.file)?, trained }, staged))
    }

    fn field_names(&self, kind: &str) -> Option<String> {
        let names: Vec<&str> = self
            .description
            .fields
            .iter()
            .filter(|field| field.kind == kind)
            .map(|field| field.name.as_str())
            .collect();
        let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
        (!names.is_empty())
            .then(|| format!("{}{more}", names[..names.len().min(NAMES_SHOWN)].join(", ")))
    }

    /// Which rows were kept together, as a sentence.
    pub fn grouping(&self) -> String {
        match &self.trained.grouping {
            Some(grouping) => format!("Groups: {grouping}."),
            None => "Groups: none, so each row stands alone.".into(),
        }
    }

    pub fn paragraphs(&self) -> Vec<String> {
        let trained = &self.trained;
        let description = &self.description;
        let case = if description.text.is_some() { "document" } else { "row" };
        let mut facts = vec![format!(
            "Trained {} on {} {case}s in {:.1} s: {}.",
            description.model, trained.training_rows, trained.seconds, trained.summary
        )];
        facts.extend(self.field_names("number").map(|names| format!("Numbers: {names}")));
        facts.extend(self.field_names("category").map(|names| format!("Categories: {names}")));
        facts.push(self.grouping());
        facts.extend(trained.tuned.as_ref().map(|tuned| format!("Tuning: {tuned}.")));
        facts.extend(trained.calibration.map(|map| format!("Calibrated by {map}.")));
        if let Some(rule) = description.scorecard.as_ref().and_then(grids::rule) {
            let rows = if trained.test.is_some() { "test" } else { "training" };
            let share = percent(trained.unusual_share);
            facts.push(format!("Decision: {rule}."));
            facts.push(format!(
                "An applicant with a field unlike training's is referred or declined, \
                 as are {share} of the {rows} rows."
            ));
        }
        let mut paragraphs = vec![facts.join("\n")];
        if !trained.comparison.is_empty() {
            let why = if description.text.is_some() {
                ""
            } else {
                ", as small and within noise of the best"
            };
            paragraphs.push(format!(
                "Compared by cross-validation on the training {case}s; * is kept{why}:\n{}",
                grid(grids::comparison(&trained.comparison))
            ));
        }
        if let Some(shrinking) = &trained.shrinking {
            let line = |index: usize, model: String, size| {
                [
                    model,
                    bytes(size),
                    figure(shrinking.auc[index]),
                    figure(shrinking.log_loss[index]),
                ]
            };
            let rows = [
                line(0, format!("from {}", shrinking.from), shrinking.from_bytes),
                line(1, format!("to {}", trained.summary), description.bytes),
            ];
            paragraphs.push(format!(
                "Shrunk to fit the size limit, at this cost on folds of the training rows:\n{}",
                grid(Grid::new(1, ["", "size", "AUC", "log loss"], rows))
            ));
        }
        if let Some(test) = &trained.test {
            paragraphs.push(format!("Results on the {} test {case}s:", test.rows));
            paragraphs.extend(print::metrics(test));
        } else if let Some(positive) = &description.positive {
            paragraphs.push(format!("The positive class is {positive:?}."));
        }
        let wrote = |output: &PathBuf| {
            format!(
                "Wrote {}: {}, and {} of workspace to score a {case}.",
                output.display(),
                bytes(description.bytes),
                bytes(description.workspace_bytes)
            )
        };
        paragraphs.extend(self.output.as_ref().map(wrote));
        paragraphs
    }
}
