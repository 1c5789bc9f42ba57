//! Entmax-1.5 (Peters, Niculae and Martins, 2019): like softmax, but most shares are exactly 0.
//!
//! Logit `z` gets the share `max(z / 2 − τ, 0)²`, with the `τ` that makes the shares sum to 1.

/// The entmax of each column of a matrix.
#[derive(Default)]
pub(super) struct Entmax {
    pub shares: Vec<f32>,
    /// Each column's `τ`. The next search starts from it.
    cuts: Vec<f32>,
}

#[inline(always)]
fn root(logit: f32, cut: f32) -> f32 {
    (0.5 * logit - cut).max(0.0)
}

impl Entmax {
    /// Finds the shares without sorting. The length of the vector of roots is convex in `τ`, so
    /// Newton's method reaches 1 from any start that leaves a root above 0.
    #[inline(always)]
    pub fn forward(&mut self, logits: &[f32], columns: usize) {
        let mut highest = vec![f32::MIN; columns];
        for row in logits.chunks_exact(columns) {
            highest
                .iter_mut()
                .zip(row)
                .for_each(|(highest, logit)| *highest = highest.max(0.5 * logit));
        }
        self.cuts.resize(columns, f32::MIN);
        for (cut, highest) in self.cuts.iter_mut().zip(&highest) {
            *cut = cut.min(highest - 0.01).max(highest - 1.0);
        }
        for _ in 0..32 {
            let mut sums = vec![0.0; columns];
            let mut squares = vec![0.0; columns];
            for row in logits.chunks_exact(columns) {
                for (((sum, square), logit), cut) in
                    sums.iter_mut().zip(&mut squares).zip(row).zip(&self.cuts)
                {
                    let root = root(*logit, *cut);
                    *sum += root;
                    *square += root * root;
                }
            }
            let mut close = true;
            for ((cut, sum), square) in self.cuts.iter_mut().zip(sums).zip(squares) {
                *cut += (square - square.sqrt()) / sum;
                // The step just taken squares this error.
                close &= (square - 1.0).abs() < 1e-3;
            }
            if close {
                break;
            }
        }
        self.shares.resize(logits.len(), 0.0);
        for (shares, row) in self.shares.chunks_exact_mut(columns).zip(logits.chunks_exact(columns))
        {
            for ((share, logit), cut) in shares.iter_mut().zip(row).zip(&self.cuts) {
                *share = root(*logit, *cut) * root(*logit, *cut);
            }
        }
    }

    /// Turns derivatives by the shares into those by the logits.
    #[inline(always)]
    pub fn backward(&self, logits: &[f32], gradient: &mut [f32]) {
        let columns = self.cuts.len();
        let mut sums = vec![0.0; columns];
        let mut means = vec![0.0; columns];
        for (row, gradient) in logits.chunks_exact(columns).zip(gradient.chunks_exact(columns)) {
            let terms = row.iter().zip(&self.cuts).zip(gradient);
            for ((sum, mean), ((logit, cut), gradient)) in
                sums.iter_mut().zip(&mut means).zip(terms)
            {
                let root = root(*logit, *cut);
                *sum += root;
                *mean += root * gradient;
            }
        }
        means.iter_mut().zip(sums).for_each(|(mean, sum)| *mean /= sum);
        for (row, gradient) in logits.chunks_exact(columns).zip(gradient.chunks_exact_mut(columns))
        {
            for (((gradient, logit), cut), mean) in
                gradient.iter_mut().zip(row).zip(&self.cuts).zip(&means)
            {
                *gradient = root(*logit, *cut) * (*gradient - mean);
            }
        }
    }
}

/// The share of logit `2a` against 0, and its derivative by `a`.
#[inline(always)]
pub(super) fn entmoid(a: f32) -> (f32, f32) {
    let a = a.clamp(-1.0, 1.0);
    let root = (2.0 - a * a).sqrt();
    (0.5 + 0.5 * a * root, (1.0 - a * a) / root)
}

/// The expected values are those of the `entmax` package, 1.3.
#[cfg(test)]
mod tests {
    use super::*;

    fn by_column(columns: [[f32; 5]; 4]) -> Vec<f32> {
        (0..20).map(|index| columns[index % 4][index / 4]).collect()
    }

    fn assert_close(found: &[f32], expected: &[f32]) {
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
    }

    #[test]
    fn shares_and_gradients_match_the_entmax_package_from_any_start() {
        let logits = by_column([
            [0.3, -1.2, 2.0, 1.1, 0.9],
            [0.0; 5],
            [5.0, 0.5, -3.0, 1.0, 2.9],
            [0.1, 0.4, -0.2, 0.7, 0.3],
        ]);
        let shares = by_column([
            [0.000077, 0.0, 0.737489, 0.167094, 0.09534],
            [0.2; 5],
            [1.0, 0.0, 0.0, 0.0, 0.0],
            [0.11641, 0.241266, 0.036553, 0.411123, 0.194648],
        ]);
        let gradients = by_column([
            [-0.000439, 0.0, -0.472396, 0.797071, -0.324236],
            [0.223607, -1.118034, 0.0, 1.118034, -0.223607],
            [0.0; 5],
            [0.11794, -1.303775, -0.029505, 1.50402, -0.288681],
        ]);
        for cuts in [Vec::new(), vec![0.2; 4], vec![50.0; 4]] {
            let mut entmax = Entmax { shares: Vec::new(), cuts };
            entmax.forward(&logits, 4);
            assert_close(&entmax.shares, &shares);
            let mut gradient = by_column([[1.0, -2.0, 0.5, 3.0, 0.0]; 4]);
            entmax.backward(&logits, &mut gradient);
            assert_close(&gradient, &gradients);
        }
    }

    #[test]
    fn the_entmoid_is_entmax_against_zero() {
        let found = [-3.0, -1.5, -0.2, 0.0, 0.7, 1.9, 2.5].map(|logit| entmoid(logit / 2.0).0);
        assert_close(&found, &[0.0, 0.050391, 0.429466, 0.5, 0.739788, 0.997618, 1.0]);
    }
}
