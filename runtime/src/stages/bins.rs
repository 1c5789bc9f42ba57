//! One byte per column, for trees to compare.

use super::Needs;
use crate::kernels::Isa;
use crate::kernels::bins::Thresholds;
use crate::workspace::{Frame, Shape};
use scorelet_formats::trees::{Bins, Column, OVERREAD};

const OVERREAD_FLOATS: usize = OVERREAD / size_of::<f32>();

pub(super) fn check(stage: &Bins, file: &[u8], written: Shape) -> Option<Needs> {
    stage.thresholds.extended(OVERREAD_FLOATS).read(file)?;
    let (mut thresholds, mut tables) = (stage.thresholds.read(file)?, stage.tables.bytes(file)?);
    for column in stage.columns.read(file)? {
        let Column { source, len, is_category, .. } = column.get();
        match (is_category, usize::from(len)) {
            _ if source as usize >= written.floats => return None,
            (0, len @ ..=255) => {
                let own = thresholds.split_off(..len)?;
                own.iter().try_fold(f32::NEG_INFINITY, |last, next| {
                    Some(next.get()).filter(|&next| last < next)
                })?;
            }
            (1, len @ 1..) => _ = tables.split_off(..len)?,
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
    let mut thresholds = stage.thresholds.extended(OVERREAD_FLOATS).read(file)?;
    let mut tables = stage.tables.bytes(file)?;
    for (column, output) in stage.columns.read(file)?.iter().zip(output) {
        let Column { source, len, is_category, gap } = column.get();
        let (values, len) = (floats.get(source as usize)?, usize::from(len));
        if is_category == 0 {
            let own = Thresholds::new(thresholds, len)?;
            match isa.simd() {
                Some(simd) if ROWS > 1 => own.bins(simd, values, output),
                _ => output[0] = own.bin(isa, values[0]),
            }
            thresholds = thresholds.get(len..)?;
        } else {
            let table = tables.split_off(..len)?;
            let other = table.last()?;
            for lane in 0..ROWS {
                output[lane] = *table.get(values[lane] as u32 as usize).unwrap_or(other);
            }
        }
        for lane in 0..ROWS {
            output[lane] = if values[lane].is_nan() { gap } else { output[lane] };
        }
    }
    Some(())
}
