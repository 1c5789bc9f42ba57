//! Walks linked trees.
//!
//! A step waits long on memory, so a large core keeps many walks going at once: it fetches each
//! one's node, then takes all their steps as vectors. Walks that have arrived wait on their leaves.

use super::shuffle::look_up;
use super::{Checked, Isa};
use fearless_simd::{prelude::*, u8x64};
use scorelet_formats::Unaligned;
use scorelet_formats::trees::{Node, Trees};

/// Walks step, and finish, in packs of this many.
const PACK: usize = 16;
/// How many packs are under way at once.
const PACKS: usize = 8;
/// A block runs this many of a tree's first nodes for all its rows at once.
const TOP_NODES: usize = 63;
/// Up to this many columns, or any number on AVX-512, shuffles fetch one row's bins faster than loads do.
const SHUFFLED_COLUMNS: usize = 64;

/// The parts of a [`Node`] that become addresses. They are decoded here, so that the kernel's soundness
/// does not rest on another crate's arithmetic, and [`validate`] holds them to the format's.
trait Link: Node {
    /// Whether a walk ends here.
    fn is_end(self) -> bool;
    /// Which of the stage's bytes the node reads.
    fn source(self) -> usize;
    /// How many nodes further on a row with this byte goes. That is 0 from a leaf, and otherwise at
    /// most one more than for a byte of 0.
    fn advance(self, byte: u8) -> usize;
}

macro_rules! link {
    ($integer:ty) => {
        impl Link for $integer {
            #[inline(always)]
            fn is_end(self) -> bool {
                self < 0
            }

            #[inline(always)]
            fn source(self) -> usize {
                self as usize & ((1 << Self::COLUMN_BITS) - 1)
            }

            #[inline(always)]
            fn advance(self, byte: u8) -> usize {
                let sum = self.wrapping_add(Self::from(byte) << Self::COLUMN_BITS);
                (sum.max(0).cast_unsigned() >> (Self::COLUMN_BITS + u8::BITS)) as usize
            }
        }
    };
}

link!(i32);
link!(i64);

/// Checks what the kernel relies on: from a root, every step leads forward to a node of the same
/// tree, and every node reads one of the stage's bytes. It also checks that each leaf has its values.
#[inline(always)]
pub(super) fn validate(stage: &Trees, file: &[u8]) -> Option<()> {
    let payloads = match (stage.bias.len(), stage.values.len()) {
        (1, 0) => usize::MAX,
        (outputs @ 2.., values) if values.is_multiple_of(outputs) => values / outputs,
        _ => return None,
    };
    let columns = stage.input.len as usize;
    let roots = stage.roots.read(file)?;
    match Nodes::read(stage, file)? {
        Nodes::Narrow(nodes) => validate_nodes(roots, nodes, columns, payloads),
        Nodes::Wide(nodes) => validate_nodes(roots, nodes, columns, payloads),
    }
}

fn validate_nodes<N: Link>(
    roots: &[Unaligned<u32>],
    mut earlier: &[Unaligned<N>],
    columns: usize,
    payloads: usize,
) -> Option<()> {
    for root in roots.iter().rev() {
        let tree = earlier.split_off(root.get() as usize..).filter(|tree| !tree.is_empty())?;
        let mut valid = true;
        for (index, node) in tree.iter().enumerate() {
            let node = node.get();
            let distance = node.advance(0);
            let as_leaf = N::leaf(node.payload()) == Some(node) && node.payload() < payloads;
            let as_split = N::split(node.source(), node.threshold(), distance) == Some(node);
            let stays_inside = node.is_end() | (1..tree.len() - index - 1).contains(&distance);
            valid &= (as_leaf | as_split) & stays_inside & (node.source() < columns);
        }
        valid.then_some(())?;
    }
    earlier.is_empty().then_some(())
}

/// A stage's nodes, in whichever width it has.
#[derive(Clone, Copy)]
enum Nodes<'a> {
    Narrow(&'a [Unaligned<i32>]),
    Wide(&'a [Unaligned<i64>]),
}

impl<'a> Nodes<'a> {
    #[inline(always)]
    fn read(stage: &Trees, file: &'a [u8]) -> Option<Self> {
        let bytes = stage.nodes.bytes(file)?;
        match stage.node_bytes {
            4 => bytemuck::try_cast_slice(bytes).ok().map(Self::Narrow),
            8 => bytemuck::try_cast_slice(bytes).ok().map(Self::Wide),
            _ => None,
        }
    }
}

impl Checked<'_, Trees> {
    /// Calls `reached` with the lane and the leaf's payload, for each row of `bytes` and each tree.
    /// It gives `None` if there are too few bytes.
    #[inline(always)]
    pub fn walk<I: Isa, const ROWS: usize>(
        self,
        isa: I,
        bytes: &[[u8; ROWS]],
        reached: impl FnMut(usize, usize),
    ) -> Option<()> {
        let stage = self.record();
        let columns = stage.input.len as usize;
        let bins = bytes.get(stage.input.start as usize..).filter(|bins| bins.len() >= columns)?;
        let roots = stage.roots.read(self.file())?;
        match Nodes::read(stage, self.file())? {
            Nodes::Narrow(nodes) => Forest { roots, nodes, bins, columns }.walk(isa, reached),
            Nodes::Wide(nodes) => Forest { roots, nodes, bins, columns }.walk(isa, reached),
        }
        Some(())
    }
}

/// Trees that [`validate`] has passed, and the bytes of the rows that walk them.
#[derive(Clone, Copy)]
struct Forest<'a, N, const ROWS: usize> {
    roots: &'a [Unaligned<u32>],
    nodes: &'a [Unaligned<N>],
    /// The stage's `columns` bytes, and whatever follows them, which vector loads run into.
    bins: &'a [[u8; ROWS]],
    columns: usize,
}

impl<N: Link, const ROWS: usize> Forest<'_, N, ROWS> {
    #[inline(always)]
    fn walk<I: Isa>(self, isa: I, mut reached: impl FnMut(usize, usize)) {
        let Some(simd) = isa.simd() else {
            for root in self.roots {
                let mut at = self.nodes.as_ptr().wrapping_add(root.get() as usize);
                loop {
                    // SAFETY: only steps have been taken from the root, and a column is one of `bins`.
                    unsafe {
                        match at.read().get() {
                            leaf if leaf.is_end() => break reached(0, leaf.payload()),
                            split => {
                                at = at
                                    .add(split.advance(self.bins.get_unchecked(split.source())[0]))
                            }
                        }
                    }
                }
            }
            return;
        };
        let mut leaves = [[N::zeroed(); PACK]; PACKS];
        for roots in self.roots.chunks(PACKS * PACK / ROWS) {
            // Spare walks repeat the first tree.
            let mut at = [[roots[0].get(); PACK]; PACKS];
            for (root, at) in roots.iter().zip(at.as_flattened_mut().chunks_exact_mut(ROWS)) {
                let tree = self.nodes.get(root.get() as usize..).unwrap_or_default();
                let starts = if ROWS > 1 { top(simd, tree, self.bins) } else { [0; 64] };
                at.iter_mut()
                    .zip(starts)
                    .for_each(|(at, start)| *at = root.get() + u32::from(start));
            }
            let walks = roots.len() * ROWS;
            // SAFETY: each walk is at a root, or where `top` stepped to from one.
            unsafe {
                if ROWS == 1
                    && size_of::<N>() == 4
                    && (self.columns <= SHUFFLED_COLUMNS || I::LANES == 16)
                {
                    self.descend::<_, true>(simd, &mut at, walks, &mut leaves);
                } else {
                    self.descend::<_, false>(simd, &mut at, walks, &mut leaves);
                }
            }
            for leaves in leaves.as_flattened()[..walks].chunks_exact(ROWS) {
                leaves.iter().enumerate().for_each(|(lane, leaf)| reached(lane, leaf.payload()));
            }
        }
    }

    /// Takes the first `walks` on until each one's entry in `nodes` is a leaf.
    ///
    /// # Safety
    /// Every entry of `at` must be a node that steps lead to from a root.
    #[inline(always)]
    unsafe fn descend<S: Simd, const SHUFFLED: bool>(
        self,
        simd: S,
        at: &mut [[u32; PACK]; PACKS],
        walks: usize,
        nodes: &mut [[N; PACK]; PACKS],
    ) {
        let mut bytes = [[0u32; PACK]; PACKS];
        let mut walking = (1u32 << walks.div_ceil(PACK)) - 1;
        while walking != 0 {
            for pack in (0..PACKS).filter(|pack| walking >> pack & 1 == 1) {
                for walk in 0..PACK {
                    // SAFETY: a step stays inside its tree, and a column is one of `bins`. Volatile
                    // stores keep the compiler from building vectors lane by lane, which is slower.
                    unsafe {
                        let node = self.nodes.get_unchecked(at[pack][walk] as usize).get();
                        (&raw mut nodes[pack][walk]).write_volatile(node);
                        if !SHUFFLED {
                            let byte =
                                self.bins.get_unchecked(node.source())[(pack * PACK + walk) % ROWS];
                            (&raw mut bytes[pack][walk]).write_volatile(byte.into());
                        }
                    }
                }
            }
            for pack in 0..PACKS {
                if walking >> pack & 1 == 0 {
                    continue;
                }
                let mut bytes = bytes[pack];
                if SHUFFLED {
                    // A node's low byte is its column. What the other three fetch is not used.
                    let columns = u8x64::from_slice(simd, bytemuck::cast_slice(&nodes[pack]));
                    bytes = bytemuck::cast(
                        look_up(simd, self.bins.as_flattened(), self.columns, columns).to_array(),
                    );
                }
                let mut moved = 0;
                for walk in 0..PACK {
                    let step = nodes[pack][walk].advance(bytes[walk] as u8) as u32;
                    at[pack][walk] += step;
                    moved |= step;
                }
                walking &= !(u32::from(moved == 0) << pack);
            }
        }
    }
}

/// Runs a tree's first nodes with a row in each lane, and returns how far each row has come.
#[inline(always)]
fn top<S: Simd, N: Link, const ROWS: usize>(
    simd: S,
    nodes: &[Unaligned<N>],
    bins: &[[u8; ROWS]],
) -> [u8; 64] {
    let mut at = u8x64::splat(simd, 0);
    // The furthest node that any row can be at, which keeps the loop inside this tree.
    let mut furthest = 0;
    for (index, node) in nodes.iter().take(TOP_NODES).enumerate() {
        let node = node.get();
        let child = index + node.advance(0);
        if index > furthest || child >= usize::from(u8::MAX) {
            break;
        }
        if let (false, Some(column)) = (node.is_end(), bins.get(node.source())) {
            furthest = furthest.max(child + 1);
            let children = u8x64::splat(simd, child as u8);
            let next = u8x64::from_slice(simd, column)
                .simd_gt(node.threshold())
                .select(children + 1, children);
            at = at.simd_eq(index as u8).select(next, at);
        }
    }
    at.to_array()
}
