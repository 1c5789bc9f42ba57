//! A linear SVM for each class against the rest, with the squared hinge loss, by dual coordinate
//! descent (Hsieh and others, 2008). All classes share each pass over the documents.

use super::weights::SparseWeights;
use crate::engines::Control;
use crate::error::Result;
use crate::features::encoding::Affine;
use crate::features::text::{SparseRows, Vocabulary};
use crate::numeric::{Random, vectorized};
use rand::prelude::*;
use scorelet_graph::Activation;

const MOST_PASSES: usize = 100;
/// Descent stops once no margin is further than this from where it belongs.
const TOLERANCE: f32 = 0.1;
/// The square of the constant input that carries the bias.
const BIAS_INPUT: f32 = 0.1;

struct Solver<'a> {
    documents: &'a SparseRows,
    cost: f32,
    weights: SparseWeights,
    bias: Vec<f32>,
    /// A dual variable for each document and output.
    duals: Vec<f32>,
    /// One document's scores, and then the steps that it takes.
    steps: Vec<f32>,
}

impl Solver<'_> {
    /// Optimises one document's dual variables, and returns how far from optimal they were.
    #[inline(always)]
    fn visit(&mut self, place: usize) -> f32 {
        let SparseRows { rows, targets } = self.documents;
        let slack = 0.5 / (self.cost * targets.weight(place) as f32);
        let curvature = 1.0 + BIAS_INPUT + slack;
        self.steps.copy_from_slice(&self.bias);
        self.weights.sum(&rows[place], &mut self.steps);
        let duals = &mut self.duals[place * self.bias.len()..];
        let outputs = self.steps.iter_mut().zip(duals).zip(&mut self.bias);
        let mut violation = 0f32;
        for (class, ((step, dual), bias)) in (targets.objective.first_class()..).zip(outputs) {
            let sign = if class == targets.class(place) { 1.0 } else { -1.0 };
            let change = ((1.0 - sign * *step - slack * *dual) / curvature).max(-*dual);
            violation = violation.max(change.abs() * curvature);
            *dual += change;
            *step = sign * change;
            *bias += *step * BIAS_INPUT;
        }
        if self.steps.iter().any(|&step| step != 0.0) {
            self.weights.add(&rows[place], &self.steps);
        }
        violation
    }
}

/// `cost` multiplies each document's weighted loss.
pub(crate) fn fit_svm(
    documents: &SparseRows,
    vocabulary: &Vocabulary,
    cost: f32,
    mut random: Random,
    control: Control,
) -> Result<Affine> {
    let outputs = documents.targets.objective.outputs();
    let mut solver = Solver {
        documents,
        cost,
        weights: SparseWeights::of_logits(vocabulary, outputs),
        bias: vec![0.0; outputs],
        duals: vec![0.0; documents.rows.len() * outputs],
        steps: vec![0.0; outputs],
    };
    let mut order: Vec<usize> = (0..documents.rows.len()).collect();
    for pass in 0..MOST_PASSES {
        control.step("fitting", pass, MOST_PASSES)?;
        order.shuffle(&mut random);
        let mut violation = 0f32;
        vectorized(
            #[inline(always)]
            || {
                for &place in &order {
                    violation = violation.max(solver.visit(place));
                }
            },
        );
        if violation < TOLERANCE {
            break;
        }
    }
    Ok(solver.weights.into_layer(solver.bias, Activation::Identity))
}
