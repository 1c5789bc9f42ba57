//! Grows a forest of class-share trees, keeps its out-of-bag estimates, and writes it.

use super::binning::{Binned, Binning, Columns};
use super::gini::Gini;
use super::grove::lower_sums;
use super::grow::{Limits, Tree, grow, route};
use super::linked::lower_linked;
use crate::draft::Draft;
use crate::learners::Job;
use crate::sample::{Sample, random};
use rand::prelude::*;
use rayon::prelude::*;
use scorelet_formats::Range;
use std::collections::HashMap;

/// The overall class shares get this weight in a forest's, so that none is ever 0 or 1.
const PRIOR_WEIGHT: f32 = 0.002;
/// Trees are grown this many at a time, which bounds the memory that their estimates take.
const WAVE: usize = 16;
const PILOT_TREES: usize = 32;
/// A forest's tree draws at most this many rows per leaf that it may have, or `LEAST_DRAWS`. More
/// would cost time and change little.
const DRAWS_PER_LEAF: usize = 32;
const LEAST_DRAWS: usize = 1 << 18;
/// Choosing the leaf size estimates about this many rows at most.
const PILOT_ROWS: usize = 50_000;
/// The smallest leaves that are tried where none is given.
const MIN_LEAVES: [usize; 4] = [1, 4, 16, 64];

/// What a forest is grown on.
pub(crate) struct Soil<'a> {
    pub binning: &'a Binning,
    binned: Binned,
    labels: Vec<u16>,
    priors: Vec<f32>,
    /// Each row's family, if any has several members.
    families: Vec<u32>,
}

/// How a forest's trees are grown.
#[derive(Clone, Copy)]
pub(crate) struct Bagging {
    pub trees: usize,
    pub limits: Limits,
    /// How many fields a node tries.
    pub tried: usize,
    /// Whether thresholds are drawn at random.
    pub extra: bool,
    /// Whether each tree gets its own draw of the rows, leaving the others to estimate with.
    pub bootstrap: bool,
    /// Out-of-bag estimates are kept for one row in this many, or for none.
    pub estimate_every: Option<usize>,
}

struct Member {
    tree: Tree,
    /// Each leaf's row of `shares`.
    leaves: Vec<u32>,
    /// Rows of class shares, out of 65,535. Pure leaves of a class share a row.
    shares: Vec<u16>,
}

/// A grown forest.
pub(crate) struct Bag {
    members: Vec<Member>,
    priors: Vec<f32>,
}

/// For each row, sums over the trees that did not draw it.
pub(crate) struct OutOfBag {
    trees: Vec<u32>,
    shares: Vec<f32>,
    squares: Vec<f32>,
}

impl<'a> Soil<'a> {
    pub fn new(binning: &'a Binning, sample: &Sample) -> Self {
        let priors = sample.priors().into_iter().map(|prior| prior as f32).collect();
        let families = Some(sample.families())
            .filter(|families| !families.iter().copied().eq(0..sample.len() as u32));
        Self {
            binning,
            binned: binning.bin(sample),
            labels: sample.labels(),
            priors,
            families: families.unwrap_or_default(),
        }
    }

    /// One tree, and the leaf of each row that it did not draw.
    fn grow_tree(&self, bagging: Bagging, seed: u64, index: usize) -> (Member, Vec<(u32, u32)>) {
        let (count, classes, mut random) =
            (self.labels.len() as u32, self.priors.len(), random(seed, 1000 + index as u64));
        let most_draws = if bagging.trees > 1 {
            LEAST_DRAWS.max(DRAWS_PER_LEAF * bagging.limits.leaves)
        } else {
            usize::MAX
        };
        let draws = if bagging.bootstrap || most_draws < count as usize {
            most_draws.min(count as usize)
        } else {
            0
        };
        let mut weights = vec![u8::from(draws == 0); count as usize];
        for _ in 0..draws {
            let weight = &mut weights[random.random_range(0..count) as usize];
            *weight = weight.saturating_add(1);
        }
        // A family is drawn as one, or a tree would know its out-of-bag rows.
        for (row, &first) in self.families.iter().enumerate() {
            weights[row] = weights[first as usize];
        }
        if !weights.iter().any(|&weight| weight > 0) {
            weights.fill(1);
        }
        let drawn = &mut rows_where(&weights, 1, |weight| weight > 0);
        let others = &mut bagging
            .estimate_every
            .map_or(Vec::new(), |step| rows_where(&weights, step, |weight| weight == 0));
        let mut criterion =
            Gini::new(self.binning, &self.binned, &self.labels, &weights, classes, random)
                .randomized(bagging.tried, bagging.extra);
        let (tree, leaves) =
            grow(&mut criterion, self.binning, &self.binned, drawn, bagging.limits);

        let mut member =
            Member { tree, leaves: Vec::with_capacity(leaves.len()), shares: Vec::new() };
        let (mut pure_rows, mut sums) = (vec![None; classes], vec![0u32; classes]);
        for leaf in leaves {
            let rows = &drawn[leaf.rows];
            let label = |row: &u32| usize::from(self.labels[*row as usize]);
            let mut add_row = || {
                sums.fill(0);
                rows.iter().for_each(|row| sums[label(row)] += u32::from(weights[*row as usize]));
                let unit = f32::from(u16::MAX) / sums.iter().sum::<u32>() as f32;
                member.shares.extend(sums.iter().map(|&sum| (sum as f32 * unit + 0.5) as u16));
                (member.shares.len() / classes - 1) as u32
            };
            let is_pure = rows.iter().all(|row| label(row) == label(&rows[0]));
            let row = if is_pure {
                *pure_rows[label(&rows[0])].get_or_insert_with(add_row)
            } else {
                add_row()
            };
            member.leaves.push(row);
        }
        member.tree.splits.shrink_to_fit();
        member.shares.shrink_to_fit();
        let ranges = if others.is_empty() {
            Vec::new()
        } else {
            route(&member.tree, self.binning, &self.binned, others)
        };
        let mut estimates = Vec::with_capacity(others.len());
        ranges.into_iter().zip(&member.leaves).for_each(|(range, &leaf)| {
            estimates.extend(others[range].iter().map(|&row| (row, leaf)))
        });
        (member, estimates)
    }

    /// Grows a forest, but stops early once it is sure to take more than `room` bytes.
    pub fn grow(&self, bagging: Bagging, room: usize, job: &Job, task: &str) -> (Bag, OutOfBag) {
        let (rows, classes) = (self.labels.len(), self.priors.len());
        let estimated = if bagging.estimate_every.is_some() { rows } else { 0 };
        let mut bag = Bag { members: Vec::new(), priors: self.priors.clone() };
        let mut out_of_bag = OutOfBag {
            trees: vec![0; estimated],
            shares: vec![0.0; estimated * classes],
            squares: vec![0.0; estimated],
        };
        while bag.len() < bagging.trees && bag.splits(bag.len()) * 5 <= room {
            job.report(task, bag.len(), bagging.trees);
            let wave = (bag.len()
                ..bagging.trees.min(bag.len() + if rows > LEAST_DRAWS { WAVE / 4 } else { WAVE }))
                .into_par_iter();
            for (member, estimates) in
                wave.map(|index| self.grow_tree(bagging, job.seed, index)).collect::<Vec<_>>()
            {
                out_of_bag.add(&member, &estimates, classes);
                bag.members.push(member);
            }
        }
        (bag, out_of_bag)
    }

    /// The smallest leaf whose forests would estimate best, judged from a few trees of each.
    pub fn choose_min_leaf(&self, bagging: Bagging, job: &Job) -> usize {
        let error = |min_leaf: usize| {
            let pilot = Bagging {
                trees: PILOT_TREES,
                bootstrap: true,
                estimate_every: Some(self.labels.len().div_ceil(PILOT_ROWS)),
                limits: Limits { min_leaf, ..bagging.limits },
                ..bagging
            };
            self.grow(pilot, usize::MAX, job, "choosing the leaf size")
                .1
                .error_without_noise(&self.labels)
        };
        let mut best = (f64::INFINITY, 1);
        for min_leaf in MIN_LEAVES
            .into_iter()
            .rev()
            .filter(|&min_leaf| min_leaf == 1 || 8 * min_leaf <= self.labels.len())
        {
            match error(min_leaf) {
                error if error < best.0 => best = (error, min_leaf),
                _ => break,
            }
        }
        best.1
    }
}

/// Of every `step`th row, those whose weight is `wanted`.
fn rows_where(weights: &[u8], step: usize, wanted: impl Fn(u8) -> bool) -> Vec<u32> {
    let (mut rows, mut count) = (vec![0; weights.len() / step + 1], 0);
    for (row, &weight) in (0..).zip(weights).step_by(step) {
        // Writing every row and keeping some has no branch to mispredict.
        rows[count] = row;
        count += usize::from(wanted(weight));
    }
    rows.truncate(count);
    rows
}

impl OutOfBag {
    fn add(&mut self, member: &Member, estimates: &[(u32, u32)], classes: usize) {
        for &(row, leaf) in estimates {
            let row = row as usize;
            self.trees[row] += 1;
            for (sum, &share) in self.shares[row * classes..][..classes]
                .iter_mut()
                .zip(&member.shares[leaf as usize * classes..])
            {
                let share = f32::from(share) / f32::from(u16::MAX);
                *sum += share;
                self.squares[row] += share * share;
            }
        }
    }

    /// Each row's class shares as `bag` would give them, from the trees that did not draw it.
    pub fn estimates(&self, bag: &Bag) -> Vec<f32> {
        let rows = self.shares.chunks_exact(bag.priors.len()).zip(&self.trees);
        let mix = |sum: f32, trees: u32, prior: f32| {
            if trees == 0 {
                prior
            } else {
                (1.0 - PRIOR_WEIGHT) * sum / trees as f32 + PRIOR_WEIGHT * prior
            }
        };
        rows.flat_map(|(sums, &trees)| {
            sums.iter().zip(&bag.priors).map(move |(&sum, &prior)| mix(sum, trees, prior))
        })
        .collect()
    }

    /// The Brier score of an endless forest. Multiplying the errors of different trees, and never a
    /// tree's by its own, leaves out the noise that comes from having few.
    fn error_without_noise(&self, labels: &[u16]) -> f64 {
        let (mut total, mut rows) = (0.0, 0.0f64);
        for (row, shares) in self
            .shares
            .chunks_exact(self.shares.len() / labels.len())
            .enumerate()
            .filter(|(row, _)| self.trees[*row] > 1)
        {
            let trees = self.trees[row] as f32;
            let pairs = (shares.iter().map(|sum| sum * sum).sum::<f32>() - self.squares[row])
                / (trees * (trees - 1.0));
            total += f64::from(pairs - 2.0 * shares[usize::from(labels[row])] / trees + 1.0);
            rows += 1.0;
        }
        total / rows.max(1.0)
    }
}

impl Bag {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn trees(&self, count: usize) -> impl Iterator<Item = &Tree> {
        self.members.iter().take(count).map(|member| &member.tree)
    }

    /// The splits in the first `count` trees.
    pub fn splits(&self, count: usize) -> usize {
        self.trees(count).map(|tree| tree.splits.len()).sum()
    }

    /// Adds the stage for the mean class shares of the first `count` trees. Of two classes, it
    /// gives the second's.
    pub fn lower(&self, count: usize, narrow: bool, columns: &Columns, draft: &mut Draft) -> Range {
        let members = &self.members[..count.min(self.len())];
        let scale = (1.0 - PRIOR_WEIGHT) / (f32::from(u16::MAX) * members.len() as f32);
        let bias: Vec<f32> = self.priors.iter().map(|prior| PRIOR_WEIGHT * prior).collect();
        if let [_, bias] = bias[..] {
            let values = |member: &Member| {
                member
                    .leaves
                    .iter()
                    .map(|&row| f32::from(member.shares[2 * row as usize + 1]) * scale)
                    .collect()
            };
            let trees: Vec<_> =
                members.iter().map(|member| (&member.tree, values(member))).collect();
            return lower_sums(&[(&trees, bias.into())], narrow, columns, draft);
        }
        let (mut places, mut values, mut trees) = (HashMap::new(), Vec::new(), Vec::new());
        for member in members {
            let place = |shares: &[u16]| {
                // Coarser shares are more often the same, and are then stored once.
                let step = if narrow { f32::from(u16::MAX) / 51.0 } else { 1.0 };
                let shares: Vec<u16> = shares
                    .iter()
                    .map(|&share| ((f32::from(share) / step).round() * step) as u16)
                    .collect();
                *places.entry(shares).or_insert_with_key(|shares| {
                    values.extend_from_slice(shares);
                    (values.len() / bias.len() - 1) as u32
                })
            };
            let rows: Vec<u32> = member.shares.chunks_exact(bias.len()).map(place).collect();
            trees.push((
                &member.tree,
                member.leaves.iter().map(|&row| rows[row as usize]).collect(),
            ));
        }
        lower_linked(&trees, &values, scale, &bias, columns, draft)
    }
}
