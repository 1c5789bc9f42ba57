//! Cuts delimited text into cells.
//!
//! A quote opens only at the start of a cell, after any spaces, and `""` inside it is one quote.
//! No CSV crate was fast enough to take this over; `docs/tables.md` has the timings.

use crate::cells::text::trimmed;
use crate::frame::Strings;
use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x64};
use memchr::memchr;
use std::iter::successors;

/// Adds the first row of `text`, which ends in `\n`, to `cells`, and returns the row's length. That
/// is `None` if a quote is left open, or runs over a line's end and closes in mid-cell.
pub(super) fn split_row(text: &str, delimiter: u8, cells: &mut Strings) -> Option<usize> {
    let earlier = cells.len();
    let offset = cells.text.len() as u32;
    let starts = &mut cells.starts;
    match dispatch!(Level::new(), simd => split_plain(simd, text.as_bytes(), delimiter, offset, starts))
    {
        Some(length) => {
            cells.text.push_str(&text[..length]);
            Some(length)
        }
        None => {
            cells.truncate(earlier);
            split_quoted(text, delimiter, cells)
        }
    }
}

fn split_quoted(text: &str, delimiter: u8, cells: &mut Strings) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    loop {
        let first = at + bytes[at..].iter().position(|&byte| byte != b' ')?;
        let mut inside = "";
        if bytes[first] == b'"' {
            let close = closing(bytes, first)?;
            inside = &text[first + 1..close];
            at = close + 1;
        }
        let end = at + bytes[at..].iter().position(|&byte| byte == delimiter || byte == b'\n')?;
        if end > at && inside.contains('\n') && !trimmed(&text[at..end]).is_empty() {
            return None;
        }
        if inside.bytes().any(|byte| byte == b'"') {
            cells.text.push_str(&inside.replace("\"\"", "\""));
        } else {
            cells.text.push_str(inside);
        }
        cells.push(&text[at..end]);
        at = end + 1;
        if bytes[end] == b'\n' {
            return Some(at);
        }
    }
}

/// Finds the cells of a first line that has no quote, and returns its length. The start of each
/// cell's successor, plus `offset`, goes to `starts`.
#[inline(always)]
fn split_plain<S: Simd>(
    simd: S,
    text: &[u8],
    delimiter: u8,
    offset: u32,
    starts: &mut Vec<u32>,
) -> Option<usize> {
    for (index, chunk) in text.chunks(64).enumerate() {
        let bytes = if chunk.len() == 64 {
            u8x64::from_slice(simd, chunk)
        } else {
            let mut padded = [0; 64];
            padded[..chunk.len()].copy_from_slice(chunk);
            u8x64::from_slice(simd, &padded)
        };
        let breaks = bytes.simd_eq(b'\n').to_bitmask();
        let in_line = breaks ^ breaks.wrapping_sub(1);
        if bytes.simd_eq(b'"').to_bitmask() & in_line != 0 {
            return None;
        }
        let mut ends = (bytes.simd_eq(delimiter).to_bitmask() | breaks) & in_line;
        starts.extend((0..ends.count_ones()).map(|_| {
            let end = ends.trailing_zeros();
            ends &= ends - 1;
            offset + 64 * index as u32 + end + 1
        }));
        if breaks != 0 {
            return Some(64 * index + breaks.trailing_zeros() as usize + 1);
        }
    }
    None
}

/// Most quotes are a few bytes apart, which is too near for a call of `memchr` to pay.
#[inline(always)]
fn next_quote(text: &[u8], from: usize) -> Option<usize> {
    let near = text[from..].iter().take(8).position(|&byte| byte == b'"');
    Some(from + near.or_else(|| memchr(b'"', &text[from..]))?)
}

/// The place of the quote that closes the one at `open`.
fn closing(text: &[u8], open: usize) -> Option<usize> {
    let mut from = open + 1;
    loop {
        let quote = next_quote(text, from)?;
        if text.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

/// The length of the whole rows at the start of `text`, found without cutting them into cells.
pub(super) fn whole_rows(text: &[u8], delimiter: u8) -> usize {
    let opens = |quote: &usize| {
        let before = text[..*quote].iter().rfind(|&&byte| byte != b' ');
        before.is_none_or(|&byte| byte == delimiter || byte == b'\n')
    };
    let mut from = 0;
    let mut length = 0;
    loop {
        let open =
            successors(next_quote(text, from), |quote| next_quote(text, quote + 1)).find(opens);
        let outside = &text[from..open.unwrap_or(text.len())];
        length = outside
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map_or(length, |place| from + place + 1);
        match open.and_then(|open| closing(text, open)) {
            Some(close) => from = close + 1,
            None => return length,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_count_only_at_the_start_of_a_cell() {
        let long = "x".repeat(63);
        let cases: [(&str, &[&str]); 4] = [
            ("a,,é \nb,\"c\"\n", &["a", "", "é "]),
            (&format!("{long},{long}\n"), &[&long, &long]),
            ("5\" disk, \"a,\"\"b\"\"\nc\",\"\"\n", &["5\" disk", "a,\"b\"\nc", ""]),
            ("\"Big\" Joe,1\n", &["Big Joe", "1"]),
        ];
        for (text, cells) in cases {
            let mut found = Strings::default();
            split_row(text, b',', &mut found).unwrap();
            assert!((0..found.len()).map(|at| found.get(at)).eq(cells.to_vec()), "{text}");
        }
    }

    #[test]
    fn skimming_and_splitting_end_rows_at_the_same_places() {
        for code in 0..5_usize.pow(7) {
            let letter = |place| ['a', ',', '"', ' ', '\n'][code / 5_usize.pow(place) % 5];
            let text: String = (0..7).map(letter).chain(['\n']).collect();
            if let Some(length) = split_row(&text, b',', &mut Strings::default()) {
                let skimmed = |end: usize| whole_rows(&text.as_bytes()[..end], b',');
                assert_eq!([skimmed(length - 1), skimmed(length)], [0, length], "{text:?}");
            }
        }
    }
}
