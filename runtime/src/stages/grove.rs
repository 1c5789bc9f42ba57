//! Many small trees that add up to one output.

use super::{Needs, count};
use crate::kernels::Isa;
use crate::kernels::grove::Trees;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::Unaligned;
use scorelet_formats::trees::{Group, Grove, MAX_TREES, OVERREAD};

/// Fewer trees than this leave so many lanes idle that walking them is faster.
const WORTH_A_VECTOR: u8 = 6;

pub(super) fn check(stage: &Grove, file: &[u8], written: Shape) -> Option<Needs> {
    let columns = count(stage.input, written.bytes).filter(|&columns| columns <= 256)?;
    if !(matches!(stage.leaf_bytes, 1..=4) && stage.scale.is_finite() && stage.bias.is_finite()) {
        return None;
    }
    let mut data = stage.data.extended(OVERREAD).bytes(file)?;
    let mut total = 0;
    for group in stage.groups.read(file)? {
        let group = group.get();
        let (count, splits) = (usize::from(group.trees), usize::from(group.splits));
        if !((1..=Group::MAX_TREES).contains(&count)
            && (1..=Group::MAX_SPLITS).contains(&splits)
            && (splits + 1) * stage.leaf_bytes as usize <= Group::MAX_LEAF_BYTES)
        {
            return None;
        }
        let trees = Trees::take(&mut data, group, stage.leaf_bytes as usize)?;
        (0..count).try_for_each(|tree| check_tree(trees, tree, splits, columns))?;
        total += count;
    }
    (data.len() == OVERREAD && total <= MAX_TREES).then(|| Needs::floats(1))
}

/// Checks that `next` is exactly what `from` implies, so that walking and vector kernels agree.
fn check_tree(trees: Trees, tree: usize, splits: usize, columns: usize) -> Option<()> {
    // For each leaf, the earliest split seen so far that takes rows from it.
    let mut first_split = [0u8; Group::MAX_SPLITS + 1];
    for split in (0..splits).rev() {
        let [column, _, from, next] = trees.split(tree, split)?;
        if usize::from(column) >= columns {
            return None;
        }
        if from == Group::PADDING && split > 0 {
            continue;
        }
        let moved_splits = match usize::from(*first_split.get(split + 1)?) {
            0 => 0,
            first if first == split + 1 => Group::MOVED_SPLITS,
            _ => return None,
        };
        let stayed = first_split.get_mut(..=split)?.get_mut(usize::from(from))?;
        if next != moved_splits | core::mem::replace(stayed, split as u8) {
            return None;
        }
    }
    Some(())
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Grove,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { bytes, output, .. } = frame.append_floats(1)?;
    let bins = bytes.get(stage.input.start as usize..)?.as_flattened();
    let mut data = stage.data.extended(OVERREAD).bytes(file)?;
    let mut sums = [0u32; ROWS];
    let mut take =
        |group: Unaligned<Group>| Trees::take(&mut data, group.get(), stage.leaf_bytes as usize);
    let (mut groups, columns) = (stage.groups.read(file)?, stage.input.len as usize);
    while let [first, rest @ ..] = groups {
        groups = rest;
        let sum = match (isa.simd(), rest) {
            (Some(simd), _) if ROWS > 1 => {
                take(*first)?.across_rows(simd, bins.as_chunks().0, sums.first_chunk_mut()?);
                continue;
            }
            (Some(simd), [second, third, rest @ ..]) if I::LANES == 16 => {
                groups = rest;
                let three = [take(*first)?, take(*second)?, take(*third)?];
                Trees::across_trees(three, simd, bins, columns)
            }
            (Some(simd), [second, rest @ ..]) if I::LANES > 4 => {
                groups = rest;
                Trees::across_trees([take(*first)?, take(*second)?], simd, bins, columns)
            }
            (Some(simd), _) if first.get().trees >= WORTH_A_VECTOR => {
                Trees::across_trees([take(*first)?], simd, bins, columns)
            }
            _ => take(*first)?.walk(bins),
        };
        sums[0] = sums[0].wrapping_add(sum);
    }
    for (output, sum) in output.as_flattened_mut().iter_mut().zip(sums) {
        *output = sum as f32 * stage.scale + stage.bias;
    }
    Some(())
}
