//! A stacked sparse autoencoder whose code feeds LDA (Ebiaredoh-Mienye, Esenogho and Swart, 2021).

use super::layers::{Layers, narrower, shape};
use super::lda::discriminant;
use super::{Fitted, Job, Method};
use crate::encoding::{Encoding, Inputs, Numbers};
use crate::error::Result;
use crate::neural::{Codes, Goal, Layer, Network, Rule, Schedule, train};
use crate::sample::{Sample, random};
use crate::settings::Assignment;
use scorelet_formats::dense::Activation;

#[derive(Clone)]
pub(super) struct SsaeLda {
    hidden: Vec<usize>,
    numbers: Numbers,
    sparsity: f32,
    beta: f32,
    supervised: bool,
    pretrain: usize,
    dropout: f32,
    schedule: Schedule,
}

impl Default for SsaeLda {
    fn default() -> Self {
        Self {
            hidden: vec![100, 85],
            numbers: Numbers::Piecewise,
            sparsity: 0.05,
            beta: 3.0,
            supervised: true,
            pretrain: 10,
            dropout: 0.1,
            schedule: Schedule {
                rule: Rule::AdaMax,
                epochs: 200,
                batch: 128,
                rate: 0.005,
                decay: 1e-4,
                patience: 10,
            },
        }
    }
}

impl Method for SsaeLda {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.widths("hidden", &mut self.hidden);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("sparsity", &mut self.sparsity, 0.001..=0.999f32);
        assignment.number("beta", &mut self.beta, 0.0..=1000f32);
        assignment.choice("supervised", &mut self.supervised, &[("true", true), ("false", false)]);
        assignment.number("pretrain", &mut self.pretrain, 1..=100_000usize);
        assignment.number("dropout", &mut self.dropout, 0.0..=0.9f32);
        self.schedule.configure(assignment);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let inputs = encoding.encode(sample);
        let encoder = self.encoder(&inputs, sample, job)?;
        let head = discriminant(&Codes { network: &encoder, inputs: &inputs }, sample, None)?;
        let layers = encoder.layers.iter().map(Layer::folded).chain([head]).collect();
        Ok(Box::new(Layers {
            encoding,
            layers,
            summary: format!("{} sparse autoencoder with LDA", shape(&self.hidden)),
        }))
    }

    fn smaller(&self, _: usize) -> Vec<Box<dyn Method>> {
        narrower(&self.hidden, self.numbers)
            .map(|(hidden, numbers)| Box::new(Self { hidden, numbers, ..self.clone() }) as _)
            .collect()
    }
}

impl SsaeLda {
    /// Each layer first learns alone to rebuild its inputs; then the stack is tuned as a whole.
    fn encoder(&self, inputs: &dyn Inputs, sample: &Sample, job: &Job) -> Result<Network> {
        let (mut stack, mut decoders, mut random) =
            (Network::default(), Vec::new(), random(job.seed, 6));
        for &width in &self.hidden {
            let codes = Codes { network: &stack, inputs };
            // Starting near the target activity saves the steps that it would take to get there.
            let bias = vec![(self.sparsity / (1.0 - self.sparsity)).ln(); width];
            let mut encoder = Layer::new(codes.width(), width, Activation::Sigmoid, &mut random)
                .with_batch_norm()
                .with_bias(&bias);
            encoder.sparsity = Some((self.sparsity, self.beta));
            let pair = Network {
                layers: vec![
                    encoder,
                    Layer::new(width, codes.width(), Activation::Sigmoid, &mut random),
                ],
            };
            let schedule = Schedule {
                epochs: self.pretrain.min(self.schedule.epochs),
                patience: 0,
                ..self.schedule
            };
            let task = format!("autoencoder {}", stack.layers.len() + 1);
            let (mut pair, _) = train(pair, &codes, Goal::Rebuild, schedule, sample, job, &task)?;
            decoders.extend(pair.layers.pop());
            stack.layers.extend(pair.layers);
        }
        let labels = sample.labels();
        let goal = if self.supervised {
            // Beside a cross-entropy of under 1, the sparsity penalty would drown the labels.
            stack
                .layers
                .iter_mut()
                .for_each(|layer| (layer.sparsity, layer.dropout) = (None, self.dropout));
            let code = Codes { network: &stack, inputs }.width();
            stack.layers.push(
                Layer::new(code, sample.logits(), Activation::Identity, &mut random)
                    .with_bias(&sample.prior_logits()),
            );
            Goal::Classify(&labels)
        } else {
            stack.layers.extend(decoders.into_iter().rev());
            Goal::Rebuild
        };
        let (mut stack, _) = train(stack, inputs, goal, self.schedule, sample, job, "fine-tuning")?;
        stack.layers.truncate(self.hidden.len());
        Ok(stack)
    }
}
