//! Piecewise-linear encodings: min-max scaling, quantile ranks, and positions for a lookup.
//!
//! Each segment adds its slope times the part of it that the value has passed. That needs no
//! search, and clamps every input to a finite range.

use super::{Needs, count, finite};
use crate::kernels::{Isa, Scalar};
use crate::meter::MeteredFile;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::Unaligned;
use scorelet_formats::dense::Curve;

pub(super) fn check(stage: &Curve, file: &MeteredFile, written: Shape) -> Option<Needs> {
    let width = count(stage.input, written.floats)?;
    let entries = finite(stage.table, file)?;
    (entries > 0 && entries.is_multiple_of(2 * width)).then(|| Needs::floats(width))
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Curve,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats(stage.input.len as usize)?;
    let inputs = stage.input.of(floats)?;
    let table = stage.table.read(file)?;
    let width = output.len();
    if ROWS > 1 {
        for (column, (input, output)) in inputs.iter().zip(output).enumerate() {
            let table = table.get(column..)?;
            for (input, output) in
                input.chunks_exact(I::LANES).zip(output.chunks_exact_mut(I::LANES))
            {
                isa.store(curve::<I, true>(isa, isa.load(input), table, width)?, output);
            }
        }
        Some(())
    } else if width >= I::LANES {
        across_columns(isa, inputs.as_flattened(), table, output.as_flattened_mut())
    } else {
        across_columns(Scalar, inputs.as_flattened(), table, output.as_flattened_mut())
    }
}

#[inline(always)]
fn across_columns<I: Isa>(
    isa: I,
    inputs: &[f32],
    table: &[Unaligned<f32>],
    output: &mut [f32],
) -> Option<()> {
    let width = inputs.len();
    for vector in 0..width.div_ceil(I::LANES) {
        let column = (vector * I::LANES).min(width - I::LANES);
        let value = isa.load(inputs.get(column..column + I::LANES)?);
        let value = curve::<I, false>(isa, value, table.get(column..)?, width)?;
        isa.store(value, output.get_mut(column..column + I::LANES)?);
    }
    Some(())
}

/// `table` starts at the first lane's column. With `SHARED`, every lane is of that column.
#[inline(always)]
fn curve<I: Isa, const SHARED: bool>(
    isa: I,
    x: I::Floats,
    table: &[Unaligned<f32>],
    width: usize,
) -> Option<I::Floats> {
    macro_rules! entry {
        ($at:expr) => {
            if SHARED {
                isa.splat(table.get($at)?.get())
            } else {
                isa.load(table.get($at..$at + I::LANES)?)
            }
        };
    }
    let if_missing = entry!(0);
    let mut start = entry!(width);
    let mut y = isa.splat(0.0);
    let mut at = 2 * width;
    while at < table.len() {
        let slope = entry!(at);
        let end = entry!(at + width);
        let passed = isa.if_less(x, end, x, end);
        y = y + (isa.if_less(start, passed, passed, start) - start) * slope;
        start = end;
        at += 2 * width;
    }
    Some(isa.if_nan(x, if_missing, y))
}
