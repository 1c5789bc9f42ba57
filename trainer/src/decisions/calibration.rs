//! A strictly increasing map of a model's logits, fitted on rows that the model has not seen.
//!
//! Two classes get a piecewise-linear map, and more get one factor and a bias each. Of the maps
//! tried, the one with the lowest loss after a charge for each parameter is kept.

use crate::draft::{self, Draft};
use crate::loss::cross_entropy;
use crate::sample::{Data, Sample};
use scorelet_formats::dense::Curve;
use scorelet_formats::{Range, Stage};

const SEGMENTS: [usize; 4] = [1, 2, 4, 8];
/// What a parameter must take off the summed loss, in nats: Akaike's criterion.
const CHARGE: f64 = 1.0;
/// The map's slope is at least this, and just this beyond the logits that it was fitted on.
const LEAST_SLOPE: f64 = 0.05;
/// The weight of half the squared difference between neighbouring slopes.
const SMOOTHING: f64 = 2.0;
/// Fewer rows than this say too little to calibrate on.
pub(crate) const LEAST_ROWS: usize = 100;

/// `slope × logit + bias`, plus a curve that never falls.
pub(crate) struct Calibration {
    slope: f32,
    bias: Vec<f32>,
    /// The curve stage's table, or nothing.
    curve: Vec<f32>,
}

impl Calibration {
    /// The most bytes that the stages take.
    pub fn most_bytes(logits: usize) -> usize {
        if logits == 1 { 48 + 8 * (SEGMENTS[3] + 1) + 16 } else { 32 + 4 * logits }
    }

    pub fn identity(logits: usize) -> Self {
        Self { slope: 1.0, bias: vec![0.0; logits], curve: Vec::new() }
    }

    /// Only the biases that make the mean probabilities match the classes' rates.
    pub fn matching(logits: &[f32], labels: &[u16]) -> Self {
        let mut map = Self::identity(logits.len() / labels.len());
        (0..12).for_each(|_| map.match_rates(logits, labels));
        map
    }

    /// A factor, and for two classes a bias, however little they gain.
    pub fn linear(logits: &[f32], labels: &[u16]) -> Self {
        let mut map = Self::identity(logits.len() / labels.len());
        if map.bias.len() == 1 {
            // Newton's steps go astray where every logit is so large that the loss has no curvature.
            let most = map.errors(logits, labels).0 + 2.0 * CHARGE;
            let fitted = piecewise(logits, labels, 1).filter(|fitted| fitted.0 <= most);
            return fitted.map_or(map, |fitted| fitted.1);
        }
        map.temper(logits, labels);
        map
    }

    /// The best map, or `start` if none pays for its parameters.
    pub fn fit(logits: &[f32], labels: &[u16], start: Self) -> Self {
        let width = start.bias.len();
        let mut maps = vec![(start.errors(logits, labels).0, start)];
        if width == 1 {
            maps.extend(
                SEGMENTS.into_iter().filter_map(|segments| piecewise(logits, labels, segments)),
            );
        } else {
            let mut map = Self { bias: maps[0].1.bias.clone(), ..Self::identity(width) };
            map.temper(logits, labels);
            maps.push((
                map.errors(logits, labels).0 + CHARGE,
                Self { bias: map.bias.clone(), curve: Vec::new(), ..map },
            ));
            for _ in 0..2 {
                (0..6).for_each(|_| map.match_rates(logits, labels));
                map.temper(logits, labels);
            }
            (0..6).for_each(|_| map.match_rates(logits, labels));
            maps.push((map.errors(logits, labels).0 + CHARGE * width as f64, map));
        }
        maps.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always the start").1
    }

    /// The summed loss of a map without a curve, and its derivative by each logit.
    fn errors(&self, logits: &[f32], labels: &[u16]) -> (f64, Vec<f32>) {
        let mut errors: Vec<f32> = logits
            .iter()
            .zip(self.bias.iter().cycle())
            .map(|(logit, bias)| self.slope * logit + bias)
            .collect();
        (cross_entropy(&mut errors, labels.iter().copied()), errors)
    }

    /// One damped Newton step on each bias.
    fn match_rates(&mut self, logits: &[f32], labels: &[u16]) {
        let (errors, width) = (self.errors(logits, labels).1, self.bias.len());
        for (class, bias) in self.bias.iter_mut().enumerate() {
            let own = errors.iter().skip(class).step_by(width).map(|&error| f64::from(error));
            let (gradient, curvature) = own.fold((0.0, 1.0), |(sum, curvature), error| {
                (sum + error, curvature + error.abs() * (1.0 - error.abs()))
            });
            // The biases of several classes move at once, so each takes a shorter step.
            *bias -=
                (gradient / curvature).clamp(-1.0, 1.0) as f32 * if width > 1 { 0.7 } else { 1.0 };
        }
    }

    /// Finds the best slope. The loss is convex in it.
    fn temper(&mut self, logits: &[f32], labels: &[u16]) {
        let (mut low, mut high) = (LEAST_SLOPE as f32, 20f32);
        for _ in 0..12 {
            self.slope = (low * high).sqrt();
            let errors = self.errors(logits, labels).1;
            let rise: f64 =
                errors.iter().zip(logits).map(|(error, logit)| f64::from(error * logit)).sum();
            // A pull towards 1 keeps the slope finite where no row is wrong.
            *if rise + f64::from(self.slope.ln()) > 0.0 { &mut high } else { &mut low } =
                self.slope;
        }
    }

    /// Adds to the log-odds of the second of two classes.
    pub fn shift(&mut self, amount: f32) {
        self.bias[0] += amount;
    }

    /// What it does, in a few words, unless it does nothing.
    pub fn summary(&self) -> Option<&'static str> {
        match self {
            Self { curve, .. } if curve.len() > 4 => Some("a piecewise-linear map"),
            Self { slope, .. } if *slope != 1.0 => Some("a linear map"),
            Self { bias, .. } => bias.iter().any(|&bias| bias != 0.0).then_some("a shift"),
        }
    }

    pub fn lower(&self, logits: Range, draft: &mut Draft) -> Range {
        if self.summary().is_none() {
            return logits;
        }
        let curve = (!self.curve.is_empty()).then(|| {
            let stage = Curve { input: logits, table: draft.aligned(&self.curve) };
            (draft.stage(Stage::Curve(stage), 1), 1.0)
        });
        draft.blend([(logits, self.slope)].into_iter().chain(curve), &self.bias)
    }

    /// The probabilities that the runtime gives for these logits.
    pub fn probabilities(&self, logits: &[f32]) -> Vec<f32> {
        let data = Data::unnamed(logits.to_vec(), self.bias.len());
        let mut draft = Draft::of_fields(&data.fields);
        let mapped = self.lower(draft.fields(), &mut draft);
        Sample::all(&data).through(
            &draft::open(&draft.end(mapped).into_pipeline()),
            self.bias.len().max(2),
            |block| block.floats,
        )
    }
}

/// The map with knots at the logits' quantiles, and its loss with the charge for its parameters.
fn piecewise(logits: &[f32], labels: &[u16], segments: usize) -> Option<(f64, Calibration)> {
    let mut sorted = logits.to_vec();
    sorted.sort_by(f32::total_cmp);
    let quantile = |knot: usize| {
        (f64::from(sorted[knot * (sorted.len() - 1) / segments]) * 16.0).round() / 16.0
    };
    let mut knots: Vec<f64> = (0..=segments).map(quantile).collect();
    knots.dedup();
    let count = Some(knots.len() - 1).filter(|&count| count > 0)?;
    // The parameters are each segment's slope and last the value at the first knot.
    let terms = |logit: f32| {
        knots
            .windows(2)
            .map(move |ends| f64::from(logit).clamp(ends[0], ends[1]) - ends[0])
            .chain([1.0])
    };
    let rows: Vec<f64> = logits.iter().flat_map(|&logit| terms(logit)).collect();
    let errors = |parameters: &[f64]| {
        let value = |row: &[f64]| {
            row.iter().zip(parameters).map(|(term, parameter)| term * parameter).sum::<f64>() as f32
        };
        let mut errors: Vec<f32> = rows.chunks_exact(count + 1).map(value).collect();
        (cross_entropy(&mut errors, labels.iter().copied()), errors)
    };
    // From a flat map, Newton's steps fall short rather than overshoot.
    let mut parameters = vec![LEAST_SLOPE; count + 1];
    parameters[count] = -LEAST_SLOPE * (quantile(segments / 2) - knots[0]);
    for _ in 0..10 {
        let (mut gradient, mut hessian) =
            (vec![0.0; count + 1], vec![vec![0.0; count + 1]; count + 1]);
        for (row, error) in rows.chunks_exact(count + 1).zip(errors(&parameters).1) {
            let curvature = f64::from(error.abs() * (1.0 - error.abs()));
            for ((sum, sums), term) in gradient.iter_mut().zip(&mut hessian).zip(row) {
                *sum += f64::from(error) * term;
                sums.iter_mut().zip(row).for_each(|(sum, other)| *sum += curvature * term * other);
            }
        }
        for slope in 0..count {
            // The weak pull towards 1 keeps slopes finite where no row is wrong.
            gradient[slope] += 0.2 * (parameters[slope] - 1.0);
            hessian[slope][slope] += 0.2;
            for other in
                [slope.wrapping_sub(1), slope + 1].into_iter().filter(|&other| other < count)
            {
                gradient[slope] += SMOOTHING * (parameters[slope] - parameters[other]);
                hessian[slope][slope] += SMOOTHING;
                hessian[slope][other] -= SMOOTHING;
            }
        }
        // Coordinate descent solves the step with each slope kept above the least.
        for index in (0..=count).cycle().take(3_000 * (count + 1)) {
            let least = if index < count { LEAST_SLOPE } else { f64::MIN };
            let step = (parameters[index] - gradient[index] / (hessian[index][index] + 1e-6))
                .max(least)
                - parameters[index];
            parameters[index] += step;
            gradient
                .iter_mut()
                .zip(&hessian[index])
                .for_each(|(sum, curvature)| *sum += step * curvature);
        }
    }
    let loss =
        Some(errors(&parameters).0).filter(|loss| loss.is_finite())? + CHARGE * (count + 1) as f64;
    let (slope, curve) = match parameters[..count] {
        [slope] => (slope, Vec::new()),
        ref slopes => {
            let segments =
                slopes.iter().zip(&knots[1..]).flat_map(|(slope, &end)| [slope - LEAST_SLOPE, end]);
            (
                LEAST_SLOPE,
                [0.0, knots[0]].into_iter().chain(segments).map(|entry| entry as f32).collect(),
            )
        }
    };
    Some((
        loss,
        Calibration {
            slope: slope as f32,
            bias: vec![(parameters[count] - slope * knots[0]) as f32],
            curve,
        },
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::prelude::*;

    /// The map fitted where the true log-odds are `truth` of the logit, at a few logits.
    fn mapped(truth: fn(f32) -> f32, at: &[f32]) -> (Option<&'static str>, Vec<f32>) {
        let mut random = crate::sample::random(1, 1);
        let logits: Vec<f32> = (0..40_000).map(|_| random.random_range(-4.0..4.0)).collect();
        let labels: Vec<u16> = logits
            .iter()
            .map(|&logit| (random.random::<f32>() * (1.0 + (-truth(logit)).exp()) < 1.0).into())
            .collect();
        let map = Calibration::fit(&logits, &labels, Calibration::identity(1));
        (
            map.summary(),
            map.probabilities(at).chunks(2).map(|pair| (pair[1] / pair[0]).ln()).collect(),
        )
    }

    #[test]
    fn a_bent_truth_is_followed_and_a_right_model_is_left_alone() {
        let (summary, found) = mapped(
            |logit| if logit < 0.0 { 0.2 * logit - 1.0 } else { logit - 1.0 },
            &[-3.0, 0.0, 2.0],
        );
        assert_eq!(summary, Some("a piecewise-linear map"));
        assert!(
            found.iter().zip([-1.6, -1.0, 1.0]).all(|(found, truth)| (found - truth).abs() < 0.12),
            "{found:?}"
        );
        assert_eq!(mapped(|logit| logit, &[0.0]).0, None);
    }

    #[test]
    fn the_map_rises_even_where_the_truth_falls() {
        let (_, found) = mapped(|logit| -logit.abs(), &[-9.0, -3.0, 0.0, 1.0, 3.0, 9.0]);
        assert!(found.is_sorted_by(|a, b| a < b), "{found:?}");
    }
}
