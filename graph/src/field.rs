//! The inputs of a model.

use crate::TermBag;

/// One input of a model.
#[derive(Clone, Debug, Default)]
pub struct Field {
    /// The name of its column.
    pub name: String,
    /// What it holds.
    pub kind: FieldKind,
    /// Whether a missing value is scored without a note.
    pub expects_missing: bool,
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
}

/// A category in another letter case, where that differs outside ASCII.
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
