//! How far new rows have moved from a model's training rows.

use crate::error::{Error, Result};
use crate::evaluate::score;
use crate::workflow::reading::{Input, Wanted, no_profile, read_batches};
use scorelet_data::Source;
use scorelet_formats::decisions::DRIFT_MAGIC;
use scorelet_runtime::{Histogram, Model, ScoreError};
use serde::Serialize;
use std::ops::ControlFlow;

/// The customary limits of a stable index and of a moderate one.
const LIMITS: [f64; 2] = [0.1, 0.25];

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

    fn new<'a>(
        name: String,
        histogram: &Histogram,
        counts: &[u64],
        category: impl Fn(usize) -> Option<&'a str>,
    ) -> Self {
        let edges: Vec<f32> = histogram.edges.iter().map(|edge| edge.get()).collect();
        let values = |bin: usize| match (edges.get(bin.wrapping_sub(1)), edges.get(bin)) {
            _ if bin > edges.len() => "gaps".into(),
            (_, index) if histogram.is_category => {
                index.and_then(|&index| category(index as usize)).unwrap_or("any other").into()
            }
            (None, None) => "any value".into(),
            (None, Some(high)) => format!("up to {high}"),
            (Some(low), Some(high)) => format!("over {low}, up to {high}"),
            (Some(low), None) => format!("over {low}"),
        };
        let rows = counts.iter().sum::<u64>() as f64;
        let bin = |(bin, (training, &count)): (usize, (f32, &u64))| Bin {
            values: values(bin),
            training: training.into(),
            now: count as f64 / rows,
        };
        let bins: Vec<Bin> = histogram
            .expected()
            .zip(counts)
            .enumerate()
            .map(bin)
            .filter(|bin| bin.training + bin.now > 0.0)
            .collect();
        let psi = f64::from(histogram.psi(counts.iter().map(|&count| count as f32)));
        // By chance, rows × PSI is about chi-squared. An empty bin adds far more, so each should expect 5 rows.
        let freedom = bins.len() as f64 - 1.0;
        let verdict = match psi {
            _ if psi < LIMITS[0] => "stable",
            _ if rows < 5.0 * freedom || rows * psi < freedom + 4.0 * (2.0 * freedom).sqrt() => {
                "too few rows"
            }
            _ if psi < LIMITS[1] => "moved",
            _ => "shifted",
        };
        Self { name, psi, verdict, bins }
    }
}

/// Adds up tables and devices' buffers for one model.
pub struct DriftCounter<'a> {
    model: Model<'a>,
    counts: Vec<Vec<u64>>,
}

impl<'a> DriftCounter<'a> {
    /// How a device's buffer starts.
    pub const MAGIC: [u8; 4] = DRIFT_MAGIC;

    /// Starts at zero.
    ///
    /// # Errors
    /// If the model holds no profile of training rows.
    pub fn new(model: &Model<'a>) -> Result<Self> {
        let counts: Vec<_> =
            model.histograms().map(|histogram| vec![0; histogram.edges.len() + 2]).collect();
        if counts.is_empty() { Err(no_profile(model)) } else { Ok(Self { model: *model, counts }) }
    }

    /// Adds what a device counted.
    ///
    /// # Errors
    /// If the buffer is another model's or has the wrong length.
    pub fn add_buffer(&mut self, buffer: &[u8]) -> Result<()> {
        self.model.check_drift(buffer).map_err(|error| match error {
            ScoreError::Length => Error::data(format!(
                "it has {} bytes, and this model's drift buffer has {}",
                buffer.len(),
                self.model.drift_bytes()
            )),
            error => error.into(),
        })?;
        for (sums, histogram) in self.counts.iter_mut().zip(self.model.histograms()) {
            sums.iter_mut()
                .zip(histogram.counts(buffer))
                .for_each(|(sum, count)| *sum += u64::from(count));
        }
        Ok(())
    }

    pub(crate) fn add_scored(&mut self, rows: &[f32], probabilities: &[f32]) -> Result<()> {
        let mut buffer = vec![0; self.model.drift_bytes()];
        self.model.count_drift(rows, probabilities, &mut buffer)?;
        self.add_buffer(&buffer)
    }

    /// Scores and adds a table's rows, just as a device would.
    ///
    /// # Errors
    /// If the table cannot be read or lacks a field, or a row is faulty.
    pub fn add_table(&mut self, source: &Source) -> Result<()> {
        let model = self.model;
        read_batches(&Input::Table(source.clone()), &Wanted::inputs_of(&model), |rows| {
            self.add_scored(&rows.values, &score(&model, &rows.values)?)?;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(())
    }

    /// What has moved.
    ///
    /// # Errors
    /// If no row was counted.
    pub fn finish(self) -> Result<Drift> {
        let (model, rows) = (self.model, self.counts[0].iter().sum());
        if rows == 0 {
            return Err(Error::data("no rows were counted, so there is no drift to measure"));
        }
        let movement = |(index, (histogram, counts)): (usize, (Histogram, &Vec<u64>))| match model
            .field(index)
        {
            Some(field) => Movement::new(field.name().into(), &histogram, counts, |index| {
                field.category(index)
            }),
            None => {
                let positive = model
                    .class(model.about().positive.unwrap_or(1) as usize)
                    .filter(|_| model.class_count() == 2);
                Movement::new(
                    positive.map_or("prediction".into(), |label| format!("p_{label}")),
                    &histogram,
                    counts,
                    |index| model.class(index),
                )
            }
        };
        let mut fields: Vec<Movement> =
            model.histograms().zip(&self.counts).enumerate().map(movement).collect();
        let score = fields.pop().expect("the score has a histogram");
        fields.sort_by(|a, b| b.psi.total_cmp(&a.psi));
        Ok(Drift { rows, score, fields })
    }
}
