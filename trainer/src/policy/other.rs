//! The cut-offs below which a document gets no class, and is "other".

use crate::error::Result;
use crate::samples::classify::classify;
use crate::samples::{Sample, TextField};
use rayon::prelude::*;
use scorelet_graph::{FieldKind, Graph};
use scorelet_runtime::Model;
use scorelet_runtime::text::Known;

/// This many training documents show how much of a document is usually known.
const MEASURED_DOCUMENTS: usize = 1_000;
/// The cut-offs start from what all but one in this many of them reach.
const LOW_QUANTILE: usize = 50;

/// Sets the fewest known terms, and the least known share of words, that are not "other". Both lie
/// well below what nearly all training documents reach, the first so that one sentence passes. An
/// earlier model's cut-offs are never raised.
pub(crate) fn set_other_cutoffs(
    graph: &mut Graph,
    text: &TextField,
    sample: &Sample,
) -> Result<()> {
    let file = graph.write()?;
    let model = Model::open(&file)?;
    let known = |&row: &u32| Ok(classify(&model, &text.documents[row as usize])?.known);
    let known: Vec<Known> =
        sample.thinned(MEASURED_DOCUMENTS).rows.par_iter().map(known).collect::<Result<_>>()?;
    let low = |figure: fn(&Known) -> f32| {
        let mut figures: Vec<f32> =
            known.iter().filter(|known| known.terms > 0).map(figure).collect();
        figures.sort_by(f32::total_cmp);
        figures.get(figures.len() / LOW_QUANTILE).copied().unwrap_or(0.0)
    };
    let mut least_terms = ((low(|known| known.terms as f32).sqrt() / 3.0) as u32).max(1);
    let mut least_known = 0.6 * low(|known| known.share);
    if let Some(earlier) = &text.earlier {
        least_terms = least_terms.min(earlier.bag.least_terms);
        least_known = least_known.min(earlier.bag.least_known);
    }
    for field in &mut graph.fields {
        if let FieldKind::Text(bag) = &mut field.kind {
            bag.least_terms = least_terms;
            bag.least_known = least_known;
        }
    }
    Ok(())
}
