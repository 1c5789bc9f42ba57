//! Writes trees that add up to one output: rounds their leaves, and interleaves them if they are
//! small enough.

use super::binning::Columns;
use super::grow::{Link, Tree};
use super::linked::lower_linked;
use crate::draft::Draft;
use scorelet_formats::trees::{Group, Grove, Node};
use scorelet_formats::{Range, Stage};

/// Past this many columns, looking bins up by vector costs more than walking linked trees.
const MAX_COLUMNS: u32 = 128;
/// The largest relative error of one `f32` operation.
pub(crate) const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// Adds the stage for `bias` plus each tree's leaf. With `narrow`, a grove's leaves take one byte.
pub(crate) fn lower_sum(
    trees: &[(&Tree, Vec<f32>)],
    bias: f32,
    narrow: bool,
    columns: &Columns,
    draft: &mut Draft,
) -> Range {
    let bits = if narrow && is_grove(trees, 8, columns) { 8 } else { 16 };
    Rounded::new(trees, bias.into(), bits).lower(columns, draft)
}

/// The same with the narrowest leaves that keep every sum within `wanted` of the exact one, or else
/// the widest. Also returns how far off a sum can be.
pub(crate) fn lower_sum_within(
    trees: &[(&Tree, Vec<f64>)],
    bias: f64,
    wanted: f64,
    columns: &Columns,
    draft: &mut Draft,
) -> (Range, f64) {
    let linked = [i32::MAX_PAYLOAD, i64::MAX_PAYLOAD].map(|most| most.count_ones());
    let mut widths: Vec<u32> =
        [8, 16, 24, 32].into_iter().filter(|&bits| is_grove(trees, bits, columns)).collect();
    if widths.last() != Some(&32) {
        widths.extend(linked);
    }
    let round = |bits: &u32| Rounded::new(trees, bias, *bits);
    let (widest, others) = widths.split_last().expect("there is always a width");
    let enough = others.iter().map(round).find(|rounded| rounded.error <= wanted);
    let rounded = enough.unwrap_or_else(|| round(widest));
    let error = rounded.error;
    (rounded.lower(columns, draft), error)
}

fn is_grove<T>(trees: &[(&Tree, T)], bits: u32, columns: &Columns) -> bool {
    let most = (8 * Group::MAX_LEAF_BYTES / bits as usize - 1).min(Group::MAX_SPLITS);
    bits.is_multiple_of(8)
        && columns.range.len <= MAX_COLUMNS
        && trees.iter().all(|(tree, _)| tree.splits.len() <= most)
}

/// The trees that have a split, with whole numbers for leaves.
struct Rounded<'a> {
    trees: Vec<(&'a Tree, Vec<u32>)>,
    bits: u32,
    scale: f32,
    bias: f32,
    /// How far the runtime's sum can be from the exact one, on any row.
    error: f64,
}

impl<'a> Rounded<'a> {
    fn new<T: Copy + Into<f64>>(trees: &[(&'a Tree, Vec<T>)], bias: f64, bits: u32) -> Self {
        // Each tree's lowest leaf moves into the bias, so that leaves are small and not negative.
        let lowest = |values: &[T]| values.iter().map(|&leaf| leaf.into()).fold(f64::MAX, f64::min);
        let spans = trees.iter().map(|(_, values)| {
            values.iter().map(|&leaf| leaf.into()).fold(f64::MIN, f64::max) - lowest(values)
        });
        let (widest, total) = (spans.clone().fold(1e-20, f64::max), spans.sum::<f64>());
        let bias = bias + trees.iter().map(|(_, values)| lowest(values)).sum::<f64>();
        // A leaf must fit its bits, and the sum 32 bits even if every leaf rounds up.
        let step = (widest / f64::from(u32::MAX >> (32 - bits)))
            .max(total / (f64::from(u32::MAX) - trees.len() as f64));
        let scale = (step as f32).next_up();
        // The runtime rounds the sum, its product with the scale, and that plus the bias.
        let error = ROUNDING * (2.0 * total + bias.abs().max((bias + total).abs()))
            + (bias - f64::from(bias as f32)).abs();
        let mut rounded = Self { trees: Vec::new(), bits, scale, bias: bias as f32, error };
        for (tree, values) in trees.iter().filter(|(tree, _)| !tree.splits.is_empty()) {
            let lowest = lowest(values);
            let steps = values.iter().map(|&leaf| (leaf.into() - lowest) / f64::from(scale));
            let worst =
                steps.clone().map(|steps| (steps - steps.round()).abs()).fold(0.0, f64::max);
            rounded.error += worst * f64::from(scale);
            rounded.trees.push((tree, steps.map(|steps| steps.round() as u32).collect()));
        }
        rounded
    }

    fn lower(self, columns: &Columns, draft: &mut Draft) -> Range {
        if self.trees.is_empty() {
            draft.blend([], &[self.bias])
        } else if is_grove(&self.trees, self.bits, columns) {
            lower_grove(self, columns, draft)
        } else {
            lower_linked(&self.trees, &[], self.scale, &[self.bias], columns, draft)
        }
    }
}

fn lower_grove(rounded: Rounded, columns: &Columns, draft: &mut Draft) -> Range {
    let Rounded { mut trees, bits, scale, bias, .. } = rounded;
    let leaf_bytes = bits / 8;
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
