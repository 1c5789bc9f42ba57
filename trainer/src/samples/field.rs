//! One input of a model, with what learners must know of it.

use scorelet_graph::{Categories, FieldKind};

/// A number or a category.
#[derive(Clone, Default)]
pub(crate) struct Field {
    pub name: String,
    /// Whether the model learns what a missing value means. If not, it is scored as the typical value.
    pub learns_missing: bool,
    /// `None` for a number.
    pub categories: Option<Categories>,
    /// The sign of how the second class's logit may move as the value rises, or 0 if it is free.
    pub monotone_sign: f32,
    /// Each category's place in its order, from 0 to 1, if the user gave one.
    pub ranks: Option<Vec<f32>>,
    /// What the user asked a missing value to be replaced by.
    pub imputation: Option<Imputation>,
}

/// What replaces a missing value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Imputation {
    /// About the median, or the mode.
    Typical,
    Mean(f32),
}

impl Field {
    /// The field of a finished model. It is not a text.
    pub fn of_stored(stored: &scorelet_graph::Field) -> Self {
        Self {
            name: stored.name.clone(),
            learns_missing: stored.expects_missing,
            categories: stored.categories().cloned(),
            ..Self::default()
        }
    }

    /// What a model keeps of it.
    pub fn to_stored(&self) -> scorelet_graph::Field {
        scorelet_graph::Field {
            name: self.name.clone(),
            kind: self.categories.clone().map_or(FieldKind::Number, FieldKind::Category),
            expects_missing: self.learns_missing || self.imputation.is_some(),
        }
    }

    pub fn is_category(&self) -> bool {
        self.categories.is_some()
    }

    /// How many categories it stores, which is also the index of "other".
    pub fn category_count(&self) -> Option<usize> {
        self.categories.as_ref().map(|categories| categories.names.len())
    }
}
