//! Finds rows that are copies of one another, as opposed to equal by chance.

use super::groups::{GroupSource, NO_CUSTOMER, RowGroups};
use super::{Cells, Table};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// Copies are this many times as common as chance would make equal rows, or more.
const EXCESS: f64 = 10.0;
/// Fewer repeated rows than this could be chance at any odds.
const MIN_REPEATS: usize = 5;
/// So many groups can be split, however large each is.
const MANY_GROUPS: usize = 100;
/// About how many rows show how often two cells of a column are equal.
const SAMPLED_ROWS: usize = 10_000;
/// The low bits of a row's hash, which hold its label.
const LABEL_BITS: u32 = 10;

/// A column's cells as numbers that are equal where the cells are.
#[derive(Clone, Copy)]
enum Codes<'a> {
    Numbers(&'a [f32]),
    Words(&'a [u32]),
    Dates(&'a [i64]),
}

/// Every missing value is one NaN, and both zeros are one.
#[inline(always)]
fn number_code(number: f32) -> u64 {
    if number.is_nan() { u64::MAX } else { (number + 0.0).to_bits().into() }
}

impl Codes<'_> {
    fn get(self, row: usize) -> u64 {
        match self {
            Self::Numbers(numbers) => number_code(numbers[row]),
            Self::Words(codes) => codes[row].into(),
            Self::Dates(ranks) => ranks[row] as u64,
        }
    }

    /// Mixes the code of each row from `first` on into its hash.
    fn mix_into(self, hashes: &mut [u64], first: usize) {
        fn mix(hashes: &mut [u64], codes: impl Iterator<Item = u64>) {
            for (hash, code) in hashes.iter_mut().zip(codes) {
                let product = u128::from(*hash ^ code) * 0x9E37_79B9_7F4A_7C15;
                *hash = product as u64 ^ (product >> 64) as u64;
            }
        }
        match self {
            Self::Numbers(numbers) => {
                mix(hashes, numbers[first..].iter().copied().map(number_code))
            }
            _ => mix(hashes, (first..).map(|row| self.get(row))),
        }
    }
}

/// The inputs, the protected columns and the dates.
fn compared_columns(table: &Table) -> Vec<Codes<'_>> {
    let inputs = table.columns.iter().map(|column| match &column.cells {
        Cells::Numbers(numbers) => Codes::Numbers(numbers),
        Cells::Words(words) => Codes::Words(&words.codes),
    });
    let protected = table.protected.iter().map(|(_, words)| Codes::Words(&words.codes));
    inputs.chain(protected).chain(table.dates.as_deref().map(Codes::Dates)).collect()
}

/// A hash of each row's columns in the high bits, and its label in the low ones.
fn row_hashes(columns: &[Codes], labels: &[Option<u16>]) -> Vec<u64> {
    const CHUNK: usize = 2_048;
    let mut hashes = vec![0x243F_6A88_85A3_08D3; labels.len()];
    hashes.par_chunks_mut(CHUNK).enumerate().for_each(|(index, hashes)| {
        for column in columns {
            column.mix_into(hashes, index * CHUNK);
        }
        for (hash, label) in hashes.iter_mut().zip(&labels[index * CHUNK..]) {
            *hash = (*hash << LABEL_BITS) | label.map_or(0, |class| u64::from(class) + 1);
        }
    });
    hashes
}

/// The sorted hashes of all rows whose columns repeat, and of a few others. Leaving out the rest
/// spares sorting a copy of every hash.
fn likely_repeats(hashes: &[u64]) -> Vec<u64> {
    let words = hashes.len().div_ceil(8).next_power_of_two();
    let slot = |hash: u64| {
        let bit = (hash >> LABEL_BITS) as usize;
        ((bit / 64) & (words - 1), 1_u64 << (bit % 64))
    };
    let mut seen = vec![0; words];
    let mut seen_twice = vec![0; words];
    for (word, mask) in hashes.iter().copied().map(slot) {
        seen_twice[word] |= seen[word] & mask;
        seen[word] |= mask;
    }
    let is_seen_twice = |hash: &u64| {
        let (word, mask) = slot(*hash);
        seen_twice[word] & mask != 0
    };
    let mut repeats: Vec<u64> = hashes.iter().copied().filter(is_seen_twice).collect();
    repeats.sort_unstable();
    repeats
}

fn pairs(count: usize) -> f64 {
    count as f64 * (count as f64 - 1.0) / 2.0
}

fn equal_pairs(sorted: &[u64]) -> f64 {
    sorted.chunk_by(u64::eq).map(|run| pairs(run.len())).sum()
}

/// The chance that two rows have the same code, as evenly spread rows show it.
fn chance_of_equality(rows: usize, code: impl Fn(usize) -> u64) -> f64 {
    let mut codes: Vec<u64> = (0..rows).step_by(rows.div_ceil(SAMPLED_ROWS)).map(code).collect();
    codes.sort_unstable();
    equal_pairs(&codes) / pairs(codes.len())
}

/// Whether groups of copies would leave enough to split: they are many, or small.
fn can_be_split(groups: usize, rows: usize) -> bool {
    groups >= MANY_GROUPS || rows <= 3 * groups
}

/// Whether rows with equal columns mostly have one label too. Columns that depend on each other,
/// such as a category's dummies, give far more equal rows than independent ones, but mixed labels.
fn labels_agree(sorted: &[u64]) -> bool {
    let repeated =
        || sorted.chunk_by(|a, b| a >> LABEL_BITS == b >> LABEL_BITS).filter(|run| run.len() > 1);
    let mixed = repeated().filter(|run| run.first() != run.last());
    4 * mixed.count() < repeated().count()
}

/// Groups the rows that are equal in their label and in every compared column, if they are copies:
/// at least 5 rows repeat an earlier one, pairs of equal rows are at least 10 times as many as
/// independent columns would give, and under a quarter of the repeated inputs have mixed labels.
pub(super) fn copied_rows(table: &Table) -> Option<RowGroups> {
    let columns = compared_columns(table);
    let labels = &table.labels.of_row;
    let rows = labels.len();
    let mut hashes = row_hashes(&columns, labels);
    let sorted = likely_repeats(&hashes);
    let repeats = sorted.len() - sorted.chunk_by(u64::eq).count();
    if repeats < MIN_REPEATS || !can_be_split(rows - repeats, rows) || !labels_agree(&sorted) {
        return None;
    }
    let of_label = chance_of_equality(rows, |row| labels[row].map_or(u64::MAX, u64::from));
    let of_columns = columns.iter().map(|column| chance_of_equality(rows, |row| column.get(row)));
    let expected = pairs(rows) * of_label * of_columns.product::<f64>();
    if equal_pairs(&sorted) < EXCESS * expected {
        return None;
    }
    // Most rows usually have no copy, and need no place in a map of the groups.
    let repeated: FxHashSet<u64> =
        sorted.chunk_by(u64::eq).filter_map(|run| run.get(1).copied()).collect();
    drop(sorted);
    for hash in hashes.iter_mut().filter(|hash| !repeated.contains(hash)) {
        *hash = NO_CUSTOMER;
    }
    Some(RowGroups::of_keys(&hashes, GroupSource::Copies))
}

/// Groups the documents that have the same text, whatever their labels. The table's one column
/// tells texts apart, and its code for an empty one keeps each of those on its own.
pub(super) fn copied_documents(table: &Table) -> Option<RowGroups> {
    let Cells::Words(words) = &table.columns[0].cells else { return None };
    let keys: Vec<u64> = words.codes.iter().map(|&code| code.into()).collect();
    let groups = RowGroups::of_keys(&keys, GroupSource::Copies);
    (groups.count < keys.len() && can_be_split(groups.count, keys.len())).then_some(groups)
}

#[cfg(test)]
mod tests {
    use crate::{Source, Table, TableOptions};
    use rand::prelude::*;

    /// Each row's group in a table of `rows` random lines that stands there `times` over.
    fn groups(
        header: &str,
        rows: usize,
        times: usize,
        line: fn([u32; 4]) -> String,
    ) -> Option<Vec<u32>> {
        let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        let lines: String = (0..rows).map(|_| line(random.random()) + "\n").collect();
        let source = Source::memory("t", format!("{header}\n{}", lines.repeat(times)));
        Table::read(&source, &TableOptions::new("y")).unwrap().groups.map(|groups| groups.of_row)
    }

    #[test]
    fn a_table_that_has_each_row_twice_has_copies() {
        let line =
            |[a, b, c, y]: [u32; 4]| format!("{},{},k{},{}", a % 1000, b % 1000, c % 3, y % 2);
        for rows in [30, 500] {
            let expected = (0..2 * rows).map(|row| (row % rows) as u32).collect();
            assert_eq!(groups("a,b,c,y", rows, 2, line), Some(expected));
        }
        assert_eq!(groups("a,b,c,y", 500, 1, line), None);
    }

    #[test]
    fn rows_that_are_equal_by_chance_are_not_copies() {
        let categories =
            |[a, b, c, _]: [u32; 4]| format!("a{},b{},c{},{}", a % 8, b % 8, c % 8, a % 2);
        assert_eq!(groups("a,b,c,y", 2_000, 1, categories), None);
        let dependent = |[a, _, _, y]: [u32; 4]| format!("{0},{0},{0},{1}", a % 300, y % 2);
        assert_eq!(groups("a,b,c,y", 2_000, 1, dependent), None);
    }
}
