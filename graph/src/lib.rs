//! A Scorelet model as an owned, typed value.
//!
//! Learners and importers build a [`Graph`]. The file writer, `inspect`, the size budget and the
//! exports read one. Only this crate and the runtime know where things lie in a model file.
//!
//! ```
//! use scorelet_graph::{Activation, Field, Graph, Layer};
//!
//! let mut graph = Graph::new(vec![Field::number("income")]);
//! let logits = graph.dense(graph.inputs(), Layer::new(vec![2.0], vec![-6.0], Activation::Identity));
//! graph.softmax(logits);
//! graph.classes = vec!["no".into(), "yes".into()];
//! graph.self_test = vec![vec![1.0]];

//!
//! let file = graph.write()?;
//! let mut probabilities = [0.0; 2];
//! scorelet_runtime::Model::open(&file)?.score(&[3.0], &mut [0; 256], &mut probabilities)?;
//! assert_eq!(probabilities, [0.5, 0.5]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod field;
mod graph;
mod layer;
mod read;
mod rounding;
mod signature;
mod stage;
mod text;
mod trees;
mod write;

pub use field::{Alias, Categories, Field, FieldKind};
pub use graph::{About, FieldProfile, Graph, Histogram, Origin, Profile};
pub use layer::{Layer, Values};
pub use read::{Layout, StoredStage};
pub use rounding::{ExactSum, ROUNDING};
pub use scorelet_formats::decisions::{Policy, Usual};
pub use scorelet_formats::dense::{Activation, Basis};
pub use scorelet_formats::{InputCode, OpenError, Range, SpecialCode, Term, Version};
pub use signature::{serial_number, signed_file};
pub use stage::{Gate, PiecewiseLinear, Points, Segment, Stage};
pub use text::{TermBag, TermMemory, WeightedTerm, WordStem};
pub use trees::{BinColumn, Child, Cuts, Split, Tree, TreeSum, TreeSums, TreeVectors};
pub use write::Prefix;
