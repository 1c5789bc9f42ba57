//! Holds an imported model against a table like the one that it learned from.

use crate::error::{Error, Remedy, Result, Warning, counted, quoted};
use crate::features::likely_codes::code_text;
use crate::samples::MIN_CUSTOMERS;
use crate::workflow::reading::until;
use scorelet_data::{Frame, Reader, Selection, Source};
use scorelet_exchange::{Classifier, Input};
use scorelet_graph::Field;

/// Among many fractions, a few always lie within rounding of a threshold. That is worth only a
/// warning, up to one row in this many.
const RARELY: usize = 1_000;
const LONG_NUMBERS: &str = "Scorelet's numbers keep about 7 digits; train with the column as a \
    category, or as float32, or with a constant taken off";

/// Refuses a model whose splits tell apart values of the table that are equal as `f32`.
pub(super) fn check_rounding(inputs: &[Input], table: &Source) -> Result<Option<Warning>> {
    if !inputs.iter().any(Input::has_double_thresholds) {
        return Ok(None);
    }
    let mut reader = Reader::open(table)?;
    let names: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
    let selection = Selection::of(reader.columns(&names)?);
    let mut rows = 0;
    let mut changed = 0;
    let mut has_whole_number = false;
    let mut first = None;
    reader.for_each(&selection, Frame::checked, |frame| {
        rows += frame.rows();
        for (input, column) in inputs.iter().zip(&frame.columns) {
            column.numbers(|row, number| {
                if let Some(value) = number.ok().filter(|&own| input.rounding_changes_a_split(own))
                {
                    changed += 1;
                    has_whole_number |= value.fract() == 0.0;
                    let what = "falls on the other side of a split once it is rounded to an f32";
                    first.get_or_insert_with(|| frame.locate(column.fault(row, what)));
                }
            });
        }
        until(rows >= super::PROFILED_ROWS)
    })?;
    let Some(first) = first else { return Ok(None) };
    let message = format!(
        "{}, and in all that holds for {} in {rows} rows",
        first.message,
        counted(changed, "cell")
    );
    if has_whole_number || RARELY * changed > rows {
        return Err(Error::data(message).help(LONG_NUMBERS));
    }
    Ok(Some(Warning::new(message)))
}

/// Without a table, only thresholds that lie too close together show the same.
pub(super) fn long_numbers(inputs: &[Input]) -> impl Iterator<Item = Warning> {
    inputs.iter().filter(|input| input.splits_long_numbers()).map(|input| {
        let name = quoted(&input.name);
        let message = format!(
            "the model splits {name} more finely than an f32 can, so scores may be far off"
        );
        Warning::new(message).with_remedy(Remedy::ImportWithTable)
    })
}

/// Warns of each field where the table seems to have names and the model codes, or the other way round.
pub(super) fn mostly_unknown_categories(fields: &[Field], rows: &[f32]) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let Some(categories) = field.categories() else { continue };
        let other = categories.names.len();
        let values = rows.iter().skip(index).step_by(fields.len());
        let unknown = values.filter(|&&value| value == other as f32).count();
        if other > 0 && 2 * unknown > rows.len() / fields.len() {
            let name = quoted(&field.name);
            warnings.push(Warning::new(format!(
                "most values of {name} are not among the model's categories"
            )));
        }
    }
    warnings
}

/// A tool may give every split a side for missing values, though it never saw one. They get a note,
/// as they do after training, unless the table has enough of them.
pub(super) fn expect_only_common_gaps(fields: &mut [Field], rows: &[f32]) {
    let width = fields.len();
    for (index, field) in fields.iter_mut().enumerate() {
        let is_missing = |value: &&f32| {
            value.is_nan() || field.special_codes.iter().any(|code| code.value == **value)
        };
        let gaps = rows.iter().skip(index).step_by(width).filter(is_missing).count();
        if gaps < MIN_CUSTOMERS {
            field.expects_missing = false;
            field.special_codes.iter_mut().for_each(|code| code.is_expected = 0);
        }
    }
}

/// The warning for cut-offs on a model that has seen no table.
pub(super) fn no_ranges() -> Warning {
    let message = "the model knows no field's range, so even an impossible number may be approved";
    Warning::new(message).with_remedy(Remedy::ImportWithTable)
}

/// From version 2.0, XGBoost does not save the number that it was told is a missing value. A likely
/// code in the finished `fields` may be that number.
pub(super) fn unsaved_missing_value(classifier: &Classifier, fields: &[Field]) -> Option<Warning> {
    let codes = || fields.iter().flat_map(|field| &field.special_codes).map(|code| code.value);
    let commonest = codes().max_by_key(|&code| codes().filter(|&other| other == code).count())?;
    (classifier.library == "xgboost" && classifier.missing.is_none()).then(|| {
        let message = format!(
            "the table has {}, which the model will take for an amount",
            code_text(commonest)
        );
        Warning::new(message).with_remedy(Remedy::NameImportedMissing)
    })
}
