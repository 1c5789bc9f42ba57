//! Weighs rows and evens out classes, for any learner, by repeating rows or adding new ones.

use super::smote::oversample;
use crate::draft::Draft;
use crate::error::Result;
use crate::learners::{Candidate, Fitted, Job, Method};
use crate::sample::{Sample, random};
use crate::settings::Assignment;
use rand::prelude::*;
use scorelet_formats::Range;

/// How the classes are evened out for training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Balance {
    /// By new rows between those near the border (Han, Wang and Mao, 2005).
    BorderlineSmote,
    /// By weighing each class's rows alike in all.
    Weights,
}

/// Repeats each row `copies` times. Fractions carry over to the next row, so they even out.
fn repeated(rows: &[u32], copies: impl Fn(u32) -> f64, seed: u64) -> Vec<u32> {
    let mut owed = random(seed, 8).random_range(0.25..0.75);
    let repeat = |&row: &u32| {
        owed += copies(row);
        let count = owed.floor();
        owed -= count;
        std::iter::repeat_n(row, count as usize)
    };
    rows.iter().flat_map(repeat).collect()
}

/// The rows in proportion to their weights: the lightest once, unless that would make over three
/// times as many rows, and over 2,000.
pub(super) fn weighted(rows: &[u32], weights: &[f32], seed: u64) -> Vec<u32> {
    let weight = |row: u32| f64::from(weights[row as usize]);
    let (lightest, total) = rows
        .iter()
        .fold((f64::MAX, 0.0), |(least, sum), &row| (least.min(weight(row)), sum + weight(row)));
    let scale = lightest.recip().min((3 * rows.len()).max(2_000) as f64 / total);
    repeated(rows, |row| weight(row) * scale, seed)
}

/// A method that fits on even classes, and then puts the real class rates back.
pub(super) struct Balanced {
    pub inner: Box<dyn Method>,
    pub balance: Balance,
}

impl Method for Balanced {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.inner.configure(assignment);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let counts = sample.class_counts();
        // With many rare classes, none grows past what keeps the whole within ten times the rows.
        let goal = counts.iter().copied().max().unwrap_or(0).min(10 * sample.len() / counts.len());
        let (data, mut warnings);
        let even = if self.balance == Balance::Weights {
            warnings = Vec::new();
            let copies = |row: u32| {
                (goal as f64 / counts[usize::from(sample.data.labels[row as usize])] as f64)
                    .max(1.0)
            };
            Sample { data: sample.data, rows: repeated(&sample.rows, copies, job.seed) }
        } else {
            (data, warnings) = oversample(sample, goal, job);
            Sample::all(&data)
        };
        let shift: Vec<f32> = sample
            .prior_logits()
            .iter()
            .zip(even.prior_logits())
            .map(|(real, even)| real - even)
            .collect();
        let limit = job.limit.saturating_sub(32 + 4 * shift.len());
        let inner = self.inner.fit(&even, &Job { limit, wants_unseen: false, ..*job })?;
        warnings.extend(inner.warnings());
        Ok(Box::new(Restored { inner, shift, warnings }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        self.inner
            .smaller(room)
            .into_iter()
            .map(|inner| Box::new(Self { inner, ..*self }) as _)
            .collect()
    }

    fn is_monotone(&self) -> bool {
        self.inner.is_monotone()
    }
}

struct Restored {
    inner: Box<dyn Fitted>,
    shift: Vec<f32>,
    warnings: Vec<String>,
}

impl Fitted for Restored {
    fn sizes(&self) -> usize {
        self.inner.sizes()
    }

    fn lower(&self, size: usize, draft: &mut Draft) -> Range {
        let logits = self.inner.lower(size, draft);
        draft.blend([(logits, 1.0)], &self.shift)
    }

    fn summary(&self, size: usize) -> String {
        self.inner.summary(size)
    }

    fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn comparison(&self) -> Vec<Candidate> {
        self.inner.comparison()
    }
}
