//! Grows a forest, each tree on its own draw of the customers.

use super::forest::{Forest, ShareTree, WHOLE_SHARE};
use super::gini::Gini;
use super::grow::{GrownTree, Leaf, Limits, grow, route};
use super::out_of_bag::OutOfBag;
use super::shape::LEAST_BYTES_PER_SPLIT;
use crate::engines::Control;
use crate::error::Result;
use crate::features::binning::{Binned, Binning};
use crate::numeric::{Random, Seed, Stream, Targets};
use crate::samples::Sample;
use rand::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Trees are grown this many at a time, which bounds the memory that their estimates take.
const WAVE: usize = 16;
/// A forest's tree draws at most this many rows per leaf that it may have, or `LEAST_DRAWS`. More
/// would cost time and change little.
const DRAWS_PER_LEAF: usize = 32;
const LEAST_DRAWS: usize = 1 << 18;
/// The smallest leaves that are tried where none is given, the largest first.
const MIN_LEAVES: [usize; 4] = [64, 16, 4, 1];
/// Each of those is tried with this many trees, which estimate about this many rows at most.
const PILOT_TREES: usize = 32;
const PILOT_ROWS: usize = 50_000;

/// How a forest's trees are grown.
#[derive(Clone, Copy)]
pub(crate) struct Bagging {
    pub trees: usize,
    pub limits: Limits,
    /// How many fields a node tries.
    pub fields_tried: usize,
    /// Whether thresholds are drawn at random, as in extra trees.
    pub random_thresholds: bool,
    /// Whether each tree gets its own draw of the customers, leaving the others to estimate with.
    pub bootstrap: bool,
    /// Out-of-bag estimates are kept for one row in this many, or for none.
    pub estimate_every: Option<usize>,
    pub seed: Seed,
}

/// What a forest is grown on. Rows are numbered by their places in the sample.
pub(crate) struct BinnedSample<'a> {
    pub binning: &'a Binning,
    pub(super) binned: Binned,
    pub(super) targets: Targets,
    /// Each row's customer, numbered from 0, unless every row is a different one.
    customers: Option<Vec<u32>>,
    customer_count: usize,
}

impl<'a> BinnedSample<'a> {
    pub fn new(binning: &'a Binning, sample: &Sample) -> Self {
        let targets = sample.targets();
        let mut numbers = FxHashMap::default();
        let mut number = |&group: &u32| {
            let unused = numbers.len() as u32;
            *numbers.entry(group).or_insert(unused)
        };
        let customers: Option<Vec<u32>> =
            targets.groups().map(|groups| groups.iter().map(&mut number).collect());
        let customer_count = if customers.is_some() { numbers.len() } else { sample.len() };
        Self { binning, binned: binning.bin(sample), targets, customers, customer_count }
    }

    /// How often one tree draws each row. A customer's rows are drawn as one, or the tree would
    /// know the rows that it is said to have left out.
    fn draw(&self, bagging: &Bagging, random: &mut Random) -> Vec<u8> {
        let rows = self.targets.len();
        let most_rows = LEAST_DRAWS.max(DRAWS_PER_LEAF * bagging.limits.leaves);
        let drawn_rows = if bagging.trees > 1 { rows.min(most_rows) } else { rows };
        if !bagging.bootstrap && drawn_rows == rows {
            return vec![1; rows];
        }
        let mut draws = vec![0u8; self.customer_count];
        for _ in 0..(self.customer_count * drawn_rows).div_ceil(rows) {
            let own = &mut draws[random.random_range(0..self.customer_count as u32) as usize];
            *own = own.saturating_add(1);
        }
        match &self.customers {
            Some(customers) => customers.iter().map(|&customer| draws[customer as usize]).collect(),
            None => draws,
        }
    }

    /// One tree, and for each estimated row that it did not draw, that row and its row of shares.
    fn grow_tree(&self, bagging: &Bagging, index: usize) -> (ShareTree, Vec<(u32, u32)>) {
        let mut random = bagging.seed.numbered_stream(Stream::BaggedTree, index);
        let draws = self.draw(bagging, &mut random);
        let mut drawn = rows_where(&draws, 1, |draws| draws > 0);
        let mut criterion = Gini::new(self, bagging, &draws, random);
        let (tree, leaves) =
            grow(&mut criterion, self.binning, &self.binned, &mut drawn, bagging.limits);
        let tree = self.with_shares(tree, &leaves, &drawn, &draws);

        let Some(step) = bagging.estimate_every else { return (tree, Vec::new()) };
        let mut others = rows_where(&draws, step, |draws| draws == 0);
        let ranges = route(&tree.tree, self.binning, &self.binned, &mut others);
        let mut left_out = Vec::with_capacity(others.len());
        for (range, &share_row) in ranges.into_iter().zip(&tree.leaf_rows) {
            left_out.extend(others[range].iter().map(|&row| (row, share_row)));
        }
        (tree, left_out)
    }

    /// Gives each leaf the weighted class shares of its rows.
    fn with_shares(
        &self,
        mut tree: GrownTree,
        leaves: &[Leaf<()>],
        drawn: &[u32],
        draws: &[u8],
    ) -> ShareTree {
        let classes = self.targets.classes();
        let class = |row: &u32| self.targets.class(*row as usize);
        let mut leaf_rows = Vec::with_capacity(leaves.len());
        let mut shares = Vec::new();
        let mut pure_rows = vec![None; classes];
        let mut sums = vec![0.0; classes];
        for leaf in leaves {
            let rows = &drawn[leaf.rows.clone()];
            let first_class = class(&rows[0]);
            let is_pure = rows.iter().all(|row| class(row) == first_class);
            if let Some(share_row) = pure_rows[first_class].filter(|_| is_pure) {
                leaf_rows.push(share_row);
                continue;
            }
            let share_row = (shares.len() / classes) as u32;
            leaf_rows.push(share_row);
            if is_pure {
                pure_rows[first_class] = Some(share_row);
            }
            sums.fill(0.0);
            for row in rows {
                sums[class(row)] +=
                    f64::from(draws[*row as usize]) * self.targets.weight(*row as usize);
            }
            let unit = f64::from(WHOLE_SHARE) / sums.iter().sum::<f64>();
            shares.extend(sums.iter().map(|sum| (sum * unit + 0.5) as u16));
        }
        tree.splits.shrink_to_fit();
        shares.shrink_to_fit();
        ShareTree { tree, leaf_rows, shares }
    }

    /// Grows a forest, but stops early once it is sure to take more than `room` bytes.
    pub fn grow(
        &self,
        bagging: Bagging,
        room: usize,
        control: Control,
        task: &str,
    ) -> Result<(Forest, OutOfBag)> {
        let rows = self.targets.len();
        let priors: Vec<f32> =
            self.targets.priors().into_iter().map(|prior| prior as f32).collect();
        let mut out_of_bag = OutOfBag::new(bagging.estimate_every.map_or(0, |_| rows), &priors);
        let mut forest = Forest { trees: Vec::new(), priors };
        let wave = if rows > LEAST_DRAWS { WAVE / 4 } else { WAVE };
        while forest.len() < bagging.trees
            && LEAST_BYTES_PER_SPLIT * forest.splits(forest.len()) <= room
        {
            control.step(task, forest.len(), bagging.trees)?;
            let indices = (forest.len()..bagging.trees.min(forest.len() + wave)).into_par_iter();
            let grown: Vec<_> = indices.map(|index| self.grow_tree(&bagging, index)).collect();
            for (tree, left_out) in grown {
                out_of_bag.add(&tree, &left_out);
                forest.trees.push(tree);
            }
        }
        Ok((forest, out_of_bag))
    }

    /// The smallest leaf whose forests would estimate best. Smaller ones are tried while they gain.
    pub fn choose_min_leaf(&self, bagging: Bagging, control: Control) -> Result<usize> {
        let rows = self.targets.len();
        let mut best = 1;
        let mut lowest_error = f64::INFINITY;
        for min_leaf in
            MIN_LEAVES.into_iter().filter(|&min_leaf| min_leaf == 1 || 8 * min_leaf <= rows)
        {
            let pilot = Bagging {
                trees: PILOT_TREES,
                bootstrap: true,
                estimate_every: Some(rows.div_ceil(PILOT_ROWS)),
                limits: Limits { min_leaf, ..bagging.limits },
                ..bagging
            };
            let (_, out_of_bag) =
                self.grow(pilot, usize::MAX, control, "choosing the leaf size")?;
            let error = out_of_bag.brier_without_noise(&self.targets);
            if error >= lowest_error {
                break;
            }
            best = min_leaf;
            lowest_error = error;
        }
        Ok(best)
    }
}

/// Of every `step`th row, those whose number of draws is `wanted`.
fn rows_where(draws: &[u8], step: usize, wanted: impl Fn(u8) -> bool) -> Vec<u32> {
    let mut rows = vec![0; draws.len() / step + 1];
    let mut count = 0;
    for (row, &own) in (0..).zip(draws).step_by(step) {
        // Writing every row and keeping some has no branch to mispredict.
        rows[count] = row;
        count += usize::from(wanted(own));
    }
    rows.truncate(count);
    rows
}
