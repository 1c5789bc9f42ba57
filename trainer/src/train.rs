//! From a table to a model file and its figures.

use crate::budget::{Shrinking, fit_within};
use crate::draft::Draft;
use crate::error::{Error, Result, counted, listed, quoted};
use crate::evaluate::{Tally, evaluate};
use crate::finish::finish;
use crate::learners::{Candidate, Job, Learner, Progress};
use crate::metrics::Metrics;
use crate::sample::{Data, Sample};
use crate::schema;
use crate::table::{LeftOut, Source, Table, label_key};
use scorelet_formats::About;
use scorelet_runtime::Model;
use serde::Serialize;
use std::borrow::Borrow;

/// No file is larger than this, whatever the options.
const MAX_BYTES: usize = 1 << 30;

/// How to train.
pub struct Options<'a> {
    /// The kind of model.
    pub learner: Learner,
    /// The share of each class to hold out and report on. With 0 there is no test figure.
    pub holdout: f64,
    /// A table to report on, in place of held-out rows.
    pub test: Option<Source>,
    /// The positive one of two classes. By default it is the rarer.
    pub positive: Option<String>,
    /// The most bytes that the file may take. For `auto` the default is 256 KiB.
    pub max_size: Option<usize>,
    /// Decides every random choice.
    pub seed: u64,
    /// Is told how far training has come, from any thread.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            learner: Learner::default(),
            holdout: 0.2,
            test: None,
            positive: None,
            max_size: None,
            seed: 0,
            progress: None,
        }
    }
}

/// A model file, and how it came about.
#[derive(Debug, Serialize)]
pub struct Trained {
    /// The file's bytes.
    #[serde(skip)]
    pub file: Vec<u8>,
    /// The model in a few words.
    pub summary: String,
    /// The rows that it was fitted on.
    pub training_rows: usize,
    /// How long fitting and writing it took, without reading or testing.
    pub seconds: f64,
    /// The columns that it does not use.
    pub left_out: Vec<LeftOut>,
    /// What the user should know about the data.
    pub warnings: Vec<String>,
    /// What `auto` compared.
    pub comparison: Vec<Candidate>,
    /// What the size limit did, if the model had to shrink.
    pub shrinking: Option<Shrinking>,
    /// The runtime's results on the held-out rows or the test table, from these very bytes.
    pub test: Option<Metrics>,
}

/// Fits a model on a table, using rayon's current thread pool. The same table and options give the
/// same file on any number of threads. A table passed by value is freed before fitting starts.
///
/// # Errors
/// If no column is usable, an option does not suit the data, the test table is faulty, or no model
/// keeps within the size limit.
pub fn train(given: impl Borrow<Table>, options: &Options) -> Result<Trained> {
    let table = given.borrow();
    if !(0.0..=0.9).contains(&options.holdout) {
        return Err(Error::new(format!("the holdout cannot be {}", options.holdout))
            .help("it is a share from 0 to 0.9, such as 0.2"));
    }
    let test_table = options.test.as_ref().map(Source::repeatable).transpose()?;
    let mut start = std::time::Instant::now();
    let (training, held_out) =
        split(table, if options.test.is_some() { 0.0 } else { options.holdout }, options.seed);
    let (data, left_out) = schema::rows(table, &training)?;
    let (sample, held_out) =
        (Sample { data: &data, rows: training }, Sample { data: &data, rows: held_out });

    let classes = &table.labels.classes;
    let about = About {
        target: &table.target,
        learner: options.learner.name(),
        positive: positive(options, classes, &sample)?,
    };
    let mut blank = Draft::of_model(&data.fields, classes, about);
    let mut warnings = table.labels.warnings.clone();
    drop(given);
    if let Some(test) = &test_table {
        let checking = std::time::Instant::now();
        check_test_table(test, &blank, &sample)?;
        start += checking.elapsed();
    }
    let limit =
        options.max_size.or(options.learner.default_limit()).unwrap_or(MAX_BYTES).min(MAX_BYTES);
    blank.profile_within(&sample, limit);
    let job = Job { seed: options.seed, blank: &blank, limit, progress: options.progress };
    // Inside the pool, each of the many small parallel steps starts without waking a thread.
    let method = &*options.learner.method;
    let fit = rayon::scope(|_| fit_within(method, &sample, &job))?;
    let file = finish(fit.draft, &sample)?;
    let seconds = start.elapsed().as_secs_f64();

    let model = Model::open(&file)?;
    let test = match &test_table {
        Some(test) => Some(evaluate(&model, test)?),
        None if held_out.len() > 0 => {
            let mut tally = Tally::default();
            tally.labels = held_out.labels();
            tally.score(&model, &held_out.values())?;
            Some(tally.metrics(&model))
        }
        None => None,
    };

    if test.is_none() && options.holdout > 0.0 {
        warnings.push("there are too few rows to hold any out, so the model is untested".into());
    }
    let tested = test.iter().flat_map(|test| &test.classes).zip(sample.class_counts());
    for (class, rows) in tested.filter(|(class, _)| class.rows == 0) {
        warnings.push(format!(
            "class {} is untested: it has {} for training and none to test on",
            quoted(&class.label),
            counted(rows, "row")
        ));
    }
    let (summary, comparison, shrinking) = (fit.summary, fit.comparison, fit.shrinking);
    Ok(Trained {
        file,
        summary,
        training_rows: sample.len(),
        seconds,
        left_out,
        warnings,
        comparison,
        shrinking,
        test,
    })
}

/// The labelled rows to train on, and those to hold out.
fn split(table: &Table, holdout: f64, seed: u64) -> (Vec<u32>, Vec<u32>) {
    let of_row = &table.labels.of_row;
    let labels = of_row.iter().map(|label| label.unwrap_or(0)).collect();
    let data = Data {
        fields: Vec::new(),
        values: Vec::new(),
        labels,
        classes: table.labels.classes.len(),
    };
    let labelled = Sample {
        data: &data,
        rows: (0..of_row.len() as u32).filter(|&row| of_row[row as usize].is_some()).collect(),
    };
    let (training, held_out) = labelled.split(holdout, seed);
    (training.rows, held_out.rows)
}

fn positive(options: &Options, classes: &[String], sample: &Sample) -> Result<Option<u32>> {
    match (&options.positive, &sample.class_counts()[..]) {
        (None, [first, second]) => Ok(Some(u32::from(second <= first))),
        (None, _) => Ok(None),
        (Some(label), [_, _]) => (0..2)
            .find(|&class| label_key(&classes[class as usize]) == label_key(label))
            .map(Some)
            .ok_or_else(|| {
                let known = listed(classes.iter().map(String::as_str));
                Error::new(format!("the target has no label {}", quoted(label)))
                    .help(format!("its classes are {known}"))
            }),
        (Some(_), _) => Err(Error::new(format!(
            "only one of two classes can be positive, and the target has {}",
            classes.len()
        ))),
    }
}

/// Reads the test table for a model that knows only the priors, so that a fault in it shows before
/// any training is done.
fn check_test_table(test: &Source, blank: &Draft, sample: &Sample) -> Result<()> {
    let mut draft = blank.clone();
    let logits = draft.blend([], &sample.prior_logits());
    evaluate(&Model::open(&finish(draft.end(logits), &sample.thinned(8))?)?, test).map(drop)
}
