//! Sums the leaves of a group of small trees: by walking them, 64 trees to a vector, or 64 rows to
//! a vector.

use crate::kernels::opaque;
use crate::kernels::shuffle::look_up;
use fearless_simd::{prelude::*, u8x64, u16x32};
use scorelet_formats::trees::{Group, OVERREAD};

const COUNTING: [u16; 32] = [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
    26, 27, 28, 29, 30, 31,
];

/// One group of a grove.
///
/// The kernels may run only on a group that [`validate`](super::validate) has passed, and on bins that
/// hold all of its stage's columns. Only the parent module can reach them.
#[derive(Clone, Copy)]
pub(super) struct Trees<'a> {
    /// The splits, the leaves, and `OVERREAD` bytes more.
    data: &'a [u8],
    group: Group,
    leaf_bytes: usize,
}

impl<'a> Trees<'a> {
    /// Takes one group from the front of `data`.
    #[inline(always)]
    pub fn take(data: &mut &'a [u8], group: Group, leaf_bytes: usize) -> Option<Self> {
        let unbounded = Self { data, group, leaf_bytes };
        let length = unbounded.leaves(unbounded.count());
        let trees = Self { data: data.get(..length + OVERREAD)?, ..unbounded };
        *data = data.get(length..)?;
        Some(trees)
    }

    #[inline(always)]
    pub fn count(self) -> usize {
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

    /// Where a tree's leaves start.
    #[inline(always)]
    fn leaves(self, tree: usize) -> usize {
        let splits = usize::from(self.group.splits);
        self.offset(0, splits) + tree * (splits + 1) * self.leaf_bytes
    }

    /// Which bits of four bytes belong to the leaf that they start with.
    #[inline(always)]
    fn leaf_mask(self) -> u32 {
        u32::MAX >> (32 - 8 * self.leaf_bytes)
    }

    /// Follows one row down each tree.
    #[inline(always)]
    pub fn walk(self, bins: &[u8]) -> u32 {
        let count = self.count();
        let mut sum = 0u32;
        let mut root = self.data.as_ptr();
        let mut leaves = self.data.as_ptr().wrapping_add(self.leaves(0));
        let end = root.wrapping_add(count);
        while root < end {
            let mut leaf = 0;
            let mut split = 0;
            // SAFETY: `validate` checked that `next` leads to a later split of the tree, and that every
            // column is one of the stage's bytes. A leaf's number is 0 or one more than a split's.
            unsafe {
                loop {
                    let at = root.add(4 * count * split);
                    let next = *at.add(3 * count);
                    if *bins.get_unchecked(usize::from(*at)) > *at.add(count) {
                        split += 1;
                        leaf = split;
                        if next & Group::MOVED_SPLITS == 0 {
                            break;
                        }
                    } else {
                        split = usize::from(next & !Group::MOVED_SPLITS);
                        if split == 0 {
                            break;
                        }
                    }
                }
                sum =
                    sum.wrapping_add(read_leaf(leaves, leaf * self.leaf_bytes) & self.leaf_mask());
                root = root.add(1);
                leaves = leaves.add(self.leaves(1) - self.leaves(0));
            }
        }
        sum
    }

    /// Runs every split of some groups for one row, with a tree in each lane. The groups take turns,
    /// since each split waits for the one before it. `bins` runs on past its `columns` by
    /// `OVERREAD` bytes.
    #[inline(always)]
    pub fn across_trees<S: Simd, const N: usize>(
        groups: [Self; N],
        simd: S,
        bins: &[u8],
        columns: usize,
    ) -> [u32; N] {
        let mut leaves = [u8x64::splat(simd, 0); N];
        let mut new_leaf = leaves[0];
        let mut common = Group::MAX_SPLITS;
        let mut next = [core::ptr::null::<u8>(); N];
        for (trees, next) in groups.iter().zip(&mut next) {
            *next = trees.data.as_ptr();
            common = common.min(trees.group.splits.into());
        }
        macro_rules! step {
            ($group:expr, $new_leaf:expr, $columns:expr) => {{
                // Otherwise the compiler keeps a pointer to each run, and runs out of registers.
                let split = next[$group].map_addr(opaque);
                let count = groups[$group].count();
                next[$group] = split.wrapping_add(4 * count);
                // SAFETY: these are three runs of the group's next split, and `take` checked that a
                // vector's length follows. Lanes past the last tree are never used.
                let (column, threshold, from) = unsafe {
                    (
                        load(simd, split),
                        load(simd, split.add(count)),
                        load(simd, split.add(2 * count)),
                    )
                };
                let above = look_up(simd, bins, $columns, column).simd_gt(threshold);
                leaves[$group] =
                    (above & leaves[$group].simd_eq(from)).select($new_leaf, leaves[$group]);
            }};
        }
        macro_rules! all_steps {
            ($columns:expr) => {{
                for _ in 0..common {
                    new_leaf += 1;
                    for group in 0..N {
                        step!(group, new_leaf, $columns);
                    }
                }
                for group in 0..N {
                    let mut new_leaf = new_leaf;
                    for _ in common..groups[group].group.splits.into() {
                        new_leaf += 1;
                        step!(group, new_leaf, $columns);
                    }
                }
            }};
        }
        // A constant length takes the loop out of the usual lookup.
        match (columns, S::u8s::LEN) {
            (..=32, _) => all_steps!(32),
            (..=64, 64) => all_steps!(64),
            (..=128, 64) => all_steps!(128),
            _ => all_steps!(columns),
        }
        let mut sums = [0; N];
        for group in 0..N {
            sums[group] = groups[group].sum_leaves(simd, leaves[group]);
        }
        sums
    }

    /// Sums the leaf that each tree's lane names.
    #[inline(always)]
    fn sum_leaves<S: Simd>(self, simd: S, leaves: u8x64<S>) -> u32 {
        let width = self.leaf_bytes as u16;
        let stride = (u16::from(self.group.splits) + 1) * width;
        let firsts = u16x32::from_slice(simd, &COUNTING) * stride;
        let (low, high) = leaves.widen();
        let mut places = [0; Group::MAX_TREES];
        (low * width + firsts).store_slice(&mut places[..32]);
        (high * width + firsts + 32 * stride).store_slice(&mut places[32..]);
        let first = self.data.as_ptr().wrapping_add(self.leaves(0));
        let mut sum = 0u32;
        let (eights, rest) = places[..self.count()].as_chunks::<8>();
        let mut add = |place: u16| {
            // SAFETY: a leaf's number is 0 or one more than a split's.
            let leaf = unsafe { read_leaf(first, opaque(place.into())) };
            sum = sum.wrapping_add(leaf & self.leaf_mask());
        };
        for places in eights {
            for &place in places {
                add(place);
            }
        }
        for &place in rest {
            add(place);
        }
        sum
    }

    /// Runs every split for a block, with a row in each lane, and adds the leaves to `sums`.
    #[inline(always)]
    pub fn across_rows<S: Simd>(self, simd: S, bins: &[[u8; 64]], sums: &mut [u32; 64]) {
        // A byte from each of 64 trees sums within 16 bits.
        let mut planes = [[u16x32::splat(simd, 0); 2]; 4];
        let mut tree = 0;
        // Each split waits for the one before it, so eight registers' worth of trees take turns.
        macro_rules! trees_at_once {
            ($count:literal) => {
                while self.count() - tree >= $count {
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
        for (plane, halves) in planes.iter().enumerate().take(self.leaf_bytes) {
            for (sums, half) in sums.chunks_exact_mut(32).zip(halves) {
                for (sum, part) in sums.iter_mut().zip(half.to_array()) {
                    *sum = sum.wrapping_add(u32::from(part) << (8 * plane));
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
        planes: &mut [[u16x32<S>; 2]; 4],
    ) {
        let mut leaves = [u8x64::splat(simd, 0); N];
        let mut new_leaf = leaves[0];
        for split in 0..usize::from(self.group.splits) {
            new_leaf += 1;
            for (tree, leaves) in leaves.iter_mut().enumerate() {
                let at = self.offset(first + tree, split);
                // SAFETY: the split is in the group, and `validate` checked its column.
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
            let table = &self.data[self.leaves(first + tree)..];
            let len = (usize::from(self.group.splits) + 1) * self.leaf_bytes;
            let mut places = leaves;
            for _ in 1..self.leaf_bytes {
                places += leaves;
            }
            for (plane, [front, back]) in planes.iter_mut().enumerate() {
                if plane < self.leaf_bytes {
                    let (low, high) = look_up(simd, table, len, places).widen();
                    *front += low;
                    *back += high;
                    places += 1;
                }
            }
        }
    }
}

/// # Safety
/// 64 bytes must be readable at `bytes`.
#[inline(always)]
unsafe fn load<S: Simd>(simd: S, bytes: *const u8) -> u8x64<S> {
    // SAFETY: the caller's promise.
    u8x64::from_slice(simd, unsafe { core::slice::from_raw_parts(bytes, 64) })
}

/// The leaf that starts `place` bytes after `first`, and whatever follows it.
///
/// # Safety
/// The leaf must lie in a group, so that four bytes can be read even if it has fewer.
#[inline(always)]
unsafe fn read_leaf(first: *const u8, place: usize) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { first.add(place).cast::<u32>().read_unaligned() }
}
