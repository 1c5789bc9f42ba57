//! Many small trees that add up to one or more outputs.

use super::{Needs, count};
use crate::kernels::{Checked, Isa};
use crate::meter::MeteredFile;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::trees::Grove;

pub(super) fn check(stage: Checked<Grove>, file: &MeteredFile, written: Shape) -> Option<Needs> {
    let Grove { input, groups, data, scale, bias, .. } = *stage.record();
    // The kernel's validator has gone through these.
    file.read(groups)?;
    file.read(data)?;
    count(input, written.bytes).filter(|&columns| columns <= 256)?;
    let outputs = stage.outputs()?;
    (scale.is_finite() && bias.is_finite()).then(|| Needs::floats(outputs))
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    stage: Checked<Grove>,
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { bytes, output, .. } = frame.append_floats(stage.outputs()?)?;
    // Each output's place holds its sum until that is scaled.
    let sums: &mut [[u32; ROWS]] = bytemuck::try_cast_slice_mut(output).ok()?;
    sums.fill([0; ROWS]);
    let later_biases = stage.add_leaves(isa, bytes, sums)?;
    let Grove { scale, mut bias, .. } = *stage.record();
    for (sums, next) in sums.iter_mut().zip(later_biases) {
        sums.iter_mut().for_each(|sum| *sum = (*sum as f32 * scale + bias).to_bits());
        bias = f32::from_le_bytes(*next);
    }
    Some(())
}
