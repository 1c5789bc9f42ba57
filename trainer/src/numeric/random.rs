//! Named streams of random numbers.
//!
//! Every random choice draws from a stream of its own, so that no choice disturbs another and
//! parallel work repeats.

use rand::prelude::*;

/// A generator whose stream is the same on every platform.
pub(crate) type Random = rand::rngs::Xoshiro256PlusPlus;

/// What a stream is for. Reordering these changes which model each seed gives.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Thinning,
    Holdout,
    Importance,
    SelfTest,
    Batches,
    InitialWeights,
    StoppingRows,
    BoostingFolds,
    SettingFolds,
    ShrinkingFolds,
    ComparisonFolds,
    CascadeFolds,
    CalibrationFolds,
    TuningFolds,
    ChallengerFolds,
    TuningTrials,
    BoostedTrees,
    BaggedTree,
    CascadeForest,
    SmoteRows,
    SmoteNeighbourhood,
    DocumentOrder,
    PseudoDocuments,
    CalibrationDocuments,
}

/// The number that decides every random choice of a fit.
#[derive(Clone, Copy)]
pub(crate) struct Seed(pub u64);

impl Seed {
    /// For choices that are arbitrary, and that should be the same whatever the user's seed.
    pub const FIXED: Self = Self(0);

    pub fn stream(self, stream: Stream) -> Random {
        self.numbered_stream(stream, 0)
    }

    /// One of several streams with the same purpose, such as one for each tree.
    pub fn numbered_stream(self, stream: Stream, number: usize) -> Random {
        let purpose = (number as u64) << 16 | stream as u64;
        Random::seed_from_u64(Random::seed_from_u64(self.0).next_u64() ^ purpose)
    }

    /// A seed for one part of a fit that has several streams of its own.
    pub fn derive(self, stream: Stream, number: usize) -> Self {
        Self(self.numbered_stream(stream, number).next_u64())
    }
}
