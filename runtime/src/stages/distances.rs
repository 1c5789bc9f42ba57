//! The radial and neighbours stages, which both measure a row against stored points.

use super::{Needs, count, finite, finite_bytes};
use crate::kernels::distances::{Groups, keep_nearest, squared_distances};
use crate::kernels::math::{Exp, map};
use crate::kernels::{Isa, Scalar};
use crate::meter::MeteredFile;
use crate::workspace::{Access, Frame, Shape};
use scorelet_formats::Unaligned;
use scorelet_formats::distances::{GROUP, MAX_NEIGHBOURS, Neighbours, Points, Radial};

/// How many distances are measured before the nearest are picked from them.
const PASS: usize = 4 * GROUP;
/// Points are numbered in floats, which count exactly up to here.
const MAX_POINTS: usize = 1 << 24;

/// The number of points, if they are finite and make whole groups.
fn check_points(points: &Points, file: &MeteredFile, written: Shape) -> Option<usize> {
    let inputs = count(points.input, written.floats)?;
    let found = points.count()?;
    let coordinates = if points.scale == 0.0 {
        finite_bytes(points.coordinates, file)?
    } else {
        file.read(points.coordinates).filter(|_| points.scale.is_finite())?.len()
    };
    let whole = coordinates == found * inputs && found.is_multiple_of(GROUP);
    (whole && (1..=MAX_POINTS).contains(&found)).then_some(found)
}

pub(super) fn check_radial(stage: &Radial, file: &MeteredFile, written: Shape) -> Option<Needs> {
    check_points(&stage.points, file, written)
        .filter(|_| stage.gamma.is_finite())
        .map(Needs::floats)
}

pub(super) fn check_neighbours(
    stage: &Neighbours,
    file: &MeteredFile,
    written: Shape,
) -> Option<Needs> {
    let points = check_points(&stage.points, file, written)?;
    let classes = finite(stage.prior, file)?;
    let votes = file.read(stage.votes)?.len();
    let neighbours = stage.count as usize;
    let voters = votes.checked_div(classes)?;
    let valid = voters * classes == votes
        && voters.div_ceil(GROUP) == points / GROUP
        && (1..=voters.min(MAX_NEIGHBOURS)).contains(&neighbours);
    valid.then(|| Needs { spare_floats: PASS + 2 * neighbours, ..Needs::floats(classes) })
}

/// Writes the squared distances to the points from `first` on. Both stages share this one copy.
#[inline(always)]
fn measure<I: Isa, const ROWS: usize>(
    isa: I,
    points: &Points,
    file: &[u8],
    floats: &[[f32; ROWS]],
    first: usize,
    output: &mut [[f32; ROWS]],
) -> Option<()> {
    isa.enter(
        #[inline(always)]
        || {
            let inputs = points.input.of(floats)?;
            let bytes = points.coordinates.bytes(file)?;
            let scale = points.scale;
            if scale == 0.0 {
                let runs: &[[Unaligned<f32>; GROUP]] = bytemuck::try_cast_slice(bytes).ok()?;
                squared_distances(isa, inputs, Groups { runs, scale }, first, output)
            } else {
                let runs: &[[i8; GROUP]] = bytemuck::try_cast_slice(bytes).ok()?;
                squared_distances(isa, inputs, Groups { runs, scale }, first, output)
            }
        },
    )
}

#[inline(always)]
pub(super) fn run_radial<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Radial,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let Access { floats, output, .. } = frame.append_floats(stage.points.count()?)?;
    measure(isa, &stage.points, file, floats, 0, output)?;
    let output = output.as_flattened_mut();
    output.iter_mut().for_each(|distance| *distance *= -stage.gamma);
    map(isa, Exp, output);
    Some(())
}

#[inline(always)]
pub(super) fn run_neighbours<I: Isa, const ROWS: usize>(
    isa: I,
    stage: &Neighbours,
    file: &[u8],
    frame: &mut Frame<ROWS>,
) -> Option<()> {
    let prior = stage.prior.read(file)?;
    let votes = stage.votes.read(file)?;
    let Access { floats, output, spare, .. } = frame.append_floats(prior.len())?;
    let (distances, spare) = spare.as_chunks_mut::<ROWS>().0.split_at_mut_checked(PASS)?;
    let nearest = spare.as_chunks_mut().0.get_mut(..stage.count as usize)?;
    let voters = votes.len().checked_div(prior.len())?;
    // A place that no point takes, because its distance overflows, keeps a number that has no votes.
    nearest.fill([[f32::INFINITY; ROWS], [voters as f32; ROWS]]);
    for first in (0..voters.div_ceil(PASS)).map(|pass| pass * PASS) {
        let taken = PASS.min(voters - first);
        measure(
            isa,
            &stage.points,
            file,
            floats,
            first,
            distances.get_mut(..taken.div_ceil(GROUP) * GROUP)?,
        )?;
        if ROWS == 1 {
            keep_nearest(Scalar, distances.get(..taken)?, first, nearest)?;
        } else {
            keep_nearest(isa, distances.get(..taken)?, first, nearest)?;
        }
    }

    output.iter_mut().zip(prior).for_each(|(output, prior)| *output = [prior.get(); ROWS]);
    for [_, points] in &*nearest {
        for (lane, &point) in points.iter().enumerate() {
            for (output, votes) in
                output.iter_mut().zip(votes.get(point as u32 as usize * prior.len()..)?)
            {
                output[lane] += f32::from(votes.get());
            }
        }
    }
    let mut totals = [0.0; ROWS];
    for votes in &*output {
        totals.iter_mut().zip(votes).for_each(|(total, votes)| *total += votes);
    }
    for votes in output {
        votes.iter_mut().zip(&totals).for_each(|(votes, total)| *votes /= total);
    }
    Some(())
}
