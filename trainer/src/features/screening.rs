//! Finds number fields that say what others already do.

use super::Distribution;
use crate::error::{Error, ErrorKind, Result, quoted};
use crate::numeric::Inputs;
use crate::numeric::linalg::inverse;
use crate::numeric::moments::Moments;
use crate::samples::Sample;
use ndarray::Array2;

/// A field whose variance inflation factor is above this is a sum of others, but for rounding.
const EXACT_INFLATION: f64 = 1e6;

/// A field to drop.
pub(crate) struct Redundant {
    pub field: usize,
    pub reason: String,
}

/// A sample's number fields as they stand, with the typical value in place of a missing one or a code.
struct NumberFields<'a> {
    sample: &'a Sample<'a>,
    /// Each one's index and typical value.
    fields: Vec<(usize, f32)>,
}

impl Inputs for NumberFields<'_> {
    fn width(&self) -> usize {
        self.fields.len()
    }

    fn fill(&self, places: &[u32], inputs: &mut Vec<f32>) {
        inputs.clear();
        for &place in places {
            let row = self.sample.set.row(self.sample.rows[place as usize]);
            let value = |&(field, typical): &(usize, f32)| {
                let amount = self.sample.fields()[field].without_code(row[field]);
                if amount.is_finite() { amount } else { typical }
            };
            inputs.extend(self.fields.iter().map(value));
        }
    }
}

/// The weighted Pearson correlations of a sample's number fields.
struct Correlations {
    /// The field of each row and column.
    fields: Vec<usize>,
    matrix: Array2<f64>,
}

impl Correlations {
    fn new(sample: &Sample) -> Result<Self> {
        let typicals = Distribution::of_fields(sample).into_iter().map(|values| values.typical());
        let is_number = |(field, _): &(usize, f32)| !sample.fields()[*field].is_category();
        let numbers =
            NumberFields { sample, fields: typicals.enumerate().filter(is_number).collect() };
        let fields: Vec<usize> = numbers.fields.iter().map(|&(field, _)| field).collect();
        if fields.is_empty() {
            return Ok(Self { fields, matrix: Array2::zeros((0, 0)) });
        }
        let covariance = Moments::overall(&numbers, &sample.targets())?.covariance;
        let correlation = |(a, b): (usize, usize)| {
            covariance[(a, b)]
                / (covariance[(a, a)] * covariance[(b, b)]).sqrt().max(f64::MIN_POSITIVE)
        };
        Ok(Self { fields, matrix: Array2::from_shape_fn(covariance.dim(), correlation) })
    }

    /// The variance inflation factor of each of the `kept` rows, given the others of them.
    fn inflation_factors(&self, kept: &[usize]) -> Result<Vec<f64>> {
        let entry = |(a, b): (usize, usize)| {
            if a == b { 1.0 + 1e-9 } else { self.matrix[(kept[a], kept[b])] }
        };
        let precision = inverse(&Array2::from_shape_fn((kept.len(), kept.len()), entry))
            .ok_or_else(|| {
                Error::new(ErrorKind::Training, "the fields' correlations could not be inverted")
            })?;
        Ok(precision.diag().to_vec())
    }
}

/// First the later of each pair whose correlation is beyond `max_correlation`, and then, the worst
/// first, those whose variance inflation factor is above `max_inflation`.
pub(crate) fn redundant_fields(
    sample: &Sample,
    max_correlation: Option<f64>,
    max_inflation: Option<f64>,
) -> Result<Vec<Redundant>> {
    if max_correlation.or(max_inflation).is_none() {
        return Ok(Vec::new());
    }
    let correlations = Correlations::new(sample)?;
    let mut kept = Vec::new();
    let mut redundant = Vec::new();
    for (index, &field) in correlations.fields.iter().enumerate() {
        let correlation = |earlier: usize| correlations.matrix[(earlier, index)];
        let is_twin = |&earlier: &usize| {
            max_correlation.is_some_and(|most| correlation(earlier).abs() > most)
        };
        let Some(twin) = kept.iter().copied().find(is_twin) else {
            kept.push(index);
            continue;
        };
        let name = quoted(&sample.fields()[correlations.fields[twin]].name);
        let reason = format!("its correlation with {name} is {:.3}", correlation(twin));
        redundant.push(Redundant { field, reason });
    }
    while let Some(most) = max_inflation.filter(|_| kept.len() > 1) {
        let factors = correlations.inflation_factors(&kept)?;
        let worst = (0..kept.len()).max_by(|&a, &b| factors[a].total_cmp(&factors[b])).unwrap_or(0);
        let reason = match factors[worst] {
            factor if factor <= most => break,
            EXACT_INFLATION.. => "other columns add up to it".into(),
            factor => format!("its variance inflation factor is {factor:.1}"),
        };
        redundant.push(Redundant { field: correlations.fields[kept.remove(worst)], reason });
    }
    Ok(redundant)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::TrainingSet;

    /// From statsmodels 0.15's `variance_inflation_factor`, with a constant added.
    #[test]
    fn inflation_factors_match_statsmodels() {
        let row = |row: usize| {
            [row * row % 11, row * 7 % 13, row * row % 11 + row * 7 % 13 + row % 4, row]
                .map(|value| value as f32)
        };
        let set = TrainingSet::of_numbers((0..20).flat_map(row).collect(), 4, |_| 0);
        let correlations = Correlations::new(&Sample::all(&set)).unwrap();
        let factors = correlations.inflation_factors(&[0, 1, 2, 3]).unwrap();
        for (found, expected) in factors.iter().zip([10.64302, 15.85924, 24.77977, 1.08067]) {
            assert!((found - expected).abs() < 1e-4, "{factors:?}");
        }
    }
}
