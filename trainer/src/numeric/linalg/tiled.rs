//! The matrix product, written once for `f32` and `f64` and for every vector width.
//!
//! The output is worked out one [`Band`] of rows at a time. The right factor is first copied into *panels*,
//! each as wide as a tile, so that the inner loop reads it in order.

use super::operand::{Operand, Output, Update};
use super::tile::{Band, PanelRow, Real, SHORT, TALL};
use fearless_simd::{Level, Simd, SimdBase, dispatch};
use std::ops::Range;

/// How many terms of each sum are added in one pass over the output.
pub(super) const PASS_TERMS: usize = 256;
/// How many bytes of each row of the right factor are packed at once: 256 KiB in a whole pass,
/// which the second-level cache holds.
const PACKED_ROW_BYTES: usize = 1024;
/// Columns of the left factor that lie this far apart may compete for the same few cache sets.
const FAR_BYTES: usize = 2048;
/// Copying such columns together pays when the band has this many outputs in each row.
const WORTH_GATHERING: usize = 64;

/// Updates `output` with `left × right`. If the sums have no terms, it is left as it is.
#[inline(never)]
pub(super) fn multiply<T: Real>(
    level: Level,
    mut output: Output<T>,
    left: Operand<T>,
    right: Operand<T>,
) {
    for terms in spans(0..left.columns, PASS_TERMS) {
        let left = left.block(0..left.rows, terms.clone());
        let right = right.block(terms, 0..right.columns);
        for columns in spans(0..right.columns, PACKED_ROW_BYTES / size_of::<T>()) {
            dispatch!(level, simd => multiply_columns(simd, &mut output, left, right, columns));
        }
        if output.update == Update::Replace {
            output.update = Update::Add;
        }
    }
}

/// Cuts `range` into consecutive ranges of `length`, of which the last may be shorter.
#[inline(always)]
pub(super) fn spans(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(length).map(move |start| start..end.min(start + length))
}

/// Makes one pass over these columns of the output.
#[inline(always)]
fn multiply_columns<S: Simd, T: Real>(
    simd: S,
    output: &mut Output<T>,
    left: Operand<T>,
    right: Operand<T>,
    columns: Range<usize>,
) {
    let lanes = T::Vector::<S>::LEN;
    let terms = right.rows;
    let zeros: PanelRow<S, T> = [SimdBase::splat(simd, T::default()); 2];
    let mut panels = vec![zeros; columns.len().div_ceil(2 * lanes) * terms];
    for (panel, columns) in panels.chunks_mut(terms).zip(spans(columns.clone(), 2 * lanes)) {
        pack(simd, right.block(0..terms, columns), panel);
    }
    let mut gathered = Vec::new();
    let mut rows = 0..0;
    while rows.end < left.rows {
        rows = rows.end..rows.end + tile_rows(left.rows - rows.end);
        let needed = output.part.columns(&rows, &columns);
        if needed.is_empty() {
            continue;
        }
        let first_panel = (needed.start - columns.start) / (2 * lanes);
        let end = needed.end.next_multiple_of(lanes).min(columns.end);
        let mut left = left.block(rows.clone(), 0..terms);
        if left.column_stride * size_of::<T>() >= FAR_BYTES && needed.len() >= WORTH_GATHERING {
            left = gather(left, &mut gathered);
        }
        let band = Band {
            left,
            panels: &panels[first_panel * terms..],
            first_row: rows.start,
            columns: columns.start + first_panel * 2 * lanes..end,
        };
        band.multiply(simd, output);
    }
}

/// Copies a band of the left factor, which is laid out column by column, to `buffer`.
#[inline(always)]
fn gather<'a, T: Real>(band: Operand<'a, T>, buffer: &'a mut Vec<[T; TALL]>) -> Operand<'a, T> {
    if band.rows < TALL {
        return band;
    }
    buffer.clear();
    buffer.extend(
        band.values
            .chunks(band.column_stride)
            .take(band.columns)
            .filter_map(|column| column.first_chunk()),
    );
    Operand::row_major(buffer.as_flattened(), band.columns, TALL).transposed()
}

/// How many of the `remaining` rows the next tile takes. Two short tiles finish seven or eight
/// rows sooner than a tall one and a short one.
#[inline(always)]
fn tile_rows(remaining: usize) -> usize {
    if (TALL + 1..=2 * SHORT).contains(&remaining) { SHORT } else { remaining.min(TALL) }
}

/// Copies the rows of `block` to the first lanes of the rows of `panel`.
#[inline(always)]
fn pack<S: Simd, T: Real>(simd: S, block: Operand<T>, panel: &mut [PanelRow<S, T>]) {
    let lanes = T::Vector::<S>::LEN;
    if block.column_stride == 1 && block.columns == 2 * lanes {
        for (row, packed) in panel.iter_mut().enumerate() {
            let (first, second) =
                block.values[row * block.row_stride..][..2 * lanes].split_at(lanes);
            *packed = [SimdBase::from_slice(simd, first), SimdBase::from_slice(simd, second)];
        }
    } else {
        for column in 0..block.columns.min(2 * lanes) {
            let values = block.transposed().row(column);
            for (row, packed) in panel.iter_mut().enumerate() {
                packed[column / lanes].as_mut_slice()[column % lanes] =
                    values[row * block.row_stride];
            }
        }
    }
}
