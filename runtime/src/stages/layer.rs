//! The dense, convolution and lookup stages, which differ only in the rows of weights that they sum.

use super::{Needs, count, finite, finite_bytes};
use crate::kernels::layer::{Inputs, Matrix, Positions, block_sums, narrow_lookup, row_sums};
use crate::kernels::math::Activate;
use crate::kernels::{Isa, Kernel, Weight};
use crate::meter::MeteredFile;
use crate::workspace::{Access, BLOCK, Frame, Shape};
use scorelet_formats::dense::{Convolution, Dense, Layer, Lookup};
use scorelet_formats::{Range, Unaligned};

pub(super) fn check_dense(stage: &Dense, file: &MeteredFile, written: Shape) -> Option<Needs> {
    check(&stage.layer, file, count(stage.input, written.floats)?).map(Needs::floats)
}

pub(super) fn check_convolution(
    stage: &Convolution,
    file: &MeteredFile,
    written: Shape,
) -> Option<Needs> {
    let width = check_dense(&stage.first, file, written)?.output.floats;
    let start = stage
        .windows
        .checked_sub(1)?
        .checked_mul(stage.step)?
        .checked_add(stage.first.input.start)?;
    count(Range { start, ..stage.first.input }, written.floats).filter(|_| stage.step > 0)?;
    width.checked_mul(stage.windows as usize).map(Needs::floats)
}

pub(super) fn check_lookup(stage: &Lookup, file: &MeteredFile, written: Shape) -> Option<Needs> {
    count(stage.input, written.floats).filter(|&inputs| inputs == stage.rows.len())?;
    let add = |total: usize, rows: &Unaligned<u16>| {
        total.checked_add(rows.get().into()).filter(|_| rows.get() >= 2)
    };
    let width = check(&stage.layer, file, file.read(stage.rows)?.iter().try_fold(0, add)?)?;
    Some(Needs { spare_floats: width.div_ceil(BLOCK), ..Needs::floats(width) })
}

/// The number of outputs, if the layer has `rows` rows of finite weights.
fn check(layer: &Layer, file: &MeteredFile, rows: usize) -> Option<usize> {
    layer.activation()?;
    let width = finite(layer.bias, file).filter(|&width| width > 0)?;
    let weights = match finite(layer.scale, file)? {
        0 => finite_bytes(layer.weights, file)?,
        scales if scales == width => file.read(layer.weights)?.len(),
        _ => return None,
    };
    (rows.checked_mul(width)? == weights).then_some(width)
}

/// Calls a kernel with the layer's [`Matrix`], whatever its weights' type.
macro_rules! with_matrix {
    ($layer:expr, $file:expr, $matrix:ident => $kernel:expr) => {{
        let bytes = $layer.weights.bytes($file)?;
        let width = $layer.bias.len();
        if !$layer.scale.is_empty() {
            let $matrix = Matrix::<i8> { weights: bytemuck::try_cast_slice(bytes).ok()?, width };
            $kernel
        } else if let (true, Ok(weights)) =
            (cfg!(target_pointer_width = "32"), bytemuck::try_cast_slice(bytes))
        {
            // A microcontroller loads floats directly only from aligned addresses.
            let $matrix = Matrix::<f32> { weights, width };
            $kernel
        } else {
            let $matrix =
                Matrix::<Unaligned<f32>> { weights: bytemuck::try_cast_slice(bytes).ok()?, width };
            $kernel
        }
    }};
}

#[inline(always)]
pub(super) fn run_dense<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Dense,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats(stage.layer.bias.len())?;
    apply(isa, &stage.layer, file, stage.input.of(floats)?, output)
}

#[inline(always)]
pub(super) fn run_convolution<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Convolution,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Dense { input, layer } = &stage.first;
    let Access { floats, mut output, .. } =
        frame.append_floats(layer.bias.len() * stage.windows as usize)?;
    for window in 0..stage.windows {
        let inputs =
            Range { start: input.start + window * stage.step, len: input.len }.of(floats)?;
        apply(isa, layer, file, inputs, output.split_off_mut(..layer.bias.len())?)?;
    }
    Some(())
}

/// A layer on one window. The dense and convolution stages share this one copy.
#[inline(always)]
fn apply<I: Isa, const ROWS: usize>(
    isa: I,
    layer: &Layer,
    file: &[u8],
    inputs: &[[f32; ROWS]],
    output: &mut [[f32; ROWS]],
) -> Option<()> {
    isa.enter(
        #[inline(always)]
        || {
            with_matrix!(layer, file, matrix => if ROWS > 1 {
                block_sums(isa, inputs, matrix, output);
            } else {
                row_sums(isa, Inputs(inputs.as_flattened()), matrix, output.as_flattened_mut());
            });
            finish(isa, layer, file, output)
        },
    )
}

#[inline(always)]
pub(super) fn run_lookup<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Lookup,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, spare, .. } = frame.append_floats(stage.layer.bias.len())?;
    let terms =
        Positions { positions: stage.input.of(floats)?, lane: 0, rows: stage.rows.read(file)? };
    with_matrix!(stage.layer, file, matrix => look_up(isa, terms, matrix, output, spare)?);
    finish(isa, &stage.layer, file, output)
}

#[inline(always)]
fn look_up<I: Isa, W: Weight, const ROWS: usize>(
    isa: I,
    terms: Positions<ROWS>,
    matrix: Matrix<W>,
    output: &mut [[f32; ROWS]],
    spare: &mut [f32],
) -> Option<()> {
    if ROWS == 1 {
        row_sums(isa, terms, matrix, output.as_flattened_mut());
    } else if matrix.width < I::LANES.min(8) {
        narrow_lookup(terms.positions, terms.rows, matrix, output)?;
    } else {
        // Each row picks its own weights, so rows go one at a time.
        let sums = spare.get_mut(..matrix.width)?;
        for lane in 0..ROWS {
            row_sums(isa, Positions { lane, ..terms }, matrix, sums);
            for (output, sum) in output.iter_mut().zip(&*sums) {
                output[lane] = *sum;
            }
        }
    }
    Some(())
}

/// Turns sums into outputs: scale, bias, activation.
#[inline(always)]
fn finish<I: Isa, const ROWS: usize>(
    isa: I,
    layer: &Layer,
    file: &[u8],
    output: &mut [[f32; ROWS]],
) -> Option<()> {
    for (sums, scale) in output.iter_mut().zip(layer.scale.read(file)?) {
        sums.iter_mut().for_each(|sum| *sum *= scale.get());
    }
    for (sums, bias) in output.iter_mut().zip(layer.bias.read(file)?) {
        sums.iter_mut().for_each(|sum| *sum += bias.get());
    }
    Activate(layer.activation()?, output.as_flattened_mut()).run(isa);
    Some(())
}
