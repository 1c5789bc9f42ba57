//! Which fields a model leans on, and the synthetic rows of its self-test.

use crate::features::Distribution;
use crate::numeric::running::last_floats;
use crate::numeric::{Seed, Stream};
use crate::samples::Sample;
use rand::prelude::*;
use rayon::prelude::*;
use scorelet_runtime::Pipeline;

/// The synthetic rows that a model carries.
const SELF_TEST_ROWS: usize = 3;

/// The work of shuffling each field grows as the square of a table's width, so a wide table gives fewer rows.
fn a_few_rows<'a>(sample: &Sample<'a>) -> Sample<'a> {
    sample.thinned(((1 << 24) / sample.fields().len().pow(2)).clamp(8, 512))
}

/// How far the probabilities move when each field takes another row's value, as shares of 65,535.
pub(crate) fn importance(pipeline: &Pipeline, sample: &Sample) -> Vec<u16> {
    let sample = a_few_rows(sample);
    let targets = sample.targets();
    let classes = targets.classes();
    let width = sample.fields().len();
    let values = sample.values();
    let before = last_floats(pipeline, &values, classes);
    let mut donors: Vec<usize> = (0..sample.len()).collect();
    donors.shuffle(&mut Seed::FIXED.stream(Stream::Importance));
    let movement = |field: usize| {
        let mut shuffled = values.clone();
        for (row, donor) in donors.iter().enumerate() {
            shuffled[row * width + field] = values[donor * width + field];
        }
        let after = last_floats(pipeline, &shuffled, classes);
        let distance = |index: usize| f64::from((before[index] - after[index]).abs());
        targets.mean(|row| (row * classes..(row + 1) * classes).map(distance).sum())
    };
    let movements: Vec<f64> = (0..width).into_par_iter().map(movement).collect();
    let total = movements.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    movements
        .iter()
        .map(|movement| (movement / total * f64::from(u16::MAX)).round() as u16)
        .collect()
}

/// Rows whose quantiles and categories are drawn field by field. The first has any special codes,
/// and the last has missing values.
pub(crate) fn self_test_rows(sample: &Sample) -> Vec<Vec<f32>> {
    let knots: Vec<Vec<f32>> =
        Distribution::of_fields(&a_few_rows(sample)).iter().map(|values| values.knots(8)).collect();
    let mut random = Seed::FIXED.stream(Stream::SelfTest);
    let mut rows = vec![Vec::new(); SELF_TEST_ROWS];
    for (number, row) in rows.iter_mut().enumerate() {
        for (field, knots) in sample.fields().iter().zip(&knots) {
            let is_missing = number + 1 == SELF_TEST_ROWS && random.random_ratio(1, 3);
            row.push(match field.category_count() {
                _ if is_missing => f32::NAN,
                Some(count) => random.random_range(0..=count as u32) as f32,
                None if number == 0 && !field.special_codes.is_empty() => {
                    field.special_codes[0].value
                }
                None => *knots.choose(&mut random).expect("there is always a knot"),
            });
        }
    }
    rows
}
