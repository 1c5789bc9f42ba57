//! Turns rows of fields into a column for each field.

use super::Isa;
use fearless_simd::prelude::*;

const MOST_LANES: usize = 16;

/// Writes the start of `row(lane)` to that lane of the `columns`.
#[inline(always)]
pub(crate) fn transpose<'a, I: Isa, const ROWS: usize>(
    isa: I,
    row: impl Fn(usize) -> Option<&'a [f32]>,
    columns: &mut [[f32; ROWS]],
) -> Option<()> {
    match isa.simd() {
        Some(simd) if ROWS > 1 && columns.len() >= I::LANES => tiles(simd, row, columns)?,
        _ => {
            for lane in 0..ROWS {
                for (column, value) in columns.iter_mut().zip(row(lane)?) {
                    column[lane] = *value;
                }
            }
        }
    }
    Some(())
}

#[inline(always)]
fn tiles<'a, S: Simd, const ROWS: usize>(
    simd: S,
    row: impl Fn(usize) -> Option<&'a [f32]>,
    columns: &mut [[f32; ROWS]],
) -> Option<()> {
    let side = S::f32s::LEN;
    let count = columns.len();
    for first_lane in (0..ROWS).step_by(side) {
        let mut rows: [&[f32]; MOST_LANES] = [&[]; MOST_LANES];
        for (lane, own) in rows[..side].iter_mut().enumerate() {
            *own = row(first_lane + lane)?.get(..count)?;
        }
        for start in (0..count).step_by(side) {
            // The last tile overlaps the one before it.
            let start = start.min(count - side);
            let mut tile = [S::f32s::splat(simd, 0.0); MOST_LANES];
            for lane in 0..side {
                tile[lane] = S::f32s::from_slice(simd, rows[lane].get(start..start + side)?);
            }
            for _ in 0..side.ilog2() {
                let before = tile;
                for pair in 0..side / 2 {
                    (tile[2 * pair], tile[2 * pair + 1]) =
                        before[pair].interleave(before[pair + side / 2]);
                }
            }
            let columns = columns.get_mut(start..start + side)?;
            for at in 0..side {
                tile[at].store_slice(columns[at].get_mut(first_lane..first_lane + side)?);
            }
        }
    }
    Some(())
}
