//! What a model keeps beside its stages: points, cut-offs, and what reasons and drift are measured against.

mod other;
pub(crate) mod profile;
mod scorecard;
pub(crate) mod summary;

pub(crate) use other::set_other_cutoffs;
pub(crate) use scorecard::Risk;
pub use scorecard::{Cutoffs, Scorecard};

use crate::error::Result;
use crate::features::Distribution;
use crate::samples::{Sample, TrainingSet};
use scorelet_graph::{Field, Graph};

/// The scores of this many rows show how they are spread.
pub(crate) const SCORED_ROWS: usize = 10_000;

/// About the median of each field over some rows.
pub(crate) fn typical_values(fields: &[Field], rows: &[f32]) -> Vec<f32> {
    let set = TrainingSet::unlabelled(fields, &[], rows.into());
    Distribution::of_fields(&Sample::all(&set)).iter().map(Distribution::typical).collect()
}

/// Gives a graph that ends in its softmax the importance, the self-test and, if asked, the profile of some rows.
pub(crate) fn summarize_rows(graph: &mut Graph, rows: Vec<f32>, with_profile: bool) -> Result<()> {
    let set = TrainingSet::unlabelled(&graph.fields, &graph.classes, rows);
    let sample = Sample::all(&set);
    let prefix = graph.prefix();
    let pipeline = prefix.open()?;
    graph.importance = summary::importance(&pipeline, &sample);
    graph.self_test = summary::self_test_rows(&sample);
    if with_profile {
        let scored = sample.thinned(SCORED_ROWS);
        let probabilities = scored.last_floats(&pipeline, set.classes.len());
        let mut profile = profile::of_fields(&sample, usize::MAX);
        profile.score = profile::score_histogram(&probabilities, &scored, graph.about.positive);
        graph.profile = Some(profile);
    }
    Ok(())
}
