//! The squared hinge loss of a support vector machine, minimised by Newton's method in the primal
//! (Keerthi, Chapelle and DeCoste, 2006).

use crate::encoding::{Affine, Inputs};
use crate::error::Result;
use crate::linear::{inverse, sum_over_rows};
use crate::sample::Sample;
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, Par, Scale};
use rayon::prelude::*;
use scorelet_formats::dense::Activation;

const MAX_STEPS: usize = 30;

/// `wᵀ penalty w / 2 + cost Σ max(1 − y f(x), 0)²`, where `f` has the weights `w` and a free bias.
pub(super) struct Hinge<'a> {
    pub inputs: &'a dyn Inputs,
    pub penalty: Mat<f64>,
    pub cost: f64,
}

impl Hinge<'_> {
    /// The layer that scores each class against the rest, or the second against the first.
    /// The inputs are `sample`'s rows.
    pub fn separate(&self, sample: &Sample) -> Result<Affine> {
        let (labels, width) = (sample.labels(), self.inputs.width());
        let classes = sample.data.classes - sample.logits()..sample.data.classes;
        let fit = |class: usize| self.minimize(&labels, class as u16);
        let columns: Vec<Mat<f64>> = classes.into_par_iter().map(fit).collect::<Result<_>>()?;
        let row = |input: usize| columns.iter().map(move |column| column[(input, 0)] as f32);
        Ok(Affine {
            weights: (0..width).flat_map(row).collect(),
            bias: row(width).collect(),
            activation: Activation::Identity,
        })
    }

    /// The weights, then the bias. With the rows inside the margin fixed, the loss is quadratic, so
    /// each step solves for its minimum.
    fn minimize(&self, labels: &[u16], class: u16) -> Result<Mat<f64>> {
        let size = self.inputs.width() + 1;
        let mut weights = Mat::zeros(size, 1);
        let (mut loss, mut products) = self.evaluate(&weights, labels, class);
        for _ in 0..MAX_STEPS {
            let hessian = Mat::from_fn(size, size, |row, column| {
                let penalty =
                    if row.max(column) + 1 < size { self.penalty[(row, column)] } else { 0.0 };
                let entry =
                    penalty / (2.0 * self.cost) + products[(row.max(column), row.min(column))];
                if row == column { entry * (1.0 + 1e-10) + 1e-10 } else { entry }
            });
            let step =
                inverse(&hessian)? * products.submatrix(size, 0, 1, size).transpose() - &weights;
            let attempt = |halvings: i32| {
                let moved = &weights + Scale(0.5f64.powi(halvings)) * &step;
                let there = self.evaluate(&moved, labels, class);
                (there.0 < loss * (1.0 + 1e-6)).then_some((moved, there))
            };
            let Some((moved, there)) = (0..8).find_map(attempt) else { break };
            let settled = there.0 > loss * (1.0 - 1e-4);
            (weights, (loss, products)) = (moved, there);
            if settled {
                break;
            }
        }
        Ok(weights)
    }

    /// The loss, and the lower triangle of `Σ v vᵀ` over the rows inside the margin, where `v` is a
    /// row's inputs, then 1, then its `y`.
    fn evaluate(&self, weights: &Mat<f64>, labels: &[u16], class: u16) -> (f64, Mat<f64>) {
        let width = self.inputs.width();
        let (factors, bias) = (weights.subrows(0, width), weights[(width, 0)]);
        let products = sum_over_rows(
            self.inputs,
            labels.len(),
            (width + 2, width + 2),
            |sum, rows, values| {
                let (mut inside, mut count) = (Mat::zeros(width + 2, rows.len()), 0);
                for (&row, values) in rows.iter().zip(values.chunks_exact(width)) {
                    let sign = if labels[row as usize] == class { 1.0 } else { -1.0 };
                    let column = inside.col_as_slice_mut(count);
                    column
                        .iter_mut()
                        .zip(values)
                        .for_each(|(wide, value)| *wide = f64::from(*value));
                    column[width..].copy_from_slice(&[1.0, sign]);
                    let score =
                        inside.col(count).subrows(0, width).transpose() * factors.col(0) + bias;
                    count += usize::from(sign * score < 1.0);
                }
                let (inside, whole) = (inside.subcols(0, count), BlockStructure::Rectangular);
                matmul(
                    sum,
                    BlockStructure::TriangularLower,
                    Accum::Add,
                    inside,
                    whole,
                    inside.transpose(),
                    whole,
                    1.0,
                    Par::Seq,
                );
            },
        );
        // The residual `f(x) − y` is `v` times the weights, the bias and −1.
        let factor = |index: usize| if index <= width { weights[(index, 0)] } else { -1.0 };
        let squares = |column: usize| {
            let below = (column + 1..width + 2).map(|row| products[(row, column)] * factor(row));
            factor(column)
                * (factor(column) * products[(column, column)] + 2.0 * below.sum::<f64>())
        };
        let penalty = (factors.transpose() * (&self.penalty * factors))[(0, 0)];
        (penalty / 2.0 + self.cost * (0..width + 2).map(squares).sum::<f64>(), products)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learners::recorded::Recorded;

    /// scikit-learn 1.9.1: `LinearSVC(C=1, intercept_scaling=1e4)` for class 1, on min-max inputs.
    #[test]
    fn the_weights_match_scikit_learn() {
        let table = Recorded::new().scaled();
        let hinge = Hinge { inputs: &table, penalty: Mat::identity(3, 3), cost: 1.0 };
        let layer = hinge.separate(&Sample::all(&table.0)).unwrap();
        let found = [layer.weights[1], layer.weights[4], layer.weights[7], layer.bias[1]];
        for (found, expected) in found.iter().zip([0.937122, -0.746273, 2.040897, -1.327188]) {
            assert!((found - expected).abs() < 1e-4, "{found} or {expected}");
        }
    }
}
