//! The stages of tree models.
//!
//! Every split asks whether one byte is above a threshold. [`Bins`] makes those bytes, and settles
//! gaps and categories as it does. Leaves are integers, so their sum is the same in any order.

use crate::{Array, Range};
use bytemuck::{Pod, Zeroable};

/// Vector kernels read up to this many bytes past thresholds or a grove's data, so the file must
/// go on that far.
pub const OVERREAD: usize = 64;
/// The most trees in a stage. Their leaves are summed modulo 2^32, which a writer must stay below.
pub const MAX_TREES: usize = 65_536;

/// Turns floats into the bytes that splits compare.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bins {
    /// One output byte each.
    pub columns: Array<Column>,
    /// The number columns' thresholds, one column after another, each ascending.
    pub thresholds: Array<f32>,
    /// The category columns' tables, one after another.
    pub tables: Array<u8>,
}

/// How one byte is made.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Column {
    /// The float to read.
    pub source: u32,
    /// How many thresholds (at most 255) or table entries (at least one) the column owns.
    pub len: u16,
    /// [`NUMBER`](Self::NUMBER), [`CATEGORY`](Self::CATEGORY) or [`NONZERO`](Self::NONZERO).
    pub kind: u8,
    /// The byte for a gap.
    pub gap: u8,
}

impl Column {
    /// The byte is the number of thresholds below the value.
    pub const NUMBER: u8 = 0;
    /// The value indexes the table.
    pub const CATEGORY: u8 = 1;
    /// A number that counts as a gap within [`ZERO`](Self::ZERO) of 0.
    pub const NONZERO: u8 = 2;
    /// The largest value that LightGBM takes for 0.
    pub const ZERO: f32 = 1e-35;
    /// The most thresholds in a column.
    pub const MAX_THRESHOLDS: usize = 255;

    /// A value is a gap unless its magnitude is above this.
    #[inline(always)]
    pub fn gap_limit(self) -> f32 {
        if self.kind == Self::NONZERO { Self::ZERO } else { -1.0 }
    }
}

/// Small trees that add up to one or more outputs, interleaved so that a vector holds one split of many.
///
/// A row starts in leaf 0. Split `j` takes the rows in leaf `from` whose byte is above its
/// threshold and moves them to leaf `j + 1`. Vector kernels run every split in order; scalar code
/// follows `next` and meets only those on the row's path.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Grove {
    /// The bytes to read, at most 256.
    pub input: Range,
    /// The shape of each group of trees, with a [`Group::NEXT_OUTPUT`] between two outputs' groups.
    pub groups: Array<Group>,
    /// Each group's splits, then its leaves, and last the bias of each output but the first.
    pub data: Array<u8>,
    /// The width of a leaf, 1 to 4.
    pub leaf_bytes: u32,
    /// What the sum of leaves is multiplied by.
    pub scale: f32,
    /// What is then added to the first output.
    pub bias: f32,
}

/// Up to 64 trees, padded to one size.
///
/// Each split is four runs of a byte per tree: `column`, `threshold`, `from` and `next`. The leaves
/// follow, tree by tree.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Group {
    /// How many trees.
    pub trees: u8,
    /// The splits of the largest.
    pub splits: u8,
}

impl Group {
    /// Not a group: those after it add to the next output.
    pub const NEXT_OUTPUT: Self = Self { trees: 0, splits: 0 };
    /// The most trees in a group.
    pub const MAX_TREES: usize = 64;
    /// The most splits in a tree.
    pub const MAX_SPLITS: usize = 127;
    /// The most bytes in one tree's leaves, so that a byte can index them.
    pub const MAX_LEAF_BYTES: usize = 256;
    /// The `from` of a split that only pads.
    pub const PADDING: u8 = 255;
    /// Set in `next` if the leaf that a split makes is split again, which the very next split
    /// does. The other bits give the next split of the rows that stayed, or 0 for none.
    pub const MOVED_SPLITS: u8 = 128;

    /// The length of the group's splits.
    #[inline(always)]
    pub fn split_bytes(self) -> usize {
        4 * usize::from(self.trees) * usize::from(self.splits)
    }

    /// The number of its leaves.
    #[inline(always)]
    pub fn leaves(self) -> usize {
        usize::from(self.trees) * (usize::from(self.splits) + 1)
    }
}

/// Trees of any size, as linked [`Node`]s, that add up to one or more outputs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Trees {
    /// The bytes to read.
    pub input: Range,
    /// The index of each tree's first node, ascending.
    pub roots: Array<u32>,
    /// The nodes.
    pub nodes: Array<u8>,
    /// The width of a node, 4 or 8.
    pub node_bytes: u32,
    /// Rows of one value per output, which leaves index. With a single output this is empty and a
    /// leaf holds its own value.
    pub values: Array<u16>,
    /// What each sum of leaves is multiplied by.
    pub scale: f32,
    /// What is then added to each output.
    pub bias: Array<f32>,
}

/// A split or a leaf in one signed integer.
///
/// From the top, a split holds the distance to its first child, 255 minus its threshold, and its
/// column. Adding a byte above the threshold thus carries into the distance and picks the second
/// child. A leaf is negative and reads column 0, so a walk can keep stepping without leaving it.
pub trait Node: Pod + Eq {
    /// The width of the column.
    const COLUMN_BITS: u32;
    /// The largest distance to a first child.
    const MAX_DISTANCE: usize;
    /// The largest number that a leaf holds.
    const MAX_PAYLOAD: usize;

    /// A split, if the numbers fit.
    fn split(column: usize, threshold: u8, distance: usize) -> Option<Self>;
    /// A leaf, if the number fits.
    fn leaf(payload: usize) -> Option<Self>;
    /// Whether this is a leaf.
    fn is_leaf(self) -> bool;
    /// The byte that the node reads.
    fn column(self) -> usize;
    /// A split's threshold.
    fn threshold(self) -> u8;
    /// How many nodes further on a row with this byte goes: 0 from a leaf.
    fn step(self, byte: u8) -> usize;
    /// A leaf's value, or its row of values.
    fn payload(self) -> usize;
}

macro_rules! node {
    ($integer:ty, $column_bits:literal, $payload_bits:literal) => {
        impl Node for $integer {
            const COLUMN_BITS: u32 = $column_bits;
            const MAX_DISTANCE: usize = (Self::MAX >> ($column_bits + 8)) as usize - 1;
            const MAX_PAYLOAD: usize = (1 << $payload_bits) - 1;

            fn split(column: usize, threshold: u8, distance: usize) -> Option<Self> {
                (column >> $column_bits == 0 && distance <= Self::MAX_DISTANCE).then(|| {
                    ((distance as Self) << 8 | Self::from(!threshold)) << $column_bits
                        | column as Self
                })
            }

            fn leaf(payload: usize) -> Option<Self> {
                (payload <= Self::MAX_PAYLOAD)
                    .then(|| Self::MIN | (payload as Self) << $column_bits)
            }

            #[inline(always)]
            fn is_leaf(self) -> bool {
                self < 0
            }

            #[inline(always)]
            fn column(self) -> usize {
                self as usize & ((1 << $column_bits) - 1)
            }

            #[inline(always)]
            fn threshold(self) -> u8 {
                !(self >> $column_bits) as u8
            }

            #[inline(always)]
            fn step(self, byte: u8) -> usize {
                let sum = self.wrapping_add(Self::from(byte) << $column_bits);
                (sum.max(0).cast_unsigned() >> ($column_bits + 8)) as usize
            }

            #[inline(always)]
            fn payload(self) -> usize {
                (self >> $column_bits) as usize & Self::MAX_PAYLOAD
            }
        }
    };
}

node!(i32, 8, 22);
node!(i64, 24, 31);
