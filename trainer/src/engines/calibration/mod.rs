//! A strictly increasing map of a model's logits, fitted on rows that the model has not seen.
//!
//! Two classes get a piecewise-linear map, and more get one factor and a bias each. Of the maps
//! tried, the one with the lowest loss after a charge for each parameter is kept.

mod piecewise;

use crate::numeric::line_search::backtrack;
use crate::numeric::running::last_floats;
use crate::numeric::{Derivatives, Objective, Targets};
use scorelet_graph::{Graph, PiecewiseLinear, Range, Segment, Stage};

/// The numbers of segments that are tried for two classes.
const SEGMENTS: [usize; 4] = [1, 2, 4, 8];
/// What a parameter must take off the summed loss, in nats: Akaike's criterion.
const CHARGE: f64 = 1.0;
/// The map's slope is at least this, and just this beyond the logits that it was fitted on.
const LEAST_SLOPE: f64 = 0.05;
/// A map of several classes multiplies their logits by at most this.
const MOST_SLOPE: f32 = 20.0;
/// A bias that would move by less than this has converged.
const LEAST_STEP: f64 = 1e-3;
/// Where all probabilities are saturated, the loss says too little of how far to go.
const LONGEST_STEP: f64 = 2.0;
/// Aligning a stage's arrays adds less padding than this.
const ALIGNMENT: usize = 16;

/// `slope × logit + bias`, plus a curve that never falls.
#[derive(Clone)]
pub(crate) struct Calibration {
    slope: f32,
    bias: Vec<f32>,
    curve: Option<PiecewiseLinear>,
}

/// A map, and its summed loss with the charge for its parameters.
struct Charged {
    map: Calibration,
    cost: f64,
}

impl Calibration {
    pub fn identity(objective: Objective) -> Self {
        Self { slope: 1.0, bias: vec![0.0; objective.outputs()], curve: None }
    }

    /// The most bytes that any map adds to a model.
    pub fn most_bytes(objective: Objective) -> usize {
        let segments = vec![Segment { slope: 0.0, end: 0.0 }; SEGMENTS[SEGMENTS.len() - 1]];
        let curve = (objective == Objective::Binary).then_some(PiecewiseLinear {
            missing: 0.0,
            first_knot: 0.0,
            segments,
        });
        let largest = Self { slope: 0.0, curve, ..Self::identity(objective) };
        let mut graph = Graph::of_numbers(objective.outputs());
        largest.add_stages(graph.inputs(), &mut graph);
        graph.learned_bytes() + largest.curve.map_or(0, |_| ALIGNMENT)
    }

    /// Only the biases that make the mean probabilities match the classes' rates.
    pub fn matching_rates(logits: &[f32], targets: &Targets) -> Self {
        let mut map = Self::identity(targets.objective);
        map.fit_biases(logits, targets, 100);
        map
    }

    /// A factor, and for two classes a bias, however little they gain.
    pub fn linear(logits: &[f32], targets: &Targets) -> Self {
        let mut map = Self::identity(targets.objective);
        if targets.objective == Objective::Binary {
            return piecewise::fit(logits, targets, 1).map_or(map, |fitted| fitted.map);
        }
        map.fit_slope(logits, targets);
        map
    }

    /// The best map, or `start` if none pays for its parameters.
    pub fn fit(logits: &[f32], targets: &Targets, start: Self) -> Self {
        let charged = |map: Self, parameters: usize| Charged {
            cost: map.derivatives(logits, targets).loss + CHARGE * parameters as f64,
            map,
        };
        let mut maps = vec![charged(start.clone(), 0)];
        if targets.objective == Objective::Binary {
            maps.extend(
                SEGMENTS
                    .into_iter()
                    .filter_map(|segments| piecewise::fit(logits, targets, segments)),
            );
        } else {
            let mut map = start;
            map.fit_slope(logits, targets);
            maps.push(charged(map.clone(), 1));
            for _ in 0..2 {
                map.fit_biases(logits, targets, 6);
                map.fit_slope(logits, targets);
            }
            map.fit_biases(logits, targets, 6);
            maps.push(charged(map, targets.classes()));
        }
        maps.into_iter()
            .min_by(|a, b| a.cost.total_cmp(&b.cost))
            .expect("there is always the start")
            .map
    }

    /// The loss of a map without a curve, and its derivatives by the mapped logits.
    fn derivatives(&self, logits: &[f32], targets: &Targets) -> Derivatives {
        let mapped = logits
            .iter()
            .zip(self.bias.iter().cycle())
            .map(|(logit, bias)| self.slope * logit + bias);
        targets.derivatives(&mapped.collect::<Vec<_>>())
    }

    /// Each bias's sum of values that lie row by row.
    fn sums_by_bias(&self, values: &[f32]) -> Vec<f64> {
        let outputs = self.bias.len();
        let sum =
            |output: usize| values[output..].iter().step_by(outputs).map(|&x| f64::from(x)).sum();
        (0..outputs).map(sum).collect()
    }

    /// Takes up to this many Newton steps on each bias. A step is shortened until the loss climbs at
    /// its end less than half as steeply as it fell at its start. The loss itself could not judge
    /// that, since it is capped for rows whose logits are far off.
    fn fit_biases(&mut self, logits: &[f32], targets: &Targets, steps: usize) {
        for _ in 0..steps {
            let Derivatives { gradients, hessians, .. } = self.derivatives(logits, targets);
            let newton_step = |(gradient, hessian): (f64, f64)| {
                (-gradient / (hessian + 1.0)).clamp(-LONGEST_STEP, LONGEST_STEP)
            };
            let sums = self.sums_by_bias(&gradients).into_iter().zip(self.sums_by_bias(&hessians));
            let step: Vec<f64> = sums.map(newton_step).collect();
            if step.iter().all(|part| part.abs() < LEAST_STEP) {
                return;
            }
            let climb = |gradients: &[f32]| -> f64 {
                self.sums_by_bias(gradients).iter().zip(&step).map(|(own, part)| own * part).sum()
            };
            let shortened = |length: f64| {
                let moved =
                    self.bias.iter().zip(&step).map(|(bias, part)| bias + (length * part) as f32);
                Self { bias: moved.collect(), ..self.clone() }
            };
            let climb_at = |map: &Self| climb(&map.derivatives(logits, targets).gradients);
            match backtrack(-climb(&gradients) / 2.0, shortened, climb_at) {
                Some((better, _)) => *self = better,
                None => return,
            }
        }
    }

    /// Finds the best slope by bisection, since the loss is convex in it.
    fn fit_slope(&mut self, logits: &[f32], targets: &Targets) {
        let mut low = LEAST_SLOPE as f32;
        let mut high = MOST_SLOPE;
        for _ in 0..12 {
            self.slope = (low * high).sqrt();
            let gradients = self.derivatives(logits, targets).gradients;
            let by_slope: f64 = gradients
                .iter()
                .zip(logits)
                .map(|(gradient, logit)| f64::from(gradient * logit))
                .sum();
            // A pull towards 1 keeps the slope finite where no row is wrong.
            if by_slope + f64::from(self.slope.ln()) > 0.0 {
                high = self.slope;
            } else {
                low = self.slope;
            }
        }
    }

    /// Adds an amount to each logit.
    pub fn shift(&mut self, amounts: &[f32]) {
        self.bias.iter_mut().zip(amounts).for_each(|(bias, amount)| *bias += amount);
    }

    /// What it does, in a few words, unless it does nothing.
    pub fn summary(&self) -> Option<&'static str> {
        if self.curve.is_some() {
            Some("a piecewise-linear map")
        } else if self.slope != 1.0 {
            Some("a linear map")
        } else {
            self.bias.iter().any(|&bias| bias != 0.0).then_some("a shift")
        }
    }

    pub fn add_stages(&self, logits: Range, graph: &mut Graph) -> Range {
        if self.summary().is_none() {
            return logits;
        }
        let mut terms = vec![(logits, self.slope)];
        if let Some(curve) = &self.curve {
            terms.push((
                graph.push(Stage::Curve { input: logits, functions: vec![curve.clone()] }),
                1.0,
            ));
        }
        graph.blend(terms, &self.bias)
    }

    /// What the runtime maps these logits to.
    pub fn apply(&self, logits: &[f32]) -> Vec<f32> {
        let mut graph = Graph::of_numbers(self.bias.len());
        self.add_stages(graph.inputs(), &mut graph);
        last_floats(
            &graph.prefix().open().expect("a fitted map is finite"),
            logits,
            self.bias.len(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Seed, Stream};
    use rand::prelude::*;

    /// The map that is fitted where the true log-odds are `truth` of the logit.
    fn fitted(truth: fn(f32) -> f32) -> Calibration {
        let mut random = Seed(1).stream(Stream::Holdout);
        let logits: Vec<f32> = (0..40_000).map(|_| random.random_range(-4.0..4.0)).collect();
        let label =
            |&logit: &f32| u16::from(random.random::<f32>() * (1.0 + (-truth(logit)).exp()) < 1.0);
        let targets = Targets::new(Objective::Binary, logits.iter().map(label).collect());
        Calibration::fit(&logits, &targets, Calibration::identity(Objective::Binary))
    }

    #[test]
    fn a_bent_truth_is_followed_and_a_right_model_is_left_alone() {
        let map = fitted(|logit| if logit < 0.0 { 0.2 * logit - 1.0 } else { logit - 1.0 });
        let found = map.apply(&[-3.0, 0.0, 2.0]);
        assert_eq!(map.summary(), Some("a piecewise-linear map"));
        assert!(
            found.iter().zip([-1.6, -1.0, 1.0]).all(|(found, truth)| (found - truth).abs() < 0.12),
            "{found:?}"
        );
        assert_eq!(fitted(|logit| logit).summary(), None);
    }

    #[test]
    fn rates_are_restored_however_far_off_the_logits_are() {
        let targets = Targets::new(Objective::Binary, [0, 0, 0, 1].repeat(500));
        let found = Calibration::matching_rates(&[25.0; 2_000], &targets).apply(&[25.0]);
        assert!((found[0] + 3f32.ln()).abs() < 0.01, "{found:?}");
    }

    #[test]
    fn the_map_rises_even_where_the_truth_falls() {
        let found = fitted(|logit| -logit.abs()).apply(&[-9.0, -3.0, 0.0, 1.0, 3.0, 9.0]);
        assert!(found.is_sorted_by(|a, b| a < b), "{found:?}");
    }

    #[test]
    fn saturated_logits_and_heavy_weights_get_their_weighted_rates() {
        // Each logit has rows of both classes. With their weights, the odds are 1 to 500 and 2 to 1.
        let logits = [-300.0, -300.0, -200.0, -200.0].repeat(200);
        let weights = [500.0, 1.0, 1.0, 2.0].repeat(200);
        let targets =
            Targets::new(Objective::Binary, [0, 1].repeat(400)).with_weights(Some(weights));
        let found = Calibration::linear(&logits, &targets).apply(&[-300.0, -200.0]);
        assert!(
            (found[0] + 500f32.ln()).abs() < 0.02 && (found[1] - 2f32.ln()).abs() < 0.02,
            "{found:?}"
        );
    }
}
