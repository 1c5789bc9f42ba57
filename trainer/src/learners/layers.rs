//! What linear and neural learners both end with: an encoding, then fully connected layers.

use super::Fitted;
use crate::draft::Draft;
use crate::encoding::{Affine, Encoding, Numbers};
use scorelet_formats::Range;

pub(super) struct Layers {
    pub encoding: Encoding,
    pub layers: Vec<Affine>,
    pub summary: String,
    /// Whether weights take 8 bits even where there is room for more.
    pub always_narrow: bool,
}

impl Layers {
    pub fn new(encoding: Encoding, layers: Vec<Affine>, summary: String) -> Self {
        Self { encoding, layers, summary, always_narrow: false }
    }

    fn is_narrow(&self, size: usize) -> bool {
        self.always_narrow || size < self.sizes()
    }
}

impl Fitted for Layers {
    /// Of two sizes, the first has 8-bit weights. A lone logit has too few weights for that to pay.
    fn sizes(&self) -> usize {
        if self.always_narrow || self.layers.iter().all(|layer| layer.bias.len() == 1) {
            1
        } else {
            2
        }
    }

    fn lower(&self, size: usize, draft: &mut Draft) -> Range {
        self.encoding.lower(&self.layers, self.is_narrow(size), draft)
    }

    fn summary(&self, size: usize) -> String {
        format!("{}{}", self.summary, if self.is_narrow(size) { ", 8-bit weights" } else { "" })
    }
}

/// Hidden widths as in `100-85`.
pub(super) fn shape(hidden: &[usize]) -> String {
    hidden.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
}

/// Narrower versions of `hidden`, and last a single unit on the smallest encoding.
pub(super) fn narrower(
    hidden: &[usize],
    numbers: Numbers,
) -> impl Iterator<Item = (Vec<usize>, Numbers)> {
    let scaled =
        |share: f64| hidden.iter().map(|&width| (width as f64 * share).ceil() as usize).collect();
    let mut shapes: Vec<Vec<usize>> =
        [1.0, 0.7, 0.5, 0.33, 0.2, 0.12, 0.07, 0.04].map(scaled).to_vec();
    shapes.dedup();
    shapes.into_iter().map(move |hidden| (hidden, numbers)).chain([(vec![1], Numbers::MinMax)])
}
