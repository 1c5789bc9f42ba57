//! The weights that most learners train on, in which light strata and light classes get a say.
//!
//! Where one class was sampled and the other kept whole, a weighted loss rests on the few heavy rows
//! that look like the rare class, and so do early stopping and calibration. Training on the classes
//! as they were sampled and then shifting the logits gives the same probabilities with far less
//! noise (King and Zeng, 2001).

use super::strata::lifted_weights;
use crate::samples::Sample;

/// Classes are lifted if the weights make the rarest this many times as rare as the rows do.
const FAR_RARER: f64 = 4.0;

/// Other weights for a training set, and the way back to the user's.
pub(crate) struct Lifting {
    /// One for each row of the set.
    pub weights: Vec<f32>,
    /// What to add to the logits that are learned under them, unless no class was lifted.
    pub shift: Option<Vec<f32>>,
}

impl Lifting {
    /// The lifting for these training rows, if they need any.
    pub fn new(sample: &Sample) -> Option<Self> {
        let by_strata = lifted_weights(sample);
        let weights = by_strata.as_deref().or(sample.set.weights.as_deref())?;
        let Some(factors) = class_factors(&sample.with_weights(Some(weights))) else {
            return by_strata.map(|weights| Self { weights, shift: None });
        };
        let lifted = |(&weight, &label): (&f32, &u16)| weight * factors[usize::from(label)] as f32;
        let inverses: Vec<f64> = factors.iter().map(|factor| factor.recip()).collect();
        Some(Self {
            weights: weights.iter().zip(&sample.set.labels).map(lifted).collect(),
            shift: Some(sample.objective().logits(&inverses)),
        })
    }
}

/// What brings each class's mean weight up to the highest, if the weights make a class far rarer.
fn class_factors(sample: &Sample) -> Option<Vec<f64>> {
    let totals = sample.targets().class_weights();
    let counts: Vec<f64> = sample.class_counts().into_iter().map(|count| count as f64).collect();
    if FAR_RARER * least_share(&totals) >= least_share(&counts) {
        return None;
    }
    let means = totals.iter().zip(&counts).map(|(total, count)| total / count.max(1.0));
    let highest = means.clone().fold(0.0, f64::max);
    Some(means.map(|mean| if mean > 0.0 { highest / mean } else { 1.0 }).collect())
}

/// The share of the smallest of `amounts` that is not 0.
fn least_share(amounts: &[f64]) -> f64 {
    let least = amounts.iter().copied().filter(|&amount| amount > 0.0).fold(f64::MAX, f64::min);
    least / amounts.iter().sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::TrainingSet;

    /// The lifting of 100 rows, of which every fifth is of the second class.
    fn lifting(class_weights: [f32; 2]) -> Option<Lifting> {
        let label = |row: usize| u16::from(row.is_multiple_of(5));
        let set = TrainingSet {
            weights: Some((0..100).map(|row| class_weights[usize::from(label(row))]).collect()),
            ..TrainingSet::of_numbers(vec![0.0; 100], 1, label)
        };
        Lifting::new(&Sample::all(&set))
    }

    #[test]
    fn a_class_that_was_kept_whole_is_lifted_and_its_odds_are_put_back() {
        let Lifting { weights, shift } = lifting([500.0, 1.0]).unwrap();
        assert!(weights.iter().all(|weight| (weight - 500.0).abs() < 0.01));
        assert!((shift.unwrap()[0] + 500f32.ln()).abs() < 1e-4);
    }

    #[test]
    fn weights_that_are_close_or_even_out_the_classes_are_left_alone() {
        assert!(lifting([3.0, 1.0]).is_none());
        assert!(lifting([1.0, 5.0]).is_none());
    }
}
