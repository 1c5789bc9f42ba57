//! A field's values in order, and the round numbers between them that a model may store.

use crate::sample::Sample;
use crate::schema::{Fill, MIN_ROWS};
use rayon::prelude::*;

/// Quantiles of this many rows are as good as those of more.
const ENOUGH_ROWS: usize = 200_000;
/// Values are clamped to this, so that their differences and slopes stay finite.
const LARGEST: f32 = 1e30;
/// Values lie far beyond the rest at this many interquartile ranges from the middle half.
const FAR: f32 = 200.0;

/// Each distinct value, ascending, with its number of rows. Gaps and infinities are left out.
pub(crate) struct Distribution {
    runs: Vec<(f32, usize)>,
    rows: usize,
    fill: Fill,
}

/// A number with few digits strictly between two others, if an `f32` lies there.
fn round_between(low: f32, high: f32) -> Option<f32> {
    let (middle, width) = (f64::from(low).midpoint(high.into()), f64::from(high) - f64::from(low));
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

impl Distribution {
    /// The distribution of each field.
    pub fn of_fields(sample: &Sample) -> Vec<Self> {
        let sample = sample.originals().thinned(ENOUGH_ROWS);
        let field = |field: usize| Self {
            fill: sample.data.fields[field].fill,
            ..Self::new(sample.rows.iter().map(|&row| sample.row(row)[field]))
        };
        (0..sample.data.fields.len()).into_par_iter().map(field).collect()
    }

    pub fn new(values: impl Iterator<Item = f32>) -> Self {
        // Flipping a negative float's other bits orders floats as integers, which sort faster.
        let flip = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
        let present = values.filter(|value| value.is_finite());
        let mut keys: Vec<i32> = present
            .map(|value| flip((value.clamp(-LARGEST, LARGEST) + 0.0).to_bits() as i32))
            .collect();
        keys.sort_unstable();
        let runs = keys
            .chunk_by(i32::eq)
            .map(|run| (f32::from_bits(flip(run[0]) as u32), run.len()))
            .collect();
        Self { runs, rows: keys.len(), fill: Fill::Learned }
    }

    /// The run that holds the row with this rank.
    fn run_at(&self, rank: usize) -> usize {
        let mut passed = 0;
        self.runs
            .iter()
            .take_while(|run| {
                passed += run.1;
                passed <= rank
            })
            .count()
    }

    /// A number at a run that gives away no one's value: the value itself if many rows share it,
    /// or else a round number beside it, on the side of the median.
    fn stand_in(&self, run: usize, median: usize) -> f32 {
        let (value, rows) = self.runs[run];
        let inwards =
            if run <= median && run + 1 < self.runs.len() { run } else { run.saturating_sub(1) };
        match self.runs.get(inwards..inwards + 2) {
            _ if rows >= MIN_ROWS => value,
            Some(pair) => round_between(pair[0].0, pair[1].0).unwrap_or(value),
            None => 0.0,
        }
    }

    /// About the median, unless the field is filled with its mean.
    pub fn typical(&self) -> f32 {
        if let Fill::Mean(mean) = self.fill {
            return mean;
        }
        let median = self.run_at(self.rows / 2);
        if self.runs.is_empty() { 0.0 } else { self.stand_in(median, median) }
    }

    pub fn has_negatives(&self) -> bool {
        self.runs.first().is_some_and(|run| run.0 < 0.0)
    }

    /// The most frequent value.
    pub fn mode(&self) -> f32 {
        self.runs.iter().max_by_key(|run| run.1).map_or(0.0, |run| run.0)
    }

    /// The share of rows that have this value, and their number.
    pub fn frequency(&self, value: f32) -> (f32, usize) {
        let rows = self
            .runs
            .binary_search_by(|run| run.0.total_cmp(&value))
            .map_or(0, |run| self.runs[run].1);
        (rows as f32 / self.rows.max(1) as f32, rows)
    }

    /// The rows per part when a value that fills a part by itself counts as just one.
    fn rows_per_part(&self, parts: usize) -> f64 {
        let capped = |cap: f64| {
            self.runs.iter().map(|run| cap.min(run.1 as f64)).sum::<f64>() / parts as f64
        };
        (0..8).fold(self.rows as f64 / parts as f64, |cap, _| capped(cap))
    }

    /// Up to `segments + 1` ascending quantiles. The ends lie a few rows inside the extremes. A single
    /// segment gets another at either end for any values that lie far beyond the rest.
    pub fn knots(&self, segments: usize) -> Vec<f32> {
        if self.runs.is_empty() {
            return vec![0.0];
        }
        let margin = (MIN_ROWS - 1).min(self.rows / 10);
        let ranks =
            [margin, self.rows / 4, self.rows / 2, self.rows * 3 / 4, self.rows - 1 - margin];
        let [first, lower, median, upper, last] = ranks.map(|rank| self.run_at(rank));
        let cap = self.rows as f64 / segments as f64;
        let weight = |run: usize| cap.min(self.runs[run].1 as f64);
        let step = (first..=last).map(weight).sum::<f64>() / segments as f64;
        let (mut runs, mut passed) = (vec![first], 0.0);
        for run in first..last {
            let parts = (passed / step) as usize;
            passed += weight(run);
            if last - first <= segments
                || ((passed / step) as usize > parts && parts + 1 < segments)
            {
                runs.push(run);
            }
        }
        if segments == 1 && lower < upper {
            // A code such as 999999999 would squeeze every real value into one point.
            let reach = FAR * (self.runs[upper].0 - self.runs[lower].0);
            runs.push(
                first.max(self.runs.partition_point(|run| run.0 < self.runs[lower].0 - reach)),
            );
            runs.push(
                last.min(self.runs.partition_point(|run| run.0 <= self.runs[upper].0 + reach) - 1),
            );
        }
        runs.push(last);
        let mut knots: Vec<f32> = runs.into_iter().map(|run| self.stand_in(run, median)).collect();
        knots.dedup_by(|next, kept| *next - *kept < 1.0 / LARGEST);
        knots
    }

    /// The middle distinct value of each bin that `thresholds` make. These are never stored.
    pub fn centres(&self, thresholds: &[f32]) -> Vec<f32> {
        let mut rest = &self.runs[..];
        let centre = |&threshold: &f32| {
            let inside = rest
                .split_off(..rest.partition_point(|run| run.0 <= threshold))
                .unwrap_or_default();
            inside.get(inside.len() / 2).map_or(0.0, |run| run.0)
        };
        thresholds.iter().chain(&[f32::INFINITY]).map(centre).collect()
    }

    /// Ascending thresholds that cut the rows into at most `bins` bins of about equal size.
    pub fn thresholds(&self, bins: usize) -> Vec<f32> {
        let least = MIN_ROWS.min(self.rows / 4).max(1);
        let mut target = if self.runs.len() <= bins { 0.0 } else { self.rows_per_part(bins) };
        loop {
            let (mut thresholds, mut inside, mut passed) = (Vec::new(), 0, 0);
            for pair in self.runs.windows(2) {
                (inside, passed) = (inside + pair[0].1, passed + pair[0].1);
                let full = inside as f64 >= target || pair[1].1 as f64 >= target;
                if full && inside >= least && self.rows - passed >= least {
                    let shared = (pair[0].1 >= MIN_ROWS).then_some(pair[0].0);
                    if let Some(threshold) = round_between(pair[0].0, pair[1].0).or(shared) {
                        thresholds.push(threshold);
                        inside = 0;
                    }
                }
            }
            if thresholds.len() < bins {
                return thresholds;
            }
            target = target * 1.1 + 0.1;
        }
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
    fn nothing_stored_is_one_rows_value() {
        let values: Vec<f32> = (0..500).map(|row| 1_000.37 + 7.13 * (row * row) as f32).collect();
        let distribution = Distribution::new(values.iter().copied());
        let (knots, thresholds) = (distribution.knots(8), distribution.thresholds(64));
        assert_eq!(knots.len(), 9);
        assert!((55..64).contains(&thresholds.len()));
        for stored in knots.iter().chain(&thresholds).chain(&[distribution.typical()]) {
            assert!(
                !values.contains(stored) && values[4] < *stored && *stored < values[495],
                "{stored}"
            );
        }
    }

    #[test]
    fn a_repeated_value_does_not_use_up_the_bins() {
        let distribution = Distribution::new((0..10_000).map(|row| (row - 9_000).max(0) as f32));
        assert!(distribution.thresholds(16).len() >= 13);
        assert!(distribution.knots(8).len() >= 5);
    }
}
