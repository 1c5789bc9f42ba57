//! One row of cells, and how text is cut into them.
//!
//! A quote opens only at the start of a cell, after any spaces, and `""` inside it is one quote.

use super::words::trimmed;
use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x64};
use memchr::memchr;
use std::iter::successors;

/// Follows a record's text, so that 8 bytes can be loaded from anywhere in a cell.
const PADDING: &str = "\n\n\n\n\n\n\n\n";

/// One row of cells.
#[derive(Clone, Default)]
pub(crate) struct Record {
    /// The cells without their quotes, each followed by one byte.
    text: String,
    /// Where each cell starts, and where one more would.
    starts: Vec<u32>,
    pub line: u64,
    /// Why the cells do not line up with the header.
    pub fault: Option<String>,
}

impl Record {
    /// A cell without its surrounding spaces.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        trimmed(self.raw_cell(column))
    }

    #[inline]
    pub fn raw_cell(&self, column: usize) -> &str {
        match self.starts.get(column..column + 2) {
            Some(&[start, next]) => &self.text[start as usize..next as usize - 1],
            _ => "",
        }
    }

    /// The bytes from a cell's start to at least 8 past its end, and the cell's length.
    #[inline(always)]
    pub(super) fn padded_cell(&self, column: usize) -> Option<(&[u8], usize)> {
        let &[start, next] = self.starts.get(column..column + 2)? else { return None };
        Some((self.text.as_bytes().get(start as usize..)?, (next - start - 1) as usize))
    }

    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    pub(super) fn cells(
        &self,
    ) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }

    /// Takes the first row of `text`, which ends in `\n`, and returns the row's length. That is
    /// `None` if a quote is left open, or runs over a line's end and closes in mid-cell.
    pub(super) fn split(&mut self, text: &str, delimiter: u8) -> Option<usize> {
        self.text.clear();
        self.starts.clear();
        self.starts.reserve(32);
        self.starts.push(0);
        let (bytes, starts) = (text.as_bytes(), &mut self.starts);
        let length = match dispatch!(Level::new(), simd => plain(simd, bytes, delimiter, starts)) {
            Some(length) => {
                self.text.reserve(length + PADDING.len());
                self.text.push_str(&text[..length]);
                Some(length)
            }
            None => self.split_quoted(text, delimiter),
        };
        self.text.push_str(PADDING);
        length
    }

    fn split_quoted(&mut self, text: &str, delimiter: u8) -> Option<usize> {
        self.starts.truncate(1);
        let (bytes, mut at) = (text.as_bytes(), 0);
        loop {
            let first = at + bytes[at..].iter().position(|&byte| byte != b' ')?;
            let mut inside = "";
            if bytes[first] == b'"' {
                let close = closing(bytes, first)?;
                (inside, at) = (&text[first + 1..close], close + 1);
            }
            let end =
                at + bytes[at..].iter().position(|&byte| byte == delimiter || byte == b'\n')?;
            if end > at && inside.contains('\n') && !trimmed(&text[at..end]).is_empty() {
                return None;
            }
            if inside.bytes().any(|byte| byte == b'"' || byte == b'\r') {
                self.text.push_str(&inside.replace("\"\"", "\"").replace('\r', "\n"));
            } else {
                self.text.push_str(inside);
            }
            self.text.push_str(&text[at..=end]);
            self.starts.push(self.text.len() as u32);
            at = end + 1;
            if bytes[end] == b'\n' {
                return Some(at);
            }
        }
    }
}

/// Finds the cells of a first line that has no quote, and returns its length.
#[inline(always)]
fn plain<S: Simd>(simd: S, text: &[u8], delimiter: u8, starts: &mut Vec<u32>) -> Option<usize> {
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
            64 * index as u32 + end + 1
        }));
        if breaks != 0 {
            return starts.last().map(|&length| length as usize);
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
    let (mut from, mut length) = (0, 0);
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
        let mut record = Record::default();
        for (text, cells) in cases {
            record.split(text, b',').unwrap();
            assert!((0..record.len()).map(|at| record.raw_cell(at)).eq(cells.to_vec()), "{text}");
        }
    }

    #[test]
    fn skimming_and_splitting_end_rows_at_the_same_places() {
        let mut record = Record::default();
        for code in 0..5_usize.pow(7) {
            let letter = |place| ['a', ',', '"', ' ', '\n'][code / 5_usize.pow(place) % 5];
            let text: String = (0..7).map(letter).chain(['\n']).collect();
            if let Some(length) = record.split(&text, b',') {
                let skimmed = |end: usize| whole_rows(&text.as_bytes()[..end], b',');
                assert_eq!([skimmed(length - 1), skimmed(length)], [0, length], "{text:?}");
            }
        }
    }
}
