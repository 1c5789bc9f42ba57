//! Linear discriminant analysis.

use super::layers::Layers;
use super::settings::{Assignment, NUMBERS, SearchSpace, Values};
use super::{Estimator, Fitted, Job, boxed};
use crate::engines::linear::discriminant;
use crate::error::Result;
use crate::features::encoding::{Encoding, Numbers};
use crate::samples::Sample;

#[derive(Clone)]
pub(super) struct Lda {
    pub numbers: Numbers,
    /// How far correlations are shrunk towards 0. `None` leaves it to the data.
    pub shrinkage: Option<f64>,
}

impl Default for Lda {
    fn default() -> Self {
        Self { numbers: Numbers::MinMax, shrinkage: None }
    }
}

impl Estimator for Lda {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("shrinkage", &mut self.shrinkage, 0.0..=1f64);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![NUMBERS, ("shrinkage", Values::Logarithmic(1e-4, 1.0))]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        job.control.step("fitting", 0, 1)?;
        let encoding = Encoding::fit(sample, self.numbers);
        let layer = discriminant(&encoding.encode(sample), &sample.targets(), self.shrinkage)?;
        Ok(Box::new(Layers::linear(encoding, layer, "linear discriminant")))
    }

    fn needs_exact_weights(&self) -> bool {
        self.shrinkage.is_some()
    }

    fn smaller(&self, _: usize) -> Vec<Box<dyn Estimator>> {
        vec![boxed(self.clone()), boxed(Self { numbers: Numbers::MinMax, ..*self })]
    }
}
