//! What a forest says of each row, from the trees that did not draw that row's customer.

use super::forest::{PRIOR_WEIGHT, ShareTree, WHOLE_SHARE};
use crate::numeric::Targets;

/// For each row, sums over the trees that left it out.
pub(crate) struct OutOfBag {
    priors: Vec<f32>,
    trees: Vec<u32>,
    shares: Vec<f32>,
    squares: Vec<f32>,
}

impl OutOfBag {
    pub(super) fn new(rows: usize, priors: &[f32]) -> Self {
        Self {
            priors: priors.into(),
            trees: vec![0; rows],
            shares: vec![0.0; rows * priors.len()],
            squares: vec![0.0; rows],
        }
    }

    /// `left_out` gives each row that the tree did not draw, and its row of the tree's shares.
    pub(super) fn add(&mut self, tree: &ShareTree, left_out: &[(u32, u32)]) {
        let classes = self.priors.len();
        for &(row, share_row) in left_out {
            let row = row as usize;
            self.trees[row] += 1;
            let sums = &mut self.shares[row * classes..][..classes];
            for (sum, &share) in sums.iter_mut().zip(&tree.shares[share_row as usize * classes..]) {
                let share = f32::from(share) / WHOLE_SHARE;
                *sum += share;
                self.squares[row] += share * share;
            }
        }
    }

    /// Each row's class shares as the forest would give them. A row that every tree drew gets the priors.
    pub fn estimates(self) -> Vec<f32> {
        let mut estimates = self.shares;
        for (shares, &trees) in estimates.chunks_exact_mut(self.priors.len()).zip(&self.trees) {
            for (share, &prior) in shares.iter_mut().zip(&self.priors) {
                *share = match trees {
                    0 => prior,
                    _ => (1.0 - PRIOR_WEIGHT) * *share / trees as f32 + PRIOR_WEIGHT * prior,
                };
            }
        }
        estimates
    }

    /// The Brier score of an endless forest. Multiplying the errors of different trees, and never a
    /// tree's by its own, leaves out the noise that comes from having few.
    pub(super) fn brier_without_noise(&self, targets: &Targets) -> f64 {
        let mut total = 0.0;
        let mut weight = 0.0;
        for (row, sums) in self.shares.chunks_exact(self.priors.len()).enumerate() {
            let trees = self.trees[row] as f32;
            if trees < 2.0 {
                continue;
            }
            let all_products: f32 = sums.iter().map(|sum| sum * sum).sum();
            let mean_product = (all_products - self.squares[row]) / (trees * (trees - 1.0));
            let error = mean_product - 2.0 * sums[targets.class(row)] / trees + 1.0;
            total += targets.weight(row) * f64::from(error);
            weight += targets.weight(row);
        }
        total / weight.max(f64::MIN_POSITIVE)
    }
}
