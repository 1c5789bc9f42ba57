//! The categories of a LightGBM model's fields: their codes, and the names that pandas had for them.

use crate::error::{Error, ErrorKind, Result, damaged};
use crate::import::doubt::Doubt;
use crate::import::input::Input;
use crate::import::input::json_name;
use serde_json::Value;

/// The rest of the line that starts with `start`, in what follows the trees.
fn ending_line<'a>(ending: &'a str, start: &str) -> Option<&'a str> {
    ending.lines().find_map(|line| line.trim_ascii().strip_prefix(start))
}

/// Gives the category fields the codes that no split mentions.
pub(super) fn add_category_codes(feature_infos: &[String], ending: &str, inputs: &mut [Input]) {
    // A number's entry is [low:high], a category's is its codes, and an unused field's is "none".
    for (info, input) in feature_infos.iter().zip(inputs.iter_mut()) {
        if !info.starts_with('[') && info != "none" {
            input.add_codes(info.split(':').filter_map(|code| code.parse().ok()));
        }
    }
    let declared = ending_line(ending, "[categorical_feature:").unwrap_or("");
    for field in declared.split([',', ' ', ']']).filter_map(|field| field.parse::<usize>().ok()) {
        if feature_infos.get(field).is_some_and(|info| info == "none") {
            inputs[field].add_codes([]);
        }
    }
}

/// The share of a list's positions that a number field spans, if it could hold those positions. That
/// is how LightGBM takes an ordered pandas category.
fn span_of_positions(feature_info: &str, list: &[Value]) -> Option<f64> {
    let (low, high) = feature_info.strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
    let (low, high): (usize, usize) = (low.parse().ok()?, high.parse().ok()?);
    (low < high && high < list.len()).then(|| (high + 1 - low) as f64 / list.len() as f64)
}

/// A number field that fits a list of numbers at least as well as the field with `code_count` codes.
/// A list of words needs no such care, since words in a number field are an error.
fn rival_field(feature_infos: &[String], list: &[Value], code_count: usize) -> Option<usize> {
    let own_span = code_count as f64 / list.len() as f64;
    let fits_as_well = |info: &String| span_of_positions(info, list) >= Some(own_span);
    feature_infos.iter().position(fits_as_well).filter(|_| list.iter().all(Value::is_number))
}

/// Gives categories the names that pandas had for them. The file lists those field by field, without
/// saying which fields.
pub(super) fn name_pandas_categories(
    feature_infos: &[String],
    ending: &str,
    inputs: &mut [Input],
) -> Result<()> {
    let json = ending_line(ending, "pandas_categorical:").unwrap_or("null");
    let lists: Option<Vec<Vec<Value>>> = serde_json::from_str(json)
        .map_err(|fault| damaged(format!("pandas_categorical: {fault}")))?;
    let Some(lists) = lists.filter(|lists| !lists.is_empty()) else { return Ok(()) };
    let codes_of = |input: &Input| Some(input.categories.as_ref()?.keys().copied().collect());
    let fields: Vec<(usize, Vec<u32>)> = inputs
        .iter()
        .enumerate()
        .filter_map(|(field, own)| Some((field, codes_of(own)?)))
        .collect();
    let covers_codes = |((_, codes), list): (&(usize, Vec<u32>), &Vec<Value>)| {
        codes.iter().all(|&code| (code as usize) < list.len())
    };
    if fields.len() != lists.len() || !fields.iter().zip(&lists).all(covers_codes) {
        let message = "the file does not say which fields its pandas categories belong to";
        return Err(Error::new(ErrorKind::Unsupported, message).help(
            "train with every category column, and no other, as an unordered pandas category",
        ));
    }
    // If every category is its own position, it does not matter whose list is whose.
    let are_positions =
        |list: &Vec<Value>| list.iter().zip(0u32..).all(|(own, place)| *own == place);
    let is_harmless = lists.iter().all(are_positions);
    for ((field, codes), list) in fields.into_iter().zip(&lists) {
        let rival = rival_field(feature_infos, list, codes.len());
        if let Some(rival) = rival.filter(|_| !is_harmless && !codes.is_empty()) {
            let other_field = inputs[rival].name.clone();
            inputs[field].doubt = Some(Doubt::MayBeAnothers { codes, other_field });
        }
        inputs[field].categories = Some((0..).zip(list.iter().map(json_name)).collect());
    }
    Ok(())
}
