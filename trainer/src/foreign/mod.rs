//! Other tools' models: [`import`] reads LightGBM, XGBoost and ONNX, and [`to_onnx`] writes ONNX.
//!
//! Each reader makes a `Classifier`, whose trees or network are then written as ordinary stages.

mod classifier;
mod columns;
mod ensemble;
mod export;
mod feature;
mod import;
mod lightgbm;
mod naming;
mod network;
mod onnx;
mod proto;
mod xgboost;

pub use export::to_onnx;
pub use import::{ImportOptions, Imported, import};
