//! The model that a report sets beside another: the best of those that add up one effect per field.

use super::codes::WithCodes;
use crate::error::Result;
use crate::features::encoding::Numbers;
use crate::learners::logistic::Logistic;
use crate::learners::validation::{Entry, Trial, cross_validate, rank};
use crate::learners::{Job, boxed};
use crate::numeric::losses::log_loss;
use crate::samples::Folds;

/// Of the logistic regressions on each encoding of numbers, the one with the lowest log loss on these
/// folds: its setting `numbers`, and its results. There is none if none can be fitted.
pub(crate) fn best_additive(folds: &Folds, job: &Job) -> Result<Option<(&'static str, Trial)>> {
    if folds.is_empty() {
        return Ok(None);
    }
    let estimators =
        Numbers::NAMES.map(|(_, numbers)| boxed(WithCodes(boxed(Logistic::on(numbers)))));
    let mut trials = cross_validate(&Entry::all(&estimators, usize::MAX), folds, job, "")?;
    let best = rank(&trials, folds, log_loss)[0];
    Ok(trials[best].take().map(|trial| (Numbers::NAMES[best].0, trial)))
}
