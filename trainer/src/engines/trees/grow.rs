//! Grows one tree, always splitting the leaf that gains most.

use crate::features::binning::{Binned, Binning, SplitRule, StoredBins};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// More rows than this are parted by several threads.
const PARALLEL_ROWS: usize = 1 << 15;

/// Split `j` of a tree moves some rows of leaf `from` to the new leaf `j + 1`.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub from: u32,
    pub rule: SplitRule,
}

/// A tree's shape. What its leaves hold is the learner's business.
#[derive(Clone, Default)]
pub(crate) struct GrownTree {
    pub splits: Vec<Split>,
}

impl GrownTree {
    pub fn rules(&self) -> impl Iterator<Item = SplitRule> {
        self.splits.iter().map(|split| split.rule)
    }

    /// The same tree on the columns of a model's bins stage. Each leaf holds its own number.
    pub fn to_stored(&self, bins: &StoredBins) -> scorelet_graph::Tree {
        scorelet_graph::Tree::grown(self.splits.iter().map(|split| {
            let (column, threshold) = bins.translate(split.rule);
            (split.from, column, threshold)
        }))
    }
}

/// How large a tree may grow.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub leaves: usize,
    pub depth: usize,
    /// The fewest rows in a leaf.
    pub min_leaf: usize,
}

/// A leaf's best split, and what it would gain.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub gain: f32,
    pub rule: SplitRule,
}

/// What a criterion is asked for. It may only estimate the rows on each side of a split, so where
/// its answer leaves too few, it is asked again for twice as many.
#[derive(Clone, Copy)]
pub(super) struct Request {
    /// The fewest rows on either side.
    pub min_leaf: usize,
    pub is_repeated: bool,
}

/// How splits are judged.
pub(super) trait Criterion {
    /// What is known of a leaf's rows.
    type Summary;

    fn root(&mut self, rows: &[u32]) -> Self::Summary;

    /// The best split of a leaf, if any gains.
    fn best(
        &mut self,
        summary: &Self::Summary,
        rows: &[u32],
        request: Request,
    ) -> Option<Candidate>;

    /// The summaries of a leaf's two parts. They will be searched only if `growing`.
    fn divide(
        &mut self,
        parent: Self::Summary,
        rule: SplitRule,
        parts: [&[u32]; 2],
        growing: bool,
    ) -> [Self::Summary; 2];
}

/// A leaf of a grown tree.
pub(super) struct Leaf<S> {
    /// Where its rows now lie.
    pub rows: Range<usize>,
    pub summary: S,
    depth: usize,
    request: Request,
}

/// Grows a tree on `rows`, which it sorts by leaf.
pub(super) fn grow<C: Criterion>(
    criterion: &mut C,
    binning: &Binning,
    binned: &Binned,
    rows: &mut [u32],
    limits: Limits,
) -> (GrownTree, Vec<Leaf<C::Summary>>) {
    let request = Request { min_leaf: limits.min_leaf, is_repeated: false };
    let root = Leaf { rows: 0..rows.len(), summary: criterion.root(rows), depth: 0, request };
    let mut leaves = vec![Some(root)];
    // Each leaf's best rule, and the leaves that have one, by their gains.
    let mut best_rules = vec![SplitRule::default()];
    let mut queue = BinaryHeap::new();
    let mut unsearched = vec![0];
    let mut tree = GrownTree::default();
    let mut spare = vec![0; rows.len()];
    while leaves.len() < limits.leaves {
        for index in unsearched.drain(..) {
            let leaf: &Leaf<_> =
                leaves[index].as_ref().expect("a leaf is taken only while it is split");
            if leaf.depth < limits.depth
                && leaf.rows.len() >= 2 * leaf.request.min_leaf
                && let Some(best) =
                    criterion.best(&leaf.summary, &rows[leaf.rows.clone()], leaf.request)
            {
                // Gains are not negative, so their bits sort as they do.
                queue.push((best.gain.to_bits(), Reverse(index as u32)));
                best_rules[index] = best.rule;
            }
        }
        let Some((_, Reverse(from))) = queue.pop() else { break };
        let index = from as usize;
        let rule = best_rules[index];
        let leaf = leaves[index].take().expect("a leaf is queued once");
        let middle = leaf.rows.start
            + partition(binning, binned, rule, &mut rows[leaf.rows.clone()], &mut spare);
        let stayed = leaf.rows.start..middle;
        let moved = middle..leaf.rows.end;
        unsearched.push(index);
        if stayed.len().min(moved.len()) < limits.min_leaf {
            let request = Request { min_leaf: 2 * leaf.request.min_leaf, is_repeated: true };
            leaves[index] = Some(Leaf { request, ..leaf });
            continue;
        }
        let depth = leaf.depth + 1;
        let growing = depth < limits.depth && leaves.len() + 1 < limits.leaves;
        let parts = [&rows[stayed.clone()], &rows[moved.clone()]];
        let [first, second] = criterion.divide(leaf.summary, rule, parts, growing);
        unsearched.push(leaves.len());
        leaves[index] = Some(Leaf { rows: stayed, summary: first, depth, request });
        leaves.push(Some(Leaf { rows: moved, summary: second, depth, request }));
        best_rules.push(rule);
        tree.splits.push(Split { from, rule });
    }
    (tree, leaves.into_iter().flatten().collect())
}

/// Sorts rows that the tree was not grown on by leaf, and returns where each leaf's lie.
pub(super) fn route(
    tree: &GrownTree,
    binning: &Binning,
    binned: &Binned,
    rows: &mut [u32],
) -> Vec<Range<usize>> {
    let mut leaves = Vec::with_capacity(tree.splits.len() + 1);
    let mut spare = vec![0; rows.len()];
    leaves.push(0..rows.len());
    for split in &tree.splits {
        let range = leaves[split.from as usize].clone();
        let middle = range.start
            + partition(binning, binned, split.rule, &mut rows[range.clone()], &mut spare);
        leaves[split.from as usize].end = middle;
        leaves.push(middle..range.end);
    }
    leaves
}

/// Puts the rows that stay before those that move, each in order, and counts the former.
fn partition(
    binning: &Binning,
    binned: &Binned,
    rule: SplitRule,
    rows: &mut [u32],
    spare: &mut [u32],
) -> usize {
    let spare = &mut spare[..rows.len()];
    if rows.len() > PARALLEL_ROWS {
        let half = rows.len() / 2;
        let (front, back) = rows.split_at_mut(half);
        let (front_spare, back_spare) = spare.split_at_mut(half);
        let (first, second) = rayon::join(
            || partition(binning, binned, rule, front, front_spare),
            || partition(binning, binned, rule, back, back_spare),
        );
        rows[first..half + second].rotate_left(half - first);
        return first + second;
    }
    let field = usize::from(rule.field);
    // The bins that move are one run, so a single wrapping comparison finds them.
    let start = usize::from(rule.threshold) + 1;
    let length =
        (binning.fields[field].count - usize::from(rule.missing_stays)).saturating_sub(start);
    let bins = binned.field(field);
    let mut stayed = 0;
    for index in 0..rows.len() {
        let row = rows[index];
        rows[stayed] = row;
        spare[index - stayed] = row;
        stayed += usize::from(usize::from(bins[row as usize]).wrapping_sub(start) >= length);
    }
    let moved = rows.len() - stayed;
    rows[stayed..].copy_from_slice(&spare[..moved]);
    stayed
}
