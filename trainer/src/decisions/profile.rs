//! Summarises the training rows for reasons, ranges and drift, in numbers that are no one's own.

use crate::distribution::Distribution;
use crate::draft::Draft;
use crate::sample::Sample;
use scorelet_formats::decisions::{Profile, Usual};
use scorelet_graph::FieldProfile;
use scorelet_runtime::{Histogram, drift_score};

/// How many orders of the fields reasons are averaged over by default.
pub(crate) const ORDERS: u32 = 16;
/// A field's bins, and fewer where a size limit leaves little room.
pub(crate) const BINS: [usize; 3] = [10, 5, 2];
/// The score's edges.
pub(crate) const SCORE_EDGES: usize = 9;
/// Shares of this many rows are as good as those of more.
pub(crate) const ENOUGH_ROWS: usize = 50_000;

/// A number is far out of range at half the range's width beyond it, or below 0 if none was.
fn usual(distribution: &Distribution, is_category: bool) -> Usual {
    if is_category {
        return Usual {
            typical: distribution.mode(),
            lowest: f32::NEG_INFINITY,
            highest: f32::INFINITY,
        };
    }
    let knots = distribution.knots(1);
    let (low, high) = (knots[0], knots[knots.len() - 1]);
    let (margin, floor) =
        ((high - low) / 2.0, if distribution.has_negatives() { f32::MIN } else { 0.0 });
    Usual {
        typical: distribution.typical(),
        lowest: (low - margin).max(floor),
        highest: high + margin,
    }
}

/// The `most` commonest of the first `count` indices.
fn commonest(count: usize, most: usize, rows: impl Fn(f32) -> usize) -> Vec<f32> {
    let mut indices: Vec<f32> = (0..count).map(|index| index as f32).collect();
    indices.sort_by_cached_key(|&index| std::cmp::Reverse(rows(index)));
    indices.truncate(most);
    indices
}

fn shares(
    edges: &[f32],
    is_category: bool,
    values: impl ExactSizeIterator<Item = f32>,
) -> Vec<u16> {
    let (mut counts, rows) = (vec![0.0; edges.len() + 2], values.len() as f64);
    values.for_each(|value| {
        counts[Histogram::bin_of(edges.iter().copied(), is_category, value)] += 1.0
    });
    counts.iter().map(|count| (count / rows * f64::from(u16::MAX)).round() as u16).collect()
}

/// What `sample` holds in each field, in about this many bins.
pub(crate) fn field_profiles(sample: &Sample, bins: usize) -> Vec<FieldProfile> {
    let profile = |(index, distribution): (usize, Distribution)| {
        let categories = sample.data.fields[index].categories.as_ref();
        let edges = match categories {
            Some(categories) => {
                commonest(categories.names.len(), 2 * bins, |index| distribution.frequency(index).1)
            }
            None => distribution.thresholds(bins),
        };
        let values = sample.rows.iter().map(|&row| sample.row(row)[index]);
        let shares = shares(&edges, categories.is_some(), values);
        FieldProfile {
            usual: usual(&distribution, categories.is_some()),
            histogram: scorelet_graph::Histogram { edges, shares },
        }
    };
    Distribution::of_fields(sample).into_iter().enumerate().map(profile).collect()
}

impl Draft {
    /// Adds the profile of `sample`, with fewer bins if they would take over an eighth of the room that
    /// `limit` leaves beside the smallest model. Finishing the file fills in the score's part.
    pub fn profile_within(&mut self, sample: &Sample, limit: usize) {
        let (fields, sample) = (&sample.data.fields, sample.thinned(ENOUGH_ROWS));
        let fits =
            |bins: &usize| 2_048 + 8 * 6 * bins * fields.len() <= limit.saturating_sub(self.size());
        let bins = BINS.into_iter().find(fits).unwrap_or(BINS[2]);
        let (mut usuals, mut counts, mut edges, mut all_shares) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for FieldProfile { usual, histogram } in field_profiles(&sample, bins) {
            usuals.push(usual);
            all_shares.extend(histogram.shares);
            counts.push(histogram.edges.len() as u8);
            edges.extend(histogram.edges);
        }
        let score_edges =
            if sample.data.classes == 2 { SCORE_EDGES } else { sample.data.classes.min(30) };
        counts.push(score_edges as u8);
        edges.resize(edges.len() + score_edges, 0.0);
        all_shares.resize(all_shares.len() + score_edges + 2, 0);
        self.directory.profile = Profile {
            usual: self.array(&usuals),
            orders: ORDERS,
            edge_counts: self.array(&counts),
            edges: self.array(&edges),
            shares: self.array(&all_shares),
        };
    }
}

/// The score's `count` edges and its shares, from the probabilities that new rows should get.
pub(crate) fn score_bins(
    probabilities: &[f32],
    classes: usize,
    positive: usize,
    count: usize,
) -> (Vec<f32>, Vec<u16>) {
    let scores: Vec<f32> =
        probabilities.chunks_exact(classes).map(|row| drift_score(row, positive)).collect();
    let distribution = Distribution::new(scores.iter().copied());
    let mut edges = match classes {
        2 => distribution.thresholds(count + 1),
        _ => commonest(classes, count, |class| distribution.frequency(class).1),
    };
    edges.resize(count, 1.0);
    let shares = shares(&edges, classes > 2, scores.into_iter());
    (edges, shares)
}
