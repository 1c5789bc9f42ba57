//! Summarises the training rows for reasons, ranges and drift, in numbers that are no one's own.

use crate::features::Distribution;
use crate::samples::{Field, Imputation, Sample};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use scorelet_graph::{FieldProfile, Histogram, Profile, Usual};
use scorelet_runtime::drift_score;

/// How many orders of the fields reasons are averaged over by default.
pub(crate) const DEFAULT_REASON_ORDERS: u32 = 16;
/// A number's bins, and fewer where a size limit leaves little room. A category field gets twice as many.
const BINS: [usize; 3] = [10, 5, 2];
/// What an edge and its share take in a file.
const BIN_BYTES: usize = 6;
/// The bins take at most one part in this many of the room beside the smallest model.
const ROOM_SHARE: usize = 8;
const SMALLEST_MODEL_BYTES: usize = 2_048;
/// The edges of a probability, and the most predicted classes that get a bin each.
const PROBABILITY_EDGES: usize = 9;
const MOST_CLASS_EDGES: usize = 30;
/// Shares of this many rows are as good as those of more.
const ENOUGH_ROWS: usize = 50_000;

/// The profile of the sample's fields, for a model that has `room` bytes for this and its stages.
/// The score's histogram has its final size, and only zeros.
pub(crate) fn of_fields(sample: &Sample, room: usize) -> Profile {
    let sample = sample.thinned(ENOUGH_ROWS);
    let fields = sample.fields();
    let fits =
        |bins: &usize| SMALLEST_MODEL_BYTES + ROOM_SHARE * BIN_BYTES * bins * fields.len() <= room;
    let bins = BINS.into_iter().find(fits).unwrap_or(BINS[BINS.len() - 1]);
    let weights = sample.raw_weights();
    let groups = sample.groups();
    let of_field = |(index, field): (usize, &Field)| {
        let codes: Vec<f32> =
            field.to_stored().special_codes.iter().map(|code| code.value).collect();
        let amounts =
            sample.column(index).map(|value| if codes.contains(&value) { f32::NAN } else { value });
        let distribution = Distribution::new(amounts, weights.as_deref(), groups.as_deref());
        let usual = usual(field, &distribution);
        let edges = match field.category_count() {
            // The last edge gives unknown categories a bin of their own.
            Some(count) => [commonest(count, 2 * bins, &distribution), vec![count as f32]].concat(),
            None => {
                let range = (bins == BINS[0]).then_some(usual);
                with_outer_bins(distribution.thresholds(bins), &codes, range)
            }
        };
        let histogram =
            histogram(edges, field.is_category(), sample.column(index), weights.as_deref());
        FieldProfile { usual, histogram }
    };
    let edges = score_edges(sample.objective().classes());
    Profile {
        reason_orders: DEFAULT_REASON_ORDERS,
        customers: groups.as_ref().map_or(sample.len(), |own| FxHashSet::from_iter(own).len()),
        fields: fields.par_iter().enumerate().map(of_field).collect(),
        score: Histogram { edges: vec![0.0; edges], shares: vec![0; edges + 2] },
    }
}

/// Adds the edges that give each code a bin of its own. Where there is room, `range` is given, and the
/// numbers beyond either end of it get a bin too, as does either infinity.
fn with_outer_bins(mut edges: Vec<f32>, codes: &[f32], range: Option<Usual>) -> Vec<f32> {
    let infinities = [f32::NEG_INFINITY, f32::INFINITY].into_iter().filter(|_| range.is_some());
    edges.extend(range.iter().flat_map(|range| [range.lowest.next_down(), range.highest]));
    // A bin holds the values above one edge, up to and including the next.
    edges.extend(codes.iter().copied().chain(infinities).flat_map(|code| [code.next_down(), code]));
    edges.retain(|&edge| edge < f32::INFINITY);
    edges.sort_by(f32::total_cmp);
    edges.dedup();
    edges
}

fn score_edges(classes: usize) -> usize {
    if classes == 2 { PROBABILITY_EDGES } else { classes.min(MOST_CLASS_EDGES) }
}

/// How the score is spread, given the probabilities of `rows`.
pub(crate) fn score_histogram(
    probabilities: &[f32],
    rows: &Sample,
    positive: Option<u32>,
) -> Histogram {
    let classes = rows.objective().classes();
    let scores = probabilities
        .chunks_exact(classes)
        .map(|row| drift_score(row, positive.unwrap_or(1) as usize));
    let weights = rows.raw_weights();
    let distribution =
        Distribution::new(scores.clone(), weights.as_deref(), rows.groups().as_deref());
    let count = score_edges(classes);
    let is_category = classes > 2;
    let mut edges = if is_category {
        commonest(classes, count, &distribution)
    } else {
        distribution.thresholds(count + 1)
    };
    edges.resize(count, 1.0);
    histogram(edges, is_category, scores, weights.as_deref())
}

/// A number is far out of range at half the range's width beyond it, or below 0 if none was.
fn usual(field: &Field, distribution: &Distribution) -> Usual {
    if field.is_category() {
        return Usual {
            typical: distribution.mode(),
            lowest: f32::NEG_INFINITY,
            highest: f32::INFINITY,
        };
    }
    let knots = distribution.knots(1);
    let low = knots[0];
    let high = knots[knots.len() - 1];
    let margin = (high - low) / 2.0;
    let floor = if distribution.has_negatives() { f32::MIN } else { 0.0 };
    Usual {
        typical: match field.imputation {
            Some(Imputation::Mean(mean)) => mean,
            _ => distribution.typical(),
        },
        lowest: (low - margin).max(floor),
        highest: high + margin,
    }
}

/// The `most` commonest of the first `count` indices.
fn commonest(count: usize, most: usize, distribution: &Distribution) -> Vec<f32> {
    let mut indices: Vec<f32> = (0..count).map(|index| index as f32).collect();
    indices.sort_by(|&a, &b| distribution.share(b).total_cmp(&distribution.share(a)));
    indices.truncate(most);
    indices
}

fn histogram(
    edges: Vec<f32>,
    is_category: bool,
    values: impl Iterator<Item = f32>,
    weights: Option<&[f32]>,
) -> Histogram {
    let mut totals = vec![0.0; edges.len() + 2];
    for (row, value) in values.enumerate() {
        let bin = scorelet_runtime::Histogram::bin_of(edges.iter().copied(), is_category, value);
        totals[bin] += weights.map_or(1.0, |weights| weights[row].into());
    }
    let whole: f64 = totals.iter().sum();
    let shares = totals.iter().map(|total| (total / whole * f64::from(u16::MAX)).round() as u16);
    Histogram { edges, shares: shares.collect() }
}
