//! Writes trees as linked nodes, level by level.

use super::binning::Columns;
use super::grow::{Link, Tree};
use crate::draft::Draft;
use scorelet_formats::trees::{Node, Trees};
use scorelet_formats::{Range, Stage};
use std::collections::HashMap;

/// Adds the stage for trees whose leaves hold these payloads: values, or rows of `values`.
pub(crate) fn lower_linked(
    trees: &[(&Tree, Vec<u32>)],
    values: &[u16],
    scale: f32,
    bias: &[f32],
    columns: &Columns,
    draft: &mut Draft,
) -> Range {
    if columns.range.len == 0 {
        // No tree has a split, so every row gets the same sums.
        let sum = |output: usize| {
            trees
                .iter()
                .map(|(_, rows)| f32::from(values[rows[0] as usize * bias.len() + output]))
                .sum::<f32>()
        };
        return draft.blend(
            [],
            &(0..bias.len()).map(|output| sum(output) * scale + bias[output]).collect::<Vec<_>>(),
        );
    }
    let (roots, nodes, node_bytes) = nodes::<i32>(trees, columns)
        .or_else(|| nodes::<i64>(trees, columns))
        .expect("wide nodes hold any tree");
    let stage = Trees {
        input: columns.range,
        nodes: draft.aligned(&nodes),
        roots: draft.array(&roots),
        node_bytes,
        values: draft.array(values),
        scale,
        bias: draft.array(bias),
    };
    draft.stage(Stage::Trees(stage), bias.len())
}

/// The roots, the nodes and their width, if everything fits in `N`.
fn nodes<N: Node>(
    trees: &[(&Tree, Vec<u32>)],
    columns: &Columns,
) -> Option<(Vec<u32>, Vec<u8>, u32)> {
    let (mut roots, mut nodes) = (Vec::new(), Vec::<N>::new());
    for (tree, payloads) in trees {
        roots.push(nodes.len() as u32);
        let (root, children) = tree.links();
        let ending = |split: usize| match children[split] {
            [Link::Leaf(stayed), Link::Leaf(moved)] => Some([payloads[stayed], payloads[moved]]),
            _ => None,
        };
        // Pairs of leaves go last, where every split that ends in the same pair can share it.
        let first_pair =
            1 + 2 * (0..children.len()).filter(|&split| ending(split).is_none()).count();
        let (mut order, mut pairs, mut pair_places) = (vec![root], Vec::new(), HashMap::new());
        for place in 0..first_pair {
            nodes.push(match order[place] {
                Link::Leaf(leaf) => N::leaf(payloads[leaf] as usize)?,
                Link::Split(split) => {
                    let child = match ending(split) {
                        Some(pair) => *pair_places
                            .entry(pair)
                            .or_insert_with(|| first_pair + append(&mut pairs, pair)),
                        None => append(&mut order, children[split]),
                    };
                    let (column, threshold) = columns.translate(tree.splits[split].rule);
                    N::split(column, threshold, child - place)?
                }
            });
        }
        for payload in pairs {
            nodes.push(N::leaf(payload as usize)?);
        }
    }
    Some((roots, bytemuck::cast_slice(&nodes).to_vec(), size_of::<N>() as u32))
}

/// Appends a pair, and returns where it starts.
fn append<T>(list: &mut Vec<T>, pair: [T; 2]) -> usize {
    list.extend(pair);
    list.len() - 2
}
