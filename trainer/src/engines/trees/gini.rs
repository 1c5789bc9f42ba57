//! Splits that lower the weighted Gini impurity: the criterion of CART and of forests.
//!
//! Most nodes of a deep tree have few rows and few classes. So each node numbers the classes that
//! it has, and only the bins that its rows touch are scanned and cleared.

use super::bagging::{Bagging, BinnedSample};
use super::grow::{Candidate, Criterion, Request};
use crate::features::binning::SplitRule;
use crate::numeric::Random;
use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use rand::prelude::*;

/// A count holds a number of rows in its upper half, and their weight in its lower.
const ONE_ROW: u64 = 1 << 32;
/// Real weights are rounded to whole numbers that add up to about this.
const TOTAL_WEIGHT: f64 = (1u32 << 30) as f64;
/// Marks a class that the node does not have.
const ABSENT: u16 = u16::MAX;

/// One of a node's rows.
#[derive(Clone, Copy)]
struct Member {
    /// Its class's number in the node.
    class: u16,
    weight: u32,
}

pub(super) struct Gini<'a> {
    sample: &'a BinnedSample<'a>,
    bagging: &'a Bagging,
    /// How often each row was drawn.
    draws: &'a [u8],
    /// What a real weight is multiplied by before it is rounded.
    weight_factor: f32,
    random: Random,
    /// The fields, in the order in which they were last tried.
    fields: Vec<usize>,
    /// Each class's number in the node. All are [`ABSENT`] between uses.
    class_numbers: Vec<u16>,
    members: Vec<Member>,
    /// The node's count of each of its classes.
    totals: Vec<u64>,
    /// The same for each bin. It is all zeros between uses.
    histogram: Vec<u64>,
    /// The same for the bins up to a cut.
    stayed: Vec<u64>,
}

#[inline(always)]
fn rows_in(count: u64) -> usize {
    (count / ONE_ROW) as usize
}

#[inline(always)]
fn weight_in(count: u64) -> f32 {
    count as i32 as f32
}

/// The bins that are marked with a 1, ascending, and how many they are.
#[inline(always)]
fn marked_bins<S: Simd>(simd: S, marks: &[u8; 256]) -> ([u8; 256], usize) {
    let mut bins = [0u8; 256];
    let mut count = 0;
    for (part, marks) in marks.chunks_exact(64).enumerate() {
        let mut mask = u8x64::from_slice(simd, marks).simd_eq(1).to_bitmask();
        while mask != 0 {
            bins[count % 256] = (64 * part) as u8 + mask.trailing_zeros() as u8;
            count += 1;
            mask &= mask - 1;
        }
    }
    (bins, count)
}

/// How much a cut lowers the impurity: how far each class's weight on one side is from its even
/// share, squared. `CLASSES` is 0 if it is not a constant.
#[inline(always)]
fn gain<const CLASSES: usize>(stayed: &[u64], totals: &[u64], stayed_sum: u64, total: u64) -> f32 {
    let excess = |class: usize| {
        (weight_in(stayed[class]) * weight_in(total)
            - weight_in(totals[class]) * weight_in(stayed_sum))
        .powi(2)
    };
    let excess = if CLASSES == 2 { 2.0 * excess(0) } else { (0..totals.len()).map(excess).sum() };
    excess / (weight_in(stayed_sum) * weight_in(total - stayed_sum) * weight_in(total))
}

impl<'a> Gini<'a> {
    pub fn new(
        sample: &'a BinnedSample,
        bagging: &'a Bagging,
        draws: &'a [u8],
        random: Random,
    ) -> Self {
        let classes = sample.targets.classes();
        let drawn_weight = |weights: &[f32]| {
            weights
                .iter()
                .zip(draws)
                .map(|(&weight, &draws)| f64::from(weight) * f64::from(draws))
                .sum::<f64>()
        };
        Self {
            sample,
            bagging,
            draws,
            weight_factor: sample
                .targets
                .weights()
                .map_or(1.0, |all| TOTAL_WEIGHT / drawn_weight(all))
                as f32,
            random,
            fields: (0..sample.binning.fields.len()).collect(),
            class_numbers: vec![ABSENT; classes],
            members: Vec::new(),
            totals: Vec::new(),
            histogram: vec![0; 256 * classes],
            stayed: vec![0; classes],
        }
    }

    /// Lists the node's rows as `members`, and counts its classes. `weigh` gives a row's weight
    /// from its number and its draws.
    #[inline(always)]
    fn gather(&mut self, rows: &[u32], weigh: impl Fn(usize, u8) -> u32) {
        let labels = &self.sample.targets.labels[..];
        let draws = &self.draws[..labels.len()];
        let class_numbers = &mut self.class_numbers[..];
        let totals = &mut self.totals;
        totals.clear();
        self.members.clear();
        self.members.extend(rows.iter().map(|&row| {
            let row = row as usize;
            let class = &mut class_numbers[usize::from(labels[row])];
            if *class == ABSENT {
                *class = totals.len() as u16;
                totals.push(0);
            }
            let weight = weigh(row, draws[row]);
            totals[usize::from(*class)] += ONE_ROW | u64::from(weight);
            Member { class: *class, weight }
        }));
        class_numbers.fill(ABSENT);
    }

    /// Tries fields in random order until enough of them vary. `CLASSES` is 0 if it is not a constant.
    #[inline(always)]
    fn search<S: Simd, const CLASSES: usize>(
        &mut self,
        simd: S,
        rows: &[u32],
        min_leaf: usize,
    ) -> Option<Candidate> {
        let classes = if CLASSES > 0 { CLASSES } else { self.totals.len() };
        let wanted = self.bagging.fields_tried;
        let mut best: Option<Candidate> = None;
        let mut tried = 0;
        for place in 0..self.fields.len() {
            let other = self.random.random_range(place as u32..self.fields.len() as u32);
            self.fields.swap(place, other as usize);
            let field = self.fields[place];
            let bins = self.sample.binned.field(field);
            let mut touched = [0u8; 256];
            let histogram = &mut self.histogram[..256 * classes];
            for (&row, member) in rows.iter().zip(&self.members) {
                let bin = usize::from(bins[row as usize]);
                touched[bin] = 1;
                histogram[bin * classes + usize::from(member.class)] +=
                    ONE_ROW | u64::from(member.weight);
            }
            let (filled, count) = marked_bins(simd, &touched);
            if count > 1 {
                tried += 1;
                let to_beat = best.map_or(0.0, |best| best.gain);
                best = self.scan::<CLASSES>(field, &filled[..count], min_leaf, to_beat).or(best);
            }
            for &bin in &filled[..count] {
                self.histogram[usize::from(bin) * classes..][..classes].fill(0);
            }
            // If none of the wanted fields can be split, as many more get a chance.
            if tried >= wanted && (best.is_some() || tried >= 2 * wanted) {
                break;
            }
        }
        best
    }

    /// The field's best cut between the `filled` bins, if it gains more than `to_beat`.
    #[inline(always)]
    fn scan<const CLASSES: usize>(
        &mut self,
        field: usize,
        filled: &[u8],
        min_leaf: usize,
        mut to_beat: f32,
    ) -> Option<Candidate> {
        let classes = if CLASSES > 0 { CLASSES } else { self.totals.len() };
        let bins = &self.sample.binning.fields[field];
        let has_missing =
            bins.has_missing_bin && usize::from(filled[filled.len() - 1]) + 1 == bins.count;
        let present = &filled[..filled.len() - usize::from(has_missing)];
        let lowest = present[0];
        let highest = present[present.len() - 1];
        let drawn_cut = (self.bagging.random_thresholds && lowest < highest)
            .then(|| bins.threshold_at(self.random.random(), lowest, highest));
        let counts = |bin: u8| &self.histogram[usize::from(bin) * classes..][..classes];
        let totals = &self.totals[..classes];
        let total: u64 = totals.iter().sum();
        // With a constant number of classes, the running counts can stay in registers.
        let mut in_registers = [0; CLASSES];
        let stayed = if CLASSES > 0 { &mut in_registers[..] } else { &mut self.stayed[..classes] };
        let mut best = None;
        for missing_stays in [false, true].into_iter().take(1 + usize::from(has_missing)) {
            stayed.fill(0);
            if missing_stays {
                stayed.copy_from_slice(counts(filled[present.len()]));
            }
            // The filled bins on either side of the best cut.
            let mut found = None;
            for pair in if missing_stays { present } else { filled }.windows(2) {
                stayed.iter_mut().zip(counts(pair[0])).for_each(|(stayed, count)| *stayed += count);
                let parts_only_missing = pair[0] == highest;
                if drawn_cut.is_some_and(|cut| !(pair[0]..pair[1]).contains(&cut))
                    && !parts_only_missing
                {
                    continue;
                }
                let stayed_sum: u64 = stayed.iter().sum();
                let gain = gain::<CLASSES>(stayed, totals, stayed_sum, total);
                let has_rows =
                    (rows_in(stayed_sum) >= min_leaf) & (rows_in(total - stayed_sum) >= min_leaf);
                let this = (gain, Some([pair[0], pair[1]]));
                (to_beat, found) = std::hint::select_unpredictable(
                    (gain > to_beat) & has_rows,
                    this,
                    (to_beat, found),
                );
            }
            if let Some([low, high]) = found {
                let middle = low + (high - low - 1) / 2;
                let threshold = if low == highest { high - 1 } else { drawn_cut.unwrap_or(middle) };
                let rule =
                    SplitRule::new(field, bins, threshold, has_missing.then_some(missing_stays));
                best = Some(Candidate { gain: to_beat, rule });
            }
        }
        best
    }
}

impl Criterion for Gini<'_> {
    type Summary = ();

    fn root(&mut self, _: &[u32]) {}

    fn best(
        &mut self,
        (): &(),
        rows: &[u32],
        Request { min_leaf, .. }: Request,
    ) -> Option<Candidate> {
        let factor = self.weight_factor;
        match self.sample.targets.weights() {
            None => self.gather(rows, |_, draws| draws.into()),
            // Rounding up leaves no row without weight.
            Some(weights) => self
                .gather(rows, |row, draws| (f32::from(draws) * weights[row] * factor) as u32 + 1),
        }
        match self.totals.len() {
            ..2 => None,
            2 => dispatch!(Level::new(), simd => self.search::<_, 2>(simd, rows, min_leaf)),
            _ => dispatch!(Level::new(), simd => self.search::<_, 0>(simd, rows, min_leaf)),
        }
    }

    fn divide(&mut self, (): (), _: SplitRule, _: [&[u32]; 2], _: bool) -> [(); 2] {
        [(); 2]
    }
}
