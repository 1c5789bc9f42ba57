//! The ramps and indicators that positions stand for, where no lookup can take their place.

use super::{Needs, count, finite};
use crate::kernels::Isa;
use crate::meter::MeteredFile;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::dense::{Basis, Spread};

pub(super) fn check(stage: &Spread, file: &MeteredFile, written: Shape) -> Option<Needs> {
    let bases = file.read(stage.bases)?;
    count(stage.input, written.floats).filter(|&inputs| inputs == bases.len())?;
    let outputs = bases.iter().try_fold(0usize, |total, basis| {
        let Basis { outputs, indicators, special } = basis.get();
        total.checked_add(outputs.into()).filter(|_| indicators <= 1 && special.is_finite())
    })?;
    (outputs > 0 && finite(stage.specials, file)? == outputs).then(|| Needs::floats(outputs))
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    _: I,
    stage: &Spread,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats(stage.specials.len())?;
    let mut outputs = output.iter_mut().zip(stage.specials.read(file)?);
    for (positions, basis) in stage.input.of(floats)?.iter().zip(stage.bases.read(file)?) {
        let basis = basis.get();
        for (index, (output, special)) in (0..basis.outputs).zip(&mut outputs) {
            for (output, position) in output.iter_mut().zip(positions) {
                let past = position - f32::from(index);
                let value = if basis.indicators == 1 { 1.0 - past.abs() } else { past };
                let value = if value > 0.0 { value } else { 0.0 };
                let value = if value < 1.0 { value } else { 1.0 };
                *output = if *position == basis.special { special.get() } else { value };
            }
        }
    }
    Some(())
}
