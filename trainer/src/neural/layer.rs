//! One layer: weights, optional batch normalisation, an activation, then dropout.

use super::module::{Module, Trace, drop_out};
use super::reading::Reading;
use crate::encoding::Affine;
use crate::linear::{matrix, product};
use crate::sample::Random;
use crate::vectorized;
use rand::prelude::*;
use scorelet_formats::dense::Activation;

/// Keeps batch normalisation finite for a unit that does not vary.
const LEAST_VARIANCE: f32 = 1e-3;

#[derive(Clone)]
pub(crate) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    /// A row of weights per input, then a row of biases. With batch normalisation, rows of gains,
    /// running means and running variances follow; the last two never get a gradient.
    pub parameters: Vec<f32>,
    pub reading: Reading,
    activation: Activation,
    normalized: bool,
    /// The share of outputs that training zeroes.
    pub dropout: f32,
    /// The mean activity that each unit is pulled towards, and how hard.
    pub sparsity: Option<(f32, f32)>,
}

/// What going backward needs of going forward.
#[derive(Default)]
pub(super) struct Kept {
    read: Vec<f32>,
    standardized: Vec<f32>,
    mean: Vec<f32>,
    variance: Vec<f32>,
}

/// The mean over rows of `term` of each pair of elements.
#[inline(always)]
fn column_means(
    width: usize,
    left: &[f32],
    right: &[f32],
    term: impl Fn(f32, f32) -> f32,
) -> Vec<f32> {
    let mut sums = vec![0.0; width];
    for (left, right) in left.chunks_exact(width).zip(right.chunks_exact(width)) {
        for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
            *sum += term(*left, *right);
        }
    }
    let share = width as f32 / left.len() as f32;
    sums.iter_mut().for_each(|sum| *sum *= share);
    sums
}

/// Updates every row of `values` with the element of `columns` at the same place.
#[inline(always)]
fn each_row(values: &mut [f32], columns: &[f32], update: impl Fn(f32, f32) -> f32) {
    for row in values.chunks_exact_mut(columns.len()) {
        for (value, column) in row.iter_mut().zip(columns) {
            *value = update(*value, *column);
        }
    }
}

fn inverse_deviations(variance: &[f32]) -> Vec<f32> {
    variance.iter().map(|variance| (variance + LEAST_VARIANCE).sqrt().recip()).collect()
}

impl Layer {
    /// Weights start uniform, with Glorot's variance.
    pub fn new(inputs: usize, outputs: usize, activation: Activation, random: &mut Random) -> Self {
        let bound = (6.0 / (inputs + outputs) as f32).sqrt();
        let mut parameters: Vec<f32> =
            (0..inputs * outputs).map(|_| random.random_range(-bound..bound)).collect();
        parameters.resize((inputs + 1) * outputs, 0.0);
        Self {
            inputs,
            outputs,
            parameters,
            reading: Reading::Whole,
            activation,
            normalized: false,
            dropout: 0.0,
            sparsity: None,
        }
    }

    pub fn with_batch_norm(mut self) -> Self {
        for start in [1.0, 0.0, 1.0] {
            self.parameters.extend(std::iter::repeat_n(start, self.outputs));
        }
        Self { normalized: true, ..self }
    }

    pub fn with_bias(mut self, bias: &[f32]) -> Self {
        self.parameters[self.inputs * self.outputs..][..self.outputs].copy_from_slice(bias);
        self
    }

    pub fn weights(&self) -> &[f32] {
        &self.parameters[..self.inputs * self.outputs]
    }

    /// The rows after the weights: bias, gain, running mean, running variance.
    fn row(&self, row: usize) -> &[f32] {
        &self.parameters[(self.inputs + row) * self.outputs..][..self.outputs]
    }

    /// The layer as it scores, with batch normalisation folded into the weights.
    pub fn folded(&self) -> Affine {
        let mut layer = Affine {
            weights: self.weights().to_vec(),
            bias: self.row(0).to_vec(),
            activation: self.activation,
        };
        if self.normalized {
            let factors: Vec<f32> = inverse_deviations(self.row(3))
                .iter()
                .zip(self.row(1))
                .map(|(inverse, gain)| inverse * gain)
                .collect();
            each_row(&mut layer.weights, &factors, |weight, factor| weight * factor);
            layer
                .bias
                .iter_mut()
                .zip(self.row(2))
                .zip(&factors)
                .for_each(|((bias, mean), factor)| *bias -= mean * factor);
        }
        layer
    }

    /// Each unit's mean activity, kept off 0 and 1.
    #[inline(always)]
    pub(super) fn activities(&self, trace: &Trace) -> Vec<f32> {
        let means = column_means(self.outputs, &trace.outputs, &trace.outputs, |output, _| output);
        means.into_iter().map(|mean| mean.clamp(1e-4, 1.0 - 1e-4)).collect()
    }

    /// Moves the running mean and variance `share` of the way to the batch's.
    pub(super) fn track(&mut self, trace: &Trace, share: f32) {
        if self.normalized {
            let running = &mut self.parameters[(self.inputs + 2) * self.outputs..];
            running
                .iter_mut()
                .zip(trace.layer.mean.iter().chain(&trace.layer.variance))
                .for_each(|(running, batch)| *running += share * (batch - *running));
        }
    }
}

impl Module for Layer {
    fn width(&self) -> usize {
        self.reading.windows() * self.outputs
    }

    fn parameters(&mut self) -> &mut [f32] {
        &mut self.parameters
    }

    fn forward(&self, inputs: &[f32], noise: Option<u32>, trace: &mut Trace) {
        let Trace { outputs, layer: Kept { read, standardized, mean, variance }, .. } = trace;
        let inputs = self.reading.forward(inputs, self.inputs, read);
        outputs.resize(inputs.len() / self.inputs * self.outputs, 0.0);
        product(outputs, matrix(inputs, self.inputs), matrix(self.weights(), self.outputs));
        vectorized(
            #[inline(always)]
            || {
                if self.normalized {
                    *mean = if noise.is_some() {
                        column_means(self.outputs, outputs, outputs, |sum, _| sum)
                    } else {
                        self.row(2).to_vec()
                    };
                    each_row(outputs, mean, |sum, mean| sum - mean);
                    *variance = if noise.is_some() {
                        column_means(self.outputs, outputs, outputs, |a, b| a * b)
                    } else {
                        self.row(3).to_vec()
                    };
                    each_row(outputs, &inverse_deviations(variance), |centred, inverse| {
                        centred * inverse
                    });
                    standardized.clone_from(outputs);
                    each_row(outputs, self.row(1), |value, gain| value * gain);
                }
                each_row(outputs, self.row(0), |value, bias| value + bias);
                scorelet_runtime::activate(self.activation, outputs);
                drop_out(outputs, self.dropout, noise);
            },
        );
    }

    fn backward(&self, before: &[f32], trace: &mut Trace, input_deltas: Option<&mut Vec<f32>>) {
        let (width, rows) = (self.outputs, (trace.outputs.len() / self.outputs) as f32);
        trace.gradient.resize(self.parameters.len(), 0.0);
        vectorized(
            #[inline(always)]
            || {
                if let Some((target, weight)) = self.sparsity {
                    let pull =
                        |mean: f32| weight * ((1.0 - target) / (1.0 - mean) - target / mean) / rows;
                    let pulls: Vec<f32> = self.activities(trace).into_iter().map(pull).collect();
                    each_row(&mut trace.deltas, &pulls, |delta, pull| delta + pull);
                }
                let Trace {
                    outputs,
                    deltas,
                    gradient,
                    layer: Kept { standardized, variance, .. },
                    ..
                } = trace;
                // A dropped output is 0, which zeroes either derivative, so no mask is kept.
                let (kept, pairs) = (1.0 - self.dropout, deltas.iter_mut().zip(&*outputs));
                match self.activation {
                    Activation::Identity => {}
                    Activation::Relu => pairs.for_each(|(delta, output)| {
                        *delta *= if *output > 0.0 { kept.recip() } else { 0.0 }
                    }),
                    Activation::Sigmoid => {
                        pairs.for_each(|(delta, output)| *delta *= output * (1.0 - output * kept))
                    }
                }
                let mean_delta = column_means(width, deltas, deltas, |delta, _| delta);
                let rest = &mut gradient[self.inputs * width..];
                rest.iter_mut().zip(&mean_delta).for_each(|(bias, mean)| *bias = mean * rows);
                if self.normalized {
                    let along =
                        column_means(width, deltas, standardized, |delta, value| delta * value);
                    rest[width..]
                        .iter_mut()
                        .zip(&along)
                        .for_each(|(gain, mean)| *gain = mean * rows);
                    // Normalising removes whatever would only shift or stretch a unit's sums.
                    each_row(standardized, &along, |value, along| value * along);
                    deltas
                        .iter_mut()
                        .zip(&*standardized)
                        .for_each(|(delta, stretch)| *delta -= stretch);
                    each_row(deltas, &mean_delta, |delta, shift| delta - shift);
                    each_row(deltas, self.row(1), |delta, gain| delta * gain);
                    each_row(deltas, &inverse_deviations(variance), |delta, inverse| {
                        delta * inverse
                    });
                }
            },
        );
        let deltas = matrix(&trace.deltas, width);
        let read = &mut trace.layer.read;
        let inputs = if self.reading == Reading::Whole { before } else { &*read };
        product(
            &mut trace.gradient[..self.inputs * width],
            matrix(inputs, self.inputs).transpose(),
            deltas,
        );
        if let Some(input_deltas) = input_deltas {
            input_deltas.resize(inputs.len(), 0.0);
            product(input_deltas, deltas, matrix(self.weights(), width).transpose());
            vectorized(
                #[inline(always)]
                || self.reading.backward(before, self.inputs, input_deltas, read),
            );
        }
    }
}
