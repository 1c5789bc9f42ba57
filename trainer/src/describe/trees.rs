//! The shape, size and cost of the tree stages.

use super::stages::{Figures, size};
use crate::error::counted;
use scorelet_formats::Array;
use scorelet_formats::trees::{Group, Grove, Node, Trees};

fn trees(depths: &[usize], splits: usize, outputs: usize, bytes: usize) -> Figures {
    let deepest = depths.iter().max().unwrap_or(&0);
    let shape = format!(
        "{}, {}, depth up to {deepest}",
        counted(depths.len(), "tree"),
        counted(splits, "split")
    );
    (shape, bytes, depths.iter().map(|depth| depth + outputs).sum())
}

pub(super) fn grove(stage: &Grove, file: &[u8]) -> Option<Figures> {
    let (mut data, mut depths, mut splits) = (stage.data.bytes(file)?, Vec::new(), 0);
    for group in stage.groups.read(file)?.iter().map(|group| group.get()) {
        let own =
            data.split_off(..group.split_bytes() + group.leaves() * stage.leaf_bytes as usize)?;
        let count = usize::from(group.trees);
        for tree in 0..count {
            let mut leaves = [0; Group::MAX_SPLITS + 1];
            let froms = (0..usize::from(group.splits))
                .map(|split| (split, own[(4 * split + 2) * count + tree]));
            for (split, from) in froms.filter(|(_, from)| *from != Group::PADDING) {
                leaves[usize::from(from)] += 1;
                leaves[split + 1] = leaves[usize::from(from)];
                splits += 1;
            }
            depths.push(leaves.into_iter().max()?);
        }
    }
    Some(trees(&depths, splits, 1, size(stage.groups) + size(stage.data)))
}

pub(super) fn linked(stage: &Trees, file: &[u8]) -> Option<Figures> {
    if stage.node_bytes == 4 {
        linked_as::<i32>(stage, file)
    } else {
        linked_as::<i64>(stage, file)
    }
}

fn linked_as<N: Node>(stage: &Trees, file: &[u8]) -> Option<Figures> {
    let nodes =
        Array::<N>::new(stage.nodes.offset() as u32, stage.nodes.len() as u32 / stage.node_bytes)
            .read(file)?;
    let (mut below, mut splits) = (vec![0; nodes.len()], 0);
    for (index, node) in nodes.iter().enumerate().rev().filter(|(_, node)| !node.get().is_leaf()) {
        let child = index + node.get().step(0);
        below[index] = 1 + below[child].max(below[child + 1]);
        splits += 1;
    }
    let depths: Vec<usize> =
        stage.roots.read(file)?.iter().map(|root| below[root.get() as usize]).collect();
    Some(trees(
        &depths,
        splits,
        stage.bias.len(),
        size(stage.roots) + size(stage.nodes) + size(stage.values) + size(stage.bias),
    ))
}
