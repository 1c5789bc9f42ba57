//! A field's values in order, and the round numbers between them that a model may store.
//!
//! Quantiles go by weight. Whether a number may be stored goes by customers, whatever they weigh.

use crate::samples::customers::{are_enough, first_appearances};
use crate::samples::{Imputation, MIN_CUSTOMERS, Sample};
use rayon::prelude::*;
use std::ops::Range;

/// Quantiles of this many rows are as good as those of more.
const ENOUGH_ROWS: usize = 200_000;
/// Values are clamped to this, so that their differences and slopes stay finite.
const LARGEST: f32 = 1e30;
/// Values lie far beyond the rest at this many interquartile ranges from the middle half.
const FAR: f32 = 200.0;

/// The rows that share one value.
struct Run {
    value: f32,
    /// How many rows have this value or a lower one.
    end: u32,
    weight: f64,
}

/// Each distinct value, ascending. Missing values and infinities are left out.
pub(crate) struct Distribution {
    runs: Vec<Run>,
    total_weight: f64,
    /// Each row's customer, in the order of the values, unless every row is a different one.
    customers: Option<Vec<u32>>,
    imputation: Option<Imputation>,
}

/// A number with few digits strictly between two others, if an `f32` lies there.
fn round_between(low: f32, high: f32) -> Option<f32> {
    let middle = f64::from(low).midpoint(high.into());
    let width = f64::from(high) - f64::from(low);
    let coarsest = width.log10().ceil() as i32;
    let rounded = |digits: i32| {
        let step = 10f64.powi(digits);
        ((middle / step).round() * step) as f32 + 0.0
    };
    // The middle half keeps a threshold from hugging one side.
    (coarsest - 2..=coarsest).rev().map(rounded).find(|&value| {
        low < value && value < high && (f64::from(value) - middle).abs() <= width / 4.0
    })
}

/// Flipping a negative float's other bits orders floats as integers, which sort faster. Flipping
/// again gives the float back.
fn flip(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

fn sort_key(value: f32) -> Option<i32> {
    value.is_finite().then(|| flip((value.clamp(-LARGEST, LARGEST) + 0.0).to_bits() as i32))
}

impl Distribution {
    /// The distribution of each field over the real rows, without its special codes.
    pub fn of_fields(sample: &Sample) -> Vec<Self> {
        let sample = sample.real().thinned(ENOUGH_ROWS);
        let weights = sample.raw_weights();
        let groups = sample.groups();
        let of_field = |field: usize| Self {
            imputation: sample.fields()[field].imputation,
            ..Self::new(sample.amounts(field), weights.as_deref(), groups.as_deref())
        };
        (0..sample.fields().len()).into_par_iter().map(of_field).collect()
    }

    /// `weights` and `groups` go with `values`, row by row.
    pub fn new(
        values: impl Iterator<Item = f32>,
        weights: Option<&[f32]>,
        groups: Option<&[u32]>,
    ) -> Self {
        if weights.is_none() && groups.is_none() {
            // Which row had a value does not matter here, and bare keys sort twice as fast.
            let mut keys: Vec<i32> = values.filter_map(sort_key).collect();
            keys.sort_unstable();
            return Self::of_sorted(keys.into_iter().map(|key| (key, 1.0)), None);
        }
        let keyed = |(value, row): (f32, u32)| Some((sort_key(value)?, row));
        let mut rows: Vec<(i32, u32)> = values.zip(0..).filter_map(keyed).collect();
        rows.sort_unstable_by_key(|row| row.0);
        let customers =
            groups.map(|groups| rows.iter().map(|row| groups[row.1 as usize]).collect());
        let weight = |row: u32| weights.map_or(1.0, |weights| weights[row as usize]);
        Self::of_sorted(rows.into_iter().map(|(key, row)| (key, weight(row))), customers)
    }

    fn of_sorted(rows: impl Iterator<Item = (i32, f32)>, customers: Option<Vec<u32>>) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        for ((key, weight), end) in rows.zip(1..) {
            let value = f32::from_bits(flip(key) as u32);
            match runs.last_mut() {
                Some(run) if run.value == value => {
                    run.end = end;
                    run.weight += f64::from(weight);
                }
                _ => runs.push(Run { value, end, weight: weight.into() }),
            }
        }
        let total_weight = runs.iter().map(|run| run.weight).sum();
        Self { runs, total_weight, customers, imputation: None }
    }

    fn row_count(&self) -> u32 {
        self.runs.last().map_or(0, |run| run.end)
    }

    /// The customers of some rows, which are numbered in the order of their values.
    fn customers(&self, rows: Range<u32>) -> impl DoubleEndedIterator<Item = u32> {
        rows.map(|row| self.customers.as_ref().map_or(row, |customers| customers[row as usize]))
    }

    /// How many customers there are, counting no further than `most`.
    fn customer_count(&self, most: usize) -> usize {
        first_appearances(self.customers(0..self.row_count())).take(most).count()
    }

    /// The first row from `start` on by which `count` customers have appeared.
    fn row_reaching(&self, count: usize, start: u32) -> Option<u32> {
        let place = first_appearances(self.customers(start..self.row_count())).nth(count - 1)?;
        Some(start + place as u32)
    }

    /// The same, going down from the highest value.
    fn row_reaching_from_top(&self, count: usize) -> Option<u32> {
        let place = first_appearances(self.customers(0..self.row_count()).rev()).nth(count - 1)?;
        Some(self.row_count() - 1 - place as u32)
    }

    /// Whether enough customers have a run's value for it to be stored.
    fn is_shared(&self, run: usize) -> bool {
        let start = run.checked_sub(1).map_or(0, |before| self.runs[before].end);
        are_enough(self.customers(start..self.runs[run].end))
    }

    fn run_of_row(&self, row: u32) -> usize {
        self.runs.partition_point(|run| run.end <= row)
    }

    /// The first and the last run that are not among a few customers' extremes.
    fn inner_runs(&self) -> (usize, usize) {
        let margin = self.customer_count(10 * (MIN_CUSTOMERS - 1)) / 10;
        let first = self.row_reaching(margin + 1, 0).unwrap_or(0);
        let last = self.row_reaching_from_top(margin + 1).unwrap_or(0);
        (self.run_of_row(first), self.run_of_row(last))
    }

    /// The run below which this share of the weight lies, or the nearest inner one.
    fn quantile_run(&self, share: f64) -> usize {
        let mut passed = 0.0;
        let mut quantile = 0;
        for run in &self.runs {
            passed += run.weight;
            if passed > share * self.total_weight {
                break;
            }
            quantile += 1;
        }
        let (first, last) = self.inner_runs();
        quantile.min(last).max(first)
    }

    /// A number at a run that gives away no one's value: the value itself if enough customers share
    /// it, or else a round number beside it, on the side of the median.
    fn stand_in(&self, run: usize, median: usize) -> f32 {
        let value = self.runs[run].value;
        let has_next = run + 1 < self.runs.len();
        let lower = if run <= median && has_next { run } else { run.saturating_sub(1) };
        match self.runs.get(lower..lower + 2) {
            _ if self.is_shared(run) => value,
            Some(pair) => round_between(pair[0].value, pair[1].value).unwrap_or(value),
            None => 0.0,
        }
    }

    /// About the median, unless missing values are replaced by the mean.
    pub fn typical(&self) -> f32 {
        if let Some(Imputation::Mean(mean)) = self.imputation {
            return mean;
        }
        let median = self.quantile_run(0.5);
        if self.runs.is_empty() { 0.0 } else { self.stand_in(median, median) }
    }

    /// Each distinct value, ascending.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        self.runs.iter().map(|run| run.value)
    }

    pub fn has_negatives(&self) -> bool {
        self.runs.first().is_some_and(|run| run.value < 0.0)
    }

    /// The value with the most weight.
    pub fn mode(&self) -> f32 {
        self.runs.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)).map_or(0.0, |run| run.value)
    }

    fn run_of_value(&self, value: f32) -> Option<usize> {
        self.runs.binary_search_by(|run| run.value.total_cmp(&value)).ok()
    }

    /// The share of the weight that has this value.
    pub fn share(&self, value: f32) -> f32 {
        self.run_of_value(value)
            .map_or(0.0, |run| (self.runs[run].weight / self.total_weight) as f32)
    }

    /// Whether enough customers have this value for it to be stored or shown.
    pub fn is_common(&self, value: f32) -> bool {
        self.run_of_value(value).is_some_and(|run| self.is_shared(run))
    }

    /// Up to `segments + 1` ascending quantiles. The ends lie a few customers inside the extremes. A
    /// single segment gets another at either end for any values that lie far beyond the rest.
    pub fn knots(&self, segments: usize) -> Vec<f32> {
        if self.runs.is_empty() {
            return vec![0.0];
        }
        let (first, last) = self.inner_runs();
        let mut runs = vec![first];
        runs.extend(self.runs_between_segments(first, last, segments));
        if segments == 1 {
            let ends = self.ends_without_far_values();
            runs.extend(ends.into_iter().flatten().map(|run| run.min(last).max(first)));
        }
        runs.push(last);
        let median = self.quantile_run(0.5);
        let mut knots: Vec<f32> = runs.into_iter().map(|run| self.stand_in(run, median)).collect();
        knots.dedup_by(|next, kept| *next - *kept < 1.0 / LARGEST);
        knots
    }

    /// A value that would fill a segment by itself counts as filling just one.
    fn runs_between_segments(&self, first: usize, last: usize, segments: usize) -> Vec<usize> {
        let cap = self.total_weight / segments as f64;
        let weight = |run: usize| cap.min(self.runs[run].weight);
        let step = (first..=last).map(weight).sum::<f64>() / segments as f64;
        let has_few_values = last.saturating_sub(first) <= segments;
        let mut runs = Vec::new();
        let mut passed = 0.0;
        for run in first..last {
            let segment = (passed / step) as usize;
            passed += weight(run);
            let ends_segment = (passed / step) as usize > segment && segment + 1 < segments;
            if has_few_values || ends_segment {
                runs.push(run);
            }
        }
        runs
    }

    /// The first and the last run that are not far out. A code such as 999999999 would otherwise
    /// squeeze every real value into one point.
    fn ends_without_far_values(&self) -> Option<[usize; 2]> {
        let [lower, upper] = [0.25, 0.75].map(|share| self.runs[self.quantile_run(share)].value);
        let reach = FAR * (upper - lower);
        let first = self.runs.partition_point(|run| run.value < lower - reach);
        let last = self.runs.partition_point(|run| run.value <= upper + reach) - 1;
        (lower < upper).then_some([first, last])
    }

    /// The middle distinct value of each bin that `thresholds` make. These are never stored.
    pub fn centres(&self, thresholds: &[f32]) -> Vec<f32> {
        let mut centres = Vec::new();
        let mut start = 0;
        for &threshold in thresholds.iter().chain(&[f32::INFINITY]) {
            let end = self.runs.partition_point(|run| run.value <= threshold);
            let inside = &self.runs[start..end];
            centres.push(inside.get(inside.len() / 2).map_or(0.0, |run| run.value));
            start = end;
        }
        centres
    }

    /// Ascending thresholds that cut the rows into at most `bins` bins of about equal weight.
    pub fn thresholds(&self, bins: usize) -> Vec<f32> {
        let mean_weight = self.total_weight / f64::from(self.row_count());
        let mut bin_weight = if self.runs.len() <= bins { 0.0 } else { self.weight_per_bin(bins) };
        loop {
            let thresholds = self.thresholds_every(bin_weight);
            if thresholds.len() < bins {
                return thresholds;
            }
            bin_weight = bin_weight * 1.1 + 0.1 * mean_weight;
        }
    }

    /// The weight of each bin, when a value that fills a bin by itself counts as just one.
    fn weight_per_bin(&self, bins: usize) -> f64 {
        let capped = |cap: f64| self.runs.iter().map(|run| cap.min(run.weight)).sum::<f64>();
        (0..8).fold(self.total_weight / bins as f64, |cap, _| capped(cap) / bins as f64)
    }

    /// Ends a bin once it has `bin_weight` and enough customers, if enough others lie above it.
    fn thresholds_every(&self, bin_weight: f64) -> Vec<f32> {
        // A tiny table would otherwise have no threshold at all.
        let least = (self.customer_count(4 * MIN_CUSTOMERS) / 4).max(1);
        let latest_end = self.row_reaching_from_top(least).unwrap_or(0);
        let mut needed_row = self.row_reaching(least, 0);
        let mut thresholds = Vec::new();
        let mut inside = 0.0;
        for (index, pair) in self.runs.windows(2).enumerate() {
            let [run, next] = [&pair[0], &pair[1]];
            inside += run.weight;
            let is_full = inside >= bin_weight || next.weight >= bin_weight;
            let has_customers =
                needed_row.is_some_and(|row| row < run.end) && run.end <= latest_end;
            if !(is_full && has_customers) {
                continue;
            }
            let shared_value = || self.is_shared(index).then_some(run.value);
            if let Some(threshold) = round_between(run.value, next.value).or_else(shared_value) {
                thresholds.push(threshold);
                inside = 0.0;
                needed_row = self.row_reaching(least, run.end);
            }
        }
        thresholds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_numbers_lie_strictly_between() {
        assert_eq!(round_between(3.0, 4.0), Some(3.5));
        assert_eq!(round_between(51_237.0, 52_911.0), Some(52_000.0));
        assert_eq!(round_between(-0.31, 0.27), Some(0.0));
        assert_eq!(round_between(16_777_216.0, 16_777_218.0), None);
    }

    #[test]
    fn nothing_stored_is_one_customers_value_however_many_rows_each_has() {
        let values: Vec<f32> = (0..500).map(|row| 1_000.37 + 7.13 * (row * row) as f32).collect();
        for rows_each in [1, 12] {
            let groups: Vec<u32> = (0..500 * rows_each).map(|row| row % 500).collect();
            let rows = groups.iter().map(|&customer| values[customer as usize]);
            let distribution = Distribution::new(rows, None, (rows_each > 1).then_some(&groups));
            let knots = distribution.knots(8);
            let thresholds = distribution.thresholds(64);
            assert_eq!(knots.len(), 9);
            assert!((55..64).contains(&thresholds.len()));
            assert_eq!(distribution.thresholds(255).len(), 99);
            for stored in knots.iter().chain(&thresholds).chain(&[distribution.typical()]) {
                assert!(!values.contains(stored), "{stored}");
                assert!(values[4] < *stored && *stored < values[495], "{stored}");
            }
        }
    }

    #[test]
    fn quantiles_follow_the_weights_but_never_reach_a_heavy_extreme() {
        let values = || (0..1_000).map(|row| row as f32);
        let weights: Vec<f32> =
            values().map(|value| if value < 900.0 { 1.0 } else { 500.0 }).collect();
        // Half of 50,900 is 900 and then 49.1 heavy rows.
        assert_eq!(Distribution::new(values(), Some(&weights), None).typical(), 949.5);
        let weights: Vec<f32> =
            values().map(|value| if value < 999.0 { 1.0 } else { 1e6 }).collect();
        assert_eq!(Distribution::new(values(), Some(&weights), None).typical(), 995.5);
    }

    #[test]
    fn a_repeated_value_does_not_use_up_the_bins() {
        let values = (0..10_000).map(|row| (row - 9_000).max(0) as f32);
        let distribution = Distribution::new(values, None, None);
        assert!(distribution.thresholds(16).len() >= 13);
        assert!(distribution.knots(8).len() >= 5);
    }
}
