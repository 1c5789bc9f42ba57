//! Writes trees whose leaves are summed: rounds the leaves, and interleaves the trees if they are
//! small enough.

use super::binning::Columns;
use super::grow::{Link, Tree};
use super::linked::lower_linked;
use crate::draft::Draft;
use scorelet_formats::trees::{Group, Grove, MAX_TREES, Node};
use scorelet_formats::{Range, Stage};

/// A grove names its columns by a byte.
const MAX_COLUMNS: u32 = 256;
/// A further group costs a row more than padding small trees by this many splits does.
const SPARE_SPLITS: usize = 4;
/// The largest relative error of one `f32` operation.
pub(crate) const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// One output: some trees with their leaves, and a bias.
pub(crate) type Sum<'a, T> = (&'a [(&'a Tree, Vec<T>)], f64);

/// Adds each output's bias plus its trees' leaves. With `narrow`, a grove's leaves take one byte.
pub(crate) fn lower_sums(
    sums: &[Sum<f32>],
    narrow: bool,
    columns: &Columns,
    draft: &mut Draft,
) -> Range {
    let bits = if narrow && is_grove(sums, 8, columns) { 8 } else { 16 };
    Rounded::new(sums, bits, columns).lower(columns, draft)
}

/// Adds several outputs, with the narrowest leaves that keep each within `wanted` of its exact sum,
/// or else the widest. Also returns how far off an output can be.
pub(crate) fn lower_sums_within(
    sums: &[Sum<f64>],
    wanted: f64,
    columns: &Columns,
    draft: &mut Draft,
) -> (Range, f64) {
    let linked = [i32::MAX_PAYLOAD, i64::MAX_PAYLOAD].map(|most| most.count_ones());
    let mut widths: Vec<u32> =
        [8, 16, 24, 32].into_iter().filter(|&bits| is_grove(sums, bits, columns)).collect();
    if widths.last() != Some(&32) {
        widths.extend(linked);
    }
    let round = |bits: &u32| Rounded::new(sums, *bits, columns);
    let (widest, others) = widths.split_last().expect("there is always a width");
    let enough = others.iter().map(round).find(|rounded| rounded.error <= wanted);
    let rounded = enough.unwrap_or_else(|| round(widest));
    let error = rounded.error;
    (rounded.lower(columns, draft), error)
}

fn is_grove<T>(sums: &[Sum<T>], bits: u32, columns: &Columns) -> bool {
    let most = (8 * Group::MAX_LEAF_BYTES / bits as usize - 1).min(Group::MAX_SPLITS);
    let splits = || sums.iter().flat_map(|(trees, _)| *trees).map(|(tree, _)| tree.splits.len());
    bits.is_multiple_of(8)
        && columns.range.len <= MAX_COLUMNS
        && splits().count() <= MAX_TREES
        && splits().max().is_some_and(|largest| (1..=most).contains(&largest))
}

/// A tree with whole numbers for leaves.
type Whole<'a> = (&'a Tree, Vec<u32>);

struct Rounded<'a> {
    /// For each output, its trees that have a split, and its bias.
    sums: Vec<(Vec<Whole<'a>>, f32)>,
    /// The width of a leaf, if the trees make a grove.
    leaf_bytes: Option<u32>,
    scale: f32,
    /// How far the runtime's outputs can be from the exact ones, on any row.
    error: f64,
}

impl<'a> Rounded<'a> {
    fn new<T: Copy + Into<f64>>(sums: &[Sum<'a, T>], bits: u32, columns: &Columns) -> Self {
        // Each tree's lowest leaf moves into the bias, so that leaves are small and not negative.
        let lowest = |values: &[T]| values.iter().map(|&leaf| leaf.into()).fold(f64::MAX, f64::min);
        let span = |(_, values): &(&Tree, Vec<T>)| {
            values.iter().map(|&leaf| leaf.into()).fold(f64::MIN, f64::max) - lowest(values)
        };
        // A leaf must fit its bits, and a sum 32 bits even if every leaf rounds up.
        let step = |(trees, _): &Sum<T>| {
            (trees.iter().map(span).fold(1e-20, f64::max) / f64::from(u32::MAX >> (32 - bits))).max(
                trees.iter().map(span).sum::<f64>() / (f64::from(u32::MAX) - trees.len() as f64),
            )
        };
        let scale = (sums.iter().map(step).fold(0.0, f64::max) as f32).next_up();
        let leaf_bytes = is_grove(sums, bits, columns).then_some(bits / 8);
        let mut rounded = Self { sums: Vec::new(), leaf_bytes, scale, error: 0.0 };
        for (trees, bias) in sums {
            let bias = bias + trees.iter().map(|(_, values)| lowest(values)).sum::<f64>();
            let total: f64 = trees.iter().map(span).sum();
            // The runtime rounds the sum, its product with the scale, and that plus the bias.
            let mut error = ROUNDING * (2.0 * total + bias.abs().max((bias + total).abs()))
                + (bias - f64::from(bias as f32)).abs();
            let round = |(tree, values): &(&'a Tree, Vec<T>)| {
                let lowest = lowest(values);
                let steps = values.iter().map(|&leaf| (leaf.into() - lowest) / f64::from(scale));
                let misses = steps.clone().map(|steps| (steps - steps.round()).abs());
                error += misses.fold(0.0, f64::max) * f64::from(scale);
                (*tree, steps.map(|steps| steps.round() as u32).collect())
            };
            let trees =
                trees.iter().filter(|(tree, _)| !tree.splits.is_empty()).map(round).collect();
            rounded.sums.push((trees, bias as f32));
            rounded.error = rounded.error.max(error);
        }
        rounded
    }

    fn lower(mut self, columns: &Columns, draft: &mut Draft) -> Range {
        let (scale, outputs) = (self.scale, self.sums.len());
        let Some(leaf_bytes) = self.leaf_bytes else {
            let lower = |(trees, bias): &(Vec<Whole>, f32)| match trees[..] {
                [] => draft.blend([], &[*bias]),
                _ => lower_linked(trees, &[], scale, &[*bias], columns, draft),
            };
            let ranges: Vec<Range> = self.sums.iter().map(lower).collect();
            return Range { len: outputs as u32, ..ranges[0] };
        };
        let (mut groups, mut data) = (Vec::new(), Vec::new());
        for (trees, _) in &mut self.sums {
            interleave(trees, leaf_bytes as usize, columns, &mut groups, &mut data);
            groups.push(Group::NEXT_OUTPUT);
        }
        groups.pop();
        data.extend(self.sums[1..].iter().flat_map(|(_, bias)| bias.to_le_bytes()));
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
            bias: self.sums[0].1,
        };
        draft.stage(Stage::Grove(stage), outputs)
    }
}

/// Appends one output's trees, in groups of about one size.
fn interleave(
    mut trees: &mut [Whole],
    leaf_bytes: usize,
    columns: &Columns,
    groups: &mut Vec<Group>,
    data: &mut Vec<u8>,
) {
    trees.sort_by_key(|(tree, _)| std::cmp::Reverse(tree.splits.len()));
    while let Some((largest, _)) = trees.first() {
        let splits = largest.splits.len();
        let is_alike = |(tree, _): &&Whole| 2 * tree.splits.len() + SPARE_SPLITS >= splits;
        let alike = trees.iter().take(Group::MAX_TREES).take_while(is_alike).count();
        let members = trees.split_off_mut(..alike).expect("they were counted from these");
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
                leaves.get(leaf).unwrap_or(&0).to_le_bytes().into_iter().take(leaf_bytes)
            };
            data.extend((0..=splits).flat_map(leaf));
        }
    }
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
