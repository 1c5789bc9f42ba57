//! A foreign model once it is read, whichever tool wrote it.

use super::ensemble::Ensemble;
use super::network::Network;
use crate::error::{Error, Result, quoted};
use crate::schema::{Categories, Field};
use std::collections::{BTreeMap, HashMap};

/// As many as a table can have columns.
const MAX_FIELDS: usize = 16_384;
/// As many as training takes.
const MAX_CLASSES: usize = 1_000;
/// A table of bins has an entry for each, and one for "other".
const MAX_CATEGORIES: usize = u16::MAX as usize - 1;

pub(super) struct Classifier {
    /// What the model file calls its learner.
    pub library: &'static str,
    pub inputs: Vec<Input>,
    /// Whether the inputs' names are columns' names, and not ones that the tool made up.
    pub is_named: bool,
    /// The labels, if the file has any.
    pub classes: Option<Vec<String>>,
    pub body: Body,
    pub link: Link,
    pub warnings: Vec<String>,
}

pub(super) enum Body {
    Trees(Ensemble),
    Network(Network),
}

/// How the body's outputs become probabilities. A single output is that of the second class.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// They are logits.
    Softmax,
    /// Each one's sigmoid is divided by the sum of them all.
    OneVersusRest,
    /// They are the probabilities.
    Shares,
}

#[derive(Clone, Default)]
pub(super) struct Input {
    pub name: String,
    pub expects_gaps: bool,
    /// Each category's name, by the code that the model knows it by.
    pub categories: Option<BTreeMap<u32, String>>,
}

/// The index that each of a field's category codes has in the model file.
pub(super) type Indices = HashMap<u32, u32>;

/// The error for something valid that Scorelet cannot represent.
pub(super) fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::data(format!("Scorelet does not support {what}"))
}

/// The error for a file that breaks its own format.
pub(super) fn damaged(how: impl std::fmt::Display) -> Error {
    Error::data(format!("the model is damaged: {how}"))
}

/// `count`, if a model may have that many `things`.
pub(super) fn within(count: usize, most: usize, things: &str) -> Result<usize> {
    if (1..=most).contains(&count) {
        Ok(count)
    } else {
        Err(Error::data(format!("the model has {count} {things}, and must have 1 to {most}")))
    }
}

pub(super) fn field_count(count: usize) -> Result<usize> {
    within(count, MAX_FIELDS, "fields")
}

pub(super) fn class_count(count: usize) -> Result<usize> {
    within(count, MAX_CLASSES, "classes")
}

impl Classifier {
    pub fn class_count(&self) -> usize {
        match &self.body {
            Body::Trees(ensemble) => ensemble.bias.len().max(2),
            Body::Network(network) => network.outputs().max(2),
        }
    }
}

impl Input {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Makes this a field of categories that have no names but their codes.
    pub fn add_codes(&mut self, codes: impl IntoIterator<Item = u32>) {
        let categories = self.categories.get_or_insert_default();
        for code in codes {
            categories.entry(code).or_insert_with(|| code.to_string());
        }
    }

    pub fn field(&self) -> Result<(Field, Indices)> {
        let mut field =
            Field { name: self.name.clone(), expects_gaps: self.expects_gaps, ..Field::default() };
        let Some(categories) = &self.categories else { return Ok((field, Indices::new())) };
        let place = format!("field {}", quoted(&self.name));
        within(categories.len().max(1), MAX_CATEGORIES, &format!("categories in {place}"))?;
        let mut sorted: Vec<(&str, u32)> =
            categories.iter().map(|(&code, name)| (name.trim_ascii(), code)).collect();
        sorted.sort_by_cached_key(|(name, _)| name.to_ascii_lowercase());
        if sorted.first().is_some_and(|(name, _)| name.is_empty()) {
            return Err(unsupported(format!("the blank category of {place}"))
                .help("Scorelet reads an empty cell as a gap; train with a name or a gap there"));
        }
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0].0.eq_ignore_ascii_case(pair[1].0))
        {
            let [first, second] = [0, 1].map(|side| quoted(&categories[&pair[side].1]));
            return Err(unsupported(format!("the categories {first} and {second} of {place}"))
                .help("Scorelet ignores letter case and spaces; merge or rename them, and train again"));
        }
        let mut aliases = BTreeMap::new();
        for (&(name, _), index) in sorted.iter().zip(0..) {
            for spelling in [name.to_lowercase(), name.to_uppercase()] {
                aliases.insert(spelling.to_ascii_lowercase(), index);
            }
        }
        sorted.iter().for_each(|(name, _)| _ = aliases.remove(&name.to_ascii_lowercase()));
        field.categories = Some(Categories {
            names: sorted.iter().map(|&(name, _)| name.to_owned()).collect(),
            aliases: aliases.into_iter().collect(),
        });
        Ok((field, sorted.iter().map(|&(_, code)| code).zip(0..).collect()))
    }
}
