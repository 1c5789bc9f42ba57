//! Splits that lower Gini impurity: the criterion of CART and of forests.
//!
//! Most nodes of a deep tree have few rows and few classes. So each node numbers the classes that
//! it has, and only the bins that its rows touch are scanned and cleared.

use super::binning::{Binned, Binning};
use super::grow::{Criterion, Rule};
use crate::sample::Random;
use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use rand::prelude::*;

/// Where a row's or a bin's number of rows sits in its count. Its weight is below that.
const ROWS_SHIFT: u32 = 32;

pub(crate) struct Gini<'a> {
    binning: &'a Binning,
    binned: &'a Binned,
    labels: &'a [u16],
    /// How often each row was drawn.
    weights: &'a [u8],
    /// How many fields a node tries.
    tried: usize,
    /// Whether each field gets one random threshold, as in extra trees.
    extra: bool,
    random: Random,
    fields: Vec<usize>,
    /// Each class's number in this node, or `u16::MAX`.
    places: Vec<u16>,
    /// Each of the node's rows: its class's number and its weight.
    members: Vec<(u16, u8)>,
    /// The node's count of each of its classes.
    totals: Vec<u64>,
    /// The same for each bin. It is all zeros between uses.
    histogram: Vec<u64>,
    stayed: Vec<u64>,
}

/// The rows and the weight in a count.
#[inline(always)]
fn unpack(count: u64) -> (usize, f32) {
    ((count >> ROWS_SHIFT) as usize, count as i32 as f32)
}

impl<'a> Gini<'a> {
    pub fn new(
        binning: &'a Binning,
        binned: &'a Binned,
        labels: &'a [u16],
        weights: &'a [u8],
        classes: usize,
        random: Random,
    ) -> Self {
        Self {
            binning,
            binned,
            labels,
            weights,
            tried: binning.fields.len(),
            extra: false,
            random,
            fields: (0..binning.fields.len()).collect(),
            places: vec![u16::MAX; classes],
            members: Vec::new(),
            totals: Vec::new(),
            histogram: vec![0; 256 * classes],
            stayed: vec![0; classes],
        }
    }

    pub fn randomized(self, tried: usize, extra: bool) -> Self {
        Self { tried, extra, ..self }
    }

    fn gather(&mut self, rows: &[u32]) {
        let mut present = Vec::new();
        let member = |&row: &u32| {
            let label = usize::from(self.labels[row as usize]);
            if self.places[label] == u16::MAX {
                self.places[label] = present.len() as u16;
                present.push(label);
            }
            (self.places[label], self.weights[row as usize])
        };
        self.members.clear();
        self.members.extend(rows.iter().map(member));
        present.iter().for_each(|&label| self.places[label] = u16::MAX);
        self.totals.clear();
        self.totals.resize(present.len(), 0);
        for &(class, weight) in &self.members {
            self.totals[usize::from(class)] += 1 << ROWS_SHIFT | u64::from(weight);
        }
    }

    /// Tries fields in random order until enough of them vary. `CLASSES` is 0 if not a constant.
    #[inline(always)]
    fn search<S: Simd, const CLASSES: usize>(
        &mut self,
        simd: S,
        rows: &[u32],
        min_leaf: usize,
    ) -> Option<(f32, Rule)> {
        let classes = if CLASSES > 0 { CLASSES } else { self.totals.len() };
        let (mut best, mut tried) = (None::<(f32, Rule)>, 0);
        for place in 0..self.fields.len() {
            let other = self.random.random_range(place as u32..self.fields.len() as u32);
            self.fields.swap(place, other as usize);
            let field = self.fields[place];
            let (bins, mut touched) = (self.binned.field(field), [0u8; 256]);
            for (&row, &(class, weight)) in rows.iter().zip(&self.members) {
                let bin = usize::from(bins[row as usize]);
                touched[bin] = 1;
                self.histogram[bin * classes + usize::from(class)] +=
                    1 << ROWS_SHIFT | u64::from(weight);
            }
            let (mut filled, mut count) = ([0u8; 256], 0);
            for (part, touched) in touched.chunks_exact(64).enumerate() {
                let mut mask = u8x64::from_slice(simd, touched).simd_eq(1).to_bitmask();
                while mask != 0 {
                    filled[count % 256] = (64 * part) as u8 + mask.trailing_zeros() as u8;
                    (count, mask) = (count + 1, mask & (mask - 1));
                }
            }
            if count > 1 {
                tried += 1;
                let to_beat = best.map_or(0.0, |best| best.0);
                best = self.scan::<CLASSES>(field, &filled[..count], min_leaf, to_beat).or(best);
            }
            for &bin in &filled[..count] {
                self.histogram[usize::from(bin) * classes..][..classes].fill(0);
            }
            if tried >= self.tried && (best.is_some() || tried >= 2 * self.tried) {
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
    ) -> Option<(f32, Rule)> {
        let classes = if CLASSES > 0 { CLASSES } else { self.totals.len() };
        let bins = &self.binning.fields[field];
        let has_gaps = bins.has_gap_bin && usize::from(filled[filled.len() - 1]) + 1 == bins.count;
        let values = &filled[..filled.len() - usize::from(has_gaps)];
        let (lowest, highest) = (values[0], values[values.len() - 1]);
        let drawn = (self.extra && lowest < highest)
            .then(|| bins.threshold_at(self.random.random(), lowest, highest));
        let counts = |bin: u8| &self.histogram[usize::from(bin) * classes..][..classes];
        let (totals, mut constant) = (&self.totals[..classes], [0; CLASSES]);
        let stayed = if CLASSES > 0 { &mut constant[..] } else { &mut self.stayed[..classes] };
        let (all_rows, all_weight) = unpack(totals.iter().sum());
        let mut best = None;
        for gaps_stay in [false, true].into_iter().take(1 + usize::from(has_gaps)) {
            stayed.fill(0);
            if gaps_stay {
                stayed.copy_from_slice(counts(filled[values.len()]));
            }
            let mut found = None;
            for pair in if gaps_stay { values } else { filled }.windows(2) {
                stayed.iter_mut().zip(counts(pair[0])).for_each(|(stayed, count)| *stayed += count);
                let parts_only_gaps = pair[0] == highest;
                if drawn.is_some_and(|drawn| !(pair[0]..pair[1]).contains(&drawn))
                    && !parts_only_gaps
                {
                    continue;
                }
                let (rows, weight) = unpack(stayed.iter().sum());
                // The fall in impurity is how far each class's weight is from its even share, squared.
                let excess = |class: usize| {
                    (unpack(stayed[class]).1 * all_weight - unpack(totals[class]).1 * weight)
                        .powi(2)
                };
                let excess =
                    if CLASSES == 2 { 2.0 * excess(0) } else { (0..classes).map(excess).sum() };
                let gain = excess / (weight * (all_weight - weight) * all_weight);
                let better = (gain > to_beat) & (rows >= min_leaf) & (all_rows - rows >= min_leaf);
                (to_beat, found) = std::hint::select_unpredictable(
                    better,
                    (gain, Some([pair[0], pair[1]])),
                    (to_beat, found),
                );
            }
            if let Some([low, high]) = found {
                let threshold = if low == highest {
                    high - 1
                } else {
                    drawn.unwrap_or(low + (high - low - 1) / 2)
                };
                best = Some((
                    to_beat,
                    Rule::new(field, bins, threshold, has_gaps.then_some(gaps_stay)),
                ));
            }
        }
        best
    }
}

impl Criterion for Gini<'_> {
    type Summary = ();

    fn root(&mut self, _: &[u32]) {}

    fn best(&mut self, (): &(), rows: &[u32], min_leaf: usize) -> Option<(f32, Rule)> {
        self.gather(rows);
        match self.totals.len() {
            ..2 => None,
            2 => dispatch!(Level::new(), simd => self.search::<_, 2>(simd, rows, min_leaf)),
            _ => dispatch!(Level::new(), simd => self.search::<_, 0>(simd, rows, min_leaf)),
        }
    }

    fn divide(&mut self, (): (), _: Rule, _: [&[u32]; 2], _: bool) -> [(); 2] {
        [(); 2]
    }
}
