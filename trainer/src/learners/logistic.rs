//! Logistic regression with a ridge penalty whose strength the data sets.

use super::layers::Layers;
use super::{Fitted, Job, Method};
use crate::encoding::{Affine, Encoding, Inputs, Numbers};
use crate::error::Result;
use crate::linear::{Moments, inverse, matrix, product, sum_over_rows};
use crate::loss::cross_entropy;
use crate::sample::{Data, Sample};
use crate::settings::Assignment;
use faer::{Mat, Scale};
use scorelet_formats::dense::Activation;
use std::collections::VecDeque;

/// How often the penalty is estimated again from the fit.
const ROUNDS: usize = 5;
const MAX_STEPS: usize = 100;
/// How many steps L-BFGS remembers.
const HISTORY: usize = 10;

#[derive(Clone)]
pub(super) struct Logistic {
    pub numbers: Numbers,
    pub penalty: Option<f64>,
}

impl Default for Logistic {
    fn default() -> Self {
        Self { numbers: Numbers::MinMax, penalty: None }
    }
}

impl Method for Logistic {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("penalty", &mut self.penalty, 1e-6..=1e6f64);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let (inputs, continuous, rises) =
            (encoding.encode(sample), encoding.continuous(), rises(&encoding, sample));
        // Weights of the wrong sign are held at 0, and the rest are fitted again until none is left.
        let mut held = vec![false; rises.len()];
        let layer = loop {
            let mut layer = self.regress(&inputs, &continuous, &held, sample, job)?;
            layer
                .weights
                .iter_mut()
                .zip(&held)
                .filter(|(_, held)| **held)
                .for_each(|(weight, _)| *weight = 0.0);
            let wrong = (0..rises.len()).filter(|&input| rises[input] * layer.weights[input] < 0.0);
            if wrong.map(|input| held[input] = true).count() == 0 {
                break layer;
            }
        };
        let summary = if self.numbers == Numbers::Piecewise {
            "piecewise logistic regression"
        } else {
            "logistic regression"
        };
        Ok(Box::new(Layers::new(encoding, vec![layer], summary.into())))
    }

    fn is_monotone(&self) -> bool {
        true
    }

    fn smaller(&self, _: usize) -> Vec<Box<dyn Method>> {
        vec![Box::new(self.clone()), Box::new(Self { numbers: Numbers::MinMax, ..self.clone() })]
    }
}

/// The sign that each input's weight must have. A field's ramps are the inputs that grow with it.
fn rises(encoding: &Encoding, sample: &Sample) -> Vec<f32> {
    let fields = &sample.data.fields;
    let row = |sign: f32| fields.iter().map(move |field| sign * field.rise * f32::MAX);
    let ends = Data {
        fields: fields.clone(),
        ..Data::unnamed(row(-1.0).chain(row(1.0)).collect(), fields.len())
    };
    let mut inputs = Vec::new();
    encoding.encode(&Sample::all(&ends)).fill(&[0, 1], &mut inputs);
    let (lowest, highest) = inputs.split_at(encoding.width());
    lowest.iter().zip(highest).map(|(lowest, highest)| highest - lowest).collect()
}

impl Logistic {
    fn regress(
        &self,
        inputs: &dyn Inputs,
        continuous: &[bool],
        held: &[bool],
        sample: &Sample,
        job: &Job,
    ) -> Result<Affine> {
        let (width, logits) = (inputs.width(), sample.logits());
        let Moments { means, covariance } =
            Moments::new(inputs, &vec![0; sample.len()], &[sample.len()])?;
        // A number is penalised as if scaled to the spread of an even indicator.
        let scale = |input: usize| {
            if held[input] {
                1e12
            } else if continuous[input] {
                (4.0 * covariance[(input, input)]).max(1e-6)
            } else {
                1.0
            }
        };
        let scales: Vec<f64> = (0..width).map(scale).collect();
        let means = means.col_as_slice(0).iter().map(|&mean| mean as f32).collect();
        let mut problem = Problem {
            inputs,
            labels: sample.labels(),
            means,
            scales,
            penalty: self.penalty.unwrap_or(1.0),
        };

        let priors = sample.prior_logits();
        let mut weights = Mat::from_fn(width + 1, logits, |input, logit| {
            if input == width { f64::from(priors[logit]) } else { 0.0 }
        });
        for round in 1..=ROUNDS {
            job.report("fitting", round, ROUNDS);
            // The Hessian if every row had the mean curvature. The last weight is the bias.
            let curvature = problem.evaluate(&weights).curvature.max(1e-3);
            let hessian = Mat::from_fn(width + 1, width + 1, |row, column| {
                match (row == column, row.max(column) < width) {
                    (true, true) => {
                        curvature * covariance[(row, row)] + problem.penalty * problem.scales[row]
                    }
                    (false, true) => curvature * covariance[(row, column)],
                    (diagonal, false) => f64::from(diagonal) * curvature,
                }
            });
            let inverse = inverse(&hessian)?;
            weights = minimize(&problem, weights, &inverse);
            if self.penalty.is_none() {
                // MacKay's evidence rule: the number of well-determined weights over their squared size.
                let determined: f64 = (0..width)
                    .map(|input| {
                        1.0 - problem.penalty * problem.scales[input] * inverse[(input, input)]
                    })
                    .sum();
                let free_logits = logits.max(2) as f64 - 1.0;
                problem.penalty = (free_logits * determined
                    / problem.squared_size(&weights).max(1e-12))
                .clamp(1e-2, 1e4);
            }
        }
        let (weights, bias) = problem.uncentred(&weights);
        Ok(Affine { weights, bias, activation: Activation::Identity })
    }
}

/// The penalised loss of weights on centred inputs: a row per input, then the biases.
struct Problem<'a> {
    inputs: &'a dyn Inputs,
    labels: Vec<u16>,
    means: Vec<f32>,
    scales: Vec<f64>,
    penalty: f64,
}

struct Evaluation {
    loss: f64,
    gradient: Mat<f64>,
    /// The sum over rows of `p (1 − p)`, for an average logit.
    curvature: f64,
}

impl Problem<'_> {
    fn squared_size(&self, weights: &Mat<f64>) -> f64 {
        self.scales
            .iter()
            .enumerate()
            .map(|(input, scale)| scale * weights.row(input).squared_norm_l2())
            .sum()
    }

    /// The weights row by row, and the biases that go with them on the raw inputs.
    fn uncentred(&self, weights: &Mat<f64>) -> (Vec<f32>, Vec<f32>) {
        let (width, logits) = (self.means.len(), weights.ncols());
        let shift = |logit: usize| {
            (0..width)
                .map(|input| weights[(input, logit)] * f64::from(self.means[input]))
                .sum::<f64>()
        };
        let rows = (0..width * logits)
            .map(|index| weights[(index / logits, index % logits)] as f32)
            .collect();
        (rows, (0..logits).map(|logit| (weights[(width, logit)] - shift(logit)) as f32).collect())
    }

    fn evaluate(&self, weights: &Mat<f64>) -> Evaluation {
        let (width, logits) = (self.means.len(), weights.ncols());
        let (rows, bias) = self.uncentred(weights);
        // Two more rows carry the loss and the curvature.
        let sums = sum_over_rows(
            self.inputs,
            self.labels.len(),
            (width + 3, logits),
            |sums, numbers, inputs| {
                let (mut deltas, mut gradient) =
                    (vec![0.0; numbers.len() * logits], vec![0.0; width * logits]);
                product(&mut deltas, matrix(inputs, width), matrix(&rows, logits));
                deltas.iter_mut().zip(bias.iter().cycle()).for_each(|(logit, bias)| *logit += bias);
                sums[(width + 1, 0)] += cross_entropy(
                    &mut deltas,
                    numbers.iter().map(|&row| self.labels[row as usize]),
                );
                sums[(width + 2, 0)] += f64::from(
                    deltas.iter().map(|delta| delta.abs() * (1.0 - delta.abs())).sum::<f32>(),
                );
                product(&mut gradient, matrix(inputs, width).transpose(), matrix(&deltas, logits));
                for logit in 0..logits {
                    let total: f32 = deltas.iter().skip(logit).step_by(logits).sum();
                    sums[(width, logit)] += f64::from(total);
                    (0..width).for_each(|input| {
                        sums[(input, logit)] +=
                            f64::from(gradient[input * logits + logit] - total * self.means[input])
                    });
                }
            },
        );
        let pull = |input: usize, logit: usize| {
            self.penalty * self.scales.get(input).unwrap_or(&0.0) * weights[(input, logit)]
        };
        Evaluation {
            loss: sums[(width + 1, 0)] + self.penalty * self.squared_size(weights) / 2.0,
            gradient: Mat::from_fn(width + 1, logits, |input, logit| {
                sums[(input, logit)] + pull(input, logit)
            }),
            curvature: sums[(width + 2, 0)] / logits as f64,
        }
    }
}

fn dot(left: &Mat<f64>, right: &Mat<f64>) -> f64 {
    (0..left.ncols()).map(|column| left.col(column).transpose() * right.col(column)).sum()
}

/// L-BFGS from `weights`, with `inverse` as its first guess at the inverse Hessian.
fn minimize(problem: &Problem, mut weights: Mat<f64>, inverse: &Mat<f64>) -> Mat<f64> {
    let mut here = problem.evaluate(&weights);
    let mut history: VecDeque<(Mat<f64>, Mat<f64>)> = VecDeque::new();
    for _ in 0..MAX_STEPS {
        let (mut direction, mut amounts) = (here.gradient.clone(), Vec::new());
        for (moved, change) in history.iter().rev() {
            amounts.push(dot(moved, &direction) / dot(moved, change));
            direction -= Scale(amounts[amounts.len() - 1]) * change;
        }
        direction = inverse * &direction;
        for ((moved, change), amount) in history.iter().zip(amounts.iter().rev()) {
            direction += Scale(amount - dot(change, &direction) / dot(moved, change)) * moved;
        }
        let promised = dot(&direction, &here.gradient);
        if promised < 1e-6 * here.loss {
            break;
        }
        let lower = |halvings: i32| {
            let moved = Scale(-(0.5f64.powi(halvings))) * &direction;
            let there = problem.evaluate(&(&weights + &moved));
            (there.loss < here.loss - 1e-4 * promised * 0.5f64.powi(halvings))
                .then_some((moved, there))
        };
        let Some((moved, there)) = (0..12).find_map(lower) else { break };
        weights += &moved;
        let change = &there.gradient - &here.gradient;
        if dot(&moved, &change) > 0.0 {
            history.push_back((moved, change));
            history.drain(..history.len().saturating_sub(HISTORY));
        }
        here = there;
    }
    weights
}
