//! XGBoost's JSON, which writes counts as strings.
//!
//! Every member of the model is listed here, and those that cannot change a score start with `_`. Any
//! other is refused, since a new version may have moved something there that does.

use crate::error::{Error, ErrorKind, Result, damaged, quoted, unknown};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Deserialize)]
pub struct File {
    pub learner: Learner,
    /// The version of XGBoost that wrote it.
    pub version: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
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

/// Users may add attributes of their own, which nothing scores by.
#[derive(Default, Deserialize)]
pub struct Attributes {
    pub best_iteration: Option<String>,
    /// More JSON, if `XGBClassifier` saved the model.
    pub scikit_learn: Option<String>,
}

/// What `XGBClassifier` saves of itself before version 2.0.
#[derive(Default, Deserialize)]
pub struct Wrapper {
    pub missing: Option<f64>,
    #[serde(rename = "classes_")]
    pub classes: Option<Vec<serde_json::Value>>,
}

impl Attributes {
    pub fn wrapper(&self) -> Result<Wrapper> {
        let Some(json) = &self.scikit_learn else { return Ok(Wrapper::default()) };
        serde_json::from_str(&as_json(json))
            .map_err(|fault| damaged(format!("scikit_learn: {fault}")))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameters {
    pub base_score: String,
    pub num_class: String,
    pub num_feature: String,
    pub num_target: Option<String>,
    #[serde(default, rename = "boost_from_average")]
    _boost_from_average: IgnoredAny,
}

#[derive(Deserialize)]
pub struct Objective {
    pub name: String,
    /// Each objective has its own settings, which only training reads.
    #[serde(flatten)]
    pub others: BTreeMap<String, IgnoredAny>,
}

/// Before version 3.3, dart has its model inside `gbtree` and its `weight_drop` beside that.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Booster {
    pub name: String,
    pub model: Option<Model>,
    pub gbtree: Option<Inner>,
    pub weight_drop: Option<Vec<f32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inner {
    pub model: Model,
    #[serde(default, rename = "name")]
    _name: IgnoredAny,
}

/// Trees, or a linear model's weights.
#[derive(Default, Deserialize)]
#[serde(default)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub cats: Categories,
    pub gbtree_model_param: Counts,
    pub iteration_indptr: Vec<usize>,
    pub tree_info: Vec<usize>,
    pub trees: Vec<Tree>,
    pub weights: Vec<f32>,
    pub weight_drop: Option<Vec<f32>>,
    #[serde(default, rename = "boosted_rounds")]
    _boosted_rounds: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Counts {
    pub num_trees: String,
    pub num_parallel_tree: Option<String>,
    #[serde(default, rename = "size_leaf_vector")]
    _size_leaf_vector: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Categories {
    pub enc: Vec<Encoding>,
    #[serde(default, rename = "feature_segments")]
    _feature_segments: IgnoredAny,
    #[serde(default, rename = "sorted_idx")]
    _sorted_idx: IgnoredAny,
}

/// A field's categories: whole numbers, or with `offsets` the bytes of their names.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Encoding {
    pub offsets: Option<Vec<usize>>,
    #[serde(alias = "utf8_bytes")]
    pub values: Vec<i64>,
    #[serde(default, rename = "type")]
    _type: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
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
    #[serde(default, rename = "id")]
    _id: IgnoredAny,
    #[serde(default, rename = "parents")]
    _parents: IgnoredAny,
    #[serde(default, rename = "loss_changes")]
    _loss_changes: IgnoredAny,
    #[serde(default, rename = "sum_hessian")]
    _sum_hessian: IgnoredAny,
    #[serde(default, rename = "leaf_child_counts")]
    _leaf_child_counts: IgnoredAny,
    #[serde(default, rename = "categories_segments")]
    _categories_segments: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TreeParameters {
    pub size_leaf_vector: String,
    #[serde(default, rename = "num_nodes")]
    _num_nodes: IgnoredAny,
    #[serde(default, rename = "num_feature")]
    _num_feature: IgnoredAny,
    #[serde(default, rename = "num_deleted")]
    _num_deleted: IgnoredAny,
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
        // This message is the only place where serde names an unknown member.
        let message = fault.to_string();
        match message.strip_prefix("unknown field `").and_then(|rest| rest.split_once('`')) {
            Some((member, _)) => unknown("member", member),
            None if fault.is_eof() => damaged("it is cut short"),
            None => damaged(message),
        }
    })
}

/// Reads the count that the setting `name` holds as a string.
pub fn parse_count(text: &str, name: &str) -> Result<usize> {
    text.parse().map_err(|_| damaged(format!("{name} is {}", quoted(text))))
}
