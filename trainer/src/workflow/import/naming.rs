//! Names the fields, the target and the classes: from the options, the model, or the table.

use super::ImportOptions;
use crate::error::{Error, Remedy, Result, Warning, counted, listed, quoted};
use crate::samples::table::{label_key, missing_labels};
use scorelet_data::{Frame, Reader, Selection, Source};
use scorelet_exchange::{Classifier, Input};
use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;

/// What the target is called if nothing names it.
const DEFAULT_TARGET: &str = "target";
/// A target column is read until it has this many more values than there are classes, since some
/// may turn out to be spellings of a missing value.
const SPARE_LABELS: usize = 17;
/// More than any field may have.
const MOST_CATEGORIES: usize = 1 << 16;

pub(super) struct Names {
    pub target: String,
    pub classes: Vec<String>,
}

/// The column of a table that the model predicts.
struct TargetColumn {
    name: String,
    /// Its labels, in scikit-learn's order.
    labels: Vec<String>,
}

impl Names {
    /// Finds the target and the classes, and renames the classifier's inputs where `data` knows better.
    pub fn settle(
        classifier: &mut Classifier,
        data: Option<&Source>,
        options: &ImportOptions,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let column = match data {
            Some(data) => match_table(classifier, data, options)?,
            None => None,
        };
        if data.is_some() && column.is_none() {
            let message = "the table does not show which column is the target, which eval needs";
            warnings.push(Warning::new(message).with_remedy(Remedy::NameImportedTarget));
        } else if data.is_none() && !classifier.is_named {
            let first = quoted(&classifier.inputs()[0].name);
            let message = format!("the file has no field names, so they start at {first}");
            warnings.push(Warning::new(message).with_remedy(Remedy::NameFieldsFromTable));
        }

        if let Some(data) = data {
            warnings.extend(settle_categories(classifier.inputs_mut(), data)?);
        }

        let target = column.as_ref().map(|column| &column.name).or(options.target.as_ref());
        let target = target.map_or(DEFAULT_TARGET, String::as_str).to_owned();
        let fields = || classifier.inputs().iter().map(|input| input.name.as_str());
        check_distinct(fields(), "field", str::to_owned)?;
        if options.target.is_some() && fields().any(|field| field == target) {
            return Err(Error::options(format!(
                "the target {} is one of its fields",
                quoted(&target)
            )));
        }

        let mut classes = stated_classes(classifier, options)?;
        if let Some(column) = column {
            classes = reconcile_classes(classes, column, options, warnings)?;
        }
        check_distinct(classes.iter().map(String::as_str), "class", label_key)?;
        Ok(Self { target, classes })
    }
}

/// Refuses a name that is blank, or that has the same `key` as an earlier one.
fn check_distinct<'a>(
    names: impl Iterator<Item = &'a str>,
    noun: &str,
    key: impl Fn(&str) -> String,
) -> Result<()> {
    let mut keys = HashSet::new();
    for name in names {
        let is_new = keys.insert(key(name));
        if name.trim().is_empty() || !is_new {
            return Err(Error::data(format!(
                "the {noun} name {} is blank or repeated",
                quoted(name)
            )));
        }
    }
    Ok(())
}

/// Gives each input its column's name, and returns the target's column if that can be told.
fn match_table(
    classifier: &mut Classifier,
    data: &Source,
    options: &ImportOptions,
) -> Result<Option<TargetColumn>> {
    let mut table = Reader::open(data)?;
    let names = table.header();
    let named_target = options.target.as_ref().map(|name| table.column(name)).transpose()?;
    let mut unclaimed: BTreeSet<usize> =
        (0..names.len()).filter(|&column| !names[column].is_empty()).collect();
    for name in options.target.iter().chain(&options.ignore) {
        unclaimed.remove(&table.column(name)?);
    }
    // A table may also have the very names that the tool made up.
    if classifier.is_named || names.contains(&classifier.inputs()[0].name) {
        match_by_name(classifier.inputs_mut(), &table, &mut unclaimed)?;
    } else {
        match_in_order(classifier.inputs_mut(), &table, &mut unclaimed)?;
    }

    let left_over = unclaimed.first().copied().filter(|_| unclaimed.len() == 1);
    let Some(column) = named_target.or(left_over) else { return Ok(None) };
    let name = names[column].clone();
    let class_count = classifier.class_count();
    let labels = sorted_labels(distinct_values(&mut table, column, class_count + SPARE_LABELS)?);
    // A column that is left over and has too many values may as well be an identifier.
    let is_target = named_target.is_some() || labels.len() <= class_count;
    Ok(is_target.then_some(TargetColumn { name, labels }))
}

/// Finds each input's column by its name, and takes that out of `unclaimed`.
fn match_by_name(
    inputs: &mut [Input],
    table: &Reader,
    unclaimed: &mut BTreeSet<usize>,
) -> Result<()> {
    let names = table.header();
    // LightGBM and skl2onnx put underscores for spaces and signs.
    let underscored = |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "_");
    for input in inputs {
        let column = table.column(&input.name).or_else(|error| {
            let is_alike =
                |column: &usize| underscored(&names[*column]) == underscored(&input.name);
            match unclaimed.iter().copied().filter(is_alike).collect::<Vec<_>>()[..] {
                [only] => Ok(only),
                _ => Err(error),
            }
        })?;
        input.name.clone_from(&names[column]);
        unclaimed.remove(&column);
    }
    Ok(())
}

/// Gives the inputs the names of all the `unclaimed` columns, from left to right.
fn match_in_order(
    inputs: &mut [Input],
    table: &Reader,
    unclaimed: &mut BTreeSet<usize>,
) -> Result<()> {
    if unclaimed.len() != inputs.len() {
        let message = format!(
            "it has {} without names, and {} has {} to name them",
            counted(inputs.len(), "field"),
            table.name(),
            counted(unclaimed.len(), "column")
        );
        return Err(Error::data(message).with_remedy(Remedy::SetUnmatchedColumnsAside));
    }
    for (input, &column) in inputs.iter_mut().zip(unclaimed.iter()) {
        input.name.clone_from(&table.header()[column]);
    }
    unclaimed.clear();
    Ok(())
}

/// Gives each input whose categories are in doubt the values of its column.
fn settle_categories(inputs: &mut [Input], data: &Source) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    for input in inputs.iter_mut().filter(|input| input.is_in_doubt()) {
        let mut table = Reader::open(data)?;
        let column = table.column(&input.name)?;
        let values = sorted_labels(distinct_values(&mut table, column, MOST_CATEGORIES)?);
        let found = listed(values.iter().map(String::as_str));
        if input.settle(values)? {
            warnings.push(Warning::new(format!(
                "took the categories of {} for {found}, sorted as pandas does; that is right only if \
                 training had just these, in this order",
                quoted(&input.name)
            )));
        }
    }
    Ok(warnings)
}

/// The first `most` different values of a column that are not empty.
fn distinct_values(table: &mut Reader, column: usize, most: usize) -> Result<Vec<String>> {
    let mut keys = HashSet::new();
    let mut values = Vec::new();
    table.for_each(&Selection::of(vec![column]), Frame::checked, |frame| {
        for value in (0..frame.rows()).map(|row| frame.columns[0].text(row)) {
            let is_new = !value.is_empty() && keys.insert(label_key(&value));
            if is_new {
                values.push(value.into_owned());
            }
            if values.len() == most {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(values)
}

/// Sorts a column's values as scikit-learn sorts labels.
fn sorted_labels(mut labels: Vec<String>) -> Vec<String> {
    let number = |label: &str| label.parse::<f64>().ok();
    let all: Vec<&str> = labels.iter().map(String::as_str).collect();
    let missing: Vec<String> = missing_labels(&all).into_iter().map(String::from).collect();
    labels.retain(|label| !missing.contains(label));
    if labels.iter().all(|label| number(label).is_some()) {
        labels.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
    } else {
        labels.sort();
    }
    labels
}

/// The classes that the options give, or else the model's own.
fn stated_classes(classifier: &Classifier, options: &ImportOptions) -> Result<Vec<String>> {
    let count = classifier.class_count();
    match options.classes.len() {
        0 => Ok(classifier.classes()),
        given if given == count => Ok(options.classes.clone()),
        given => {
            let message =
                format!("it has {count} classes, and was given {}", counted(given, "label"));
            Err(Error::options(message).with_remedy(Remedy::NameImportedClasses))
        }
    }
}

/// Checks the classes against the target column, whose labels replace classes that are only numbered.
fn reconcile_classes(
    classes: Vec<String>,
    column: TargetColumn,
    options: &ImportOptions,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<String>> {
    let known: HashSet<String> = classes.iter().map(|class| label_key(class)).collect();
    if column.labels.iter().all(|label| known.contains(&label_key(label))) {
        return Ok(classes);
    }
    let found = listed(column.labels.iter().map(String::as_str));
    let target = quoted(&column.name);
    let are_numbered = classes.iter().enumerate().all(|(index, class)| *class == index.to_string());
    if are_numbered && options.classes.is_empty() && column.labels.len() == classes.len() {
        let message =
            format!("took the classes for {found} of column {target}, sorted as scikit-learn does");
        warnings.push(Warning::new(message).with_remedy(Remedy::NameImportedClasses));
        return Ok(column.labels);
    }
    let own = listed(classes.iter().map(String::as_str));
    let message = format!("its classes are {own}, but column {target} holds {found}");
    if options.target.is_some() {
        return Err(Error::data(message).with_remedy(Remedy::NameImportedClasses));
    }
    warnings.push(Warning::new(message).with_remedy(Remedy::NameImportedClasses));
    Ok(classes)
}
