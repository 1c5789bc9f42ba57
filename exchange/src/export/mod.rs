//! Writes a model for other tools.

mod header;
mod onnx;

pub use header::c_header;
pub use onnx::to_onnx;
