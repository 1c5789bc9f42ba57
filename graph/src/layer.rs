//! Matrices of weights, as floats or quantised to a byte each.

use crate::Activation;

/// Weights that have decayed below this would make subnormal products, which many processors take slowly.
const SMALLEST_WEIGHT: f32 = 1e-15;

/// A matrix, row by row.
#[derive(Clone, Debug)]
pub enum Values {
    /// In full.
    Float(Vec<f32>),
    /// Each value is its byte times a scale.
    Quantized {
        /// The bytes.
        bytes: Vec<i8>,
        /// A scale for each column, or a single one for all.
        scales: Vec<f32>,
    },
}

impl Values {
    /// How many values there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Float(values) => values.len(),
            Self::Quantized { bytes, .. } => bytes.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The numbers that the values stand for.
    pub fn to_floats(&self) -> Vec<f32> {
        match self {
            Self::Float(values) => values.clone(),
            Self::Quantized { bytes, scales } => {
                let scaled = bytes.iter().zip(scales.iter().cycle());
                scaled.map(|(&byte, scale)| f32::from(byte) * scale).collect()
            }
        }
    }

    /// Rounds a matrix of this many columns to bytes, so that each column's largest value is ±127.
    pub fn quantize(values: &[f32], columns: usize) -> Self {
        let scale = |column: usize| {
            let own = values.iter().skip(column).step_by(columns);
            own.fold(1e-20f32, |largest, value| largest.max(value.abs())) / 127.0
        };
        let scales: Vec<f32> = (0..columns).map(scale).collect();
        let scaled = values.iter().zip(scales.iter().cycle());
        let bytes = scaled.map(|(value, scale)| (value / scale).round() as i8).collect();
        Self::Quantized { bytes, scales }
    }
}

/// Weights with a row for each input and a column for each output, then a bias and an activation.
#[derive(Clone, Debug)]
pub struct Layer {
    /// If they are quantised, each output has its own scale, which multiplies its whole sum.
    pub weights: Values,
    /// What is added to each output's sum.
    pub bias: Vec<f32>,
    /// The function that ends the layer.
    pub activation: Activation,
}

impl Layer {
    /// A layer of float weights, in which those too small to matter are 0.
    pub fn new(mut weights: Vec<f32>, bias: Vec<f32>, activation: Activation) -> Self {
        for weight in &mut weights {
            if weight.abs() < SMALLEST_WEIGHT {
                *weight = 0.0;
            }
        }
        Self { weights: Values::Float(weights), bias, activation }
    }

    /// A layer whose weights are rounded to a byte each.
    pub fn quantized(weights: &[f32], bias: Vec<f32>, activation: Activation) -> Self {
        Self { weights: Values::quantize(weights, bias.len()), bias, activation }
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.bias.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_column_is_quantized_on_its_own_scale() {
        let Values::Quantized { bytes, scales } = Values::quantize(&[254.0, 0.5, -64.0, -0.125], 2)
        else {
            panic!("the values are still floats");
        };
        assert_eq!(bytes, [127, 127, -32, -32]);
        assert_eq!(scales, [2.0, 0.5 / 127.0]);
    }
}
