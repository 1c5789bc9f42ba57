//! Splits that lower a second-order estimate of the loss: the criterion of boosting.

use super::gradients::PackedGradients;
use super::grow::{Candidate, Criterion, Request};
use crate::features::binning::{Binned, Binning, SplitRule};
use crate::numeric::{Random, vectorized};
use rand::prelude::*;
use rayon::prelude::*;

/// One field's bins. The padding keeps the fields' first bins out of the same cache sets.
type Sums = [i64; 264];
/// Histograms to use again.
pub(super) type HistogramPool = Vec<Vec<Sums>>;
/// A histogram over more cells than this is built by several threads.
const PARALLEL_CELLS: usize = 1 << 16;

/// Where rows are nearly certain the Hessian vanishes, and a full step would overshoot.
const LONGEST_STEP: f32 = 4.0;

/// What holds a tree back, on the scale of the rescaled weights.
#[derive(Clone, Copy)]
pub(super) struct Regularization {
    /// The weight of half a leaf's square in the loss.
    pub penalty: f32,
    /// What a split must take off twice the loss.
    pub least_gain: f32,
    /// A light row's weight over the mean one.
    pub light_share: f64,
}

/// The best cut of a leaf so far.
#[derive(Clone, Copy, Default)]
struct BestCut {
    /// As [`Newton::best_key`] gives it.
    key: u32,
    field: usize,
    /// `None` if the leaf has no missing value in the field.
    missing_stays: Option<bool>,
}

/// A leaf's total, and for each field the running sums of its bins.
pub(super) struct Histogram {
    total: i64,
    running: Vec<Sums>,
    /// The lowest and the highest step that keep the splits above it monotone.
    bounds: [f32; 2],
}

pub(super) struct Newton<'a> {
    pub binning: &'a Binning,
    pub binned: &'a Binned,
    pub gradients: &'a PackedGradients,
    pub regularization: Regularization,
    /// The sign of how each field may move the score, or 0 if it is free.
    pub monotone_signs: &'a [f32],
    /// How many fields a node tries.
    pub fields_tried: usize,
    pub random: &'a mut Random,
    pub pool: &'a mut HistogramPool,
}

impl Newton<'_> {
    /// The step that a finished leaf should take. Its histogram goes back to the pool.
    pub fn finish_leaf(&mut self, leaf: Histogram) -> f32 {
        let step = self.step(&leaf);
        if !leaf.running.is_empty() {
            self.pool.push(leaf.running);
        }
        step
    }

    fn step(&self, leaf: &Histogram) -> f32 {
        let (gradient, hessian) = self.gradients.unpack(leaf.total);
        (-gradient / (hessian + self.regularization.penalty)).clamp(leaf.bounds[0], leaf.bounds[1])
    }

    /// Each field's running sums over these rows.
    fn build(&mut self, rows: &[u32]) -> Vec<Sums> {
        let fields = &self.binning.fields;
        let parts =
            (rows.len() * fields.len() / PARALLEL_CELLS).clamp(1, rayon::current_num_threads());
        let mut histograms: Vec<_> = (0..parts)
            .map(|_| self.pool.pop().unwrap_or_else(|| vec![[0; _]; fields.len()]))
            .collect();
        let bins = &self.binned.by_row;
        let packed = &self.gradients.packed;
        let fill = |(histogram, rows): (&mut Vec<Sums>, &[u32])| {
            histogram.iter_mut().zip(fields).for_each(|(sums, field)| sums[..field.count].fill(0));
            accumulate(histogram, bins, packed, rows);
        };
        if let [histogram] = &mut histograms[..] {
            fill((histogram, rows));
        } else {
            let part =
                |part: usize| &rows[part * rows.len() / parts..(part + 1) * rows.len() / parts];
            histograms.par_iter_mut().zip((0..parts).into_par_iter().map(part)).for_each(fill);
        }
        let mut whole = histograms.swap_remove(0);
        for (index, (sums, field)) in whole.iter_mut().zip(fields).enumerate() {
            let sums = &mut sums[..field.count];
            for other in &histograms {
                sums.iter_mut().zip(&other[index]).for_each(|(sum, other)| *sum += other);
            }
            let mut passed = 0;
            for sum in sums {
                passed += *sum;
                *sum = passed;
            }
        }
        self.pool.append(&mut histograms);
        whole
    }

    /// The best of a field's first `cuts`, with `extra` added to what stays, as a key. Its low byte
    /// is 255 less the bin and the rest is the cut's score, so the largest key wins. Each side needs a
    /// packed Hessian of `least`.
    #[inline(always)]
    fn best_key(&self, leaf: &Histogram, field: usize, cuts: usize, extra: i64, least: i32) -> u32 {
        let penalty = self.regularization.penalty;
        let monotone_sign = self.monotone_signs[field];
        let mut keys = [0; 16];
        // Whole vectors are scored, and what lies past the last cut is masked out.
        let vectors = leaf.running[field].as_chunks::<16>().0;
        for (first, sums) in (0u32..).step_by(16).zip(vectors).take(cuts.div_ceil(16)) {
            for lane in 0..16 {
                let bin = first + lane as u32;
                let stayed = sums[lane].wrapping_add(extra);
                let moved = leaf.total.wrapping_sub(stayed);
                let (stayed_gradient, stayed_hessian) = self.gradients.unpack(stayed);
                let (moved_gradient, moved_hessian) = self.gradients.unpack(moved);
                // Each side's gradient over its Hessian, on a common denominator to save a division.
                let stayed_pull = stayed_gradient * (moved_hessian + penalty);
                let moved_pull = moved_gradient * (stayed_hessian + penalty);
                let denominator = (stayed_hessian + penalty) * (moved_hessian + penalty);
                let score =
                    (stayed_gradient * stayed_pull + moved_gradient * moved_pull) / denominator;
                let is_allowed = (stayed as i32 >= least)
                    & (moved as i32 >= least)
                    & (bin < cuts as u32)
                    & (monotone_sign * (stayed_pull - moved_pull) >= 0.0);
                let key = score.to_bits() & !255 | (255 - bin);
                keys[lane] = keys[lane].max(key & 0u32.wrapping_sub(is_allowed.into()));
            }
        }
        keys.into_iter().fold(0, u32::max)
    }

    /// The best cut in a random choice of the fields.
    #[inline(always)]
    fn best_cut(&mut self, leaf: &Histogram, least: i32) -> BestCut {
        let field_count = self.binning.fields.len();
        let mut wanted = self.fields_tried;
        let mut best = BestCut::default();
        for (field, bins) in self.binning.fields.iter().enumerate() {
            let left = field_count - field;
            if wanted < left && self.random.random_range(0..left as u32) >= wanted as u32 {
                continue;
            }
            wanted -= 1;
            let cuts = bins.count - 1;
            let missing =
                if bins.has_missing_bin { leaf.total - leaf.running[field][cuts - 1] } else { 0 };
            for missing_stays in [false, true].into_iter().take(1 + usize::from(missing != 0)) {
                let key = self.best_key(
                    leaf,
                    field,
                    cuts,
                    if missing_stays { missing } else { 0 },
                    least,
                );
                if key >> 8 > best.key >> 8 {
                    best = BestCut {
                        key,
                        field,
                        missing_stays: (missing != 0).then_some(missing_stays),
                    };
                }
            }
        }
        best
    }

    /// Keeps the two sides of a split on a monotone field from ever crossing.
    fn bound_children(&self, rule: SplitRule, children: &mut [Histogram; 2]) {
        let monotone_sign = self.monotone_signs[usize::from(rule.field)];
        if monotone_sign != 0.0 {
            let middle = self.step(&children[0]).midpoint(self.step(&children[1]));
            let lower = usize::from(monotone_sign < 0.0);
            children[lower].bounds[1] = middle;
            children[1 - lower].bounds[0] = middle;
        }
    }

    /// Takes one child's running sums from its parent's, which leaves its sibling's.
    fn subtract(&self, parent: &mut [Sums], child: &[Sums]) {
        vectorized(
            #[inline(always)]
            || {
                for ((sums, less), field) in parent.iter_mut().zip(child).zip(&self.binning.fields)
                {
                    sums[..field.count].iter_mut().zip(less).for_each(|(sum, less)| *sum -= less);
                }
            },
        );
    }
}

/// Adds each row to its bin in every field.
fn accumulate(histogram: &mut [Sums], bins: &[u8], packed: &[i64], rows: &[u32]) {
    let width = histogram.len();
    // Reading bins ahead of the additions matters where loads may not pass earlier stores.
    let (eights, rest) = histogram.as_chunks_mut::<8>();
    for &row in rows {
        let bins = &bins[row as usize * width..][..width];
        let value = packed[row as usize];
        let (words, last) = bins.as_chunks::<8>();
        for (sums, word) in eights.iter_mut().zip(words) {
            add_word(sums, u64::from_le_bytes(*word), value);
        }
        let word = match bins.last_chunk() {
            Some(word) => u64::from_le_bytes(*word).unbounded_shr(64 - 8 * last.len() as u32),
            None => last.iter().rev().fold(0, |word, &bin| word << 8 | u64::from(bin)),
        };
        add_word(rest, word, value);
    }
}

/// Adds `value` to the bin that each byte of `word` names.
#[inline(always)]
fn add_word(fields: &mut [Sums], word: u64, value: i64) {
    for (field, sums) in fields.iter_mut().take(8).enumerate() {
        sums[usize::from((word >> (8 * field)) as u8)] += value;
    }
}

impl Criterion for Newton<'_> {
    type Summary = Histogram;

    fn root(&mut self, rows: &[u32]) -> Histogram {
        let running = self.build(rows);
        Histogram {
            total: running[0][self.binning.fields[0].count - 1],
            running,
            bounds: [-LONGEST_STEP, LONGEST_STEP],
        }
    }

    fn best(&mut self, leaf: &Histogram, rows: &[u32], request: Request) -> Option<Candidate> {
        // Rows are not counted per bin, so a side's share of the Hessian stands in for its share of
        // them. At first that is taken to be a share of light rows.
        let row_share = if request.is_repeated { 1.0 } else { self.regularization.light_share };
        let least_share = row_share * (request.min_leaf as f64 - 0.5) / rows.len() as f64;
        let least = ((f64::from(leaf.total as i32) * least_share) as i32).max(1);
        let BestCut { key, field, missing_stays } = vectorized(
            #[inline(always)]
            || self.best_cut(leaf, least),
        );
        let (gradient, hessian) = self.gradients.unpack(leaf.total);
        let gain = f32::from_bits(key & !255)
            - gradient * gradient / (hessian + self.regularization.penalty);

        // Any cut across the empty bins that follow parts these rows alike, so take the middle one.
        let bins = &self.binning.fields[field];
        let lowest = usize::from(!key as u8);
        let running = leaf.running[field].get(lowest..bins.count - 1)?;
        let empty = running.iter().skip(1).take_while(|&sum| *sum == running[0]).count();
        let parts_only_missing = bins.has_missing_bin && empty + 1 == running.len();
        let threshold = lowest + if parts_only_missing { empty } else { empty / 2 };
        let rule = SplitRule::new(field, bins, threshold as u8, missing_stays);
        (gain > self.regularization.least_gain).then_some(Candidate { gain, rule })
    }

    fn divide(
        &mut self,
        mut parent: Histogram,
        rule: SplitRule,
        parts: [&[u32]; 2],
        growing: bool,
    ) -> [Histogram; 2] {
        let bins = &self.binning.fields[usize::from(rule.field)];
        let running = &parent.running[usize::from(rule.field)];
        let missing = if rule.missing_stays { parent.total - running[bins.count - 2] } else { 0 };
        let stayed = running[usize::from(rule.threshold)] + missing;
        let child = |total| Histogram { total, running: Vec::new(), bounds: parent.bounds };
        let mut children = [child(stayed), child(parent.total - stayed)];
        self.bound_children(rule, &mut children);
        if growing {
            let smaller = usize::from(parts[1].len() < parts[0].len());
            children[smaller].running = self.build(parts[smaller]);
            self.subtract(&mut parent.running, &children[smaller].running);
            children[1 - smaller].running = parent.running;
        } else {
            self.pool.push(parent.running);
        }
        children
    }
}
