//! A linear support vector machine on a document's terms.

use super::Solver;
use crate::engines::sparse::fit_svm;
use crate::error::Result;
use crate::features::encoding::Affine;
use crate::features::text::{SparseRows, Vocabulary};
use crate::learners::Job;
use crate::learners::settings::{Assignment, SearchSpace, Values};
use crate::numeric::Stream;

/// What a document's loss is multiplied by where no cost is set.
const DEFAULT_COST: f32 = 3.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct LinearSvm {
    /// What the sum of losses under the user's weights is multiplied by.
    cost: Option<f32>,
}

impl Solver for LinearSvm {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.choice("kernel", &mut (), &[("linear", ())]);
        assignment.number("cost", &mut self.cost, 1e-12..=1e12f32);
    }

    fn search_space(&self, row_weight: f64) -> SearchSpace {
        vec![("cost", Values::Logarithmic(0.05 / row_weight, 20.0 / row_weight))]
    }

    fn hidden(&self) -> &[usize] {
        &[]
    }

    fn solve(
        &self,
        documents: &SparseRows,
        vocabulary: &Vocabulary,
        job: &Job,
    ) -> Result<Vec<Affine>> {
        let cost =
            self.cost.map_or(DEFAULT_COST, |cost| cost / documents.targets.weight_scale() as f32);
        let random = job.seed.stream(Stream::DocumentOrder);
        Ok(vec![fit_svm(documents, vocabulary, cost, random, job.control)?])
    }

    fn summary(&self) -> String {
        "linear SVM".into()
    }

    fn as_svm(&self) -> Option<LinearSvm> {
        Some(*self)
    }
}
