//! Scorelet models to and from other tools.
//!
//! A [`Classifier`] is read from LightGBM, XGBoost or ONNX, and becomes a
//! [`Graph`](scorelet_graph::Graph). [`to_onnx`] writes a graph as ONNX, and [`c_header`] puts a
//! model file in a C header.
//!
//! ```
//! use scorelet_exchange::Classifier;
//!
//! let saved = "tree\nnum_tree_per_iteration=1\nmax_feature_idx=0\nobjective=binary sigmoid:1\n\
//!     feature_names=income\nfeature_infos=[0:9]\n\n\
//!     Tree=0\nnum_leaves=2\nnum_cat=0\nsplit_feature=0\nthreshold=3.5\ndecision_type=0\n\
//!     left_child=-1\nright_child=-2\nleaf_value=0 2\n\nend of trees\n";
//! let classifier = Classifier::read(saved.as_bytes())?;
//! let file = classifier.to_graph(1e-4, None)?.graph.write()?;
//!
//! let mut probabilities = [0.0; 2];
//! scorelet_runtime::Model::open(&file)?.score(&[3.0], &mut [0; 256], &mut probabilities)?;
//! assert_eq!(probabilities, [0.5, 0.5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod error;
mod export;
mod import;
mod proto;

pub use error::{Error, ErrorKind};
pub use export::{c_header, to_onnx};
pub use import::{Classifier, Converted, Input};
