//! A stacked sparse autoencoder whose code feeds another learner, the head (Ebiaredoh-Mienye,
//! Esenogho and Swart, 2021).

use super::layers::{Layers, narrower, shape};
use super::{Fitted, Job, Method};
use crate::decisions::calibration::Calibration;
use crate::draft::{self, Draft};
use crate::encoding::{Encoding, Inputs, Numbers};
use crate::error::Result;
use crate::neural::{Codes, Goal, Layer, Network, Reading, Rule, Schedule, train};
use crate::sample::{Data, Sample, random};
use crate::settings::Assignment;
use crate::validation::{CHECKED_ROWS, Trial, Unseen};
use scorelet_formats::Range;
use scorelet_formats::dense::Activation;
use std::sync::Arc;

#[derive(Clone)]
pub(super) struct Ssae {
    hidden: Vec<usize>,
    numbers: Numbers,
    sparsity: f32,
    beta: f32,
    supervised: bool,
    pretrain: usize,
    dropout: f32,
    schedule: Schedule,
    head: Arc<dyn Method>,
}

impl Method for Ssae {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.widths("hidden", &mut self.hidden);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES);
        assignment.number("sparsity", &mut self.sparsity, 0.001..=0.999f32);
        assignment.number("beta", &mut self.beta, 0.0..=1000f32);
        assignment.choice("supervised", &mut self.supervised, &[("true", true), ("false", false)]);
        assignment.number("pretrain", &mut self.pretrain, 1..=100_000usize);
        assignment.number("dropout", &mut self.dropout, 0.0..=0.9f32);
        self.schedule.configure(assignment);
        Arc::get_mut(&mut self.head)
            .expect("only smaller versions share a head")
            .configure(assignment);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let encoding = Encoding::fit(sample, self.numbers);
        let network = self.encoder(&encoding.encode(sample), sample, job)?;
        let summary = format!("sparse autoencoder of {} units", shape(&self.hidden));
        let encoder = Layers::of_network(encoding, &network, summary);

        let codes = codes(&encoder, sample.data);
        let blank = Draft::of_fields(&codes.fields);
        let head_job = Job { blank: &blank, limit: usize::MAX, wants_unseen: false, ..*job };
        let coded = Sample { data: &codes, rows: sample.rows.clone() };
        // A trial head is measured on the rows that only told the encoder when to stop.
        let (fitted, checked) = self.schedule.split(sample, job);
        let (mut maps, mut unseen) = (Vec::new(), None);
        if !checked.is_empty() {
            let (fitted, checked) = (coded.at(&fitted), coded.at(&checked));
            let trial = self.head.fit(&fitted, &head_job.quiet())?;
            let logits = |rows: &Sample, maps: &[Calibration]| {
                let mut draft = blank.clone();
                let logits = lower_head(&*trial, trial.sizes(), maps, &mut draft);
                Trial::of(draft.end(logits), rows).logits
            };
            let seen = fitted.thinned(CHECKED_ROWS);
            maps.push(Calibration::fit(
                &logits(&seen, &maps),
                &seen.labels(),
                Calibration::identity(seen.logits()),
            ));
            maps.push(Calibration::linear(&logits(&checked, &maps), &checked.labels()));
            unseen = Some(Unseen { logits: logits(&checked, &maps), rows: checked.rows });
        }
        let head = self.head.fit(&coded, &head_job)?;
        Ok(Box::new(Stacked { encoder, head, maps, unseen }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        let mut heads = self.head.smaller(room / 3).into_iter().map(Arc::from);
        let head = heads.next().unwrap_or_else(|| self.head.clone());
        let variant =
            |(hidden, numbers)| Self { hidden, numbers, head: head.clone(), ..self.clone() };
        let mut variants: Vec<Self> =
            narrower(&self.hidden, self.numbers, room).map(variant).collect();
        if let (Some(smallest), Some(head)) = (variants.last_mut(), heads.last()) {
            smallest.head = head;
        }
        variants.into_iter().map(|variant| Box::new(variant) as _).collect()
    }
}

impl Ssae {
    pub fn with(head: impl Method + 'static) -> Box<dyn Method> {
        Box::new(Self {
            hidden: vec![100, 85],
            numbers: Numbers::Piecewise,
            sparsity: 0.05,
            beta: 3.0,
            supervised: true,
            pretrain: 10,
            dropout: 0.1,
            schedule: Schedule { rule: Rule::AdaMax, decay: 1e-4, ..Schedule::default() },
            head: Arc::new(head),
        })
    }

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
                trees: Vec::new(),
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
            stack.end(code, Reading::Whole, sample, &mut random);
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

/// The same rows, with the encoder's outputs for their fields.
fn codes(encoder: &Layers, data: &Data) -> Data {
    let mut draft = Draft::of_fields(&data.fields);
    let width = encoder.lower(encoder.sizes(), &mut draft).len as usize;
    let values = Sample::all(data)
        .through(&draft::open(&draft.into_pipeline()), width, |block| block.floats);
    Data {
        labels: data.labels.clone(),
        classes: data.classes,
        parents: data.parents.clone(),
        ..Data::unnamed(values, width)
    }
}

fn lower_head(head: &dyn Fitted, size: usize, maps: &[Calibration], draft: &mut Draft) -> Range {
    let logits = head.lower(size, draft);
    maps.iter().fold(logits, |logits, map| map.lower(logits, draft))
}

struct Stacked {
    unseen: Option<Unseen>,
    encoder: Layers,
    head: Box<dyn Fitted>,
    /// The first straightens logits that the codes' shape has bent, on the many rows that the encoder
    /// learned from. It has pulled those apart, so the second scales the logits down on unseen ones.
    maps: Vec<Calibration>,
}

impl Stacked {
    /// The encoder's size and the head's. The encoder is the first to shrink.
    fn parts(&self, size: usize) -> (usize, usize) {
        let head = size.min(self.head.sizes());
        (size - head + 1, head)
    }
}

impl Fitted for Stacked {
    fn sizes(&self) -> usize {
        self.encoder.sizes() + self.head.sizes() - 1
    }

    fn lower(&self, size: usize, draft: &mut Draft) -> Range {
        let (encoder, head) = self.parts(size);
        let codes = self.encoder.lower(encoder, draft);
        draft.reading(codes, |draft| lower_head(&*self.head, head, &self.maps, draft))
    }

    fn unseen(&self) -> Option<Unseen> {
        self.unseen.clone()
    }

    fn summary(&self, size: usize) -> String {
        let (encoder, head) = self.parts(size);
        format!("{}, then {}", self.encoder.summary(encoder), self.head.summary(head))
    }
}
