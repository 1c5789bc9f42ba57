//! Says so when a fit has failed: when it does not rank, or misses its own training rows' rate.

use crate::error::{Warning, counted, quoted};
use crate::numeric::Targets;
use crate::numeric::ranking::Ranking;
use crate::samples::Sample;
use crate::samples::customers::first_appearances;

/// A class of fewer customers than this is too rare for a model of it to be trusted.
const RARE_CUSTOMERS: usize = 20;
/// A smaller table is plainly small, and needs no warning of that.
const LEAST_ROWS: usize = 1_000;
/// The mean probability is off if it is this many standard errors from the rate, and this many times too high or low.
const CLEARLY: f64 = 4.0;
const WORTH_A_WARNING: f64 = 1.5;

/// Warnings about a model of two classes, given its `probabilities` for the rows of `scored`. These
/// are some of `training`, which it may or may not have learned from.
pub(crate) fn warnings(probabilities: &[f32], scored: &Sample, training: &Sample) -> Vec<Warning> {
    let [first, second] = training.class_counts()[..] else { return Vec::new() };
    let rare = usize::from(second <= first);
    let label = quoted(&training.set.classes[rare]);
    let targets = scored.targets();
    let messages = [
        too_rare(training, rare, &label),
        does_not_rank(probabilities, &targets, rare),
        misses_the_rate(probabilities, &targets, rare, &label),
    ];
    messages.into_iter().flatten().map(Warning::new).collect()
}

fn too_rare(training: &Sample, class: usize, label: &str) -> Option<String> {
    let set = training.set;
    let customers =
        training.rows.iter().filter(|&&row| set.class(row) == class).map(|&row| set.group(row));
    let count = first_appearances(customers).take(RARE_CUSTOMERS).count();
    (count < RARE_CUSTOMERS && training.len() >= LEAST_ROWS).then(|| {
        let customers = counted(count, "customer");
        format!("class {label} has only {customers} to learn from, so the model may fail to rank it or to get its rate right")
    })
}

fn does_not_rank(probabilities: &[f32], targets: &Targets, class: usize) -> Option<String> {
    let auc = Ranking::of_class(probabilities, targets, class).auc()?;
    (auc <= 0.5)
        .then(|| format!("the model failed to rank its training rows: its AUC on them is {auc:.2}"))
}

fn misses_the_rate(
    probabilities: &[f32],
    targets: &Targets,
    class: usize,
    label: &str,
) -> Option<String> {
    let probability = |row: usize| f64::from(probabilities[2 * row + class]);
    let outcome = |row: usize| f64::from(targets.class(row) == class);
    let predicted = targets.mean(probability);
    let observed = targets.mean(outcome);
    let total_weight = targets.total_weight();
    let spread = |row: usize| {
        (probability(row) * (1.0 - probability(row))).sqrt() * targets.weight(row) / total_weight
    };
    let is_clear = (predicted - observed).abs() > CLEARLY * targets.standard_error(spread);
    let is_large = predicted.max(observed) > WORTH_A_WARNING * predicted.min(observed);
    (is_clear && is_large).then(|| {
        let [predicted, observed] = [predicted, observed].map(|share| 100.0 * share);
        format!("the model failed to calibrate: it gives class {label} {predicted:.2}% of its training rows, which have {observed:.2}%")
    })
}
