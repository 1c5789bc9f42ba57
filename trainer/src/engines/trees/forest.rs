//! A grown forest of class-share trees, and the stage that averages them.

use super::grow::GrownTree;
use crate::features::binning::{SplitRule, StoredBins};
use rustc_hash::FxHashMap;
use scorelet_graph::{ExactSum, Graph, Range, Stage, TreeSums, TreeVectors};

/// The overall class shares get this weight in a forest's, so that none is ever 0 or 1.
pub(super) const PRIOR_WEIGHT: f32 = 0.002;
/// A class share of 1.
pub(super) const WHOLE_SHARE: f32 = u16::MAX as f32;
/// Coarse shares of many classes have this many steps, so that more leaves are the same.
const COARSE_STEPS: f32 = 51.0;

/// A tree whose leaves hold class shares.
pub(super) struct ShareTree {
    pub tree: GrownTree,
    /// Each leaf's row of `shares`.
    pub leaf_rows: Vec<u32>,
    /// Rows of class shares, out of [`WHOLE_SHARE`]. Pure leaves of a class share a row.
    pub shares: Vec<u16>,
}

pub(crate) struct Forest {
    pub(super) trees: Vec<ShareTree>,
    pub(super) priors: Vec<f32>,
}

impl Forest {
    pub fn len(&self) -> usize {
        self.trees.len()
    }

    fn first(&self, count: usize) -> &[ShareTree] {
        &self.trees[..count.min(self.len())]
    }

    /// The rules of the first `count` trees.
    pub fn rules(&self, count: usize) -> impl Iterator<Item = SplitRule> {
        self.first(count).iter().flat_map(|member| member.tree.rules())
    }

    /// How many splits the first `count` trees have.
    pub fn splits(&self, count: usize) -> usize {
        self.first(count).iter().map(|member| member.tree.splits.len()).sum()
    }

    /// Adds the stage for the mean class shares of the first `count` trees. Of two classes, it
    /// gives the second's.
    pub fn add_stage(
        &self,
        count: usize,
        coarse: bool,
        bins: &StoredBins,
        graph: &mut Graph,
    ) -> Range {
        let members = self.first(count);
        let scale = (1.0 - PRIOR_WEIGHT) / (WHOLE_SHARE * members.len() as f32);
        let bias: Vec<f32> = self.priors.iter().map(|prior| PRIOR_WEIGHT * prior).collect();
        graph.push(match bias[..] {
            [_, second] => Stage::TreeSums(second_shares(members, scale, second, coarse, bins)),
            _ => Stage::TreeVectors(all_shares(members, scale, bias, coarse, bins)),
        })
    }
}

fn second_shares(
    members: &[ShareTree],
    scale: f32,
    bias: f32,
    coarse: bool,
    bins: &StoredBins,
) -> TreeSums {
    let with_values = |member: &ShareTree| {
        let value = |&row: &u32| f64::from(f32::from(member.shares[2 * row as usize + 1]) * scale);
        (member.tree.to_stored(bins), member.leaf_rows.iter().map(value).collect())
    };
    let sum = ExactSum { trees: members.iter().map(with_values).collect(), bias: bias.into() };
    TreeSums::rounded(bins.bytes, vec![sum], coarse)
}

/// Equal rows of shares are stored once for all trees.
fn all_shares(
    members: &[ShareTree],
    scale: f32,
    bias: Vec<f32>,
    coarse: bool,
    bins: &StoredBins,
) -> TreeVectors {
    let step = if coarse { WHOLE_SHARE / COARSE_STEPS } else { 1.0 };
    let round = |&share: &u16| ((f32::from(share) / step).round() * step) as u16;
    let mut places: FxHashMap<Vec<u16>, u32> = FxHashMap::default();
    let mut values = Vec::new();
    let mut trees = Vec::new();
    for member in members {
        let mut stored_rows = Vec::new();
        for shares in member.shares.chunks_exact(bias.len()) {
            let unused = places.len() as u32;
            let place = *places.entry(shares.iter().map(round).collect()).or_insert(unused);
            if place == unused {
                values.extend(shares.iter().map(round));
            }
            stored_rows.push(place);
        }
        let stored_row = |leaf: u32| stored_rows[member.leaf_rows[leaf as usize] as usize];
        trees.push(member.tree.to_stored(bins).map_leaves(stored_row));
    }
    TreeVectors { input: bins.bytes, trees, values, scale, bias }
}
