//! `scorelet train`.

use crate::files::{Output, file_name, is_standard_stream, unused_model_name};
use crate::print::{self, Printer, bytes, figure, table};
use crate::progress::Bar;
use anyhow::Result;
use scorelet_trainer::{
    ColumnType, Description, Learner, Options, Source, Table, TableOptions, Trained, describe,
    train,
};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// A longer list of field names is cut short.
const NAMES_SHOWN: usize = 40;

#[derive(clap::Args)]
pub struct Train {
    /// A CSV table with a header row, or - for standard input
    data: PathBuf,
    /// The column to predict
    #[arg(long, value_name = "COL")]
    target: String,
    /// The kind of model
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = clap::builder::PossibleValuesParser::new(Learner::names()))]
    model: String,
    /// Where to write the model [default: a new file here, named after DATA]
    #[arg(short, long, value_name = "MODEL.slm", value_parser = file_name)]
    output: Option<PathBuf>,
    /// The share of rows to hold out and test on, up to 0.9; 0 trains on all
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, allow_negative_numbers = true)]
    holdout: f64,
    /// Train on every row, and test on this table
    #[arg(long, value_name = "DATA", conflicts_with = "holdout")]
    test: Option<PathBuf>,
    /// Leave a column out
    #[arg(long, value_name = "COL")]
    ignore: Vec<String>,
    /// Overrule a column's inferred type
    #[arg(long = "type", value_name = "COL=number|category", value_parser = column_type)]
    types: Vec<(String, ColumnType)>,
    /// The positive one of two classes [default: the rarer]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// The most that the file may take, such as 64KiB [default for auto: 256KiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_size: Option<usize>,
    /// Change a setting of the model; an unknown key lists the known ones
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
    settings: Vec<(String, String)>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: crate::reading::Reading,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("it needs an = between the name and the value")
}

fn column_type(text: &str) -> Result<(String, ColumnType), &'static str> {
    let (column, kind) = pair(text)?;
    match kind.trim().to_lowercase().as_str() {
        "number" => Ok((column, ColumnType::Number)),
        "category" => Ok((column, ColumnType::Category)),
        _ => Err("a column's type is number or category"),
    }
}

fn size(text: &str) -> Result<usize, &'static str> {
    const EXPECTED: &str = "a size is a number of bytes, or of kB, KiB, MB or MiB, such as 64KiB";
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit.trim().to_lowercase().as_str() {
        "" | "b" => 1,
        "kb" => 1_000,
        "k" | "kib" => 1 << 10,
        "mb" => 1_000_000,
        "m" | "mib" => 1 << 20,
        _ => return Err(EXPECTED),
    };
    number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| *number >= 0.0)
        .map(|number| (number * f64::from(unit)) as usize)
        .ok_or(EXPECTED)
}

impl Train {
    pub fn run(self, printer: Printer) -> Result<()> {
        let learner = self
            .settings
            .iter()
            .try_fold(Learner::named(&self.model)?, |learner, (key, value)| {
                learner.with(key, value)
            })?;
        let inputs: Vec<&Path> =
            [Some(self.data.as_path()), self.test.as_deref()].into_iter().flatten().collect();
        if let Some(output) = &self.output {
            Output::new(output, &inputs)?;
        }
        if self.test.as_ref().is_some_and(|test| {
            test.is_file()
                && self.data.is_file()
                && same_file::is_same_file(test, &self.data).unwrap_or(false)
        }) {
            print::warn("the test table is the training table, so its figures flatter the model");
        }
        let columns = TableOptions {
            target: self.target,
            ignore: self.ignore,
            types: self.types,
            ..TableOptions::default()
        };
        let test = self.test.as_ref().map(|test| self.reading.source(test));
        let options = Options {
            learner,
            holdout: self.holdout,
            test,
            positive: self.positive,
            max_size: self.max_size,
            seed: self.seed,
            progress: None,
        };
        let stem = self
            .data
            .file_stem()
            .filter(|_| !is_standard_stream(&self.data))
            .map_or("model".into(), |stem| stem.to_string_lossy());
        let outcome = Outcome::new(
            &self.reading.source(&self.data),
            &columns,
            options,
            self.output.as_deref(),
            &stem,
        )?;
        printer.result(&outcome, || outcome.paragraphs())
    }
}

/// A model that has been trained and written.
#[derive(Serialize)]
pub struct Outcome {
    pub output: PathBuf,
    #[serde(flatten)]
    pub trained: Trained,
    #[serde(flatten)]
    description: Description,
}

impl Outcome {
    /// With no `output`, the file is named after `stem`.
    pub fn new(
        data: &Source,
        columns: &TableOptions,
        options: Options,
        output: Option<&Path>,
        stem: &str,
    ) -> Result<Self> {
        let bar = Bar::new(&format!("reading {}", data.name()));
        let table = Table::read(data, columns)?;
        let trained =
            train(table, &Options { progress: Some(&|progress| bar.show(progress)), ..options })?;
        drop(bar);
        for left in &trained.left_out {
            print::warn(&format!("left out column {:?}: {}", left.column, left.reason));
        }
        trained.warnings.iter().for_each(|warning| print::warn(warning));
        trained.test.iter().for_each(print::warn_of_notes);
        let output = output.map_or_else(|| unused_model_name(stem, &trained.file), Path::to_owned);
        Output::new(&output, &[])?.write(&trained.file)?;
        Ok(Self { output, description: describe(&trained.file)?, trained })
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

    pub fn paragraphs(&self) -> Vec<String> {
        let (trained, description) = (&self.trained, &self.description);
        let mut facts = vec![format!(
            "Trained {} on {} rows in {:.1} s: {}.",
            description.model, trained.training_rows, trained.seconds, trained.summary
        )];
        facts.extend(self.field_names("number").map(|names| format!("Numbers: {names}")));
        facts.extend(self.field_names("category").map(|names| format!("Categories: {names}")));
        let mut paragraphs = vec![facts.join("\n")];
        if !trained.comparison.is_empty() {
            let rows = trained.comparison.iter().map(|line| {
                [
                    if line.chosen { "*" } else { "" }.into(),
                    line.name.clone(),
                    figure(line.auc),
                    figure(line.log_loss),
                    bytes(line.bytes),
                ]
            });
            let heading = "Compared by cross-validation on the training rows; * is kept, as small and within noise of the best:";
            paragraphs.push(format!(
                "{heading}\n{}",
                table(2, ["", "model", "AUC", "log loss", "size"], rows)
            ));
        }
        if let Some(shrinking) = &trained.shrinking {
            let line = |index: usize, model: &str, size| {
                [
                    model.to_owned(),
                    bytes(size),
                    figure(shrinking.auc[index]),
                    figure(shrinking.log_loss[index]),
                ]
            };
            let rows = [
                line(0, &format!("from {}", shrinking.from), shrinking.from_bytes),
                line(1, &format!("to {}", trained.summary), description.bytes),
            ];
            let heading =
                "Shrunk to fit the size limit, at this cost on folds of the training rows:";
            paragraphs
                .push(format!("{heading}\n{}", table(1, ["", "size", "AUC", "log loss"], rows)));
        }
        if let Some(test) = &trained.test {
            paragraphs.push(format!("Results on the {} test rows:", test.rows));
            paragraphs.extend(print::metrics(test));
        } else if let Some(positive) = &description.positive {
            paragraphs.push(format!("The positive class is {positive:?}."));
        }
        paragraphs.push(format!(
            "Wrote {}: {}, and {} of workspace to score a row.",
            self.output.display(),
            bytes(description.bytes),
            bytes(description.workspace_bytes)
        ));
        paragraphs
    }
}
