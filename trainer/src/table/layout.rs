//! Finds a table among the lines of its file: the delimiter, the header and any closing totals.

use super::block::Block;
use super::dates::is_date;
use super::numbers::{is_number, magnitude};
use super::{Record, is_gap};
use std::collections::{HashSet, VecDeque};

/// The last wins a tie.
const DELIMITERS: [char; 4] = ['|', '\t', ';', ','];
/// How many rows at either end of a file are looked at.
const SAMPLE: usize = 100;
const SUMS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "totale", "totaal", "summe", "gesamt", "итого"];
const MEANS: [&str; 2] = ["average", "mean"];

/// The first rows from a line on that hold anything, as far as their quotes can be followed.
pub(super) fn first_rows(head: &Block, line: u64, delimiter: u8) -> Vec<Record> {
    let mut head = head.clone();
    head.dialect.delimiter = delimiter;
    let rows = head.filled_rows().skip_while(|row| row.line < line);
    rows.take(SAMPLE).take_while(|row| row.fault.is_none()).collect()
}

fn usual_width(rows: &[Record]) -> usize {
    let as_wide = |width: usize| rows.iter().filter(|row| row.len() == width).count();
    rows.iter().map(Record::len).max_by_key(|&width| (as_wide(width), width)).unwrap_or(0)
}

/// The delimiter that gives the largest share of rows one width, and then the most cells with no
/// other delimiter left in them.
pub(super) fn delimiter(head: &Block, line: u64) -> u8 {
    let merit = |delimiter: &u8| {
        let rows = first_rows(head, line, *delimiter);
        let width = usual_width(&rows);
        let regular = rows.iter().filter(|row| width > 1 && row.len() == width);
        let is_clean = |cell: &&str| !cell.contains(DELIMITERS) || is_number(cell);
        let clean = regular.clone().flat_map(Record::cells).filter(is_clean).count();
        (SAMPLE * SAMPLE * regular.count() / rows.len().max(1), clean)
    };
    DELIMITERS.map(|letter| letter as u8).into_iter().max_by_key(merit).unwrap_or(b',')
}

fn is_value(cell: &str) -> bool {
    is_number(cell) || is_date(cell)
}

/// Whether most of a column's cells, apart from gaps, are numbers or dates.
fn holds_values(rows: &[Record], column: usize) -> bool {
    let filled = rows.iter().map(|row| row.cell(column)).filter(|cell| !is_gap(cell));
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
    let (top, body) = (&rows[..rows.len().min(SAMPLE / 2)], &rows[rows.len() / 2..]);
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
        let named = cells.clone().filter(|cell| !is_gap(cell)).count();
        named >= values.len().saturating_sub(1).max(1) && !cells.any(is_value)
    };
    let first = top.iter().position(|row| !is_title(row)).unwrap_or(0);
    let better = |best: usize, later: usize| {
        let (old, new) = (&rows[best], &rows[later]);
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

/// The line on which the rows of totals that close a table start, if it has any.
pub(super) fn closing_totals(tail: Block) -> Option<u64> {
    let mut rows = VecDeque::new();
    for row in tail.filled_rows() {
        rows.push_back(row);
        if rows.len() > SAMPLE {
            rows.pop_front();
        }
    }
    let (mut rows, mut line) = (&*rows.make_contiguous(), None);
    while let [earlier @ .., last] = rows
        && is_total(last, earlier)
    {
        (rows, line) = (earlier, Some(last.line));
    }
    line
}

/// A company may be called Total and a grade Average, so the word alone is not enough: it must stand
/// among numbers, or be new and have beside it a number larger than any above.
fn is_total(row: &Record, earlier: &[Record]) -> bool {
    let mut filled = row.cells().enumerate().filter(|(_, cell)| !is_gap(cell));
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
