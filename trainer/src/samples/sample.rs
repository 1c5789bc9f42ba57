//! Some of a training set's rows.

use super::{Field, TrainingSet};
use crate::numeric::running::last_values;
use crate::numeric::{Objective, Seed, Stream, Targets};
use rand::prelude::*;
use scorelet_data::Text;
use scorelet_runtime::{Block, Pipeline};

/// Some rows of a [`TrainingSet`], each at most once. A row's index in the sample is its *place*.
#[derive(Clone)]
pub(crate) struct Sample<'a> {
    pub set: &'a TrainingSet,
    pub rows: Vec<u32>,
    /// The weight of each row of the set, or `None` if every row counts once.
    weights: Option<&'a [f32]>,
    /// What each class's weights are multiplied by.
    class_factors: Option<&'a [f32]>,
}

impl<'a> Sample<'a> {
    pub fn new(set: &'a TrainingSet, rows: Vec<u32>) -> Self {
        Self { set, rows, weights: set.weights.as_deref(), class_factors: None }
    }

    pub fn all(set: &'a TrainingSet) -> Self {
        Self::new(set, (0..set.labels.len() as u32).collect())
    }

    /// Other rows of the same set, weighted in the same way.
    pub fn with_rows(&self, rows: Vec<u32>) -> Self {
        Self { rows, ..*self }
    }

    /// The same rows, with each class's weights multiplied by its factor.
    pub fn with_class_factors<'b>(&self, factors: &'b [f32]) -> Sample<'b>
    where
        'a: 'b,
    {
        Sample { class_factors: Some(factors), ..self.clone() }
    }

    /// The same rows under other weights, one for each row of the set. With none, every row counts once.
    pub fn with_weights(&self, weights: Option<&'a [f32]>) -> Self {
        Self { weights, class_factors: None, ..self.clone() }
    }

    /// The rows at these places.
    pub fn at(&self, places: &[u32]) -> Self {
        self.with_rows(places.iter().map(|&place| self.rows[place as usize]).collect())
    }

    /// At most `most` of the rows, picked at random but always the same.
    pub fn thinned(&self, most: usize) -> Self {
        if self.len() <= most {
            return self.clone();
        }
        let random = &mut Seed::FIXED.stream(Stream::Thinning);
        let mut rows: Vec<u32> = self.rows.sample(random, most).copied().collect();
        rows.sort_unstable();
        self.with_rows(rows)
    }

    /// The rows that oversampling did not make up. Whatever a file stores comes from these.
    pub fn real(&self) -> Self {
        let first_synthetic = self.set.first_synthetic.unwrap_or(u32::MAX);
        self.with_rows(self.rows.iter().copied().filter(|&row| row < first_synthetic).collect())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn fields(&self) -> &'a [Field] {
        &self.set.fields
    }

    pub fn objective(&self) -> Objective {
        self.set.objective()
    }

    /// How many rows each class has.
    pub fn class_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.set.classes.len()];
        self.rows.iter().for_each(|&row| counts[self.set.class(row)] += 1);
        counts
    }

    /// Each row's weight on the user's scale, unless every row counts once.
    pub fn raw_weights(&self) -> Option<Vec<f32>> {
        let weight = |&row: &u32| {
            let own = self.weights.map_or(1.0, |weights| weights[row as usize]);
            own * self.class_factors.map_or(1.0, |factors| factors[self.set.class(row)])
        };
        let is_weighted = self.weights.is_some() || self.class_factors.is_some();
        is_weighted.then(|| self.rows.iter().map(weight).collect())
    }

    /// Each row's customer, unless every row is a different one.
    pub fn groups(&self) -> Option<Vec<u32>> {
        let groups = self.set.groups.as_ref()?;
        Some(self.rows.iter().map(|&row| groups[row as usize]).collect())
    }

    pub fn labels(&self) -> Vec<u16> {
        self.rows.iter().map(|&row| self.set.labels[row as usize]).collect()
    }

    /// The rows' labels, weights and groups, by place.
    pub fn targets(&self) -> Targets {
        Targets::new(self.objective(), self.labels())
            .with_weights(self.raw_weights())
            .with_groups(self.groups())
    }

    /// The same rows, labels, weights and groups as a set of their own, with other fields.
    pub fn with_fields(&self, fields: Vec<Field>, values: Vec<f32>) -> TrainingSet {
        let first_synthetic = self.set.first_synthetic;
        TrainingSet {
            fields,
            values,
            text: None,
            classes: self.set.classes.clone(),
            labels: self.labels(),
            weights: self.raw_weights(),
            groups: self.groups(),
            // Rows ascend, so the synthetic ones still come last.
            first_synthetic: first_synthetic.map(|_| self.real().len() as u32),
        }
    }

    /// One field's value in each row.
    pub fn column(&self, field: usize) -> impl ExactSizeIterator<Item = f32> + Clone {
        self.rows.iter().map(move |&row| self.set.row(row)[field])
    }

    /// The same, with a missing value in place of each special code.
    pub fn amounts(&self, field: usize) -> impl ExactSizeIterator<Item = f32> + Clone {
        let own = &self.fields()[field];
        self.column(field).map(|value| own.without_code(value))
    }

    /// The rows' values, one row after another.
    pub fn values(&self) -> Vec<f32> {
        self.gather(&self.rows)
    }

    fn gather(&self, rows: &[u32]) -> Vec<f32> {
        let mut values = Vec::with_capacity(rows.len() * self.fields().len());
        rows.iter().for_each(|&row| values.extend_from_slice(self.set.row(row)));
        values
    }

    /// The rows' documents, if they have any.
    pub fn documents(&self) -> Vec<Text> {
        let Some(text) = &self.set.text else { return Vec::new() };
        self.rows.iter().map(|&row| text.documents[row as usize].clone()).collect()
    }

    /// The last `width` floats that the stages write for each row.
    pub fn last_floats(&self, pipeline: &Pipeline, width: usize) -> Vec<f32> {
        self.last_values(pipeline, width, |block| block.floats)
    }

    /// The last `width` bytes that the stages write for each row.
    pub fn last_bytes(&self, pipeline: &Pipeline, width: usize) -> Vec<u8> {
        self.last_values(pipeline, width, |block| block.bytes)
    }

    fn last_values<T: Copy + Default + Send>(
        &self,
        pipeline: &Pipeline,
        width: usize,
        pick: impl for<'b> Fn(&Block<'b>) -> &'b [T] + Sync,
    ) -> Vec<T> {
        last_values(
            pipeline,
            self.len(),
            |places| self.gather(&self.rows[places]).into(),
            width,
            pick,
        )
    }
}
