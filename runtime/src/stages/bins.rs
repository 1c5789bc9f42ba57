//! One byte per column, for trees to compare.

use super::Needs;
use crate::kernels::Isa;
use crate::kernels::bins::Columns;
use crate::workspace::{Frame, Shape};
use scorelet_formats::trees::{Bins, Column, OVERREAD};

const OVERREAD_FLOATS: usize = OVERREAD / size_of::<f32>();

pub(super) fn check(stage: &Bins, file: &[u8], written: Shape) -> Option<Needs> {
    stage.thresholds.extended(OVERREAD_FLOATS).read(file)?;
    let mut thresholds = stage.thresholds.read(file)?;
    let mut tables = stage.tables.bytes(file)?;
    for column in stage.columns.read(file)? {
        let Column { source, len, kind, .. } = column.get();
        match (kind, usize::from(len)) {
            _ if source as usize >= written.floats => return None,
            (Column::NUMBER | Column::NONZERO, len @ ..=Column::MAX_THRESHOLDS) => {
                let own = thresholds.split_off(..len)?;
                // Starting from NaN lets the first be anything but NaN, even minus infinity.
                own.iter().try_fold(f32::NAN, |last, next| {
                    Some(next.get()).filter(|&next| !(next <= last || next.is_nan()))
                })?;
            }
            (Column::CATEGORY, len @ 1..) => _ = tables.split_off(..len)?,
            _ => return None,
        }
    }
    let output = Shape { floats: 0, bytes: stage.columns.len() };
    (thresholds.is_empty() && tables.is_empty()).then_some(Needs { output, spare_floats: 0 })
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Bins,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let (floats, output) = frame.append_bytes(stage.columns.len())?;
    let columns = stage.columns.read(file)?;
    let thresholds = stage.thresholds.extended(OVERREAD_FLOATS).read(file)?;
    Columns { columns, thresholds, tables: file.get(stage.tables.offset()..)? }
        .bin(isa, floats, output);
    Some(())
}
