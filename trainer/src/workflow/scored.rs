//! A model's results on labelled rows or documents, gathered a batch at a time.

use super::notes::notes_by_row;
use super::reading::{Reading, Rows};
use crate::checks::decisions::{Decisions, RowOutcome};
use crate::checks::drift::{BinWeights, Drift};
use crate::checks::fairness::Groups;
use crate::checks::metrics::{ClassRoles, Metrics};
use crate::error::Result;
use crate::numeric::running::score;
use crate::numeric::{Objective, Targets};
use crate::samples::classify::classify;
use crate::samples::table::number_groups;
use rayon::prelude::*;
use scorelet_runtime::{Decision, Field, Model, Notes, most_likely};
use std::collections::BTreeMap;

/// What each of two classes' weights must be multiplied by for the positive one to have this share.
pub(super) fn base_rate_factors(rate: f64, positive: u32, targets: &Targets) -> [f32; 2] {
    let priors = targets.priors();
    let wanted = |class: u32| if class == positive { rate } else { 1.0 - rate };
    [0, 1].map(|class| (wanted(class) / priors[class as usize]) as f32)
}

pub(super) struct Scored<'a> {
    model: Model<'a>,
    /// The positive class's share of the population that the figures are to stand for.
    base_rate: Option<f64>,
    /// All rows so far. Their fields are kept only if `keeps_values`, and their texts never.
    pub rows: Rows,
    keeps_values: bool,
    probabilities: Vec<f32>,
    /// The notes of each row of a table.
    pub notes: Vec<Notes>,
    /// Whether each document is "other".
    is_other: Vec<bool>,
    noted: BTreeMap<String, usize>,
}

impl<'a> Scored<'a> {
    /// With `for_report`, it keeps the rows' fields, and its figures get drift.
    pub fn new(model: &Model<'a>, base_rate: Option<f64>, for_report: bool) -> Self {
        Self {
            model: *model,
            base_rate,
            rows: Rows::default(),
            keeps_values: for_report,
            probabilities: Vec::new(),
            notes: Vec::new(),
            is_other: Vec::new(),
            noted: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, rows: Rows) -> Result<()> {
        if self.model.is_text() {
            let classified: Vec<_> = rows
                .texts
                .par_iter()
                .map(|text| classify(&self.model, text))
                .collect::<Result<_>>()?;
            self.is_other.extend(classified.iter().map(|own| own.known.is_other));
            self.probabilities.extend(classified.into_iter().flat_map(|own| own.probabilities));
        } else {
            self.probabilities.extend(score(&self.model, &rows.values)?);
            let fields: Vec<Field> = self.model.fields().collect();
            let (notes, counts) = notes_by_row(&fields, &rows.values);
            self.notes.extend(notes);
            for (field, count) in fields.iter().zip(counts).filter(|(_, count)| *count > 0) {
                *self.noted.entry(field.name().into()).or_default() += count;
            }
        }
        if self.keeps_values {
            self.rows.values.extend(rows.values);
        }
        self.rows.labels.extend(rows.labels);
        self.rows.weights.extend(rows.weights);
        self.rows.customers.extend(rows.customers);
        Ok(())
    }

    /// The rows' labels, weights and customers, reweighted to any base rate.
    pub fn targets(&self) -> Targets {
        let Rows { labels, weights, customers, .. } = &self.rows;
        let groups = (!customers.is_empty()).then(|| number_groups(customers));
        let unweighted =
            Targets::new(Objective::of_classes(self.model.class_count()), labels.clone())
                .with_groups(groups);
        let targets = unweighted.clone().with_weights(Some(weights.clone()));
        let Some((rate, positive)) = self.base_rate.zip(self.model.about().positive) else {
            return targets;
        };
        let factors = base_rate_factors(rate, positive, &targets);
        let reweighted =
            (0..targets.len()).map(|row| targets.weight(row) as f32 * factors[targets.class(row)]);
        unweighted.with_weights(Some(reweighted.collect()))
    }

    pub fn metrics(&self, reading: Reading) -> Metrics {
        let targets = self.targets();
        let labels: Vec<String> = self.model.classes().map(Into::into).collect();
        let roles = ClassRoles {
            labels: &labels,
            positive: self.model.about().positive.map(|class| class as usize),
            bad: self.model.policy().map(|policy| policy.bad as usize),
        };
        let outcomes = self.outcomes(&targets, roles);
        let groups = reading
            .protected
            .iter()
            .map(|(column, words)| Groups::new(column, words, &outcomes, &targets));
        Metrics {
            noted: self.noted.clone(),
            decisions: Decisions::new(&outcomes, &targets),
            groups: groups.collect(),
            drift: self.drift(&targets),
            warnings: reading.warnings,
            failures: reading.failures,
            ..Metrics::new(&self.probabilities, &targets, roles, &self.is_other)
        }
    }

    fn outcomes(&self, targets: &Targets, roles: ClassRoles) -> Vec<RowOutcome> {
        let outcome = |(row, probabilities): (usize, &[f32])| {
            let predicted =
                Some(most_likely(probabilities)).filter(|_| self.is_other.get(row) != Some(&true));
            let notes = self.notes.get(row).copied().unwrap_or_default();
            let decision = self.model.decide(probabilities, notes);
            let is_approved = |bad| {
                decision.map_or(predicted != Some(bad), |decision| decision == Decision::Approve)
            };
            RowOutcome {
                is_wrong: predicted != Some(targets.class(row)),
                is_positive: roles.positive.map(|positive| predicted == Some(positive)),
                is_bad: roles.bad.map(|bad| targets.class(row) == bad),
                is_approved: roles.bad.map(is_approved),
                decision,
                is_unusual: notes.any() && decision == Some(Decision::Refer),
            }
        };
        self.probabilities.chunks_exact(targets.classes()).enumerate().map(outcome).collect()
    }

    fn drift(&self, targets: &Targets) -> Option<Drift> {
        let mut bins = BinWeights::new(&self.model).filter(|_| self.keeps_values)?;
        bins.add_rows(&self.rows.values, &self.probabilities, Some(targets));
        bins.finish().ok()
    }
}
