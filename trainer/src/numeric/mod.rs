//! Arithmetic that knows nothing of tables or models.

pub(crate) mod linalg;

/// Runs `work` compiled for the processor's widest vectors. The closure must be `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    fearless_simd::dispatch!(fearless_simd::Level::new(), _ => work())
}
