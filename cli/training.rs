//! What `train` and `compare` share: their options, reading the data, and one run of training.

use crate::files::{Contents, Output, catch_interrupt, file_name, stop_requested};
use crate::print;
use crate::progress::Bar;
use crate::protocol::{Deciding, Preparing, Searching};
use crate::reading::Reading;
use crate::values::{column_with, group, pair, share, size, special};
use anyhow::{Result, bail};
use scorelet_runtime::Model;
use scorelet_trainer::{
    ColumnType, Dataset, Documents, GroupBy, Inputs, Learner, Options, Special, TableOptions,
    Trained, text_column, train, train_documents,
};
use std::path::{Path, PathBuf};

const TYPES: [(&str, Option<ColumnType>); 3] = [
    ("number", Some(ColumnType::Number)),
    ("category", Some(ColumnType::Category)),
    ("text", None),
];

#[derive(clap::Args)]
pub struct Training {
    /// A table (CSV, Excel or Parquet), a folder with a subfolder of documents per class, or - for standard input
    pub data: PathBuf,
    /// The column to predict; a folder needs none
    #[arg(long, value_name = "COL")]
    target: Option<String>,
    /// The column of documents [default: prose, if it is the only input]
    #[arg(long, value_name = "COL")]
    text: Option<String>,
    /// The share of rows to hold out and test on, up to 0.9; 0 trains on all
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, allow_negative_numbers = true, value_parser = share)]
    holdout: f64,
    /// Train on every row, and test on this table or folder
    #[arg(long, value_name = "DATA", conflicts_with = "holdout")]
    test: Option<PathBuf>,
    /// Hold out the latest rows by this column, in place of random ones
    #[arg(long, value_name = "DATECOL", conflicts_with = "test")]
    split_by: Option<String>,
    /// Leave a column out
    #[arg(long, value_name = "COL")]
    ignore: Vec<String>,
    /// Leave a column out, and compare the results by its groups
    #[arg(long, value_name = "COL")]
    protected: Vec<String>,
    /// A column that says how much each row counts, in training and in the figures
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// The column that tells customers apart, whose rows stay on one side of every split [default: a repeating identifier, or else copies]
    #[arg(long, value_name = "COL|none", value_parser = group)]
    group: Option<GroupBy>,
    /// Numbers that are codes and not amounts, in one column or in all
    #[arg(long, value_name = "[COL=]CODE,...", allow_hyphen_values = true, value_parser = special)]
    special: Vec<Special>,
    /// Overrule a column's inferred type
    #[arg(long = "type", value_name = "COL=number|category|text", value_parser = |text: &str| column_with(text, &TYPES))]
    types: Vec<(String, Option<ColumnType>)>,
    /// The positive one of two classes [default: the bad one, or else 1, true or yes, or else the rarer]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    positive: Option<String>,
    /// The most that the file may take, such as 64KiB [default for auto and for documents: 256KiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_size: Option<usize>,
    /// Change a setting of the model; an unknown key lists the known ones
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
    pub settings: Vec<(String, String)>,
    /// Decides every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write a validation report
    #[arg(long, value_name = "FILE.html", value_parser = file_name)]
    report: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    deciding: Deciding,
    #[command(flatten)]
    preparing: Preparing,
    #[command(flatten)]
    searching: Searching,
}

impl Training {
    /// The files that must not be overwritten.
    pub fn inputs(&self) -> Vec<&Path> {
        [Some(self.data.as_path()), self.test.as_deref()].into_iter().flatten().collect()
    }

    pub fn is_tested(&self) -> bool {
        self.holdout > 0.0
    }

    /// What the figures were measured on.
    pub fn tested_on(&self) -> String {
        let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
        let which = if self.split_by.is_some() { "the latest" } else { "held-out" };
        self.test.as_deref().map_or_else(|| format!("{which} cases of {}", name(&self.data)), name)
    }

    /// Where the report goes, which is none of the inputs or `others`.
    pub fn report(&self, others: &[&Path]) -> Result<Option<Output>> {
        if self.report.is_some() && !self.is_tested() {
            bail!("--report needs rows to test on, and --holdout 0 leaves none");
        }
        self.report
            .as_deref()
            .map(|path| Output::new(path, Contents::Report, &[&self.inputs(), others].concat()))
            .transpose()
    }

    fn text(&self) -> Result<Option<&str>> {
        let typed =
            self.types.iter().filter(|column| column.1.is_none()).map(|column| column.0.as_str());
        match typed.chain(self.text.as_deref()).collect::<Vec<_>>()[..] {
            [first, .., last] if first != last => bail!(
                "a model reads one column of text, and {first:?} and {last:?} were both named"
            ),
            ref named => Ok(named.first().copied()),
        }
    }

    fn group(&self) -> GroupBy {
        self.group.clone().unwrap_or_default()
    }

    /// Documents from a folder or for `--from`, where only copies can be grouped.
    fn grouped(&self, documents: Documents) -> Result<Dataset> {
        match self.group() {
            GroupBy::Auto => Ok(Dataset::Documents(documents)),
            GroupBy::None => Ok(Dataset::Documents(documents.ungrouped())),
            GroupBy::Column(_) => bail!("--group COL needs a table, and does not go with --from"),
        }
    }

    /// Reads the data, as more documents for a model if it is to start `from` one.
    pub fn read(&self, from: Option<&Model>) -> Result<Dataset> {
        if self.test.as_ref().is_some_and(|test| {
            [test, &self.data].iter().all(|path| path.is_file() || path.is_dir())
                && same_file::is_same_file(test, &self.data).unwrap_or(false)
        }) {
            print::warn("the test table is the training table, so its figures flatter the model");
        }
        let name = self.data.display().to_string();
        let target = self.target.as_deref();
        let text = self.text()?;
        let _bar = Bar::new(&format!("reading {name}"));
        if (from.is_some() || self.data.is_dir())
            && (self.split_by.is_some() || self.weight.is_some() || !self.protected.is_empty())
        {
            bail!("--split-by, --weight and --protected need a table, and do not go with --from");
        }
        Ok(match (from, target) {
            (Some(model), _) => {
                let inputs = self.reading.inputs(
                    std::slice::from_ref(&self.data),
                    text,
                    text_column(model)?,
                )?;
                self.grouped(Documents::read_more(&inputs, &name, target, model)?)?
            }
            _ if self.data.is_dir() => {
                self.grouped(Documents::read_folder(&self.data, target.unwrap_or("class"))?)?
            }
            (_, Some(target)) => {
                let types = self
                    .types
                    .iter()
                    .filter_map(|(column, kind)| Some((column.clone(), (*kind)?)))
                    .collect();
                let columns = TableOptions {
                    target: target.into(),
                    ignore: self.ignore.clone(),
                    types,
                    weight: self.weight.clone(),
                    protected: self.protected.clone(),
                    split_by: self.split_by.clone(),
                    group: self.group(),
                };
                Dataset::read(&self.reading.source(&self.data), &columns, text)?
            }
            (_, None) if !self.data.exists() && name != "-" => {
                bail!("there is no table or folder {name}")
            }
            (_, None) => bail!(
                "{name} is not a folder of documents, so it needs --target COL, the column to predict"
            ),
        })
    }

    pub fn options(&self, learner: Learner) -> Options<'static> {
        Options {
            learner,
            holdout: self.holdout,
            test: self.test.as_ref().map(|test| self.reading.source(test)),
            positive: self.positive.clone(),
            max_size: self.max_size,
            seed: self.seed,
            special: self.special.clone(),
            preparation: self.preparing.preparation(),
            tuning: self.searching.tuning(),
            for_report: self.report.is_some(),
            stop: Some(stop_requested()),
            ..self.deciding.options()
        }
    }

    /// The documents of `--test`, which are read from the same column as the training ones.
    pub fn test_documents(&self, documents: &Documents) -> Result<Option<Inputs>> {
        let Some(test) = &self.test else { return Ok(None) };
        let paths = std::slice::from_ref(test);
        Ok(Some(self.reading.inputs(paths, self.text.as_deref(), documents.column())?))
    }

    pub fn fit_documents(
        &self,
        documents: &Documents,
        options: Options,
        from: Option<&Model>,
    ) -> Result<Trained> {
        let test = self.test_documents(documents)?;
        with_progress(options, |options| train_documents(documents, options, test.as_ref(), from))
    }
}

/// Fits a table, which is freed first if it is passed by value.
pub fn fit_table(
    table: impl std::borrow::Borrow<scorelet_trainer::Table>,
    options: Options,
) -> Result<Trained> {
    with_progress(options, |options| train(table, options))
}

fn with_progress(
    options: Options,
    fit: impl FnOnce(&Options) -> Result<Trained, scorelet_trainer::Error>,
) -> Result<Trained> {
    let bar = Bar::new(&format!("training {}", options.learner.name()));
    let _catching = options.tuning.map(|_| catch_interrupt());
    Ok(fit(&Options { progress: Some(&|progress| bar.show(progress)), ..options })?)
}

/// The learner of that name for this kind of data.
pub fn learner(name: &str, data: &Dataset) -> Result<Learner> {
    let learner = Learner::named(name)?;
    Ok(if matches!(data, Dataset::Documents(_)) { learner.for_documents()? } else { learner })
}

/// What the user should know about a run, a line each.
pub fn warnings(trained: &Trained) -> Vec<String> {
    let unused =
        trained.unused().map(|(column, reason)| format!("left out column {column:?}: {reason}"));
    unused
        .chain(trained.warnings.iter().map(crate::help::explain_warning))
        .chain(trained.test.iter().flat_map(print::warnings))
        .collect()
}

/// Words the remedies of a run's warnings, for JSON and the report.
pub fn word_remedies(trained: &mut Trained) {
    crate::help::word_remedies(&mut trained.warnings);
    if let Some(test) = &mut trained.test {
        crate::help::word_remedies(&mut test.warnings);
    }
}
