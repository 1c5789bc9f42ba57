//! Proposes points of a search space: at random at first, and then by TPE.

use crate::error::{Error, ErrorKind, Result};
use crate::learners::settings::{SearchSpace, Values};
use crate::numeric::{Random, Seed, Stream};
use rand::prelude::*;
use tpe::TpeOptimizer;

/// This many trials come before TPE chooses.
const RANDOM_TRIALS: usize = 10;

pub(super) struct Sampler {
    settings: Vec<(Values, TpeOptimizer)>,
    random: Random,
}

/// The range that a setting is searched in.
fn range(values: Values) -> [f64; 2] {
    match values {
        Values::Listed(listed) => [0.0, listed.len() as f64],
        Values::Linear(low, high) => [low, high],
        Values::Logarithmic(low, high) => [low.ln(), high.ln()],
    }
}

/// The setting at a point of its range, to three digits.
pub(super) fn setting_at(values: Values, point: f64) -> String {
    let number = match values {
        Values::Listed(listed) => return listed[point as usize].into(),
        Values::Linear(..) => point,
        Values::Logarithmic(..) => point.exp(),
    };
    format!("{number:.2e}").parse().unwrap_or(number).to_string()
}

impl Sampler {
    pub fn new(space: &SearchSpace, seed: Seed) -> Self {
        let with_optimizer = |&(_, values): &(&str, Values)| {
            let [low, high] = range(values);
            let estimator = match values {
                Values::Listed(_) => tpe::histogram_estimator(),
                _ => tpe::parzen_estimator(),
            };
            (
                values,
                TpeOptimizer::new(estimator, tpe::range(low, high).expect("no range is empty")),
            )
        };
        Self {
            settings: space.iter().map(with_optimizer).collect(),
            random: seed.stream(Stream::TuningTrials),
        }
    }

    /// A point in each setting's range, for the trial with this number.
    pub fn ask(&mut self, number: usize) -> Vec<f64> {
        let mut points = Vec::new();
        for (values, optimizer) in &mut self.settings {
            let [low, high] = range(*values);
            let chosen =
                if number >= RANDOM_TRIALS { optimizer.ask(&mut self.random).ok() } else { None };
            let point = chosen.unwrap_or_else(|| self.random.random_range(low..high));
            points.push(if matches!(values, Values::Listed(_)) { point.floor() } else { point });
        }
        points
    }

    pub fn tell(&mut self, points: &[f64], loss: f64) -> Result<()> {
        for ((_, optimizer), &point) in self.settings.iter_mut().zip(points) {
            optimizer
                .tell(point, loss)
                .map_err(|error| Error::new(ErrorKind::Training, error.to_string()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::selection::Learner;

    #[test]
    fn every_learner_but_auto_takes_both_ends_of_its_space() {
        let named = |name| Learner::named(name).unwrap();
        let for_documents =
            Learner::names_for_documents().map(|name| named(name).for_documents().unwrap());
        for learner in
            Learner::names().map(named).chain(for_documents).filter(|learner| !learner.is_auto())
        {
            let space = learner.estimator().unwrap().search_space(1.0);
            assert!(!space.is_empty(), "{learner:?}");
            for (key, values) in space {
                let [low, high] = range(values);
                for point in [low, high.next_down()] {
                    learner.clone().with(key, &setting_at(values, point)).unwrap();
                }
            }
        }
    }
}
