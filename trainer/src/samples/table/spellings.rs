//! Gives each value of a category column one spelling, so that a file as people save it reads as a
//! clean one does.

use super::Words;
use scorelet_runtime::spelling::{
    TRUTH_VALUES, is_missing_among_numbers, is_missing_anywhere, shortest_numeral, truth_value,
};

/// Whether all of these say true or false. A single letter does so only beside its opposite, since
/// `N`, `F` and `T` may as well be three grades.
pub(super) fn are_truth_values(spellings: &[&str]) -> bool {
    let has = |word: &str| spellings.iter().any(|spelling| spelling.eq_ignore_ascii_case(word));
    let is_letter = |word: &str| word.len() == 1 && shortest_numeral(word).is_none();
    let is_paired = |&[no, yes]: &[&str; 2]| !is_letter(no) || has(no) == has(yes);
    spellings.iter().all(|spelling| truth_value(spelling).is_some())
        && TRUTH_VALUES.iter().all(is_paired)
}

/// `1` for `1.0`, as a data frame writes whole numbers beside missing ones. Zeros in front and other
/// decimals stay, since they may tell codes apart.
fn without_zero_decimals(spelling: &str) -> &str {
    match spelling.split_once('.') {
        Some((whole, _)) if shortest_numeral(spelling).is_some_and(|own| !own.contains('.')) => {
            whole
        }
        _ => spelling,
    }
}

/// The same cells, with each missing value empty, and with one spelling for each number and truth value.
pub(super) fn unified(words: &Words) -> Words {
    let spellings = words.spellings.iter().map(String::as_str);
    let values: Vec<&str> = spellings.filter(|own| !is_missing_among_numbers(own)).collect();
    let are_truths = are_truth_values(&values);
    let are_like_numbers = !values.is_empty()
        && (are_truths || values.iter().all(|value| shortest_numeral(value).is_some()));
    let is_missing = if are_like_numbers { is_missing_among_numbers } else { is_missing_anywhere };
    let key = |spelling: &str| match truth_value(spelling) {
        _ if is_missing(spelling) => String::new(),
        Some(truth) if are_truths => truth.to_string(),
        _ => without_zero_decimals(spelling).into(),
    };

    let mut unified = vec![""; words.spellings.len()];
    for value in words.groups(0..words.codes.len(), key) {
        let spellings = value.codes.iter().map(|&code| words.spellings[code].as_str());
        let name = match spellings.min_by_key(|spelling| spelling.len()) {
            _ if is_missing(value.name) => "",
            Some(shortest) if !are_truths => shortest,
            _ => value.name,
        };
        value.codes.iter().for_each(|&code| unified[code] = name);
    }
    words.respelled(&unified)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cells: &str) -> String {
        let mut words = Words::new();
        cells.split('|').for_each(|cell| words.add(cell));
        let words = unified(&words);
        let cells = words.codes.iter().map(|&code| words.spellings[code as usize].as_str());
        cells.collect::<Vec<_>>().join("|")
    }

    #[test]
    fn spellings_merge_only_where_they_surely_mean_the_same() {
        assert_eq!(read("1.0|1.0|1|2.00|3+|N/A|null|NA"), "1|1|1|2.00|3+|||NA");
        assert_eq!(read("True|True|1|yes|no|0.0|no|NA|?"), "True|True|True|True|no|no|no||");
        assert_eq!(read("007|7|1.10|1.1|NA"), "007|7|1.10|1.1|");
        for unchanged in ["N|F|T", "yes|1|2|no", "EU|NA|None|-"] {
            assert_eq!(read(unchanged), unchanged);
        }
    }
}
