//! Logistic regression with a ridge penalty whose strength the data sets.

use super::layers::Layers;
use super::settings::{Assignment, NUMBERS, SearchSpace, Values};
use super::{Estimator, Fitted, Job, boxed};
use crate::engines::linear::Ridge;
use crate::error::Result;
use crate::features::encoding::{Affine, Encoding, Numbers};
use crate::numeric::Inputs;
use crate::samples::{Field, Sample};

#[derive(Clone)]
pub(crate) struct Logistic {
    numbers: Numbers,
    /// `None` leaves it to the data.
    penalty: Option<f64>,
}

impl Logistic {
    pub fn on(numbers: Numbers) -> Self {
        Self { numbers, penalty: None }
    }
}

impl Default for Logistic {
    fn default() -> Self {
        Self::on(Numbers::MinMax)
    }
}

impl Estimator for Logistic {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("penalty", &mut self.penalty, 1e-12..=1e12f64);
    }

    fn search_space(&self, row_weight: f64) -> SearchSpace {
        vec![NUMBERS, ("penalty", Values::Logarithmic(1e-2 * row_weight, 1e3 * row_weight))]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let ridge = Ridge {
            inputs: &encoding.encode(sample),
            targets: &sample.targets(),
            continuous: &encoding.continuous(),
            penalty: self.penalty,
            control: job.control,
        };
        let layer = fit_with_signs(&ridge, &required_signs(&encoding, sample.fields()))?;
        let summary = match self.numbers {
            Numbers::Piecewise => "piecewise logistic regression",
            _ => "logistic regression",
        };
        Ok(Box::new(Layers::linear(encoding, layer, summary)))
    }

    fn smaller(&self, _: usize) -> Vec<Box<dyn Estimator>> {
        vec![boxed(self.clone()), boxed(Self { numbers: Numbers::MinMax, ..*self })]
    }

    fn needs_exact_weights(&self) -> bool {
        true
    }

    fn is_monotone(&self) -> bool {
        true
    }
}

/// The sign that each input's weight must have, or 0. It is how that input changes from a row with
/// every monotone field at its safest to one with each at its riskiest.
fn required_signs(encoding: &Encoding, fields: &[Field]) -> Vec<f32> {
    let extreme_row =
        |side: f32| fields.iter().map(move |field| side * field.monotone_sign * f32::MAX);
    let rows: Vec<f32> = extreme_row(-1.0).chain(extreme_row(1.0)).collect();
    let inputs = encoding.encode_rows(&rows).first_rows(2);
    let (lowest, highest) = inputs.split_at(encoding.width());
    lowest.iter().zip(highest).map(|(lowest, highest)| highest - lowest).collect()
}

/// Holds weights of the wrong sign at 0, and fits the rest again until none is left.
fn fit_with_signs(ridge: &Ridge, signs: &[f32]) -> Result<Affine> {
    let mut held = vec![false; signs.len()];
    loop {
        let layer = ridge.fit(&held)?;
        let wrong: Vec<usize> =
            (0..signs.len()).filter(|&input| signs[input] * layer.weights[input] < 0.0).collect();
        if wrong.is_empty() {
            return Ok(layer);
        }
        for input in wrong {
            held[input] = true;
        }
    }
}
