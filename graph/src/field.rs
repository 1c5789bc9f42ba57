//! The inputs of a model.

use crate::{SpecialCode, TermBag};
use scorelet_runtime::spelling::{shortest_numeral, truth_value};
use std::collections::BTreeMap;

/// One input of a model.
#[derive(Clone, Debug, Default)]
pub struct Field {
    /// The name of its column.
    pub name: String,
    /// What it holds.
    pub kind: FieldKind,
    /// Whether a missing value is scored without a note.
    pub expects_missing: bool,
    /// Whether `true`, `yes` and `1` are one value, and so are their opposites.
    pub has_truth_values: bool,
    /// Whether a cell such as `45%` is refused, since training had plain numbers such as 45.
    pub refuses_percentages: bool,
    /// The numbers that are codes and not amounts, and so have no range to keep to.
    pub special_codes: Vec<SpecialCode>,
}

/// What a field holds.
#[derive(Clone, Debug, Default)]
pub enum FieldKind {
    /// A number, or NaN if it is missing.
    #[default]
    Number,
    /// The index of a category, or NaN if it is missing. The index after the last means "other".
    Category(Categories),
    /// A document, which the term bag turns into floats.
    Text(Box<TermBag>),
}

/// The values of a category field. Both lists ascend by their ASCII-lower-cased bytes, which is
/// the order that the runtime searches.
#[derive(Clone, Debug, Default)]
pub struct Categories {
    /// The categories, in the order of their indices.
    pub names: Vec<String>,
    /// Their other spellings.
    pub aliases: Vec<Alias>,
    /// Whether every spelling of a missing number, such as `NA`, is a missing value here too.
    pub missing_like_numbers: bool,
}

impl Categories {
    /// Categories with these names, which ascend. They also match in lower and in upper case, as
    /// their shortest numerals, and in the spellings that have been `seen`.
    pub fn new(names: Vec<String>, seen: impl IntoIterator<Item = Alias>) -> Self {
        let mut spellings: Vec<Alias> = seen.into_iter().collect();
        for (name, index) in names.iter().zip(0..) {
            let cases = [name.to_lowercase(), name.to_uppercase()];
            let numeral = shortest_numeral(name).map(String::from);
            let others = cases.into_iter().chain(numeral);
            spellings.extend(others.map(|spelling| Alias { spelling, index }));
        }
        // A spelling that two categories share is neither's, and a name needs no alias.
        let mut indices = BTreeMap::new();
        for Alias { spelling, index } in spellings {
            let owner = indices.entry(spelling.to_ascii_lowercase()).or_insert(Some(index));
            owner.take_if(|owner| *owner != index);
        }
        for name in &names {
            indices.remove(&name.to_ascii_lowercase());
        }
        let alias =
            |(spelling, index): (String, Option<u32>)| Some(Alias { spelling, index: index? });
        let is_like_a_number =
            |name: &String| shortest_numeral(name).is_some() || truth_value(name).is_some();
        Self {
            aliases: indices.into_iter().filter_map(alias).collect(),
            missing_like_numbers: !names.is_empty() && names.iter().all(is_like_a_number),
            names,
        }
    }

    /// Whether one category says true and one says false, as among `yes`, `no` and `unknown`, or the
    /// only one says either. Beside other numerals or letters, `1` and `T` say no such thing.
    pub fn are_truth_values(&self) -> bool {
        let truths: Vec<bool> = self.names.iter().filter_map(|name| truth_value(name)).collect();
        let is_other_code = |name: &String| {
            truth_value(name).is_none() && (name.len() == 1 || shortest_numeral(name).is_some())
        };
        match truths[..] {
            [_] => self.names.len() == 1,
            [first, second] => first != second && !self.names.iter().any(is_other_code),
            _ => false,
        }
    }
}

/// Another spelling of a category: in another letter case outside ASCII, or as a shorter numeral.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Alias {
    /// The other spelling.
    pub spelling: String,
    /// The category's index.
    pub index: u32,
}

impl Field {
    /// A number field in which a missing value gets a note.
    pub fn number(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Its categories, if it is a category field.
    pub fn categories(&self) -> Option<&Categories> {
        match &self.kind {
            FieldKind::Category(categories) => Some(categories),
            _ => None,
        }
    }

    /// Its term bag, if it is a text field.
    pub fn term_bag(&self) -> Option<&TermBag> {
        match &self.kind {
            FieldKind::Text(bag) => Some(bag),
            _ => None,
        }
    }

    /// How many of the floats that the stages start from are this field's.
    pub fn width(&self) -> usize {
        self.term_bag().map_or(1, |bag| bag.layer.outputs())
    }
}
