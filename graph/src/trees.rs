//! Decision trees, and the bins that they compare.
//!
//! Every split asks whether one byte is above a threshold. A bins stage makes those bytes, and
//! settles missing values and categories as it does. Leaves are integers, so their sum is the same
//! in any order.

use crate::Range;

/// How one float becomes a byte.
#[derive(Clone, Debug)]
pub struct BinColumn {
    /// The float to read.
    pub source: u32,
    /// The byte for a value that is present.
    pub cuts: Cuts,
    /// The byte for a missing value.
    pub missing: u8,
}

/// How a value that is present becomes a byte.
#[derive(Clone, Debug)]
pub enum Cuts {
    /// The byte is the number of thresholds below the value.
    Thresholds {
        /// At most 255 of them, ascending.
        ascending: Vec<f32>,
        /// Whether a value within 1e-35 of 0 counts as missing, as LightGBM can ask.
        zero_is_missing: bool,
    },
    /// The value is a category's index into this table.
    Table(Vec<u8>),
}

/// One decision tree.
#[derive(Clone, Debug)]
pub struct Tree {
    /// Where every row starts.
    pub root: Child,
    /// The root leads to every one, and a split's children come after it. In a tree that was read
    /// from a file, several splits may have the same child.
    pub splits: Vec<Split>,
}

/// A question about one byte.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    /// The byte's place in the stage's input.
    pub column: u32,
    /// Rows whose byte is above this go to the second child.
    pub threshold: u8,
    /// Where rows go next.
    pub children: [Child; 2],
}

/// Where a row goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Child {
    /// To the tree's split with this index.
    Split(u32),
    /// To a leaf that holds this number.
    Leaf(u32),
}

impl Split {
    /// The indices of those of its children that are splits.
    pub(crate) fn child_splits(&self) -> impl Iterator<Item = usize> {
        self.children.into_iter().filter_map(|child| match child {
            Child::Split(index) => Some(index as usize),
            Child::Leaf(_) => None,
        })
    }
}

impl Tree {
    /// The tree that grew leaf by leaf. Each split is given as `(leaf, column, threshold)`, and split
    /// `j` moves the rows of `leaf` that are above the threshold to the new leaf `j + 1`. Each leaf
    /// holds its own number.
    pub fn grown(
        splits: impl DoubleEndedIterator<Item = (u32, u32, u8)> + ExactSizeIterator,
    ) -> Self {
        // Undoing the splits from the last, this is what stands in each leaf's place.
        let mut subtrees: Vec<Child> = (0..=splits.len() as u32).map(Child::Leaf).collect();
        let mut linked = Vec::with_capacity(splits.len());
        for (index, (leaf, column, threshold)) in splits.enumerate().rev() {
            let children = [subtrees[leaf as usize], subtrees[index + 1]];
            linked.push(Split { column, threshold, children });
            subtrees[leaf as usize] = Child::Split(index as u32);
        }
        linked.reverse();
        Self { root: subtrees[0], splits: linked }
    }

    /// The same tree with `change` applied to what each leaf holds.
    #[must_use]
    pub fn map_leaves(mut self, change: impl Fn(u32) -> u32) -> Self {
        let children = self.splits.iter_mut().flat_map(|split| &mut split.children);
        for child in children.chain([&mut self.root]) {
            if let Child::Leaf(number) = child {
                *number = change(*number);
            }
        }
        self
    }

    /// The most splits that a row can meet.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0; self.splits.len()];
        for (index, split) in self.splits.iter().enumerate().rev() {
            depths[index] = 1 + split.child_splits().map(|child| depths[child]).max().unwrap_or(0);
        }
        depths.into_iter().max().unwrap_or(0)
    }

    /// Whether there is more than one way to some split.
    pub(crate) fn shares_splits(&self) -> bool {
        let links = self.splits.iter().flat_map(Split::child_splits).count();
        links > self.splits.len().saturating_sub(1)
    }

    /// What the leaves hold.
    pub fn leaves(&self) -> impl Iterator<Item = u32> {
        let children = self.splits.iter().flat_map(|split| split.children);
        children.chain([self.root]).filter_map(|child| match child {
            Child::Leaf(number) => Some(number),
            Child::Split(_) => None,
        })
    }
}

/// Trees whose leaves hold one integer each. An output is its sum of leaves × `scale` + its bias.
#[derive(Clone, Debug)]
pub struct TreeSums {
    /// The bytes to read.
    pub input: Range,
    /// One for each output.
    pub sums: Vec<TreeSum>,
    /// What one unit of a leaf is worth.
    pub scale: f32,
}

impl TreeSums {
    /// The trees of every output.
    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.sums.iter().flat_map(|sum| &sum.trees)
    }
}

/// One output of [`TreeSums`].
#[derive(Clone, Debug)]
pub struct TreeSum {
    /// Their leaves add up to less than 2³² for any row.
    pub trees: Vec<Tree>,
    /// What is added to the scaled sum.
    pub bias: f32,
}

/// Trees whose leaves hold the index of a row of `values`. Each output is the sum of its column in
/// those rows × `scale` + its bias.
#[derive(Clone, Debug)]
pub struct TreeVectors {
    /// The bytes to read.
    pub input: Range,
    /// The trees.
    pub trees: Vec<Tree>,
    /// Rows of one value for each output.
    pub values: Vec<u16>,
    /// What one unit of a value is worth.
    pub scale: f32,
    /// What is added to each output. There are at least two.
    pub bias: Vec<f32>,
}
