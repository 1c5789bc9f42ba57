//! Linear discriminant analysis: classes as Gaussians that share one covariance.

use super::layers::Layers;
use super::{Fitted, Job, Method};
use crate::encoding::{Affine, Encoding, Inputs, Numbers};
use crate::error::Result;
use crate::linear::{Moments, inverse};
use crate::sample::Sample;
use crate::settings::Assignment;
use faer::Mat;
use scorelet_formats::dense::Activation;

#[derive(Clone)]
pub(super) struct Lda {
    pub numbers: Numbers,
    pub shrinkage: Option<f64>,
}

impl Default for Lda {
    fn default() -> Self {
        Self { numbers: Numbers::MinMax, shrinkage: None }
    }
}

impl Method for Lda {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("shrinkage", &mut self.shrinkage, 0.0..=1f64);
    }

    fn fit(&self, sample: &Sample, _: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let layer = discriminant(&encoding.encode(sample), sample, self.shrinkage)?;
        Ok(Box::new(Layers::new(encoding, vec![layer], "linear discriminant".into())))
    }

    fn smaller(&self, _: usize) -> Vec<Box<dyn Method>> {
        vec![Box::new(self.clone()), Box::new(Self { numbers: Numbers::MinMax, ..self.clone() })]
    }
}

/// The layer whose outputs are the classes' log posteriors. `inputs` are `sample`'s rows.
///
/// Correlations are shrunk towards 0, by default as far as the oracle approximating rule of Chen,
/// Wiesel, Eldar and Hero says. That is what lets duplicate columns and wide tables fit.
fn discriminant(inputs: &dyn Inputs, sample: &Sample, shrinkage: Option<f64>) -> Result<Affine> {
    let (width, priors) = (inputs.width(), sample.priors());
    let Moments { means, mut covariance } =
        Moments::new(inputs, &sample.labels(), &sample.class_counts())?;
    let centre: Vec<f64> = (0..width)
        .map(|input| {
            priors.iter().enumerate().map(|(class, prior)| prior * means[(input, class)]).sum()
        })
        .collect();
    let offsets =
        Mat::from_fn(width, priors.len(), |input, class| means[(input, class)] - centre[input]);
    for input in 0..width {
        // An input with no spread inside the classes gets a little of its spread between them.
        let between: f64 = priors
            .iter()
            .enumerate()
            .map(|(class, prior)| prior * offsets[(input, class)].powi(2))
            .sum();
        covariance[(input, input)] = covariance[(input, input)].max(1e-3 * between).max(1e-10);
    }
    let shrinkage =
        shrinkage.unwrap_or_else(|| oracle_shrinkage(&covariance, sample.len())).max(1e-6);
    let shrunk = Mat::from_fn(width, width, |row, column| {
        covariance[(row, column)] * if row == column { 1.0 } else { 1.0 - shrinkage }
    });
    let directions = inverse(&shrunk)? * &offsets;
    let bias = |class: usize| {
        let midpoint = |input: usize| centre[input] + offsets[(input, class)] / 2.0;
        priors[class].ln()
            - (0..width).map(|input| directions[(input, class)] * midpoint(input)).sum::<f64>()
    };
    let logits = |of_class: &dyn Fn(usize) -> f64| match priors.len() {
        2 => vec![(of_class(1) - of_class(0)) as f32],
        classes => (0..classes).map(|class| of_class(class) as f32).collect(),
    };
    let weights =
        (0..width).flat_map(|input| logits(&|class| directions[(input, class)])).collect();
    Ok(Affine { weights, bias: logits(&bias), activation: Activation::Identity })
}

fn oracle_shrinkage(covariance: &Mat<f64>, rows: usize) -> f64 {
    let size = covariance.nrows();
    let correlation = |row: usize, column: usize| {
        covariance[(row, column)] / (covariance[(row, row)] * covariance[(column, column)]).sqrt()
    };
    let squares: f64 =
        (0..size * size).map(|index| correlation(index % size, index / size).powi(2)).sum();
    let size = size as f64;
    ((squares + size * size) / ((rows as f64 + 1.0) * (squares - size).max(1e-12))).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learners::recorded::Recorded;

    /// scikit-learn 1.9.1: `LinearDiscriminantAnalysis(solver="lsqr").predict_proba`.
    #[test]
    fn probabilities_match_scikit_learn() {
        let table = Recorded::new();
        let layer = discriminant(&table, &Sample::all(&table.0), Some(0.0)).unwrap();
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
