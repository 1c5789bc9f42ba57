//! How `knn` and the RBF `svm`, which both store points, keep to a size limit.

use crate::features::encoding::{Encoding, Numbers, Precision};
use scorelet_formats::distances::GROUP;

/// The bytes of the stages besides the encoding, the points and what each class adds.
const RECORD_BYTES: usize = 200;

/// The bytes that a model of points should keep to, if there is a limit.
#[derive(Clone, Copy, Default)]
pub(super) struct PointBudget(Option<usize>);

impl PointBudget {
    /// The budgets and the encodings that are worth trying for `room`, and last the smallest.
    pub fn smaller(room: usize, numbers: Numbers) -> Vec<(Self, Numbers)> {
        let has_knots = matches!(numbers, Numbers::Quantile | Numbers::Piecewise);
        let plain = if has_knots { Numbers::MinMax } else { numbers };
        let mut choices = vec![(Self(Some(room)), numbers)];
        if has_knots {
            choices.push((Self(Some(room)), plain));
        }
        choices.push((Self(Some(0)), plain));
        choices
    }

    /// Under a limit, a coordinate takes a byte.
    pub fn precision(self) -> Precision {
        if self.0.is_some() { Precision::Quantized } else { Precision::Float }
    }

    /// How many points fit, in whole groups and at least one of those. Each point has `outputs`
    /// values of `value_bytes` beside its coordinates.
    pub fn most_points(self, encoding: &Encoding, outputs: usize, value_bytes: usize) -> usize {
        let Some(room) = self.0 else { return usize::MAX };
        let left = room.saturating_sub(encoding.input_bytes() + RECORD_BYTES + 8 * outputs);
        let point_bytes = encoding.width() + outputs * value_bytes;
        (left / point_bytes / GROUP).max(1) * GROUP
    }

    /// `noun`, with the coordinates' width before it if they are quantised.
    pub fn describe(self, noun: &str) -> String {
        if self.0.is_some() { format!("8-bit {noun}") } else { noun.into() }
    }
}
