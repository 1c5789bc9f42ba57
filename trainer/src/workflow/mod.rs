//! What a user asks of the library, with one short function for each request.

mod fields;
pub(crate) mod predict;
pub(crate) mod reading;
pub(crate) mod search;
