//! Many small trees that add up to one or more outputs.

use super::{Needs, count};
use crate::kernels::Isa;
use crate::kernels::grove::Trees;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::trees::{Group, Grove, MAX_TREES, OVERREAD};

/// Fewer trees than this leave so many lanes idle that walking them is faster.
const WORTH_A_VECTOR: usize = 6;

pub(super) fn check(stage: &Grove, file: &[u8], written: Shape) -> Option<Needs> {
    let columns = count(stage.input, written.bytes).filter(|&columns| columns <= 256)?;
    if !(matches!(stage.leaf_bytes, 1..=4) && stage.scale.is_finite() && stage.bias.is_finite()) {
        return None;
    }
    let mut data = stage.data.extended(OVERREAD).bytes(file)?;
    let mut total = 0;
    let mut outputs = 1;
    for group in stage.groups.read(file)? {
        let group = group.get();
        if group == Group::NEXT_OUTPUT {
            outputs += 1;
            continue;
        }
        let count = usize::from(group.trees);
        let splits = usize::from(group.splits);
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
    let mut biases = data.as_chunks().0.iter().take(outputs - 1);
    let is_finite = biases.all(|bias| f32::from_le_bytes(*bias).is_finite());
    (is_finite && data.len() == 4 * (outputs - 1) + OVERREAD && total <= MAX_TREES)
        .then(|| Needs::floats(outputs))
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
    let mut groups = stage.groups.read(file)?.iter().map(|group| group.get());
    let outputs = 1 + groups.clone().filter(|&group| group == Group::NEXT_OUTPUT).count();
    let Access { bytes, output, .. } = frame.append_floats(outputs)?;
    let bins = bytes.get(stage.input.start as usize..)?.as_flattened();
    let columns = stage.input.len as usize;
    // Each output's place holds its sum until that is scaled.
    let sums: &mut [[u32; ROWS]] = bytemuck::try_cast_slice_mut(output).ok()?;
    sums.fill([0; ROWS]);
    let mut data = stage.data.extended(OVERREAD).bytes(file)?;
    let mut output = 0;
    let mut next = || loop {
        match groups.next()? {
            Group::NEXT_OUTPUT => output += 1,
            group => {
                break Some((output, Trees::take(&mut data, group, stage.leaf_bytes as usize)?));
            }
        }
    };
    macro_rules! add {
        ($simd:expr, $($group:expr),*) => {{
            let found = Trees::across_trees([$($group.1),*], $simd, bins, columns);
            for (output, found) in [$($group.0),*].into_iter().zip(found) {
                let sum = sums.get_mut(output)?;
                sum[0] = sum[0].wrapping_add(found);
            }
        }};
    }
    while let Some(first @ (output, trees)) = next() {
        // Wider vectors have the registers for more groups to take turns.
        let second = if ROWS == 1 && I::LANES > 4 { next() } else { None };
        let third = if ROWS == 1 && I::LANES == 16 { next() } else { None };
        match (isa.simd(), second, third) {
            (Some(simd), ..) if ROWS > 1 => trees.across_rows(
                simd,
                bins.as_chunks().0,
                sums.get_mut(output)?.first_chunk_mut()?,
            ),
            (Some(simd), Some(second), Some(third)) => add!(simd, first, second, third),
            (Some(simd), Some(second), None) => add!(simd, first, second),
            (Some(simd), ..) if trees.count() >= WORTH_A_VECTOR => add!(simd, first),
            _ => {
                let sum = sums.get_mut(output)?;
                sum[0] = sum[0].wrapping_add(trees.walk(bins));
            }
        }
    }
    // What is left of the data starts with the other biases.
    let mut bias = stage.bias;
    for (sums, next) in sums.iter_mut().zip(data.as_chunks().0) {
        sums.iter_mut().for_each(|sum| *sum = (*sum as f32 * stage.scale + bias).to_bits());
        bias = f32::from_le_bytes(*next);
    }
    Some(())
}
