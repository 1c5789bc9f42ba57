//! Which rows belong together: those of one customer, or copies of one row.

use super::{is_missing, tidy};
use rustc_hash::FxHashMap;
use std::hash::Hasher;

/// The key of a row that has no value in the group column. Each such row is a group of its own.
pub(crate) const NO_CUSTOMER: u64 = 0;

/// Which rows stay on one side of every split, and count as one customer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum GroupBy {
    /// Those that share a value in a repeating identifier of at least 100 values, or else copies.
    #[default]
    Auto,
    /// Those that share a value in this column, which is then not an input.
    Column(String),
    /// Every row is on its own.
    None,
}

/// Each row's group.
#[derive(Clone, Debug)]
pub(crate) struct RowGroups {
    /// Numbered from 0, in the order of their first rows.
    pub of_row: Vec<u32>,
    pub count: usize,
    pub source: GroupSource,
    /// Each group's [`customer_key`] if they come from a column, and else nothing.
    pub keys: Vec<u64>,
}

/// What a table's groups rest on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum GroupSource {
    Column {
        name: String,
        /// Whether the column was found, and not named by the user.
        is_inferred: bool,
    },
    /// Rows that are equal in every column, or identical documents.
    Copies,
}

impl RowGroups {
    /// Puts rows with the same key in one group, unless it is [`NO_CUSTOMER`].
    pub(super) fn of_keys(row_keys: &[u64], source: GroupSource) -> Self {
        let of_row = number_groups(row_keys);
        let keeps_keys = source != GroupSource::Copies;
        let mut count = 0;
        let mut keys = Vec::new();
        for (&group, &key) in of_row.iter().zip(row_keys) {
            let is_first_row = group as usize == count;
            if is_first_row {
                count += 1;
                keys.extend(keeps_keys.then_some(key));
            }
        }
        Self { of_row, count, source, keys }
    }
}

/// Each row's group, numbered from 0 in the order of their first rows.
pub(crate) fn number_groups(row_keys: &[u64]) -> Vec<u32> {
    let mut group_of_key = FxHashMap::default();
    let mut next = 0;
    let number = |&key: &u64| {
        let group =
            if key == NO_CUSTOMER { next } else { *group_of_key.entry(key).or_insert(next) };
        next += u32::from(group == next);
        group
    };
    row_keys.iter().map(number).collect()
}

/// The digits of a whole number such as `017` or `17.0`, without the zeros that spreadsheets and
/// data frames drop or add.
fn whole_digits(cell: &str) -> Option<&str> {
    let whole = cell.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, rest) = cell.split_at(whole);
    let is_zeros = |fraction: &str| fraction.bytes().all(|byte| byte == b'0');
    let is_whole = rest.is_empty() || rest.strip_prefix('.').is_some_and(is_zeros);
    (whole > 0 && is_whole).then(|| digits.trim_start_matches('0'))
}

/// A hash of a trimmed cell that is the same on every machine, in any letter case and for each
/// spelling of a whole number. A missing value gives [`NO_CUSTOMER`].
pub(super) fn customer_key(cell: &str) -> u64 {
    let mut hash = fnv::FnvHasher::default();
    match whole_digits(cell) {
        Some(digits) => hash.write(digits.as_bytes()),
        None if is_missing(cell) => return NO_CUSTOMER,
        None => hash.write(tidy(cell).to_lowercase().as_bytes()),
    }
    hash.finish()
}

/// The [`customer_key`] of each cell.
pub(crate) fn customer_keys(column: &scorelet_data::Column) -> impl Iterator<Item = u64> {
    (0..column.len()).map(|row| customer_key(&column.text(row)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Dataset, Source, Table, TableOptions};

    /// A table of `rows` lines, each followed by an income that never repeats and by a label `y`.
    fn read(header: &str, rows: usize, group: GroupBy, line: fn(usize) -> String) -> Table {
        let lines = (0..rows).map(|row| format!("{},{row}.5,{}\n", line(row), row % 2));
        let csv = format!("{header},income,y\n{}", lines.collect::<String>());
        Table::read(&Source::memory("t", csv), &TableOptions { group, ..TableOptions::new("y") })
            .unwrap()
    }

    fn inputs(table: &Table) -> Vec<&str> {
        table.columns.iter().map(|column| column.name.as_str()).collect()
    }

    fn inferred(name: &str) -> GroupSource {
        GroupSource::Column { name: name.into(), is_inferred: true }
    }

    #[test]
    fn a_key_is_the_same_in_every_spelling() {
        // This is the published FNV-1a hash of "a".
        assert_eq!(customer_key("A"), 0xaf63_dc4c_8601_ec8c);
        assert_eq!(["017", "17.0", "17.00"].map(customer_key), [customer_key("17"); 3]);
        assert_ne!(customer_key("170"), customer_key("17"));
        assert_eq!(["", "NA"].map(customer_key), [NO_CUSTOMER; 2]);
    }

    #[test]
    fn a_repeating_identifier_is_the_group_with_its_exact_values() {
        let line = |row: usize| {
            format!("{},{},{},{}", 10_u64.pow(18) + row as u64 / 4, row / 2, row % 120, row % 150)
        };
        let table = read("customer_id,loan_no,branch_id,num_loans", 600, GroupBy::Auto, line);
        assert_eq!(inputs(&table), ["branch_id", "num_loans", "income"]);
        assert_eq!(table.named, [("group", "customer_id".into())]);
        let groups = table.groups.unwrap();
        assert_eq!(groups.source, inferred("customer_id"));
        assert_eq!(groups.of_row, (0..600).map(|row| row / 4).collect::<Vec<u32>>());
    }

    #[test]
    fn contact_details_are_no_inputs_and_outrank_a_shared_name() {
        let line = |row: usize| {
            format!(
                "Ada {},u{1}@example.org,{2},{3}",
                row % 100,
                row % 200,
                5_550_000 + row % 200,
                row % 30
            )
        };
        let table = read("first_name,contact,mobile,address", 600, GroupBy::Auto, line);
        assert_eq!(inputs(&table), ["address", "income"]);
        assert_eq!(table.groups.unwrap().count, 200);
    }

    #[test]
    fn an_identifier_with_few_values_or_no_repeats_gives_no_groups() {
        let table =
            read("customer_id,ref", 600, GroupBy::Auto, |row| format!("{},r{row}", row % 99));
        assert_eq!(inputs(&table), ["income"]);
        assert!(table.groups.is_none());
    }

    #[test]
    fn a_named_column_is_no_input_and_rows_without_a_value_are_alone() {
        let line = |row: usize| ["7", "", "7.0", "b", "", "B"][row].to_owned();
        let table = read("Shop", 6, GroupBy::Column("shop".into()), line);
        assert_eq!((inputs(&table), table.left_out.len()), (vec!["income"], 0));
        assert_eq!(table.groups.as_ref().unwrap().of_row, [0, 1, 0, 2, 3, 2]);
        let other = read("Shop", 6, GroupBy::Column("shop".into()), |row| (row / 2).to_string());
        assert_ne!(table.digest, other.digest);
    }

    #[test]
    fn groups_can_be_turned_off() {
        let table = read("person", 600, GroupBy::None, |row| (row / 3).to_string());
        assert_eq!(inputs(&table), ["income"]);
        assert!(table.groups.is_none());
    }

    #[test]
    fn documents_are_grouped_by_their_customer_or_else_as_copies() {
        let lines =
            (0..600).map(|row| format!("{},letter number {},{}\n", row / 4, row / 2, row % 2));
        let source = Source::memory("t", format!("person,body,y\n{}", lines.collect::<String>()));
        let without = TableOptions { ignore: vec!["person".into()], ..TableOptions::new("y") };
        for (options, expected) in [
            (TableOptions::new("y"), (inferred("person"), 150)),
            (without, (GroupSource::Copies, 300)),
        ] {
            for text in [None, Some("body")] {
                let Ok(Dataset::Documents(documents)) = Dataset::read(&source, &options, text)
                else {
                    panic!("the table holds documents")
                };
                let groups = documents.table.groups.unwrap();
                assert_eq!((groups.source, groups.count), expected);
            }
        }
    }
}
