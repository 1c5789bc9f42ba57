//! Linked trees of any size, with one output or many.

use super::{Needs, count, finite};
use crate::kernels::Isa;
use crate::kernels::trees::{Bins, Forest};
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::trees::{MAX_TREES, Node, Trees};

#[inline(always)]
fn forest<'a, N: Node>(stage: &Trees, file: &'a [u8]) -> Option<Forest<'a, N>> {
    Some(Forest {
        roots: stage.roots.read(file)?,
        nodes: bytemuck::try_cast_slice(stage.nodes.bytes(file)?).ok()?,
    })
}

pub(super) fn check(stage: &Trees, file: &[u8], written: Shape) -> Option<Needs> {
    let columns = count(stage.input, written.bytes)?;
    let outputs = finite(stage.bias, file)
        .filter(|_| stage.scale.is_finite() && stage.roots.len() <= MAX_TREES)?;
    stage.values.read(file)?;
    let payloads = match (outputs, stage.values.len()) {
        (1, 0) => usize::MAX,
        (2.., values) if values.is_multiple_of(outputs) => values / outputs,
        _ => return None,
    };
    match stage.node_bytes {
        4 => check_nodes::<i32>(forest(stage, file)?, columns, payloads)?,
        8 => check_nodes::<i64>(forest(stage, file)?, columns, payloads)?,
        _ => return None,
    }
    Some(Needs { spare_floats: outputs, ..Needs::floats(outputs) })
}

/// Checks that both children of every split lie further on in its own tree, so that walks end.
fn check_nodes<N: Node>(forest: Forest<N>, columns: usize, payloads: usize) -> Option<()> {
    let mut earlier = forest.nodes;
    for root in forest.roots.iter().rev() {
        let tree = earlier.split_off(root.get() as usize..).filter(|tree| !tree.is_empty())?;
        let mut valid = true;
        for (index, node) in tree.iter().enumerate() {
            let node = node.get();
            let distance = node.step(0);
            let as_leaf = N::leaf(node.payload()) == Some(node) && node.payload() < payloads;
            let as_split = N::split(node.column(), node.threshold(), distance) == Some(node)
                && (1..tree.len() - index - 1).contains(&distance)
                && node.column() < columns;
            valid &= as_leaf | as_split;
        }
        valid.then_some(())?;
    }
    earlier.is_empty().then_some(())
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Trees,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { bytes, output, spare, .. } = frame.append_floats(stage.bias.len())?;
    let bins =
        Bins { all: bytes.get(stage.input.start as usize..)?, columns: stage.input.len as usize };
    let outputs = output.len();
    // Row by row, so that a leaf's values add as one vector.
    let sums: &mut [u32] = bytemuck::try_cast_slice_mut(spare.get_mut(..outputs * ROWS)?).ok()?;
    sums.fill(0);
    if stage.node_bytes == 4 {
        add_leaves::<I, i32, ROWS>(isa, stage, file, bins, sums)?;
    } else {
        add_leaves::<I, i64, ROWS>(isa, stage, file, bins, sums)?;
    }
    for (index, (output, bias)) in output.iter_mut().zip(stage.bias.read(file)?).enumerate() {
        for (lane, output) in output.iter_mut().enumerate() {
            *output = *sums.get(lane * outputs + index)? as f32 * stage.scale + bias.get();
        }
    }
    Some(())
}

#[inline(always)]
fn add_leaves<I: Isa, N: Node, const ROWS: usize>(
    isa: I,
    stage: &Trees,
    file: &[u8],
    bins: Bins<ROWS>,
    sums: &mut [u32],
) -> Option<()> {
    let forest = forest::<N>(stage, file)?;
    let values = stage.values.read(file)?;
    let outputs = stage.bias.len();
    // A microcontroller has the flash for only one walk, which the other branch is.
    if outputs == 1 && I::LANES > 1 {
        let mut totals = [0u32; ROWS];
        forest.walk(
            isa,
            bins,
            #[inline(always)]
            |lane, value| totals[lane % ROWS] = totals[lane % ROWS].wrapping_add(value as u32),
        );
        *sums.first_chunk_mut()? = totals;
    } else {
        forest.walk(
            isa,
            bins,
            #[inline(always)]
            |lane, row| {
                let mut sums =
                    sums.get_mut(lane * outputs..).and_then(|sums| sums.get_mut(..outputs));
                if let (1, Some([sum])) = (I::LANES, &mut sums) {
                    *sum = sum.wrapping_add(row as u32);
                    return;
                }
                let Some((sums, values)) = sums.zip(values.get(row * outputs..)) else { return };
                for (sum, value) in sums.iter_mut().zip(values) {
                    *sum += u32::from(value.get());
                }
            },
        );
    }
    Some(())
}
