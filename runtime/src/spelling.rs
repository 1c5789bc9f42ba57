//! The ways to spell one value: a missing value, true and false, a numeral, and a category.
//!
//! Training, `predict` and a device all match text with these rules. The format fixes them.

use crate::NotANumber;
use crate::text::letters::lower_case;

/// How a missing value is written in any field, in any letter case.
pub const MISSING_ANYWHERE: [&str; 5] = ["n/a", "#n/a", "<na>", "nan", "null"];
/// These are missing values among numbers. Among words they may be values, as the region `NA` is.
pub const MISSING_AMONG_NUMBERS: [&str; 6] = ["na", "n.a.", "none", "?", "-", "."];
/// The spellings of false and of true, in pairs.
pub const TRUTH_VALUES: [[&str; 2]; 5] =
    [["0", "1"], ["false", "true"], ["no", "yes"], ["f", "t"], ["n", "y"]];

fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether trimmed text is a missing value in any field.
pub fn is_missing_anywhere(text: &str) -> bool {
    text.is_empty() || is_among(text, &MISSING_ANYWHERE)
}

/// Whether trimmed text is a missing value among numbers.
pub fn is_missing_among_numbers(text: &str) -> bool {
    is_missing_anywhere(text) || is_among(text, &MISSING_AMONG_NUMBERS)
}

/// Reads a number as every part of Scorelet does: to `f64`, then rounded once.
/// A missing value is NaN.
///
/// # Errors
/// If the text is neither a number nor one of the spellings of a missing value.
#[inline]
pub fn parse_number(text: &str) -> Result<f32, NotANumber> {
    let text = text.trim_ascii();
    match text.parse::<f64>() {
        Ok(number) => Ok(number as f32),
        Err(_) if is_missing_among_numbers(text) => Ok(f32::NAN),
        Err(_) => Err(NotANumber),
    }
}

/// A decimal numeral without the plus sign and the zeros that do not change its value, so that `01`,
/// `+1` and `1.0` all give `1`. Any other text gives `None`.
pub fn shortest_numeral(text: &str) -> Option<&str> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    let sign = text.len() - unsigned.len();
    let padding = whole.bytes().take(whole.len() - 1).take_while(|&byte| byte == b'0').count();
    let start = if text.starts_with('-') { 0 } else { sign + padding };
    let decimals = fraction.bytes().rposition(|byte| byte != b'0').map_or(0, |last| last + 2);
    text.get(start..sign + whole.len() + decimals)
}

/// Whether trimmed text says true or false, if it says either.
pub fn truth_value(text: &str) -> Option<bool> {
    let text = shortest_numeral(text).unwrap_or(text);
    let place = TRUTH_VALUES.as_flattened().iter().position(|word| word.eq_ignore_ascii_case(text));
    place.map(|place| place % 2 == 1)
}

/// Text without the spaces and invisible characters around it.
pub(crate) fn trimmed(text: &str) -> &str {
    text.trim_matches(|letter: char| {
        letter <= ' ' || letter.is_whitespace() || matches!(letter, '\u{200b}' | '\u{feff}')
    })
}

/// The bytes of some text in lower case, with plain spaces for no-break ones.
pub(crate) fn folded(text: &str) -> impl Iterator<Item = u8> + Clone {
    text.chars().flat_map(|letter| {
        let letter = match letter {
            '\u{a0}' | '\u{202f}' => ' ',
            _ => char::from_u32(lower_case(letter.into())).unwrap_or(letter),
        };
        let mut bytes = [0; 4];
        let length = letter.encode_utf8(&mut bytes).len();
        bytes.into_iter().take(length)
    })
}

/// Whether text has a character that Unicode's composition (NFC) may join to another or replace.
/// Composing takes tables that are too large for a device.
pub(crate) fn may_be_decomposed(text: &str) -> bool {
    text.chars().any(|letter| {
        // Accents, Korean letters, the ohm, kelvin and ångström signs, and Japanese voicing marks.
        matches!(letter.into(), 0x300..=0x36F_u32 | 0x1100..=0x11FF | 0x2126 | 0x212A | 0x212B | 0x3099 | 0x309A)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numeral_loses_only_what_does_not_change_its_value() {
        let cases =
            [("007", "7"), ("+1.0", "1"), ("00.50", "0.5"), ("100", "100"), ("-2.00", "-2")];
        for (text, shortest) in cases.into_iter().chain([("000", "0"), ("10.", "10")]) {
            assert_eq!(shortest_numeral(text), Some(shortest));
        }
        for text in ["", "-", ".5", "1e2", "1.2.3", "3+", "A1"] {
            assert_eq!(shortest_numeral(text), None, "{text}");
        }
    }

    #[test]
    fn folding_agrees_with_unicode_in_european_scripts() {
        let text = "ÀÉÎÕØÜÞĀĆČĐĘĞĶĹŁŃŇŐŒŘŚŠŮŸŹŻŽƠƯȘȚẠỆỸΑΩΆΈΉΊΌΎΏЁЇЖЯҐԱ×ßÿ";
        assert!(folded(text).map(u32::from).eq(text.chars().flat_map(|letter| {
            let mut bytes = [0; 4];
            let length = letter.to_lowercase().next().unwrap().encode_utf8(&mut bytes).len();
            bytes.map(u32::from).into_iter().take(length)
        })));
    }
}
