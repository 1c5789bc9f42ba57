//! Linear algebra, objectives, metrics and random streams. Nothing here knows of a table or a learner.

pub(crate) mod confusion;
pub(crate) mod linalg;
pub(crate) mod line_search;
pub(crate) mod losses;
pub(crate) mod moments;
mod objective;
mod random;
pub(crate) mod ranking;
pub(crate) mod running;
pub(crate) mod significance;
mod targets;

pub(crate) use moments::Inputs;
pub(crate) use objective::Objective;
pub(crate) use random::{Random, Seed, Stream};
pub(crate) use targets::{Derivatives, Targets};

/// Runs `work` compiled for the processor's widest vectors. The closure must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    fearless_simd::dispatch!(fearless_simd::Level::new(), _ => work())
}
