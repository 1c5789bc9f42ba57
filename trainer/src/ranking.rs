//! Rows in the order of their scores, and the figures that come from that order.

use scorelet_runtime::most_likely;
use serde::Serialize;

const BANDS: usize = 10;
/// A ROC curve keeps a point for each step of about this length.
const ROC_STEP: f64 = 0.005;

/// Rows with neighbouring probabilities. Equal ones are never parted.
#[derive(Clone, Debug, Serialize)]
pub struct Band {
    /// How many.
    pub rows: usize,
    /// The highest probability among them.
    pub up_to: f32,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that are in the class.
    pub observed: f64,
}

/// The rows with one score.
struct Tie {
    score: f32,
    /// Those outside the class, and those in it.
    rows: [f64; 2],
    /// The same of all lower scores.
    below: [f64; 2],
}

pub(crate) struct Ranking {
    ties: Vec<Tie>,
    totals: [f64; 2],
}

impl Ranking {
    fn new(rows: impl Iterator<Item = (f32, bool)>) -> Self {
        // Probabilities are not negative, so they sort as their bits do, and the top bit is free.
        let mut keys: Vec<u32> =
            rows.map(|(score, is_member)| score.to_bits() << 1 | u32::from(is_member)).collect();
        keys.sort_unstable();
        let mut totals = [0.0; 2];
        let tie = |keys: &[u32]| {
            let members = keys.iter().filter(|key| *key & 1 == 1).count() as f64;
            let (rows, below) = ([keys.len() as f64 - members, members], totals);
            totals = [below[0] + rows[0], below[1] + rows[1]];
            Tie { score: f32::from_bits(keys[0] >> 1), rows, below }
        };
        Self { ties: keys.chunk_by(|a, b| a >> 1 == b >> 1).map(tie).collect(), totals }
    }

    pub fn of_class(probabilities: &[f32], labels: &[u16], class: usize) -> Self {
        Self::new(rows(probabilities, labels).map(|(row, label)| (row[class], label == class)))
    }

    /// Of each row's predicted class.
    pub fn of_predictions(probabilities: &[f32], labels: &[u16]) -> Self {
        Self::new(
            rows(probabilities, labels)
                .map(|(row, label)| (row[most_likely(row)], label == most_likely(row))),
        )
    }

    /// The share of the other side's rows that a row of `tie` is rightly ordered against.
    fn placement(&self, tie: &Tie, is_member: bool) -> f64 {
        let other = usize::from(!is_member);
        let below = (tie.below[other] + tie.rows[other] / 2.0) / self.totals[other];
        if is_member { below } else { 1.0 - below }
    }

    fn has_both(&self) -> bool {
        self.totals[0] * self.totals[1] > 0.0
    }

    /// The chance that a row of the class outscores one outside it, with ties counting a half.
    pub fn auc(&self) -> Option<f64> {
        let wins = || {
            self.ties
                .iter()
                .map(|tie| tie.rows[1] * (tie.below[0] + tie.rows[0] / 2.0))
                .sum::<f64>()
        };
        self.has_both().then(|| wins() / (self.totals[0] * self.totals[1]))
    }

    /// The false and the true positive rate at each score, from the lowest.
    fn rates(&self) -> impl Iterator<Item = [f64; 2]> {
        self.ties
            .iter()
            .filter(|_| self.has_both())
            .map(|tie| [0, 1].map(|side| 1.0 - tie.below[side] / self.totals[side]))
    }

    /// The Kolmogorov-Smirnov statistic and its standard error.
    pub fn ks(&self) -> Option<(f64, f64)> {
        let gap = |rates: &[f64; 2]| (rates[1] - rates[0]).abs();
        let rates = self.rates().max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
        Some((
            gap(&rates),
            (0..2)
                .map(|side| rates[side] * (1.0 - rates[side]) / self.totals[side])
                .sum::<f64>()
                .sqrt(),
        ))
    }

    pub fn roc(&self) -> Vec<[f64; 2]> {
        let mut points: Vec<[f64; 2]> = self.rates().collect();
        points.dedup_by(|next, kept| kept[0] - next[0] + kept[1] - next[1] < ROC_STEP);
        points.extend(self.has_both().then_some([0.0; 2]));
        points
    }

    pub fn bands(&self) -> Vec<Band> {
        let size = |counts: [f64; 2]| counts[0] + counts[1];
        let place = |tie: &Tie| {
            (BANDS as f64 * (size(tie.below) + size(tie.rows) / 2.0) / size(self.totals)) as usize
        };
        let band = |ties: &[Tie]| {
            let sum = |term: &dyn Fn(&Tie) -> f64| ties.iter().map(term).sum::<f64>();
            let rows = sum(&|tie| size(tie.rows));
            Band {
                rows: rows as usize,
                up_to: ties[ties.len() - 1].score,
                predicted: sum(&|tie| size(tie.rows) * f64::from(tie.score)) / rows,
                observed: sum(&|tie| tie.rows[1]) / rows,
            }
        };
        self.ties.chunk_by(|a, b| place(a) == place(b)).map(band).collect()
    }
}

fn rows<'a>(
    probabilities: &'a [f32],
    labels: &'a [u16],
) -> impl Iterator<Item = (&'a [f32], usize)> {
    probabilities
        .chunks_exact((probabilities.len() / labels.len().max(1)).max(1))
        .zip(labels.iter().map(|&label| label.into()))
}

/// DeLong's standard error of the mean AUC of the `measured` classes, from each row's pull on it.
pub(crate) fn auc_error(
    rankings: &[Ranking],
    measured: &[usize],
    probabilities: &[f32],
    labels: &[u16],
) -> f64 {
    let mut pulls = vec![0.0; labels.len()];
    for &class in measured {
        let (ranking, auc) = (&rankings[class], rankings[class].auc().unwrap_or(0.0));
        for (pull, (row, label)) in pulls.iter_mut().zip(rows(probabilities, labels)) {
            let tie = &ranking.ties[ranking.ties.partition_point(|tie| tie.score < row[class])];
            let side = ranking.totals[usize::from(label == class)];
            *pull += (ranking.placement(tie, label == class) - auc)
                / (side * (side - 1.0).max(1.0)).sqrt();
        }
    }
    pulls.iter().map(|pull| pull * pull).sum::<f64>().sqrt() / measured.len() as f64
}

/// The 95% interval of a share.
pub(crate) fn interval(share: f64, error: f64) -> [f64; 2] {
    [(share - 1.96 * error).max(0.0), (share + 1.96 * error).min(1.0)]
}
