//! Layers in a row, and the losses that they are trained on.

use super::module::{Module, Trace};
use super::{Connection, Layer, Oblivious};
use crate::numeric::{Inputs, Random, Targets};
use scorelet_graph::Activation;

/// What a network should output.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    /// The scores of its rows' objective.
    Predict,
    /// Its own inputs, by half the squared distance.
    Reconstruct,
}

/// The rows that a network learns from, and what it should output for them.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub goal: Goal,
    pub inputs: &'a dyn Inputs,
    pub targets: &'a Targets,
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
        let mut inputs = width;
        for &outputs in widths {
            let mut layer = Layer::new(inputs, outputs, activation, random);
            layer.dropout = dropout;
            self.layers.push(layer);
            inputs = outputs;
        }
        inputs
    }

    /// Adds the layer of logits, which start near the priors.
    pub fn end(
        &mut self,
        inputs: usize,
        connection: Connection,
        targets: &Targets,
        random: &mut Random,
    ) {
        let mut layer =
            Layer::new(inputs, targets.objective.outputs(), Activation::Identity, random);
        layer.connection = connection;
        self.layers.push(layer.with_bias(&targets.prior_logits()));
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

    fn forward(
        &self,
        inputs: &dyn Inputs,
        rows: &[u32],
        dropout_seed: Option<u32>,
        batch: &mut Batch,
    ) {
        inputs.fill(rows, &mut batch.inputs);
        batch.traces.resize_with(self.trees.len() + self.layers.len(), Trace::default);
        let mut values = &batch.inputs;
        for (index, (layer, trace)) in
            (0u32..).zip(self.modules().into_iter().zip(&mut batch.traces))
        {
            layer.forward(
                values,
                dropout_seed.map(|dropout_seed| dropout_seed.wrapping_add(index << 28)),
                trace,
            );
            values = &trace.outputs;
        }
    }

    /// The weighted sum of some rows' losses, without penalties. The last layer's deltas are left as
    /// its derivatives, divided by the number of rows.
    pub(super) fn loss(
        &self,
        task: Task,
        rows: &[u32],
        dropout_seed: Option<u32>,
        batch: &mut Batch,
    ) -> f64 {
        self.forward(task.inputs, rows, dropout_seed, batch);
        let Trace { outputs, deltas, .. } = batch.traces.last_mut().expect("a network has a layer");
        let targets = task.targets.select(rows);
        let loss = match task.goal {
            Goal::Predict => {
                let derivatives = targets.derivatives(outputs);
                *deltas = derivatives.gradients;
                derivatives.loss
            }
            Goal::Reconstruct => reconstruction_loss(outputs, &batch.inputs, &targets, deltas),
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

/// Half the weighted sum of each row's squared distance from its inputs. `deltas` become its derivatives.
fn reconstruction_loss(
    outputs: &[f32],
    inputs: &[f32],
    targets: &Targets,
    deltas: &mut Vec<f32>,
) -> f64 {
    let width = inputs.len() / targets.len();
    deltas.clear();
    deltas.extend(outputs.iter().zip(inputs).map(|(output, input)| output - input));
    let mut loss = 0.0;
    for (row, errors) in deltas.chunks_exact_mut(width).enumerate() {
        let weight = targets.weight(row);
        let vector = ndarray::aview1(errors);
        loss += weight * f64::from(vector.dot(&vector)) / 2.0;
        errors.iter_mut().for_each(|error| *error *= weight as f32);
    }
    loss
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
    use crate::engines::neural::Sparsity;
    use crate::numeric::{Objective, Seed, Stream};
    use scorelet_graph::Activation::{Identity, Relu, Sigmoid};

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
        Layer::new(
            inputs,
            outputs,
            activation,
            &mut Seed(outputs as u64).stream(Stream::InitialWeights),
        )
    }

    fn connection(connection: Connection, mut layer: Layer) -> Layer {
        layer.connection = connection;
        layer
    }

    fn of(layers: impl IntoIterator<Item = Layer>) -> Network {
        Network { trees: Vec::new(), layers: layers.into_iter().collect() }
    }

    fn penalized_loss(network: &Network, task: Task, batch: &mut Batch) -> f64 {
        let mut loss = network.loss(task, &ROWS, Some(7), batch) / ROWS.len() as f64;
        for (layer, trace) in network.layers.iter().zip(&batch.traces[network.trees.len()..]) {
            if let Some(Sparsity { target, beta }) = layer.sparsity {
                let divergence = |mean: f32| {
                    target * (target / mean).ln()
                        + (1.0 - target) * ((1.0 - target) / (1.0 - mean)).ln()
                };
                loss += f64::from(
                    beta * layer.activities(trace).into_iter().map(divergence).sum::<f32>(),
                );
            }
        }
        loss
    }

    fn assert_gradient_matches_finite_differences(network: Network, goal: Goal, classes: u16) {
        const STEP: f32 = 2e-3;
        let labels = [0, 1, 2, 0, 2, 0, 1, 0].map(|label| label % classes);
        let weights = vec![1.0, 500.0, 20.0, 300.0, 100.0, 1.0, 7.0, 400.0];
        let targets = Targets::new(Objective::of_classes(classes.into()), labels.into())
            .with_weights(Some(weights));
        let task = Task { goal, inputs: &Waves, targets: &targets };
        let mut batch = Batch::default();
        penalized_loss(&network, task, &mut batch);
        network.backward(&mut batch);
        for (index, trace) in batch.traces.iter().enumerate() {
            for (parameter, &analytic) in trace.gradient.iter().enumerate() {
                let moved = |step: f32| {
                    let mut network = network.clone();
                    network.parameters().nth(index).unwrap()[parameter] += step;
                    penalized_loss(&network, task, &mut Batch::default())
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
        assert_gradient_matches_finite_differences(with_head(1), Goal::Predict, 2);
        assert_gradient_matches_finite_differences(with_head(3), Goal::Predict, 3);
    }

    #[test]
    fn convolution_gradients_match_finite_differences() {
        let windows =
            |step, count, layer| connection(Connection::Windows { start: 0, step, count }, layer);
        let layers = [
            windows(1, 3, layer(1, 2, Sigmoid)),
            windows(2, 2, layer(4, 5, Sigmoid)),
            layer(10, 3, Identity),
        ];
        assert_gradient_matches_finite_differences(of(layers), Goal::Predict, 3);
    }

    #[test]
    fn soft_tree_gradients_match_finite_differences() {
        let layers = [layer(3, 7, Sigmoid), connection(Connection::Paths, layer(8, 3, Identity))];
        assert_gradient_matches_finite_differences(of(layers), Goal::Predict, 3);
    }

    #[test]
    fn oblivious_tree_gradients_match_finite_differences() {
        let mut network = Network::default();
        let mut rows = Vec::new();
        for (trees, depth) in [(2, 3), (17, 2)] {
            let seen = Codes { network: &network, inputs: &Waves };
            seen.fill(&ROWS, &mut rows);
            let mut layer = Oblivious::new(
                &rows,
                seen.width(),
                trees,
                depth,
                &mut Seed(1).stream(Stream::InitialWeights),
            );
            layer.dropout = 0.2;
            network.trees.push(layer);
        }
        network.layers.push(connection(
            Connection::Windows { start: 3, step: 1, count: 1 },
            layer(19, 3, Identity),
        ));
        assert_gradient_matches_finite_differences(network, Goal::Predict, 3);
    }

    #[test]
    fn sparse_autoencoder_gradients_match_finite_differences() {
        let mut encoder = layer(3, 4, Sigmoid).with_batch_norm();
        encoder.sparsity = Some(Sparsity { target: 0.05, beta: 0.5 });
        assert_gradient_matches_finite_differences(
            of([encoder, layer(4, 3, Sigmoid)]),
            Goal::Reconstruct,
            2,
        );
    }
}
