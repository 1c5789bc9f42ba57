//! Finds parts of the data whose rows are all light, and gives them a say in training.
//!
//! Early stopping, calibration and the choice of a model all go by a weighted loss. If one segment's
//! rows weigh a thousandth of another's, the noise in a few heavy rows decides those, and what
//! thousands of light rows show is never learned. Multiplying the weights by any function of the
//! inputs leaves the weighted probability of each class, given the inputs, as it was (Pfeffermann
//! and Sverchkov, 1999). So light strata can be lifted without moving what is being estimated.

use super::binning::{Binned, Binning};
use crate::samples::Sample;

/// Strata whose mean weights are within this factor are left as they are, and lighter ones are
/// lifted to it.
const WIDEST_RATIO: f64 = 4.0;
/// Two strata's mean weights must be this many standard errors apart, or chance could explain them.
const CLEARLY: f64 = 6.0;
const LEAST_ROWS: usize = 20;
const BINS: usize = 32;
const MOST_DEPTH: usize = 4;

/// The weights of the sample's whole set with its light strata lifted, if it has any.
pub(super) fn lifted_weights(sample: &Sample) -> Option<Vec<f32>> {
    let weights = sample.raw_weights().filter(|_| !sample.fields().is_empty())?;
    // Weighted quantiles would leave the light rows with no bin of their own.
    let binning = Binning::fit(&sample.with_weights(None), BINS);
    // Weights that follow the class alone, as when one class was sampled, mark out no stratum.
    let tree = WeightTree {
        binned: binning.bin(sample),
        binning,
        weights: sample.targets().weights_within_classes(),
    };
    let strata = tree.strata((0..sample.len()).collect(), 0);
    let means: Vec<f64> = strata.iter().map(|places| Total::of(&weights, places).mean()).collect();
    let least_mean = means.iter().copied().fold(0.0, f64::max) / WIDEST_RATIO;
    if means.iter().all(|&mean| mean >= least_mean) {
        return None;
    }
    let mut lifted = sample.set.weights.clone()?;
    for (places, mean) in strata.iter().zip(means) {
        for &place in places {
            lifted[sample.rows[place] as usize] *= (least_mean / mean).max(1.0) as f32;
        }
    }
    Some(lifted)
}

/// A regression tree of the weights on the inputs.
struct WeightTree {
    binning: Binning,
    binned: Binned,
    weights: Vec<f32>,
}

#[derive(Clone, Copy, Default)]
struct Total {
    rows: usize,
    weight: f64,
}

impl Total {
    fn of(weights: &[f32], places: &[usize]) -> Self {
        let weight = places.iter().map(|&place| f64::from(weights[place])).sum();
        Self { rows: places.len(), weight }
    }

    fn mean(self) -> f64 {
        self.weight / self.rows.max(1) as f64
    }
}

/// Parts the rows in some bins of a field from the rest.
struct Split {
    field: usize,
    light_bins: Vec<u8>,
    /// How far the two sides' mean weights are apart, in standard errors.
    distance: f64,
}

impl WeightTree {
    /// The places in each leaf below a node.
    fn strata(&self, places: Vec<usize>, depth: usize) -> Vec<Vec<usize>> {
        let split = (depth < MOST_DEPTH).then(|| self.clear_split(&places)).flatten();
        let Some(Split { field, light_bins, .. }) = split else { return vec![places] };
        let bins = self.binned.field(field);
        let (light, heavy) = places.iter().partition(|&&place| light_bins.contains(&bins[place]));
        [self.strata(light, depth + 1), self.strata(heavy, depth + 1)].concat()
    }

    fn clear_split(&self, places: &[usize]) -> Option<Split> {
        let all = Total::of(&self.weights, places);
        let square = |&place: &usize| (f64::from(self.weights[place]) - all.mean()).powi(2);
        let variance = places.iter().map(square).sum::<f64>() / all.rows as f64;
        let splits = (0..self.binning.fields.len())
            .filter_map(|field| self.best_split(field, places, all, variance));
        splits
            .max_by(|a, b| a.distance.total_cmp(&b.distance))
            .filter(|split| split.distance > CLEARLY)
    }

    /// Sorts a field's bins by their mean weight, and cuts that order where the sides differ most.
    fn best_split(
        &self,
        field: usize,
        places: &[usize],
        all: Total,
        variance: f64,
    ) -> Option<Split> {
        let bins = self.binned.field(field);
        let mut totals = [Total::default(); 256];
        for &place in places {
            let total = &mut totals[usize::from(bins[place])];
            total.rows += 1;
            total.weight += f64::from(self.weights[place]);
        }
        let total_of = |bin: u8| totals[usize::from(bin)];
        let mut order: Vec<u8> = (0..=u8::MAX).filter(|&bin| total_of(bin).rows > 0).collect();
        order.sort_by(|&a, &b| total_of(a).mean().total_cmp(&total_of(b).mean()));

        let mut best: Option<Split> = None;
        let mut light = Total::default();
        for (rank, &bin) in order.iter().enumerate() {
            light.rows += total_of(bin).rows;
            light.weight += total_of(bin).weight;
            let heavy = Total { rows: all.rows - light.rows, weight: all.weight - light.weight };
            if light.rows.min(heavy.rows) < LEAST_ROWS || heavy.mean() < WIDEST_RATIO * light.mean()
            {
                continue;
            }
            let error = (variance / light.rows as f64 + variance / heavy.rows as f64).sqrt();
            let distance = (heavy.mean() - light.mean()) / error;
            if best.as_ref().is_none_or(|best| distance > best.distance) {
                best = Some(Split { field, light_bins: order[..=rank].into(), distance });
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::TrainingSet;

    /// The lifted weights of 1,000 rows whose one field is the row's number modulo 10.
    fn lifted(weight: fn(usize) -> f32) -> Option<Vec<f32>> {
        let values = (0..1_000).map(|row| (row % 10) as f32).collect();
        let set = TrainingSet {
            weights: Some((0..1_000).map(weight).collect()),
            ..TrainingSet::of_numbers(values, 1, |row| (row / 10 % 2) as u16)
        };
        lifted_weights(&Sample::all(&set))
    }

    #[test]
    fn a_light_stratum_is_lifted_to_a_quarter_of_the_heaviest() {
        let lifted = lifted(|row| if row % 10 == 3 { 1_000.0 } else { 1.0 }).unwrap();
        assert_eq!(lifted[2..5], [250.0, 1_000.0, 250.0]);
    }

    #[test]
    fn weights_that_are_close_or_unrelated_to_the_inputs_are_left_alone() {
        assert_eq!(lifted(|row| if row % 10 == 3 { 3.0 } else { 1.0 }), None);
        assert_eq!(lifted(|row| if row % 331 == 0 { 1_000.0 } else { 1.0 }), None);
    }
}
