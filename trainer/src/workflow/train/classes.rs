//! The target's classes: how many training rows each has, and which is positive and which is bad.

use super::Options;
use super::preparation::TextInput;
use crate::error::{Error, Result, quoted};
use crate::samples::table::{KnownClasses, Table};

/// Each class's training rows, with those that an earlier model learned from. Two or more must have some.
pub(super) fn training_counts(
    table: &Table,
    text: Option<&TextInput>,
    training: &[u32],
) -> Result<Vec<usize>> {
    let mut counts = vec![0; table.labels.classes.len()];
    for class in training.iter().filter_map(|&row| table.labels.of_row[row as usize]) {
        counts[usize::from(class)] += 1;
    }
    if let Some(earlier) = text.and_then(|text| text.earlier.as_ref()) {
        for (&class, &documents) in earlier.classes.iter().zip(&earlier.bag.memory.documents) {
            counts[class] += documents as usize;
        }
    }
    if counts.iter().filter(|&&rows| rows > 0).count() < 2 {
        let message = format!(
            "the rows of {} that are left to train on have fewer than two classes",
            table.name
        );
        return Err(Error::data(message));
    }
    Ok(counts)
}

/// The parts that two classes play. With more classes there are none.
#[derive(Clone, Copy)]
pub(super) struct Roles {
    pub positive: Option<u32>,
    pub bad: Option<u32>,
}

impl Roles {
    /// The positive class is the one named, or else the bad one, or else 1, true or yes, or else the rarer.
    pub fn new(classes: &[String], counts: &[usize], options: &Options) -> Result<Self> {
        let bad = options
            .scorecard
            .as_ref()
            .map(|scorecard| one_of_two(classes, &scorecard.bad, "bad"))
            .transpose()?;
        let named = options
            .positive
            .as_ref()
            .map(|label| one_of_two(classes, label, "positive"))
            .transpose()?;
        let rarer = match counts {
            [first, second] => Some(u32::from(second <= first)),
            _ => None,
        };
        Ok(Self { positive: named.or(bad).or(affirmative(classes)).or(rarer), bad })
    }
}

/// Which of two classes says yes, if the other says no.
fn affirmative(classes: &[String]) -> Option<u32> {
    let known = KnownClasses::new(classes.iter().map(String::as_str));
    let [no, yes] = ["no", "yes"].map(|label| known.find(label));
    no.and(yes).filter(|_| classes.len() == 2).map(u32::from)
}

/// The one of two classes that has this label.
pub(in crate::workflow) fn one_of_two(classes: &[String], label: &str, role: &str) -> Result<u32> {
    if classes.len() != 2 {
        return Err(Error::options(format!(
            "only one of two classes can be {role}, and the target has {}",
            classes.len()
        )));
    }
    let known = KnownClasses::new(classes.iter().map(String::as_str));
    known.find(label).map(u32::from).ok_or_else(|| {
        Error::options(format!("the target has no label {}", quoted(label))).help(known.help())
    })
}
