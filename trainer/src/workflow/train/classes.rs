//! The target's classes: how many training rows each has, and which is positive and which is bad.

use super::Options;
use super::preparation::TextInput;
use crate::error::{Error, Result, listed, quoted};
use crate::samples::table::{Table, label_key};

/// Pairs of labels of which the second is always the positive one.
const YES_AND_NO: [[&str; 2]; 3] = [["0", "1"], ["false", "true"], ["no", "yes"]];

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
    let keys: Vec<String> = classes.iter().map(|label| label_key(label)).collect();
    YES_AND_NO.into_iter().find_map(|[no, yes]| match &keys[..] {
        [first, second] if first == no && second == yes => Some(1),
        [first, second] if first == yes && second == no => Some(0),
        _ => None,
    })
}

/// The one of two classes that has this label.
fn one_of_two(classes: &[String], label: &str, role: &str) -> Result<u32> {
    if classes.len() != 2 {
        return Err(Error::options(format!(
            "only one of two classes can be {role}, and the target has {}",
            classes.len()
        )));
    }
    (0..2).find(|&class| label_key(&classes[class as usize]) == label_key(label)).ok_or_else(|| {
        let error = Error::options(format!("the target has no label {}", quoted(label)));
        error.help(format!("its classes are {}", listed(classes.iter().map(String::as_str))))
    })
}
