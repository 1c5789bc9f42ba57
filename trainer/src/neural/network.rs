//! Layers in a row, and the losses that they are trained on.

use super::module::{Module, Trace};
use super::{Layer, Oblivious, Reading};
use crate::encoding::Inputs;
use crate::loss::cross_entropy;
use crate::sample::{Random, Sample};
use scorelet_formats::dense::Activation;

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
    /// These come before the layers.
    pub trees: Vec<Oblivious>,
    pub layers: Vec<Layer>,
}

/// One batch on its way through a network.
#[derive(Default)]
pub(super) struct Batch {
    inputs: Vec<f32>,
    pub traces: Vec<Trace>,
}

impl Network {
    /// Adds layers of these widths after `width` values, and returns the last width.
    pub fn stack(
        &mut self,
        width: usize,
        widths: &[usize],
        activation: Activation,
        dropout: f32,
        random: &mut Random,
    ) -> usize {
        widths.iter().fold(width, |inputs, &outputs| {
            let mut layer = Layer::new(inputs, outputs, activation, random);
            layer.dropout = dropout;
            self.layers.push(layer);
            outputs
        })
    }

    /// Adds the layer of logits, which start near `sample`'s priors.
    pub fn end(&mut self, inputs: usize, reading: Reading, sample: &Sample, random: &mut Random) {
        let mut layer = Layer::new(inputs, sample.logits(), Activation::Identity, random);
        layer.reading = reading;
        self.layers.push(layer.with_bias(&sample.prior_logits()));
    }

    fn modules(&self) -> Vec<&dyn Module> {
        let trees = self.trees.iter().map(|trees| trees as &dyn Module);
        trees.chain(self.layers.iter().map(|layer| layer as _)).collect()
    }

    /// Each module's parameters, in the order of the traces.
    pub(super) fn parameters(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let trees = self.trees.iter_mut().map(Module::parameters);
        trees.chain(self.layers.iter_mut().map(Module::parameters))
    }

    fn forward(&self, inputs: &dyn Inputs, rows: &[u32], noise: Option<u32>, batch: &mut Batch) {
        inputs.fill(rows, &mut batch.inputs);
        batch.traces.resize_with(self.trees.len() + self.layers.len(), Trace::default);
        let mut values = &batch.inputs;
        for (index, (layer, trace)) in
            (0u32..).zip(self.modules().into_iter().zip(&mut batch.traces))
        {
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
        for (index, layer) in self.modules().into_iter().enumerate().rev() {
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
        self.network.modules().last().map_or(self.inputs.width(), |module| module.width())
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
    use scorelet_formats::dense::Activation::{Identity, Relu, Sigmoid};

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

    fn reading(reading: Reading, mut layer: Layer) -> Layer {
        layer.reading = reading;
        layer
    }

    fn of(layers: impl IntoIterator<Item = Layer>) -> Network {
        Network { trees: Vec::new(), layers: layers.into_iter().collect() }
    }

    fn penalized_loss(network: &Network, goal: Goal, batch: &mut Batch) -> f64 {
        let mut loss = network.loss(&Waves, goal, &ROWS, Some(7), batch) / ROWS.len() as f64;
        for (layer, trace) in network.layers.iter().zip(&batch.traces[network.trees.len()..]) {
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

    fn assert_gradient_matches_finite_differences(network: Network, goal: Goal) {
        const STEP: f32 = 2e-3;
        let mut batch = Batch::default();
        penalized_loss(&network, goal, &mut batch);
        network.backward(&mut batch);
        for (index, trace) in batch.traces.iter().enumerate() {
            for (parameter, &analytic) in trace.gradient.iter().enumerate() {
                let moved = |step: f32| {
                    let mut network = network.clone();
                    network.parameters().nth(index).unwrap()[parameter] += step;
                    penalized_loss(&network, goal, &mut Batch::default())
                };
                let numeric = (moved(STEP) - moved(-STEP)) as f32 / (2.0 * STEP);
                assert!(
                    (numeric - analytic).abs() < 1e-4 + 0.02 * analytic.abs().min(0.04),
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
        let with_head = |logits| of(hidden().into_iter().chain([layer(4, logits, Identity)]));
        assert_gradient_matches_finite_differences(
            with_head(1),
            Goal::Classify(&[0, 1, 1, 0, 0, 0, 1, 0]),
        );
        assert_gradient_matches_finite_differences(with_head(3), THREE_CLASSES);
    }

    const THREE_CLASSES: Goal = Goal::Classify(&[0, 1, 2, 0, 2, 0, 1, 0]);

    #[test]
    fn convolution_gradients_match_finite_differences() {
        let windows =
            |step, count, layer| reading(Reading::Windows { start: 0, step, count }, layer);
        let layers = [
            windows(1, 3, layer(1, 2, Sigmoid)),
            windows(2, 2, layer(4, 5, Sigmoid)),
            layer(10, 3, Identity),
        ];
        assert_gradient_matches_finite_differences(of(layers), THREE_CLASSES);
    }

    #[test]
    fn soft_tree_gradients_match_finite_differences() {
        let layers = [layer(3, 7, Sigmoid), reading(Reading::Paths, layer(8, 3, Identity))];
        assert_gradient_matches_finite_differences(of(layers), THREE_CLASSES);
    }

    #[test]
    fn oblivious_tree_gradients_match_finite_differences() {
        let (mut network, mut rows) = (Network::default(), Vec::new());
        for (trees, depth) in [(2, 3), (17, 2)] {
            let seen = Codes { network: &network, inputs: &Waves };
            seen.fill(&ROWS, &mut rows);
            let mut layer = Oblivious::new(&rows, seen.width(), trees, depth, &mut random(1, 2));
            layer.dropout = 0.2;
            network.trees.push(layer);
        }
        network.layers.push(reading(
            Reading::Windows { start: 3, step: 1, count: 1 },
            layer(19, 3, Identity),
        ));
        assert_gradient_matches_finite_differences(network, THREE_CLASSES);
    }

    #[test]
    fn sparse_autoencoder_gradients_match_finite_differences() {
        let mut encoder = layer(3, 4, Sigmoid).with_batch_norm();
        encoder.sparsity = Some((0.05, 0.5));
        assert_gradient_matches_finite_differences(
            of([encoder, layer(4, 3, Sigmoid)]),
            Goal::Rebuild,
        );
    }
}
