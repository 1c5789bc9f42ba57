//! Linked trees of any size, with one output or many.

use super::{Needs, count, finite};
use crate::kernels::{Checked, Isa};
use crate::meter::MeteredFile;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::trees::{MAX_TREES, Trees};

pub(super) fn check(stage: &Trees, file: &MeteredFile, written: Shape) -> Option<Needs> {
    // The kernel's validator has gone through these, and there are no more roots than nodes.
    file.read(stage.nodes)?;
    stage.values.read(file.unmetered())?;
    count(stage.input, written.bytes)?;
    let outputs = finite(stage.bias, file)?;
    let valid = stage.scale.is_finite() && stage.roots.len() <= MAX_TREES;
    valid.then(|| Needs { spare_floats: outputs, ..Needs::floats(outputs) })
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    checked: Checked<Trees>,
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let stage = checked.record();
    let Access { bytes, output, spare, .. } = frame.append_floats(stage.bias.len())?;
    let outputs = output.len();
    // The sums lie row by row, so that a leaf's values add as one vector.
    let sums: &mut [u32] = bytemuck::try_cast_slice_mut(spare.get_mut(..outputs * ROWS)?).ok()?;
    sums.fill(0);
    add_leaves(isa, checked, bytes, sums)?;
    for (index, (output, bias)) in
        output.iter_mut().zip(stage.bias.read(checked.file())?).enumerate()
    {
        for (lane, output) in output.iter_mut().enumerate() {
            *output = *sums.get(lane * outputs + index)? as f32 * stage.scale + bias.get();
        }
    }
    Some(())
}

#[inline(always)]
fn add_leaves<I: Isa, const ROWS: usize>(
    isa: I,
    stage: Checked<Trees>,
    bytes: &[[u8; ROWS]],
    sums: &mut [u32],
) -> Option<()> {
    let values = stage.record().values.read(stage.file())?;
    let outputs = stage.record().bias.len();
    // A microcontroller has the flash for only one walk, so it always takes the second branch.
    if outputs == 1 && I::LANES > 1 {
        let mut totals = [0u32; ROWS];
        stage.walk(
            isa,
            bytes,
            #[inline(always)]
            |lane, value| totals[lane % ROWS] = totals[lane % ROWS].wrapping_add(value as u32),
        )?;
        *sums.first_chunk_mut()? = totals;
    } else {
        stage.walk(
            isa,
            bytes,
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
        )?;
    }
    Some(())
}
