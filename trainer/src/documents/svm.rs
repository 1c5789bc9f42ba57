//! A linear SVM for each class against the rest, with the squared hinge loss, by dual coordinate
//! descent (Hsieh and others, 2008). All classes share each pass over the documents.

use super::sparse::Sparse;
use super::vocabulary::{Entry, Examples};
use crate::encoding::Affine;
use crate::sample::Random;
use crate::vectorized;
use rand::prelude::*;
use scorelet_formats::dense::Activation;

const MOST_PASSES: usize = 100;
/// Descent stops once no margin is further than this from where it belongs.
const TOLERANCE: f32 = 0.1;
/// The square of the constant input that carries the bias.
const BIAS_INPUT: f32 = 0.1;

pub(super) fn fit(
    examples: &Examples,
    entries: &[Entry],
    logits: usize,
    cost: f32,
    random: &mut Random,
) -> Affine {
    let (mut weights, mut bias) = (Sparse::of_logits(entries, logits), vec![0.0; logits]);
    let (mut duals, mut order) =
        (vec![0.0; examples.rows.len() * logits], (0..examples.rows.len()).collect::<Vec<_>>());
    let (slack, first_class, mut steps) = (0.5 / cost, u16::from(logits == 1), bias.clone());
    for _ in 0..MOST_PASSES {
        order.shuffle(random);
        let mut furthest = 0f32;
        vectorized(
            #[inline(always)]
            || {
                for &place in &order {
                    steps.copy_from_slice(&bias);
                    weights.sum(&examples.rows[place], &mut steps);
                    for (class, ((step, dual), bias)) in (first_class..)
                        .zip(steps.iter_mut().zip(&mut duals[place * logits..]).zip(&mut bias))
                    {
                        let (sign, curvature) = (
                            if class == examples.labels[place] { 1.0 } else { -1.0 },
                            1.0 + BIAS_INPUT + slack,
                        );
                        let change = ((1.0 - sign * *step - slack * *dual) / curvature).max(-*dual);
                        (*dual, *step, furthest) =
                            (*dual + change, sign * change, furthest.max(change.abs() * curvature));
                        *bias += *step * BIAS_INPUT;
                    }
                    if steps.iter().any(|&step| step != 0.0) {
                        weights.add(&examples.rows[place], &steps);
                    }
                }
            },
        );
        if furthest < TOLERANCE {
            break;
        }
    }
    weights.into_layer(bias, Activation::Identity)
}
