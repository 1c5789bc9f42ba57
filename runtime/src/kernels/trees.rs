//! Walks linked trees.
//!
//! A step takes a dozen cycles to finish but only a few to issue, and has no branch. So on a large
//! core several walks go in lockstep, and those that have arrived wait on their leaves.

use super::Isa;
use fearless_simd::{prelude::*, u8x64};
use scorelet_formats::Unaligned;
use scorelet_formats::trees::Node;

/// How many walks go together.
const WALKS: usize = 8;
/// A block runs this many of a tree's first nodes for all its rows at once.
const TOP_NODES: usize = 63;

/// Trees that opening has checked: from a root, every step leads forward to a node of the same
/// tree, and every column is one of the stage's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Forest<'a, N> {
    pub roots: &'a [Unaligned<u32>],
    pub nodes: &'a [Unaligned<N>],
}

impl<N: Node> Forest<'_, N> {
    /// Calls `reached` with the lane and the leaf's payload, for each row and tree.
    #[inline(always)]
    pub fn walk<I: Isa, const ROWS: usize>(
        self,
        isa: I,
        bins: &[[u8; ROWS]],
        mut reached: impl FnMut(usize, usize),
    ) {
        let root = |root: &Unaligned<u32>| self.nodes.as_ptr().wrapping_add(root.get() as usize);
        match isa.simd() {
            Some(simd) if ROWS > 1 => {
                for tree in self.roots {
                    let starts =
                        top(simd, self.nodes.get(tree.get() as usize..).unwrap_or_default(), bins);
                    for (part, starts) in starts.as_chunks::<WALKS>().0.iter().enumerate() {
                        let starts =
                            starts.map(|start| root(tree).wrapping_add(usize::from(start)));
                        // SAFETY: `top` takes only the tree's own steps, and the lanes are the block's.
                        let leaves = unsafe { descend(starts, bins, |walk| part * WALKS + walk) };
                        for (walk, leaf) in leaves.into_iter().enumerate() {
                            reached(part * WALKS + walk, leaf.payload());
                        }
                    }
                }
            }
            _ => {
                let (together, alone) = if I::LANES > 1 {
                    self.roots.as_chunks::<WALKS>()
                } else {
                    (&[][..], self.roots)
                };
                for trees in together {
                    // SAFETY: these are roots.
                    for leaf in unsafe { descend(trees.each_ref().map(root), bins, |_| 0) } {
                        reached(0, leaf.payload());
                    }
                }
                for tree in alone {
                    // SAFETY: this is a root.
                    let [leaf] = unsafe { descend([root(tree)], bins, |_| 0) };
                    reached(0, leaf.payload());
                }
            }
        }
    }
}

/// Takes each walk to its leaf.
///
/// # Safety
/// Each must start at a node of a [`Forest`] that reads `bins`, and `lane` must be below `ROWS`.
#[inline(always)]
unsafe fn descend<N: Node, const ROWS: usize, const COUNT: usize>(
    mut at: [*const Unaligned<N>; COUNT],
    bins: &[[u8; ROWS]],
    lane: impl Fn(usize) -> usize,
) -> [N; COUNT] {
    loop {
        // SAFETY: a step stays inside the tree.
        let nodes = at.map(|at| unsafe { at.read() }.get());
        if nodes.iter().fold(true, |all, node| all & node.is_leaf()) {
            return nodes;
        }
        for _ in 0..if COUNT == 1 { 1 } else { 2 } {
            for (walk, at) in at.iter_mut().enumerate() {
                // SAFETY: as above, and the node's column is one of `bins`.
                unsafe {
                    let node = at.read().get();
                    *at = at.add(
                        node.step(*bins.get_unchecked(node.column()).get_unchecked(lane(walk))),
                    );
                }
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
