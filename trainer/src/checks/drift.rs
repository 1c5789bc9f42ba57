//! How far new rows have moved from a model's training rows.

use crate::error::{Error, Result};
use scorelet_runtime::{Histogram, Model, drift_score};
use serde::Serialize;

/// The customary limits of a stable index and of a moderate one.
const STABLE_BELOW: f64 = 0.1;
const MOVED_BELOW: f64 = 0.25;
/// An empty bin adds far more to the index than chance explains, so each should expect this many rows.
const LEAST_ROWS_PER_BIN: f64 = 5.0;

/// What moved, most first.
#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    /// How many rows were counted.
    pub rows: u64,
    /// The positive class's probability, or with more classes the predicted one.
    pub score: Movement,
    /// Each field.
    pub fields: Vec<Movement>,
}

/// How one field or the score moved.
#[derive(Clone, Debug, Serialize)]
pub struct Movement {
    /// The field's name.
    pub name: String,
    /// Its population stability index.
    pub psi: f64,
    /// `stable` under 0.1, `moved` under 0.25 and else `shifted`, or `too few rows` where chance
    /// could have given so high an index.
    pub verdict: &'static str,
    /// The bins that hold any rows.
    pub bins: Vec<Bin>,
}

/// One bin's share of the rows.
#[derive(Clone, Debug, Serialize)]
pub struct Bin {
    /// The values in it.
    pub values: String,
    /// In training.
    pub training: f64,
    /// Now.
    pub now: f64,
}

/// The values of one bin, in words. `category` names a category field's indices.
fn bin_name<'a>(
    histogram: &Histogram,
    bin: usize,
    category: impl Fn(usize) -> Option<&'a str>,
) -> String {
    let edge = |index: usize| histogram.edges.get(index).map(|edge| edge.get());
    match (bin.checked_sub(1).and_then(edge), edge(bin)) {
        _ if bin > histogram.edges.len() => "gaps".into(),
        (_, index) if histogram.is_category => {
            index.and_then(|index| category(index as usize)).unwrap_or("any other").into()
        }
        (None, None) => "any value".into(),
        (None, Some(high)) => format!("up to {high}"),
        (Some(low), Some(high)) => format!("over {low}, up to {high}"),
        (Some(low), None) => format!("over {low}"),
    }
}

/// By chance, the number of rows times the index is about chi-squared, with a degree of freedom
/// fewer than there are bins.
fn verdict(psi: f64, bins: usize, rows: f64) -> &'static str {
    let freedom = bins as f64 - 1.0;
    let is_within_chance = rows * psi < freedom + 4.0 * (2.0 * freedom).sqrt();
    match psi {
        ..STABLE_BELOW => "stable",
        _ if rows < LEAST_ROWS_PER_BIN * freedom || is_within_chance => "too few rows",
        ..MOVED_BELOW => "moved",
        _ => "shifted",
    }
}

impl Movement {
    /// The bin whose share changed most.
    pub fn largest_change(&self) -> Option<&Bin> {
        let change = |bin: &Bin| (bin.now - bin.training).abs();
        self.bins.iter().max_by(|a, b| change(a).total_cmp(&change(b)))
    }

    /// Whether it has moved by more than chance.
    pub fn has_moved(&self) -> bool {
        matches!(self.verdict, "moved" | "shifted")
    }
}

/// The weight of new rows in each bin of each of a model's histograms.
pub(crate) struct BinWeights<'a> {
    model: Model<'a>,
    /// Each field's bins, and last the score's.
    weights: Vec<Vec<f64>>,
    rows: u64,
    squared_weights: f64,
}

impl<'a> BinWeights<'a> {
    /// Starts at zero, if the model holds a profile of its training rows.
    pub fn new(model: &Model<'a>) -> Option<Self> {
        let weights: Vec<_> =
            model.histograms().map(|histogram| vec![0.0; histogram.edges.len() + 2]).collect();
        (!weights.is_empty()).then_some(Self {
            model: *model,
            weights,
            rows: 0,
            squared_weights: 0.0,
        })
    }

    /// Adds the counts in a drift buffer that the runtime has checked.
    pub fn add_buffer(&mut self, buffer: &[u8]) {
        let mut rows = 0;
        for (weights, histogram) in self.weights.iter_mut().zip(self.model.histograms()) {
            rows = histogram.counts(buffer).map(u64::from).sum();
            weights
                .iter_mut()
                .zip(histogram.counts(buffer))
                .for_each(|(sum, count)| *sum += f64::from(count));
        }
        self.rows += rows;
        self.squared_weights += rows as f64;
    }

    /// Adds scored rows, each to the bins that a device would. Without weights, each counts once.
    pub fn add_rows(&mut self, rows: &[f32], probabilities: &[f32], row_weights: Option<&[f32]>) {
        let width = self.model.field_count();
        let classes = self.model.class_count();
        let positive = self.model.about().positive.unwrap_or(1) as usize;
        let count = rows.len() / width;
        let weight = |row: usize| row_weights.map_or(1.0, |weights| f64::from(weights[row]));
        for (index, (weights, histogram)) in
            self.weights.iter_mut().zip(self.model.histograms()).enumerate()
        {
            for row in 0..count {
                let value = if index < width {
                    rows[row * width + index]
                } else {
                    drift_score(&probabilities[row * classes..][..classes], positive)
                };
                let edges = histogram.edges.iter().map(|edge| edge.get());
                weights[Histogram::bin_of(edges, histogram.is_category, value)] += weight(row);
            }
        }
        self.rows += count as u64;
        self.squared_weights += (0..count).map(|row| weight(row).powi(2)).sum::<f64>();
    }

    fn movement(&self, index: usize, histogram: &Histogram) -> Movement {
        let model = &self.model;
        let field = model.field(index);
        let category =
            |own: usize| field.map_or_else(|| model.class(own), |field| field.category(own));
        let total: f64 = self.weights[index].iter().sum();
        let shares = || self.weights[index].iter().map(|weight| weight / total);
        let mut bins = Vec::new();
        for (bin, (training, now)) in histogram.expected().map(f64::from).zip(shares()).enumerate()
        {
            if training + now > 0.0 {
                bins.push(Bin { values: bin_name(histogram, bin, category), training, now });
            }
        }
        let psi = f64::from(histogram.psi(self.weights[index].iter().map(|&weight| weight as f32)));
        let name = field.map_or_else(|| self.score_name(), |field| field.name().into());
        Movement {
            name,
            psi,
            verdict: verdict(psi, bins.len(), total * total / self.squared_weights),
            bins,
        }
    }

    fn score_name(&self) -> String {
        match self.model.class(self.model.about().positive.unwrap_or(1) as usize) {
            Some(label) if self.model.class_count() == 2 => format!("p_{label}"),
            _ => "prediction".into(),
        }
    }

    pub fn finish(&self) -> Result<Drift> {
        if self.rows == 0 {
            return Err(Error::data("no rows were counted, so there is no drift to measure"));
        }
        let histograms = self.model.histograms().enumerate();
        let mut fields: Vec<Movement> =
            histograms.map(|(index, histogram)| self.movement(index, &histogram)).collect();
        let score = fields.pop().expect("the score has a histogram");
        fields.sort_by(|a, b| b.psi.total_cmp(&a.psi));
        Ok(Drift { rows: self.rows, score, fields })
    }
}
