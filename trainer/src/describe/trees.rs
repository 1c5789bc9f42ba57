//! The shape, size and cost of the tree stages.

use super::stages::{Figures, size};
use crate::error::counted;
use crate::trees::stored::{self, Stored};
use scorelet_formats::trees::{Grove, Trees};

fn depth(tree: &[Stored]) -> usize {
    let mut below = vec![0; tree.len()];
    for (index, node) in tree.iter().enumerate().rev() {
        if let Stored::Split { children: [stayed, moved], .. } = *node {
            below[index] = 1 + below[stayed].max(below[moved]);
        }
    }
    below[0]
}

fn figures(trees: &[Vec<Stored>], outputs: usize, bytes: usize) -> Figures {
    let depths: Vec<usize> = trees.iter().map(|tree| depth(tree)).collect();
    let splits = trees.iter().flatten().filter(|node| matches!(node, Stored::Split { .. }));
    let shape = format!(
        "{}, {}, depth up to {}",
        counted(trees.len(), "tree"),
        counted(splits.count(), "split"),
        depths.iter().max().unwrap_or(&0)
    );
    (shape, bytes, depths.iter().map(|depth| depth + outputs).sum())
}

pub(super) fn grove(stage: &Grove, file: &[u8]) -> Option<Figures> {
    Some(figures(&stored::grove(stage, file)?.concat(), 1, size(stage.groups) + size(stage.data)))
}

pub(super) fn linked(stage: &Trees, file: &[u8]) -> Option<Figures> {
    let bytes = size(stage.roots) + size(stage.nodes) + size(stage.values) + size(stage.bias);
    Some(figures(&stored::linked(stage, file)?, stage.bias.len(), bytes))
}
