//! One byte per column, for trees to compare.

use super::Needs;
use crate::kernels::{Checked, Isa};
use crate::meter::MeteredFile;
use crate::workspace::{Frame, Shape};
use scorelet_formats::trees::Bins;

pub(super) fn check(stage: Checked<Bins>, file: &MeteredFile, written: Shape) -> Option<Needs> {
    let Bins { columns, thresholds, .. } = *stage.record();
    // The kernel's validator has gone through these.
    file.read(columns)?;
    file.read(thresholds)?;
    let output = Shape { floats: 0, bytes: columns.len() };
    (stage.binned_floats() <= written.floats).then_some(Needs { output, spare_floats: 0 })
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    stage: Checked<Bins>,
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let (floats, output) = frame.append_bytes(stage.record().columns.len())?;
    stage.bin(isa, floats, output)
}
