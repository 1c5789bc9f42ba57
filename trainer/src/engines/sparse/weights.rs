//! A layer over a vocabulary, of which each document touches only a few rows.

use crate::features::encoding::Affine;
use crate::features::text::Vocabulary;
use scorelet_graph::Activation;

const LANES: usize = 8;

/// Weights in runs of eight outputs, each run with a row for every entry.
pub(super) struct SparseWeights {
    runs: Vec<Vec<[f32; LANES]>>,
}

impl SparseWeights {
    pub fn zeros(entries: usize, outputs: usize) -> Self {
        Self { runs: vec![vec![[0.0; LANES]; entries]; outputs.div_ceil(LANES)] }
    }

    /// A logit for each class, or one for two, starting from any earlier model's weights.
    pub fn of_logits(vocabulary: &Vocabulary, logits: usize) -> Self {
        let mut weights = Self::zeros(vocabulary.entries.len(), logits);
        for (place, entry) in (0..).zip(&vocabulary.entries) {
            let first_class = entry.earlier_weights.len().saturating_sub(logits);
            weights.add(&[(place, 1.0)], &entry.earlier_weights[first_class..]);
        }
        weights
    }

    /// Adds the document's weighted rows to `outputs`.
    #[inline(always)]
    pub fn sum(&self, document: &[(u32, f32)], outputs: &mut [f32]) {
        for (rows, outputs) in self.runs.iter().zip(outputs.chunks_mut(LANES)) {
            let mut sums = [0.0; LANES];
            for &(entry, value) in document {
                sums.iter_mut()
                    .zip(rows[entry as usize])
                    .for_each(|(sum, weight)| *sum += value * weight);
            }
            outputs.iter_mut().zip(sums).for_each(|(output, sum)| *output += sum);
        }
    }

    /// Adds `steps` times each of the document's values to its row.
    #[inline(always)]
    pub fn add(&mut self, document: &[(u32, f32)], steps: &[f32]) {
        for (rows, steps) in self.runs.iter_mut().zip(steps.chunks(LANES)) {
            let steps: [f32; LANES] =
                std::array::from_fn(|lane| steps.get(lane).copied().unwrap_or(0.0));
            for &(entry, value) in document {
                let row = &mut rows[entry as usize];
                *row = std::array::from_fn(|lane| row[lane] + value * steps[lane]);
            }
        }
    }

    /// Moves the document's rows by `velocity`'s, which then shrink to `momentum` of themselves.
    pub fn apply_momentum(&mut self, document: &[(u32, f32)], velocity: &mut Self, momentum: f32) {
        for (rows, velocities) in self.runs.iter_mut().zip(&mut velocity.runs) {
            for &(entry, _) in document {
                for (weight, velocity) in
                    rows[entry as usize].iter_mut().zip(&mut velocities[entry as usize])
                {
                    *weight += *velocity;
                    *velocity *= momentum;
                }
            }
        }
    }

    pub fn into_layer(self, bias: Vec<f32>, activation: Activation) -> Affine {
        let row =
            |entry: usize| self.runs.iter().flat_map(move |rows| rows[entry]).take(bias.len());
        Affine { weights: (0..self.runs[0].len()).flat_map(row).collect(), bias, activation }
    }
}
