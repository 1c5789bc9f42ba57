//! How the predicted classes match the true ones.

use super::Targets;
use scorelet_runtime::most_likely;
use serde::Serialize;

/// The rates of one class against the rest, or their mean over classes. A rate with nothing to
/// divide by is 0.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Rates {
    /// The share of the rows predicted as the class that are in it.
    pub precision: f64,
    /// The share of the class's rows that were found, also called recall.
    pub sensitivity: f64,
    /// The share of the other rows that were not taken for the class.
    pub specificity: f64,
    /// The harmonic mean of precision and sensitivity.
    pub f1: f64,
}

pub(crate) struct Confusion {
    /// Row counts, by true class and then by predicted class.
    pub counts: Vec<Vec<usize>>,
    /// The weight of each class's rows, of those predicted as it, and of those that are both.
    actual: Vec<f64>,
    predicted: Vec<f64>,
    found: Vec<f64>,
    total: f64,
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

impl Confusion {
    /// A row that `is_other` marks gets no predicted class, and so counts as wrong.
    pub fn new(probabilities: &[f32], targets: &Targets, is_other: &[bool]) -> Self {
        let classes = targets.classes();
        let mut counts = vec![vec![0; classes]; classes];
        let mut predicted = vec![0.0; classes];
        let mut found = vec![0.0; classes];
        for (row, own) in probabilities.chunks_exact(classes).enumerate() {
            if is_other.get(row) == Some(&true) {
                continue;
            }
            let class = most_likely(own);
            counts[targets.class(row)][class] += 1;
            predicted[class] += targets.weight(row);
            if class == targets.class(row) {
                found[class] += targets.weight(row);
            }
        }
        let actual = targets.class_weights();
        Self { counts, total: actual.iter().sum(), actual, predicted, found }
    }

    pub fn accuracy(&self) -> f64 {
        ratio(self.found.iter().sum(), self.total)
    }

    /// The accuracy of always guessing the heaviest class.
    pub fn majority_accuracy(&self) -> f64 {
        ratio(self.actual.iter().copied().fold(0.0, f64::max), self.total)
    }

    pub fn rates(&self, class: usize) -> Rates {
        let [found, actual, predicted] =
            [&self.found, &self.actual, &self.predicted].map(|of_class| of_class[class]);
        let others = self.total - actual;
        Rates {
            precision: ratio(found, predicted),
            sensitivity: ratio(found, actual),
            specificity: ratio(others - (predicted - found), others),
            f1: ratio(2.0 * found, actual + predicted),
        }
    }

    /// The plain mean over the classes that occur or are predicted.
    pub fn macro_average(&self) -> Rates {
        self.average(|class| f64::from(self.actual[class] + self.predicted[class] > 0.0))
    }

    /// The mean in which each class counts by its weight.
    pub fn weighted_average(&self) -> Rates {
        self.average(|class| self.actual[class])
    }

    fn average(&self, weight: impl Fn(usize) -> f64) -> Rates {
        let total = (0..self.actual.len()).map(&weight).sum();
        let mut mean = Rates::default();
        for class in 0..self.actual.len() {
            let rates = self.rates(class);
            let share = ratio(weight(class), total);
            mean.precision += share * rates.precision;
            mean.sensitivity += share * rates.sensitivity;
            mean.specificity += share * rates.specificity;
            mean.f1 += share * rates.f1;
        }
        mean
    }
}
