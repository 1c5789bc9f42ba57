//! Backpropagation one document at a time, with momentum and a falling rate (Tawdar, Bewoor and
//! Patil, 2017). With no hidden layer it is logistic regression.

use super::plan::Plan;
use super::sparse::Sparse;
use super::vocabulary::{Entry, Examples};
use crate::encoding::Affine;
use crate::loss::cross_entropy_by_logit;
use crate::sample::Random;
use crate::vectorized;
use rand::prelude::*;
use scorelet_formats::dense::Activation;
use scorelet_runtime::activate;

/// A small collection gets more epochs, up to this many steps.
const LEAST_STEPS: usize = 5_000;
/// The later layers meet every document, and so take this share of the rate.
const DENSE_RATE: f32 = 0.1;

/// Each layer's outputs, given the first one's sums.
#[inline(always)]
pub(super) fn forward(layers: &[Affine], values: &mut [Vec<f32>]) {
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

/// Turns the last layer's outputs into the loss's derivative by its sums, and so on back to the
/// first. `step` gets each later layer with its inputs and its derivatives.
#[inline(always)]
fn backward(
    layers: &mut [Affine],
    values: &mut [Vec<f32>],
    label: u16,
    mut step: impl FnMut(usize, &mut Affine, &[f32], &[f32]),
) -> f64 {
    let loss = cross_entropy_by_logit(&mut values[layers.len() - 1], &[label], 0);
    for index in (1..layers.len()).rev() {
        let [.., inputs, deltas] = &mut values[..=index] else { break };
        let pull = |row: &[f32]| {
            row.iter().zip(&*deltas).map(|(weight, delta)| weight * delta).sum::<f32>()
        };
        let pulls: Vec<f32> = layers[index].weights.chunks_exact(deltas.len()).map(pull).collect();
        step(index, &mut layers[index], inputs, deltas);
        for (output, pull) in inputs.iter_mut().zip(pulls) {
            *output = pull
                * if layers[index - 1].activation == Activation::Sigmoid {
                    *output * (1.0 - *output)
                } else {
                    f32::from(*output > 0.0)
                };
        }
    }
    loss
}

/// The layers with random weights. The first one's are kept apart, and start at 0.
fn start(plan: &Plan, logits: usize, random: &mut Random) -> Vec<Affine> {
    let mut inputs = 0;
    let layer = |(&outputs, activation): (&usize, Activation)| {
        let bound = (6.0 / (inputs + outputs) as f32).sqrt()
            * if plan.activation == Activation::Sigmoid { 4.0 } else { 1.0 };
        let weights = (0..std::mem::replace(&mut inputs, outputs) * outputs)
            .map(|_| random.random_range(-bound..bound))
            .collect();
        Affine {
            weights,
            bias: vec![if activation == Activation::Relu { 0.1 } else { 0.0 }; outputs],
            activation,
        }
    };
    plan.hidden
        .iter()
        .map(|width| (width, plan.activation))
        .chain([(&logits, Activation::Identity)])
        .map(layer)
        .collect()
}

pub(super) fn fit(
    examples: &Examples,
    entries: &[Entry],
    logits: usize,
    plan: &Plan,
    random: &mut Random,
) -> Vec<Affine> {
    let mut layers = start(plan, logits, random);
    let mut values: Vec<Vec<f32>> = layers.iter().map(|layer| layer.bias.clone()).collect();
    let zeros = || Sparse::zeros(entries.len(), layers[0].bias.len());
    let mut first =
        if plan.hidden.is_empty() { Sparse::of_logits(entries, logits) } else { zeros() };
    let mut velocity = (plan.momentum > 0.0).then(zeros);
    let mut velocities: Vec<Vec<f32>> =
        layers.iter().map(|layer| vec![0.0; layer.weights.len() + layer.bias.len()]).collect();
    let (mut order, mut kept): (Vec<usize>, _) = ((0..examples.rows.len()).collect(), Vec::new());
    let epochs = plan.epochs.max(LEAST_STEPS / order.len());
    let (cutoff, boost) = ((plan.dropout * u32::MAX as f32) as u32, (1.0 - plan.dropout).recip());
    for epoch in 0..epochs {
        order.shuffle(random);
        vectorized(
            #[inline(always)]
            || {
                for (step, &place) in order.iter().enumerate() {
                    let done = (epoch as f32 + step as f32 / order.len() as f32) / epochs as f32;
                    // Scaling by what momentum leaves keeps the rate's meaning the same.
                    let rate = -plan.rate * (1.0 - plan.fall * done) * (1.0 - plan.momentum);
                    let (document, mut noise, mut count) =
                        (&examples.rows[place], random.next_u32(), 0);
                    kept.resize(document.len(), (0, 0.0));
                    for &(entry, value) in document {
                        noise = noise.wrapping_mul(0x2C92_77B5).wrapping_add(0xAC56_4B05);
                        kept[count] = (entry, value * boost);
                        count += usize::from(noise >= cutoff);
                    }
                    values[0].copy_from_slice(&layers[0].bias);
                    first.sum(&kept[..count], &mut values[0]);
                    forward(&layers, &mut values);
                    let mut descend =
                        |index: usize, layer: &mut Affine, inputs: &[f32], deltas: &[f32]| {
                            let rows = layer
                                .weights
                                .chunks_exact_mut(deltas.len())
                                .chain([&mut layer.bias[..]]);
                            for ((row, velocities), input) in rows
                                .zip(velocities[index].chunks_exact_mut(deltas.len()))
                                .zip(inputs.iter().chain(&[1.0]))
                            {
                                for ((weight, velocity), delta) in
                                    row.iter_mut().zip(velocities).zip(deltas)
                                {
                                    *velocity = plan.momentum * *velocity
                                        + DENSE_RATE * rate * input * delta;
                                    *weight += *velocity;
                                }
                            }
                        };
                    backward(&mut layers, &mut values, examples.labels[place], &mut descend);
                    descend(0, &mut layers[0], &[], &values[0]);
                    values[0].iter_mut().for_each(|delta| *delta *= rate);
                    velocity.as_mut().unwrap_or(&mut first).add(&kept[..count], &values[0]);
                    velocity
                        .iter_mut()
                        .for_each(|velocity| first.drift(&kept[..count], velocity, plan.momentum));
                }
            },
        );
    }
    layers[0] = first.into_layer(layers[0].bias.clone(), layers[0].activation);
    layers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_layers_derivatives_match_finite_differences() {
        for activation in [Activation::Sigmoid, Activation::Relu] {
            let plan = Plan { hidden: vec![4, 5], activation, ..Plan::named("mlp").unwrap() };
            let mut layers = start(&plan, 3, &mut crate::sample::random(1, 1));
            let mut run = |unit: usize, step: f32| {
                let mut values = vec![vec![0.3, 0.8, -0.5, 0.6]; 3];
                values[0][unit] += step;
                forward(&layers, &mut values);
                (backward(&mut layers, &mut values, 1, |_, _, _, _| {}) as f32, values[0][unit])
            };
            for unit in 0..4 {
                assert!(
                    ((run(unit, 2e-3).0 - run(unit, -2e-3).0) / 4e-3 - run(unit, 0.0).1).abs()
                        < 1e-3
                );
            }
        }
    }
}
