//! A weighted sum of earlier outputs.

use super::{Needs, count, finite};
use crate::meter::MeteredFile;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::{Blend, Range, Term};

pub(super) fn check(stage: &Blend, file: &MeteredFile, written: Shape) -> Option<Needs> {
    let width = finite(stage.bias, file).filter(|&width| width > 0)?;
    for term in file.read(stage.terms)? {
        let Term { start, weight } = term.get();
        count(Range { start, len: width as u32 }, written.floats).filter(|_| weight.is_finite())?;
    }
    Some(Needs::floats(width))
}

#[inline(always)]
pub(super) fn run<const ROWS: usize>(
    stage: &Blend,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats(stage.bias.len())?;
    for (output, bias) in output.iter_mut().zip(stage.bias.read(file)?) {
        *output = [bias.get(); ROWS];
    }
    for term in stage.terms.read(file)? {
        let Term { start, weight } = term.get();
        for (output, input) in
            output.as_flattened_mut().iter_mut().zip(floats.get(start as usize..)?.as_flattened())
        {
            *output += weight * input;
        }
    }
    Some(())
}
