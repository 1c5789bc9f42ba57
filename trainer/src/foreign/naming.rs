//! Names the fields, the target and the classes: from the options, the model, or the table.

use super::classifier::Classifier;
use super::import::ImportOptions;
use crate::error::{Error, Result, counted, listed, quoted};
use crate::samples::table::{is_missing, label_key};
use scorelet_data::{Frame, Reader, Selection, Source};
use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

/// What the target is called if nothing names it.
const TARGET: &str = "target";

pub(super) struct Names {
    pub target: String,
    pub classes: Vec<String>,
}

fn strs(names: &[String]) -> impl ExactSizeIterator<Item = &str> {
    names.iter().map(String::as_str)
}

impl Names {
    /// Renames the classifier's inputs where `data` knows better.
    pub fn settle(
        classifier: &mut Classifier,
        data: Option<&Source>,
        options: &ImportOptions,
    ) -> Result<Self> {
        let count = classifier.class_count();
        let (mut target, mut labels) = (options.target.clone(), Vec::new());
        if let Some(data) = data {
            let mut reader = Reader::open(data)?;
            if let Some(column) = name_fields(classifier, &reader, options)? {
                labels = distinct_labels(&mut reader, column, count)?;
                let name = &reader.header()[column];
                // A column left over may as well be an identifier.
                if target.is_some() || labels.len() <= count {
                    target = Some(name.clone());
                } else {
                    labels.clear();
                }
            }
            if target.is_none() {
                let warning = "the table does not show which column is the target, which eval needs; --target COL names it";
                classifier.warnings.push(warning.into());
            }
        } else if !classifier.is_named {
            let first = quoted(&classifier.inputs[0].name);
            classifier.warnings.push(format!(
                "the file has no field names, so they start at {first}; --data takes them from a table"
            ));
        }
        let target = target.unwrap_or(TARGET.into());
        let fields: Vec<String> =
            classifier.inputs.iter().map(|input| input.name.clone()).collect();
        check_distinct(&fields, "field", str::to_owned)?;
        if options.target.is_some() && fields.contains(&target) {
            return Err(Error::data(format!(
                "the target {} is one of its fields",
                quoted(&target)
            )));
        }
        let classes = classes(classifier, labels, &target, options)?;
        check_distinct(&classes, "class", label_key)?;
        Ok(Self { target, classes })
    }
}

fn check_distinct(names: &[String], noun: &str, key: impl Fn(&str) -> String) -> Result<()> {
    let mut seen = HashSet::new();
    match strs(names).find(|name| name.trim().is_empty() || !seen.insert(key(name))) {
        Some(name) => {
            Err(Error::data(format!("the {noun} name {} is blank or repeated", quoted(name))))
        }
        None => Ok(()),
    }
}

/// Gives each input its column's name, and returns the target's column if it can be told.
fn name_fields(
    classifier: &mut Classifier,
    reader: &Reader,
    options: &ImportOptions,
) -> Result<Option<usize>> {
    let header = reader.header();
    let target = options.target.as_ref().map(|name| reader.column(name)).transpose()?;
    let ignored: Vec<usize> = reader.columns(&options.ignore)?;
    let mut free: BTreeSet<usize> = (0..header.len())
        .filter(|column| Some(*column) != target && !ignored.contains(column))
        .filter(|&column| !header[column].is_empty())
        .collect();
    let inputs = &mut classifier.inputs;
    // A table may also have the very names that the tool made up.
    if classifier.is_named || header.contains(&inputs[0].name) {
        // LightGBM and skl2onnx put underscores for spaces and signs.
        let plain = |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "_");
        for input in inputs {
            let column = reader.column(&input.name).or_else(|error| {
                let mut alike = free.iter().filter(|&&at| plain(&header[at]) == plain(&input.name));
                alike.next().filter(|_| alike.next().is_none()).copied().ok_or(error)
            })?;
            input.name = header[column].clone();
            free.remove(&column);
        }
        return Ok(target.or(free.first().copied().filter(|_| free.len() == 1)));
    }
    if free.len() != inputs.len() {
        return Err(Error::data(format!(
            "it has {} without names, and {} has {} to name them",
            counted(inputs.len(), "field"),
            reader.name(),
            counted(free.len(), "column")
        ))
        .help("they are matched in order; set the other columns aside with --target COL and --ignore COL"));
    }
    inputs.iter_mut().zip(free).for_each(|(input, column)| input.name = header[column].clone());
    Ok(target)
}

/// A column's labels in scikit-learn's order, or more than `most` of them if it has more.
fn distinct_labels(reader: &mut Reader, column: usize, most: usize) -> Result<Vec<String>> {
    let mut keys = HashSet::new();
    let mut labels = Vec::new();
    let number = |label: &str| label.parse::<f64>().ok();
    reader.for_each(&Selection::of(vec![column]), Frame::checked, |frame| {
        for label in (0..frame.rows()).map(|row| frame.columns[0].text(row)) {
            if !label.is_empty() && keys.insert(label_key(&label)) {
                labels.push(label.into_owned());
            }
            if labels.len() > most + 16 {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    // Among numbers, `NA` and its kin are missing. Among words they may be a class.
    if labels.iter().all(|label| is_missing(label) || number(label).is_some()) {
        labels.retain(|label| !is_missing(label));
        labels.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
    } else {
        labels.sort();
    }
    Ok(labels)
}

/// `labels` are those of the table's target column, if there is one.
fn classes(
    classifier: &mut Classifier,
    labels: Vec<String>,
    target: &str,
    options: &ImportOptions,
) -> Result<Vec<String>> {
    let count = classifier.class_count();
    let numbers: Vec<String> = (0..count).map(|class| class.to_string()).collect();
    let classes = match &options.classes[..] {
        [] => classifier.classes.take().unwrap_or(numbers.clone()),
        given if given.len() == count => given.to_vec(),
        given => {
            let given = counted(given.len(), "label");
            return Err(Error::data(format!(
                "it has {count} classes, and --classes gives {given}"
            )));
        }
    };
    let known: HashSet<String> = strs(&classes).map(label_key).collect();
    if labels.iter().all(|label| known.contains(&label_key(label))) {
        return Ok(classes);
    }
    let (own, found, target) = (listed(strs(&classes)), listed(strs(&labels)), quoted(target));
    let help = "--classes A,B names the model's classes in order";
    if classes == numbers && options.classes.is_empty() && labels.len() == count {
        classifier.warnings.push(format!(
            "took the classes for {found} of column {target}, sorted as scikit-learn does; {help}"
        ));
        return Ok(labels);
    }
    let message = format!("its classes are {own}, but column {target} holds {found}");
    if options.target.is_some() {
        return Err(Error::data(message).help(help));
    }
    classifier.warnings.push(format!("{message}; {help}"));
    Ok(classes)
}
