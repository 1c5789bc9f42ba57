//! Another tool's inputs, and the fields that they become.
//!
//! The tool knows a category by a *code*. A graph knows it by its *index* among the sorted names.

use super::doubt::Doubt;
use crate::error::{Result, check_count, quoted, unsupported};
use scorelet_graph::{Categories, Field, FieldKind};
use std::collections::{BTreeMap, HashMap};

/// A table of bins has an entry for each category, and one for "other".
const MAX_CATEGORIES: usize = u16::MAX as usize - 1;

/// One input of a [`Classifier`](super::Classifier).
#[derive(Clone, Default)]
pub struct Input {
    /// The name of its column.
    pub name: String,
    /// Whether it is a number that may be written `true` or `false`.
    pub has_truth_values: bool,
    pub(super) expects_missing: bool,
    /// What the file leaves open about its categories.
    pub(super) doubt: Option<Doubt>,
    /// The ascending thresholds that the tool compares it with in double precision.
    pub(super) double_thresholds: Vec<f64>,
    /// Each category's name by its code, or `None` for a number.
    pub(super) categories: Option<BTreeMap<u32, String>>,
}

/// The index of each of one field's categories, by its code.
pub(super) type CategoryIndices = HashMap<u32, u32>;

/// The fields that some inputs become.
pub(super) struct Schema {
    pub fields: Vec<Field>,
    /// One for each field, which is `None` for a number.
    pub category_indices: Vec<Option<CategoryIndices>>,
}

impl Input {
    pub(super) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Whether the tool compares it with any threshold in double precision.
    pub fn has_double_thresholds(&self) -> bool {
        !self.double_thresholds.is_empty()
    }

    /// Whether rounding this value to an `f32`, as Scorelet does, carries it across a threshold.
    pub fn rounding_changes_a_split(&self, value: f64) -> bool {
        let below = |value: f64| self.double_thresholds.partition_point(|&own| own < value);
        !value.is_nan() && below(value) != below((value as f32).into())
    }

    /// Whether the tool parts whole numbers that are so long that they are equal as `f32`.
    pub fn splits_long_numbers(&self) -> bool {
        let is_too_close =
            |pair: &[f64]| pair[1] - pair[0] >= 0.5 && pair[0] as f32 == pair[1] as f32;
        self.double_thresholds.windows(2).any(is_too_close)
    }

    /// Makes this an input of categories, and names any new ones by their codes.
    pub(super) fn add_codes(&mut self, codes: impl IntoIterator<Item = u32>) {
        let categories = self.categories.get_or_insert_default();
        for code in codes {
            categories.entry(code).or_insert_with(|| code.to_string());
        }
    }
}

impl Schema {
    pub fn of(inputs: &[Input]) -> Result<Self> {
        let mut fields = Vec::new();
        let mut category_indices = Vec::new();
        for input in inputs {
            input.check_settled()?;
            let Input { name, categories, expects_missing, has_truth_values, .. } = input;
            let mut has_truth_values = *has_truth_values;
            let mut kind = FieldKind::Number;
            let mut indices = None;
            if let Some(by_code) = categories {
                let codes = sorted_codes(name, by_code)?;
                let names: Vec<String> =
                    codes.iter().map(|code| by_code[code].trim_ascii().to_owned()).collect();
                let categories = Categories::new(names, []);
                has_truth_values = categories.are_truth_values();
                kind = FieldKind::Category(categories);
                indices = Some(codes.into_iter().zip(0..).collect());
            }
            let expects_missing = *expects_missing;
            fields.push(Field { kind, expects_missing, has_truth_values, ..Field::number(name) });
            category_indices.push(indices);
        }
        Ok(Self { fields, category_indices })
    }
}

/// The name of a category or a class that a tool has saved as a JSON string or number.
pub(super) fn json_name(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// A field's codes in the order that the runtime searches their names, if it can tell those apart.
fn sorted_codes(field: &str, names: &BTreeMap<u32, String>) -> Result<Vec<u32>> {
    let field = quoted(field);
    check_count(names.len().max(1), MAX_CATEGORIES, &format!("categories in field {field}"))?;
    let mut by_search_key = BTreeMap::new();
    for (&code, name) in names {
        let key = name.trim_ascii().to_ascii_lowercase();
        if key.is_empty() {
            return Err(unsupported(format!("the blank category of field {field}"))
                .help("Scorelet reads an empty cell as a gap; train with a name or a gap there"));
        }
        if let Some(earlier) = by_search_key.insert(key, code) {
            let both = format!("{} and {}", quoted(&names[&earlier]), quoted(name));
            return Err(unsupported(format!("the categories {both} of field {field}")).help(
                "Scorelet ignores letter case and spaces; merge or rename them, and train again",
            ));
        }
    }
    Ok(by_search_key.into_values().collect())
}
