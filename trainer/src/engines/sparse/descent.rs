//! Backpropagation one document at a time, with momentum and a falling rate (Tawdar, Bewoor and
//! Patil, 2017). With no hidden layer it is logistic regression.

use super::weights::SparseWeights;
use crate::engines::Control;
use crate::error::Result;
use crate::features::encoding::Affine;
use crate::features::text::{SparseRows, Vocabulary};
use crate::numeric::{Objective, Random, vectorized};
use rand::prelude::*;
use scorelet_graph::Activation;
use scorelet_runtime::activate;

/// A small collection gets more epochs, up to this many steps.
const LEAST_STEPS: usize = 5_000;
/// The later layers meet every document, and so take this share of the rate.
const DENSE_RATE: f32 = 0.1;

/// The shape of the network, and how it descends.
#[derive(Clone)]
pub(crate) struct Descent {
    pub hidden: Vec<usize>,
    pub activation: Activation,
    pub epochs: usize,
    pub rate: f32,
    /// The share of the rate that is gone by the last step.
    pub fall: f32,
    pub momentum: f32,
    /// The share of a document's terms that are hidden at each step.
    pub dropout: f32,
}

/// Writes each layer's outputs to `values`, whose first holds the first layer's sums.
#[inline(always)]
pub(crate) fn forward(layers: &[Affine], values: &mut [Vec<f32>]) {
    activate(layers[0].activation, &mut values[0]);
    for (index, layer) in layers.iter().enumerate().skip(1) {
        let [.., inputs, outputs] = &mut values[..=index] else { return };
        outputs.clone_from(&layer.bias);
        for (input, row) in inputs.iter().zip(layer.weights.chunks_exact(outputs.len())) {
            outputs.iter_mut().zip(row).for_each(|(output, weight)| *output += input * weight);
        }
        activate(layer.activation, outputs);
    }
}

/// Turns the last layer's outputs into the loss's derivatives by its sums, and so on back to the
/// first, and returns the loss. `update` gets each later layer with its inputs and its derivatives.
#[inline(always)]
fn backward(
    layers: &mut [Affine],
    values: &mut [Vec<f32>],
    objective: Objective,
    label: u16,
    mut update: impl FnMut(usize, &mut Affine, &[f32], &[f32]),
) -> f64 {
    let loss = objective.gradients_by_output(&mut values[layers.len() - 1], &[label], None, 0);
    for index in (1..layers.len()).rev() {
        let [.., inputs, deltas] = &mut values[..=index] else { break };
        let pull = |row: &[f32]| {
            row.iter().zip(&*deltas).map(|(weight, delta)| weight * delta).sum::<f32>()
        };
        let pulls: Vec<f32> = layers[index].weights.chunks_exact(deltas.len()).map(pull).collect();
        update(index, &mut layers[index], inputs, deltas);
        let is_sigmoid = layers[index - 1].activation == Activation::Sigmoid;
        for (output, pull) in inputs.iter_mut().zip(pulls) {
            let slope =
                if is_sigmoid { *output * (1.0 - *output) } else { f32::from(*output > 0.0) };
            *output = pull * slope;
        }
    }
    loss
}

/// A network in training. The first layer's weights are kept apart, in sparse form.
struct Network<'a> {
    settings: &'a Descent,
    objective: Objective,
    first: SparseWeights,
    /// The first layer's velocities, if there is any momentum.
    first_velocities: Option<SparseWeights>,
    layers: Vec<Affine>,
    /// Each layer's velocities: those of its weights, then those of its biases.
    velocities: Vec<Vec<f32>>,
    /// Each layer's outputs for the current document, and then its derivatives.
    values: Vec<Vec<f32>>,
}

impl Network<'_> {
    /// Takes one step of this length down one document's gradient.
    #[inline(always)]
    fn step(&mut self, document: &[(u32, f32)], label: u16, rate: f32) {
        let momentum = self.settings.momentum;
        // Scaling by what momentum leaves keeps the rate's meaning the same.
        let rate = -rate * (1.0 - momentum);
        self.values[0].copy_from_slice(&self.layers[0].bias);
        self.first.sum(document, &mut self.values[0]);
        forward(&self.layers, &mut self.values);
        let mut update = |index: usize, layer: &mut Affine, inputs: &[f32], deltas: &[f32]| {
            let rows = layer.weights.chunks_exact_mut(deltas.len()).chain([&mut layer.bias[..]]);
            let velocities = self.velocities[index].chunks_exact_mut(deltas.len());
            for ((row, velocities), input) in rows.zip(velocities).zip(inputs.iter().chain(&[1.0]))
            {
                for ((weight, velocity), delta) in row.iter_mut().zip(velocities).zip(deltas) {
                    *velocity = momentum * *velocity + DENSE_RATE * rate * input * delta;
                    *weight += *velocity;
                }
            }
        };
        backward(&mut self.layers, &mut self.values, self.objective, label, &mut update);
        update(0, &mut self.layers[0], &[], &self.values[0]);
        self.values[0].iter_mut().for_each(|delta| *delta *= rate);
        match &mut self.first_velocities {
            Some(velocities) => {
                velocities.add(document, &self.values[0]);
                self.first.apply_momentum(document, velocities, momentum);
            }
            None => self.first.add(document, &self.values[0]),
        }
    }
}

impl Descent {
    /// The layers with random weights, by Glorot's rule. The first has only its biases.
    fn random_layers(&self, outputs: usize, random: &mut Random) -> Vec<Affine> {
        let gain = if self.activation == Activation::Sigmoid { 4.0 } else { 1.0 };
        let hidden = self.hidden.iter().map(|&width| (width, self.activation));
        let mut layers: Vec<Affine> = Vec::new();
        for (width, activation) in hidden.chain([(outputs, Activation::Identity)]) {
            let inputs = layers.last().map_or(0, Affine::outputs);
            let bound = gain * (6.0 / (inputs + width) as f32).sqrt();
            let weights = (0..inputs * width).map(|_| random.random_range(-bound..bound)).collect();
            // The first sums start at 0, where a ReLU with no bias would never learn.
            let bias = vec![if activation == Activation::Relu { 0.1 } else { 0.0 }; width];
            layers.push(Affine { weights, bias, activation });
        }
        layers
    }

    fn start(
        &self,
        vocabulary: &Vocabulary,
        objective: Objective,
        random: &mut Random,
    ) -> Network<'_> {
        let layers = self.random_layers(objective.outputs(), random);
        let zeros = || SparseWeights::zeros(vocabulary.entries.len(), layers[0].outputs());
        let is_linear = self.hidden.is_empty();
        Network {
            settings: self,
            objective,
            first: if is_linear {
                SparseWeights::of_logits(vocabulary, objective.outputs())
            } else {
                zeros()
            },
            first_velocities: (self.momentum > 0.0).then(zeros),
            velocities: layers
                .iter()
                .map(|layer| vec![0.0; layer.weights.len() + layer.outputs()])
                .collect(),
            values: layers.iter().map(|layer| layer.bias.clone()).collect(),
            layers,
        }
    }

    /// Replaces `kept` by the terms that dropout leaves, scaled up to make up for the others.
    #[inline(always)]
    fn drop_out(&self, document: &[(u32, f32)], mut state: u32, kept: &mut Vec<(u32, f32)>) {
        let cutoff = (self.dropout * u32::MAX as f32) as u32;
        let boost = (1.0 - self.dropout).recip();
        kept.resize(document.len(), (0, 0.0));
        let mut count = 0;
        for &(entry, value) in document {
            // A linear congruential generator is good enough here, and writing every term needs no branch.
            state = state.wrapping_mul(0x2C92_77B5).wrapping_add(0xAC56_4B05);
            kept[count] = (entry, value * boost);
            count += usize::from(state >= cutoff);
        }
        kept.truncate(count);
    }

    /// The fitted layers, of which the first has a row for each of the vocabulary's entries.
    pub fn fit(
        &self,
        documents: &SparseRows,
        vocabulary: &Vocabulary,
        mut random: Random,
        control: Control,
    ) -> Result<Vec<Affine>> {
        let SparseRows { rows, targets } = documents;
        let mut network = self.start(vocabulary, targets.objective, &mut random);
        let mut order: Vec<usize> = (0..rows.len()).collect();
        let mut kept = Vec::new();
        let mean_weight = targets.mean_weight();
        let epochs = self.epochs.max(LEAST_STEPS / rows.len());
        for epoch in 0..epochs {
            control.step("training", epoch, epochs)?;
            order.shuffle(&mut random);
            vectorized(
                #[inline(always)]
                || {
                    for (step, &place) in order.iter().enumerate() {
                        let done = (epoch as f32 + step as f32 / rows.len() as f32) / epochs as f32;
                        // A step is as long as its document is heavy. A long one would overshoot,
                        // so it is taken in parts, each down a fresh gradient.
                        let length = (targets.weight(place) / mean_weight) as f32;
                        let parts = length.ceil();
                        let rate = self.rate * (1.0 - self.fall * done) * length / parts;
                        for _ in 0..parts as usize {
                            self.drop_out(&rows[place], random.next_u32(), &mut kept);
                            network.step(&kept, targets.labels[place], rate);
                        }
                    }
                },
            );
        }
        let Network { first, mut layers, .. } = network;
        layers[0] = first.into_layer(layers[0].bias.clone(), layers[0].activation);
        Ok(layers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Seed, Stream};

    #[test]
    fn the_first_layers_derivatives_match_finite_differences() {
        for activation in [Activation::Sigmoid, Activation::Relu] {
            let descent = Descent {
                hidden: vec![4, 5],
                activation,
                epochs: 1,
                rate: 0.1,
                fall: 0.0,
                momentum: 0.0,
                dropout: 0.0,
            };
            let mut layers = descent.random_layers(3, &mut Seed(1).stream(Stream::InitialWeights));
            let mut loss_and_derivative = |unit: usize, step: f32| {
                let mut values = vec![vec![0.3, 0.8, -0.5, 0.6]; 3];
                values[0][unit] += step;
                forward(&layers, &mut values);
                let loss = backward(
                    &mut layers,
                    &mut values,
                    Objective::of_classes(3),
                    1,
                    |_, _, _, _| {},
                );
                (loss as f32, values[0][unit])
            };
            for unit in 0..4 {
                let numeric =
                    (loss_and_derivative(unit, 2e-3).0 - loss_and_derivative(unit, -2e-3).0) / 4e-3;
                assert!((numeric - loss_and_derivative(unit, 0.0).1).abs() < 1e-3);
            }
        }
    }
}
