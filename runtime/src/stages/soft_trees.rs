//! Soft trees, and the gates that the oblivious ones split by.

use super::{Needs, count, finite};
use crate::kernels::math::{Entmoid, Function, map};
use crate::kernels::soft_trees::{Forest, fold};
use crate::kernels::{Isa, Scalar};
use crate::meter::MeteredFile;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::soft_trees::{Gates, MAX_DEPTH, SoftTrees};

pub(super) fn check_gates(stage: &Gates, file: &MeteredFile, written: Shape) -> Option<Needs> {
    let inputs = count(stage.input, written.floats)?;
    let gates = finite(stage.bias, file)?;
    let counts = file.read(stage.counts)?;
    let sources = file.read(stage.sources)?;
    let terms = counts.iter().try_fold(0usize, |sum, count| sum.checked_add(count.get().into()))?;
    let valid = gates > 0
        && counts.len() == gates
        && sources.len() == terms
        && finite(stage.weights, file)? == terms
        && sources.iter().all(|source| usize::from(source.get()) < inputs);
    valid.then(|| Needs::floats(gates))
}

pub(super) fn check(stage: &SoftTrees, file: &MeteredFile, written: Shape) -> Option<Needs> {
    let depth = Some(usize::from(stage.depth)).filter(|depth| (1..=MAX_DEPTH).contains(depth))?;
    let trees = stage.trees();
    let gates = match stage.oblivious {
        0 => (1 << depth) - 1,
        1 => trees * depth,
        _ => return None,
    };
    let valid = trees > 0
        && finite(stage.leaves, file)? == trees << depth
        && count(stage.gates, written.floats)? == gates;
    valid.then(|| Needs::floats(trees))
}

#[inline(always)]
pub(super) fn run_gates<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Gates,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats(stage.bias.len())?;
    let inputs = stage.input.of(floats)?;
    if ROWS == 1 {
        // Each gate picks its own inputs, so only the gates' curve has lanes to fill.
        sums::<Scalar, ROWS, 1>(Scalar, stage, file, inputs, output)?;
        map(isa, Entmoid, output.as_flattened_mut());
        Some(())
    } else if I::LANES < 16 {
        sums::<I, ROWS, 8>(isa, stage, file, inputs, output)
    } else {
        sums::<I, ROWS, 4>(isa, stage, file, inputs, output)
    }
}

/// Writes one row's sums, or a block's finished gates.
#[inline(always)]
fn sums<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    stage: &Gates,
    file: &[u8],
    inputs: &[[f32; ROWS]],
    output: &mut [[f32; ROWS]],
) -> Option<()> {
    let mut sources = stage.sources.read(file)?;
    let mut weights = stage.weights.read(file)?;
    let gates = stage.counts.read(file)?.iter().zip(stage.bias.read(file)?);
    for (output, (count, bias)) in output.iter_mut().zip(gates) {
        let own = ..usize::from(count.get());
        let terms = sources.split_off(own)?.iter().zip(weights.split_off(own)?);
        for part in 0..ROWS / (VECTORS * I::LANES) {
            let lane = |vector: usize| (part * VECTORS + vector) * I::LANES;
            let mut sums = [isa.splat(bias.get()); VECTORS];
            for (source, weight) in terms.clone() {
                let input = inputs.get(usize::from(source.get()))?;
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = *sum + isa.load(&input[lane(vector)..]) * isa.splat(weight.get());
                }
            }
            for (vector, sum) in sums.into_iter().enumerate() {
                let value = if ROWS == 1 { sum } else { Entmoid.of(isa, sum) };
                isa.store(value, &mut output[lane(vector)..]);
            }
        }
    }
    Some(())
}

#[inline(always)]
pub(super) fn run<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &SoftTrees,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats(stage.trees())?;
    let forest = Forest {
        gates: stage.gates.of(floats)?,
        leaves: stage.leaves.read(file)?,
        depth: stage.depth.into(),
        oblivious: stage.oblivious == 1,
    };
    if ROWS > 1 {
        fold::<I, ROWS, 4>(isa, forest, output)
    } else if I::LANES > 1 && output.len() >= I::LANES {
        fold::<I, ROWS, 1>(isa, forest, output)
    } else {
        fold::<Scalar, ROWS, 1>(Scalar, forest, output)
    }
}
