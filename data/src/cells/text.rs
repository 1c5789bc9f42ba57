//! Text as it is compared.

use std::borrow::Cow;
use unicode_normalization::UnicodeNormalization;

/// How a missing number is written, in any letter case.
const MISSING: [&str; 12] =
    ["", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "none", "?", "-", "."];

/// Whether a cell among numbers stands for a missing value.
pub fn is_missing(cell: &str) -> bool {
    let cell = cell.trim_ascii();
    MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(cell))
        || cell.parse().is_ok_and(f64::is_nan)
}

/// Text without the spaces and invisible characters around it.
#[inline]
pub(crate) fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim_matches(|letter: char| {
            letter <= ' ' || letter.is_whitespace() || ['\u{200b}', '\u{feff}'].contains(&letter)
        }),
    }
}

/// One spelling for texts that look alike: trimmed, with accents composed and plain spaces.
pub fn tidy(text: &str) -> Cow<'_, str> {
    let plain = |letter| if ['\u{a0}', '\u{202f}'].contains(&letter) { ' ' } else { letter };
    match trimmed(text) {
        text if text.is_ascii() => text.into(),
        text => text.nfc().map(plain).collect(),
    }
}

/// The place of `wanted` or, failing that, of the only name that is it in another letter case.
pub fn find_name(names: &[String], wanted: &str) -> Option<usize> {
    let wanted = tidy(wanted);
    names.iter().position(|name| *name == wanted).or_else(|| {
        let lower = wanted.to_lowercase();
        let is_alike = |name: &str| match name.is_ascii() {
            true => name.trim_ascii().eq_ignore_ascii_case(&lower),
            false => tidy(name).to_lowercase() == lower,
        };
        let mut alike = (0..names.len()).filter(|&place| is_alike(&names[place]));
        alike.next().filter(|_| alike.next().is_none())
    })
}
