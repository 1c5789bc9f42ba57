//! Sums the leaves of a group of small trees: by walking them, 64 trees to a vector, or 64 rows to
//! a vector.

use fearless_simd::{prelude::*, u8x16, u8x64, u16x32};
use scorelet_formats::trees::{Group, OVERREAD};

/// One group of a grove that opening has checked against the bytes that it reads.
#[derive(Clone, Copy)]
pub(crate) struct Trees<'a> {
    /// The splits, the leaves, and `OVERREAD` bytes more.
    data: &'a [u8],
    group: Group,
    leaf_bytes: usize,
}

impl<'a> Trees<'a> {
    /// Takes one group from the front of `data`.
    #[inline(always)]
    pub fn take(data: &mut &'a [u8], group: Group, leaf_bytes: usize) -> Option<Self> {
        let length = group.split_bytes() + group.leaves() * leaf_bytes;
        let trees = Self { data: data.get(..length + OVERREAD)?, group, leaf_bytes };
        *data = data.get(length..)?;
        Some(trees)
    }

    #[inline(always)]
    fn count(self) -> usize {
        usize::from(self.group.trees)
    }

    /// Where the `column` of a tree's split lies. Its other three bytes follow `count` apart.
    #[inline(always)]
    fn offset(self, tree: usize, split: usize) -> usize {
        4 * self.count() * split + tree
    }

    /// A split's `column`, `threshold`, `from` and `next`.
    pub fn split(self, tree: usize, split: usize) -> Option<[u8; 4]> {
        let byte =
            |part: usize| self.data.get(self.offset(tree, split) + part * self.count()).copied();
        Some([byte(0)?, byte(1)?, byte(2)?, byte(3)?])
    }

    /// # Safety
    /// `at` must lie inside the group.
    #[inline(always)]
    unsafe fn byte(self, at: usize) -> u8 {
        // SAFETY: `take` checked the group's length.
        unsafe { *self.data.get_unchecked(at) }
    }

    /// # Safety
    /// `at` must lie inside the group.
    #[inline(always)]
    unsafe fn vector<S: Simd>(self, simd: S, at: usize) -> u8x64<S> {
        // SAFETY: `take` checked that a vector's length follows the group.
        u8x64::from_slice(simd, unsafe { self.data.get_unchecked(at..at + OVERREAD) })
    }

    /// Where a tree's low leaf bytes start. Its high ones are `group.leaves()` further on.
    #[inline(always)]
    fn leaves(self, tree: usize) -> usize {
        self.group.split_bytes() + tree * (usize::from(self.group.splits) + 1)
    }

    /// Sums the leaf that `choose` names in each tree.
    #[inline(always)]
    fn sum_leaves(self, mut choose: impl FnMut(usize) -> usize) -> u32 {
        // With one-byte leaves the same byte is read twice, and the second counts for nothing.
        let high = (self.leaf_bytes - 1) * self.group.leaves();
        let (mut lows, mut highs) = (0, 0);
        for tree in 0..self.count() {
            let at = self.leaves(tree) + choose(tree);
            // SAFETY: a leaf's number is 0 or one more than a split's.
            unsafe {
                lows += u32::from(self.byte(at));
                highs += u32::from(self.byte(at + high));
            }
        }
        lows + (highs << 8) * (self.leaf_bytes as u32 - 1)
    }

    /// Follows one row down each tree.
    #[inline(always)]
    pub fn walk(self, bins: &[u8]) -> u32 {
        self.sum_leaves(
            #[inline(always)]
            |tree| {
                let (mut leaf, mut split) = (0, 0);
                loop {
                    let at = self.offset(tree, split);
                    // SAFETY: opening checked that `next` leads to a later split of the tree, and that
                    // every column is one of the stage's bytes.
                    let (bin, threshold, next) = unsafe {
                        let bin = *bins.get_unchecked(usize::from(self.byte(at)));
                        (bin, self.byte(at + self.count()), self.byte(at + 3 * self.count()))
                    };
                    if bin > threshold {
                        split += 1;
                        leaf = split;
                        if next & Group::MOVED_SPLITS == 0 {
                            return leaf;
                        }
                    } else {
                        split = usize::from(next & !Group::MOVED_SPLITS);
                        if split == 0 {
                            return leaf;
                        }
                    }
                }
            },
        )
    }

    /// Runs every split for one row, with a tree in each lane. `bins` runs on past its `columns`
    /// by `OVERREAD` bytes.
    #[inline(always)]
    pub fn across_trees<S: Simd>(self, simd: S, bins: &[u8], columns: usize) -> u32 {
        let mut leaves = u8x64::splat(simd, 0);
        let mut new_leaf = leaves;
        for split in 0..usize::from(self.group.splits) {
            let at = self.offset(0, split);
            // SAFETY: these are three of the split's runs. Lanes past the last tree are never used.
            let (column, threshold, from) = unsafe {
                (
                    self.vector(simd, at),
                    self.vector(simd, at + self.count()),
                    self.vector(simd, at + 2 * self.count()),
                )
            };
            new_leaf += 1;
            let moves =
                look_up(simd, bins, columns, column).simd_gt(threshold) & leaves.simd_eq(from);
            leaves = moves.select(new_leaf, leaves);
        }
        let leaves = leaves.to_array();
        self.sum_leaves(
            #[inline(always)]
            |tree| usize::from(leaves[tree % Group::MAX_TREES]),
        )
    }

    /// Runs every split for a block, with a row in each lane, and adds the leaves to `sums`.
    #[inline(always)]
    pub fn across_rows<S: Simd>(self, simd: S, bins: &[[u8; 64]], sums: &mut [u32; 64]) {
        // A byte from each of 64 trees sums within 16 bits.
        let mut planes = [[u16x32::splat(simd, 0); 2]; 2];
        let mut tree = 0;
        // Each split waits for the one before it, so eight registers' worth of trees take turns.
        macro_rules! trees_at_once {
            ($count:literal) => {
                while tree + $count <= self.count() {
                    self.add_trees::<S, $count>(simd, bins, tree, &mut planes);
                    tree += $count;
                }
            };
        }
        match S::u8s::LEN {
            64 => trees_at_once!(8),
            32 => trees_at_once!(4),
            _ => trees_at_once!(2),
        }
        trees_at_once!(1);
        for (plane, halves) in planes.iter().enumerate() {
            for (sums, half) in sums.chunks_exact_mut(32).zip(halves) {
                for (sum, part) in sums.iter_mut().zip(half.to_array()) {
                    *sum += u32::from(part) << (8 * plane);
                }
            }
        }
    }

    #[inline(always)]
    fn add_trees<S: Simd, const N: usize>(
        self,
        simd: S,
        bins: &[[u8; 64]],
        first: usize,
        planes: &mut [[u16x32<S>; 2]; 2],
    ) {
        let mut leaves = [u8x64::splat(simd, 0); N];
        let mut new_leaf = leaves[0];
        for split in 0..usize::from(self.group.splits) {
            new_leaf += 1;
            for (tree, leaves) in leaves.iter_mut().enumerate() {
                let at = self.offset(first + tree, split);
                // SAFETY: the split is in the group, and opening checked its column.
                let (column, threshold, from) = unsafe {
                    let column = bins.get_unchecked(usize::from(self.byte(at)));
                    (column, self.byte(at + self.count()), self.byte(at + 2 * self.count()))
                };
                let moves =
                    u8x64::from_slice(simd, column).simd_gt(threshold) & leaves.simd_eq(from);
                *leaves = moves.select(new_leaf, *leaves);
            }
        }
        for (tree, leaves) in leaves.into_iter().enumerate() {
            for (plane, [front, back]) in planes.iter_mut().enumerate() {
                if plane < self.leaf_bytes {
                    let table =
                        &self.data[self.leaves(first + tree) + plane * self.group.leaves()..];
                    let (low, high) =
                        look_up(simd, table, usize::from(self.group.splits) + 1, leaves).widen();
                    *front += low;
                    *back += high;
                }
            }
        }
    }
}

/// `table[index]` in each lane whose index is below `len`. `table` runs on for `OVERREAD` more.
#[inline(always)]
fn look_up<S: Simd>(simd: S, table: &[u8], len: usize, indices: u8x64<S>) -> u8x64<S> {
    // AVX-512 and NEON index 64 bytes in one instruction; AVX2 and SSE index 16.
    let chunk = if S::u8s::LEN == 64 || cfg!(target_arch = "aarch64") { 64 } else { 16 };
    let mut values = u8x64::splat(simd, 0);
    let mut start = 0;
    macro_rules! shuffle {
        ($indices:expr) => {
            if chunk == 64 {
                u8x64::from_slice(simd, &table[start..start + 64]).swizzle_dyn($indices)
            } else {
                u8x64::block_splat(u8x16::from_slice(simd, &table[start..start + 16]))
                    .swizzle_dyn_within_blocks($indices)
            }
        };
    }
    values |= shuffle!(indices);
    while start + chunk < len {
        start += chunk;
        values = indices.simd_ge(start as u8).select(shuffle!(indices - start as u8), values);
    }
    values
}
