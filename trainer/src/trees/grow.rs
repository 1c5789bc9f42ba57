//! Grows one tree, always splitting the leaf that gains most.

use super::binning::{Binned, Binning, FieldBins};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// More rows than this are parted by several threads.
const PARALLEL_ROWS: usize = 1 << 15;

/// Which rows a split moves: those whose bin is above the threshold.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rule {
    pub field: u16,
    pub threshold: u8,
    /// Keeps back the gap bin, which is otherwise above every threshold.
    pub gaps_stay: bool,
}

impl Rule {
    /// `gaps_stay` is `None` if no row at the split had a gap.
    pub(super) fn new(
        field: usize,
        bins: &FieldBins,
        threshold: u8,
        gaps_stay: Option<bool>,
    ) -> Self {
        let gaps_stay = bins.has_gap_bin && gaps_stay.unwrap_or(bins.typical <= threshold);
        Self { field: field as u16, threshold, gaps_stay }
    }

    pub(super) fn key(self) -> (u16, bool) {
        (self.field, self.gaps_stay)
    }
}

/// Split `j` of a tree moves some rows of leaf `from` to the new leaf `j + 1`.
#[derive(Clone, Copy)]
pub(crate) struct Split {
    pub from: u32,
    pub rule: Rule,
}

/// A tree's shape. What its leaves hold is the learner's business.
#[derive(Clone, Default)]
pub(crate) struct Tree {
    pub splits: Vec<Split>,
}

/// A split, or the leaf that ends a path.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Split(usize),
    Leaf(usize),
}

impl Tree {
    /// The root, and where each split's rows go that stay and that move.
    pub(super) fn links(&self) -> (Link, Vec<[Link; 2]>) {
        let mut first: Vec<Link> = (0..=self.splits.len()).map(Link::Leaf).collect();
        let mut children = vec![[Link::Leaf(0); 2]; self.splits.len()];
        for (index, split) in self.splits.iter().enumerate().rev() {
            children[index] = [
                std::mem::replace(&mut first[split.from as usize], Link::Split(index)),
                first[index + 1],
            ];
        }
        (first[0], children)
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

/// How splits are judged.
pub(crate) trait Criterion {
    /// What is known of a leaf's rows.
    type Summary;

    fn root(&mut self, rows: &[u32]) -> Self::Summary;

    /// The best split of a leaf and its gain, if any gains.
    fn best(
        &mut self,
        summary: &Self::Summary,
        rows: &[u32],
        min_leaf: usize,
    ) -> Option<(f32, Rule)>;

    /// The summaries of a leaf's two parts. They will be searched only if `growing`.
    fn divide(
        &mut self,
        parent: Self::Summary,
        rule: Rule,
        parts: [&[u32]; 2],
        growing: bool,
    ) -> [Self::Summary; 2];
}

/// A leaf of a grown tree.
pub(crate) struct Leaf<S> {
    /// Where its rows now lie.
    pub rows: Range<usize>,
    pub summary: S,
    depth: usize,
    /// The fewest rows a side that the criterion is asked for.
    asked: usize,
}

/// Grows a tree on `rows`, which it sorts by leaf.
pub(crate) fn grow<C: Criterion>(
    criterion: &mut C,
    binning: &Binning,
    binned: &Binned,
    rows: &mut [u32],
    limits: Limits,
) -> (Tree, Vec<Leaf<C::Summary>>) {
    let mut leaves = vec![Some(Leaf {
        rows: 0..rows.len(),
        summary: criterion.root(rows),
        depth: 0,
        asked: limits.min_leaf,
    })];
    let (mut tree, mut spare) = (Tree::default(), vec![0; rows.len()]);
    let (mut queue, mut rules) = (BinaryHeap::new(), vec![Rule::default()]);
    let mut fresh = [Some(0), None];
    while leaves.len() < limits.leaves {
        for index in std::mem::take(&mut fresh).into_iter().flatten() {
            let leaf: &Leaf<_> =
                leaves[index].as_ref().expect("a leaf is taken only while it is split");
            if leaf.depth < limits.depth
                && leaf.rows.len() >= 2 * leaf.asked
                && let Some((gain, rule)) =
                    criterion.best(&leaf.summary, &rows[leaf.rows.clone()], leaf.asked)
            {
                // Gains are not negative, so their bits sort as they do.
                queue.push((gain.to_bits(), Reverse(index as u32)));
                rules[index] = rule;
            }
        }
        let Some((_, Reverse(from))) = queue.pop() else { break };
        let (index, rule) = (from as usize, rules[from as usize]);
        let Leaf { rows: range, summary, depth, asked } =
            leaves[index].take().expect("a leaf is queued once");
        let middle =
            range.start + partition(binning, binned, rule, &mut rows[range.clone()], &mut spare);
        let (stayed, moved) = (range.start..middle, middle..range.end);
        if stayed.len().min(moved.len()) < limits.min_leaf {
            // A criterion may only estimate the rows on each side, so it is asked again for more.
            leaves[index] = Some(Leaf { rows: range, summary, depth, asked: 2 * asked });
            fresh = [Some(index), None];
            continue;
        }
        let growing = depth + 1 < limits.depth && leaves.len() + 1 < limits.leaves;
        let [first, second] =
            criterion.divide(summary, rule, [&rows[stayed.clone()], &rows[moved.clone()]], growing);
        leaves[index] =
            Some(Leaf { rows: stayed, summary: first, depth: depth + 1, asked: limits.min_leaf });
        leaves.push(Some(Leaf {
            rows: moved,
            summary: second,
            depth: depth + 1,
            asked: limits.min_leaf,
        }));
        rules.push(rule);
        tree.splits.push(Split { from, rule });
        fresh = [Some(index), Some(leaves.len() - 1)];
    }
    (tree, leaves.into_iter().flatten().collect())
}

/// Sorts rows that the tree was not grown on by leaf, and returns where each leaf's lie.
pub(crate) fn route(
    tree: &Tree,
    binning: &Binning,
    binned: &Binned,
    rows: &mut [u32],
) -> Vec<Range<usize>> {
    let (mut leaves, mut spare) = (Vec::with_capacity(tree.splits.len() + 1), vec![0; rows.len()]);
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
    rule: Rule,
    rows: &mut [u32],
    spare: &mut [u32],
) -> usize {
    let spare = &mut spare[..rows.len()];
    if rows.len() > PARALLEL_ROWS {
        let half = rows.len() / 2;
        let ((front, back), (front_spare, back_spare)) =
            (rows.split_at_mut(half), spare.split_at_mut(half));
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
    let length = (binning.fields[field].count - usize::from(rule.gaps_stay)).saturating_sub(start);
    let (bins, mut stayed) = (binned.field(field), 0);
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
