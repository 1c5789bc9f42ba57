//! Fields along which the positive class's probability may move only one way.

use crate::distribution::Distribution;
use crate::error::{Error, Result, quoted};
use crate::evaluate::score;
use crate::sample::{Data, Sample};
use scorelet_runtime::Model;

/// Rounding may move a probability the wrong way by this much.
const ROUNDING: f32 = 1e-6;

/// Which way the positive class's probability may move as a field's value rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// It never falls.
    Up,
    /// It never rises.
    Down,
}

/// Marks the fields, as seen from the second class, whose logit learners fit.
pub(crate) fn mark(
    data: &mut Data,
    wanted: &[(String, Direction)],
    positive: Option<u32>,
) -> Result<()> {
    for (name, direction) in wanted {
        let positive =
            positive.ok_or_else(|| Error::data("--monotone needs a target of two classes"))?;
        let Some(field) = data.fields.iter_mut().find(|field| field.name == *name) else {
            continue;
        };
        if field.categories.is_some() {
            return Err(Error::data(format!(
                "{} holds categories, and only a number can be monotone",
                quoted(name)
            )));
        }
        let rise = if (*direction == Direction::Up) == (positive == 1) { 1.0 } else { -1.0 };
        if std::mem::replace(&mut field.rise, rise) == -rise {
            return Err(Error::data(format!(
                "{} cannot be monotone both up and down",
                quoted(name)
            )));
        }
    }
    Ok(())
}

/// Sweeps each marked field of some rows through every bin, and checks the written file's scores.
pub(crate) fn verify(model: &Model, sample: &Sample) -> Result<()> {
    let marked = || sample.data.fields.iter().enumerate().filter(|(_, field)| field.rise != 0.0);
    if marked().next().is_none() {
        return Ok(());
    }
    let (distributions, width) = (Distribution::of_fields(sample), model.field_count());
    for (index, field) in marked() {
        let values =
            [vec![f32::MIN], distributions[index].thresholds(255), vec![f32::MAX]].concat();
        for &row in &sample.thinned(200).rows {
            let mut rows = sample.row(row).repeat(values.len());
            rows.chunks_exact_mut(width).zip(&values).for_each(|(row, value)| row[index] = *value);
            let scores = score(model, &rows)?;
            if !scores
                .chunks_exact(2)
                .map(|pair| field.rise * pair[1])
                .is_sorted_by(|a, b| *a <= b + ROUNDING)
            {
                return Err(Error::data(format!(
                    "the model is not monotone in {}, so it was not written",
                    quoted(&field.name)
                )));
            }
        }
    }
    Ok(())
}
