//! A foreign model's trees, and the stages that score them.

use super::classifier::{Indices, Link, damaged, unsupported};
use super::columns::Rules;
use crate::draft::Draft;
use crate::error::Result;
use crate::trees::{Columns, ROUNDING, Split, Tree, lower_linked, lower_sums_within};
use scorelet_formats::Range;
use scorelet_formats::dense::Activation;
use scorelet_formats::trees::MAX_TREES;
use std::collections::HashMap;

/// A stage's sum has 32 bits, so fewer trees in it leave more for each leaf.
const TREES_PER_STAGE: usize = 1_024;
/// What the runtime's `exp`, `ln` and divisions add to a probability's error, at most.
const LINK_ERROR: f64 = 3e-6;

/// Which rows a split moves to its second child.
pub(super) struct Question {
    pub field: usize,
    pub test: Test,
    pub gaps_move: bool,
}

pub(super) enum Test {
    /// Numbers above the cut.
    Above { cut: f32, zero_is_gap: bool },
    /// The categories with these codes.
    Among(Vec<u32>),
}

/// One tree. Split `j` moves some rows of a leaf to the new leaf `j + 1`.
pub(super) struct Member {
    pub splits: Vec<(u32, Question)>,
    /// The outputs that it adds to.
    pub outputs: std::ops::Range<usize>,
    /// For each leaf, a value for each of those.
    pub values: Vec<f64>,
}

/// What a reader finds at a node.
pub(super) enum Found {
    /// The children are those of the rows that stay and that move.
    Split(Question, [usize; 2]),
    Leaf,
}

/// A tree's splits, and the node that each leaf is.
type Walked = (Vec<(u32, Question)>, Vec<usize>);

/// Reads a tree whose nodes are numbered below `nodes`, from node 0 down.
pub(super) fn walk(nodes: usize, mut read: impl FnMut(usize) -> Result<Found>) -> Result<Walked> {
    let (mut splits, mut leaves, mut seen) = (Vec::new(), vec![0], vec![false; nodes]);
    let mut leaf = 0;
    while let Some(&node) = leaves.get(leaf) {
        match seen.get_mut(node).map(|seen| std::mem::replace(seen, true)) {
            None => return Err(damaged("a tree leads to a node that it does not have")),
            Some(true) => return Err(damaged("two paths of a tree lead to one node")),
            Some(false) => {}
        }
        match read(node)? {
            Found::Leaf => leaf += 1,
            Found::Split(question, [stayed, moved]) => {
                splits.push((leaf as u32, question));
                leaves[leaf] = stayed;
                leaves.push(moved);
            }
        }
    }
    Ok((splits, leaves))
}

pub(super) struct Ensemble {
    pub members: Vec<Member>,
    /// What each output starts from.
    pub bias: Vec<f64>,
}

impl Ensemble {
    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.members.iter().flat_map(|member| &member.splits).map(|(_, question)| question)
    }

    /// Adds the stages up to the logits. Also returns how far a probability can then be from the
    /// exact one, which it tries to keep below half of `tolerance`.
    pub fn lower(
        &self,
        link: Link,
        indices: &[Option<Indices>],
        tolerance: f64,
        draft: &mut Draft,
    ) -> Result<(Range, f64)> {
        let mut numbers = self.members.iter().flat_map(|member| &member.values).chain(&self.bias);
        if !numbers.all(|value| value.abs() < 1e30) {
            return Err(damaged("a leaf or a base score is not finite"));
        }
        let rules = Rules::lower(self.questions(), indices, draft)?;
        let tree = |member: &Member| Tree {
            splits: (member.splits.iter())
                .map(|(from, question)| Split { from: *from, rule: rules.of(question) })
                .collect(),
        };
        let trees: Vec<Tree> = self.members.iter().map(tree).collect();
        // The steepest that a probability can be in the outputs.
        let slope = match (link, self.bias.len()) {
            (Link::Shares, _) => 1.0,
            (_, 1) => 0.25,
            _ => 0.5,
        };
        let drift = if link == Link::Shares { self.check_shares()? } else { 0.0 };
        let (sums, error) = if link == Link::Shares && self.bias.len() > 1 {
            self.lower_shares(&trees, &rules.columns, draft)?
        } else {
            let wanted = (tolerance / 2.0 - LINK_ERROR) / slope;
            self.lower_sums(&trees, wanted, &rules.columns, draft)
        };
        let shares = match link {
            Link::Softmax => return Ok((sums, slope * error + LINK_ERROR)),
            Link::Shares => sums,
            Link::OneVersusRest => super::network::activate(sums, Activation::Sigmoid, draft),
        };
        Ok((super::network::logits_of(shares, draft), slope * error + drift + LINK_ERROR))
    }

    /// How far from 1 a row's shares can sum, if they are shares at all.
    fn check_shares(&self) -> Result<f64> {
        let (mut lowest, mut highest) =
            (self.bias.iter().sum::<f64>(), self.bias.iter().sum::<f64>());
        for member in &self.members {
            let sums =
                member.values.chunks(member.outputs.len()).map(|row| row.iter().sum::<f64>());
            lowest += sums.clone().fold(f64::MAX, f64::min);
            highest += sums.fold(f64::MIN, f64::max);
        }
        let drift = (highest - 1.0).max(if self.bias.len() == 1 { 0.0 } else { 1.0 - lowest });
        let mut numbers = self.members.iter().flat_map(|member| &member.values).chain(&self.bias);
        if drift > 1e-3 || numbers.any(|&value| value < 0.0) {
            return Err(unsupported("trees whose outputs are scores and not probabilities"));
        }
        Ok(drift)
    }

    /// Sums `TREES_PER_STAGE` of each output's trees at a time, and then those parts.
    fn lower_sums(
        &self,
        trees: &[Tree],
        wanted: f64,
        columns: &Columns,
        draft: &mut Draft,
    ) -> (Range, f64) {
        let mut by_output = vec![Vec::new(); self.bias.len()];
        for (member, tree) in self.members.iter().zip(trees) {
            for (place, output) in member.outputs.clone().enumerate() {
                let values = member.values.iter().skip(place).step_by(member.outputs.len());
                by_output[output].push((tree, values.copied().collect::<Vec<f64>>()));
            }
        }
        let count = by_output.iter().map(Vec::len).fold(1, usize::max).div_ceil(TREES_PER_STAGE);
        let mut largest: Vec<f64> = self.bias.iter().map(|bias| bias.abs()).collect();
        let (mut parts, mut error) = (Vec::new(), 0.0);
        for part in 0..count {
            let mut sums = Vec::new();
            for ((trees, &bias), largest) in by_output.iter().zip(&self.bias).zip(&mut largest) {
                let trees = trees.chunks(TREES_PER_STAGE).nth(part).unwrap_or_default();
                for (_, values) in trees {
                    *largest += values.iter().fold(0.0, |most, leaf| leaf.abs().max(most));
                }
                sums.push((trees, if part == 0 { bias } else { 0.0 }));
            }
            let (range, own) = lower_sums_within(&sums, wanted / count as f64, columns, draft);
            // Adding each later part rounds once more.
            let adding = ROUNDING * largest.iter().copied().fold(0.0, f64::max);
            error += own + if part > 0 { adding } else { 0.0 };
            parts.push((range, 1.0));
        }
        match parts[..] {
            [(only, _)] => (only, error),
            _ => (draft.blend(parts, &vec![0.0; self.bias.len()]), error),
        }
    }

    /// One stage, whose leaves are rows of shares.
    fn lower_shares(
        &self,
        trees: &[Tree],
        columns: &Columns,
        draft: &mut Draft,
    ) -> Result<(Range, f64)> {
        let width = self.bias.len();
        super::classifier::within(trees.len(), MAX_TREES, "trees of class shares")?;
        if self.members.iter().any(|member| member.outputs.len() != width) {
            return Err(unsupported("a forest with a tree that leaves out some classes"));
        }
        let rows = self.members.iter().flat_map(|member| member.values.chunks(width));
        let largest = rows.map(|row| row.iter().sum()).fold(1e-20, f64::max);
        let scale = ((largest / f64::from(u16::MAX)) as f32).next_up();
        let (mut places, mut values) = (HashMap::new(), Vec::new());
        let mut place = |shares: &[f64]| {
            // Rounding the running total leaves each share within a step, and their sum within half.
            let (mut total, mut given) = (0.0, 0);
            let round = |share: &f64| {
                total += share / f64::from(scale);
                let before = std::mem::replace(&mut given, total.round() as u16);
                given - before
            };
            *places.entry(shares.iter().map(round).collect::<Vec<u16>>()).or_insert_with_key(
                |row| {
                    values.extend_from_slice(row);
                    (values.len() / width - 1) as u32
                },
            )
        };
        let trees: Vec<(&Tree, Vec<u32>)> = (trees.iter().zip(&self.members))
            .map(|(tree, member)| (tree, member.values.chunks(width).map(&mut place).collect()))
            .collect();
        let bias: Vec<f32> = self.bias.iter().map(|&bias| bias as f32).collect();
        let error = 1.5 * trees.len() as f64 * f64::from(scale) + 8.0 * ROUNDING;
        Ok((lower_linked(&trees, &values, scale, &bias, columns, draft), error))
    }
}
