//! The settings of a model of documents.

use crate::error::{Error, Result};
use crate::learners::Learner;
use crate::settings::Assignment;
use scorelet_formats::dense::Activation;

#[derive(Clone)]
pub(crate) struct Plan {
    pub(super) name: &'static str,
    /// `None` leaves the stop list's length to cross-validation.
    pub(super) stop_words: Option<usize>,
    pub(super) pairs: bool,
    pub(super) cost: f32,
    pub(super) hidden: Vec<usize>,
    pub(super) activation: Activation,
    pub(super) epochs: usize,
    pub(super) rate: f32,
    /// The share of the rate that is gone by the last step.
    pub(super) fall: f32,
    pub(super) momentum: f32,
    pub(super) dropout: f32,
}

impl Plan {
    /// The learners that take documents.
    pub const NAMES: [&'static str; 4] = ["auto", "svm", "logistic", "mlp"];

    pub fn named(name: &'static str) -> Result<Self> {
        if !Self::NAMES.contains(&name) {
            return Err(Error::data(format!("{name} does not take documents"))
                .help("use auto, svm, logistic or mlp"));
        }
        let (hidden, rate) = if name == "mlp" { (vec![16], 0.3) } else { (Vec::new(), 2.0) };
        Ok(Self {
            name,
            stop_words: None,
            pairs: true,
            cost: 3.0,
            hidden,
            activation: Activation::Relu,
            epochs: 15,
            rate,
            fall: 1.0,
            momentum: 0.0,
            dropout: 0.2,
        })
    }

    pub fn of(learner: &Learner) -> Result<Self> {
        let mut plan = Self::named(learner.name())?;
        for (key, value) in &learner.settings {
            let mut assignment = Assignment::new(key, value);
            plan.configure(&mut assignment);
            assignment.finish(&format!("{} for documents", plan.name))?;
        }
        Ok(plan)
    }

    pub fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("stop-words", &mut self.stop_words, 0..=1_000usize);
        assignment.choice("pairs", &mut self.pairs, &[("true", true), ("false", false)]);
        match self.name {
            "auto" => return,
            "svm" => {
                assignment.choice("kernel", &mut (), &[("linear", ())]);
                return assignment.number("cost", &mut self.cost, 1e-4..=1e4f32);
            }
            "mlp" => {
                assignment.widths("hidden", &mut self.hidden);
                assignment.choice(
                    "activation",
                    &mut self.activation,
                    &[("sigmoid", Activation::Sigmoid), ("relu", Activation::Relu)],
                );
            }
            _ => {}
        }
        assignment.number("epochs", &mut self.epochs, 1..=100_000usize);
        assignment.number("rate", &mut self.rate, 1e-6..=100f32);
        assignment.number("fall", &mut self.fall, 0.0..=1f32);
        assignment.number("momentum", &mut self.momentum, 0.0..=0.99f32);
        assignment.number("dropout", &mut self.dropout, 0.0..=0.9f32);
    }
}
