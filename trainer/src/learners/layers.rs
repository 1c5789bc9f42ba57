//! What linear and neural learners both end with: an encoding, then layers.

use super::Fitted;
use crate::draft::Draft;
use crate::encoding::{Affine, Encoding, Numbers};
use crate::neural::{Network, Reading};
use scorelet_formats::dense::{Convolution, Dense};
use scorelet_formats::soft_trees::SoftTrees;
use scorelet_formats::{Range, Stage};

pub(super) struct Layers {
    encoding: Encoding,
    layers: Vec<(Reading, Affine)>,
    summary: String,
    /// Whether weights take 8 bits even where there is room for more.
    pub always_narrow: bool,
}

impl Layers {
    /// Fully connected layers.
    pub fn new(encoding: Encoding, layers: Vec<Affine>, summary: String) -> Self {
        let layers = layers.into_iter().map(|layer| (Reading::Whole, layer)).collect();
        Self { encoding, layers, summary, always_narrow: false }
    }

    pub fn of_network(encoding: Encoding, network: &Network, summary: String) -> Self {
        let layers = network.layers.iter().map(|layer| (layer.reading, layer.folded())).collect();
        Self { encoding, layers, summary, always_narrow: false }
    }

    fn is_narrow(&self, size: usize) -> bool {
        self.always_narrow || size < self.sizes()
    }
}

impl Fitted for Layers {
    /// Of two sizes, the first has 8-bit weights. A lone logit has too few weights for that to pay.
    fn sizes(&self) -> usize {
        if self.always_narrow || self.layers.iter().all(|(_, layer)| layer.bias.len() == 1) {
            1
        } else {
            2
        }
    }

    fn lower(&self, size: usize, draft: &mut Draft) -> Range {
        let narrow = self.is_narrow(size);
        let (input, rest) = match &self.layers[..] {
            [(Reading::Whole, first), rest @ ..] => {
                (self.encoding.lower(first, narrow, draft), rest)
            }
            layers => (self.encoding.spread(draft), layers),
        };
        rest.iter()
            .fold(input, |input, (reading, layer)| lower(*reading, layer, input, narrow, draft))
    }

    fn summary(&self, size: usize) -> String {
        format!("{}{}", self.summary, if self.is_narrow(size) { ", 8-bit weights" } else { "" })
    }
}

fn lower(reading: Reading, layer: &Affine, input: Range, narrow: bool, draft: &mut Draft) -> Range {
    let outputs = layer.bias.len();
    let rows = layer.weights.len() / outputs;
    let stage = match reading {
        Reading::Whole => return layer.lower(input, narrow, draft),
        Reading::Windows { start, step, count } => {
            let input = Range { start: input.start + start as u32, len: rows as u32 };
            let first = Dense { input, layer: layer.store(narrow, draft) };
            Stage::Convolution(Convolution { first, step: step as u32, windows: count as u32 })
        }
        Reading::Paths => {
            // The leaves' shares sum to 1, so each leaf can take the bias.
            let biased = layer.weights.iter().zip(layer.bias.iter().cycle());
            let leaves = draft.array(&biased.map(|(leaf, bias)| leaf + bias).collect::<Vec<_>>());
            Stage::SoftTrees(SoftTrees {
                gates: input,
                leaves,
                depth: rows.ilog2() as u16,
                oblivious: 0,
            })
        }
    };
    draft.stage(stage, reading.windows() * outputs)
}

/// Hidden widths as in `100-85`.
pub(super) fn shape(hidden: &[usize]) -> String {
    hidden.iter().map(usize::to_string).collect::<Vec<_>>().join("-")
}

/// Narrower versions of `hidden` that might fit in `room` bytes, and last a single unit on the
/// smallest encoding.
pub(super) fn narrower(
    hidden: &[usize],
    numbers: Numbers,
    room: usize,
) -> impl Iterator<Item = (Vec<usize>, Numbers)> {
    let scaled =
        |share: f64| hidden.iter().map(|&width| (width as f64 * share).ceil() as usize).collect();
    let mut shapes: Vec<Vec<usize>> =
        [1.0, 0.7, 0.5, 0.33, 0.2, 0.12, 0.07, 0.04].map(scaled).to_vec();
    shapes.dedup();
    // Whatever the fields, a weight between hidden layers takes a byte, and a unit takes eight.
    shapes.retain(|widths| {
        widths.windows(2).map(|pair| pair[0] * pair[1]).sum::<usize>()
            + 8 * widths.iter().sum::<usize>()
            < room
    });
    shapes.into_iter().map(move |hidden| (hidden, numbers)).chain([(vec![1], Numbers::MinMax)])
}
