//! One layer: weights, optional batch normalisation, an activation, then dropout.

use super::connection::Connection;
use super::module::{Module, Trace, drop_out};
use crate::features::encoding::Affine;
use crate::numeric::linalg::{matrix, product};
use crate::numeric::{Random, vectorized};
use rand::prelude::*;
use scorelet_graph::Activation;

/// Keeps batch normalisation finite for a unit that does not vary.
const LEAST_VARIANCE: f32 = 1e-3;

// The rows of parameters after the weights.
const BIAS: usize = 0;
const GAIN: usize = 1;
const RUNNING_MEAN: usize = 2;
const RUNNING_VARIANCE: usize = 3;

#[derive(Clone)]
pub(crate) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    /// A row of weights per input, then a row of biases. With batch normalisation, rows of gains,
    /// running means and running variances follow; the last two never get a gradient.
    pub parameters: Vec<f32>,
    pub connection: Connection,
    activation: Activation,
    normalized: bool,
    /// The share of outputs that training zeroes.
    pub dropout: f32,
    pub sparsity: Option<Sparsity>,
}

/// A penalty on the KL divergence of each unit's mean activity from a target.
#[derive(Clone, Copy)]
pub(crate) struct Sparsity {
    pub target: f32,
    /// The penalty's weight in the loss.
    pub beta: f32,
}

/// What going backward needs of going forward.
#[derive(Default)]
pub(super) struct Saved {
    /// The layer's inputs, unless they are the rows themselves.
    connected: Vec<f32>,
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
            connection: Connection::Whole,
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

    /// One of the rows after the weights.
    fn row(&self, row: usize) -> &[f32] {
        &self.parameters[(self.inputs + row) * self.outputs..][..self.outputs]
    }

    /// The layer as it scores, with batch normalisation folded into the weights.
    pub fn folded(&self) -> Affine {
        let mut layer = Affine {
            weights: self.weights().to_vec(),
            bias: self.row(BIAS).to_vec(),
            activation: self.activation,
        };
        if self.normalized {
            let factors: Vec<f32> = inverse_deviations(self.row(RUNNING_VARIANCE))
                .iter()
                .zip(self.row(GAIN))
                .map(|(inverse, gain)| inverse * gain)
                .collect();
            each_row(&mut layer.weights, &factors, |weight, factor| weight * factor);
            layer
                .bias
                .iter_mut()
                .zip(self.row(RUNNING_MEAN))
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
            let running = &mut self.parameters[(self.inputs + RUNNING_MEAN) * self.outputs..];
            running
                .iter_mut()
                .zip(trace.layer.mean.iter().chain(&trace.layer.variance))
                .for_each(|(running, batch)| *running += share * (batch - *running));
        }
    }
}

impl Module for Layer {
    fn width(&self) -> usize {
        self.connection.windows() * self.outputs
    }

    fn parameters(&mut self) -> &mut [f32] {
        &mut self.parameters
    }

    fn forward(&self, inputs: &[f32], dropout_seed: Option<u32>, trace: &mut Trace) {
        let inputs = self.connection.forward(inputs, self.inputs, &mut trace.layer.connected);
        trace.outputs.resize(inputs.len() / self.inputs * self.outputs, 0.0);
        product(
            &mut trace.outputs,
            matrix(inputs, self.inputs),
            matrix(self.weights(), self.outputs),
        );
        vectorized(
            #[inline(always)]
            || {
                if self.normalized {
                    self.normalize(&mut trace.outputs, dropout_seed.is_some(), &mut trace.layer);
                }
                each_row(&mut trace.outputs, self.row(BIAS), |value, bias| value + bias);
                scorelet_runtime::activate(self.activation, &mut trace.outputs);
                drop_out(&mut trace.outputs, self.dropout, dropout_seed);
            },
        );
    }

    fn backward(&self, before: &[f32], trace: &mut Trace, input_deltas: Option<&mut Vec<f32>>) {
        let width = self.outputs;
        trace.gradient.resize(self.parameters.len(), 0.0);
        vectorized(
            #[inline(always)]
            || {
                self.add_sparsity_deltas(trace);
                self.undo_activation(trace);
                self.undo_bias_and_normalization(trace);
            },
        );
        let deltas = matrix(&trace.deltas, width);
        let connected = &mut trace.layer.connected;
        let inputs = if self.connection == Connection::Whole { before } else { &*connected };
        product(
            &mut trace.gradient[..self.inputs * width],
            matrix(inputs, self.inputs).t(),
            deltas,
        );
        if let Some(input_deltas) = input_deltas {
            input_deltas.resize(inputs.len(), 0.0);
            product(input_deltas, deltas, matrix(self.weights(), width).t());
            vectorized(
                #[inline(always)]
                || self.connection.backward(before, self.inputs, input_deltas, connected),
            );
        }
    }
}

/// The steps of going forward and backward.
impl Layer {
    /// Training normalises by the batch's own mean and variance, and scoring by the running ones.
    #[inline(always)]
    fn normalize(&self, sums: &mut [f32], is_training: bool, saved: &mut Saved) {
        saved.mean = if is_training {
            column_means(self.outputs, sums, sums, |sum, _| sum)
        } else {
            self.row(RUNNING_MEAN).to_vec()
        };
        each_row(sums, &saved.mean, |sum, mean| sum - mean);
        saved.variance = if is_training {
            column_means(self.outputs, sums, sums, |a, b| a * b)
        } else {
            self.row(RUNNING_VARIANCE).to_vec()
        };
        each_row(sums, &inverse_deviations(&saved.variance), |centred, inverse| centred * inverse);
        saved.standardized.clear();
        saved.standardized.extend_from_slice(sums);
        each_row(sums, self.row(GAIN), |value, gain| value * gain);
    }

    #[inline(always)]
    fn add_sparsity_deltas(&self, trace: &mut Trace) {
        let Some(Sparsity { target, beta }) = self.sparsity else { return };
        let rows = (trace.outputs.len() / self.outputs) as f32;
        let pull = |mean: f32| beta * ((1.0 - target) / (1.0 - mean) - target / mean) / rows;
        let pulls: Vec<f32> = self.activities(trace).into_iter().map(pull).collect();
        each_row(&mut trace.deltas, &pulls, |delta, pull| delta + pull);
    }

    /// A dropped output is 0, which zeroes either activation's derivative, so no mask is kept.
    #[inline(always)]
    fn undo_activation(&self, trace: &mut Trace) {
        let kept = 1.0 - self.dropout;
        let pairs = trace.deltas.iter_mut().zip(&trace.outputs);
        match self.activation {
            Activation::Identity => {}
            Activation::Relu => pairs.for_each(|(delta, output)| {
                *delta *= if *output > 0.0 { kept.recip() } else { 0.0 }
            }),
            Activation::Sigmoid => {
                pairs.for_each(|(delta, output)| *delta *= output * (1.0 - output * kept))
            }
        }
    }

    /// Writes the gradients of the biases and gains, and leaves the deltas as those of the weighted sums.
    #[inline(always)]
    fn undo_bias_and_normalization(&self, trace: &mut Trace) {
        let Trace { deltas, gradient, layer: Saved { standardized, variance, .. }, .. } = trace;
        let width = self.outputs;
        let rows = (deltas.len() / width) as f32;
        let (by_bias, by_gain) = gradient[self.inputs * width..].split_at_mut(width);
        let mean_delta = column_means(width, deltas, deltas, |delta, _| delta);
        by_bias.iter_mut().zip(&mean_delta).for_each(|(bias, mean)| *bias = mean * rows);
        if !self.normalized {
            return;
        }
        let mean_product = column_means(width, deltas, standardized, |delta, value| delta * value);
        by_gain.iter_mut().zip(&mean_product).for_each(|(gain, mean)| *gain = mean * rows);
        // Normalising removes whatever would only shift or stretch a unit's sums.
        each_row(standardized, &mean_product, |value, product| value * product);
        deltas.iter_mut().zip(&*standardized).for_each(|(delta, stretch)| *delta -= stretch);
        each_row(deltas, &mean_delta, |delta, shift| delta - shift);
        each_row(deltas, self.row(GAIN), |delta, gain| delta * gain);
        each_row(deltas, &inverse_deviations(variance), |delta, inverse| delta * inverse);
    }
}
