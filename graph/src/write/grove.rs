//! Writes small trees interleaved, so that one vector holds a split of many of them.

use super::Writer;
use crate::{Child, Range, Tree, TreeSums};
use scorelet_formats::Stage as Record;
use scorelet_formats::trees::{Group, Grove, MAX_TREES};

/// A grove names its columns by a byte.
const MAX_COLUMNS: u32 = 256;
/// A further group costs a row more than padding small trees by this many splits does.
const SPARE_SPLITS: usize = 4;
/// A split that no row meets.
const PADDING: [u8; 4] = [0, 0, Group::PADDING, 0];

/// Whether a grove can hold these trees, with leaves of this many bytes.
pub(crate) fn can_hold<'a>(
    input: Range,
    trees: impl Iterator<Item = &'a Tree>,
    leaf_bytes: usize,
) -> bool {
    let most_splits = (Group::MAX_LEAF_BYTES / leaf_bytes - 1).min(Group::MAX_SPLITS);
    let fits =
        |tree: &&Tree| (1..=most_splits).contains(&tree.splits.len()) && !tree.shares_splits();
    let trees: Vec<&Tree> = trees.collect();
    input.len <= MAX_COLUMNS && (1..=MAX_TREES).contains(&trees.len()) && trees.iter().all(fits)
}

impl Writer {
    pub(super) fn grove(&mut self, stage: &TreeSums, leaf_bytes: usize) -> Record {
        let mut groups = Vec::new();
        let mut data = Vec::new();
        for (output, sum) in stage.sums.iter().enumerate() {
            if output > 0 {
                groups.push(Group::NEXT_OUTPUT);
            }
            for members in alike_in_size(&sum.trees) {
                groups.push(interleave(&members, leaf_bytes, &mut data));
            }
        }
        data.extend(stage.sums[1..].iter().flat_map(|sum| sum.bias.to_le_bytes()));
        if usize::from(groups[0].trees) == Group::MAX_TREES {
            // Each run of a full group is then one cache line.
            self.align(64);
        }
        Record::Grove(Grove {
            input: stage.input,
            data: self.overread_array(&data),
            groups: self.array(&groups),
            leaf_bytes: leaf_bytes as u32,
            scale: stage.scale,
            bias: stage.sums[0].bias,
        })
    }
}

/// Sorts trees into groups of about one size, each with its largest tree first.
fn alike_in_size(trees: &[Tree]) -> Vec<Vec<&Tree>> {
    let mut sorted: Vec<&Tree> = trees.iter().collect();
    sorted.sort_by_key(|tree| std::cmp::Reverse(tree.splits.len()));
    let mut groups: Vec<Vec<&Tree>> = Vec::new();
    for tree in sorted {
        let is_alike =
            |largest: &Tree| 2 * tree.splits.len() + SPARE_SPLITS >= largest.splits.len();
        match groups.last_mut() {
            Some(group) if group.len() < Group::MAX_TREES && is_alike(group[0]) => group.push(tree),
            _ => groups.push(vec![tree]),
        }
    }
    groups
}

/// Appends one group's splits, part by part, and then its leaves.
fn interleave(members: &[&Tree], leaf_bytes: usize, data: &mut Vec<u8>) -> Group {
    let split_count = members[0].splits.len();
    let trees: Vec<GroveTree> = members.iter().map(|tree| GroveTree::new(tree)).collect();
    for split in 0..split_count {
        for part in 0..PADDING.len() {
            data.extend(trees.iter().map(|tree| tree.splits.get(split).unwrap_or(&PADDING)[part]));
        }
    }
    for tree in &trees {
        for leaf in 0..=split_count {
            let value = tree.leaves.get(leaf).unwrap_or(&0);
            data.extend_from_slice(&value.to_le_bytes()[..leaf_bytes]);
        }
    }
    Group { trees: members.len() as u8, splits: split_count as u8 }
}

/// A tree renumbered so that the rows which a split moves meet their next split at once.
struct GroveTree {
    /// Each split's `column`, `threshold`, `from` and `next`.
    splits: Vec<[u8; 4]>,
    leaves: Vec<u32>,
}

/// Some rows on their way down a tree.
struct Path {
    next: Child,
    /// The grove's leaf that they are in.
    leaf: usize,
    /// The split at which they last stayed in that leaf.
    stayed_at: Option<usize>,
}

impl GroveTree {
    fn new(tree: &Tree) -> Self {
        let mut splits: Vec<[u8; 4]> = Vec::new();
        let mut leaves = vec![0; tree.splits.len() + 1];
        let mut paths = vec![Path { next: tree.root, leaf: 0, stayed_at: None }];
        while let Some(Path { next, leaf, stayed_at }) = paths.pop() {
            let split = match next {
                Child::Split(index) => tree.splits[index as usize],
                Child::Leaf(value) => {
                    leaves[leaf] = value;
                    continue;
                }
            };
            let place = splits.len();
            if let Some(earlier) = stayed_at {
                splits[earlier][3] |= place as u8;
            }
            let [stayed, moved] = split.children;
            let next = if matches!(moved, Child::Split(_)) { Group::MOVED_SPLITS } else { 0 };
            splits.push([split.column as u8, split.threshold, leaf as u8, next]);
            paths.push(Path { next: stayed, leaf, stayed_at: Some(place) });
            paths.push(Path { next: moved, leaf: place + 1, stayed_at: None });
        }
        Self { splits, leaves }
    }
}
