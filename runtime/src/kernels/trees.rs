//! Walks linked trees.
//!
//! A step waits long on memory, so a large core keeps many walks going at once: it fetches each
//! one's node, then takes all their steps as vectors. Walks that have arrived wait on their leaves.

use super::Isa;
use super::shuffle::look_up;
use fearless_simd::{prelude::*, u8x64};
use scorelet_formats::Unaligned;
use scorelet_formats::trees::Node;

/// Walks step, and finish, in packs of this many.
const PACK: usize = 16;
/// How many packs are under way at once.
const PACKS: usize = 8;
/// A block runs this many of a tree's first nodes for all its rows at once.
const TOP_NODES: usize = 63;
/// Up to this many columns, or any number on AVX-512, shuffles fetch one row's bins faster than loads do.
const SHUFFLED_COLUMNS: usize = 64;

/// Trees that opening has checked: from a root, every step leads forward to a node of the same
/// tree, and every column is one of the stage's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Forest<'a, N> {
    pub roots: &'a [Unaligned<u32>],
    pub nodes: &'a [Unaligned<N>],
}

/// The stage's bytes, and room for a vector load past them.
#[derive(Clone, Copy)]
pub(crate) struct Bins<'a, const ROWS: usize> {
    pub all: &'a [[u8; ROWS]],
    pub columns: usize,
}

impl<N: Node> Forest<'_, N> {
    /// Calls `reached` with the lane and the leaf's payload, for each row and tree.
    #[inline(always)]
    pub fn walk<I: Isa, const ROWS: usize>(
        self,
        isa: I,
        bins: Bins<ROWS>,
        mut reached: impl FnMut(usize, usize),
    ) {
        let Some(simd) = isa.simd() else {
            for root in self.roots {
                let mut at = self.nodes.as_ptr().wrapping_add(root.get() as usize);
                loop {
                    // SAFETY: only steps have been taken from the root, and a column is one of `bins`.
                    unsafe {
                        match at.read().get() {
                            leaf if leaf.is_leaf() => break reached(0, leaf.payload()),
                            split => {
                                at = at.add(split.step(bins.all.get_unchecked(split.column())[0]))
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
                let starts = if ROWS > 1 { top(simd, tree, bins.all) } else { [0; 64] };
                at.iter_mut()
                    .zip(starts)
                    .for_each(|(at, start)| *at = root.get() + u32::from(start));
            }
            let walks = roots.len() * ROWS;
            // SAFETY: each walk is at a root, or where `top` stepped to from one.
            unsafe {
                if ROWS == 1
                    && size_of::<N>() == 4
                    && (bins.columns <= SHUFFLED_COLUMNS || I::LANES == 16)
                {
                    self.descend::<_, ROWS, true>(simd, bins, &mut at, walks, &mut leaves);
                } else {
                    self.descend::<_, ROWS, false>(simd, bins, &mut at, walks, &mut leaves);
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
    unsafe fn descend<S: Simd, const ROWS: usize, const SHUFFLED: bool>(
        self,
        simd: S,
        bins: Bins<ROWS>,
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
                                bins.all.get_unchecked(node.column())[(pack * PACK + walk) % ROWS];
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
                        look_up(simd, bins.all.as_flattened(), bins.columns, columns).to_array(),
                    );
                }
                let mut moved = 0;
                for walk in 0..PACK {
                    let step = nodes[pack][walk].step(bytes[walk] as u8) as u32;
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
fn top<S: Simd, N: Node, const ROWS: usize>(
    simd: S,
    nodes: &[Unaligned<N>],
    bins: &[[u8; ROWS]],
) -> [u8; 64] {
    let mut at = u8x64::splat(simd, 0);
    // The furthest node that any row can be at, which keeps the loop inside this tree.
    let mut furthest = 0;
    for (index, node) in nodes.iter().take(TOP_NODES).enumerate() {
        let node = node.get();
        let child = index + node.step(0);
        if index > furthest || child >= usize::from(u8::MAX) {
            break;
        }
        if let (false, Some(column)) = (node.is_leaf(), bins.get(node.column())) {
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
