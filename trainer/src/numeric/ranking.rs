//! Rows in the order of their scores, and the figures that come from that order.

use super::Targets;
use scorelet_runtime::most_likely;
use serde::Serialize;

const BANDS: usize = 10;
/// A ROC curve keeps a point for each step of about this length.
const ROC_STEP: f64 = 0.005;
/// The standard errors on either side of a 95% interval.
const Z_95: f64 = 1.96;

/// Rows with neighbouring probabilities. Equal ones are never parted.
#[derive(Clone, Debug, Serialize)]
pub struct Band {
    /// How many.
    pub rows: usize,
    /// Their share of all rows' weight.
    pub share: f64,
    /// The highest probability among them.
    pub up_to: f32,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that are in the class.
    pub observed: f64,
}

/// The rows with one score. Pairs are of the rows outside the class, and then of those in it.
struct Tie {
    score: f32,
    rows: usize,
    weights: [f64; 2],
    /// The weights of all lower scores.
    below: [f64; 2],
}

impl Tie {
    fn weight(&self) -> f64 {
        self.weights[0] + self.weights[1]
    }
}

/// One class against the rest, in ascending order of the score.
pub(crate) struct Ranking {
    ties: Vec<Tie>,
    totals: [f64; 2],
    squares: [f64; 2],
}

impl Ranking {
    /// `scored` gives each row's score, which is not negative, and whether it is in the class.
    fn new(targets: &Targets, scored: impl Fn(usize) -> (f32, bool)) -> Self {
        // Floats that are not negative sort as their bits do, and integers sort faster.
        let key = |row: usize| {
            let (score, is_member) = scored(row);
            u64::from(score.to_bits()) << 32 | (row as u64) << 1 | u64::from(is_member)
        };
        let weighs_anything = |row: &usize| targets.weight(*row) > 0.0;
        let mut keys: Vec<u64> = (0..targets.len()).filter(weighs_anything).map(key).collect();
        keys.sort_unstable();
        let mut ranking = Self { ties: Vec::new(), totals: [0.0; 2], squares: [0.0; 2] };
        for tied in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            let score = f32::from_bits((tied[0] >> 32) as u32);
            let below = ranking.totals;
            let mut tie = Tie { score, rows: tied.len(), weights: [0.0; 2], below };
            for &key in tied {
                let side = (key & 1) as usize;
                let weight = targets.weight((key as u32 >> 1) as usize);
                tie.weights[side] += weight;
                ranking.totals[side] += weight;
                ranking.squares[side] += weight * weight;
            }
            ranking.ties.push(tie);
        }
        ranking
    }

    pub fn of_class(probabilities: &[f32], targets: &Targets, class: usize) -> Self {
        let classes = targets.classes();
        Self::new(targets, |row| {
            (probabilities[row * classes + class], targets.class(row) == class)
        })
    }

    /// Ranks each row by the probability of its predicted class, which it is in if that is right.
    pub fn of_predictions(probabilities: &[f32], targets: &Targets) -> Self {
        Self::new(targets, |row| {
            let own = &probabilities[row * targets.classes()..][..targets.classes()];
            let predicted = most_likely(own);
            (own[predicted], predicted == targets.class(row))
        })
    }

    fn has_both_sides(&self) -> bool {
        self.totals[0] * self.totals[1] > 0.0
    }

    /// Kish's effective number of rows on one side.
    fn effective_rows(&self, side: usize) -> f64 {
        self.totals[side].powi(2) / self.squares[side]
    }

    /// The chance that a row of the class outscores one outside it, with ties counting a half.
    pub fn auc(&self) -> Option<f64> {
        let wins = |tie: &Tie| tie.weights[1] * (tie.below[0] + tie.weights[0] / 2.0);
        let pairs = self.totals[0] * self.totals[1];
        self.has_both_sides().then(|| self.ties.iter().map(wins).sum::<f64>() / pairs)
    }

    /// How far a unit of weight with this score pulls the AUC from `auc`, by DeLong's method.
    pub fn influence(&self, auc: f64, score: f32, is_member: bool) -> f64 {
        let Some(tie) = self.ties.get(self.ties.partition_point(|tie| tie.score < score)) else {
            return 0.0;
        };
        let side = usize::from(is_member);
        let other_side = 1 - side;
        let below =
            (tie.below[other_side] + tie.weights[other_side] / 2.0) / self.totals[other_side];
        let rightly_ordered = if is_member { below } else { 1.0 - below };
        let rows = self.effective_rows(side);
        let small_sample_factor = (rows / (rows - 1.0).max(1.0)).sqrt();
        (rightly_ordered - auc) / self.totals[side] * small_sample_factor
    }

    /// The false and the true positive rate at each score, from the lowest.
    fn rates(&self) -> impl Iterator<Item = [f64; 2]> {
        let ties = self.ties.iter().filter(|_| self.has_both_sides());
        ties.map(|tie| [0, 1].map(|side| 1.0 - tie.below[side] / self.totals[side]))
    }

    /// The Kolmogorov-Smirnov statistic and its standard error.
    pub fn ks(&self) -> Option<(f64, f64)> {
        let distance = |rates: &[f64; 2]| (rates[1] - rates[0]).abs();
        let rates = self.rates().max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let variance = |side: usize| rates[side] * (1.0 - rates[side]) / self.effective_rows(side);
        Some((distance(&rates), (variance(0) + variance(1)).sqrt()))
    }

    pub fn roc(&self) -> Vec<[f64; 2]> {
        let mut points: Vec<[f64; 2]> = self.rates().collect();
        points.dedup_by(|next, kept| kept[0] - next[0] + kept[1] - next[1] < ROC_STEP);
        if self.has_both_sides() {
            points.push([0.0; 2]);
        }
        points
    }

    /// Up to ten bands of about equal weight.
    pub fn bands(&self) -> Vec<Band> {
        let total = self.totals[0] + self.totals[1];
        let band_of = |tie: &Tie| {
            let middle = tie.below[0] + tie.below[1] + tie.weight() / 2.0;
            (BANDS as f64 * middle / total) as usize
        };
        let band = |ties: &[Tie]| {
            let sum = |term: &dyn Fn(&Tie) -> f64| ties.iter().map(term).sum::<f64>();
            let weight = sum(&Tie::weight);
            Band {
                rows: ties.iter().map(|tie| tie.rows).sum(),
                share: weight / total,
                up_to: ties[ties.len() - 1].score,
                predicted: sum(&|tie| tie.weight() * f64::from(tie.score)) / weight,
                observed: sum(&|tie| tie.weights[1]) / weight,
            }
        };
        self.ties.chunk_by(|a, b| band_of(a) == band_of(b)).map(band).collect()
    }
}

/// The 95% interval of a share.
pub(crate) fn interval(share: f64, standard_error: f64) -> [f64; 2] {
    [(share - Z_95 * standard_error).max(0.0), (share + Z_95 * standard_error).min(1.0)]
}
