//! Cross-entropy and its derivative, `p − y`. Two classes share one logit, that of the second.

use crate::vectorized;
use scorelet_formats::dense::Activation;
use scorelet_runtime::activate;

/// Replaces logits by their derivatives, and returns the summed loss of the rows from `counted` on.
///
/// The logits are every row's first, then every row's second, and so on.
pub(crate) fn cross_entropy_by_logit(logits: &mut [f32], labels: &[u16], counted: usize) -> f64 {
    let rows = labels.len();
    let first_class = u16::from(logits.len() == rows);
    vectorized(
        #[inline(always)]
        || {
            if first_class == 1 {
                activate(Activation::Sigmoid, logits);
            } else {
                softmax(logits, rows);
            }
        },
    );
    let likelihood = |row: usize| match (first_class, labels[row]) {
        (1, 0) => 1.0 - logits[row],
        (_, label) => logits[usize::from(label - first_class) * rows + row],
    };
    // Multiplying likelihoods first saves most of the logarithms.
    let part = |start: usize| {
        (start..rows.min(start + 32))
            .map(|row| f64::from(likelihood(row).max(1e-8)))
            .product::<f64>()
            .ln()
    };
    let loss = -(counted..rows).step_by(32).map(part).sum::<f64>();
    vectorized(
        #[inline(always)]
        || {
            for (class, probabilities) in (first_class..).zip(logits.chunks_exact_mut(rows)) {
                probabilities
                    .iter_mut()
                    .zip(labels)
                    .for_each(|(probability, &label)| *probability -= f32::from(label == class));
            }
        },
    );
    loss
}

#[inline(always)]
fn softmax(logits: &mut [f32], rows: usize) {
    let mut per_row = vec![f32::MIN; rows];
    for logits in logits.chunks_exact(rows) {
        per_row.iter_mut().zip(logits).for_each(|(highest, logit)| *highest = highest.max(*logit));
    }
    for logits in logits.chunks_exact_mut(rows) {
        logits.iter_mut().zip(&per_row).for_each(|(logit, highest)| *logit -= highest);
    }
    // The runtime's vector sigmoid gives exp(x) = s / (1 − s), which is well conditioned for x ≤ 0.
    activate(Activation::Sigmoid, logits);
    per_row.fill(0.0);
    for sigmoids in logits.chunks_exact_mut(rows) {
        for (value, total) in sigmoids.iter_mut().zip(&mut per_row) {
            *value /= 1.0 - *value;
            *total += *value;
        }
    }
    for weights in logits.chunks_exact_mut(rows) {
        weights.iter_mut().zip(&per_row).for_each(|(weight, total)| *weight /= total);
    }
}

/// The same for logits laid out row by row, with every row counted.
pub(crate) fn cross_entropy(logits: &mut [f32], labels: impl Iterator<Item = u16>) -> f64 {
    let labels: Vec<u16> = labels.collect();
    let (rows, width) = (labels.len(), logits.len() / labels.len());
    let mut by_logit = vec![0.0; logits.len()];
    transpose(logits, width, &mut by_logit);
    let loss = cross_entropy_by_logit(&mut by_logit, &labels, 0);
    transpose(&by_logit, rows, logits);
    loss
}

fn transpose(values: &[f32], columns: usize, output: &mut [f32]) {
    let values = crate::linear::matrix(values, columns);
    faer::MatMut::from_column_major_slice_mut(output, values.nrows(), columns).copy_from(values);
}
