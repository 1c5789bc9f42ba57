//! Drops number fields that say what others already do.

use super::preparation::Screened;
use crate::distribution::Distribution;
use crate::encoding::Inputs;
use crate::error::{Result, quoted};
use crate::linear::{Moments, inverse};
use crate::sample::{Data, Sample};
use faer::Mat;

/// Some fields of a sample as they stand, each with the value that fills its gaps.
struct Filled<'a> {
    sample: &'a Sample<'a>,
    fields: Vec<(usize, f32)>,
}

impl Inputs for Filled<'_> {
    fn width(&self) -> usize {
        self.fields.len()
    }

    fn fill(&self, rows: &[u32], inputs: &mut Vec<f32>) {
        inputs.clear();
        for row in rows.iter().map(|&place| self.sample.row(self.sample.rows[place as usize])) {
            inputs.extend(self.fields.iter().map(|&(field, typical)| {
                if row[field].is_finite() { row[field] } else { typical }
            }));
        }
    }
}

/// The diagonal holds the variance inflation factors of the `kept` fields.
fn precision(correlations: &Mat<f64>, kept: &[usize]) -> Result<Mat<f64>> {
    inverse(&Mat::from_fn(kept.len(), kept.len(), |a, b| {
        if a == b { 1.0 + 1e-9 } else { correlations[(kept[a], kept[b])] }
    }))
}

/// The fields' correlations, and which fields they are of.
fn correlations(sample: &Sample) -> Result<(Mat<f64>, Vec<usize>)> {
    let typicals =
        Distribution::of_fields(sample).into_iter().map(|values| values.typical()).enumerate();
    let filled = Filled {
        sample,
        fields: typicals
            .filter(|(field, _)| sample.data.fields[*field].categories.is_none())
            .collect(),
    };
    if filled.fields.is_empty() {
        return Ok((Mat::new(), Vec::new()));
    }
    let covariance = Moments::new(&filled, &vec![0; sample.len()], &[sample.len()])?.covariance;
    let correlation = |a: usize, b: usize| {
        covariance[(a, b)] / (covariance[(a, a)] * covariance[(b, b)]).sqrt().max(f64::MIN_POSITIVE)
    };
    Ok((
        Mat::from_fn(filled.width(), filled.width(), correlation),
        filled.fields.iter().map(|field| field.0).collect(),
    ))
}

/// Takes the fields out of `data`. Constant ones never became fields.
pub(super) fn screen(
    data: &mut Data,
    training: &[u32],
    max_correlation: Option<f64>,
    max_vif: Option<f64>,
) -> Result<Vec<Screened>> {
    if max_correlation.or(max_vif).is_none() {
        return Ok(Vec::new());
    }
    let (correlations, fields) = correlations(&Sample { data, rows: training.to_vec() })?;
    let (mut kept, mut dropped) = (Vec::new(), Vec::new());
    for index in 0..fields.len() {
        match kept.iter().find(|&&earlier| {
            max_correlation.is_some_and(|most| correlations[(earlier, index)].abs() > most)
        }) {
            Some(&earlier) => dropped.push((
                fields[index],
                format!(
                    "its correlation with {} is {:.3}",
                    quoted(&data.fields[fields[earlier]].name),
                    correlations[(earlier, index)]
                ),
            )),
            None => kept.push(index),
        }
    }
    while let Some(most) = max_vif.filter(|_| kept.len() > 1) {
        let factors = precision(&correlations, &kept)?;
        let worst = (0..kept.len())
            .max_by(|&a, &b| factors[(a, a)].total_cmp(&factors[(b, b)]))
            .unwrap_or(0);
        let reason = match factors[(worst, worst)] {
            factor if factor <= most => break,
            1e6.. => "other columns add up to it".into(),
            factor => format!("its variance inflation factor is {factor:.1}"),
        };
        dropped.push((fields[kept.remove(worst)], reason));
    }
    let stays: Vec<bool> = (0..data.fields.len())
        .map(|field| dropped.iter().all(|dropped| dropped.0 != field))
        .collect();
    let screened = dropped
        .into_iter()
        .map(|(field, reason)| Screened { column: data.fields[field].name.clone(), reason })
        .collect();
    // The values hold whole rows, so the fields start where they end.
    let mut stays = stays.iter().cycle();
    data.values.retain(|_| stays.next() == Some(&true));
    data.fields.retain(|_| stays.next() == Some(&true));
    Ok(screened)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From statsmodels 0.15's `variance_inflation_factor`, with a constant added.
    #[test]
    fn inflation_factors_match_statsmodels() {
        let row = |row: usize| {
            [row * row % 11, row * 7 % 13, row * row % 11 + row * 7 % 13 + row % 4, row]
                .map(|value| value as f32)
        };
        let data = Data::unnamed((0..20).flat_map(row).collect(), 4);
        let factors =
            precision(&correlations(&Sample::all(&data)).unwrap().0, &[0, 1, 2, 3]).unwrap();
        for (field, expected) in [10.64302, 15.85924, 24.77977, 1.08067].into_iter().enumerate() {
            assert!((factors[(field, field)] - expected).abs() < 1e-4, "{factors:?}");
        }
    }
}
