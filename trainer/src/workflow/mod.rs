//! What a user asks of the library, with one short function for each request.

pub(crate) mod compare;
pub(crate) mod drift;
pub(crate) mod evaluate;
pub(crate) mod export;
mod fields;
pub(crate) mod import;
pub(crate) mod inspect;
mod notes;
pub(crate) mod predict;
pub(crate) mod reading;
mod scored;
pub(crate) mod search;
pub(crate) mod sign;
pub(crate) mod timing;
pub(crate) mod train;
