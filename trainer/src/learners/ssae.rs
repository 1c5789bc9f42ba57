//! A stacked sparse autoencoder whose code feeds another learner, the head (Ebiaredoh-Mienye,
//! Esenogho and Swart, 2021).

use super::layers::{Layers, narrower, widths_in_words};
use super::settings::{Assignment, NETWORK_RATE, SearchSpace, Values};
use super::validation::CHECKED_ROWS;
use super::{Estimator, Fitted, Job, OutOfFold, boxed};
use crate::engines::calibration::Calibration;
use crate::engines::neural::{
    Codes, Connection, Goal, Layer, Network, Schedule, Sparsity, StoppingSplit, Task, Training,
    UpdateRule,
};
use crate::error::Result;
use crate::features::encoding::{Encoding, Numbers};
use crate::numeric::{Inputs, Random, Stream, Targets};
use crate::samples::{Field, Sample, TrainingSet};
use scorelet_graph::{Activation, Graph, Range};
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Ssae {
    hidden: Vec<usize>,
    numbers: Numbers,
    sparsity: Sparsity,
    /// Whether the stack is tuned on the labels, and not by rebuilding its inputs.
    supervised: bool,
    /// The epochs for which each layer first learns alone.
    pretrain: usize,
    dropout: f32,
    schedule: Schedule,
    head: Arc<dyn Estimator>,
}

impl Estimator for Ssae {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.widths("hidden", &mut self.hidden);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("sparsity", &mut self.sparsity.target, 0.001..=0.999f32);
        assignment.number("beta", &mut self.sparsity.beta, 0.0..=1000f32);
        assignment.switch("supervised", &mut self.supervised);
        assignment.number("pretrain", &mut self.pretrain, 1..=100_000usize);
        assignment.dropout(&mut self.dropout);
        assignment.schedule(&mut self.schedule);
        Arc::get_mut(&mut self.head)
            .expect("only smaller versions share a head")
            .configure(assignment);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![
            ("hidden", Values::Listed(&["50,40", "100,85", "200,100"])),
            ("sparsity", Values::Logarithmic(0.02, 0.3)),
            ("beta", Values::Logarithmic(0.1, 10.0)),
            ("dropout", Values::Linear(0.0, 0.5)),
            NETWORK_RATE,
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let split = self.schedule.split(sample, job.seed);
        let network = self.fit_encoder(&encoding.encode(sample), sample, &split, job)?;
        let summary = format!("sparse autoencoder of {} units", widths_in_words(&self.hidden));
        let encoder = Layers::of_network(encoding, &network, summary);

        let codes = codes_of(&encoder, sample)?;
        let head_job = job.part(usize::MAX);
        let mut maps = Vec::new();
        let mut out_of_fold = None;
        if !split.stopping.is_empty() {
            let stopping_logits;
            (maps, stopping_logits) =
                self.fit_maps(&Sample::all(&codes), &split, &head_job.quiet())?;
            out_of_fold = Some(OutOfFold::new(&sample.at(&split.stopping), stopping_logits));
        }
        let head = self.head.fit(&Sample::all(&codes), &head_job)?;
        Ok(Box::new(Stacked { encoder, head, maps, out_of_fold }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let mut heads = self.head.smaller(room / 3).into_iter().map(Arc::from);
        let head = heads.next().unwrap_or_else(|| self.head.clone());
        let variant = |(hidden, numbers)| Self { hidden, numbers, head: head.clone(), ..*self };
        let mut variants: Vec<Self> =
            narrower(&self.hidden, self.numbers, room).map(variant).collect();
        if let (Some(smallest), Some(smallest_head)) = (variants.last_mut(), heads.last()) {
            smallest.head = smallest_head;
        }
        variants.into_iter().map(boxed).collect()
    }
}

impl Ssae {
    pub fn with_head(head: impl Estimator + 'static) -> Box<dyn Estimator> {
        boxed(Self {
            hidden: vec![100, 85],
            numbers: Numbers::Piecewise,
            sparsity: Sparsity { target: 0.05, beta: 3.0 },
            supervised: true,
            pretrain: 10,
            dropout: 0.1,
            schedule: Schedule { rule: UpdateRule::AdaMax, decay: 1e-4, ..Schedule::default() },
            head: Arc::new(head),
        })
    }

    /// An encoder of this width and its decoder, with random weights.
    fn autoencoder(&self, inputs: usize, width: usize, random: &mut Random) -> Network {
        // Starting near the target activity saves the steps that it would take to get there.
        let bias = vec![(self.sparsity.target / (1.0 - self.sparsity.target)).ln(); width];
        let mut encoder = Layer::new(inputs, width, Activation::Sigmoid, random)
            .with_batch_norm()
            .with_bias(&bias);
        encoder.sparsity = Some(self.sparsity);
        let decoder = Layer::new(width, inputs, Activation::Sigmoid, random);
        Network { trees: Vec::new(), layers: vec![encoder, decoder] }
    }

    /// Each layer first learns alone to rebuild its inputs. The stack is then tuned as a whole.
    fn fit_encoder(
        &self,
        inputs: &dyn Inputs,
        sample: &Sample,
        split: &StoppingSplit,
        job: &Job,
    ) -> Result<Network> {
        let random = &mut job.seed.stream(Stream::InitialWeights);
        let unlabelled = Targets::new(sample.objective(), vec![0; sample.len()]);
        let unlabelled = unlabelled.with_weights(sample.raw_weights()).for_minibatches();
        let rebuilding = Task { goal: Goal::Reconstruct, inputs, targets: &unlabelled };
        let tuning = Training {
            task: rebuilding,
            schedule: self.schedule,
            split,
            seed: job.seed,
            control: job.control,
        };

        let schedule = Schedule {
            epochs: self.pretrain.min(self.schedule.epochs),
            patience: 0,
            ..self.schedule
        };
        let every_row = schedule.split(sample, job.seed);
        let mut stack = Network::default();
        let mut decoders = Vec::new();
        for (&width, number) in self.hidden.iter().zip(1..) {
            let codes = Codes { network: &stack, inputs };
            let task = Task { inputs: &codes, ..rebuilding };
            let pretraining = Training { task, schedule, split: &every_row, ..tuning };
            let pair = self.autoencoder(codes.width(), width, random);
            let mut layers =
                pretraining.run(pair, &format!("autoencoder {number}"))?.network.layers;
            decoders.extend(layers.pop());
            stack.layers.extend(layers);
        }

        let targets = sample.targets().for_minibatches();
        let task = if self.supervised {
            self.add_output_layer(&mut stack, &targets, random);
            Task { goal: Goal::Predict, inputs, targets: &targets }
        } else {
            stack.layers.extend(decoders.into_iter().rev());
            rebuilding
        };
        let mut stack = Training { task, ..tuning }.run(stack, "fine-tuning")?.network;
        stack.layers.truncate(self.hidden.len());
        Ok(stack)
    }

    fn add_output_layer(&self, stack: &mut Network, targets: &Targets, random: &mut Random) {
        for layer in &mut stack.layers {
            // Beside a cross-entropy of under 1, the sparsity penalty would drown the labels.
            layer.sparsity = None;
            layer.dropout = self.dropout;
        }
        stack.end(self.hidden[self.hidden.len() - 1], Connection::Whole, targets, random);
    }

    /// Fits a trial head, and two maps of its logits. Also returns the mapped logits of the rows
    /// that only told the encoder when to stop.
    ///
    /// The first map straightens logits that the codes' shape has bent, on the many rows that the
    /// encoder learned from. It has pulled those apart, so the second scales the logits down to suit
    /// the stopping rows.
    fn fit_maps(
        &self,
        codes: &Sample,
        split: &StoppingSplit,
        job: &Job,
    ) -> Result<(Vec<Calibration>, Vec<f32>)> {
        let fitted = codes.at(&split.fitted);
        let head = self.head.fit(&fitted, job)?;
        let head = head.to_graph(head.sizes(), codes.set);

        let seen = fitted.thinned(CHECKED_ROWS);
        let identity = Calibration::identity(codes.objective());
        let straighten = Calibration::fit(&head.predict(&seen)?, &seen.targets(), identity);

        let stopping = codes.at(&split.stopping);
        let logits = straighten.apply(&head.predict(&stopping)?);
        let scale = Calibration::linear(&logits, &stopping.targets());
        let logits = scale.apply(&logits);
        Ok((vec![straighten, scale], logits))
    }
}

/// The sample's rows, with the encoder's outputs for their fields.
fn codes_of(encoder: &Layers, sample: &Sample) -> Result<TrainingSet> {
    let values = encoder.to_graph(encoder.sizes(), sample.set).predict(sample)?;
    Ok(sample.with_fields(vec![Field::default(); values.len() / sample.len()], values))
}

struct Stacked {
    encoder: Layers,
    head: Box<dyn Fitted>,
    /// What the head's logits go through, in order.
    maps: Vec<Calibration>,
    out_of_fold: Option<OutOfFold>,
}

impl Stacked {
    /// The encoder's size and the head's. The encoder is the first to shrink.
    fn sizes_of_parts(&self, size: usize) -> (usize, usize) {
        let head = size.min(self.head.sizes());
        (size - head + 1, head)
    }
}

impl Fitted for Stacked {
    fn sizes(&self) -> usize {
        self.encoder.sizes() + self.head.sizes() - 1
    }

    fn add_stages(&self, size: usize, fields: Range, graph: &mut Graph) -> Range {
        let (encoder, head) = self.sizes_of_parts(size);
        let codes = self.encoder.add_stages(encoder, fields, graph);
        let logits = self.head.add_stages(head, codes, graph);
        self.maps.iter().fold(logits, |logits, map| map.add_stages(logits, graph))
    }

    fn out_of_fold(&self) -> Option<OutOfFold> {
        self.out_of_fold.clone()
    }

    fn summary(&self, size: usize) -> String {
        let (encoder, head) = self.sizes_of_parts(size);
        format!("{}, then {}", self.encoder.summary(encoder), self.head.summary(head))
    }
}
