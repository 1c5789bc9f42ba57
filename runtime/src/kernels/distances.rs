//! Squared distances to stored points, and the list of the nearest.

use super::{Isa, Weight};
use scorelet_formats::distances::GROUP;

/// Whole groups of points, each with a run of coordinates for each input.
#[derive(Clone, Copy)]
pub(crate) struct Groups<'a, W> {
    pub runs: &'a [[W; GROUP]],
    pub scale: f32,
}

/// Writes the squared distances from `inputs` to the points from `first` on. Both `first` and the
/// length of `output` are multiples of [`GROUP`].
#[inline(always)]
pub(crate) fn squared_distances<I: Isa, W: Weight, const ROWS: usize>(
    isa: I,
    inputs: &[[f32; ROWS]],
    groups: Groups<W>,
    first: usize,
    output: &mut [[f32; ROWS]],
) -> Option<()> {
    if ROWS == 1 {
        let inputs = inputs.as_flattened();
        let output = output.as_flattened_mut();
        let (tiles, rest) = output.split_at_mut(output.len() - output.len() % (4 * I::LANES));
        across_points::<I, W, 4>(isa, inputs, groups, first, tiles)?;
        if 4 * I::LANES > GROUP {
            across_points::<I, W, 1>(isa, inputs, groups, first + tiles.len(), rest)?;
        }
        Some(())
    } else if I::LANES < 16 {
        across_rows::<I, W, ROWS, 2>(isa, inputs, groups, first, output)
    } else {
        across_rows::<I, W, ROWS, 4>(isa, inputs, groups, first, output)
    }
}

#[inline(always)]
fn across_points<I: Isa, W: Weight, const VECTORS: usize>(
    isa: I,
    inputs: &[f32],
    groups: Groups<W>,
    first: usize,
    output: &mut [f32],
) -> Option<()> {
    for (tile, output) in output.chunks_exact_mut(VECTORS * I::LANES).enumerate() {
        let vector_index = |vector: usize| first / I::LANES + tile * VECTORS + vector;
        let mut runs = [&[][..]; VECTORS];
        for (vector, runs) in runs.iter_mut().enumerate() {
            let group = vector_index(vector) * I::LANES / GROUP;
            *runs = groups.runs.get(group * inputs.len()..)?.get(..inputs.len())?;
        }
        let mut sums = [isa.splat(0.0); VECTORS];
        for (index, &input) in inputs.iter().enumerate() {
            for (vector, (sum, runs)) in sums.iter_mut().zip(&runs).enumerate() {
                let start = vector_index(vector) * I::LANES % GROUP;
                let point = isa.load(runs.get(index)?.get(start..start + I::LANES)?);
                let point = if W::IS_FLOAT { point } else { point * isa.splat(groups.scale) };
                let difference = isa.splat(input) - point;
                *sum = *sum + difference * difference;
            }
        }
        for (sum, output) in sums.into_iter().zip(output.chunks_exact_mut(I::LANES)) {
            isa.store(sum, output);
        }
    }
    Some(())
}

#[inline(always)]
fn across_rows<I: Isa, W: Weight, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    inputs: &[[f32; ROWS]],
    groups: Groups<W>,
    first: usize,
    output: &mut [[f32; ROWS]],
) -> Option<()> {
    const POINTS: usize = 4;
    for (tile, output) in (first / POINTS..).zip(output.as_chunks_mut::<POINTS>().0) {
        let runs = groups.runs.get(tile * POINTS / GROUP * inputs.len()..)?;
        for part in 0..ROWS / (VECTORS * I::LANES) {
            let lane = |vector: usize| (part * VECTORS + vector) * I::LANES;
            let mut sums = [[isa.splat(0.0); VECTORS]; POINTS];
            for (input, run) in inputs.iter().zip(runs) {
                let points = &run.as_chunks::<POINTS>().0[tile % (GROUP / POINTS)];
                for (sums, point) in sums.iter_mut().zip(points) {
                    let point =
                        if W::IS_FLOAT { point.value() } else { point.value() * groups.scale };
                    for (vector, sum) in sums.iter_mut().enumerate() {
                        let difference = isa.load(&input[lane(vector)..]) - isa.splat(point);
                        *sum = *sum + difference * difference;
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
    Some(())
}

/// One place in each row's list of the nearest: a squared distance, and the number of its point.
pub(crate) type Place<const ROWS: usize> = [[f32; ROWS]; 2];

/// Puts the points numbered from `first` into each row's ascending list, behind any that are as
/// near. The lanes run across rows, so `I::LANES` divides `ROWS`.
#[inline(always)]
pub(crate) fn keep_nearest<I: Isa, const ROWS: usize>(
    isa: I,
    distances: &[[f32; ROWS]],
    first: usize,
    nearest: &mut [Place<ROWS>],
) -> Option<()> {
    for lane in (0..ROWS / I::LANES).map(|vector| vector * I::LANES) {
        let mut furthest = isa.load(&nearest.last()?[0][lane..]);
        for (point, distance) in (first as u32..).zip(distances) {
            let distance = isa.load(&distance[lane..]);
            if !isa.any_less(distance, furthest) {
                continue;
            }
            // From the far end, each place takes the one before it, or the new point, or stays.
            let new = [distance, isa.splat(point as f32)];
            let mut places = nearest.iter_mut().rev();
            let mut place = places.next()?;
            loop {
                let before = places.next();
                let own = [isa.load(&place[0][lane..]), isa.load(&place[1][lane..])];
                let shifted = match &before {
                    Some(before) => [isa.load(&before[0][lane..]), isa.load(&before[1][lane..])],
                    None => new,
                };
                for part in 0..2 {
                    let moved = isa.if_less(distance, shifted[0], shifted[part], new[part]);
                    isa.store(
                        isa.if_less(distance, own[0], moved, own[part]),
                        &mut place[part][lane..],
                    );
                }
                match before {
                    Some(before) if isa.any_less(distance, shifted[0]) => place = before,
                    _ => break,
                }
            }
            furthest = isa.load(&nearest.last()?[0][lane..]);
        }
    }
    Some(())
}
