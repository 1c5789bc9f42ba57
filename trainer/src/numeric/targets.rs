//! What some rows' scores are fitted to and judged by: each row's label, weight and group.

use super::Objective;
use rustc_hash::FxHashMap;

/// A light row weighs no more than all but one in this many.
const LIGHT_QUANTILE: usize = 20;
/// The weight that each class gets beside its own, so that no prior is quite 0.
const PRIOR_SMOOTHING: f64 = 0.01;

/// The labels, weights and groups of some rows.
///
/// Weights are rescaled so that their sum says how much evidence the rows hold, as a count of
/// equal rows would. Multiplying them all by a constant therefore changes nothing.
#[derive(Clone)]
pub(crate) struct Targets {
    pub objective: Objective,
    pub labels: Vec<u16>,
    /// `None` if every row weighs 1.
    weights: Option<Vec<f32>>,
    weight_scale: f64,
    /// Each row's customer, or `None` if every row is a different one.
    groups: Option<Vec<u32>>,
}

/// A loss, and its weighted derivatives by each score, row by row.
pub(crate) struct Derivatives {
    pub loss: f64,
    pub gradients: Vec<f32>,
    pub hessians: Vec<f32>,
}

impl Targets {
    /// Rows of equal weight, each of a different customer.
    pub fn new(objective: Objective, labels: Vec<u16>) -> Self {
        Self { objective, labels, weights: None, weight_scale: 1.0, groups: None }
    }

    pub fn with_groups(self, groups: Option<Vec<u32>>) -> Self {
        Self { groups, ..self }
    }

    /// Gives the rows the user's weights, which are not negative and not all 0.
    pub fn with_weights(mut self, raw_weights: Option<Vec<f32>>) -> Self {
        let Some(raw) = raw_weights.filter(|raw| !raw.is_empty()) else { return self };
        if raw.iter().all(|&weight| weight == raw[0]) {
            return Self { weight_scale: f64::from(raw[0]).recip(), ..self };
        }
        self.weights = Some(raw);
        self.weight_scale = self.evidence_per_weight();
        for weight in self.weights.iter_mut().flatten() {
            *weight = (f64::from(*weight) * self.weight_scale) as f32;
        }
        self
    }

    /// The factor at which the weighted loss's curvature equals its gradient's variance, as a real
    /// likelihood's does, for a model that gives only the class shares (Rao and Scott, 1981).
    ///
    /// Where weights have nothing to do with the class, the rescaled weights add up to Kish's
    /// effective sample size. Where a rare class was kept whole and the other was sampled, each
    /// rare row still counts as about one.
    fn evidence_per_weight(&self) -> f64 {
        let totals = self.class_weights();
        let total: f64 = totals.iter().sum();
        let agreement: f64 = totals.iter().map(|own| (own / total).powi(2)).sum();
        let mut variance = 0.0;
        for (row, &label) in self.labels.iter().enumerate() {
            let squared_error = 1.0 - 2.0 * totals[usize::from(label)] / total + agreement;
            variance += self.weight(row).powi(2) * squared_error;
        }
        let curvature = total * (1.0 - agreement);
        if curvature > 0.0 && variance > 0.0 {
            curvature / variance
        } else {
            self.effective_rows() / total
        }
    }

    /// The same rows with a mean weight of at least 1. A network's penalties are set against the
    /// mean loss of a batch, and would otherwise grow with the spread of the weights.
    pub fn for_minibatches(mut self) -> Self {
        let factor = self.mean_weight().min(1.0).recip();
        self.weight_scale *= factor;
        self.weights.iter_mut().flatten().for_each(|weight| *weight *= factor as f32);
        self
    }

    /// Each row's weight over the mean weight in its class.
    pub fn weights_within_classes(&self) -> Vec<f32> {
        let totals = self.class_weights();
        let counts = Self::new(self.objective, self.labels.clone()).class_weights();
        let relative =
            |row: usize| self.weight(row) * counts[self.class(row)] / totals[self.class(row)];
        (0..self.len()).map(|row| relative(row) as f32).collect()
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn classes(&self) -> usize {
        self.objective.classes()
    }

    #[inline]
    pub fn class(&self, row: usize) -> usize {
        self.labels[row].into()
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row].into())
    }

    /// The rescaled weights, unless all are 1.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_deref()
    }

    /// What the user's weights were multiplied by. A penalty that the user sets is meant for their
    /// own weights, and so is multiplied by this too.
    pub fn weight_scale(&self) -> f64 {
        self.weight_scale
    }

    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    /// A row's customer.
    pub fn group(&self, row: usize) -> u32 {
        self.groups.as_ref().map_or(row as u32, |groups| groups[row])
    }

    /// Every row, with each customer's together and in their order.
    pub fn rows_by_customer(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.len()).collect();
        rows.sort_by_key(|&row| self.group(row));
        rows
    }

    pub fn total_weight(&self) -> f64 {
        (0..self.len()).map(|row| self.weight(row)).sum()
    }

    pub fn mean_weight(&self) -> f64 {
        self.total_weight() / self.len() as f64
    }

    /// The weight of a light row, and at most 1. Default penalties are measured in this, so that
    /// they do not erase what only the light rows show.
    pub fn light_weight(&self) -> f32 {
        let Some(mut weights) = self.weights.clone() else { return 1.0 };
        let rank = weights.len() / LIGHT_QUANTILE;
        weights.select_nth_unstable_by(rank, f32::total_cmp).1.min(1.0)
    }

    /// Kish's effective sample size: the number of equal rows whose mean would be as precise.
    pub fn effective_rows(&self) -> f64 {
        let squares: f64 = (0..self.len()).map(|row| self.weight(row).powi(2)).sum();
        self.total_weight().powi(2) / squares.max(f64::MIN_POSITIVE)
    }

    /// The summed weight of each class's rows.
    pub fn class_weights(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.classes()];
        for row in 0..self.len() {
            totals[self.class(row)] += self.weight(row);
        }
        totals
    }

    /// Each class's share of the weight, never quite 0.
    pub fn priors(&self) -> Vec<f64> {
        let totals = self.class_weights();
        let total = totals.iter().sum::<f64>() + PRIOR_SMOOTHING * totals.len() as f64;
        totals.iter().map(|own| (own + PRIOR_SMOOTHING) / total).collect()
    }

    /// The scores of a model that knows only the priors.
    pub fn prior_logits(&self) -> Vec<f32> {
        self.objective.logits(&self.priors())
    }

    /// The weighted mean of a figure of each row, or 0 if there is no row.
    pub fn mean(&self, figure: impl Fn(usize) -> f64) -> f64 {
        let sum: f64 = (0..self.len()).map(|row| self.weight(row) * figure(row)).sum();
        sum / self.total_weight().max(f64::MIN_POSITIVE)
    }

    /// A figure of each row, added up for each customer. The order depends only on the groups.
    pub fn sums_by_customer(&self, figure: impl Fn(usize) -> f64) -> Vec<f64> {
        let Some(groups) = &self.groups else { return (0..self.len()).map(figure).collect() };
        let mut of_group = FxHashMap::<u32, f64>::default();
        for (row, &group) in groups.iter().enumerate() {
            *of_group.entry(group).or_default() += figure(row);
        }
        of_group.into_values().collect()
    }

    /// The standard error of an estimate on which each row has this influence. A customer's rows
    /// are not independent, so their influences are added up first.
    pub fn standard_error(&self, influence: impl Fn(usize) -> f64) -> f64 {
        self.sums_by_customer(influence).iter().map(|sum| sum * sum).sum::<f64>().sqrt()
    }

    /// How many customers of equal weight the rows are worth.
    pub fn effective_customers(&self) -> f64 {
        let weights = self.sums_by_customer(|row| self.weight(row));
        let squares: f64 = weights.iter().map(|weight| weight * weight).sum();
        weights.iter().sum::<f64>().powi(2) / squares.max(f64::MIN_POSITIVE)
    }

    /// Some of the rows, with their weights on the same scale.
    pub fn select(&self, rows: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
            rows.iter().map(|&row| values[row as usize]).collect()
        }
        Self {
            labels: pick(&self.labels, rows),
            weights: self.weights().map(|weights| pick(weights, rows)),
            groups: self.groups().map(|groups| pick(groups, rows)),
            ..*self
        }
    }

    /// The summed loss of scores that lie row by row, and its derivatives.
    pub fn derivatives(&self, scores: &[f32]) -> Derivatives {
        let outputs = self.objective.outputs();
        let mut by_output = transpose(scores.into(), outputs);
        let loss =
            self.objective.gradients_by_output(&mut by_output, &self.labels, self.weights(), 0);
        let mut gradients = transpose(by_output, self.len());
        let mut hessians: Vec<f32> =
            gradients.iter().map(|&gradient| self.objective.hessian(gradient)).collect();
        for values in [&mut gradients, &mut hessians] {
            for (row, weight) in values.chunks_exact_mut(outputs).zip(self.weights.iter().flatten())
            {
                row.iter_mut().for_each(|value| *value *= weight);
            }
        }
        Derivatives { loss, gradients, hessians }
    }
}

fn transpose(values: Vec<f32>, columns: usize) -> Vec<f32> {
    let rows = values.len() / columns;
    if rows == 1 || columns == 1 {
        return values;
    }
    let mut transposed = vec![0.0; values.len()];
    for (column, output) in transposed.chunks_exact_mut(rows).enumerate() {
        for (output, row) in output.iter_mut().zip(values.chunks_exact(columns)) {
            *output = row[column];
        }
    }
    transposed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weighted(labels: &[u16], weights: &[f32]) -> Targets {
        Targets::new(Objective::Binary, labels.into()).with_weights(Some(weights.into()))
    }

    #[test]
    fn weights_unrelated_to_the_class_add_up_to_the_effective_sample_size() {
        let targets = weighted(&[0, 1, 0, 1], &[1.0, 1.0, 500.0, 500.0]);
        let kish = 1_002f64.powi(2) / 500_002.0;
        assert!((targets.effective_rows() - kish).abs() < 1e-5);
        assert!((targets.total_weight() - kish).abs() < 1e-5);
    }

    #[test]
    fn a_rare_class_that_was_kept_whole_is_not_weighed_down_to_nothing() {
        // With as many sampled rows as rare ones, each side gives half of the log-odds' variance.
        let targets = weighted(&[1, 1, 0, 0], &[1.0, 1.0, 500.0, 500.0]);
        assert!((targets.weight(0) - 0.501).abs() < 1e-3, "{}", targets.weight(0));
    }

    #[test]
    fn a_constant_factor_changes_no_weight() {
        let plain = weighted(&[0, 1, 1], &[1.0, 3.0, 500.0]);
        let scaled = weighted(&[0, 1, 1], &[1e6, 3e6, 5e8]);
        assert_eq!(plain.weights(), scaled.weights());
        assert_eq!(weighted(&[0, 1], &[7.0, 7.0]).weights(), None);
    }

    #[test]
    fn derivatives_are_those_of_the_weighted_log_loss() {
        let targets = weighted(&[0, 1], &[1.0, 3.0]);
        let scale = targets.weight_scale();
        let found = targets.derivatives(&[0.0, 3f32.ln()]);
        assert!((found.loss / scale - 2f64.ln() - 3.0 * (4f64 / 3.0).ln()).abs() < 1e-5);
        let expected = [0.5, -0.75, 0.25, 0.5625];
        for (found, expected) in found.gradients.iter().chain(&found.hessians).zip(expected) {
            assert!((f64::from(*found) / scale - expected).abs() < 1e-5);
        }
    }
}
