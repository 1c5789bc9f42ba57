//! A linear model under any objective, with a ridge penalty whose strength the data can set.

use super::lbfgs::{Evaluation, minimize};
use super::singular;
use crate::engines::Control;
use crate::error::Result;
use crate::features::encoding::Affine;
use crate::numeric::linalg::{inverse, matrix, product};
use crate::numeric::moments::{Moments, sum_over_rows};
use crate::numeric::{Inputs, Targets};
use ndarray::{Array1, Array2, Axis, Slice};

/// How often the fit is resumed with a fresh estimate of the curvature and of the penalty.
const ROUNDS: usize = 5;
/// A round ends once a step promises less than this share of the loss.
const TOLERANCE: f64 = 1e-6;
/// The penalty factor that holds a weight at 0.
const HELD_FACTOR: f64 = 1e12;

/// What to fit.
pub(crate) struct Ridge<'a> {
    pub inputs: &'a dyn Inputs,
    pub targets: &'a Targets,
    /// For each input, whether it is a whole number, and not an indicator or one ramp of several.
    pub continuous: &'a [bool],
    /// The weight of half the squared weights beside the sum of losses under the user's weights.
    /// By default it comes from MacKay's evidence rule.
    pub penalty: Option<f64>,
    pub control: Control<'a>,
}

/// The penalised loss of parameters on centred inputs: a row for each input, then the biases.
struct Problem<'a> {
    ridge: &'a Ridge<'a>,
    means: Array1<f64>,
    covariance: Array2<f64>,
    /// What the penalty is multiplied by for each input.
    factors: Array1<f64>,
    /// The part of each factor that is the weight of the input's usual rows.
    weight_levels: Array1<f64>,

    penalty: f64,
}

impl Ridge<'_> {
    /// Fits the layer, with the weights of the `held` inputs at 0.
    pub fn fit(&self, held: &[bool]) -> Result<Affine> {
        let mut problem = self.problem(held)?;
        let width = self.inputs.width();
        let priors = Array1::from(self.targets.prior_logits()).mapv(f64::from);
        let mut parameters = Array2::zeros((width + 1, priors.len()));
        parameters.row_mut(width).assign(&priors);
        for round in 1..=ROUNDS {
            self.control.step("fitting", round, ROUNDS)?;
            let inverse_hessian =
                inverse(&problem.even_hessian(&parameters)).ok_or_else(singular)?;
            parameters =
                minimize(|point| problem.evaluate(point), parameters, &inverse_hessian, TOLERANCE)?;
            if self.penalty.is_none() {
                problem.penalty = problem.penalty_by_evidence(&parameters, &inverse_hessian);
            }
        }
        for input in (0..width).filter(|&input| held[input]) {
            parameters.row_mut(input).fill(0.0);
        }
        Ok(problem.uncentred(&parameters))
    }

    fn problem(&self, held: &[bool]) -> Result<Problem<'_>> {
        let Moments { means, covariance } = Moments::overall(self.inputs, self.targets)?;
        let means = means.remove_axis(Axis(0));
        let factor = |input: usize| match (held[input], self.continuous[input]) {
            (true, _) => HELD_FACTOR,
            // A number is penalised as if it were scaled to the spread of an even indicator.
            (_, true) => (4.0 * covariance[(input, input)]).max(1e-6),
            _ => 1.0,
        };
        let weight_levels = match (self.penalty, self.targets.weights()) {
            (None, Some(_)) => self.weight_levels(&means),
            _ => Array1::ones(means.len()),
        };
        let factors = Array1::from_shape_fn(means.len(), factor) * &weight_levels;
        let penalty = self.penalty.map_or(1.0, |penalty| penalty * self.targets.weight_scale());
        Ok(Problem { ridge: self, means, covariance, factors, weight_levels, penalty })
    }

    /// For each input, the usual weight of the rows in which it is far from its mean, and at most 1.
    /// An input that only light rows have is penalised that much less, or it would be erased however
    /// many of them show its effect.
    fn weight_levels(&self, means: &Array1<f64>) -> Array1<f64> {
        let width = means.len();
        let sums =
            sum_over_rows(self.inputs, self.targets.len(), (2, width), |sums, rows, values| {
                for (&row, values) in rows.iter().zip(values.chunks_exact(width)) {
                    let weight = self.targets.weight(row as usize);
                    for (input, &value) in values.iter().enumerate() {
                        let square = (f64::from(value) - means[input]).powi(2);
                        sums[(0, input)] += weight * square;
                        sums[(1, input)] += weight * weight * square;
                    }
                }
            });
        // An input that never varies gives NaN here, of which `min` makes 1.
        (&sums.row(1) / &sums.row(0)).mapv(|level| level.min(1.0))
    }
}

/// The weighted sums over all rows, without the penalty.
struct Sums {
    loss: f64,
    gradient: Array2<f64>,
    /// The summed Hessian by an average score.
    curvature: f64,
}

/// The sum of the inputs' squared coefficients, each times its factor.
fn squared_size(parameters: &Array2<f64>, factors: &Array1<f64>) -> f64 {
    parameters.rows().into_iter().zip(factors).map(|(row, factor)| factor * row.dot(&row)).sum()
}

impl Problem<'_> {
    /// The layer that gives the same scores from the raw inputs.
    fn uncentred(&self, parameters: &Array2<f64>) -> Affine {
        let width = self.means.len();
        let weights = parameters.slice_axis(Axis(0), Slice::from(..width));
        let bias = &parameters.row(width) - &self.means.dot(&weights);
        Affine::linear(
            weights.iter().map(|&x| x as f32).collect(),
            bias.iter().map(|&x| x as f32).collect(),
        )
    }

    fn sums(&self, parameters: &Array2<f64>) -> Sums {
        let Ridge { inputs, targets, .. } = self.ridge;
        let width = self.means.len();
        let outputs = parameters.ncols();
        let layer = self.uncentred(parameters);
        // After the gradient's rows, two more carry the loss and the curvature.
        let loss_at = (width + 1, 0);
        let curvature_at = (width + 2, 0);
        let sums =
            sum_over_rows(*inputs, targets.len(), (width + 3, outputs), |sums, rows, values| {
                let derivatives = targets.select(rows).derivatives(&layer.sums(values));
                sums[loss_at] += derivatives.loss;
                sums[curvature_at] += f64::from(derivatives.hessians.iter().sum::<f32>());

                let by_score = matrix(&derivatives.gradients, outputs);
                let mut gradient = vec![0.0; width * outputs];
                product(&mut gradient, matrix(values, width).t(), by_score);
                gradient.extend(by_score.sum_axis(Axis(0)));
                let flat_sums = sums.as_slice_mut().expect("the sums lie row by row");
                flat_sums.iter_mut().zip(gradient).for_each(|(sum, part)| *sum += f64::from(part));
            });
        let mut gradient = sums.slice_axis(Axis(0), Slice::from(..=width)).to_owned();
        for (mut row, mean) in gradient.rows_mut().into_iter().zip(&self.means) {
            row.scaled_add(-mean, &sums.row(width));
        }
        Sums { loss: sums[loss_at], gradient, curvature: sums[curvature_at] / outputs as f64 }
    }

    fn evaluate(&self, parameters: &Array2<f64>) -> Result<Evaluation> {
        self.ridge.control.check()?;
        let Sums { loss, mut gradient, .. } = self.sums(parameters);
        for (input, factor) in self.factors.iter().enumerate() {
            gradient.row_mut(input).scaled_add(self.penalty * factor, &parameters.row(input));
        }
        Ok(Evaluation {
            loss: loss + self.penalty * squared_size(parameters, &self.factors) / 2.0,
            gradient,
        })
    }

    /// One output's Hessian if every row had the mean curvature.
    fn even_hessian(&self, parameters: &Array2<f64>) -> Array2<f64> {
        let width = self.means.len();
        let curvature = self.sums(parameters).curvature.max(1e-3);
        let mut hessian = Array2::zeros((width + 1, width + 1));
        hessian
            .slice_each_axis_mut(|_| Slice::from(..width))
            .scaled_add(curvature, &self.covariance);
        hessian
            .diag_mut()
            .slice_axis_move(Axis(0), Slice::from(..width))
            .scaled_add(self.penalty, &self.factors);
        hessian[(width, width)] = curvature;
        hessian
    }

    /// MacKay's rule: the number of well-determined weights over their squared size.
    fn penalty_by_evidence(&self, parameters: &Array2<f64>, inverse_hessian: &Array2<f64>) -> f64 {
        let determined = |(factor, variance): (&f64, &f64)| 1.0 - self.penalty * factor * variance;
        let per_output: f64 = self.factors.iter().zip(inverse_hessian.diag()).map(determined).sum();
        let free_outputs = self.ridge.targets.classes() as f64 - 1.0;
        // The weight levels scale the loss, and say nothing of how large a coefficient is likely to be.
        let size = squared_size(parameters, &(&self.factors / &self.weight_levels));
        (free_outputs * per_output / size.max(1e-12)).clamp(1e-2, 1e4)
    }
}
