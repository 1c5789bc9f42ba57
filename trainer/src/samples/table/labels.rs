//! The target column as classes.

use super::{Words, is_missing, tidy};
use crate::error::{Error, Result, Warning, counted, listed, quoted};
use scorelet_runtime::parse_number;
use std::collections::HashMap;

const MAX_CLASSES: usize = 1_000;

/// The classes, and each row's.
#[derive(Default)]
pub(crate) struct Labels {
    pub classes: Vec<String>,
    /// `None` where the label is missing.
    pub of_row: Vec<Option<u16>>,
}

/// What two spellings of one label share: `Yes` and `yes`, or `1` and `1.0`.
pub(crate) fn label_key(label: &str) -> String {
    match label.trim().parse::<f64>() {
        Ok(number) if number.abs() < 1e15 => (number + 0.0).to_string(),
        _ => tidy(label).to_lowercase(),
    }
}

/// A model's classes, by any spelling of their labels.
pub(crate) struct KnownClasses<'a> {
    names: Vec<&'a str>,
    by_key: HashMap<String, u16>,
}

impl<'a> KnownClasses<'a> {
    pub fn new(names: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<&str> = names.collect();
        Self { by_key: names.iter().map(|name| label_key(name)).zip(0..).collect(), names }
    }

    /// The label's class, if it is one of them.
    pub fn find(&self, label: &str) -> Option<u16> {
        self.by_key.get(&label_key(label)).copied()
    }

    /// Advice for an error about a label that is none of them.
    pub fn help(&self) -> String {
        format!("its classes are {}", listed(self.names.iter().copied()))
    }
}

impl Labels {
    /// `place` names the column in messages.
    pub fn new(words: &Words, place: &str, warnings: &mut Vec<Warning>) -> Result<Self> {
        let mut groups = words.groups(0..words.codes.len(), label_key);
        // Among numbers, `NA` and its kin are missing. Among words they may be a class, such as `None`.
        let number = |name: &str| parse_number(name).ok();
        if groups.iter().all(|group| number(group.name).is_some())
            && groups.iter().filter(|group| !is_missing(group.name)).count() > 1
        {
            groups.retain(|group| !is_missing(group.name));
            groups.sort_by(|a, b| {
                number(a.name).partial_cmp(&number(b.name)).unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        let rows: usize = groups.iter().map(|group| group.rows).sum();
        if groups.len() < 2 {
            let found = groups
                .first()
                .map_or("is empty".into(), |only| format!("holds only {}", quoted(only.name)));
            return Err(Error::data(format!("{place} {found}"))
                .help("the target needs at least two classes"));
        }
        if groups.len() > MAX_CLASSES || (groups.len() > 20 && 2 * groups.len() > rows) {
            let help = format!(
                "Scorelet predicts classes, up to {MAX_CLASSES}, each with several rows; put amounts into bands first"
            );
            return Err(Error::data(format!(
                "{place} has {} different values in {rows} rows",
                groups.len()
            ))
            .help(help));
        }
        let mut class_of_code = vec![None; words.spellings.len()];
        for (class, group) in groups.iter().enumerate() {
            group.codes.iter().for_each(|&code| class_of_code[code] = Some(class as u16));
            if group.codes.len() > 1 {
                let spellings = group.codes.iter().map(|&code| words.spellings[code].as_str());
                let message = format!("the labels {} count as one class", listed(spellings));
                warnings.push(Warning::new(message));
            }
        }
        if rows < words.codes.len() {
            let unlabelled = counted(words.codes.len() - rows, "row");
            warnings.push(Warning::new(format!("left out {unlabelled} with no label")));
        }
        Ok(Self {
            classes: groups.iter().map(|group| group.name.to_owned()).collect(),
            of_row: words.codes.iter().map(|&code| class_of_code[code as usize]).collect(),
        })
    }
}
