//! Calibrates a fit on predictions for customers that it did not learn from.

use crate::engines::calibration::Calibration;
use crate::error::Result;
use crate::learners::validation::{CHECKED_ROWS, Entry, cross_validate};
use crate::learners::{Estimator, Job, OutOfFold};
use crate::numeric::Stream;
use crate::samples::Sample;

/// Fits `estimator` again on folds of the sample, for the learners whose own fit gave no such logits.
pub(crate) fn predict_out_of_fold(
    estimator: &dyn Estimator,
    sample: &Sample,
    job: &Job,
) -> Result<Option<OutOfFold>> {
    let folds = sample.folds_to_check(CHECKED_ROWS, job.seed.stream(Stream::CalibrationFolds));
    let entry = Entry { estimator, room: job.room };
    let trial = cross_validate(&[entry], &folds, job, "calibrating")?.pop().flatten();
    Ok(trial.map(|trial| OutOfFold::new(&folds.checked, trial.logits)))
}

/// What a model's logits need.
#[derive(Clone, Copy)]
pub(crate) struct CalibrationPlan {
    /// Whether the classes were evened out, so that the real rates must be put back in any case.
    pub restores_rates: bool,
    /// The fewest rows on which a whole map is fitted, or `None` for no such map.
    pub least_rows: Option<usize>,
}

impl CalibrationPlan {
    /// Whether a sample of this many rows needs out-of-fold logits.
    pub fn needs_logits(self, rows: usize) -> bool {
        self.restores_rates || self.fits_a_map(rows)
    }

    fn fits_a_map(self, rows: usize) -> bool {
        self.least_rows.is_some_and(|least| rows >= least)
    }

    /// The map for these out-of-fold logits of `rows`.
    pub fn fit(self, logits: &[f32], rows: &Sample) -> Calibration {
        let targets = rows.targets();
        let start = if self.restores_rates {
            Calibration::matching_rates(logits, &targets)
        } else {
            Calibration::identity(targets.objective)
        };
        if self.fits_a_map(rows.len()) { Calibration::fit(logits, &targets, start) } else { start }
    }
}
