//! Sums of weighted rows: the work of the dense and lookup stages.

use super::{Isa, Scalar, Weight};
use scorelet_formats::Unaligned;

/// A layer's weights, row by row.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, W> {
    pub weights: &'a [W],
    pub width: usize,
}

/// `N` vectors of outputs that are summed together. The last may overlap the one before it.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    start: usize,
    last: usize,
}

impl Tile {
    #[inline(always)]
    fn column<I: Isa, const N: usize>(self, vector: usize) -> usize {
        if vector + 1 < N || I::LANES == 1 { self.start + vector * I::LANES } else { self.last }
    }

    /// # Safety
    /// `row` must be as wide as the matrix that the tile was made for.
    #[inline(always)]
    unsafe fn load<I: Isa, W: Weight, const N: usize>(
        self,
        isa: I,
        row: &[W],
        vector: usize,
    ) -> I::Floats {
        let column = self.column::<I, N>(vector);
        // SAFETY: `row_sums` keeps every vector of a tile inside the matrix's width.
        isa.load(unsafe { row.get_unchecked(column..column + I::LANES) })
    }
}

/// Which rows of a matrix one applicant adds, and how much of each.
pub(crate) trait Terms: Copy {
    fn sum<I: Isa, W: Weight, const N: usize>(
        self,
        isa: I,
        matrix: Matrix<W>,
        tile: Tile,
    ) -> [I::Floats; N];
}

/// Every row, times its input.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a>(pub &'a [f32]);

impl Terms for Inputs<'_> {
    #[inline(always)]
    fn sum<I: Isa, W: Weight, const N: usize>(
        self,
        isa: I,
        matrix: Matrix<W>,
        tile: Tile,
    ) -> [I::Floats; N] {
        let mut sums = [isa.splat(0.0); N];
        if self.0.len().checked_mul(matrix.width) != Some(matrix.weights.len()) {
            return sums;
        }
        for (index, &input) in self.0.iter().enumerate() {
            // SAFETY: the matrix has a row for each input.
            let row = unsafe { matrix.weights.get_unchecked(index * matrix.width..) };
            for (vector, sum) in sums.iter_mut().enumerate() {
                // SAFETY: `row` runs on for a whole row or more.
                *sum = *sum + isa.splat(input) * unsafe { tile.load::<I, W, N>(isa, row, vector) };
            }
        }
        sums
    }
}

/// For each field, the two of its rows that lie around its position.
#[derive(Clone, Copy)]
pub(crate) struct Positions<'a, const ROWS: usize> {
    pub positions: &'a [[f32; ROWS]],
    pub lane: usize,
    pub rows: &'a [Unaligned<u16>],
}

/// The lower of the two rows around `position` among `rows`, and the share of the upper one.
#[inline(always)]
fn locate(position: f32, rows: u16) -> (usize, f32) {
    let last = f32::from(rows) - 1.0;
    let position = if position < last { position } else { last };
    let position = if position > 0.0 { position } else { 0.0 };
    // SAFETY: the position is now between 0 and 65,534.
    let lower = unsafe { position.to_int_unchecked::<i32>() }.min(i32::from(rows.max(2)) - 2);
    (lower as usize, position - lower as f32)
}

impl<const ROWS: usize> Terms for Positions<'_, ROWS> {
    #[inline(always)]
    fn sum<I: Isa, W: Weight, const N: usize>(
        self,
        isa: I,
        matrix: Matrix<W>,
        tile: Tile,
    ) -> [I::Floats; N] {
        let mut sums = [isa.splat(0.0); N];
        let mut first = 0;
        for (position, rows) in self.positions.iter().zip(self.rows) {
            let (lower, share) = locate(position[self.lane % ROWS], rows.get());
            let pair = matrix.weights.get((first + lower) * matrix.width..);
            let Some((below, above)) = pair.and_then(|pair| pair.split_at_checked(matrix.width))
            else {
                break;
            };
            let Some(above) = above.get(..matrix.width) else { break };
            let (lower_share, upper_share) = (isa.splat(1.0 - share), isa.splat(share));
            for (vector, sum) in sums.iter_mut().enumerate() {
                // SAFETY: both are whole rows.
                let (below, above) = unsafe {
                    (
                        tile.load::<I, W, N>(isa, below, vector),
                        tile.load::<I, W, N>(isa, above, vector),
                    )
                };
                *sum = *sum + lower_share * below + upper_share * above;
            }
            first += usize::from(rows.get());
        }
        sums
    }
}

/// Sums one applicant's terms into `output`, with vector lanes across the outputs.
#[inline(always)]
pub(crate) fn row_sums<I: Isa, W: Weight>(
    isa: I,
    terms: impl Terms,
    matrix: Matrix<W>,
    output: &mut [f32],
) {
    if output.len() != matrix.width {
        return;
    }
    macro_rules! tiles {
        ($isa:expr, $lanes:expr, $($vectors:literal)*) => {{
            let mut start = 0;
            while start < matrix.width {
                let left = (matrix.width - start).div_ceil($lanes);
                start += $(if left >= $vectors { tile::<_, _, $vectors>($isa, terms, matrix, start, output) } else)* { break };
            }
        }};
    }
    if I::LANES == 1 {
        tiles!(Scalar, 1, 20 4 1);
    } else if matrix.width < I::LANES {
        tiles!(Scalar, 1, 4 1);
    } else {
        tiles!(isa, I::LANES, 13 11 7 6 4 2 1);
    }
}

/// Sums the `N` vectors of outputs from `start`, and returns how many outputs that covers.
#[inline(always)]
fn tile<I: Isa, W: Weight, const N: usize>(
    isa: I,
    terms: impl Terms,
    matrix: Matrix<W>,
    start: usize,
    output: &mut [f32],
) -> usize {
    let tile = Tile { start, last: (start + (N - 1) * I::LANES).min(matrix.width - I::LANES) };
    for (vector, sum) in terms.sum::<I, W, N>(isa, matrix, tile).into_iter().enumerate() {
        let column = tile.column::<I, N>(vector);
        // SAFETY: `output` is as wide as the matrix, and `row_sums` keeps the tile inside that.
        isa.store(sum, unsafe { output.get_unchecked_mut(column..column + I::LANES) });
    }
    N * I::LANES
}

/// Sums a block's inputs times the matrix into `output`, with vector lanes across the rows.
#[inline(always)]
pub(crate) fn block_sums<I: Isa, W: Weight, const ROWS: usize>(
    isa: I,
    inputs: &[[f32; ROWS]],
    matrix: Matrix<W>,
    output: &mut [[f32; ROWS]],
) {
    const COLUMNS: usize = 5;
    let (tiles, rest) = output.as_chunks_mut::<COLUMNS>();
    for (index, tile) in tiles.iter_mut().enumerate() {
        // AVX2 and SSE have 16 registers; the others have 32.
        if cfg!(target_arch = "x86_64") && I::LANES < 16 {
            block_tile::<I, W, ROWS, 2, COLUMNS>(isa, inputs, matrix, index * COLUMNS, tile);
        } else {
            block_tile::<I, W, ROWS, 4, COLUMNS>(isa, inputs, matrix, index * COLUMNS, tile);
        }
    }
    for (index, column) in rest.iter_mut().enumerate() {
        let start = tiles.len() * COLUMNS + index;
        block_tile::<I, W, ROWS, 4, 1>(isa, inputs, matrix, start, core::array::from_mut(column));
    }
}

#[inline(always)]
fn block_tile<I: Isa, W: Weight, const ROWS: usize, const VECTORS: usize, const COLUMNS: usize>(
    isa: I,
    inputs: &[[f32; ROWS]],
    matrix: Matrix<W>,
    start: usize,
    output: &mut [[f32; ROWS]; COLUMNS],
) {
    if start + COLUMNS > matrix.width
        || inputs.len().checked_mul(matrix.width) != Some(matrix.weights.len())
    {
        return;
    }
    for part in 0..ROWS / (VECTORS * I::LANES) {
        let lane = |vector: usize| (part * VECTORS + vector) * I::LANES;
        let mut sums = [[isa.splat(0.0); VECTORS]; COLUMNS];
        for (index, input) in inputs.iter().enumerate() {
            let mut values = [isa.splat(0.0); VECTORS];
            for (vector, value) in values.iter_mut().enumerate() {
                *value = isa.load(&input[lane(vector)..]);
            }
            for (column, sums) in sums.iter_mut().enumerate() {
                // SAFETY: the matrix has a row for each input, and the tile lies inside its width.
                let weight =
                    unsafe { matrix.weights.get_unchecked(index * matrix.width + start + column) };
                let weight = isa.splat(weight.value());
                for (sum, value) in sums.iter_mut().zip(values) {
                    *sum = *sum + value * weight;
                }
            }
        }
        for (sums, output) in sums.iter().zip(output.iter_mut()) {
            for (vector, sum) in sums.iter().enumerate() {
                isa.store(*sum, &mut output[lane(vector)..]);
            }
        }
    }
}

/// Like [`row_sums`] of [`Positions`] for a whole block, with the rows in the inner loop. That is
/// faster where the matrix is narrower than a vector.
#[inline(always)]
pub(crate) fn narrow_lookup<W: Weight, const ROWS: usize>(
    positions: &[[f32; ROWS]],
    rows: &[Unaligned<u16>],
    matrix: Matrix<W>,
    output: &mut [[f32; ROWS]],
) -> Option<()> {
    output.fill([0.0; ROWS]);
    let mut rest = matrix.weights;
    for (positions, rows) in positions.iter().zip(rows) {
        let weights;
        (weights, rest) = rest.split_at_checked(usize::from(rows.get().max(2)) * matrix.width)?;
        let (mut lowers, mut shares) = ([0u32; ROWS], [0.0; ROWS]);
        for lane in 0..ROWS {
            let (lower, share) = locate(positions[lane], rows.get());
            (lowers[lane], shares[lane]) = (lower as u32 * matrix.width as u32, share);
        }
        for (column, sums) in output.iter_mut().enumerate().take(matrix.width) {
            for lane in 0..ROWS {
                let at = lowers[lane] as usize + column;
                // SAFETY: `locate` leaves room for two of the field's rows, and the column is inside one.
                let (below, above) = unsafe {
                    (weights.get_unchecked(at), weights.get_unchecked(at + matrix.width))
                };
                sums[lane] = sums[lane]
                    + (1.0 - shares[lane]) * below.value()
                    + shares[lane] * above.value();
            }
        }
    }
    Some(())
}
