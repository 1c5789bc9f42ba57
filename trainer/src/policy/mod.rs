//! What a model keeps beside its stages: points, cut-offs, and what reasons and drift are measured against.

mod other;
pub(crate) mod profile;
mod scorecard;
pub(crate) mod summary;

pub(crate) use other::set_other_cutoffs;
pub use scorecard::{Cutoffs, Scorecard};

use crate::error::{Result, Warning};
use crate::features::Distribution;
use crate::features::likely_codes::likely_codes;
use crate::samples::{Sample, TrainingSet};
use scorelet_graph::{Field, Graph};

/// The scores of this many rows show how they are spread.
pub(crate) const SCORED_ROWS: usize = 10_000;

/// About the median of each field over some rows.
pub(crate) fn typical_values(fields: &[Field], rows: &[f32]) -> Vec<f32> {
    let set = TrainingSet::unlabelled(fields, &[], rows.into());
    Distribution::of_fields(&Sample::all(&set)).iter().map(Distribution::typical).collect()
}

/// Gives a graph that ends in its softmax the importance and the self-test of some rows, and if they
/// `are_real` their profile. With a `scorecard` it gets a policy, in which the positive class is bad.
pub(crate) fn summarize_rows(
    graph: &mut Graph,
    rows: Vec<f32>,
    are_real: bool,
    scorecard: Option<&Scorecard>,
) -> Result<Option<Warning>> {
    let mut set = TrainingSet::unlabelled(&graph.fields, &graph.classes, rows);
    if are_real {
        let likely = likely_codes(&Sample::all(&set));
        for ((field, stored), codes) in set.fields.iter_mut().zip(&mut graph.fields).zip(likely) {
            field.likely_codes = codes;
            stored.special_codes = field.to_stored().special_codes;
        }
    }
    let sample = Sample::all(&set);
    let prefix = graph.prefix();
    let pipeline = prefix.open()?;
    graph.importance = summary::importance(&pipeline, &sample);
    graph.self_test = summary::self_test_rows(&sample);
    let scored = sample.thinned(SCORED_ROWS);
    let probabilities = scored.last_floats(&pipeline, set.classes.len());
    if are_real {
        let mut profile = profile::of_fields(&sample, usize::MAX);
        profile.score = profile::score_histogram(&probabilities, &scored, graph.about.positive);
        graph.profile = Some(profile);
    }
    let Some((scorecard, bad)) = scorecard.zip(graph.about.positive) else { return Ok(None) };
    let (policy, warning) = scorecard.policy_for(bad, &probabilities, &scored.targets());
    graph.policy = Some(policy);
    Ok(warning)
}
