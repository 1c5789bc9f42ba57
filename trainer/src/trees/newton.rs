//! Splits that lower a second-order estimate of the loss: the criterion of boosting.
//!
//! A row's gradient and curvature are rounded into the two halves of one integer. One addition
//! then updates both, sums do not depend on their order or on the threads, and a leaf's histogram
//! is exactly its parent's less its sibling's.

use super::binning::{Binned, Binning};
use super::grow::{Criterion, Rule};
use crate::sample::Random;
use crate::vectorized;
use rand::prelude::*;

/// One field's bins. The padding keeps the fields' first bins out of the same cache sets.
type Sums = [i64; 264];
/// Histograms to use again.
pub(crate) type Pool = Vec<Vec<Sums>>;
/// A histogram over more cells than this is built by several threads.
const PARALLEL_CELLS: usize = 1 << 16;

/// A split that gains less than this, in twice the summed log loss, is not worth its bytes.
const LEAST_GAIN: f32 = 0.01;

/// Where rows are nearly certain the curvature vanishes, and a full step would overshoot.
const LONGEST_STEP: f32 = 4.0;

/// Every row's gradient and curvature.
#[derive(Default)]
pub(crate) struct Gradients {
    packed: Vec<i64>,
    gradient_unit: f32,
    curvature_unit: f32,
}

impl Gradients {
    /// Takes the derivatives of the cross-entropy, `p − y`, whose curvature is `p (1 − p)`.
    pub fn set(&mut self, errors: &[f32]) {
        let curvature = |error: f32| error.abs() * (1.0 - error.abs());
        self.packed.resize(errors.len(), 0);
        vectorized(
            #[inline(always)]
            || {
                let (mut sizes, mut curvatures) = (1e-9, 1e-9);
                for errors in errors.chunks(4096) {
                    let mut lanes = [[0.0f32; 32]; 2];
                    let (whole, rest) = errors.as_chunks::<32>();
                    let mut last = [0.0; 32];
                    last[..rest.len()].copy_from_slice(rest);
                    for errors in whole.iter().chain([&last]) {
                        for lane in 0..32 {
                            lanes[0][lane] += errors[lane].abs();
                            lanes[1][lane] += curvature(errors[lane]);
                        }
                    }
                    sizes += f64::from(lanes[0].iter().sum::<f32>());
                    curvatures += f64::from(lanes[1].iter().sum::<f32>());
                }
                // With these units no sum leaves 31 bits, and no row leaves the 22 that `round` takes.
                let unit = |sum: f64, largest: f32| {
                    ((sum / f64::from(1 << 30)) as f32).max(largest / (1 << 21) as f32)
                };
                (self.gradient_unit, self.curvature_unit) =
                    (unit(sizes, 1.0), unit(curvatures, 0.25));
                let round =
                    |value: f32| i64::from((value + 12_582_912.0).to_bits() as i32 - 0x4B40_0000);
                let (per_gradient, per_curvature) =
                    (self.gradient_unit.recip(), self.curvature_unit.recip());
                for (packed, &error) in self.packed.iter_mut().zip(errors) {
                    *packed = round(error * per_gradient) << 32
                        | (round(curvature(error) * per_curvature) + 1);
                }
            },
        );
    }

    /// The gradient and the curvature in a sum.
    #[inline(always)]
    fn unpack(&self, sum: i64) -> (f32, f32) {
        ((sum >> 32) as i32 as f32 * self.gradient_unit, sum as i32 as f32 * self.curvature_unit)
    }
}

/// A leaf's total, and for each field the running sums of its bins.
pub(crate) struct Histogram {
    total: i64,
    running: Vec<Sums>,
    /// The lowest and the highest step that keep the splits above it monotone.
    bounds: [f32; 2],
}

pub(crate) struct Newton<'a> {
    pub binning: &'a Binning,
    pub binned: &'a Binned,
    pub gradients: &'a Gradients,
    /// The weight of half a leaf's square in the loss.
    pub penalty: f32,
    /// The sign of how each field may move the logit, or 0 if it is free.
    pub rises: &'a [f32],
    /// How many fields a node tries.
    pub tried: usize,
    pub random: &'a mut Random,
    pub pool: &'a mut Pool,
}

impl Newton<'_> {
    /// The step that a leaf should take.
    pub fn value(&mut self, leaf: Histogram) -> f32 {
        let step = self.step(&leaf);
        self.pool.extend((!leaf.running.is_empty()).then_some(leaf.running));
        step
    }

    fn step(&self, leaf: &Histogram) -> f32 {
        let (gradient, curvature) = self.gradients.unpack(leaf.total);
        (-gradient / (curvature + self.penalty)).clamp(leaf.bounds[0], leaf.bounds[1])
    }

    fn build(&mut self, rows: &[u32]) -> Vec<Sums> {
        let fields = &self.binning.fields;
        let parts =
            (rows.len() * fields.len() / PARALLEL_CELLS).clamp(1, rayon::current_num_threads());
        let mut histograms: Vec<_> = (0..parts)
            .map(|_| self.pool.pop().unwrap_or_else(|| vec![[0; _]; fields.len()]))
            .collect();
        let (bins, packed) = (&self.binned.by_row, &self.gradients.packed);
        let fill = |(histogram, rows): (&mut Vec<Sums>, &[u32])| {
            histogram.iter_mut().zip(fields).for_each(|(sums, field)| sums[..field.count].fill(0));
            accumulate(histogram, bins, packed, rows);
        };
        if let [histogram] = &mut histograms[..] {
            fill((histogram, rows));
        } else {
            use rayon::prelude::*;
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
            sums.iter_mut().fold(0, |passed, sum| {
                *sum += passed;
                *sum
            });
        }
        self.pool.append(&mut histograms);
        whole
    }

    /// The best cut among `running`, with `extra` added to what stays. Its low byte is the bin,
    /// and the rest is its score, so the largest key wins.
    #[inline(always)]
    fn best_key(
        &self,
        running: &Sums,
        cuts: usize,
        extra: i64,
        total: i64,
        (least, rise): (i32, f32),
    ) -> u32 {
        let mut keys = [0; 16];
        // Whole vectors are scored, and what lies past the last cut is masked out.
        for (first, sums) in
            (0u32..).step_by(16).zip(running.as_chunks::<16>().0).take(cuts.div_ceil(16))
        {
            for lane in 0..16 {
                let (bin, stayed) = (first + lane as u32, sums[lane].wrapping_add(extra));
                let moved = total.wrapping_sub(stayed);
                let ((g, h), (other_g, other_h)) =
                    (self.gradients.unpack(stayed), self.gradients.unpack(moved));
                let (h, other_h) = (h + self.penalty, other_h + self.penalty);
                let score = (g * g * other_h + other_g * other_g * h) / (h * other_h);
                let allowed = (stayed as i32 >= least)
                    & (moved as i32 >= least)
                    & (bin < cuts as u32)
                    & (rise * (g * other_h - other_g * h) >= 0.0);
                keys[lane] = keys[lane].max(
                    (score.to_bits() & !255 | (255 - bin)) & 0u32.wrapping_sub(allowed.into()),
                );
            }
        }
        keys.into_iter().fold(0, u32::max)
    }
}

/// Adds each row to its bin in every field.
fn accumulate(histogram: &mut [Sums], bins: &[u8], packed: &[i64], rows: &[u32]) {
    let width = histogram.len();
    // Reading bins ahead of the additions matters where loads may not pass earlier stores.
    let (eights, rest) = histogram.as_chunks_mut::<8>();
    for &row in rows {
        let (bins, value) = (&bins[row as usize * width..][..width], packed[row as usize]);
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

    fn best(&mut self, leaf: &Histogram, rows: &[u32], min_leaf: usize) -> Option<(f32, Rule)> {
        // Rows are not counted per bin; a side's share of the curvature stands in for its share of them.
        let least = ((f64::from(leaf.total as i32) * (min_leaf as f64 - 0.5) / rows.len() as f64)
            as i32)
            .max(1);
        let count = self.binning.fields.len();
        let mut wanted = self.tried;
        let mut best = (0, 0, None);
        vectorized(
            #[inline(always)]
            || {
                for (index, (field, running)) in
                    self.binning.fields.iter().zip(&leaf.running).enumerate()
                {
                    if wanted < count - index
                        && self.random.random_range(0..(count - index) as u32) >= wanted as u32
                    {
                        continue;
                    }
                    wanted -= 1;
                    let cuts = field.count - 1;
                    let gaps = if field.has_gap_bin { leaf.total - running[cuts - 1] } else { 0 };
                    for gaps_stay in [false, true].into_iter().take(1 + usize::from(gaps != 0)) {
                        let key = self.best_key(
                            running,
                            cuts,
                            if gaps_stay { gaps } else { 0 },
                            leaf.total,
                            (least, self.rises[index]),
                        );
                        if key >> 8 > best.0 >> 8 {
                            best = (key, index, (gaps != 0).then_some(gaps_stay));
                        }
                    }
                }
            },
        );
        let (key, index, gaps_stay) = best;
        let (gradient, curvature) = self.gradients.unpack(leaf.total);
        let gain = f32::from_bits(key & !255) - gradient * gradient / (curvature + self.penalty);
        // Any cut across the empty bins that follow parts these rows alike, so take the middle one.
        let (field, low) = (&self.binning.fields[index], usize::from(!key as u8));
        let running = leaf.running[index].get(low..field.count - 1)?;
        let empty = running.iter().skip(1).take_while(|&sum| *sum == running[0]).count();
        let parts_only_gaps = field.has_gap_bin && empty + 1 == running.len();
        let threshold = low + if parts_only_gaps { empty } else { empty / 2 };
        (gain > LEAST_GAIN).then(|| (gain, Rule::new(index, field, threshold as u8, gaps_stay)))
    }

    fn divide(
        &mut self,
        mut parent: Histogram,
        rule: Rule,
        parts: [&[u32]; 2],
        growing: bool,
    ) -> [Histogram; 2] {
        let (field, running) = (
            &self.binning.fields[usize::from(rule.field)],
            &parent.running[usize::from(rule.field)],
        );
        let gaps = if rule.gaps_stay { parent.total - running[field.count - 2] } else { 0 };
        let stayed = running[usize::from(rule.threshold)] + gaps;
        let mut children = [stayed, parent.total - stayed].map(|total| Histogram {
            total,
            running: Vec::new(),
            bounds: parent.bounds,
        });
        let rise = self.rises[usize::from(rule.field)];
        if rise != 0.0 {
            let (middle, lower) = (
                self.step(&children[0])
                    .midpoint(self.step(&children[1]))
                    .clamp(parent.bounds[0], parent.bounds[1]),
                usize::from(rise < 0.0),
            );
            (children[lower].bounds[1], children[1 - lower].bounds[0]) = (middle, middle);
        }
        if growing {
            let smaller = usize::from(parts[1].len() < parts[0].len());
            children[smaller].running = self.build(parts[smaller]);
            vectorized(
                #[inline(always)]
                || {
                    for ((sums, less), field) in parent
                        .running
                        .iter_mut()
                        .zip(&children[smaller].running)
                        .zip(&self.binning.fields)
                    {
                        sums[..field.count]
                            .iter_mut()
                            .zip(less)
                            .for_each(|(sum, less)| *sum -= less);
                    }
                },
            );
            children[1 - smaller].running = parent.running;
        } else {
            self.pool.push(parent.running);
        }
        children
    }
}
