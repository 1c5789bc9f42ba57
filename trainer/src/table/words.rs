//! Text as it is compared, and a column of it held as codes.

use std::borrow::Cow;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;

/// Text without the spaces and invisible characters around it.
#[inline]
pub(super) fn trimmed(text: &str) -> &str {
    match text.as_bytes() {
        [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim_matches(|letter: char| {
            letter <= ' ' || letter.is_whitespace() || ['\u{200b}', '\u{feff}'].contains(&letter)
        }),
    }
}

/// One spelling for texts that look alike: trimmed, with accents composed and plain spaces.
pub(crate) fn tidy(text: &str) -> Cow<'_, str> {
    let plain = |letter| if ['\u{a0}', '\u{202f}'].contains(&letter) { ' ' } else { letter };
    match trimmed(text) {
        text if text.is_ascii() => text.into(),
        text => text.nfc().map(plain).collect(),
    }
}

/// The place of `wanted` or, failing that, of the only name that is it in another letter case.
pub(crate) fn find_name(names: &[String], wanted: &str) -> Option<usize> {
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

/// Each distinct spelling once, and a code per row. Code 0 is the empty cell.
#[derive(Clone)]
pub(crate) struct Words {
    pub spellings: Vec<String>,
    pub codes: Vec<u32>,
    index: HashMap<String, u32>,
}

/// Spellings that mean the same.
pub(crate) struct Group<'a> {
    /// The codes of the spellings, the most frequent first.
    pub codes: Vec<usize>,
    /// The most frequent spelling.
    pub name: &'a str,
    pub rows: usize,
}

impl Words {
    pub fn new() -> Self {
        Self {
            spellings: vec![String::new()],
            codes: Vec::new(),
            index: HashMap::from([(String::new(), 0)]),
        }
    }

    pub fn add(&mut self, cell: &str) {
        let code = self.index.get(cell).copied().unwrap_or_else(|| {
            *self.index.entry(tidy(cell).into_owned()).or_insert_with_key(|spelling| {
                self.spellings.push(spelling.clone());
                self.spellings.len() as u32 - 1
            })
        });
        self.codes.push(code);
    }

    /// Groups the spellings in `rows` by `key`, in the order of the keys. Empty cells are left out.
    pub fn groups(
        &self,
        rows: impl Iterator<Item = usize>,
        key: impl Fn(&str) -> String,
    ) -> Vec<Group<'_>> {
        let mut counts = vec![0; self.spellings.len()];
        rows.for_each(|row| counts[self.codes[row] as usize] += 1);
        let seen = (1..counts.len()).filter(|&code| counts[code] > 0);
        let mut keyed: Vec<_> = seen
            .map(|code| (key(&self.spellings[code]), std::cmp::Reverse(counts[code]), code))
            .collect();
        keyed.sort_unstable();
        let group = |same: &[(String, _, usize)]| Group {
            codes: same.iter().map(|entry| entry.2).collect(),
            name: &self.spellings[same[0].2],
            rows: same.iter().map(|entry| counts[entry.2]).sum(),
        };
        keyed.chunk_by(|a, b| a.0 == b.0).map(group).collect()
    }
}
