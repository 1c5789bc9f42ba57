//! Completes a file with what only the finished stages can tell: which fields matter, the
//! self-test's bits, the workspace size and the fingerprint.

use crate::decisions::profile::score_bins;
use crate::distribution::Distribution;
use crate::draft::{Draft, SELF_TEST_ROWS, write_directory};
use crate::error::Result;
use crate::sample::{Data, Sample, random};
use bytemuck::Pod;
use rand::prelude::*;
use scorelet_formats::{About, Array, Directory, envelope};
use scorelet_runtime::Pipeline;
use sha2::Digest;

/// The scores of this many rows show how they are spread.
pub(crate) const SCORED_ROWS: usize = 10_000;

/// `sample` holds the training rows.
pub(crate) fn finish(draft: Draft, sample: &Sample) -> Result<Vec<u8>> {
    finish_expecting(draft, sample, None)
}

/// The same, given the probabilities that new rows should get if those of `sample` would mislead.
pub(crate) fn finish_expecting(
    draft: Draft,
    sample: &Sample,
    expected: Option<&[f32]>,
) -> Result<Vec<u8>> {
    let mut file = draft.into_pipeline();
    let pipeline = Pipeline::open(&file)?;
    let directory = Directory::read(&file).expect("a draft has a directory");
    // Fewer rows of a wide table keep the work, which grows as the square of its width, in bounds.
    let few = sample.thinned(((1 << 24) / sample.data.fields.len().pow(2)).clamp(8, 512));
    let (importance, self_test) = (importance(&pipeline, &few), self_test(&pipeline, &few));
    let (classes, workspace_bytes) = (sample.data.classes, pipeline.workspace_bytes());
    if let Some(&count) = directory.profile.edge_counts.bytes(&file).and_then(<[u8]>::last) {
        let own = || sample.thinned(SCORED_ROWS).through(&pipeline, classes, |block| block.floats);
        let positive =
            directory.about.get::<About>(&file, 0).and_then(|about| about.positive).unwrap_or(1);
        let (edges, shares) = score_bins(
            &expected.map_or_else(own, <[f32]>::to_vec),
            classes,
            positive as usize,
            count.into(),
        );
        fill(&mut file, directory.profile.edges, &edges);
        fill(&mut file, directory.profile.shares, &shares);
    }
    fill(&mut file, directory.importance, &importance);
    fill(&mut file, directory.self_test, &self_test);
    seal(&mut file, workspace_bytes);
    Ok(file)
}

/// Writes the workspace size, the fingerprint and the envelope.
pub(crate) fn seal(file: &mut [u8], workspace_bytes: usize) {
    let mut directory = Directory::read(file).expect("a draft has a directory");
    directory.workspace_bytes = workspace_bytes as u32;
    write_directory(file, &directory);
    let digest = sha2::Sha256::digest(&file[envelope::BYTES + directory.fingerprint.len()..]);
    directory.fingerprint.copy_from_slice(&digest[..16]);
    write_directory(file, &directory);
    envelope::seal(file, false);
}

/// Writes the last elements of `array`.
pub(crate) fn fill<T: Pod>(file: &mut [u8], array: Array<T>, elements: &[T]) {
    file[array.offset() + (array.len() - elements.len()) * size_of::<T>()..]
        [..size_of_val(elements)]
        .copy_from_slice(bytemuck::cast_slice(elements));
}

fn probabilities(pipeline: &Pipeline, like: &Data, values: Vec<f32>) -> Vec<f32> {
    Sample::all(&Data::unnamed(values, like.fields.len())).through(
        pipeline,
        like.classes,
        |block| block.floats,
    )
}

/// How far the probabilities move when each field takes another row's value, as shares of 65,535.
pub(crate) fn importance(pipeline: &Pipeline, sample: &Sample) -> Vec<u16> {
    use rayon::prelude::*;
    let (values, width) = (sample.values(), sample.data.fields.len());
    let before = probabilities(pipeline, sample.data, values.clone());
    let mut donors: Vec<usize> = (0..sample.len()).collect();
    donors.shuffle(&mut random(0, 2));
    let movement = |field: usize| {
        let mut shuffled = values.clone();
        donors
            .iter()
            .enumerate()
            .for_each(|(row, donor)| shuffled[row * width + field] = values[donor * width + field]);
        let after = probabilities(pipeline, sample.data, shuffled);
        before.iter().zip(after).map(|(before, after)| f64::from((before - after).abs())).sum()
    };
    let movements: Vec<f64> = (0..width).into_par_iter().map(movement).collect();
    let total = movements.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    movements
        .iter()
        .map(|movement| (movement / total * f64::from(u16::MAX)).round() as u16)
        .collect()
}

/// Rows of independently drawn quantiles, categories and gaps, each followed by its probabilities.
pub(crate) fn self_test(pipeline: &Pipeline, sample: &Sample) -> Vec<f32> {
    let (distributions, mut random) = (Distribution::of_fields(sample), random(0, 3));
    let mut cases = Vec::new();
    for case in 0..SELF_TEST_ROWS {
        let draw = |(field, distribution): (&crate::schema::Field, &Distribution)| match &field
            .categories
        {
            _ if case + 1 == SELF_TEST_ROWS && random.random_ratio(1, 3) => f32::NAN,
            Some(categories) => random.random_range(0..=categories.names.len() as u32) as f32,
            None => *distribution.knots(8).choose(&mut random).expect("there is always a knot"),
        };
        let row: Vec<f32> = sample.data.fields.iter().zip(&distributions).map(draw).collect();
        cases.extend(&row);
        cases.extend(probabilities(pipeline, sample.data, row));
    }
    cases
}
