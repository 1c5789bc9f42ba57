//! Takes special codes out of the numbers, so that later stages see only amounts and indicators.

use super::{Needs, count};
use crate::meter::MeteredFile;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::{Codes, InputCode};

pub(super) fn check(stage: &Codes, file: &MeteredFile, written: Shape) -> Option<Needs> {
    let width = count(stage.input, written.floats)?;
    let codes = file.read(stage.codes)?;
    let are_inside = codes.iter().all(|code| code.get().input < stage.input.len);
    are_inside.then(|| Needs::floats(width + codes.len()))
}

#[inline(always)]
pub(super) fn run<const ROWS: usize>(
    stage: &Codes,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let width = stage.input.len as usize;
    let Access { floats, output, .. } = frame.append_floats(width + stage.codes.len())?;
    let (amounts, indicators) = output.split_at_mut_checked(width)?;
    for (amount, input) in amounts.iter_mut().zip(stage.input.of(floats)?) {
        *amount = *input;
    }
    for (indicators, code) in indicators.iter_mut().zip(stage.codes.read(file)?) {
        let InputCode { input, value } = code.get();
        for (amount, indicator) in amounts.get_mut(input as usize)?.iter_mut().zip(indicators) {
            (*amount, *indicator) = if *amount == value { (f32::NAN, 1.0) } else { (*amount, 0.0) };
        }
    }
    Some(())
}
