//! How a model treats the groups of a protected column. No group stands for only a few customers.

use super::decisions::{RowOutcome, weighted_share};
use crate::features::Distribution;
use crate::numeric::Targets;
use crate::numeric::significance::{FALSE_ALARMS, normal_tail};
use crate::samples::customers::are_enough;
use crate::samples::table::Words;
use scorelet_runtime::parse_number;
use serde::Serialize;

/// A column of more numbers than this is cut into bands.
const FEW_NUMBERS: usize = 10;
const BANDS: usize = 4;
/// The rarest groups beyond this many are pooled.
const MOST_GROUPS: usize = 20;
/// A smaller group's rate is too unsure to measure the others against.
const LEAST_ROWS: usize = 30;
/// The four-fifths rule of thumb for a group's approval ratio.
pub(crate) const LEAST_RATIO: f64 = 0.8;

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
    /// How many customers of equal weight its rows are worth.
    #[serde(skip)]
    effective_customers: f64,
}

/// A group's name and rows.
struct Members {
    name: String,
    rows: Vec<usize>,
}

/// The groups of the cells that are not missing, in the order in which they are shown.
fn by_value(words: &Words, targets: &Targets) -> Vec<Members> {
    let mut rows_of_code = vec![Vec::new(); words.spellings.len()];
    words.codes.iter().enumerate().for_each(|(row, &code)| rows_of_code[code as usize].push(row));
    let mut groups: Vec<Members> = Vec::new();
    for value in words.groups(0..words.codes.len(), str::to_lowercase) {
        let rows = value.codes.iter().flat_map(|&code| &rows_of_code[code]).copied().collect();
        groups.push(Members { name: value.name.into(), rows });
    }
    if groups.iter().any(|group| parse_number(&group.name).is_err()) {
        groups.sort_by_key(|group| std::cmp::Reverse(group.rows.len()));
        return groups;
    }
    let number = |name: &str| parse_number(name).unwrap_or(f32::NAN);
    groups.retain(|group| !number(&group.name).is_nan());
    groups.sort_by(|a, b| number(&a.name).total_cmp(&number(&b.name)));
    if groups.len() <= FEW_NUMBERS {
        return groups;
    }
    let of_code: Vec<f32> = words.spellings.iter().map(|spelling| number(spelling)).collect();
    let values: Vec<f32> = words.codes.iter().map(|&code| of_code[code as usize]).collect();
    bands(&values, targets)
}

/// About equal bands of a number. An end is shown as a value only if enough customers have it, and
/// the lowest and the highest are never shown.
fn bands(values: &[f32], targets: &Targets) -> Vec<Members> {
    let distribution =
        Distribution::new(values.iter().copied(), targets.weights(), targets.groups());
    let cuts = distribution.thresholds(BANDS);
    let band = |index: usize| {
        let is_inside = |&row: &usize| {
            !values[row].is_nan() && cuts.partition_point(|&cut| cut < values[row]) == index
        };
        let rows: Vec<usize> = (0..values.len()).filter(is_inside).collect();
        let shown = |cut: &f32, nearest: fn(f32, f32) -> f32| {
            let end = rows.iter().map(|&row| values[row]).reduce(nearest);
            end.filter(|&end| distribution.is_common(end)).unwrap_or(*cut)
        };
        let low = index.checked_sub(1).map(|below| shown(&cuts[below], f32::min));
        let high = cuts.get(index).map(|cut| shown(cut, f32::max));
        let name = match (low, high) {
            (Some(low), Some(high)) if low == high => low.to_string(),
            (Some(low), Some(high)) => format!("{low} to {high}"),
            (None, Some(high)) => format!("up to {high}"),
            (Some(low), None) => format!("{low} or more"),
            (None, None) => "any number".into(),
        };
        Members { name, rows }
    };
    (0..=cuts.len()).map(band).collect()
}

/// Pools the groups that are too small or too many. If the pool is itself too small, it takes in the
/// smallest other group, or its figures could be worked out from the rest.
fn pool_small_groups(groups: Vec<Members>, targets: &Targets) -> Vec<Members> {
    let has_customers = |rows: &[usize]| are_enough(rows.iter().map(|&row| targets.group(row)));
    let mut shown = Vec::new();
    let mut pooled = Vec::new();
    for group in groups {
        if shown.len() < MOST_GROUPS && has_customers(&group.rows) {
            shown.push(group);
        } else {
            pooled.extend(group.rows);
        }
    }
    if !pooled.is_empty()
        && !has_customers(&pooled)
        && let Some(smallest) = (0..shown.len()).min_by_key(|&place| shown[place].rows.len())
    {
        pooled.extend(shown.remove(smallest).rows);
    }
    if has_customers(&pooled) {
        shown.push(Members { name: "(others)".into(), rows: pooled });
    }
    shown
}

impl Group {
    /// The chance of so low an approval rate, were it really four fifths of `other`'s.
    fn four_fifths_p_value(&self, other: &Self) -> Option<f64> {
        // One more customer of each kind keeps a rate of 0 or 1 from looking certain.
        let variance = |group: &Self| {
            let customers = group.effective_customers;
            let rate = (group.approval_rate? * customers + 1.0) / (customers + 2.0);
            Some(rate * (1.0 - rate) / (customers + 2.0))
        };
        let shortfall = LEAST_RATIO * other.approval_rate? - self.approval_rate?;
        let error = (variance(self)? + LEAST_RATIO.powi(2) * variance(other)?).sqrt();
        Some(normal_tail(shortfall / error))
    }

    fn new(Members { name, rows }: Members, outcomes: &[RowOutcome], targets: &Targets) -> Self {
        let share = |answer: fn(&RowOutcome) -> Option<bool>| {
            weighted_share(&rows, targets, |row| answer(&outcomes[row]))
        };
        let places: Vec<u32> = rows.iter().map(|&row| row as u32).collect();
        Self {
            effective_customers: targets.select(&places).effective_customers(),
            group: name,
            rows: rows.len(),
            error_rate: share(|row| Some(row.is_wrong)).unwrap_or(0.0),
            positive_rate: share(|row| row.is_positive),
            approval_rate: share(|row| row.is_approved),
            approval_ratio: None,
            good_not_approved: share(|row| {
                Some(!row.is_approved?).filter(|_| row.is_bad == Some(false))
            }),
            bad_approved: share(|row| row.is_approved.filter(|_| row.is_bad == Some(true))),
        }
    }
}

impl Groups {
    fn large(&self) -> impl Iterator<Item = &Group> + Clone {
        self.groups.iter().filter(|group| group.rows >= LEAST_ROWS)
    }

    /// The large group with the lowest approval ratio, of those that are clearly below four fifths
    /// if there are any, and whether there are.
    pub(crate) fn least_approved(&self) -> Option<(&Group, bool)> {
        let count = self.large().count();
        let is_clearly_below = |group: &&Group| {
            let p_values = self.large().filter_map(|other| group.four_fifths_p_value(other));
            p_values.fold(1.0, f64::min) * ((count * (count - 1)).max(1) as f64) < FALSE_ALARMS
        };
        let by_ratio = |a: &&Group, b: &&Group| {
            a.approval_ratio.unwrap_or(0.0).total_cmp(&b.approval_ratio.unwrap_or(0.0))
        };
        let clear = self.large().filter(is_clearly_below).min_by(by_ratio);
        Some((clear.or_else(|| self.large().min_by(by_ratio))?, clear.is_some()))
    }

    /// `words`, `outcomes` and `targets` are of the same rows.
    pub(crate) fn new(
        column: &str,
        words: &Words,
        outcomes: &[RowOutcome],
        targets: &Targets,
    ) -> Self {
        let mut members = by_value(words, targets);
        let mut has_value = vec![false; outcomes.len()];
        members.iter().flat_map(|group| &group.rows).for_each(|&row| has_value[row] = true);
        let missing = (0..outcomes.len()).filter(|&row| !has_value[row]).collect();
        members.push(Members { name: "(empty)".into(), rows: missing });

        let pooled = pool_small_groups(members, targets);
        let mut groups: Vec<Group> =
            pooled.into_iter().map(|own| Group::new(own, outcomes, targets)).collect();
        let large = groups.iter().filter(|group| group.rows >= LEAST_ROWS);
        let highest_rate = large.filter_map(|group| group.approval_rate).fold(0.0, f64::max);
        if highest_rate > 0.0 {
            for group in &mut groups {
                group.approval_ratio = group.approval_rate.map(|rate| rate / highest_rate);
            }
        }
        Self { column: column.into(), groups }
    }
}
