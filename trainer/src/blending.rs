//! Weighs models' logits on rows that none of them was fitted on.

use crate::linear::inverse;
use crate::loss::cross_entropy;
use crate::metrics::{auc, log_losses};
use faer::Mat;

/// Weights are pulled towards an equal share by this much curvature, a few dozen rows' worth.
const PULL: f64 = 10.0;
/// A member with less weight than this is not worth its bytes.
const LEAST_WEIGHT: f64 = 0.05;

/// The rows that models are compared on.
pub(crate) struct Blending {
    pub labels: Vec<u16>,
    pub classes: usize,
}

/// How a model or a blend does on those rows.
pub(crate) struct Outcome {
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub auc: Option<f64>,
    losses: Vec<f64>,
}

impl Outcome {
    /// The logits of the model, or of the blend, whose members have these.
    pub fn logits(&self, members: &[&[f32]]) -> Vec<f32> {
        let sum = |index: usize| {
            members
                .iter()
                .zip(&self.weights)
                .map(|(logits, weight)| weight * logits[index])
                .sum::<f32>()
                + self.bias[index % self.bias.len()]
        };
        if self.weights.is_empty() {
            members[0].to_vec()
        } else {
            (0..members[0].len()).map(sum).collect()
        }
    }

    pub fn log_loss(&self) -> f64 {
        self.losses.iter().sum::<f64>() / self.losses.len().max(1) as f64
    }

    /// Whether it trails `best` by less than the standard error of their row-by-row difference.
    pub fn is_within_noise_of(&self, best: &Self) -> bool {
        let (rows, behind) = (self.losses.len().max(1) as f64, self.log_loss() - best.log_loss());
        let spread: f64 = self
            .losses
            .iter()
            .zip(&best.losses)
            .map(|(own, best)| (own - best - behind).powi(2))
            .sum();
        behind <= spread.sqrt() / rows
    }
}

impl Blending {
    pub fn alone(&self, probabilities: &[f32]) -> Outcome {
        let losses = log_losses(probabilities, &self.labels, self.classes).collect();
        Outcome {
            weights: Vec::new(),
            bias: Vec::new(),
            auc: auc(probabilities, &self.labels, self.classes),
            losses,
        }
    }

    /// The weighted sum of logits with the lowest log loss, unless a member adds nothing to it.
    pub fn blend(&self, members: &[&[f32]]) -> Option<Outcome> {
        let logits = members[0].len().checked_div(self.labels.len())?;
        // With one logit, a member that is always 1 gives the blend a bias.
        let ones = vec![1.0; members[0].len()];
        let terms: Vec<&[f32]> =
            members.iter().copied().chain((logits == 1).then_some(&ones[..])).collect();
        let even = Mat::from_fn(terms.len(), 1, |term, _| {
            if term < members.len() { (members.len() as f64).recip() } else { 0.0 }
        });
        let mut weights = even.clone();
        for _ in 0..6 {
            let (gradient, hessian) =
                self.derivatives(&terms, &self.probabilities(&terms, &weights));
            weights -=
                inverse(&hessian).ok()? * (gradient + faer::Scale(PULL) * (&weights - &even));
        }
        let mut fitted: Vec<f32> =
            weights.col_as_slice(0).iter().map(|&weight| weight as f32).collect();
        let bias = vec![if logits == 1 { fitted.pop()? } else { 0.0 }; logits];
        let outcome =
            Outcome { weights: fitted, bias, ..self.alone(&self.probabilities(&terms, &weights)) };
        (0..members.len()).all(|member| weights[(member, 0)] >= LEAST_WEIGHT).then_some(outcome)
    }

    fn probabilities(&self, terms: &[&[f32]], weights: &Mat<f64>) -> Vec<f32> {
        let mut errors = vec![0.0; terms[0].len()];
        for (term, &weight) in terms.iter().zip(weights.col_as_slice(0)) {
            errors.iter_mut().zip(*term).for_each(|(sum, logit)| *sum += weight as f32 * logit);
        }
        cross_entropy(&mut errors, self.labels.iter().copied());
        if self.classes == 2 {
            errors = errors.into_iter().flat_map(|error| [-error, error]).collect();
        }
        errors
            .chunks_exact_mut(self.classes)
            .zip(&self.labels)
            .for_each(|(row, &label)| row[usize::from(label)] += 1.0);
        errors
    }

    /// The loss's gradient by the weights, and its Hessian with the pull added.
    fn derivatives(&self, terms: &[&[f32]], probabilities: &[f32]) -> (Mat<f64>, Mat<f64>) {
        let mut gradient = Mat::zeros(terms.len(), 1);
        let mut hessian = faer::Scale(PULL) * Mat::<f64>::identity(terms.len(), terms.len());
        let mut centred = vec![0.0; terms.len() * self.classes];
        for (row, (shares, &label)) in
            probabilities.chunks_exact(self.classes).zip(&self.labels).enumerate()
        {
            for (term, (logits, centred)) in
                terms.iter().zip(centred.chunks_exact_mut(self.classes)).enumerate()
            {
                match centred {
                    [first, second] => (*first, *second) = (0.0, logits[row]),
                    _ => centred.copy_from_slice(&logits[row * self.classes..][..self.classes]),
                }
                let mean: f32 =
                    centred.iter().zip(shares).map(|(logit, share)| logit * share).sum();
                centred.iter_mut().for_each(|logit| *logit -= mean);
                gradient[(term, 0)] -= f64::from(centred[usize::from(label)]);
            }
            for (a, first) in centred.chunks_exact(self.classes).enumerate() {
                for (b, second) in centred.chunks_exact(self.classes).enumerate().take(a + 1) {
                    hessian[(a, b)] += f64::from(
                        first
                            .iter()
                            .zip(second)
                            .zip(shares)
                            .map(|((x, y), share)| x * y * share)
                            .sum::<f32>(),
                    );
                }
            }
        }
        (gradient, hessian)
    }
}
