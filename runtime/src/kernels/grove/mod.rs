//! The grove's validator, and the loop that gives each of its groups of trees to a kernel.

mod group;

use super::{Checked, Isa};
use group::Trees;
use scorelet_formats::trees::{Group, Grove, MAX_TREES, OVERREAD};

/// Fewer trees than this leave so many lanes idle that walking them is faster.
const WORTH_A_VECTOR: usize = 6;

// The kernels rely on these: a vector of bytes follows the data, and has a lane for each tree; a byte
// indexes a tree's leaves; and a split's number stays clear of the flag in `next`.
const _: () = assert!(OVERREAD >= 64 && Group::MAX_TREES == 64 && Group::MAX_LEAF_BYTES <= 256);
const _: () = assert!(Group::MOVED_SPLITS == 128 && Group::MAX_SPLITS < 128);

/// Checks what the kernels rely on: the data holds every group, each split reads one of the stage's
/// bytes, and each `next` leads to a later split. It also checks the biases that end the data.
#[inline(always)]
pub(super) fn validate(stage: &Grove, file: &[u8]) -> Option<()> {
    let leaf_bytes = Some(stage.leaf_bytes as usize).filter(|bytes| (1..=4).contains(bytes))?;
    let mut data = stage.data.extended(OVERREAD).bytes(file)?;
    let mut tree_count = 0;
    let mut later_outputs = 0;
    for group in stage.groups.read(file)? {
        let group = group.get();
        if group == Group::NEXT_OUTPUT {
            later_outputs += 1;
            continue;
        }
        let count = usize::from(group.trees);
        let splits = usize::from(group.splits);
        let fits = (1..=Group::MAX_TREES).contains(&count)
            && (1..=Group::MAX_SPLITS).contains(&splits)
            && (splits + 1) * leaf_bytes <= Group::MAX_LEAF_BYTES;
        if !fits {
            return None;
        }
        let trees = Trees::take(&mut data, group, leaf_bytes)?;
        for tree in 0..count {
            validate_tree(trees, tree, splits, stage.input.len as usize)?;
        }
        tree_count += count;
    }
    let mut biases = data.as_chunks().0.iter().take(later_outputs);
    let is_finite = biases.all(|bias| f32::from_le_bytes(*bias).is_finite());
    let is_whole = data.len() == later_outputs * size_of::<f32>() + OVERREAD;
    (is_finite && is_whole && tree_count <= MAX_TREES).then_some(())
}

/// Checks that `next` is exactly what `from` implies, so that walking and vector kernels agree.
fn validate_tree(trees: Trees, tree: usize, splits: usize, columns: usize) -> Option<()> {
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
        if next != moved_splits | *stayed {
            return None;
        }
        *stayed = split as u8;
    }
    Some(())
}

impl<'a> Checked<'a, Grove> {
    /// How many sums the trees add up to.
    #[inline(always)]
    pub fn outputs(self) -> Option<usize> {
        let groups = self.record().groups.read(self.file())?;
        Some(1 + groups.iter().filter(|group| group.get() == Group::NEXT_OUTPUT).count())
    }

    /// Adds the leaves that each row of `bytes` reaches to each output's `sums`. Returns the rest of
    /// the data, which starts with the biases of every output but the first.
    #[inline(always)]
    pub fn add_leaves<I: Isa, const ROWS: usize>(
        self,
        isa: I,
        bytes: &[[u8; ROWS]],
        sums: &mut [[u32; ROWS]],
    ) -> Option<&'a [[u8; 4]]> {
        const { assert!(ROWS == 1 || ROWS == 64) };
        let stage = self.record();
        let columns = stage.input.len as usize;
        let bins = bytes.get(stage.input.start as usize..).filter(|bins| bins.len() >= columns)?;
        let bins = bins.as_flattened();
        let mut groups = stage.groups.read(self.file())?.iter().map(|group| group.get());
        let mut data = stage.data.extended(OVERREAD).bytes(self.file())?;
        let mut output = 0;
        let mut next = || loop {
            match groups.next()? {
                Group::NEXT_OUTPUT => output += 1,
                group => {
                    // Hoisting this would take a vector register from the kernels.
                    let leaf_bytes = stage.leaf_bytes as usize;
                    break Some((output, Trees::take(&mut data, group, leaf_bytes)?));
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
        Some(data.as_chunks().0)
    }
}
