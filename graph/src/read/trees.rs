//! Reads trees, whether they are interleaved in a grove or linked.

use super::{Reader, Result, checked};
use crate::{Child, Split, Stage, Tree, TreeSum, TreeSums, TreeVectors};
use scorelet_formats::trees::{Group, Grove, Node, Trees};

impl Reader<'_> {
    pub(super) fn grove(&mut self, record: &Grove) -> Result<Stage> {
        let leaf_bytes = record.leaf_bytes as usize;
        let mut data = self.bytes(record.data)?;
        let groups = self.array(record.groups)?;
        let mut trees_by_output = Vec::new();
        for own_groups in groups.split(|&group| group == Group::NEXT_OUTPUT) {
            let mut trees = Vec::new();
            for &group in own_groups {
                let splits = checked(data.split_off(..group.split_bytes()))?;
                let leaves = checked(data.split_off(..group.leaves() * leaf_bytes))?;
                let stored = StoredGroup { group, splits, leaves, leaf_bytes };
                trees.extend((0..group.trees.into()).map(|tree| stored.tree(tree)));
            }
            trees_by_output.push(trees);
        }
        // What is left of the data is the bias of each output but the first.
        let biases = [record.bias].into_iter().chain(bytemuck::pod_collect_to_vec(data));
        let outputs = trees_by_output.into_iter().zip(biases);
        let sums = outputs.map(|(trees, bias)| TreeSum { trees, bias }).collect();
        Ok(Stage::TreeSums(TreeSums { input: record.input, sums, scale: record.scale }))
    }

    pub(super) fn linked(&mut self, record: &Trees) -> Result<Stage> {
        let Trees { input, scale, .. } = *record;
        let roots = self.array(record.roots)?;
        let nodes = self.bytes(record.nodes)?;
        let trees = if record.node_bytes as usize == size_of::<i32>() {
            linked_trees::<i32>(&roots, nodes)
        } else {
            linked_trees::<i64>(&roots, nodes)
        };
        let values = self.array(record.values)?;
        let bias = self.array(record.bias)?;
        Ok(match bias[..] {
            [bias] => {
                Stage::TreeSums(TreeSums { input, sums: vec![TreeSum { trees, bias }], scale })
            }
            _ => Stage::TreeVectors(TreeVectors { input, trees, values, scale, bias }),
        })
    }
}

/// The bytes of one group of a grove.
struct StoredGroup<'a> {
    group: Group,
    splits: &'a [u8],
    leaves: &'a [u8],
    leaf_bytes: usize,
}

impl StoredGroup<'_> {
    fn tree(&self, tree: usize) -> Tree {
        let tree_count = usize::from(self.group.trees);
        let leaf_count = usize::from(self.group.splits) + 1;
        let split = |(index, runs): (usize, &[u8])| {
            let [column, threshold, from] = [0, 1, 2].map(|run| runs[run * tree_count + tree]);
            // Padding is read as a split of the leaf that it makes, which no row reaches.
            let from = if from == Group::PADDING { index as u32 + 1 } else { from.into() };
            (from, column.into(), threshold)
        };
        let value = |leaf: u32| {
            let start = (tree * leaf_count + leaf as usize) * self.leaf_bytes;
            let mut bytes = [0; 4];
            bytes[..self.leaf_bytes].copy_from_slice(&self.leaves[start..][..self.leaf_bytes]);
            u32::from_le_bytes(bytes)
        };
        let splits = self.splits.chunks_exact(4 * tree_count).enumerate().map(split);
        let grown = Tree::grown(splits).map_leaves(value);
        reachable_part(grown.root, &grown.splits)
    }
}

fn linked_trees<N: Node>(roots: &[u32], bytes: &[u8]) -> Vec<Tree> {
    let nodes: Vec<N> = bytemuck::pod_collect_to_vec(bytes);
    let starts = roots.iter().map(|&root| root as usize);
    let ends = starts.clone().skip(1).chain([nodes.len()]);
    starts.zip(ends).map(|(start, end)| linked_tree(&nodes[start..end])).collect()
}

/// A split that several others lead to stays one split, since copies could double at every level.
fn linked_tree<N: Node>(nodes: &[N]) -> Tree {
    let child = |place: usize| match nodes[place] {
        leaf if leaf.is_leaf() => Child::Leaf(leaf.payload() as u32),
        _ => Child::Split(place as u32),
    };
    // A leaf also gets an entry, so that places are indices. Nothing leads to such an entry.
    let split = |(place, node): (usize, &N)| {
        let children = [0, 1].map(|side| if node.is_leaf() { 0 } else { node.step(0) + side });
        Split {
            column: node.column() as u32,
            threshold: node.threshold(),
            children: children.map(|distance| child(place + distance)),
        }
    };
    reachable_part(child(0), &nodes.iter().enumerate().map(split).collect::<Vec<_>>())
}

/// The tree of those `splits` that `root` leads to, in their order.
fn reachable_part(mut root: Child, splits: &[Split]) -> Tree {
    let mut is_reached = vec![false; splits.len()];
    if let Child::Split(index) = root {
        is_reached[index as usize] = true;
    }
    let mut new_indices = vec![0; splits.len()];
    let mut kept = Vec::new();
    for (index, split) in splits.iter().enumerate() {
        if !is_reached[index] {
            continue;
        }
        new_indices[index] = kept.len() as u32;
        kept.push(*split);
        for child in split.child_splits() {
            is_reached[child] = true;
        }
    }
    for child in kept.iter_mut().flat_map(|split| &mut split.children).chain([&mut root]) {
        if let Child::Split(index) = child {
            *index = new_indices[*index as usize];
        }
    }
    Tree { root, splits: kept }
}
