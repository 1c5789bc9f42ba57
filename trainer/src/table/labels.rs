//! The target column as classes.

use super::{Words, tidy};
use crate::error::{Error, Result, counted, listed, quoted};
use scorelet_runtime::parse_number;

const MAX_CLASSES: usize = 1_000;

/// The classes, and each row's.
pub(crate) struct Labels {
    pub classes: Vec<String>,
    /// `None` where the cell is a gap.
    pub of_row: Vec<Option<u16>>,
    pub warnings: Vec<String>,
}

/// What two spellings of one label share: `Yes` and `yes`, or `1` and `1.0`.
pub(crate) fn label_key(label: &str) -> String {
    match label.trim().parse::<f64>() {
        Ok(number) if number.abs() < 1e15 => (number + 0.0).to_string(),
        _ => tidy(label).to_lowercase(),
    }
}

pub(crate) fn is_gap(label: &str) -> bool {
    parse_number(label).is_ok_and(f32::is_nan)
}

impl Labels {
    /// `place` names the column in messages.
    pub fn new(words: &Words, place: &str) -> Result<Self> {
        let mut groups = words.groups(0..words.codes.len(), label_key);
        // Among numbers, `NA` and its kin are gaps. Among words they may be a class, such as `None`.
        let number = |name: &str| parse_number(name).ok();
        if groups.iter().all(|group| number(group.name).is_some())
            && groups.iter().filter(|group| !is_gap(group.name)).count() > 1
        {
            groups.retain(|group| !is_gap(group.name));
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
        let mut warnings = Vec::new();
        for (class, group) in groups.iter().enumerate() {
            group.codes.iter().for_each(|&code| class_of_code[code] = Some(class as u16));
            if group.codes.len() > 1 {
                let spellings = group.codes.iter().map(|&code| words.spellings[code].as_str());
                warnings.push(format!("the labels {} count as one class", listed(spellings)));
            }
        }
        if rows < words.codes.len() {
            warnings.push(format!(
                "left out {} with no label",
                counted(words.codes.len() - rows, "row")
            ));
        }
        Ok(Self {
            classes: groups.iter().map(|group| group.name.to_owned()).collect(),
            of_row: words.codes.iter().map(|&code| class_of_code[code as usize]).collect(),
            warnings,
        })
    }
}
