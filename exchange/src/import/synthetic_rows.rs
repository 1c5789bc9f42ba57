//! Rows made up from a model alone, for when there is no table.

use super::classifier::{Classifier, Estimator};
use super::ensemble::Test;
use super::network::Scaling;
use crate::error::Result;
use rand::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;

const ROWS: usize = 128;

impl Classifier {
    /// Rows that take many paths through the model, one after another, for its self-test and its
    /// fields' importance. They are the same every time.
    ///
    /// # Errors
    /// If its fields or their preprocessing cannot be represented.
    pub fn synthetic_rows(&self) -> Result<Vec<f32>> {
        let fields = self.fields()?;
        let candidates = self.telling_numbers()?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut rows = Vec::new();
        for _ in 0..ROWS {
            for (field, numbers) in fields.iter().zip(&candidates) {
                rows.push(match field.categories() {
                    Some(categories) => {
                        random.random_range(0..=categories.names.len() as u32) as f32
                    }
                    None => numbers.choose(&mut random).copied().unwrap_or(0.0),
                });
            }
        }
        Ok(rows)
    }

    /// For each field, values that the model treats differently: both sides of every threshold, or
    /// the scaler's centre and a spread to either side of it.
    fn telling_numbers(&self) -> Result<Vec<Vec<f32>>> {
        match &self.estimator {
            Estimator::Trees(ensemble) => {
                let mut by_field = vec![Vec::new(); self.inputs.len()];
                for condition in ensemble.conditions() {
                    if let Test::Above { threshold, .. } = condition.test
                        && let Some(numbers) = by_field.get_mut(condition.field)
                    {
                        numbers.extend([threshold, threshold.next_up()]);
                    }
                }
                Ok(by_field)
            }
            Estimator::Network(network) => {
                let around = |Scaling { centre, spread, .. }| {
                    [-1.0, 0.0, 1.0].map(|side| centre + side * spread).to_vec()
                };
                Ok(network.scalings(self.inputs.len())?.into_iter().map(around).collect())
            }
        }
    }
}
