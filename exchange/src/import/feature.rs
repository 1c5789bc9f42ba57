//! A field as another tool's estimator sees it, after its imputer, its encoder and its scalers.

use super::ordered::OrderedFloat;
use crate::error::{Result, unsupported};

/// Real pipelines have a handful.
const MAX_STEPS: usize = 32;

/// One thing that preprocessing does to a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Add(f64),
    Multiply(f64),
    Divide(f64),
    /// Rounds to the nearest `f32`.
    Round,
    /// Puts this in place of a missing value.
    Impute(f64),
}

/// One column of the matrix that an estimator is given.
#[derive(Clone)]
pub(super) struct Feature {
    pub field: usize,
    /// For a one-hot column, the code of the category that it is 1 for, before any steps.
    pub category: Option<u32>,
    steps: Vec<Step>,
}

/// The function `slope × value + offset`.
#[derive(Clone, Copy)]
pub(super) struct Affine {
    pub slope: f64,
    pub offset: f64,
}

impl Feature {
    pub fn new(field: usize, category: Option<u32>) -> Self {
        Self { field, category, steps: Vec::new() }
    }

    /// About how many numbers it takes in memory.
    pub fn size(&self) -> usize {
        8 + 2 * self.steps.len()
    }

    /// Whether it is still the field's own value.
    pub fn is_raw(&self) -> bool {
        self.category.is_none() && self.steps.iter().all(|&step| step == Step::Round)
    }

    /// Adds a step. None may reverse the order of values.
    pub fn push(&mut self, step: Step) -> Result<()> {
        let keeps_order = match step {
            Step::Multiply(factor) | Step::Divide(factor) => factor > 0.0 && factor.is_finite(),
            Step::Add(value) | Step::Impute(value) => value.is_finite(),
            Step::Round => true,
        };
        if !keeps_order {
            return Err(unsupported(
                "a scaler or imputer with a negative, zero or infinite factor",
            ));
        }
        if self.steps.len() == MAX_STEPS {
            return Err(unsupported(format!("more than {MAX_STEPS} steps of scaling")));
        }
        self.steps.push(step);
        Ok(())
    }

    /// What the estimator sees for a value of the field, to the bit.
    pub fn transform(&self, value: f32) -> f64 {
        self.steps.iter().fold(value.into(), |value: f64, step| match *step {
            Step::Add(term) => value + term,
            Step::Multiply(factor) => value * factor,
            Step::Divide(divisor) => value / divisor,
            Step::Round => f64::from(value as f32),
            Step::Impute(imputed) if value.is_nan() => imputed,
            Step::Impute(_) => value,
        })
    }

    /// What the steps do to a value that is present, apart from their rounding.
    pub fn affine(&self) -> Affine {
        let identity = Affine { slope: 1.0, offset: 0.0 };
        self.steps.iter().fold(identity, |Affine { slope, offset }, step| match *step {
            Step::Add(term) => Affine { slope, offset: offset + term },
            Step::Multiply(factor) => Affine { slope: slope * factor, offset: offset * factor },
            Step::Divide(divisor) => Affine { slope: slope / divisor, offset: offset / divisor },
            Step::Round | Step::Impute(_) => Affine { slope, offset },
        })
    }

    /// The largest value of the field that is transformed to one that `goes_left`. The steps keep
    /// values in order, so bisection finds it.
    pub fn raw_threshold(&self, goes_left: impl Fn(f64) -> bool) -> f32 {
        let mut low = OrderedFloat::new(f32::NEG_INFINITY).0;
        let mut high = OrderedFloat::new(f32::INFINITY).0;
        while low < high {
            let upper_middle = ((i64::from(low) + i64::from(high) + 1) >> 1) as i32;
            if goes_left(self.transform(OrderedFloat(upper_middle).value())) {
                low = upper_middle;
            } else {
                high = upper_middle - 1;
            }
        }
        OrderedFloat(low).value()
    }
}
