//! Turns the conditions of other tools' trees into the only kind that the runtime asks: is this
//! byte above that threshold?
//!
//! Each byte is a column of a bins stage, and answers up to 255 conditions on one field. They are
//! ordered so that a row which meets one also meets all before it, and its byte counts those it meets.

use super::ensemble::{Condition, Ensemble, SourceTree, Test};
use super::input::CategoryIndices;
use super::ordered::OrderedFloat;
use crate::error::{Result, check_count, damaged, unsupported};
use scorelet_formats::trees::Column;
use scorelet_graph::{BinColumn, Cuts, Graph, Range, Stage, Tree};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A set of categories tries to join only this many chains, which keeps the search linear.
const CHAINS_TRIED: usize = 512;
const MAX_TABLE_BYTES: usize = 64 << 20;
/// Stands for the missing value in a set of categories.
const MISSING: u32 = u32::MAX;

/// A condition on a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Cut {
    zero_is_missing: bool,
    threshold: OrderedFloat,
    missing_goes_left: bool,
}

/// A condition on a category. Smaller sets sort first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct CategorySet {
    size: usize,
    /// The ascending indices of the categories that go right.
    members: Vec<u32>,
}

/// A condition without its field, in a form that is equal for all that send the same rows right.
#[derive(PartialEq, Eq, Hash)]
enum Rule {
    Cut(Cut),
    Set(CategorySet),
}

impl Rule {
    fn of(condition: &Condition, category_indices: &[Option<CategoryIndices>]) -> Result<Self> {
        let Some(indices) = category_indices.get(condition.field) else {
            return Err(damaged("a split reads a field that it does not have"));
        };
        match (&condition.test, indices) {
            (Test::Above { threshold, .. }, None) if threshold.is_nan() => {
                Err(damaged("a threshold is not a number"))
            }
            (&Test::Above { threshold, zero_is_missing }, None) => Ok(Self::Cut(Cut {
                zero_is_missing,
                threshold: OrderedFloat::new(threshold),
                missing_goes_left: !condition.missing_goes_right,
            })),
            (Test::Among(codes), Some(indices)) => {
                let known = codes.iter().filter_map(|code| indices.get(code).copied());
                let missing = condition.missing_goes_right.then_some(MISSING);
                let set: BTreeSet<u32> = known.chain(missing).collect();
                Ok(Self::Set(CategorySet { size: set.len(), members: set.into_iter().collect() }))
            }
            _ => Err(unsupported("a field that is split both as a number and as a category")),
        }
    }
}

/// The different rules on one field, which are all of one kind.
#[derive(Default)]
struct FieldRules {
    cuts: BTreeSet<Cut>,
    sets: BTreeSet<CategorySet>,
}

/// An ensemble's trees as a graph has them. Each leaf holds its own number.
pub(super) struct BinnedTrees {
    /// The bytes that they compare.
    pub input: Range,
    /// One for each of the ensemble's.
    pub trees: Vec<Tree>,
}

/// Adds the bins stage that the ensemble needs, if it has any split, and restates its trees.
pub(super) fn add_bins(
    ensemble: &Ensemble,
    fields: Range,
    category_indices: &[Option<CategoryIndices>],
    graph: &mut Graph,
) -> Result<BinnedTrees> {
    let mut by_field: BTreeMap<usize, FieldRules> = BTreeMap::new();
    for condition in ensemble.conditions() {
        let rules = by_field.entry(condition.field).or_default();
        match Rule::of(condition, category_indices)? {
            Rule::Cut(cut) => rules.cuts.insert(cut),
            Rule::Set(set) => rules.sets.insert(set),
        };
    }
    let mut columns = Columns::default();
    for (field, rules) in by_field {
        match &category_indices[field] {
            None => columns.add_number(field, rules.cuts)?,
            Some(indices) => columns.add_category(field, rules.sets, indices.len())?,
        }
    }
    let trees = ensemble.trees.iter().map(|tree| columns.restate(tree, category_indices));
    let trees = trees.collect::<Result<_>>()?;
    let input = if columns.columns.is_empty() {
        Range { start: 0, len: 0 }
    } else {
        columns.columns.iter_mut().for_each(|column| column.source += fields.start);
        graph.push(Stage::Bins(columns.columns))
    };
    Ok(BinnedTrees { input, trees })
}

/// The columns of a bins stage, as they are added.
#[derive(Default)]
struct Columns {
    columns: Vec<BinColumn>,
    /// The column and the threshold that carry out each rule on each field.
    comparisons: HashMap<(usize, Rule), (u32, u8)>,
    table_bytes: usize,
}

impl Columns {
    fn add_number(&mut self, field: usize, cuts: BTreeSet<Cut>) -> Result<()> {
        for run in ascending_runs(cuts) {
            let ascending = run.iter().map(|cut| cut.threshold.value()).collect();
            let column = BinColumn {
                source: field as u32,
                cuts: Cuts::Thresholds { ascending, zero_is_missing: run[0].zero_is_missing },
                missing: run.iter().filter(|cut| !cut.missing_goes_left).count() as u8,
            };
            self.push(column, run.into_iter().map(Rule::Cut))?;
        }
        Ok(())
    }

    /// A category's byte is the number of a chain's sets that it is in.
    fn add_category(
        &mut self,
        field: usize,
        sets: BTreeSet<CategorySet>,
        category_count: usize,
    ) -> Result<()> {
        for chain in nested_chains(sets) {
            // The last entry is for any other category, which is in no set.
            let mut table = vec![0; category_count + 1];
            self.table_bytes += table.len();
            check_count(self.table_bytes, MAX_TABLE_BYTES, "or more bytes of category sets")?;
            let mut missing = 0;
            for &member in chain.iter().flat_map(|set| &set.members) {
                match member {
                    MISSING => missing += 1,
                    index => table[index as usize] += 1,
                }
            }
            let column = BinColumn { source: field as u32, cuts: Cuts::Table(table), missing };
            self.push(column, chain.into_iter().map(Rule::Set))?;
        }
        Ok(())
    }

    /// Adds a column whose byte is above `j` for the rows that rule `j` sends right.
    fn push(&mut self, column: BinColumn, rules: impl Iterator<Item = Rule>) -> Result<()> {
        for (threshold, rule) in rules.enumerate() {
            let comparison = (self.columns.len() as u32, threshold as u8);
            self.comparisons.insert((column.source as usize, rule), comparison);
        }
        self.columns.push(column);
        let things = "or more columns of cuts and category sets";
        check_count(self.columns.len(), u16::MAX.into(), things)?;
        Ok(())
    }

    fn restate(&self, tree: &SourceTree, indices: &[Option<CategoryIndices>]) -> Result<Tree> {
        let mut splits = Vec::new();
        for split in &tree.splits {
            let rule = Rule::of(&split.condition, indices)?;
            let (column, threshold) = self.comparisons[&(split.condition.field, rule)];
            splits.push((split.leaf, column, threshold));
        }
        Ok(Tree::grown(splits.into_iter()))
    }
}

/// Parts a number's cuts into columns. A missing value has one byte in each, so it must go right
/// at a column's lower cuts and left at its higher ones.
fn ascending_runs(cuts: BTreeSet<Cut>) -> Vec<Vec<Cut>> {
    let cuts: Vec<Cut> = cuts.into_iter().collect();
    let may_follow = |lower: &Cut, higher: &Cut| {
        lower.threshold < higher.threshold && lower.missing_goes_left <= higher.missing_goes_left
    };
    let mut runs = Vec::new();
    for alike in cuts.chunk_by(|a, b| a.zero_is_missing == b.zero_is_missing) {
        if alike.is_sorted_by(may_follow) {
            runs.push(alike.to_vec());
        } else {
            let (left, right) = alike.iter().partition(|cut| cut.missing_goes_left);
            runs.extend([right, left]);
        }
    }
    runs.iter().flat_map(|run| run.chunks(Column::MAX_THRESHOLDS)).map(<[Cut]>::to_vec).collect()
}

/// Parts a category's sets into columns, in each of which every set contains the next.
fn nested_chains(sets: BTreeSet<CategorySet>) -> Vec<Vec<CategorySet>> {
    fn innermost(chain: &[CategorySet]) -> &CategorySet {
        chain.last().expect("a chain starts with a set")
    }
    let mut chains: Vec<Vec<CategorySet>> = Vec::new();
    for set in sets.into_iter().rev() {
        let is_inside = |outer: &CategorySet| {
            set.members.iter().all(|member| outer.members.binary_search(member).is_ok())
        };
        // The tightest fit leaves the larger sets for those that fit nowhere else.
        let tightest = (chains.iter_mut().rev().take(CHAINS_TRIED))
            .filter(|chain| chain.len() < Column::MAX_THRESHOLDS && is_inside(innermost(chain)))
            .min_by_key(|chain| innermost(chain).size);
        match tightest {
            Some(chain) => chain.push(set),
            None => chains.push(vec![set]),
        }
    }
    chains
}
