//! The loss that a learner minimises, and its first two derivatives.

use super::running::last_floats;
use super::vectorized;
use scorelet_graph::{Activation, Graph};
use scorelet_runtime::activate;

/// No row's likelihood counts as less than this, which keeps the loss finite.
const LEAST_LIKELIHOOD: f32 = 1e-8;
/// The product of this many likelihoods cannot underflow an `f64`.
const LIKELIHOODS_PER_LOGARITHM: usize = 32;

/// A loss on a model's raw scores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Objective {
    /// The log loss of two classes, which share one logit: that of the second.
    Binary,
    /// The log loss of the softmax of a logit for each class.
    Multinomial { classes: usize },
}

impl Objective {
    pub fn of_classes(classes: usize) -> Self {
        if classes == 2 { Self::Binary } else { Self::Multinomial { classes } }
    }

    pub fn classes(self) -> usize {
        self.outputs().max(2)
    }

    /// How many scores a model gives each row.
    pub fn outputs(self) -> usize {
        match self {
            Self::Binary => 1,
            Self::Multinomial { classes } => classes,
        }
    }

    /// The class whose logit is the first output.
    pub fn first_class(self) -> usize {
        self.classes() - self.outputs()
    }

    /// The scores that stand for one row's shares of the classes.
    pub fn logits(self, shares: &[f64]) -> Vec<f32> {
        match self {
            Self::Binary => vec![(shares[1] / shares[0]).ln() as f32],
            Self::Multinomial { .. } => shares.iter().map(|share| share.ln() as f32).collect(),
        }
    }

    /// The probabilities that the runtime gives for some rows' logits.
    pub fn probabilities(self, logits: &[f32]) -> Vec<f32> {
        let mut graph = Graph::of_numbers(self.outputs());
        graph.softmax(graph.inputs());
        let prefix = graph.prefix();
        last_floats(&prefix.open().expect("a softmax is valid"), logits, self.classes())
    }

    /// Replaces each score by the loss's gradient, which is `p − y`, and returns the summed loss of
    /// the rows from `first_counted` on. The weights enter only that sum.
    ///
    /// The scores are every row's first, then every row's second, and so on.
    pub fn gradients_by_output(
        self,
        scores: &mut [f32],
        labels: &[u16],
        weights: Option<&[f32]>,
        first_counted: usize,
    ) -> f64 {
        let rows = labels.len();
        vectorized(
            #[inline(always)]
            || match self {
                Self::Binary => activate(Activation::Sigmoid, scores),
                Self::Multinomial { .. } => softmax(scores, rows),
            },
        );
        let loss = self.log_loss(scores, labels, weights, first_counted);
        vectorized(
            #[inline(always)]
            || {
                let classes = self.first_class() as u16..;
                for (class, probabilities) in classes.zip(scores.chunks_exact_mut(rows)) {
                    for (probability, &label) in probabilities.iter_mut().zip(labels) {
                        *probability -= f32::from(label == class);
                    }
                }
            },
        );
        loss
    }

    /// The loss's second derivative by a score whose gradient is this: `p (1 − p)`.
    #[inline(always)]
    pub fn hessian(self, gradient: f32) -> f32 {
        gradient.abs() * (1.0 - gradient.abs())
    }

    fn log_loss(
        self,
        probabilities: &[f32],
        labels: &[u16],
        weights: Option<&[f32]>,
        first: usize,
    ) -> f64 {
        let rows = labels.len();
        let likelihood = |row: usize| {
            let probability = match (self, labels[row]) {
                (Self::Binary, 0) => 1.0 - probabilities[row],
                (Self::Binary, _) => probabilities[row],
                (_, label) => probabilities[usize::from(label) * rows + row],
            };
            f64::from(probability.max(LEAST_LIKELIHOOD))
        };
        if let Some(weights) = weights {
            return (first..rows).map(|row| -f64::from(weights[row]) * likelihood(row).ln()).sum();
        }
        // Multiplying likelihoods first saves most of the logarithms.
        let of_run = |start: usize| {
            let run = start..rows.min(start + LIKELIHOODS_PER_LOGARITHM);
            -run.map(likelihood).product::<f64>().ln()
        };
        (first..rows).step_by(LIKELIHOODS_PER_LOGARITHM).map(of_run).sum()
    }
}

/// Turns logits that lie output by output into probabilities.
#[inline(always)]
fn softmax(logits: &mut [f32], rows: usize) {
    let mut highest = vec![f32::MIN; rows];
    for logits in logits.chunks_exact(rows) {
        highest.iter_mut().zip(logits).for_each(|(highest, logit)| *highest = highest.max(*logit));
    }
    for logits in logits.chunks_exact_mut(rows) {
        logits.iter_mut().zip(&highest).for_each(|(logit, highest)| *logit -= highest);
    }
    // The runtime's vector sigmoid gives exp(x) = s / (1 − s), which is well conditioned for x ≤ 0.
    activate(Activation::Sigmoid, logits);
    let mut totals = highest;
    totals.fill(0.0);
    for sigmoids in logits.chunks_exact_mut(rows) {
        for (value, total) in sigmoids.iter_mut().zip(&mut totals) {
            *value /= 1.0 - *value;
            *total += *value;
        }
    }
    for exponentials in logits.chunks_exact_mut(rows) {
        exponentials.iter_mut().zip(&totals).for_each(|(value, total)| *value /= total);
    }
}
