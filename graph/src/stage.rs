//! The steps from fields to probabilities. `docs/stages.md` gives their arithmetic.

use crate::{Basis, BinColumn, InputCode, Layer, Range, Term, TreeSums, TreeVectors, Values};
use scorelet_formats::distances::GROUP;

/// One step from fields to probabilities.
#[derive(Clone, Debug)]
pub enum Stage {
    /// Probabilities from logits.
    Softmax {
        /// A single logit, that of the second class, gives two probabilities.
        logits: Range,
    },
    /// Logits from class shares.
    Logit {
        /// A single share gives its log-odds.
        shares: Range,
    },
    /// A weighted sum of equally long ranges.
    Blend {
        /// The ranges, in the order in which they are added.
        terms: Vec<Term>,
        /// What each output starts from.
        bias: Vec<f32>,
    },
    /// Gives the inputs with a missing value in place of each code, and then an indicator of each code.
    Codes {
        /// The floats to read.
        input: Range,
        /// The codes, in the order of their indicators.
        codes: Vec<InputCode>,
    },
    /// Passes each input through a function of its own.
    Curve {
        /// The floats to read.
        input: Range,
        /// One for each input.
        functions: Vec<PiecewiseLinear>,
    },
    /// A layer whose inputs are positions among its rows. Each adds the two rows around it,
    /// weighted by nearness.
    Lookup {
        /// The positions.
        input: Range,
        /// How many rows each input owns, at least two.
        rows: Vec<u16>,
        /// The rows.
        layer: Layer,
    },
    /// A fully connected layer.
    Dense {
        /// The floats to read.
        input: Range,
        /// A row of weights for each input.
        layer: Layer,
    },
    /// Turns floats into the bytes that trees compare, one for each column.
    Bins(Vec<BinColumn>),
    /// Trees whose leaves hold one integer each.
    TreeSums(TreeSums),
    /// Trees whose leaves hold an integer for every output.
    TreeVectors(TreeVectors),
    /// Turns positions into the ramps and indicators that they stand for.
    Spread {
        /// The positions.
        input: Range,
        /// What each position becomes.
        bases: Vec<Basis>,
        /// Each output's value at its input's special position.
        specials: Vec<f32>,
    },
    /// A layer applied to each of some overlapping windows.
    Convolution {
        /// The first window.
        input: Range,
        /// A row of weights for each float of a window.
        layer: Layer,
        /// How many floats each window starts after the one before.
        step: u32,
        /// How many windows there are.
        windows: u32,
    },
    /// Soft splits, each of which gives a share from 0 to 1.
    Gates {
        /// The floats to choose from.
        input: Range,
        /// The splits.
        gates: Vec<Gate>,
    },
    /// Full trees of one depth. Each gives its leaves, weighted by the share that reaches them.
    SoftTrees {
        /// The share that each split sends to its second child.
        gates: Range,
        /// Every tree's first leaf, then every tree's second, and so on.
        leaves: Vec<f32>,
        /// The splits from a root to a leaf.
        depth: u16,
        /// Whether each tree has a gate for each level. If not, the trees share a gate for each node.
        oblivious: bool,
    },
    /// `exp(−gamma × squared distance)` to each point. Points at the origin are added to make their
    /// number a multiple of 16.
    Radial {
        /// The points.
        points: Points,
        /// How fast a point's influence falls.
        gamma: f32,
    },
    /// Each class's share of the votes of the nearest points.
    Neighbours {
        /// The points.
        points: Points,
        /// How many of them vote.
        count: u32,
        /// The votes that each class starts with.
        prior: Vec<f32>,
        /// Each point's votes for each class.
        votes: Vec<u16>,
    },
}

/// A function that is 0 up to its first knot, follows its segments, and is flat after the last.
#[derive(Clone, Debug)]
pub struct PiecewiseLinear {
    /// The output for a missing value.
    pub missing: f32,
    /// Where the first segment starts.
    pub first_knot: f32,
    /// Each starts where the one before it ends.
    pub segments: Vec<Segment>,
}

impl PiecewiseLinear {
    /// The segment with this index. Past the last, they are flat and empty.
    pub fn segment(&self, index: usize) -> Segment {
        let end = self.segments.last().map_or(self.first_knot, |last| last.end);
        self.segments.get(index).copied().unwrap_or(Segment { slope: 0.0, end })
    }
}

/// One straight part of a [`PiecewiseLinear`].
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    /// How fast the output rises along it.
    pub slope: f32,
    /// The input at which it ends.
    pub end: f32,
}

/// A soft split on a weighted sum of a few inputs.
#[derive(Clone, Debug)]
pub struct Gate {
    /// What the sum starts from.
    pub bias: f32,
    /// Each term's place in the stage's input, and its weight.
    pub terms: Vec<(u16, f32)>,
}

/// Stored points, and the floats whose distance to each is measured.
#[derive(Clone, Debug)]
pub struct Points {
    /// The floats to read.
    pub input: Range,
    /// Point by point. If they are quantised, all share one scale.
    pub coordinates: Values,
}

impl Points {
    /// How many points there are.
    pub fn count(&self) -> usize {
        self.coordinates.len() / self.input.len as usize
    }
}

impl Stage {
    /// How many values it appends: bytes for a bins stage, and floats for any other.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Softmax { logits } => logits.len.max(2) as usize,
            Self::Logit { shares } => shares.len as usize,
            Self::Blend { bias, .. } => bias.len(),
            Self::Codes { input, codes } => input.len as usize + codes.len(),
            Self::Curve { functions, .. } => functions.len(),
            Self::Lookup { layer, .. } | Self::Dense { layer, .. } => layer.outputs(),
            Self::Bins(columns) => columns.len(),
            Self::TreeSums(stage) => stage.sums.len(),
            Self::TreeVectors(stage) => stage.bias.len(),
            Self::Spread { specials, .. } => specials.len(),
            Self::Convolution { layer, windows, .. } => *windows as usize * layer.outputs(),
            Self::Gates { gates, .. } => gates.len(),
            Self::SoftTrees { leaves, depth, .. } => leaves.len() >> depth,
            Self::Radial { points, .. } => points.count().next_multiple_of(GROUP),
            Self::Neighbours { prior, .. } => prior.len(),
        }
    }
}
