//! How one field becomes a position, and which inputs that position stands for.

use crate::features::Distribution;
use crate::samples::Field;
use scorelet_graph::{PiecewiseLinear, Segment};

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

    fn segments(self) -> usize {
        match self {
            Self::Quantile => 16,
            Self::Piecewise => 8,
            _ => 1,
        }
    }
}

/// The inputs that a position stands for.
enum Basis {
    /// Input `j` rises from 0 to 1 as the position goes from `j` to `j + 1`.
    Ramps(usize),
    /// An indicator for each category, and last for "other".
    OneHot {
        levels: usize,
        /// The share of each level, which stands for "other" if too few customers had that to learn from.
        unseen: Option<Vec<f32>>,
    },
}

/// The encoding of one field.
pub(super) struct FieldEncoding {
    knots: Vec<f32>,
    /// How far the position rises from each knot to the next.
    rises: Vec<f32>,
    basis: Basis,
    /// Whether a last input says that the value is missing.
    flags_missing: bool,
    /// The typical value's position, which a missing value takes.
    pub typical: f32,
}

impl FieldEncoding {
    pub fn new(field: &Field, distribution: &Distribution, numbers: Numbers) -> Self {
        let mut encoding = match (&field.ranks, field.category_count()) {
            (Some(ranks), _) => Self::ordered(ranks, distribution),
            (None, Some(count)) => Self::one_hot(count, distribution),
            (None, None) if numbers == Numbers::Given => {
                Self::even(vec![0.0, 1.0], 1.0, Basis::Ramps(1))
            }
            (None, None) => Self::ramps(distribution, numbers),
        };
        encoding.flags_missing = field.learns_missing;
        encoding
    }

    /// The position rises by as much between any two knots.
    fn even(knots: Vec<f32>, rise: f32, basis: Basis) -> Self {
        Self {
            rises: vec![rise; knots.len() - 1],
            knots,
            basis,
            flags_missing: false,
            typical: 0.0,
        }
    }

    /// The curve passes through each category's rank, and "other" gets the commonest one's.
    fn ordered(ranks: &[f32], distribution: &Distribution) -> Self {
        let other = ranks.get(distribution.mode() as usize).copied().unwrap_or(0.5);
        let heights = [&[0.0], ranks, &[other]].concat();
        let knots = (0..heights.len()).map(|knot| knot as f32 - 1.0).collect();
        let rises = heights.windows(2).map(|pair| pair[1] - pair[0]).collect();
        Self { rises, ..Self::even(knots, 0.0, Basis::Ramps(1)) }
    }

    fn one_hot(categories: usize, distribution: &Distribution) -> Self {
        let other = categories.max(1);
        let shares = || (0..=other).map(|level| distribution.share(level as f32)).collect();
        let unseen = (!distribution.is_common(other as f32)).then(shares);
        Self::even(
            vec![0.0, other as f32],
            other as f32,
            Basis::OneHot { levels: other + 1, unseen },
        )
    }

    fn ramps(distribution: &Distribution, numbers: Numbers) -> Self {
        let knots = distribution.knots(numbers.segments());
        let segments = (knots.len() - 1).max(1);
        let ramps = if numbers == Numbers::Quantile { 1 } else { segments };
        Self::even(knots, ramps as f32 / segments as f32, Basis::Ramps(ramps))
    }

    /// The function from a value to its position.
    pub fn curve(&self) -> PiecewiseLinear {
        let segment = |(ends, rise): (&[f32], &f32)| Segment {
            slope: rise / (ends[1] - ends[0]),
            end: ends[1],
        };
        PiecewiseLinear {
            missing: if self.flags_missing {
                self.last_position() as f32 + 1.0
            } else {
                self.typical
            },
            first_knot: self.knots[0],
            segments: self.knots.windows(2).zip(&self.rises).map(segment).collect(),
        }
    }

    /// The position of the largest value. That of a flagged missing value is one more.
    fn last_position(&self) -> usize {
        match self.basis {
            Basis::Ramps(ramps) => ramps,
            Basis::OneHot { levels, .. } => levels - 1,
        }
    }

    /// How many whole positions there are.
    pub fn positions(&self) -> usize {
        self.last_position() + 1 + usize::from(self.flags_missing)
    }

    pub fn inputs(&self) -> usize {
        self.positions() - usize::from(matches!(self.basis, Basis::Ramps(_)))
    }

    /// Whether the first input is the whole of a number, and not an indicator or one ramp of several.
    pub fn is_one_ramp(&self) -> bool {
        matches!(self.basis, Basis::Ramps(1))
    }

    /// Whether the position is itself the only input.
    pub fn is_plain(&self) -> bool {
        self.is_one_ramp() && !self.flags_missing
    }

    /// What each input is multiplied by: for a ramp, 1 or its length in the field's own units.
    pub fn factors(&self, is_raw: bool, indicator: f32) -> impl Iterator<Item = f32> {
        let factor = move |input: usize| match (&self.basis, self.knots.get(input..input + 2)) {
            // Beyond this, the sum of some squares would overflow.
            (Basis::Ramps(_), Some(ends)) if is_raw => (ends[1] - ends[0]).min(1e15),
            (Basis::Ramps(ramps), _) if input < *ramps => 1.0,
            _ => indicator,
        };
        (0..self.inputs()).map(factor)
    }

    /// What the spread stage needs to do as [`expand`](Self::expand) does, and the inputs at its
    /// special position, which is that of "other" or of a missing number.
    pub fn spread(&self) -> (scorelet_graph::Basis, Vec<f32>) {
        let is_one_hot = matches!(self.basis, Basis::OneHot { .. });
        let special = if is_one_hot { self.last_position() } else { self.positions() - 1 } as f32;
        let mut inputs = vec![0.0; self.inputs()];
        self.expand(special, &mut inputs);
        let outputs = inputs.len() as u16;
        (scorelet_graph::Basis { outputs, indicators: is_one_hot.into(), special }, inputs)
    }

    /// Writes the inputs that a position stands for.
    #[inline(always)]
    pub fn expand(&self, position: f32, inputs: &mut [f32]) {
        let is_missing = position > self.last_position() as f32 + 0.5;
        match &self.basis {
            Basis::Ramps(_) => {
                let position = if is_missing { self.typical } else { position };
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
        if let (true, Some(flag)) = (self.flags_missing, inputs.last_mut()) {
            *flag = f32::from(is_missing);
        }
    }
}
