//! From a table to a model file and its figures.

use crate::budget::{Shrinking, fit_within};
use crate::completion::Completion;
use crate::decisions::{audit, monotone};
use crate::draft::Draft;
use crate::error::{Error, Result, Warning, counted, quoted};
use crate::evaluate::{EvalOptions, Tally, tally};
use crate::finish::{SCORED_ROWS, finish};
use crate::learners::{Candidate, Job, Learner};
use crate::metrics::Metrics;
use crate::options::{Options, one_of_two};
use crate::protocol::preparation::{Prepared, Screened};
use crate::protocol::splitting::Split;
use crate::protocol::tuning::{Tuned, Tuning, tune};
use crate::sample::Sample;
use crate::samples::table::{LeftOut, Table, Words};
use crate::validation::{Trial, largest};
use scorelet_data::Source;
use scorelet_formats::About;
use scorelet_runtime::Model;
use serde::Serialize;
use std::borrow::Borrow;
use std::time::Instant;

/// A model file, and how it came about.
#[derive(Debug, Default, Serialize)]
pub struct Trained {
    /// The file's bytes.
    #[serde(skip)]
    pub file: Vec<u8>,
    /// The model in a few words.
    pub summary: String,
    /// The rows that it was fitted on.
    pub training_rows: usize,
    /// How long tuning, fitting and writing it took, without reading or testing.
    pub seconds: f64,
    /// The columns that it cannot use.
    pub left_out: Vec<LeftOut>,
    /// Those that screening dropped.
    pub screened: Vec<Screened>,
    /// What the user should know about the data.
    pub warnings: Vec<Warning>,
    /// What `auto` compared.
    pub comparison: Vec<Candidate>,
    /// What tuning found.
    pub tuned: Option<Tuned>,
    /// What the size limit did, if the model had to shrink.
    pub shrinking: Option<Shrinking>,
    /// The map that calibration kept, if one helped.
    pub calibration: Option<&'static str>,
    /// The share of the test rows, or else of the training rows, with a field unlike training's.
    pub unusual_share: f64,
    /// The runtime's results on the held-out rows or the test table, from these very bytes.
    pub test: Option<Metrics>,
    /// Some of the training rows, as the model takes them, to time it on.
    #[serde(skip)]
    pub rows: Vec<f32>,
}

impl Trained {
    /// Each column that was left out or screened out, with the reason.
    pub fn unused(&self) -> impl Iterator<Item = (&str, &str)> {
        let left_out = self.left_out.iter().map(|left| (left.column.as_str(), left.reason));
        left_out.chain(
            self.screened
                .iter()
                .map(|screened| (screened.column.as_str(), screened.reason.as_str())),
        )
    }

    /// `counts` gives each class's training rows.
    pub(crate) fn warn_of_untested(&mut self, options: &Options, counts: &[usize]) {
        if self.test.is_none() && options.holdout > 0.0 {
            self.warnings.push(Warning::new(
                "there are too few rows to hold any out, so the model is untested",
            ));
        }
        for (class, &rows) in self.test.iter().flat_map(|test| &test.classes).zip(counts) {
            let label = quoted(&class.label);
            if class.rows == 0 {
                self.warnings.push(Warning::new(format!(
                    "class {label} is untested: it has {} for training and none to test on",
                    counted(rows, "row")
                )));
            } else if rows == 0 {
                self.warnings.push(Warning::new(format!(
                    "class {label} has no training row, so it is never predicted"
                )));
            }
        }
    }
}

/// What a model is tested on.
struct Test<'a> {
    table: Option<Source>,
    held_out: Sample<'a>,
    /// The held-out rows' protected cells.
    protected: Vec<(String, Words)>,
    options: EvalOptions,
}

impl Test<'_> {
    fn run<'m>(&self, model: &Model<'m>) -> Result<Option<Tally<'m>>> {
        if let Some(table) = &self.table {
            return Ok(Some(tally(model, table, &self.options)?.0));
        }
        let mut tally = Tally::new(model, self.options.for_report);
        tally.labels = self.held_out.labels();
        for (column, all) in &self.protected {
            let mut words = Words::new();
            self.held_out
                .rows
                .iter()
                .for_each(|&row| words.add(&all.spellings[all.codes[row as usize] as usize]));
            tally.protected.push((column.clone(), words));
        }
        tally.score(&self.held_out.values())?;
        Ok((self.held_out.len() > 0).then_some(tally))
    }

    /// Reads the test table for a model that knows only the priors, so that a fault in it shows
    /// before any training is done.
    fn rehearse(&self, blank: &Draft, sample: &Sample) -> Result<()> {
        let Some(table) = &self.table else { return Ok(()) };
        let mut draft = blank.clone();
        let logits = draft.blend([], &sample.prior_logits());
        tally(&Model::open(&finish(draft.end(logits), &sample.thinned(8))?)?, table, &self.options)
            .map(drop)
    }
}

/// Fits a model on a table, using rayon's current thread pool. The same table and options give the
/// same file on any number of threads. A table passed by value is freed before fitting starts.
///
/// # Errors
/// If no column is usable, an option does not suit the data, the test table is faulty, or no model
/// keeps within the size limit.
pub fn train(given: impl Borrow<Table>, options: &Options) -> Result<Trained> {
    let table = given.borrow();
    options.check()?;
    if !options.monotone.is_empty() && !options.learner.method().is_monotone() {
        return Err(Error::data(format!(
            "{} cannot promise to be monotone",
            options.learner.name()
        ))
        .help("use --model auto, boost or logistic"));
    }
    let test_table = options.test.as_ref().map(Source::repeatable).transpose()?;
    let mut start = Instant::now();
    let split =
        Split::new(table, options.held_out(), options.preparation.drop_duplicates, options.seed)?;
    let (classes, target) = (table.labels.classes.clone(), table.target.clone());
    let counts = split.class_counts(table)?;
    let positive = options.positive(&classes, &counts)?;
    let bad = options
        .scorecard
        .as_ref()
        .map(|scorecard| one_of_two(&classes, &scorecard.bad, "bad"))
        .transpose()?;
    let about = About { target: &target, learner: options.learner.name(), positive };
    let prepared = Prepared::new(table, &split.training, options, positive)?;
    let sample = prepared.sample();

    let test = Test {
        table: test_table,
        held_out: Sample { data: &prepared.data, rows: split.held_out.clone() },
        protected: table.protected.clone(),
        options: EvalOptions {
            protected: table.protected.iter().map(|column| column.0.clone()).collect(),
            for_report: options.for_report,
        },
    };
    let (bare, rehearsing) =
        (Draft::of_model(&prepared.data.fields, &classes, about), Instant::now());
    test.rehearse(&bare, &sample)?;
    start += rehearsing.elapsed();

    let search = |tuning| rayon::scope(|_| search(table, &split, options, tuning, about));
    let (learner, tuned) = options.tuning.map(search).transpose()?.unzip();
    let learner = learner.unwrap_or_else(|| options.learner.clone());
    let words = options.words(&learner, table);
    let digest = table.digest;
    let mut warnings = table.warnings.clone();
    warnings.extend(split.warnings.into_iter().map(Warning::new));
    drop((given, split.labels));

    let completion = Completion { options, sample: &sample, positive, bad };
    let mut blank = bare.clone();
    blank.origin(digest, &words);
    blank.profile_within(&sample, options.limit());
    (blank.directory.profile.orders, blank.reserved) =
        (options.reason_orders, completion.most_bytes());
    let job = Job {
        wants_unseen: completion.wants_unseen(),
        progress: options.progress,
        ..Job::new(&blank, options.limit(), options.seed)
    };
    let method = options.preparation.method(&learner);
    // Inside the pool, each of the many small parallel steps starts without waking a thread.
    let mut fit = rayon::scope(|_| fit_within(&*method, &sample, &job))?;
    let (file, calibration) = rayon::scope(|_| completion.complete(&mut fit, &*method, &job))?;
    let seconds = start.elapsed().as_secs_f64();

    let (model, rows) = (Model::open(&file)?, sample.originals().thinned(SCORED_ROWS).values());
    monotone::verify(&model, &sample)?;
    let tested = test.run(&model)?;
    let unusual = |tally: &Tally| {
        tally.unusual.iter().filter(|unusual| **unusual).count() as f64 / tally.unusual.len() as f64
    };
    let mut trained_on = Tally::new(&model, false);
    trained_on.score(&rows)?;
    let unusual_share = unusual(tested.as_ref().unwrap_or(&trained_on));
    let challenger = || {
        let plain = Options { base_rate: options.base_rate, ..Options::default() };
        let (method, job) = (
            Learner::named("logistic").ok()?.method(),
            Job { blank: &bare, limit: usize::MAX, ..job.quiet() },
        );
        let completion = Completion { options: &plain, bad: None, ..completion };
        let file = completion
            .complete(&mut fit_within(&*method, &sample, &job).ok()?, &*method, &job)
            .ok()?
            .0;
        Some(Box::new(test.run(&Model::open(&file).ok()?).ok()??.metrics()))
    };
    let test = tested.map(|tally| Metrics {
        challenger: options.for_report.then(challenger).flatten(),
        ..tally.metrics()
    });
    warnings.extend(fit.warnings.into_iter().chain(audit::warnings(&sample)).map(Warning::new));
    let mut trained = Trained {
        summary: fit.summary,
        training_rows: split.training.len(),
        seconds,
        left_out: prepared.left_out.clone(),
        screened: prepared.screened.clone(),
        warnings,
        comparison: fit.comparison,
        tuned,
        shrinking: fit.shrinking,
        calibration,
        unusual_share,
        test,
        rows,
        file,
    };
    trained.warn_of_untested(options, &counts);
    Ok(trained)
}

/// Tunes on folds of the training rows, each prepared from its own rows.
fn search(
    table: &Table,
    split: &Split,
    options: &Options,
    tuning: Tuning,
    about: About,
) -> Result<(Learner, Tuned)> {
    let folds = Sample { data: &split.labels, rows: split.training.clone() }.first_folds(
        tuning.folds,
        tuning.folds,
        options.seed ^ 8,
    );
    let prepared: Vec<Prepared> = folds
        .iter()
        .map(|(fitted, _)| Prepared::new(table, &fitted.rows, options, about.positive))
        .collect::<Result<_>>()?;
    let names: Vec<&str> = table.labels.classes.iter().map(String::as_str).collect();
    tune(options, tuning, folds.len(), |learner, fold, halt| {
        let (sample, data) = (prepared[fold].sample(), &prepared[fold].data);
        let (blank, checked) = (
            Draft::of_model(&data.fields, &table.labels.classes, about),
            Sample { data, rows: folds[fold].1.rows.clone() },
        );
        let job = Job { halt, ..Job::new(&blank, options.limit(), options.seed) };
        let fitted = options.preparation.method(learner).fit(&sample, &job)?;
        let measure = |(_, draft)| {
            Metrics::new(
                &Trial::of(draft, &checked).probabilities,
                &checked.labels(),
                &names,
                [about.positive.map(|class| class as usize); 2],
                &[],
            )
        };
        Ok(largest(&*fitted, &blank, job.limit).map(measure))
    })
}
