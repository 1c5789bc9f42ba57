//! Logistic regression or a multilayer perceptron on a document's terms.

use super::Solver;
use crate::engines::sparse::Descent;
use crate::error::Result;
use crate::features::encoding::Affine;
use crate::features::text::{SparseRows, Vocabulary};
use crate::learners::Job;
use crate::learners::layers::widths_in_words;
use crate::learners::settings::{Assignment, SearchSpace, Values};
use crate::numeric::Stream;
use scorelet_graph::Activation;

#[derive(Clone)]
pub(crate) struct SparseNetwork(Descent);

impl SparseNetwork {
    pub fn logistic() -> Self {
        let activation = Activation::Relu;
        Self(Descent {
            hidden: Vec::new(),
            activation,
            epochs: 15,
            rate: 2.0,
            fall: 1.0,
            momentum: 0.0,
            dropout: 0.2,
        })
    }

    pub fn mlp() -> Self {
        Self(Descent { hidden: vec![16], rate: 0.3, ..Self::logistic().0 })
    }

    fn is_linear(&self) -> bool {
        self.0.hidden.is_empty()
    }
}

impl Solver for SparseNetwork {
    fn configure(&mut self, assignment: &mut Assignment) {
        if !self.is_linear() {
            assignment.widths("hidden", &mut self.0.hidden);
            assignment.activation(&mut self.0.activation);
        }
        assignment.number("epochs", &mut self.0.epochs, 1..=100_000usize);
        assignment.number("rate", &mut self.0.rate, 1e-6..=100f32);
        assignment.number("fall", &mut self.0.fall, 0.0..=1f32);
        assignment.number("momentum", &mut self.0.momentum, 0.0..=0.99f32);
        assignment.dropout(&mut self.0.dropout);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        let dropout = ("dropout", Values::Linear(0.0, 0.6));
        if self.is_linear() {
            return vec![dropout, ("rate", Values::Logarithmic(0.5, 16.0))];
        }
        vec![
            dropout,
            ("rate", Values::Logarithmic(0.05, 2.0)),
            ("hidden", Values::Listed(&["8", "16", "32"])),
        ]
    }

    fn hidden(&self) -> &[usize] {
        &self.0.hidden
    }

    fn solve(
        &self,
        documents: &SparseRows,
        vocabulary: &Vocabulary,
        job: &Job,
    ) -> Result<Vec<Affine>> {
        self.0.fit(documents, vocabulary, job.seed.stream(Stream::DocumentOrder), job.control)
    }

    fn summary(&self) -> String {
        if self.is_linear() {
            return "logistic regression".into();
        }
        format!("network of {} units", widths_in_words(&self.0.hidden))
    }
}
