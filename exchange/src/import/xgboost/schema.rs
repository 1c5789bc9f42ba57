//! The parts of XGBoost's JSON that scoring depends on. It writes counts as strings.

use crate::error::{Error, ErrorKind, Result, damaged, quoted};
use serde::Deserialize;
use std::borrow::Cow;

#[derive(Deserialize)]
pub struct File {
    pub learner: Learner,
    /// The version of XGBoost that wrote it.
    pub version: Vec<u32>,
}

#[derive(Deserialize)]
pub struct Learner {
    #[serde(default)]
    pub attributes: Attributes,
    #[serde(default)]
    pub feature_names: Vec<String>,
    #[serde(default)]
    pub feature_types: Vec<String>,
    pub gradient_booster: Booster,
    pub learner_model_param: Parameters,
    pub objective: Objective,
}

#[derive(Default, Deserialize)]
pub struct Attributes {
    pub best_iteration: Option<String>,
    pub scikit_learn: Option<String>,
}

#[derive(Deserialize)]
pub struct Parameters {
    pub base_score: String,
    pub num_class: String,
    pub num_feature: String,
    pub num_target: Option<String>,
}

#[derive(Deserialize)]
pub struct Objective {
    pub name: String,
}

/// Dart has its model inside `gbtree`.
#[derive(Deserialize)]
pub struct Booster {
    pub name: String,
    pub model: Option<Model>,
    pub gbtree: Option<Inner>,
    pub weight_drop: Option<Vec<f32>>,
}

#[derive(Deserialize)]
pub struct Inner {
    pub model: Model,
}

/// Trees, or a linear model's weights.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Model {
    pub cats: Categories,
    pub gbtree_model_param: Counts,
    pub iteration_indptr: Vec<usize>,
    pub tree_info: Vec<usize>,
    pub trees: Vec<Tree>,
    pub weights: Vec<f32>,
}

#[derive(Default, Deserialize)]
pub struct Counts {
    pub num_trees: String,
    pub num_parallel_tree: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct Categories {
    pub enc: Vec<Encoding>,
}

/// A field's categories: whole numbers, or with `offsets` the bytes of their names.
#[derive(Deserialize)]
pub struct Encoding {
    pub offsets: Option<Vec<usize>>,
    pub values: Vec<i64>,
}

#[derive(Deserialize)]
pub struct Tree {
    pub left_children: Vec<i32>,
    pub right_children: Vec<i32>,
    pub split_indices: Vec<usize>,
    /// A threshold or a leaf's value. `None` is NaN.
    pub split_conditions: Vec<Option<f32>>,
    pub default_left: Vec<Flag>,
    #[serde(default)]
    pub split_type: Vec<u8>,
    #[serde(default)]
    pub categories: Vec<u32>,
    #[serde(default)]
    pub categories_nodes: Vec<usize>,
    #[serde(default)]
    pub categories_sizes: Vec<usize>,
    pub base_weights: Vec<Option<f32>>,
    pub leaf_weights: Option<Vec<Option<f32>>>,
    pub tree_param: TreeParameters,
}

#[derive(Deserialize)]
pub struct TreeParameters {
    pub size_leaf_vector: String,
}

/// Before version 1.6 these were `true` and `false`.
#[derive(Clone, Copy, Deserialize)]
#[serde(untagged)]
pub enum Flag {
    Number(u8),
    Word(bool),
}

impl Flag {
    pub fn is_set(self) -> bool {
        matches!(self, Self::Number(1..) | Self::Word(true))
    }
}

/// XGBoost writes `NaN` and `Infinity`, which JSON lacks. They become `null`, and a number too
/// large for an `f32`.
fn as_json(text: &str) -> Cow<'_, str> {
    let mut json = String::new();
    let mut copied = 0;
    let mut is_quoted = false;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        let (word, replacement) = match (byte, is_quoted) {
            (b'N', false) => ("NaN", "null"),
            (b'I', false) => ("Infinity", "1e300"),
            (b'\\', true) => {
                bytes.next();
                continue;
            }
            _ => {
                is_quoted ^= byte == b'"';
                continue;
            }
        };
        if at >= copied && text[at..].starts_with(word) {
            json.extend([&text[copied..at], replacement]);
            copied = at + word.len();
        }
    }
    if copied == 0 { text.into() } else { (json + &text[copied..]).into() }
}

pub fn parse(text: &str) -> Result<File> {
    if !text.contains("\"learner\"") {
        return Err(Error::new(
            ErrorKind::UnknownFormat,
            "this JSON is not a model that XGBoost saved",
        )
        .help("use save_model, and not dump_model, in XGBoost and LightGBM alike"));
    }
    serde_json::from_str(&as_json(text)).map_err(|fault| {
        damaged(if fault.is_eof() { "it is cut short".into() } else { fault.to_string() })
    })
}

/// Reads the count that the setting `name` holds as a string.
pub fn parse_count(text: &str, name: &str) -> Result<usize> {
    text.parse().map_err(|_| damaged(format!("{name} is {}", quoted(text))))
}
