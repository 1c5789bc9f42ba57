//! The inner loops, and all of the runtime's `unsafe`.
//!
//! Each is written once over [`Isa`]. Vector lanes run across outputs or rows, never along a sum,
//! and nothing is fused, so every level rounds the same values in the same order.

pub(crate) mod bins;
#[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
mod cortex_m;
pub(crate) mod distances;
pub(crate) mod grove;
mod isa;
pub(crate) mod layer;
mod level;
pub(crate) mod math;
mod shuffle;
pub(crate) mod soft_trees;
pub(crate) mod transpose;
pub(crate) mod trees;

pub(crate) use isa::{Isa, Kernel, Scalar, Weight, opaque};
pub use level::Level;
pub use math::activate;
