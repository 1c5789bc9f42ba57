//! The target column as classes.

use super::spellings::are_truth_values;
use super::{Words, is_missing, tidy};
use crate::error::{Error, Result, Warning, counted, listed, quoted};
use scorelet_runtime::parse_number;
use scorelet_runtime::spelling::{is_missing_anywhere, truth_value};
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

/// Those of a column's different labels that stand for no label. Two classes must be left.
///
/// Beside numbers or truth values, that is every spelling of a missing number. Beside other words,
/// `None` and `-` are classes, and so is `NA` among codes in capitals, such as `EU` and `APAC`.
pub(crate) fn missing_labels<'a>(labels: &[&'a str]) -> Vec<&'a str> {
    let (mut missing, classes): (Vec<&str>, Vec<&str>) =
        labels.iter().partition(|label| is_missing(label));
    let are_values = classes.len() > 1
        && (are_truth_values(&classes) || classes.iter().all(|class| parse_number(class).is_ok()));
    let are_codes = classes.iter().all(|class| !class.contains(char::is_lowercase));
    missing.retain(|&label| match label {
        _ if are_values || is_missing_anywhere(label) => true,
        "NA" => !are_codes,
        _ => label == "?" || label.eq_ignore_ascii_case("n.a."),
    });
    if labels.len() - missing.len() > 1 { missing } else { Vec::new() }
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
        let by_truth = || {
            let truth = truth_value(label.trim()).filter(|_| are_truth_values(&self.names))?;
            self.names
                .iter()
                .position(|name| truth_value(name) == Some(truth))
                .map(|own| own as u16)
        };
        self.by_key.get(&label_key(label)).copied().or_else(by_truth)
    }

    /// Advice for an error about a label that is none of them.
    pub fn help(&self) -> String {
        format!("its classes are {}", listed(self.names.iter().copied()))
    }
}

impl Labels {
    /// `is_class` marks labels that are classes even if they look like missing values. `place` names
    /// the column in messages.
    pub fn new(
        words: &Words,
        is_class: impl Fn(&str) -> bool,
        place: &str,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let all_rows = || 0..words.codes.len();
        let different = words.groups(all_rows(), label_key);
        let mut names: Vec<&str> = different.iter().map(|group| group.name).collect();
        let mut missing = missing_labels(&names);
        missing.retain(|label| !is_class(label));
        names.retain(|name| !missing.contains(name));
        // Two spellings of the same truth value are two classes only if there is no other.
        let says = |truth| names.iter().any(|name| truth_value(name) == Some(truth));
        let merges_truths =
            names.len() > 2 && are_truth_values(&names) && says(true) && says(false);
        let mut groups = words.groups(all_rows(), |label| match truth_value(label) {
            Some(truth) if merges_truths => truth.to_string(),
            _ => label_key(label),
        });
        groups.retain(|group| !missing.contains(&group.name));
        let number = |name: &str| parse_number(name).ok().filter(|number| !number.is_nan());
        if groups.iter().all(|group| number(group.name).is_some()) {
            groups.sort_by(|a, b| {
                number(a.name).partial_cmp(&number(b.name)).expect("neither is NaN")
            });
        }
        if names.contains(&"NA") && !is_class("NA") {
            let message = "the label \"NA\" was taken for a class; if it is a missing label, empty those cells";
            warnings.push(Warning::new(message));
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
            let spelled = if missing.is_empty() {
                String::new()
            } else {
                format!(", counting {}", listed(missing.into_iter()))
            };
            warnings.push(Warning::new(format!("left out {unlabelled} with no label{spelled}")));
        }
        Ok(Self {
            classes: groups.iter().map(|group| group.name.to_owned()).collect(),
            of_row: words.codes.iter().map(|&code| class_of_code[code as usize]).collect(),
        })
    }
}
