//! How a model treats the groups of a protected column.

use crate::samples::table::{Words, is_missing};
use scorelet_runtime::parse_number;
use serde::Serialize;

/// A column of more numbers than this is cut into quarters.
const FEW_NUMBERS: usize = 10;
/// The rarest groups beyond this many are counted together.
const MOST_GROUPS: usize = 20;
/// A smaller group's rate is too unsure to measure the others against.
pub(crate) const LEAST_ROWS: usize = 30;

/// One protected column.
#[derive(Clone, Debug, Serialize)]
pub struct Groups {
    /// Its name.
    pub column: String,
    /// Its groups.
    pub groups: Vec<Group>,
}

/// The rows that share a value. Without a bad class, there are no approvals and so no rates of them.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    /// The value, or a band of values.
    pub group: String,
    /// Its rows.
    pub rows: usize,
    /// The share whose predicted class is wrong.
    pub error_rate: f64,
    /// The share predicted to be in the positive one of two classes.
    pub positive_rate: Option<f64>,
    /// The share approved, or without cut-offs the share predicted good.
    pub approval_rate: Option<f64>,
    /// That rate over the highest of any group of 30 rows or more.
    pub approval_ratio: Option<f64>,
    /// The share of its good rows that were not approved.
    pub good_not_approved: Option<f64>,
    /// The share of its bad rows that were approved.
    pub bad_approved: Option<f64>,
}

/// What became of one row.
pub(crate) struct Fate {
    pub is_wrong: bool,
    pub is_positive: Option<bool>,
    /// Whether it is bad, and whether it was approved.
    pub lending: Option<(bool, bool)>,
}

/// The groups' names, and each spelling's group. The last group is that of gaps.
fn grouping(words: &Words) -> (Vec<String>, Vec<usize>) {
    let mut values = words.groups(0..words.codes.len(), str::to_lowercase);
    let number = |name: &str| parse_number(name).ok();
    let is_numeric = values.iter().all(|value| number(value.name).is_some());
    if is_numeric {
        values.retain(|value| !is_missing(value.name));
        values.sort_by(|a, b| {
            number(a.name).partial_cmp(&number(b.name)).unwrap_or(std::cmp::Ordering::Equal)
        });
    } else {
        values.sort_by_key(|value| std::cmp::Reverse(value.rows));
    }
    let (rows, is_banded) = (
        values.iter().map(|value| value.rows).sum::<usize>(),
        is_numeric && values.len() > FEW_NUMBERS,
    );
    let (mut passed, mut keyed) = (0, Vec::new());
    for (rank, value) in values.iter().enumerate() {
        keyed.push((if is_banded { 4 * passed / rows } else { rank.min(MOST_GROUPS) }, value));
        passed += value.rows;
    }
    let groups: Vec<_> = keyed.chunk_by(|a, b| a.0 == b.0).collect();
    let (mut names, mut of_code) = (Vec::new(), vec![groups.len(); words.spellings.len()]);
    for (index, group) in groups.into_iter().enumerate() {
        group.iter().flat_map(|(_, value)| &value.codes).for_each(|&code| of_code[code] = index);
        names.push(match group {
            [(_, only)] => only.name.to_owned(),
            [(_, first), .., (_, last)] if is_banded => format!("{} to {}", first.name, last.name),
            _ => "(others)".into(),
        });
    }
    names.push("(empty)".into());
    (names, of_code)
}

fn share(cases: impl Iterator<Item = bool>) -> Option<f64> {
    let (hits, rows) =
        cases.fold((0u32, 0u32), |(hits, rows), hit| (hits + u32::from(hit), rows + 1));
    (rows > 0).then(|| f64::from(hits) / f64::from(rows))
}

impl Groups {
    /// `words` and `fates` are of the same rows.
    pub(crate) fn new(column: &str, words: &Words, fates: &[Fate]) -> Self {
        let (names, of_code) = grouping(words);
        let group = |(index, group): (usize, String)| {
            let own = || {
                fates
                    .iter()
                    .zip(&words.codes)
                    .filter(|(_, code)| of_code[**code as usize] == index)
                    .map(|pair| pair.0)
            };
            let lending = || own().filter_map(|fate| fate.lending);
            Some(Group {
                group,
                rows: own().count(),
                error_rate: share(own().map(|fate| fate.is_wrong))?,
                positive_rate: share(own().filter_map(|fate| fate.is_positive)),
                approval_rate: share(lending().map(|(_, approved)| approved)),
                approval_ratio: None,
                good_not_approved: share(
                    lending().filter(|(bad, _)| !bad).map(|(_, approved)| !approved),
                ),
                bad_approved: share(
                    lending().filter(|(bad, _)| *bad).map(|(_, approved)| approved),
                ),
            })
        };
        let mut groups: Vec<Group> = names.into_iter().enumerate().filter_map(group).collect();
        let highest = groups
            .iter()
            .filter(|group| group.rows >= LEAST_ROWS)
            .filter_map(|group| group.approval_rate)
            .fold(0.0, f64::max);
        for group in groups.iter_mut().filter(|_| highest > 0.0) {
            group.approval_ratio = group.approval_rate.map(|rate| rate / highest);
        }
        Self { column: column.to_owned(), groups }
    }
}
