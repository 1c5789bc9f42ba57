//! How far new rows have moved from a model's training rows.

use crate::error::{Error, Result};
use crate::numeric::Targets;
use crate::numeric::significance::{FALSE_ALARMS, chi_squared_tail, deviance};
use scorelet_runtime::{Histogram, Model, drift_score};
use serde::Serialize;

/// The customary limits of a stable index and of a moderate one.
const STABLE_BELOW: f64 = 0.1;
const MOVED_BELOW: f64 = 0.25;
/// The test needs about this many rows for each bin.
const LEAST_ROWS_PER_BIN: f64 = 5.0;
/// A file that does not say how many customers it was trained on is taken to have had this many.
const ASSUMED_CUSTOMERS: usize = u16::MAX as usize;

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
    /// `stable` under 0.1, `moved` under 0.25 and else `shifted`, or `too few rows` where there
    /// are under five for each bin, or chance could have given so high an index.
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
    if bin > histogram.edges.len() {
        return "gaps".into();
    } else if histogram.is_category {
        let name = |index: f32| category(index as usize).unwrap_or("unknown");
        return edge(bin).map_or("any other", name).into();
    }
    // A special code's bin starts at the float just below it. Infinity's may lack an edge.
    let low = bin.checked_sub(1).and_then(edge).unwrap_or(f32::NEG_INFINITY);
    let high = edge(bin).unwrap_or(f32::INFINITY);
    if high <= low.next_up() {
        return format!("exactly {high}");
    }
    // An edge may lie just below the round number that it stands for.
    let worded = |edge: f32, as_it_is: &str, as_the_next: &str| {
        let [own, next] = [edge, edge.next_up() + 0.0].map(|number| number.to_string());
        if next.len() < own.len() {
            format!("{as_the_next} {next}")
        } else {
            format!("{as_it_is} {own}")
        }
    };
    let start = low.is_finite().then(|| worded(low, "over", "at least"));
    let end = (high < f32::MAX).then(|| worded(high, "up to", "under"));
    let ends: Vec<String> = start.into_iter().chain(end).collect();
    if ends.is_empty() { "any value".into() } else { ends.join(", ") }
}

/// How many independent rows lie behind the shares, and how many histograms are judged together.
#[derive(Clone, Copy)]
struct Evidence {
    training_rows: f64,
    rows: f64,
    histograms: usize,
}

/// An index counts only if a likelihood-ratio test finds that the two samples differ. Training's
/// shares are a sample too, and all the histograms share the false alarms.
fn verdict(psi: f64, bins: &[Bin], evidence: Evidence) -> &'static str {
    let Evidence { training_rows, rows, histograms } = evidence;
    let statistic = |bin: &Bin| {
        let pooled = (training_rows * bin.training + rows * bin.now) / (training_rows + rows);
        training_rows * deviance(bin.training, pooled) + rows * deviance(bin.now, pooled)
    };
    let freedom = bins.len().saturating_sub(1);
    let p_value = chi_squared_tail(bins.iter().map(statistic).sum(), freedom);
    match psi {
        _ if rows < LEAST_ROWS_PER_BIN * freedom.max(1) as f64 => "too few rows",
        ..STABLE_BELOW => "stable",
        _ if p_value * histograms as f64 >= FALSE_ALARMS => "too few rows",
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
    /// How many independent rows of equal weight those are worth.
    effective_rows: f64,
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
            effective_rows: 0.0,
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
        self.effective_rows += rows as f64;
    }

    /// Adds scored rows, each to the bins that a device would. Without `targets`, each counts once
    /// and is a different customer.
    pub fn add_rows(&mut self, rows: &[f32], probabilities: &[f32], targets: Option<&Targets>) {
        let width = self.model.field_count();
        let classes = self.model.class_count();
        let positive = self.model.about().positive.unwrap_or(1) as usize;
        let count = rows.len() / width;
        let weight = |row: usize| targets.map_or(1.0, |targets| targets.weight(row));
        for (index, (weights, histogram)) in
            self.weights.iter_mut().zip(self.model.histograms()).enumerate()
        {
            for row in 0..count {
                let value = if index < width {
                    rows[row * width + index]
                } else {
                    drift_score(&probabilities[row * classes..][..classes], positive)
                };
                weights[histogram.bin(value)] += weight(row);
            }
        }
        self.rows += count as u64;
        self.effective_rows += targets.map_or(count as f64, Targets::effective_customers);
    }

    /// Lowers the evidence of rows that were added as different customers, given how many of them
    /// each customer really has (Kish).
    pub fn allow_for_customers(&mut self, rows_each: impl Iterator<Item = u32>) {
        let pairs: f64 = rows_each.map(f64::from).map(|rows| rows * (rows - 1.0)).sum();
        self.effective_rows /= 1.0 + pairs / self.effective_rows.max(1.0);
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
        let evidence = Evidence {
            training_rows: model.profiled_customers().unwrap_or(ASSUMED_CUSTOMERS) as f64,
            rows: self.effective_rows,
            histograms: self.weights.len(),
        };
        Movement { name, psi, verdict: verdict(psi, &bins, evidence), bins }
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
