//! A layer's weights, and how a file stores them.

use crate::draft::Draft;
use scorelet_formats::dense::{self, Activation, Dense};
use scorelet_formats::{Range, Stage};

/// A fully connected layer, as a learner hands it over.
#[derive(Clone)]
pub(crate) struct Affine {
    /// A row for each input.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub activation: Activation,
}

impl Affine {
    /// Adds the layer as a dense stage.
    pub fn lower(&self, input: Range, narrow: bool, draft: &mut Draft) -> Range {
        let stage = Dense { input, layer: self.store(narrow, draft) };
        draft.stage(Stage::Dense(stage), self.bias.len())
    }

    /// Stores the weights. With `narrow`, they take a byte each.
    pub fn store(&self, narrow: bool, draft: &mut Draft) -> dense::Layer {
        let width = self.bias.len();
        let mut scale = Vec::new();
        let weights = if narrow {
            let largest = |output| {
                self.weights
                    .iter()
                    .skip(output)
                    .step_by(width)
                    .fold(1e-20f32, |most, weight| most.max(weight.abs()))
            };
            scale = (0..width).map(|output| largest(output) / 127.0).collect();
            let bytes = self
                .weights
                .iter()
                .zip(scale.iter().cycle())
                .map(|(weight, scale)| (weight / scale).round() as i8 as u8);
            draft.array(&bytes.collect::<Vec<_>>())
        } else {
            // Weights that decayed to almost nothing would make subnormal products, which many processors take slowly.
            let flushed: Vec<f32> = self
                .weights
                .iter()
                .map(|&weight| if weight.abs() < 1e-15 { 0.0 } else { weight })
                .collect();
            draft.aligned(bytemuck::cast_slice(&flushed))
        };
        dense::Layer {
            weights,
            scale: draft.array(&scale),
            bias: draft.array(&self.bias),
            activation: self.activation as u32,
        }
    }
}
