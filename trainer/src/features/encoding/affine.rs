//! A layer's weights, as a learner hands them over.

use crate::numeric::linalg::{matrix, product};
use scorelet_graph::{Activation, Layer};

/// How finely a model stores its weights.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Float,
    /// A byte for each weight.
    Quantized,
}

/// A fully connected layer.
#[derive(Clone)]
pub(crate) struct Affine {
    /// A row for each input.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub activation: Activation,
}

impl Affine {
    /// A layer with no activation.
    pub fn linear(weights: Vec<f32>, bias: Vec<f32>) -> Self {
        Self { weights, bias, activation: Activation::Identity }
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// The weighted sums with their biases, before any activation, of inputs that lie row by row.
    pub fn sums(&self, inputs: &[f32]) -> Vec<f32> {
        let width = self.weights.len() / self.outputs();
        let mut sums = vec![0.0; inputs.len() / width * self.outputs()];
        product(&mut sums, matrix(inputs, width), matrix(&self.weights, self.outputs()));
        sums.iter_mut().zip(self.bias.iter().cycle()).for_each(|(sum, bias)| *sum += bias);
        sums
    }

    pub fn to_layer(&self, precision: Precision) -> Layer {
        let bias = self.bias.clone();
        match precision {
            Precision::Float => Layer::new(self.weights.clone(), bias, self.activation),
            Precision::Quantized => Layer::quantized(&self.weights, bias, self.activation),
        }
    }
}
