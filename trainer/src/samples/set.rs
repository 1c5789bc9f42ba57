//! All that training needs of a table or a set of documents.

use super::Field;
use super::corpus::Corpus;
use super::table::Table;
use crate::numeric::Objective;
use scorelet_data::Text;
use scorelet_graph::TermBag;
use std::sync::Arc;

/// Labelled rows, with their fields as the runtime takes them.
#[derive(Default)]
pub(crate) struct TrainingSet {
    pub fields: Vec<Field>,
    /// A float for each of `fields`, row by row.
    pub values: Vec<f32>,
    /// The rows' documents, if they have any.
    pub text: Option<TextField>,
    pub classes: Vec<String>,
    pub labels: Vec<u16>,
    /// The user's weights, or `None` if every row counts once.
    pub weights: Option<Vec<f32>>,
    /// Each row's customer, or `None` if every row is a different one.
    pub groups: Option<Vec<u32>>,
    /// The rows from this one on were made up by oversampling.
    pub first_synthetic: Option<u32>,
}

/// A field of documents.
pub(crate) struct TextField {
    pub name: String,
    /// One for each row.
    pub documents: Arc<[Text]>,
    /// The terms of the training rows' documents.
    pub corpus: Corpus,
    /// The model that training goes on from.
    pub earlier: Option<EarlierModel>,
}

/// What a model of documents has already learned.
#[derive(Clone)]
pub(crate) struct EarlierModel {
    pub bag: TermBag,
    /// The place of each of its classes among the training set's.
    pub classes: Vec<usize>,
}

impl TrainingSet {
    /// A table's labels, weights and groups, which are enough to split it by. A row with no label
    /// gets the first class, and must be in no sample.
    pub fn of_targets(table: &Table) -> Self {
        Self {
            classes: table.labels.classes.clone(),
            labels: table.labels.of_row.iter().map(|label| label.unwrap_or(0)).collect(),
            weights: table.weights.clone(),
            groups: table.groups.as_ref().map(|groups| groups.of_row.clone()),
            ..Self::default()
        }
    }

    /// Rows for a finished model's fields. Every row is of the first class.
    pub fn unlabelled(
        fields: &[scorelet_graph::Field],
        classes: &[String],
        values: Vec<f32>,
    ) -> Self {
        Self {
            fields: fields.iter().map(Field::of_stored).collect(),
            labels: vec![0; values.len() / fields.len()],
            classes: classes.into(),
            values,
            ..Self::default()
        }
    }

    /// Rows of `width` unnamed numbers, of two classes unless a label says otherwise.
    #[cfg(test)]
    pub fn of_numbers(values: Vec<f32>, width: usize, label: impl Fn(usize) -> u16) -> Self {
        let labels: Vec<u16> = (0..values.len() / width).map(label).collect();
        let classes = (0..=labels.iter().copied().fold(1, u16::max)).map(|class| class.to_string());
        let fields = vec![Field::default(); width];
        Self { fields, values, classes: classes.collect(), labels, ..Self::default() }
    }

    pub fn objective(&self) -> Objective {
        Objective::of_classes(self.classes.len())
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.fields.len()..][..self.fields.len()]
    }

    #[inline]
    pub fn class(&self, row: u32) -> usize {
        self.labels[row as usize].into()
    }

    /// A row's customer.
    #[inline]
    pub fn group(&self, row: u32) -> u32 {
        self.groups.as_ref().map_or(row, |groups| groups[row as usize])
    }
}
