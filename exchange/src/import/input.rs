//! Another tool's inputs, and the fields that they become.
//!
//! The tool knows a category by a *code*. A graph knows it by its *index* among the sorted names.

use crate::error::{Result, check_count, quoted, unsupported};
use scorelet_graph::{Alias, Categories, Field, FieldKind};
use std::collections::{BTreeMap, HashMap};

/// A table of bins has an entry for each category, and one for "other".
const MAX_CATEGORIES: usize = u16::MAX as usize - 1;

/// One input of a [`Classifier`](super::Classifier).
#[derive(Clone, Default)]
pub struct Input {
    /// The name of its column.
    pub name: String,
    pub(super) expects_missing: bool,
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
        for Input { name, expects_missing, categories } in inputs {
            let mut kind = FieldKind::Number;
            let mut indices = None;
            if let Some(by_code) = categories {
                let codes = sorted_codes(name, by_code)?;
                let names: Vec<String> =
                    codes.iter().map(|code| by_code[code].trim_ascii().to_owned()).collect();
                kind = FieldKind::Category(Categories { aliases: aliases(&names), names });
                indices = Some(codes.into_iter().zip(0..).collect());
            }
            fields.push(Field { name: name.clone(), kind, expects_missing: *expects_missing });
            category_indices.push(indices);
        }
        Ok(Self { fields, category_indices })
    }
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

/// The names in lower and in upper case, where those differ from them outside ASCII.
fn aliases(names: &[String]) -> Vec<Alias> {
    let mut indices = BTreeMap::new();
    for (name, index) in names.iter().zip(0..) {
        for spelling in [name.to_lowercase(), name.to_uppercase()] {
            indices.insert(spelling.to_ascii_lowercase(), index);
        }
    }
    for name in names {
        indices.remove(&name.to_ascii_lowercase());
    }
    indices.into_iter().map(|(spelling, index)| Alias { spelling, index }).collect()
}
