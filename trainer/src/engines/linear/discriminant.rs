//! Linear discriminant analysis: classes as Gaussians that share one covariance.

use super::singular;
use crate::error::Result;
use crate::features::encoding::Affine;
use crate::numeric::linalg::inverse;
use crate::numeric::moments::Moments;
use crate::numeric::{Inputs, Objective, Targets};
use ndarray::{Array1, Array2, ArrayView1, Axis};

/// An input's variance within the classes counts as at least this share of that between them.
const LEAST_WITHIN: f64 = 1e-3;

/// The layer whose outputs are the classes' log posteriors.
///
/// Correlations are shrunk towards 0, by default as far as the oracle approximating rule of Chen,
/// Wiesel, Eldar and Hero says. That is what lets duplicate columns and wide tables fit.
pub(crate) fn discriminant(
    inputs: &dyn Inputs,
    targets: &Targets,
    shrinkage: Option<f64>,
) -> Result<Affine> {
    let priors = Array1::from(targets.priors());
    let Moments { means, mut covariance } = Moments::within_classes(inputs, targets)?;
    let centre = priors.dot(&means);
    let offsets = means - &centre;
    let between = priors.dot(&offsets.mapv(|offset| offset * offset));
    for (within, between) in covariance.diag_mut().into_iter().zip(between) {
        *within = within.max(LEAST_WITHIN * between).max(1e-10);
    }

    let shrinkage =
        shrinkage.unwrap_or_else(|| oracle_shrinkage(&covariance, targets.total_weight()));
    let variances = covariance.diag().to_owned();
    covariance *= 1.0 - shrinkage.max(1e-6);
    covariance.diag_mut().assign(&variances);

    // Each row of these is one class's.
    let directions = offsets.dot(&inverse(&covariance).ok_or_else(singular)?);
    let midpoints = offsets / 2.0 + &centre;
    let biases = priors.mapv(f64::ln) - (&directions * &midpoints).sum_axis(Axis(1));
    let outputs = |by_class: ArrayView1<f64>| match targets.objective {
        Objective::Binary => vec![(by_class[1] - by_class[0]) as f32],
        Objective::Multinomial { .. } => by_class.iter().map(|&value| value as f32).collect(),
    };
    Ok(Affine::linear(
        directions.columns().into_iter().flat_map(outputs).collect(),
        outputs(biases.view()),
    ))
}

fn oracle_shrinkage(covariance: &Array2<f64>, rows: f64) -> f64 {
    let squared_correlation = |((a, b), entry): ((usize, usize), &f64)| {
        entry * entry / (covariance[(a, a)] * covariance[(b, b)])
    };
    let squares: f64 = covariance.indexed_iter().map(squared_correlation).sum();
    let size = covariance.nrows() as f64;
    ((squares + size * size) / ((rows + 1.0) * (squares - size).max(1e-12))).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engines::linear::recorded::Recorded;

    /// scikit-learn 1.9.1: `LinearDiscriminantAnalysis(solver="lsqr").predict_proba`.
    #[test]
    fn probabilities_match_scikit_learn() {
        let table = Recorded::new();
        let layer = discriminant(&table, &table.targets, Some(0.0)).unwrap();
        for (row, expected) in [
            ([2.0, 3.0, 4.0], [0.987982, 0.012018, 0.0]),
            ([4.0, 2.0, 6.0], [0.001655, 0.985931, 0.012414]),
            ([5.0, 1.0, 3.0], [0.000003, 0.053528, 0.94647]),
        ] {
            let odds = [0, 1, 2].map(|class| {
                let terms = (0..3).map(|input| row[input] * layer.weights[3 * input + class]);
                (layer.bias[class] + terms.sum::<f32>()).exp()
            });
            let found = odds.map(|own| own / odds.iter().sum::<f32>());
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 5e-5), "{found:?}");
        }
    }
}
