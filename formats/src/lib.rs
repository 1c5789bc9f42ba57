//! The Scorelet model file, as `docs/format.md` specifies it.
//!
//! This crate says where things lie in the bytes. The runtime checks what they mean, and the
//! trainer writes them. Names and labels are postcard records; whatever scoring reads has a fixed
//! layout, so that it is used in place at any address.
#![no_std]
#![forbid(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("model files are read in place, which needs a little-endian target");

mod array;
mod checksum;
pub mod decisions;
pub mod dense;
mod directory;
pub mod distances;
pub mod envelope;
mod error;
pub mod soft_trees;
mod stage;
pub mod text;
pub mod trees;

pub use array::{Array, List, Unaligned};
pub use directory::{
    About, Alias, Categories, CategoryField, Directory, Field, FieldValues, SpecialCode,
};
pub use envelope::Version;
pub use error::OpenError;
pub use stage::{Blend, Codes, InputCode, Range, Stage, Stages, Term};
