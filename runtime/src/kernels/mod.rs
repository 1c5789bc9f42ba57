//! The inner loops, and all of the runtime's `unsafe`.
//!
//! Each is written once over [`Isa`]. Vector lanes run across outputs or rows, never along a sum,
//! and nothing is fused, so every level rounds the same values in the same order.
//!
//! No edit outside this folder can make it unsound. A kernel either compares the lengths of what it
//! is given, or takes a [`Checked`] record that the validator beside it has passed.

mod bins;
mod checked;
#[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
mod cortex_m;
pub(crate) mod distances;
mod grove;
mod isa;
pub(crate) mod layer;
mod level;
pub(crate) mod math;
mod shuffle;
pub(crate) mod soft_trees;
pub(crate) mod transpose;
mod trees;

pub(crate) use checked::{Checked, CheckedStages};
pub(crate) use isa::{Isa, Kernel, Scalar, Weight, opaque};
pub use level::Level;
pub use math::activate;

mod sealed {
    /// Keeps a trait that `unsafe` code relies on from being implemented outside the kernels.
    pub trait Sealed {}
}
