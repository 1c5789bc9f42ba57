//! Fits an increasing piecewise-linear map of one logit, by Newton's method with a line search.

use super::{CHARGE, Calibration, Charged, LEAST_SLOPE};
use crate::numeric::{Derivatives, Targets};
use scorelet_graph::{PiecewiseLinear, Segment};

/// The weight of half the squared difference between neighbouring slopes.
const SMOOTHING: f64 = 2.0;
/// The weight of half a slope's squared distance from 1, which keeps it finite where no row is wrong.
const PULL: f64 = 0.2;
const MOST_STEPS: usize = 30;
const MOST_HALVINGS: i32 = 30;
/// Steps end once one takes less than this off the summed loss, in nats.
const TOLERANCE: f64 = 1e-3;
/// The sweeps of coordinate descent that solve each step.
const SWEEPS: usize = 3_000;

/// The map with knots at the logits' quantiles, unless all logits are about the same.
pub(super) fn fit(logits: &[f32], targets: &Targets, segments: usize) -> Option<Charged> {
    let problem = Problem::new(logits, targets, knots(logits, targets, segments))?;
    let mut best = problem.evaluate(problem.start(logits));
    for _ in 0..MOST_STEPS {
        let Some(next) = problem.improve(&best) else { break };
        let gain = best.penalized_loss - next.penalized_loss;
        best = next;
        if gain < TOLERANCE {
            break;
        }
    }
    let cost = best.derivatives.loss + CHARGE * best.parameters.len() as f64;
    cost.is_finite().then(|| Charged { map: problem.to_map(&best.parameters), cost })
}

/// The lowest logit, the weighted quantiles and the highest, rounded to sixteenths.
fn knots(logits: &[f32], targets: &Targets, segments: usize) -> Vec<f64> {
    let mut order: Vec<usize> = (0..logits.len()).collect();
    order.sort_unstable_by(|&a, &b| logits[a].total_cmp(&logits[b]));
    let segment_weight = targets.total_weight() / segments as f64;
    let mut knots = Vec::new();
    let mut passed = 0.0;
    for &row in &order {
        passed += targets.weight(row);
        while knots.len() < segments && passed >= knots.len() as f64 * segment_weight {
            knots.push(logits[row]);
        }
    }
    knots.extend(order.last().map(|&row| logits[row]));
    let mut knots: Vec<f64> =
        knots.into_iter().map(|knot| (f64::from(knot) * 16.0).round() / 16.0).collect();
    knots.dedup();
    knots
}

/// A logistic regression whose parameters are each segment's slope, and last the value at the first knot.
struct Problem<'a> {
    targets: &'a Targets,
    knots: Vec<f64>,
    /// For each row, how far into each segment its logit reaches, and then 1.
    inputs: Vec<f64>,
}

struct Point {
    parameters: Vec<f64>,
    derivatives: Derivatives,
    penalized_loss: f64,
}

impl<'a> Problem<'a> {
    fn new(logits: &[f32], targets: &'a Targets, knots: Vec<f64>) -> Option<Self> {
        let mut inputs = Vec::with_capacity(logits.len() * knots.len());
        for &logit in logits {
            inputs.extend(
                knots.windows(2).map(|ends| f64::from(logit).clamp(ends[0], ends[1]) - ends[0]),
            );
            inputs.push(1.0);
        }
        (knots.len() > 1).then_some(Self { targets, knots, inputs })
    }

    fn slopes(&self) -> usize {
        self.knots.len() - 1
    }

    /// The flattest map that gives the mean logit the overall odds.
    fn start(&self, logits: &[f32]) -> Vec<f64> {
        let mean = self.targets.mean(|row| logits[row].into());
        let mut parameters = vec![LEAST_SLOPE; self.slopes()];
        parameters
            .push(f64::from(self.targets.prior_logits()[0]) - LEAST_SLOPE * (mean - self.knots[0]));
        parameters
    }

    fn evaluate(&self, parameters: Vec<f64>) -> Point {
        let mapped = |row: &[f64]| {
            row.iter().zip(&parameters).map(|(x, weight)| x * weight).sum::<f64>() as f32
        };
        let logits: Vec<f32> = self.inputs.chunks_exact(parameters.len()).map(mapped).collect();
        let derivatives = self.targets.derivatives(&logits);
        let slopes = &parameters[..self.slopes()];
        let pull: f64 = slopes.iter().map(|slope| PULL * (slope - 1.0).powi(2)).sum();
        let roughness: f64 =
            slopes.windows(2).map(|pair| SMOOTHING * (pair[1] - pair[0]).powi(2)).sum();
        Point {
            penalized_loss: derivatives.loss + (pull + roughness) / 2.0,
            derivatives,
            parameters,
        }
    }

    /// Goes as far towards Newton's step as lowers the loss. Where the logits are saturated the loss
    /// has almost no curvature, and a whole step would go far astray.
    fn improve(&self, here: &Point) -> Option<Point> {
        let goal = self.newton_step(here);
        let part_way = |halvings: i32| {
            let share = 0.5f64.powi(halvings);
            self.evaluate(
                here.parameters
                    .iter()
                    .zip(&goal)
                    .map(|(from, to)| from + share * (to - from))
                    .collect(),
            )
        };
        (0..MOST_HALVINGS)
            .map(part_way)
            .find(|there| there.penalized_loss < here.penalized_loss + TOLERANCE / 2.0)
    }

    /// The penalised loss's gradient and Hessian.
    fn quadratic(&self, here: &Point) -> (Vec<f64>, Vec<Vec<f64>>) {
        let size = here.parameters.len();
        let mut gradient = vec![0.0; size];
        let mut hessian = vec![vec![0.0; size]; size];
        let by_logit = here.derivatives.gradients.iter().zip(&here.derivatives.hessians);
        for (row, (&slope, &curvature)) in self.inputs.chunks_exact(size).zip(by_logit) {
            for ((sum, sums), input) in gradient.iter_mut().zip(&mut hessian).zip(row) {
                *sum += f64::from(slope) * input;
                sums.iter_mut()
                    .zip(row)
                    .for_each(|(sum, other)| *sum += f64::from(curvature) * input * other);
            }
        }
        for slope in 0..self.slopes() {
            gradient[slope] += PULL * (here.parameters[slope] - 1.0);
            hessian[slope][slope] += PULL;
            for other in (0..self.slopes()).filter(|other| other.abs_diff(slope) == 1) {
                gradient[slope] += SMOOTHING * (here.parameters[slope] - here.parameters[other]);
                hessian[slope][slope] += SMOOTHING;
                hessian[slope][other] -= SMOOTHING;
            }
        }
        (gradient, hessian)
    }

    /// The minimum of that quadratic with no slope below the least, by coordinate descent.
    fn newton_step(&self, here: &Point) -> Vec<f64> {
        let (mut gradient, hessian) = self.quadratic(here);
        let mut parameters = here.parameters.clone();
        for index in (0..parameters.len()).cycle().take(SWEEPS * parameters.len()) {
            let least = if index < self.slopes() { LEAST_SLOPE } else { f64::MIN };
            let best = parameters[index] - gradient[index] / (hessian[index][index] + 1e-6);
            let step = best.max(least) - parameters[index];
            parameters[index] += step;
            gradient
                .iter_mut()
                .zip(&hessian[index])
                .for_each(|(sum, curvature)| *sum += step * curvature);
        }
        parameters
    }

    /// A single segment goes on beyond its knots. Several go on at the least slope.
    fn to_map(&self, parameters: &[f64]) -> Calibration {
        let slopes = &parameters[..self.slopes()];
        let first_value = parameters[self.slopes()];
        let segment = |(slope, &end): (&f64, &f64)| Segment {
            slope: (slope - LEAST_SLOPE) as f32,
            end: end as f32,
        };
        let curve = (slopes.len() > 1).then(|| PiecewiseLinear {
            missing: 0.0,
            first_knot: self.knots[0] as f32,
            segments: slopes.iter().zip(&self.knots[1..]).map(segment).collect(),
        });
        let slope = if curve.is_some() { LEAST_SLOPE } else { slopes[0] };
        Calibration {
            slope: slope as f32,
            bias: vec![(first_value - slope * self.knots[0]) as f32],
            curve,
        }
    }
}
