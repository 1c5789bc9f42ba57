//! One input of a model, with what learners must know of it.

use scorelet_graph::{Categories, FieldKind, SpecialCode};

/// A number or a category.
#[derive(Clone, Default)]
pub(crate) struct Field {
    pub name: String,
    /// Whether the model learns what a missing value means. If not, it is scored as the typical value.
    pub learns_missing: bool,
    /// `None` for a number.
    pub categories: Option<Categories>,
    /// Whether `true`, `yes` and `1` are one value, and so are their opposites.
    pub has_truth_values: bool,
    /// Whether its numbers were plain and mostly above 1, so that `45%` could mean 45 or 0.45.
    pub refuses_percentages: bool,
    /// Whether it says that another field has a special code, and so has no values between 0 and 1.
    pub is_indicator: bool,
    /// The numbers that stand outside its order, and that are learned from one by one.
    pub special_codes: Vec<SpecialCode>,
    /// Numbers that look like such codes. They are learned from as amounts, but widen no range.
    pub likely_codes: Vec<f32>,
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

/// Whether these numbers can stand for truth values: each is 0, 1 or missing.
pub(crate) fn are_zero_or_one(mut values: impl Iterator<Item = f32>) -> bool {
    values.all(|value| value == 0.0 || value == 1.0 || value.is_nan())
}

impl Field {
    /// The field of a finished model. It is not a text.
    pub fn of_stored(stored: &scorelet_graph::Field) -> Self {
        Self {
            name: stored.name.clone(),
            learns_missing: stored.expects_missing,
            categories: stored.categories().cloned(),
            has_truth_values: stored.has_truth_values,
            refuses_percentages: stored.refuses_percentages,
            special_codes: stored.special_codes.clone(),
            ..Self::default()
        }
    }

    /// What a model keeps of it.
    pub fn to_stored(&self) -> scorelet_graph::Field {
        let likely = self.likely_codes.iter().map(|&value| SpecialCode { value, is_expected: 1 });
        scorelet_graph::Field {
            has_truth_values: self.has_truth_values,
            refuses_percentages: self.refuses_percentages,
            special_codes: self.special_codes.iter().copied().chain(likely).collect(),
            name: self.name.clone(),
            kind: self.categories.clone().map_or(FieldKind::Number, FieldKind::Category),
            expects_missing: self.learns_missing || self.imputation.is_some(),
        }
    }

    /// The value if it is an amount or a category, and NaN if it is a special code.
    #[inline]
    pub fn without_code(&self, value: f32) -> f32 {
        if self.special_codes.iter().any(|code| code.value == value) { f32::NAN } else { value }
    }

    pub fn is_category(&self) -> bool {
        self.categories.is_some()
    }

    /// How many categories it stores, which is also the index of "other".
    pub fn category_count(&self) -> Option<usize> {
        self.categories.as_ref().map(|categories| categories.names.len())
    }
}
