//! A field as a foreign model sees it, after its imputer, its encoder and its scalers.

use super::classifier::unsupported;
use super::columns::Ordered;
use crate::error::Result;

/// Real pipelines have a handful.
const MAX_STEPS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Add(f64),
    Multiply(f64),
    Divide(f64),
    /// To the nearest `f32`.
    Round,
    /// What a gap becomes.
    Fill(f64),
}

#[derive(Clone)]
pub(super) struct Feature {
    pub field: usize,
    /// If set, the steps start from 1 for the category with this code, and from 0 for any other.
    pub category: Option<u32>,
    steps: Vec<Step>,
}

impl Feature {
    pub fn new(field: usize, category: Option<u32>) -> Self {
        Self { field, category, steps: Vec::new() }
    }

    /// About how many numbers it takes in memory.
    pub fn size(&self) -> usize {
        8 + 2 * self.steps.len()
    }

    pub fn is_raw(&self) -> bool {
        self.category.is_none() && self.steps.iter().all(|&step| step == Step::Round)
    }

    /// Adds a step. None may reverse the order of values.
    pub fn then(&mut self, step: Step) -> Result<()> {
        let is_sound = match step {
            Step::Multiply(factor) | Step::Divide(factor) => factor > 0.0 && factor.is_finite(),
            Step::Add(value) | Step::Fill(value) => value.is_finite(),
            Step::Round => true,
        };
        if !is_sound {
            return Err(unsupported(
                "a scaler or imputer with a negative, zero or infinite factor",
            ));
        } else if self.steps.len() == MAX_STEPS {
            return Err(unsupported(format!("more than {MAX_STEPS} steps of scaling")));
        }
        self.steps.push(step);
        Ok(())
    }

    /// What the model sees for a value, to the bit.
    pub fn of(&self, value: f32) -> f64 {
        self.steps.iter().fold(value.into(), |value: f64, step| match *step {
            Step::Add(term) => value + term,
            Step::Multiply(factor) => value * factor,
            Step::Divide(divisor) => value / divisor,
            Step::Round => f64::from(value as f32),
            Step::Fill(fill) if value.is_nan() => fill,
            Step::Fill(_) => value,
        })
    }

    /// The slope and the offset of the steps, without their rounding.
    pub fn line(&self) -> (f64, f64) {
        self.steps.iter().fold((1.0, 0.0), |(slope, offset), step| match *step {
            Step::Add(term) => (slope, offset + term),
            Step::Multiply(factor) => (slope * factor, offset * factor),
            Step::Divide(divisor) => (slope / divisor, offset / divisor),
            Step::Round | Step::Fill(_) => (slope, offset),
        })
    }

    /// The largest `f32` for which the model sees something that `is_low`. The steps keep values in
    /// order, so bisection finds it.
    pub fn cut(&self, is_low: impl Fn(f64) -> bool) -> f32 {
        let [mut low, mut high] = [-f32::INFINITY, f32::INFINITY].map(|end| Ordered::new(end).0);
        while low < high {
            let middle = ((i64::from(low) + i64::from(high) + 1) >> 1) as i32;
            if is_low(self.of(Ordered(middle).value())) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        Ordered(low).value()
    }
}
