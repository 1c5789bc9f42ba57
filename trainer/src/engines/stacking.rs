//! Stacking: the weighted sum of several models' logits that has the lowest log loss.

use crate::numeric::linalg::solve;
use crate::numeric::line_search::backtrack;
use crate::numeric::{Objective, Targets};
use ndarray::{Array1, Array2};

/// Weights are pulled towards an equal share by this much curvature, a few dozen rows' worth.
const PULL: f64 = 10.0;
/// A member with less weight than this is not worth its bytes.
const LEAST_WEIGHT: f32 = 0.05;
const MOST_NEWTON_STEPS: usize = 30;
/// A step that would take less than this off the summed loss is the last.
const CONVERGED: f64 = 1e-3;

/// A weight for each member, and a bias for each output.
#[derive(Clone)]
pub(crate) struct Stack {
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Stack {
    /// Fits on each member's logits for the rows of `targets`. There is no stack if a member adds
    /// nothing to it. A stack of one member scales its logits, as Platt's method does.
    pub fn fit(members: &[&[f32]], targets: &Targets) -> Option<Self> {
        if targets.len() == 0 {
            return None;
        }
        // With one logit, a further term that is always 1 gives the stack a bias.
        let has_bias = targets.objective == Objective::Binary;
        let ones = vec![1.0; targets.len()];
        let terms: Vec<&[f32]> =
            members.iter().copied().chain(has_bias.then_some(&ones[..])).collect();
        let equal_share =
            |term: usize| if term < members.len() { (members.len() as f64).recip() } else { 0.0 };
        let start = Array1::from_shape_fn(terms.len(), equal_share);
        let stack = |factors: &Array1<f64>| Self {
            weights: factors.iter().take(members.len()).map(|&weight| weight as f32).collect(),
            bias: vec![
                factors.get(members.len()).map_or(0.0, |&bias| bias as f32);
                targets.objective.outputs()
            ],
        };
        let loss = |factors: &Array1<f64>| {
            let pull = PULL / 2.0 * (factors - &start).pow2().sum();
            targets.derivatives(&stack(factors).logits(members)).loss + pull
        };
        let mut factors = start.clone();
        let mut lowest = loss(&factors);
        for _ in 0..MOST_NEWTON_STEPS {
            let probabilities = targets.objective.probabilities(&stack(&factors).logits(members));
            let (gradient, hessian) = derivatives(&terms, &probabilities, targets);
            let pulled_gradient = gradient + PULL * (&factors - &start);
            let pulled_hessian = hessian + PULL * Array2::<f64>::eye(terms.len());
            let step = solve(&pulled_hessian, pulled_gradient.view())?;
            if step.dot(&pulled_gradient) / 2.0 < CONVERGED {
                break;
            }
            let shortened = |length: f64| &factors - length * &step;
            let Some(better) = backtrack(lowest, shortened, loss) else { break };
            (factors, lowest) = better;
        }
        Some(stack(&factors))
            .filter(|stack| stack.weights.iter().all(|&weight| weight >= LEAST_WEIGHT))
    }

    /// The stack's logits, given its members'.
    pub fn logits(&self, members: &[&[f32]]) -> Vec<f32> {
        let mut sums: Vec<f32> = self.bias.iter().copied().cycle().take(members[0].len()).collect();
        for (logits, weight) in members.iter().zip(&self.weights) {
            sums.iter_mut().zip(*logits).for_each(|(sum, logit)| *sum += weight * logit);
        }
        sums
    }
}

/// The weighted loss's gradient by each term's factor, and the lower triangle of its Hessian.
fn derivatives(
    terms: &[&[f32]],
    probabilities: &[f32],
    targets: &Targets,
) -> (Array1<f64>, Array2<f64>) {
    let classes = targets.classes();
    let outputs = targets.objective.outputs();
    let mut gradient = Array1::zeros(terms.len());
    let mut hessian = Array2::zeros((terms.len(), terms.len()));
    // Each term's logit for each class, less its mean under the row's probabilities.
    let mut centred = vec![0.0; terms.len() * classes];
    for (row, shares) in probabilities.chunks_exact(classes).enumerate() {
        let weight = targets.weight(row);
        for (term, own) in centred.chunks_exact_mut(classes).enumerate() {
            // The first of two classes has no logit of its own, which is as if it were 0.
            own[0] = 0.0;
            own[classes - outputs..].copy_from_slice(&terms[term][row * outputs..][..outputs]);
            let mean: f32 = own.iter().zip(shares).map(|(logit, share)| logit * share).sum();
            own.iter_mut().for_each(|logit| *logit -= mean);
            gradient[term] -= weight * f64::from(own[targets.class(row)]);
        }
        for (a, first) in centred.chunks_exact(classes).enumerate() {
            for (b, second) in centred.chunks_exact(classes).enumerate().take(a + 1) {
                let products =
                    first.iter().zip(second).zip(shares).map(|((x, y), share)| x * y * share);
                hessian[(a, b)] += weight * f64::from(products.sum::<f32>());
            }
        }
    }
    (gradient, hessian)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_that_is_far_too_sure_is_scaled_down_to_the_truth() {
        // Its logits are ±20, and it is right nine times in ten, so the best factor is ln(9) / 20.
        let logits: Vec<f32> =
            (0..20_000).map(|row| if row % 2 == 0 { 20.0 } else { -20.0 }).collect();
        let labels = (0..20_000).map(|row| u16::from((row % 2 == 0) != (row % 20 < 2))).collect();
        let stack = Stack::fit(&[&logits], &Targets::new(Objective::Binary, labels)).unwrap();
        assert!((stack.weights[0] - 9f32.ln() / 20.0).abs() < 1e-3, "{:?}", stack.weights);
    }
}
