//! How well probabilities match labels, in one figure. Each is a weighted mean over the rows.

use super::Targets;
use super::ranking::Ranking;

/// The true class's probability counts as at least this.
const LEAST_PROBABILITY: f64 = 1e-15;

/// The mean AUC of each class against the rest.
pub(crate) fn auc(probabilities: &[f32], targets: &Targets) -> Option<f64> {
    // The two of two classes have the same AUC.
    let classes = targets.objective.first_class()..targets.classes();
    let aucs: Vec<f64> = classes
        .filter_map(|class| Ranking::of_class(probabilities, targets, class).auc())
        .collect();
    (!aucs.is_empty()).then(|| aucs.iter().sum::<f64>() / aucs.len() as f64)
}

/// An AUC, and how far each customer pulls it by DeLong's method.
#[derive(Clone, Debug, Default)]
pub(crate) struct AucEstimate {
    pub auc: f64,
    influences: Vec<f64>,
}

impl AucEstimate {
    pub fn standard_error(&self) -> f64 {
        self.influences.iter().map(|own| own * own).sum::<f64>().sqrt()
    }

    /// The standard error of the difference from another model's AUC on the same rows. What makes a
    /// customer hard to rank for both cancels out.
    pub fn paired_error(&self, other: &Self) -> Option<f64> {
        let pairs = self.influences.iter().zip(&other.influences);
        let squares: f64 = pairs.map(|(own, others)| (own - others).powi(2)).sum();
        (self.influences.len() == other.influences.len()).then(|| squares.sqrt())
    }
}

/// The mean AUC of some classes, each given with its ranking. Classes that lack rows on either side
/// are left out.
pub(crate) fn estimate_auc<'a>(
    rankings: impl Iterator<Item = (usize, &'a Ranking)>,
    probabilities: &[f32],
    targets: &Targets,
) -> Option<AucEstimate> {
    let measured: Vec<(usize, &Ranking, f64)> =
        rankings.filter_map(|(class, ranking)| Some((class, ranking, ranking.auc()?))).collect();
    if measured.is_empty() {
        return None;
    }
    let count = measured.len() as f64;
    let influence = |row: usize| {
        let on_class = |&(class, ranking, auc): &(usize, &Ranking, f64)| {
            ranking.influence(
                auc,
                probabilities[row * targets.classes() + class],
                targets.class(row) == class,
            )
        };
        targets.weight(row) * measured.iter().map(on_class).sum::<f64>() / count
    };
    Some(AucEstimate {
        auc: measured.iter().map(|(.., auc)| auc).sum::<f64>() / count,
        influences: targets.sums_by_customer(influence),
    })
}

fn row_loss(probabilities: &[f32], targets: &Targets, row: usize) -> f64 {
    let probability = probabilities[row * targets.classes() + targets.class(row)];
    -f64::from(probability).max(LEAST_PROBABILITY).ln()
}

pub(crate) fn log_loss(probabilities: &[f32], targets: &Targets) -> f64 {
    targets.mean(|row| row_loss(probabilities, targets, row))
}

/// The mean squared distance from the probabilities to the truth. Unlike log loss, it is not ruled
/// by the few rows that a small forest is sure and wrong about.
pub(crate) fn brier(probabilities: &[f32], targets: &Targets) -> f64 {
    targets.mean(|row| {
        let own = &probabilities[row * targets.classes()..][..targets.classes()];
        let squares: f32 = own.iter().map(|probability| probability * probability).sum();
        f64::from(squares - 2.0 * own[targets.class(row)] + 1.0)
    })
}

/// Each row's log loss, kept so that two models can be compared row by row.
pub(crate) struct RowLosses {
    of_row: Vec<f64>,
    pub mean: f64,
}

impl RowLosses {
    pub fn new(probabilities: &[f32], targets: &Targets) -> Self {
        let of_row: Vec<f64> =
            (0..targets.len()).map(|row| row_loss(probabilities, targets, row)).collect();
        Self { mean: targets.mean(|row| of_row[row]), of_row }
    }

    /// Whether these trail `best` by less than the standard error of their paired difference.
    pub fn is_within_noise_of(&self, best: &Self, targets: &Targets) -> bool {
        let behind = self.mean - best.mean;
        let total_weight = targets.total_weight();
        let influence = |row: usize| {
            (self.of_row[row] - best.of_row[row] - behind) * targets.weight(row) / total_weight
        };
        behind <= targets.standard_error(influence)
    }
}
