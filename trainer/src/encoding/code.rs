//! How one field becomes a position, and which inputs that position stands for.

use crate::distribution::Distribution;
use crate::schema::{Field, MIN_ROWS};
use scorelet_formats::dense;

/// How a number reaches the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbers {
    /// Scaled to [0, 1].
    MinMax,
    /// As its rank, in [0, 1].
    Quantile,
    /// As a ramp from 0 to 1 between each pair of neighbouring quantiles.
    Piecewise,
    /// In its own units.
    Raw,
    /// As it is, with no curve: it is an earlier stage's output, in [0, 1].
    Given,
}

impl Numbers {
    pub const NAMES: [(&'static str, Self); 3] =
        [("minmax", Self::MinMax), ("quantile", Self::Quantile), ("piecewise", Self::Piecewise)];
    /// For the learners that measure distances, where units matter.
    pub const NAMES_WITH_RAW: [(&'static str, Self); 4] =
        [Self::NAMES[0], Self::NAMES[1], Self::NAMES[2], ("raw", Self::Raw)];
}

pub(super) enum Basis {
    Ramps(usize),
    /// The share of each category, "other" last, where "other" had too few rows to learn from.
    OneHot {
        levels: usize,
        unseen: Option<Vec<f32>>,
    },
}

pub(super) struct Code {
    pub knots: Vec<f32>,
    /// How far the position rises over each segment.
    pub rises: Vec<f32>,
    pub basis: Basis,
    pub flags_gaps: bool,
    /// The typical value's position.
    pub typical: f32,
}

impl Code {
    pub fn new(field: &Field, distribution: &Distribution, numbers: Numbers) -> Self {
        if let Some(ranks) = &field.ranks {
            // The curve passes through each category's rank, and "other" gets the commonest one's.
            let other = ranks.get(distribution.mode() as usize).copied().unwrap_or(0.5);
            let heights = [&[0.0], &ranks[..], &[other]].concat();
            let knots = (0..heights.len()).map(|knot| knot as f32 - 1.0).collect();
            let rises = heights.windows(2).map(|pair| pair[1] - pair[0]).collect();
            return Self {
                knots,
                rises,
                basis: Basis::Ramps(1),
                flags_gaps: field.expects_gaps,
                typical: 0.0,
            };
        }
        let (knots, rise, basis) = match &field.categories {
            Some(categories) => {
                let other = categories.names.len().max(1);
                let shares =
                    || (0..=other).map(|index| distribution.frequency(index as f32).0).collect();
                let unseen = (distribution.frequency(other as f32).1 < MIN_ROWS).then(shares);
                (vec![0.0, other as f32], other as f32, Basis::OneHot { levels: other + 1, unseen })
            }
            None if numbers == Numbers::Given => (vec![0.0, 1.0], 1.0, Basis::Ramps(1)),
            None => {
                let knots = distribution.knots(match numbers {
                    Numbers::Quantile => 16,
                    Numbers::Piecewise => 8,
                    _ => 1,
                });
                let segments = (knots.len() - 1).max(1);
                let ramps = if numbers == Numbers::Quantile { 1 } else { segments };
                (knots, ramps as f32 / segments as f32, Basis::Ramps(ramps))
            }
        };
        Self {
            rises: vec![rise; knots.len()],
            knots,
            basis,
            flags_gaps: field.expects_gaps,
            typical: 0.0,
        }
    }

    /// The position of the largest value. That of a flagged gap is one more.
    pub fn last_position(&self) -> usize {
        match self.basis {
            Basis::Ramps(ramps) => ramps,
            Basis::OneHot { levels, .. } => levels - 1,
        }
    }

    pub fn inputs(&self) -> usize {
        self.last_position()
            + usize::from(matches!(self.basis, Basis::OneHot { .. }))
            + usize::from(self.flags_gaps)
    }

    /// What each input is multiplied by: for a ramp, 1 or its length in the field's own units.
    pub fn factors(&self, raw: bool, indicator: f32) -> impl Iterator<Item = f32> {
        let factor = move |input: usize| match (&self.basis, self.knots.get(input..input + 2)) {
            // Beyond this, the sum of some squares would overflow.
            (Basis::Ramps(_), Some(ends)) if raw => (ends[1] - ends[0]).min(1e15),
            (Basis::Ramps(ramps), _) if input < *ramps => 1.0,
            _ => indicator,
        };
        (0..self.inputs()).map(factor)
    }

    /// What the spread stage needs to do as [`expand`](Self::expand) does, and the inputs at its
    /// special position.
    pub fn spread(&self) -> (dense::Basis, Vec<f32>) {
        let indicators = matches!(self.basis, Basis::OneHot { .. });
        let special = (self.last_position() + usize::from(!indicators && self.flags_gaps)) as f32;
        let mut inputs = vec![0.0; self.inputs()];
        self.expand(special, &mut inputs);
        (
            dense::Basis { outputs: inputs.len() as u16, indicators: indicators.into(), special },
            inputs,
        )
    }

    #[inline(always)]
    pub fn expand(&self, position: f32, inputs: &mut [f32]) {
        let is_gap = position > self.last_position() as f32 + 0.5;
        match &self.basis {
            Basis::Ramps(_) => {
                let position = if is_gap { self.typical } else { position };
                for (ramp, input) in (0u16..).zip(inputs.iter_mut()) {
                    *input = (position - f32::from(ramp)).clamp(0.0, 1.0);
                }
            }
            Basis::OneHot { levels, unseen } => {
                inputs.fill(0.0);
                match unseen {
                    Some(shares) if position as usize + 1 == *levels => {
                        inputs[..*levels].copy_from_slice(shares)
                    }
                    _ => inputs[position as usize] = 1.0,
                }
            }
        }
        if let (true, Some(flag)) = (self.flags_gaps, inputs.last_mut()) {
            *flag = f32::from(is_gap);
        }
    }
}
