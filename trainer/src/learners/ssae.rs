//! A stacked sparse autoencoder whose code feeds LDA (Ebiaredoh-Mienye, Esenogho and Swart, 2021).

use super::layers::{Layers, narrower, shape};
use super::lda::discriminant;
use super::{Fitted, Job, Method};
use crate::encoding::{Affine, Encoding, Inputs, Numbers};
use crate::error::Result;
use crate::linear::{matrix, product};
use crate::loss::cross_entropy;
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
    shrinkage: f64,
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
            shrinkage: 0.3,
            schedule: Schedule {
                rule: Rule::AdaMax,
                epochs: 200,
                batch: 128,
                rate: 0.002,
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
        assignment.number("shrinkage", &mut self.shrinkage, 0.0..=1f64);
        self.schedule.configure(assignment);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let inputs = encoding.encode(sample);
        let encoder = self.encoder(&inputs, sample, job)?;
        let codes = Codes { network: &encoder, inputs: &inputs };
        let mut head = discriminant(&codes, sample, Some(self.shrinkage))?;
        temper(&mut head, &codes, &self.schedule.split(sample, job).1, sample);
        let layers = encoder.layers.iter().map(Layer::folded).chain([head]).collect();
        Ok(Box::new(Layers::new(
            encoding,
            layers,
            format!("sparse autoencoder of {} units, with LDA", shape(&self.hidden)),
        )))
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

/// Scales the evidence that `head` adds to the priors by the factor that suits the `checked` rows.
///
/// The encoder has pulled its training rows' classes apart, so LDA on their codes is far too sure.
fn temper(head: &mut Affine, codes: &dyn Inputs, checked: &[u32], sample: &Sample) {
    if checked.is_empty() {
        return;
    }
    let (priors, labels) = (sample.prior_logits(), sample.labels());
    let (mut inputs, mut sums) = (Vec::new(), vec![0.0; checked.len() * priors.len()]);
    codes.fill(checked, &mut inputs);
    product(&mut sums, matrix(&inputs, codes.width()), matrix(&head.weights, priors.len()));
    let bias = |factor: f32| -> Vec<f32> {
        head.bias.iter().zip(&priors).map(|(bias, prior)| prior + factor * (bias - prior)).collect()
    };
    let loss = |factor: f32| {
        let mut logits: Vec<f32> = sums
            .iter()
            .zip(bias(factor).iter().cycle())
            .map(|(sum, bias)| factor * sum + bias)
            .collect();
        (cross_entropy(&mut logits, checked.iter().map(|&row| labels[row as usize])), factor)
    };
    let (_, factor) = (0..48)
        .map(|step| loss(0.9f32.powi(step)))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there are steps");
    head.bias = bias(factor);
    head.weights.iter_mut().for_each(|weight| *weight *= factor);
}
