//! Layers in a row, and the losses that they are trained on.

use super::layer::{Layer, Trace};
use crate::encoding::Inputs;
use crate::loss::cross_entropy;

/// What a network should output.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// Logits for each row's class, by cross-entropy.
    Classify(&'a [u16]),
    /// Its own inputs, by half the squared distance.
    Rebuild,
}

#[derive(Clone, Default)]
pub(crate) struct Network {
    pub layers: Vec<Layer>,
}

/// One batch on its way through a network.
#[derive(Default)]
pub(super) struct Batch {
    inputs: Vec<f32>,
    pub traces: Vec<Trace>,
}

impl Network {
    fn forward(&self, inputs: &dyn Inputs, rows: &[u32], noise: Option<u32>, batch: &mut Batch) {
        inputs.fill(rows, &mut batch.inputs);
        batch.traces.resize_with(self.layers.len(), Trace::default);
        let mut values = &batch.inputs;
        for (index, (layer, trace)) in (0u32..).zip(self.layers.iter().zip(&mut batch.traces)) {
            layer.forward(values, noise.map(|noise| noise.wrapping_add(index << 28)), trace);
            values = &trace.outputs;
        }
    }

    /// The summed loss of some rows, without penalties. The last layer's deltas are left as the
    /// derivative of its mean.
    pub(super) fn loss(
        &self,
        inputs: &dyn Inputs,
        goal: Goal,
        rows: &[u32],
        noise: Option<u32>,
        batch: &mut Batch,
    ) -> f64 {
        self.forward(inputs, rows, noise, batch);
        let Trace { outputs, deltas, .. } = batch.traces.last_mut().expect("a network has a layer");
        deltas.clone_from(outputs);
        let loss = match goal {
            Goal::Classify(labels) => {
                cross_entropy(deltas, rows.iter().map(|&row| labels[row as usize]))
            }
            Goal::Rebuild => {
                deltas.iter_mut().zip(&batch.inputs).for_each(|(delta, input)| *delta -= input);
                let deltas = faer::ColRef::from_slice(deltas);
                f64::from(deltas.transpose() * deltas) / 2.0
            }
        };
        let share = (rows.len() as f32).recip();
        deltas.iter_mut().for_each(|delta| *delta *= share);
        loss
    }

    /// Follows [`loss`](Self::loss), and fills each trace's gradient.
    pub(super) fn backward(&self, batch: &mut Batch) {
        for (index, layer) in self.layers.iter().enumerate().rev() {
            match &mut batch.traces[..=index] {
                [.., before, trace] => {
                    layer.backward(&before.outputs, trace, Some(&mut before.deltas))
                }
                traces => layer.backward(&batch.inputs, &mut traces[0], None),
            }
        }
    }
}

/// A fixed network's outputs, as the inputs of something else.
pub(crate) struct Codes<'a> {
    pub network: &'a Network,
    pub inputs: &'a dyn Inputs,
}

impl Inputs for Codes<'_> {
    fn width(&self) -> usize {
        self.network.layers.last().map_or(self.inputs.width(), |layer| layer.outputs)
    }

    fn fill(&self, rows: &[u32], inputs: &mut Vec<f32>) {
        let mut batch = Batch::default();
        self.network.forward(self.inputs, rows, None, &mut batch);
        *inputs = batch.traces.pop().map_or(batch.inputs, |trace| trace.outputs);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::random;
    use scorelet_formats::dense::Activation::{self, Identity, Relu, Sigmoid};

    struct Waves;

    impl Inputs for Waves {
        fn width(&self) -> usize {
            3
        }

        fn fill(&self, rows: &[u32], inputs: &mut Vec<f32>) {
            *inputs = (0..3 * rows.len()).map(|index| (index as f32 * 1.7).sin()).collect();
        }
    }

    const ROWS: [u32; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

    fn layer(inputs: usize, outputs: usize, activation: Activation) -> Layer {
        Layer::new(inputs, outputs, activation, &mut random(1, outputs as u64))
    }

    fn penalized_loss(network: &Network, goal: Goal, batch: &mut Batch) -> f64 {
        let mut loss = network.loss(&Waves, goal, &ROWS, Some(7), batch) / ROWS.len() as f64;
        for (layer, trace) in network.layers.iter().zip(&batch.traces) {
            if let Some((target, weight)) = layer.sparsity {
                let divergence = |mean: f32| {
                    target * (target / mean).ln()
                        + (1.0 - target) * ((1.0 - target) / (1.0 - mean)).ln()
                };
                loss += f64::from(
                    weight * layer.activities(trace).into_iter().map(divergence).sum::<f32>(),
                );
            }
        }
        loss
    }

    fn assert_gradient_matches_finite_differences(layers: Vec<Layer>, goal: Goal) {
        const STEP: f32 = 2e-3;
        let (network, mut batch) = (Network { layers }, Batch::default());
        penalized_loss(&network, goal, &mut batch);
        network.backward(&mut batch);
        for (index, trace) in batch.traces.iter().enumerate() {
            for (parameter, &analytic) in trace.gradient.iter().enumerate() {
                let moved = |step: f32| {
                    let mut network = network.clone();
                    network.layers[index].parameters[parameter] += step;
                    penalized_loss(&network, goal, &mut Batch::default())
                };
                let numeric = (moved(STEP) - moved(-STEP)) as f32 / (2.0 * STEP);
                assert!(
                    (numeric - analytic).abs() < 1e-3,
                    "layer {index}, parameter {parameter}: {analytic} or {numeric}"
                );
            }
        }
    }

    #[test]
    fn classifier_gradients_match_finite_differences() {
        let dropped = |mut layer: Layer| {
            layer.dropout = 0.3;
            layer
        };
        let hidden = || vec![dropped(layer(3, 5, Relu)), dropped(layer(5, 4, Sigmoid))];
        let with_head = |logits| hidden().into_iter().chain([layer(4, logits, Identity)]).collect();
        assert_gradient_matches_finite_differences(
            with_head(1),
            Goal::Classify(&[0, 1, 1, 0, 0, 0, 1, 0]),
        );
        assert_gradient_matches_finite_differences(
            with_head(3),
            Goal::Classify(&[0, 1, 2, 0, 2, 0, 1, 0]),
        );
    }

    #[test]
    fn sparse_autoencoder_gradients_match_finite_differences() {
        let mut encoder = layer(3, 4, Sigmoid).with_batch_norm();
        encoder.sparsity = Some((0.05, 0.5));
        assert_gradient_matches_finite_differences(
            vec![encoder, layer(4, 3, Sigmoid)],
            Goal::Rebuild,
        );
    }
}
