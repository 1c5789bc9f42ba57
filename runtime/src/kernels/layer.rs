//! Sums of weighted rows: the work of the dense and lookup stages.
//!
//! Each kernel compares the lengths of what it is given, so it relies on nothing that opening checks.

use super::sealed::Sealed;
use super::{Isa, Scalar, Weight};
use core::mem::MaybeUninit;
use scorelet_formats::Unaligned;

/// Repeats `$body` for each of a tile's vectors. The sums stay in registers only if this is
/// unrolled, which a compiler that optimises for size would not do.
macro_rules! each_vector {
    ($vector:ident in $count:expr => $body:expr) => {
        each_vector!($vector, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
    };
    ($vector:ident, $count:expr, $body:expr, $($index:literal)*) => {
        $(if const { $index < $count } {
            let $vector = $index % $count;
            $body
        })*
    };
}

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

    /// Adds `factor` times the tile's part of `row` to `sums`.
    ///
    /// # Safety
    /// `row` must be as wide as the matrix that the tile was made for.
    #[inline(always)]
    unsafe fn add<I: Isa, W: Weight, const N: usize>(
        self,
        isa: I,
        sums: &mut [I::Floats; N],
        factor: f32,
        row: &[W],
    ) {
        each_vector!(vector in N => {
            let column = self.column::<I, N>(vector);
            // SAFETY: `row_sums` keeps every vector of a tile inside the matrix's width.
            sums[vector] = sums[vector] + isa.splat(factor) * isa.load(unsafe { row.get_unchecked(column..column + I::LANES) });
        });
    }
}

#[inline(always)]
fn zeros<I: Isa, const N: usize>(isa: I) -> [I::Floats; N] {
    let mut zeros = MaybeUninit::<[I::Floats; N]>::uninit();
    // SAFETY: every element is written. An array expression would be a loop, and so live in memory.
    unsafe {
        each_vector!(vector in N => zeros.as_mut_ptr().cast::<I::Floats>().add(vector).write(isa.splat(0.0)));
        zeros.assume_init()
    }
}

/// Which rows of a matrix one applicant adds, and how much of each.
pub(crate) trait Terms: Copy + Sealed {
    /// Writes the first outputs by a faster way than [`sum`](Self::sum), and returns how many.
    fn shortcut<W: Weight>(self, _: Matrix<W>, _: &mut [f32]) -> usize {
        0
    }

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

impl Sealed for Inputs<'_> {}

impl Terms for Inputs<'_> {
    #[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
    #[inline(always)]
    fn shortcut<W: Weight>(self, matrix: Matrix<W>, output: &mut [f32]) -> usize {
        use super::cortex_m::{WIDTH, sums};
        if align_of::<W>() < 4
            || self.0.len().checked_mul(matrix.width) != Some(matrix.weights.len())
            || output.len() > matrix.width
        {
            return 0;
        }
        let tiles = output.as_chunks_mut().0;
        for (index, tile) in tiles.iter_mut().enumerate() {
            // SAFETY: these are aligned floats with a row for each input, and the tile lies inside a row.
            unsafe {
                sums(
                    self.0,
                    matrix.weights.as_ptr().wrapping_add(index * WIDTH).cast(),
                    matrix.width,
                    tile,
                )
            };
        }
        tiles.len() * WIDTH
    }

    #[inline(always)]
    fn sum<I: Isa, W: Weight, const N: usize>(
        self,
        isa: I,
        matrix: Matrix<W>,
        tile: Tile,
    ) -> [I::Floats; N] {
        let mut sums = zeros::<I, N>(isa);
        if self.0.len().checked_mul(matrix.width) != Some(matrix.weights.len()) {
            return sums;
        }
        let mut rest = matrix.weights;
        // Two inputs a turn halve the loop's own instructions, where flash is no concern.
        let (pairs, last) =
            if cfg!(target_arch = "aarch64") { self.0.as_chunks::<2>() } else { (&[][..], self.0) };
        for &[first, second] in pairs {
            // SAFETY: the matrix has a row for each input.
            unsafe {
                tile.add(isa, &mut sums, first, rest);
                tile.add(isa, &mut sums, second, rest.get_unchecked(matrix.width..));
                rest = rest.get_unchecked(2 * matrix.width..);
            }
        }
        for &input in last {
            // SAFETY: the matrix has a row for each input.
            unsafe {
                tile.add(isa, &mut sums, input, rest);
                rest = rest.get_unchecked(matrix.width..);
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

impl<const ROWS: usize> Positions<'_, ROWS> {
    /// Calls `add` with each field's two whole rows and their shares.
    #[inline(always)]
    fn each_pair<W>(self, matrix: Matrix<W>, mut add: impl FnMut([(f32, &[W]); 2])) -> Option<()> {
        let mut first = 0;
        for (position, rows) in self.positions.iter().zip(self.rows) {
            let (lower, share) = locate(position[self.lane % ROWS], rows.get());
            let (below, above) = matrix
                .weights
                .get((first + lower) * matrix.width..)?
                .split_at_checked(matrix.width)?;
            add([(1.0 - share, below), (share, above.get(..matrix.width)?)]);
            first += usize::from(rows.get());
        }
        Some(())
    }
}

impl<const ROWS: usize> Sealed for Positions<'_, ROWS> {}

impl<const ROWS: usize> Terms for Positions<'_, ROWS> {
    /// A microcontroller has too few registers for tiles to pay for locating each field again.
    #[cfg(target_pointer_width = "32")]
    #[inline(always)]
    fn shortcut<W: Weight>(self, matrix: Matrix<W>, output: &mut [f32]) -> usize {
        output.fill(0.0);
        self.each_pair(matrix, |[(lower, below), (upper, above)]| {
            for ((sum, below), above) in output.iter_mut().zip(below).zip(above) {
                *sum = *sum + lower * below.value() + upper * above.value();
            }
        });
        matrix.width
    }

    #[inline(always)]
    fn sum<I: Isa, W: Weight, const N: usize>(
        self,
        isa: I,
        matrix: Matrix<W>,
        tile: Tile,
    ) -> [I::Floats; N] {
        let mut sums = zeros::<I, N>(isa);
        // SAFETY: both are whole rows.
        self.each_pair(
            matrix,
            #[inline(always)]
            |[(lower, below), (upper, above)]| unsafe {
                tile.add(isa, &mut sums, lower, below);
                tile.add(isa, &mut sums, upper, above);
            },
        );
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
            let mut start = terms.shortcut(matrix, output);
            while start < matrix.width {
                let left = (matrix.width - start).div_ceil($lanes);
                // Even passes of vectors leave no short one at the end.
                let left = if $lanes > 1 { left.div_ceil(left.div_ceil(13)) } else { left };
                start += $(if left >= $vectors { tile::<_, _, $vectors>($isa, terms, matrix, start, output) } else)* { break };
            }
        }};
    }
    // Each list starts with as many sums as the registers hold, and covers the usual widths in few passes.
    match I::LANES {
        1 if cfg!(target_pointer_width = "64") => tiles!(Scalar, 1, 20 4 1),
        // On a microcontroller, longer tiles would not repay their flash.
        1 if W::IS_FLOAT && align_of::<W>() == 1 => tiles!(Scalar, 1, 4 1),
        1 => tiles!(Scalar, 1, 10 5 1),
        lanes if matrix.width < lanes => tiles!(Scalar, 1, 4 1),
        _ => tiles!(isa, I::LANES, 13 12 11 7 6 4 2 1),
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
    let sums = terms.sum::<I, W, N>(isa, matrix, tile);
    each_vector!(vector in N => {
        let column = tile.column::<I, N>(vector);
        // SAFETY: `output` is as wide as the matrix, and `row_sums` keeps the tile inside that.
        isa.store(sums[vector], unsafe { output.get_unchecked_mut(column..column + I::LANES) });
    });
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
    // As many sums as leave registers for the operands: AVX2 and SSE have 16, and NEON needs more spare.
    const COLUMNS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 5 };
    let (tiles, rest) = output.as_chunks_mut::<COLUMNS>();
    for (index, tile) in tiles.iter_mut().enumerate() {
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
        let weights =
            rest.split_off(..usize::from(rows.get().max(2)).checked_mul(matrix.width)?)?;
        let mut lowers = [0u32; ROWS];
        let mut shares = [0.0; ROWS];
        for lane in 0..ROWS {
            let (lower, share) = locate(positions[lane], rows.get());
            lowers[lane] = lower as u32 * matrix.width as u32;
            shares[lane] = share;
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
