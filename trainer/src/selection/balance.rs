//! Evens out the classes for any estimator, and then puts the real class rates back.

use super::smote::oversample;
use crate::error::{Result, Warning};
use crate::learners::settings::{Assignment, SearchSpace};
use crate::learners::{Candidate, Estimator, Fitted, Job, boxed};
use crate::samples::Sample;
use scorelet_graph::{Graph, Range};

/// What the stage that restores the rates takes beside a float for each output.
const SHIFT_BYTES: usize = 32;

/// How the classes are evened out for training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Balance {
    /// By new rows between those near the border (Han, Wang and Mao, 2005).
    BorderlineSmote,
    /// By raising each class's weights until it weighs as much as the heaviest.
    Weights,
}

pub(crate) struct Balanced {
    pub inner: Box<dyn Estimator>,
    pub balance: Balance,
}

/// What each class's weights must be multiplied by for it to weigh as much as the heaviest.
fn evening_factors(sample: &Sample) -> Vec<f32> {
    let totals = sample.targets().class_weights();
    let heaviest = totals.iter().copied().fold(0.0, f64::max);
    totals.iter().map(|&total| if total > 0.0 { (heaviest / total) as f32 } else { 1.0 }).collect()
}

impl Balanced {
    fn fit_even(
        &self,
        real: &Sample,
        even: &Sample,
        mut warnings: Vec<Warning>,
        job: &Job,
    ) -> Result<Box<dyn Fitted>> {
        let priors = real.targets().prior_logits().into_iter().zip(even.targets().prior_logits());
        let shift: Vec<f32> = priors.map(|(real, even)| real - even).collect();
        let room = job.room.saturating_sub(SHIFT_BYTES + size_of_val(&shift[..]));
        let inner = self.inner.fit(even, &job.part(room))?;
        warnings.extend(inner.warnings());
        Ok(Box::new(Restored { inner, shift, warnings }))
    }
}

impl Estimator for Balanced {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.inner.configure(assignment);
    }

    fn search_space(&self, row_weight: f64) -> SearchSpace {
        self.inner.search_space(row_weight)
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        match self.balance {
            Balance::Weights => self.fit_even(
                sample,
                &sample.with_class_factors(&evening_factors(sample)),
                Vec::new(),
                job,
            ),
            Balance::BorderlineSmote => {
                let (set, warnings) = oversample(sample, job.seed);
                self.fit_even(sample, &Sample::all(&set), warnings, job)
            }
        }
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        self.inner.smaller(room).into_iter().map(|inner| boxed(Self { inner, ..*self })).collect()
    }

    fn is_monotone(&self) -> bool {
        self.inner.is_monotone()
    }

    fn needs_exact_weights(&self) -> bool {
        self.inner.needs_exact_weights()
    }

    fn default_size_limit(&self) -> Option<usize> {
        self.inner.default_size_limit()
    }

    fn least_calibration_rows(&self) -> Option<usize> {
        self.inner.least_calibration_rows()
    }
}

/// A fit on even classes, with its logits shifted to the real priors.
struct Restored {
    inner: Box<dyn Fitted>,
    shift: Vec<f32>,
    warnings: Vec<Warning>,
}

impl Fitted for Restored {
    fn sizes(&self) -> usize {
        self.inner.sizes()
    }

    fn add_stages(&self, size: usize, fields: Range, graph: &mut Graph) -> Range {
        let logits = self.inner.add_stages(size, fields, graph);
        graph.blend([(logits, 1.0)], &self.shift)
    }

    fn summary(&self, size: usize) -> String {
        self.inner.summary(size)
    }

    fn warnings(&self) -> Vec<Warning> {
        self.warnings.clone()
    }

    fn comparison(&self) -> Vec<Candidate> {
        self.inner.comparison()
    }
}
