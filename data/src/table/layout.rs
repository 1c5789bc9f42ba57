//! Finds a table among the rows of its file: the header and any closing totals.

use super::record::Record;
use crate::cells::dates::is_date;
use crate::cells::numbers::{is_number, magnitude};
use crate::cells::text::is_missing;
use std::collections::{HashSet, VecDeque};

/// How many rows at either end of a file are looked at.
pub(super) const SAMPLE: usize = 100;
const SUMS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "totale", "totaal", "summe", "gesamt", "итого"];
const MEANS: [&str; 2] = ["average", "mean"];

pub(super) fn usual_width(rows: &[Record]) -> usize {
    let as_wide = |width: usize| rows.iter().filter(|row| row.len() == width).count();
    rows.iter().map(Record::len).max_by_key(|&width| (as_wide(width), width)).unwrap_or(0)
}

fn is_value(cell: &str) -> bool {
    is_number(cell) || is_date(cell)
}

/// Whether most of a column's cells, apart from missing values, are numbers or dates.
fn holds_values(rows: &[Record], column: usize) -> bool {
    let filled = rows.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
    2 * filled.clone().filter(|cell| is_value(cell)).count() > filled.count()
}

fn names(row: &Record) -> HashSet<&str> {
    row.cells().filter(|cell| !cell.is_empty()).collect()
}

/// Whether a row is mostly like `X1, X2, X3` or `1, 2, 3` or `A, B, C`.
fn is_codes(row: &Record) -> bool {
    let is_code =
        |name: &str| name.len() == 1 || name.ends_with(|last: char| last.is_ascii_digit());
    let names = names(row);
    3 * names.iter().filter(|name| is_code(name)).count() >= 2 * names.len()
}

/// Which of a file's first rows names the columns. It is the first that is not a title, unless a
/// later one has words above all the numbers and is plainly the better header.
pub(super) fn header(rows: &[Record], is_ragged: bool) -> Option<&Record> {
    let top = &rows[..rows.len().min(SAMPLE / 2)];
    let body = &rows[rows.len() / 2..];
    let widest = rows.iter().map(Record::len).max()?;
    let width = if is_ragged { widest } else { usual_width(rows) };
    let used: Vec<usize> =
        (0..width).filter(|&column| body.iter().any(|row| !row.cell(column).is_empty())).collect();
    let values: Vec<usize> = used.iter().copied().filter(|&at| holds_values(body, at)).collect();

    let is_title = |row: &Record| {
        let filled = used.iter().filter(|&&column| !row.cell(column).is_empty()).count();
        2 * filled < used.len() || (filled == 1 && used.len() == 2 && row.cell(used[1]).is_empty())
    };
    let fits = |row: &Record| {
        (is_ragged || used.last() < Some(&row.len())) && row.cells().skip(width).all(str::is_empty)
    };
    let names_values = |row: &Record| {
        let mut cells = values.iter().map(|&column| row.cell(column));
        // An index column, which comes first, often has no name.
        let named = cells.clone().filter(|cell| !is_missing(cell)).count();
        named >= values.len().saturating_sub(1).max(1) && !cells.any(is_value)
    };
    let first = top.iter().position(|row| !is_title(row)).unwrap_or(0);
    let better = |best: usize, later: usize| {
        let old = &rows[best];
        let new = &rows[later];
        let follows_codes = later == best + 1 && is_codes(old) && !is_codes(new);
        let follows_space = later == best + 1 && new.line > old.line + 1;
        let is_better = match values[..] {
            [] => !fits(old) && fits(new),
            _ => {
                (!fits(old)
                    || names(new).len() > names(old).len()
                    || follows_codes
                    || follows_space)
                    && !is_title(new)
                    && names_values(new)
            }
        };
        if is_better { later } else { best }
    };
    rows.get((first + 1..top.len()).fold(first, better))
}

fn rows_below<'a>(header: &Record, rows: &'a [Record]) -> &'a [Record] {
    &rows[rows.partition_point(|row| row.line <= header.line)..]
}

/// Whether a header is really a row: each of its cells is a number above numbers, or is a word that
/// occurs again in its column, or stands above words that never repeat.
pub(super) fn is_data_row(header: &Record, rows: &[Record]) -> bool {
    let below = rows_below(header, rows);
    let mut has_evidence = false;
    for (column, cell) in header.cells().enumerate().filter(|(_, cell)| !is_missing(cell)) {
        let words: HashSet<&str> = below.iter().map(|row| row.cell(column)).collect();
        let is_like_values = holds_values(below, column);
        if (is_like_values && is_value(cell)) || words.contains(cell) {
            has_evidence = true;
        } else if is_like_values || 2 * words.len() <= below.len() {
            return false;
        }
    }
    // pandas names the columns of an array 0, 1, 2 and so on.
    let is_numbered = header.cells().enumerate().all(|(column, cell)| cell == column.to_string());
    has_evidence && !is_numbered
}

/// Whether a table that came out as one column has the same number of words on every line.
pub(super) fn is_spaced(header: &Record, rows: &[Record]) -> bool {
    let words = |row: &Record| row.cell(0).split_whitespace().count();
    let below = rows_below(header, rows);
    let are_alike = below.iter().all(|row| words(row) == words(header));
    header.len() == 1 && words(header) > 1 && below.len() > 1 && are_alike
}

/// Whether a header holds several short names, with no space after a delimiter as prose has, and the
/// rows below are all as wide.
pub(super) fn is_regular(header: &Record, rows: &[Record]) -> bool {
    let is_name = |column: usize| {
        let name = header.cells.get(column);
        let is_last = column + 1 == header.len();
        !name.starts_with(' ') && name.split(' ').count() <= 4 && !(is_last && name.is_empty())
    };
    let below = rows_below(header, rows);
    let are_as_wide = below.iter().all(|row| row.len() == header.len());
    header.len() > 1 && (0..header.len()).all(is_name) && !below.is_empty() && are_as_wide
}

/// The line on which the rows of totals that close a table start, if it has any.
pub(super) fn closing_totals(filled_rows: impl Iterator<Item = Record>) -> Option<u64> {
    let mut rows = VecDeque::new();
    for row in filled_rows {
        rows.push_back(row);
        if rows.len() > SAMPLE {
            rows.pop_front();
        }
    }
    let mut rows = &*rows.make_contiguous();
    let mut line = None;
    while let [earlier @ .., last] = rows
        && is_total(last, earlier)
    {
        rows = earlier;
        line = Some(last.line);
    }
    line
}

/// A company may be called Total and a grade Average, so the word alone is not enough: it must stand
/// among numbers, or be new and have beside it a number larger than any above.
fn is_total(row: &Record, earlier: &[Record]) -> bool {
    let mut filled = row.cells().enumerate().filter(|(_, cell)| !is_missing(cell));
    let Some((place, word)) = filled.next() else { return false };
    let lower = word.trim_end_matches(':').to_lowercase();
    let is_sum = SUMS.contains(&lower.as_str());
    if !(is_sum || MEANS.contains(&lower.as_str())) {
        return false;
    }
    let stands_out = |(column, cell): (usize, &str)| {
        earlier.iter().all(|row| magnitude(row.cell(column)) < magnitude(cell))
    };
    let is_new = earlier.len() > 1 && earlier.iter().all(|row| row.cell(place) != word);
    let is_unused = earlier.len() > 1 && earlier.iter().all(|row| row.cell(place).is_empty());
    filled.clone().all(|(_, cell)| is_number(cell))
        && (is_unused
            || holds_values(earlier, place)
            || (is_sum && is_new && filled.any(stands_out)))
}
