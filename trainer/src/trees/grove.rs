//! Writes trees that add up to one output, interleaved if they are small enough.

use super::binning::Columns;
use super::grow::{Link, Tree};
use super::linked::lower_linked;
use crate::draft::Draft;
use scorelet_formats::trees::{Group, Grove};
use scorelet_formats::{Range, Stage};

/// Past this many columns, looking bins up by vector costs more than walking linked trees.
const MAX_COLUMNS: u32 = 128;

/// Adds the stage for `bias` plus each tree's leaf. With `narrow`, a grove's leaves take one byte.
pub(crate) fn lower_sum(
    trees: &[(&Tree, Vec<f32>)],
    mut bias: f32,
    narrow: bool,
    columns: &Columns,
    draft: &mut Draft,
) -> Range {
    let is_grove = columns.range.len <= MAX_COLUMNS
        && trees.iter().all(|(tree, _)| tree.splits.len() <= Group::MAX_SPLITS);
    let leaf_bytes = if narrow && is_grove { 1 } else { 2 };
    // Each tree's lowest leaf moves into the bias, so that leaves are small and not negative.
    let lowest = |values: &[f32]| values.iter().copied().fold(f32::MAX, f32::min);
    let span = |values: &[f32]| values.iter().copied().fold(f32::MIN, f32::max) - lowest(values);
    let scale = trees.iter().map(|(_, values)| span(values)).fold(1e-20, f32::max)
        / ((1 << (8 * leaf_bytes)) - 1) as f32;
    bias += trees.iter().map(|(_, values)| f64::from(lowest(values))).sum::<f64>() as f32;
    let rounded = |(tree, values): &(_, Vec<f32>)| {
        let lowest = lowest(values);
        (*tree, values.iter().map(|value| ((value - lowest) / scale).round() as u32).collect())
    };
    let mut trees: Vec<(&Tree, Vec<u32>)> =
        trees.iter().filter(|(tree, _)| !tree.splits.is_empty()).map(rounded).collect();
    if trees.is_empty() {
        return draft.blend([], &[bias]);
    }
    if !is_grove {
        return lower_linked(&trees, &[], scale, &[bias], columns, draft);
    }

    trees.sort_by_key(|(tree, _)| std::cmp::Reverse(tree.splits.len()));
    let (mut groups, mut data, mut rest) = (Vec::new(), Vec::new(), &trees[..]);
    while let Some((largest, _)) = rest.first() {
        let splits = largest.splits.len();
        let alike = rest
            .iter()
            .take(Group::MAX_TREES)
            .take_while(|(tree, _)| 2 * tree.splits.len() >= splits)
            .count();
        let members = rest.split_off(..alike).expect("they were counted from these");
        groups.push(Group { trees: alike as u8, splits: splits as u8 });
        let ordered: Vec<_> =
            members.iter().map(|(tree, values)| in_grove_order(tree, values, columns)).collect();
        for (split, part) in (0..splits).flat_map(|split| (0..4).map(move |part| (split, part))) {
            data.extend(
                ordered.iter().map(|(splits, _)| {
                    splits.get(split).unwrap_or(&[0, 0, Group::PADDING, 0])[part]
                }),
            );
        }
        for (_, leaves) in &ordered {
            let leaf = |leaf: usize| {
                leaves.get(leaf).unwrap_or(&0).to_le_bytes().into_iter().take(leaf_bytes as usize)
            };
            data.extend((0..=splits).flat_map(leaf));
        }
    }
    if usize::from(groups[0].trees) == Group::MAX_TREES {
        // Each run of a full group is then one cache line.
        draft.align(64);
    }
    let stage = Grove {
        input: columns.range,
        data: draft.overread(&data),
        groups: draft.array(&groups),
        leaf_bytes,
        scale,
        bias,
    };
    draft.stage(Stage::Grove(stage), 1)
}

/// The splits' four bytes and the leaves, renumbered so that the rows which a split moves meet
/// their next split at once.
fn in_grove_order(tree: &Tree, values: &[u32], columns: &Columns) -> (Vec<[u8; 4]>, Vec<u32>) {
    let (root, children) = tree.links();
    let (mut splits, mut leaves) = (Vec::<[u8; 4]>::new(), vec![0; values.len()]);
    // Each entry: where rows go, the leaf that they are in, and the split where they last stayed.
    let mut stack = vec![(root, 0, None::<usize>)];
    while let Some((link, from, stayed_at)) = stack.pop() {
        match link {
            Link::Leaf(leaf) => leaves[from] = values[leaf],
            Link::Split(split) => {
                let ([stayed, moved], place) = (children[split], splits.len());
                if let Some(earlier) = stayed_at {
                    splits[earlier][3] |= place as u8;
                }
                let (column, threshold) = columns.translate(tree.splits[split].rule);
                let next = if matches!(moved, Link::Split(_)) { Group::MOVED_SPLITS } else { 0 };
                splits.push([column as u8, threshold, from as u8, next]);
                stack.extend([(stayed, from, Some(place)), (moved, place + 1, None)]);
            }
        }
    }
    (splits, leaves)
}
