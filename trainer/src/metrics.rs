//! How well probabilities match labels.

use crate::decisions::drift::Drift;
use crate::decisions::groups::Groups;
use crate::evaluate::Decisions;
use crate::ranking::{Band, Ranking, auc_error, interval};
use scorelet_runtime::most_likely;
use serde::Serialize;
use std::collections::BTreeMap;

/// The rates of one class against the rest, or their mean over classes. A rate with nothing to
/// divide by is 0.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Rates {
    /// The share of the rows predicted as the class that are in it.
    pub precision: f64,
    /// The share of the class's rows that were found, also called recall.
    pub sensitivity: f64,
    /// The share of the other rows that were not taken for the class.
    pub specificity: f64,
    /// The harmonic mean of precision and sensitivity.
    pub f1: f64,
}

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

/// A model's results on labelled rows.
#[derive(Clone, Debug, Serialize)]
pub struct Metrics {
    /// How many rows were scored.
    pub rows: usize,
    /// The share predicted rightly.
    pub accuracy: f64,
    /// The accuracy of always guessing these rows' most common class.
    pub majority_accuracy: f64,
    /// The positive class's AUC, or with more classes the mean of each against the rest.
    pub auc: Option<f64>,
    /// The AUC's 95% interval, by DeLong's method.
    pub auc_interval: Option<[f64; 2]>,
    /// Twice the AUC, less 1.
    pub gini: Option<f64>,
    /// Its 95% interval.
    pub gini_interval: Option<[f64; 2]>,
    /// For two classes, the widest gap between their cumulative shares.
    pub ks: Option<f64>,
    /// Its 95% interval, taking the place of that gap as given.
    pub ks_interval: Option<[f64; 2]>,
    /// The mean distance between what `bands` predicted and observed.
    pub calibration_error: f64,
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
    /// What the reader passed over or assumed.
    #[serde(skip)]
    pub warnings: Vec<crate::Warning>,
    /// What the cut-offs decided, if the model has any.
    pub decisions: Option<Decisions>,
    /// Each protected column.
    pub groups: Vec<Groups>,
    /// For a report, how far these rows lie from training's.
    #[serde(skip)]
    pub drift: Option<Drift>,
    /// For a report, a logistic regression's results on the same rows.
    #[serde(skip)]
    pub challenger: Option<Box<Metrics>>,
}

fn ratio(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// The mean AUC of each class against the rest.
pub(crate) fn auc(probabilities: &[f32], labels: &[u16], classes: usize) -> Option<f64> {
    mean((0..classes).filter_map(|class| Ranking::of_class(probabilities, labels, class).auc()))
}

/// Each row's log loss.
pub(crate) fn log_losses<'a>(
    probabilities: &'a [f32],
    labels: &'a [u16],
    classes: usize,
) -> impl Iterator<Item = f64> + 'a {
    probabilities
        .chunks_exact(classes)
        .zip(labels)
        .map(|(row, &label)| -f64::from(row[usize::from(label)]).max(1e-15).ln())
}

pub(crate) fn log_loss(probabilities: &[f32], labels: &[u16], classes: usize) -> f64 {
    mean(log_losses(probabilities, labels, classes)).unwrap_or(0.0)
}

/// The mean squared distance from the probabilities to the truth. Unlike log loss, it is not ruled
/// by the few rows that a small forest is sure and wrong about.
pub(crate) fn brier(probabilities: &[f32], labels: &[u16], classes: usize) -> f64 {
    let distance = |(row, &label): (&[f32], &u16)| {
        f64::from(row.iter().map(|p| p * p).sum::<f32>() - 2.0 * row[usize::from(label)] + 1.0)
    };
    mean(probabilities.chunks_exact(classes).zip(labels).map(distance)).unwrap_or(0.0)
}

impl Metrics {
    /// `banded` is the one of two classes that the bands are of. Rows that `is_other` get no class.
    pub(crate) fn new(
        probabilities: &[f32],
        labels: &[u16],
        names: &[&str],
        [positive, banded]: [Option<usize>; 2],
        is_other: &[bool],
    ) -> Self {
        let (count, rows) = (names.len(), labels.len());
        let (mut confusion, mut actual) = (vec![vec![0; count]; count], vec![0; count]);
        for (place, (row, &label)) in probabilities.chunks_exact(count).zip(labels).enumerate() {
            actual[usize::from(label)] += 1;
            confusion[usize::from(label)][most_likely(row)] +=
                usize::from(is_other.get(place) != Some(&true));
        }
        let rankings: Vec<Ranking> =
            (0..count).map(|class| Ranking::of_class(probabilities, labels, class)).collect();
        let predicted: Vec<usize> =
            (0..count).map(|class| confusion.iter().map(|row| row[class]).sum()).collect();
        let class = |class: usize| {
            let (found, actual, predicted) =
                (confusion[class][class], actual[class], predicted[class]);
            let rates = Rates {
                precision: ratio(found, predicted),
                sensitivity: ratio(found, actual),
                specificity: ratio(rows + found - actual - predicted, rows - actual),
                f1: ratio(2 * found, actual + predicted),
            };
            ClassMetrics {
                label: names[class].to_owned(),
                rows: actual,
                rates,
                auc: rankings[class].auc(),
                roc: rankings[class].roc(),
            }
        };
        let classes: Vec<ClassMetrics> = (0..count).map(class).collect();
        let average = |weight: &dyn Fn(usize) -> usize| {
            let total = (0..count).map(weight).sum();
            let of = |rate: fn(&Rates) -> f64| {
                (0..count)
                    .map(|class| rate(&classes[class].rates) * ratio(weight(class), total))
                    .sum()
            };
            Rates {
                precision: of(|r| r.precision),
                sensitivity: of(|r| r.sensitivity),
                specificity: of(|r| r.specificity),
                f1: of(|r| r.f1),
            }
        };
        let measured: Vec<usize> = (0..count)
            .filter(|&class| {
                positive.is_none_or(|positive| positive == class) && classes[class].auc.is_some()
            })
            .collect();
        let auc = mean(measured.iter().filter_map(|&class| classes[class].auc));
        let auc_interval =
            auc.map(|auc| interval(auc, auc_error(&rankings, &measured, probabilities, labels)));
        let ks = positive.and_then(|class| rankings[class].ks());
        let bands = banded.map_or_else(
            || Ranking::of_predictions(probabilities, labels).bands(),
            |class| rankings[class].bands(),
        );
        let gini = |auc: f64| 2.0 * auc - 1.0;
        Self {
            rows,
            accuracy: ratio((0..count).map(|class| confusion[class][class]).sum(), rows),
            majority_accuracy: ratio(
                classes.iter().map(|class| class.rows).max().unwrap_or(0),
                rows,
            ),
            auc,
            auc_interval,
            gini: auc.map(gini),
            gini_interval: auc_interval.map(|ends| ends.map(gini)),
            ks: ks.map(|ks| ks.0),
            ks_interval: ks.map(|(ks, error)| interval(ks, error)),
            calibration_error: bands
                .iter()
                .map(|band| (band.predicted - band.observed).abs() * ratio(band.rows, rows))
                .sum(),
            bands,
            log_loss: log_loss(probabilities, labels, count),
            positive: positive.map(|class| names[class].to_owned()),
            macro_average: average(&|class| {
                usize::from(classes[class].rows + predicted[class] > 0)
            }),
            weighted_average: average(&|class| classes[class].rows),
            classes,
            confusion,
            noted: BTreeMap::new(),
            other: is_other.iter().filter(|other| **other).count(),
            failures: Vec::new(),
            warnings: Vec::new(),
            decisions: None,
            groups: Vec::new(),
            drift: None,
            challenger: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: f64, expected: f64) {
        assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
    }

    #[test]
    fn two_classes_match_the_figures_worked_on_paper() {
        let probabilities: Vec<f32> =
            [0.1, 0.4, 0.4, 0.8, 0.7].iter().flat_map(|p| [1.0 - p, *p]).collect();
        let metrics =
            Metrics::new(&probabilities, &[0, 0, 1, 1, 0], &["no", "yes"], [Some(1); 2], &[]);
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
    fn a_class_without_rows_has_no_auc_and_stays_out_of_the_means() {
        let metrics = Metrics::new(
            &[0.7, 0.2, 0.1, 0.3, 0.6, 0.1],
            &[0, 1],
            &["a", "b", "c"],
            [None; 2],
            &[],
        );
        assert_eq!((metrics.classes[2].auc, metrics.auc), (None, Some(1.0)));
        assert_near(metrics.macro_average.sensitivity, 1.0);
    }
}
