//! Trains several learners on one split, under one protocol.

use super::timing::Timing;
use super::train::{Options, Trained, train, train_documents};
use crate::error::{Error, ErrorKind, Result};
use crate::samples::table::Dataset;
use crate::selection::Learner;
use scorelet_data::Inputs;
use std::sync::atomic::Ordering;

const USUAL_FOR_TABLES: [&str; 7] =
    ["logistic", "cart", "forest", "boost", "deep-forest", "mlp", "ssae-lda"];
const USUAL_FOR_DOCUMENTS: [&str; 3] = ["svm", "logistic", "mlp"];

/// One learner's model, and how fast it scores.
pub struct Compared {
    /// The model and its test figures.
    pub trained: Trained,
    /// Its speed on some of its training rows.
    pub timing: Timing,
}

/// The learners with these names, each once, or the usual ones for the data if none is named. A
/// setting `KEY` goes to every learner that has it, and `NAME.KEY` to one.
///
/// # Errors
/// If a learner is unknown or does not suit the data, or no learner takes a setting.
pub fn learners_to_compare(
    names: &[String],
    settings: &[(String, String)],
    data: &Dataset,
) -> Result<Vec<Learner>> {
    let is_documents = matches!(data, Dataset::Documents(_));
    let usual = if is_documents { &USUAL_FOR_DOCUMENTS[..] } else { &USUAL_FOR_TABLES };
    let names: Vec<&str> =
        if names.is_empty() { usual.into() } else { names.iter().map(String::as_str).collect() };
    let mut learners: Vec<Learner> = Vec::new();
    for name in names {
        let learner = Learner::named(name)?.for_input(is_documents)?;
        if learners.iter().all(|earlier| earlier.name() != learner.name()) {
            learners.push(learner);
        }
    }
    for (setting, value) in settings {
        apply_setting(&mut learners, setting, value)?;
    }
    Ok(learners)
}

fn apply_setting(learners: &mut [Learner], setting: &str, value: &str) -> Result<()> {
    let mut is_taken = false;
    for learner in learners {
        let key = match setting.split_once('.') {
            Some((name, key)) if name == learner.name() => key,
            None if learner.has_setting(setting) => setting,
            _ => continue,
        };
        *learner = learner.clone().with(key, value)?;
        is_taken = true;
    }
    if !is_taken {
        return Err(Error::options(format!(
            "none of the models compared has the setting {setting:?}"
        )));
    }
    Ok(())
}

/// Trains, tests and times the learner in `options`, as one entry of a comparison. Calls that
/// differ only in the learner use the same split. Documents are tested on `test_documents` if there
/// are any.
///
/// # Errors
/// Those of [`train`]. Once `options.stop` is set, nothing more starts and the error is
/// [`ErrorKind::Cancelled`].
pub fn compare(
    data: &Dataset,
    options: &Options,
    test_documents: Option<&Inputs>,
) -> Result<Compared> {
    if options.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
        let message =
            format!("{} was not run, because of the interruption", options.learner.name());
        return Err(Error::new(ErrorKind::Cancelled, message));
    }
    // `auto` chooses its own settings.
    let tuning = options.tuning.filter(|_| !options.learner.is_auto());
    let options = Options { tuning, ..options.clone() };
    let trained = match data {
        Dataset::Table(table) => train(table, &options)?,
        Dataset::Documents(documents) => {
            train_documents(documents, &options, test_documents, None)?
        }
    };
    Ok(Compared { timing: Timing::of_trained(&trained)?, trained })
}
