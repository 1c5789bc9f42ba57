//! The squared hinge loss of a support vector machine, minimised by Newton's method in the primal
//! (Keerthi, Chapelle and DeCoste, 2006).

use super::singular;
use crate::engines::Control;
use crate::error::Result;
use crate::features::encoding::Affine;
use crate::numeric::linalg::{add_gram, mirror_lower, solve};
use crate::numeric::moments::{as_rows, sum_over_rows};
use crate::numeric::{Inputs, Targets};
use ndarray::{Array1, Array2, Axis, Slice, aview1};
use rayon::prelude::*;

const MOST_STEPS: usize = 30;
const MOST_HALVINGS: i32 = 8;
/// Steps end once one takes less than this share off the loss.
const TOLERANCE: f64 = 1e-4;

/// `βᵀ penalty β / 2 + cost Σ w max(1 − y f(x), 0)²`, where `f` has the coefficients `β` and a free
/// bias, and `w` is a row's weight.
pub(crate) struct Hinge<'a> {
    pub inputs: &'a dyn Inputs,
    pub targets: &'a Targets,
    pub penalty: Array2<f64>,
    pub cost: f64,
    pub control: Control<'a>,
}

/// One class's loss at some parameters.
struct Point {
    /// The coefficients, then the bias.
    parameters: Array1<f64>,
    loss: f64,
    /// `Σ w v vᵀ` over the rows inside the margin, where `v` is a row's inputs, then 1, then its `y`.
    products: Array2<f64>,
}

impl Hinge<'_> {
    /// The layer that scores each class against the rest, or the second against the first.
    pub fn separate(&self) -> Result<Affine> {
        let classes = self.targets.objective.first_class()..self.targets.classes();
        let columns: Vec<Array1<f64>> =
            classes.into_par_iter().map(|class| self.minimize(class)).collect::<Result<_>>()?;
        let row = |input: usize| columns.iter().map(move |column| column[input] as f32);
        let width = self.inputs.width();
        Ok(Affine::linear((0..width).flat_map(row).collect(), row(width).collect()))
    }

    fn minimize(&self, class: usize) -> Result<Array1<f64>> {
        let mut here = self.evaluate(Array1::zeros(self.inputs.width() + 1), class);
        for _ in 0..MOST_STEPS {
            self.control.check()?;
            let step = self.quadratic_minimum(&here)? - &here.parameters;
            let part_way = |halvings: i32| {
                self.evaluate(&here.parameters + 0.5f64.powi(halvings) * &step, class)
            };
            let is_no_worse = |there: &Point| there.loss < here.loss * (1.0 + 1e-6);
            let Some(there) = (0..MOST_HALVINGS).map(part_way).find(is_no_worse) else { break };
            let has_settled = there.loss > here.loss * (1.0 - TOLERANCE);
            here = there;
            if has_settled {
                break;
            }
        }
        Ok(here.parameters)
    }

    /// With the rows inside the margin fixed, the loss is quadratic, and this is its minimum.
    fn quadratic_minimum(&self, here: &Point) -> Result<Array1<f64>> {
        let width = self.inputs.width();
        let mut hessian = here.products.slice_each_axis(|_| Slice::from(..=width)).to_owned();
        hessian
            .slice_each_axis_mut(|_| Slice::from(..width))
            .scaled_add(0.5 / self.cost, &self.penalty);
        hessian.diag_mut().mapv_inplace(|entry| entry * (1.0 + 1e-10) + 1e-10);
        let (right_side, _) = here.products.row(width + 1).split_at(Axis(0), width + 1);
        solve(&hessian, right_side).ok_or_else(singular)
    }

    fn evaluate(&self, parameters: Array1<f64>, class: usize) -> Point {
        let width = self.inputs.width();
        let size = width + 2;
        let add_rows = |sum: &mut Array2<f64>, rows: &[u32], values: &[f32]| {
            let mut inside = Vec::with_capacity(rows.len() * size);
            for (&row, values) in rows.iter().zip(values.chunks_exact(width)) {
                let sign = if self.targets.class(row as usize) == class { 1.0 } else { -1.0 };
                let root_weight = self.targets.weight(row as usize).sqrt();
                let start = inside.len();
                inside.extend(values.iter().map(|&value| root_weight * f64::from(value)));
                inside.push(root_weight);
                if sign * aview1(&inside[start..]).dot(&parameters) < root_weight {
                    inside.push(root_weight * sign);
                } else {
                    inside.truncate(start);
                }
            }
            add_gram(sum, as_rows(&inside, size));
        };
        let mut products = sum_over_rows(self.inputs, self.targets.len(), (size, size), add_rows);
        mirror_lower(&mut products);
        // A row's residual `f(x) − y` is its `v` times the parameters and −1.
        let residual: Array1<f64> = parameters.iter().copied().chain([-1.0]).collect();
        let coefficients = parameters.slice_axis(Axis(0), Slice::from(..width));
        let penalty = coefficients.dot(&self.penalty.dot(&coefficients));
        let loss = penalty / 2.0 + self.cost * residual.dot(&products.dot(&residual));
        Point { parameters, loss, products }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::linear::recorded::Recorded;

    /// scikit-learn 1.9.1: `LinearSVC(C=1, intercept_scaling=1e4)` for class 1, on min-max inputs.
    #[test]
    fn the_weights_match_scikit_learn() {
        let table = Recorded::new().scaled();
        let penalty = Array2::eye(3);
        let hinge = Hinge {
            inputs: &table,
            targets: &table.targets,
            penalty,
            cost: 1.0,
            control: Control::NONE,
        };
        let layer = hinge.separate().unwrap();
        let found = [layer.weights[1], layer.weights[4], layer.weights[7], layer.bias[1]];
        for (found, expected) in found.iter().zip([0.937122, -0.746273, 2.040897, -1.327188]) {
            assert!((found - expected).abs() < 1e-4, "{found} or {expected}");
        }
    }
}
