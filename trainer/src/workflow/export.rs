//! Writes a model file for other tools.

use super::sign::PublicKey;
use crate::error::Result;
use scorelet_graph::Graph;
use scorelet_runtime::{Model, OpenError};

/// An ONNX model with an input of shape `[N, 1]` for each field, and the output `probabilities`.
///
/// # Errors
/// If the model takes documents, or has a stage that is neither dense nor of trees.
pub fn to_onnx(model: &Model) -> Result<Vec<u8>> {
    let (graph, _) = Graph::read_with_layout(model)?;
    Ok(scorelet_exchange::to_onnx(&graph, model.fingerprint())?)
}

/// A header for C99 or C++ that holds `file` as an aligned array, with its sizes and the names of
/// its fields, categories and classes. Its identifiers start with `name`. With a `key`, it also
/// holds that, for firmware to trust.
///
/// # Errors
/// If `file` does not open.
pub fn c_header(
    file: &[u8],
    name: &str,
    key: Option<PublicKey>,
) -> std::result::Result<String, OpenError> {
    scorelet_exchange::c_header(file, name, key.as_ref().map(|key| &key.0))
}
