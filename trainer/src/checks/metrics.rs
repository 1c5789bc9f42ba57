//! How well a model's probabilities match the labels of some rows.

use super::calibration::CalibrationTest;
use super::decisions::Decisions;
use super::drift::Drift;
use super::fairness::Groups;
use crate::error::Warning;
use crate::numeric::Targets;
use crate::numeric::confusion::{Confusion, Rates};
use crate::numeric::losses::{AucEstimate, estimate_auc, log_loss};
use crate::numeric::ranking::{Band, Ranking, interval};
use crate::numeric::significance::{FALSE_ALARMS, normal_tail};
use serde::Serialize;
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// Two AUCs that differ by less than this rank alike for any practical purpose.
const LEAST_AUC_DIFFERENCE: f64 = 0.005;

/// One class against the rest.
#[derive(Clone, Debug, Serialize)]
pub struct ClassMetrics {
    /// The class.
    pub label: String,
    /// Its rows.
    pub rows: usize,
    /// Its rates.
    #[serde(flatten)]
    pub rates: Rates,
    /// `None` unless there are rows both in and out of the class.
    pub auc: Option<f64>,
    /// Points of its ROC curve, as the false and the true positive rate.
    #[serde(skip)]
    pub roc: Vec<[f64; 2]>,
}

/// A model's results on labelled rows. Counts are of rows. Every share, rate and mean goes by the
/// rows' weights, if they have any.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Metrics {
    /// How many rows were scored.
    pub rows: usize,
    /// If the rows have unequal weights, how many equal rows they are worth, by Kish's formula.
    pub effective_rows: Option<f64>,
    /// The share predicted rightly.
    pub accuracy: f64,
    /// The accuracy of always guessing these rows' most common class.
    pub majority_accuracy: f64,
    /// The positive class's AUC, or with more classes the mean of each against the rest.
    pub auc: Option<f64>,
    /// The AUC's 95% interval, by DeLong's method with each customer as one unit.
    pub auc_interval: Option<[f64; 2]>,
    /// Twice the AUC, less 1.
    pub gini: Option<f64>,
    /// Its 95% interval.
    pub gini_interval: Option<[f64; 2]>,
    /// For two classes, the widest distance between their cumulative shares.
    pub ks: Option<f64>,
    /// Its 95% interval, taking the place of that distance as given.
    pub ks_interval: Option<[f64; 2]>,
    /// The mean distance between what `bands` predicted and observed.
    pub calibration_error: f64,
    /// Whether the probabilities match what happened.
    pub calibration_test: CalibrationTest,
    /// Up to ten equal bands of the bad or else the positive class's probability. With more than two
    /// classes, they are of the predicted class's.
    pub bands: Vec<Band>,
    /// The mean of −ln(the probability of the true class), which is taken as at least 1e-15.
    pub log_loss: f64,
    /// The positive one of two classes.
    pub positive: Option<String>,
    /// Each class, in the model's order.
    pub classes: Vec<ClassMetrics>,
    /// The plain mean over the classes that occur or are predicted.
    #[serde(rename = "macro")]
    pub macro_average: Rates,
    /// The mean weighted by each class's rows.
    #[serde(rename = "weighted")]
    pub weighted_average: Rates,
    /// Row counts, by true class and then by predicted class.
    pub confusion: Vec<Vec<usize>>,
    /// For each field that had any, its rows with a note.
    pub noted: BTreeMap<String, usize>,
    /// The documents that were "other". They count as wrong, and are not in `confusion`.
    pub other: usize,
    /// Each document that could not be read, with the cause.
    pub failures: Vec<String>,
    /// What the reader passed over or assumed, and what is suspect about the results.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
    /// What the cut-offs decided, if the model has any.
    pub decisions: Option<Decisions>,
    /// Each protected column.
    pub groups: Vec<Groups>,
    /// For a report, how far these rows lie from training's.
    #[serde(skip)]
    pub drift: Option<Drift>,
    /// For a report, the best additive model's results on the same rows.
    #[serde(skip)]
    pub challenger: Option<Box<Metrics>>,
    #[serde(skip)]
    pub(crate) auc_estimate: Option<AucEstimate>,
}

/// A model's classes, and the parts that two of them play.
#[derive(Clone, Copy)]
pub(crate) struct ClassRoles<'a> {
    pub labels: &'a [String],
    pub positive: Option<usize>,
    pub bad: Option<usize>,
}

impl Metrics {
    /// A row that `is_other` marks gets no predicted class.
    pub(crate) fn new(
        probabilities: &[f32],
        targets: &Targets,
        roles: ClassRoles,
        is_other: &[bool],
    ) -> Self {
        let confusion = Confusion::new(probabilities, targets, is_other);
        let rankings: Vec<Ranking> = (0..targets.classes())
            .map(|class| Ranking::of_class(probabilities, targets, class))
            .collect();
        let of_class = |(class, ranking): (usize, &Ranking)| ClassMetrics {
            label: roles.labels[class].clone(),
            rows: (0..targets.len()).filter(|&row| targets.class(row) == class).count(),
            rates: confusion.rates(class),
            auc: ranking.auc(),
            roc: ranking.roc(),
        };
        let measured = rankings
            .iter()
            .enumerate()
            .filter(|(class, _)| roles.positive.is_none_or(|own| own == *class));
        let auc_estimate = estimate_auc(measured, probabilities, targets);
        let auc = auc_estimate.as_ref().map(|estimate| estimate.auc);
        let auc_interval = auc_estimate.as_ref().map(|own| interval(own.auc, own.standard_error()));
        let gini = |auc: f64| 2.0 * auc - 1.0;
        let ks = roles.positive.and_then(|class| rankings[class].ks());
        let bands = match roles.bad.or(roles.positive) {
            Some(class) => rankings[class].bands(),
            None => Ranking::of_predictions(probabilities, targets).bands(),
        };
        Self {
            rows: targets.len(),
            effective_rows: targets.weights().map(|_| targets.effective_rows()),
            accuracy: confusion.accuracy(),
            majority_accuracy: confusion.majority_accuracy(),
            auc,
            auc_estimate,
            auc_interval,
            gini: auc.map(gini),
            gini_interval: auc_interval.map(|ends| ends.map(gini)),
            ks: ks.map(|(ks, _)| ks),
            ks_interval: ks.map(|(ks, error)| interval(ks, error)),
            calibration_error: bands
                .iter()
                .map(|band| band.share * (band.predicted - band.observed).abs())
                .sum(),
            calibration_test: CalibrationTest::new(probabilities, targets, roles, &bands),
            bands,
            log_loss: log_loss(probabilities, targets),
            positive: roles.positive.map(|class| roles.labels[class].clone()),
            classes: rankings.iter().enumerate().map(of_class).collect(),
            macro_average: confusion.macro_average(),
            weighted_average: confusion.weighted_average(),
            other: is_other.iter().filter(|&&is_other| is_other).count(),
            confusion: confusion.counts,
            ..Self::default()
        }
    }

    /// Whether this AUC is clearly above or below another model's on the same rows, by DeLong's paired
    /// test. It is one of `comparisons`, which share the false alarms.
    pub(crate) fn standing(&self, other: &Self, comparisons: usize) -> Option<Ordering> {
        let (own, other) = self.auc_estimate.as_ref().zip(other.auc_estimate.as_ref())?;
        let lead = own.auc - other.auc;
        let p_value = 2.0 * normal_tail(lead.abs() / own.paired_error(other)?);
        let is_clear =
            p_value * (comparisons as f64) < FALSE_ALARMS && lead.abs() >= LEAST_AUC_DIFFERENCE;
        Some(if is_clear { lead.total_cmp(&0.0) } else { Ordering::Equal })
    }

    /// Whether the AUC's interval reaches down to that of guessing.
    pub(crate) fn may_be_chance(&self) -> bool {
        self.auc_interval.is_none_or(|[low, _]| low <= 0.5)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Objective;

    fn assert_near(found: f64, expected: f64) {
        assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
    }

    fn of_two_classes(risks: &[f32], targets: &Targets) -> Metrics {
        let probabilities: Vec<f32> = risks.iter().flat_map(|risk| [1.0 - risk, *risk]).collect();
        let roles =
            ClassRoles { labels: &["no".into(), "yes".into()], positive: Some(1), bad: None };
        Metrics::new(&probabilities, targets, roles, &[])
    }

    const RISKS: [f32; 5] = [0.1, 0.4, 0.4, 0.8, 0.7];

    fn five_rows() -> Targets {
        Targets::new(Objective::Binary, vec![0, 0, 1, 1, 0])
    }

    #[test]
    fn two_classes_match_the_figures_worked_on_paper() {
        let metrics = of_two_classes(&RISKS, &five_rows());
        assert_eq!(metrics.confusion, [[2, 1], [1, 1]]);
        // Of six pairs, the positive row wins four and ties one.
        assert_near(metrics.auc.unwrap(), 4.5 / 6.0);
        assert_near(metrics.log_loss, -(0.9f64 * 0.6 * 0.4 * 0.8 * 0.3).ln() / 5.0);
        // The positives beat 1.5 and 3 of three negatives, which lose to 2, 1.5 and 1 of two.
        let error = (0.125f64 / 2.0 + 0.0625 / 3.0).sqrt();
        assert_near(metrics.auc_interval.unwrap()[0], 0.75 - 1.96 * error);
        assert_near(metrics.ks.unwrap(), 0.5);
        assert_near(metrics.calibration_error, (0.1 + 2.0 * 0.1 + 0.7 + 0.2) / 5.0);
        assert_near(metrics.accuracy, 0.6);
        assert_near(metrics.majority_accuracy, 0.6);
        assert_near(metrics.classes[1].rates.specificity, 2.0 / 3.0);
        assert_near(metrics.macro_average.f1, (2.0 / 3.0 + 0.5) / 2.0);
        assert_near(metrics.weighted_average.precision, 0.6 * 2.0 / 3.0 + 0.4 * 0.5);
    }

    #[test]
    fn weights_give_the_figures_of_repeated_rows() {
        let weights = [500, 3, 1, 40, 7];
        let weighted = of_two_classes(
            &RISKS,
            &five_rows().with_weights(Some(weights.map(|w| w as f32).into())),
        );
        let copies: Vec<u32> = (0..5).flat_map(|row| vec![row; weights[row as usize]]).collect();
        let risks: Vec<f32> = copies.iter().map(|&row| RISKS[row as usize]).collect();
        let repeated = of_two_classes(&risks, &five_rows().select(&copies));
        let figures = |own: &Metrics| {
            [
                own.auc.unwrap(),
                own.ks.unwrap(),
                own.log_loss,
                own.accuracy,
                own.calibration_error,
                own.macro_average.f1,
            ]
        };
        for (found, expected) in figures(&weighted).into_iter().zip(figures(&repeated)) {
            assert_near(found, expected);
        }
        assert_eq!(weighted.rows, 5);
    }

    #[test]
    fn copies_of_a_customer_do_not_narrow_the_interval() {
        let risks: Vec<f32> = (0..200).map(|row| (row * 37 % 101) as f32 / 101.0).collect();
        let once =
            Targets::new(Objective::Binary, (0..200).map(|row| u16::from(row % 3 == 0)).collect());
        let copies: Vec<u32> = (0..2_400).map(|row| row % 200).collect();
        let twelve_times = once.select(&copies).with_groups(Some(copies));
        let width = |metrics: Metrics| metrics.auc_interval.map(|[low, high]| high - low).unwrap();
        let ratio = width(of_two_classes(&risks.repeat(12), &twelve_times))
            / width(of_two_classes(&risks, &once));
        assert!((0.98..1.02).contains(&ratio), "{ratio}");
    }

    #[test]
    fn a_class_without_rows_has_no_auc_and_stays_out_of_the_means() {
        let targets = Targets::new(Objective::of_classes(3), vec![0, 1]);
        let roles =
            ClassRoles { labels: &["a", "b", "c"].map(String::from), positive: None, bad: None };
        let metrics = Metrics::new(&[0.7, 0.2, 0.1, 0.3, 0.6, 0.1], &targets, roles, &[]);
        assert_eq!((metrics.classes[2].auc, metrics.auc), (None, Some(1.0)));
        assert_near(metrics.macro_average.sensitivity, 1.0);
    }
}
