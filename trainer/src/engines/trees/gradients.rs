//! Each row's weighted gradient and Hessian, rounded into the two halves of one integer.
//!
//! One addition then updates both, sums do not depend on their order or on the threads, and a
//! leaf's histogram is exactly its parent's less its sibling's.

use crate::numeric::{Objective, vectorized};

/// Sums of this many rows are precise enough in an `f32`.
const CHUNK_ROWS: usize = 4_096;
/// How many running sums are kept side by side, so that the loop can use vectors.
const LANES: usize = 32;
/// The weights of rows that have none.
static ONES: [f32; CHUNK_ROWS] = [1.0; CHUNK_ROWS];

#[derive(Default)]
pub(super) struct PackedGradients {
    pub packed: Vec<i64>,
    /// What one unit of the upper half is worth.
    gradient_unit: f32,
    /// What one unit of the lower half is worth.
    hessian_unit: f32,
}

/// Rounds a value below 2²² in size. Adding 1.5 × 2²³ leaves it in the sum's lowest bits.
#[inline(always)]
fn round(value: f32) -> i64 {
    i64::from((value + 12_582_912.0).to_bits() as i32 - 0x4B40_0000)
}

/// The unit in which no sum leaves 31 bits, and no row leaves the 22 that [`round`] takes.
fn unit(sum: f64, largest: f32) -> f32 {
    ((sum / f64::from(1 << 30)) as f32).max(largest / (1 << 21) as f32)
}

/// The summed sizes of some rows' weighted gradients, and their summed weighted Hessians.
#[inline(always)]
fn chunk_sums(objective: Objective, gradients: &[f32], weights: &[f32]) -> [f64; 2] {
    let mut sizes = [0.0f32; LANES];
    let mut hessians = [0.0f32; LANES];
    let (whole_gradients, last_gradients) = gradients.as_chunks::<LANES>();
    let (whole_weights, last_weights) = weights[..gradients.len()].as_chunks::<LANES>();
    for (gradients, weights) in whole_gradients.iter().zip(whole_weights) {
        for lane in 0..LANES {
            sizes[lane] += weights[lane] * gradients[lane].abs();
            hessians[lane] += weights[lane] * objective.hessian(gradients[lane]);
        }
    }
    for (&gradient, weight) in last_gradients.iter().zip(last_weights) {
        sizes[0] += weight * gradient.abs();
        hessians[0] += weight * objective.hessian(gradient);
    }
    [sizes, hessians].map(|lanes| f64::from(lanes.iter().sum::<f32>()))
}

impl PackedGradients {
    /// Takes one output's unweighted gradients. No weight is above `heaviest`.
    pub fn set(
        &mut self,
        objective: Objective,
        gradients: &[f32],
        weights: Option<&[f32]>,
        heaviest: f32,
    ) {
        let weights_of = |chunk: usize| weights.map_or(&ONES[..], |all| &all[chunk * CHUNK_ROWS..]);
        self.packed.resize(gradients.len(), 0);
        vectorized(
            #[inline(always)]
            || {
                let mut totals = [1e-9; 2];
                for (chunk, gradients) in gradients.chunks(CHUNK_ROWS).enumerate() {
                    let sums = chunk_sums(objective, gradients, weights_of(chunk));
                    totals = [totals[0] + sums[0], totals[1] + sums[1]];
                }
                self.gradient_unit = unit(totals[0], heaviest);
                self.hessian_unit = unit(totals[1], heaviest * objective.hessian(0.5));
                let per_gradient = self.gradient_unit.recip();
                let per_hessian = self.hessian_unit.recip();
                let chunks = self.packed.chunks_mut(CHUNK_ROWS).zip(gradients.chunks(CHUNK_ROWS));
                for (chunk, (packed, gradients)) in chunks.enumerate() {
                    for ((packed, &gradient), weight) in
                        packed.iter_mut().zip(gradients).zip(weights_of(chunk))
                    {
                        // One more unit of the Hessian keeps any bin with a row from looking empty.
                        let hessian = round(weight * objective.hessian(gradient) * per_hessian) + 1;
                        *packed = round(weight * gradient * per_gradient) << 32 | hessian;
                    }
                }
            },
        );
    }

    /// The gradient and the Hessian in a sum of packed rows.
    #[inline(always)]
    pub fn unpack(&self, sum: i64) -> (f32, f32) {
        ((sum >> 32) as i32 as f32 * self.gradient_unit, sum as i32 as f32 * self.hessian_unit)
    }
}
