//! Fields as bytes: the bins that trees are grown on, and the fewer that a finished model keeps.

use super::Distribution;
use crate::numeric::Targets;
use crate::samples::Sample;
use rayon::prelude::*;
use scorelet_graph::{BinColumn, Cuts, Graph, Range, Stage};
use std::collections::BTreeMap;

/// One byte value is kept for missing values.
pub(crate) const MAX_BINS: usize = 255;
/// A category's class shares are pulled towards the overall ones by this many rows' worth.
const PRIOR_ROWS: f64 = 20.0;
/// The steps of power iteration that find the direction in which categories differ most.
const POWER_STEPS: usize = 20;

/// Which rows a split moves: those whose bin is above the threshold.
#[derive(Clone, Copy, Default)]
pub(crate) struct SplitRule {
    pub field: u16,
    pub threshold: u8,
    /// Keeps back the bin of missing values, which is otherwise above every threshold.
    pub missing_stays: bool,
}

impl SplitRule {
    /// `missing_stays` is `None` if no row at the split had a missing value. Those then go the way
    /// of the typical value.
    pub fn new(field: usize, bins: &FieldBins, threshold: u8, missing_stays: Option<bool>) -> Self {
        let missing_stays =
            bins.has_missing_bin && missing_stays.unwrap_or(bins.typical <= threshold);
        Self { field: field as u16, threshold, missing_stays }
    }
}

/// How one field becomes a byte.
#[derive(Clone)]
pub(crate) struct FieldBins {
    cuts: Cuts,
    /// A value in the middle of each bin.
    centres: Vec<f32>,
    /// The bin of a missing value.
    missing: u8,
    /// The bin of the typical value.
    typical: u8,
    /// How many byte values it uses.
    pub count: usize,
    /// Whether missing values have the last bin to themselves, so that each split picks their side.
    pub has_missing_bin: bool,
}

fn thresholds(ascending: Vec<f32>) -> Cuts {
    Cuts::Thresholds { ascending, zero_is_missing: false }
}

impl FieldBins {
    fn of_number(distribution: &Distribution, has_missing_bin: bool, bins: usize) -> Self {
        let ascending = distribution.thresholds(bins);
        let typical_value = distribution.typical();
        let typical = ascending.partition_point(|&threshold| threshold < typical_value) as u8;
        let count = ascending.len() + 1 + usize::from(has_missing_bin);
        Self {
            centres: distribution.centres(&ascending),
            cuts: thresholds(ascending),
            missing: if has_missing_bin { (count - 1) as u8 } else { typical },
            typical,
            count,
            has_missing_bin,
        }
    }

    /// Ranks the levels, which are the categories, "other" and the missing value, so that one
    /// threshold parts unlike ones. They go in the user's order, or else by their class shares.
    fn of_category(sample: &Sample, targets: &Targets, index: usize, mode: usize) -> Self {
        let field = &sample.fields()[index];
        let scores: Vec<f64> = match &field.ranks {
            Some(ranks) => {
                // "Other" and the missing value stand beside the commonest category.
                let usual = ranks.get(mode).unwrap_or(&0.5);
                ranks.iter().chain([usual; 2]).map(|&rank| rank.into()).collect()
            }
            None => principal_scores(&level_weights(sample, targets, index), &targets.priors()),
        };
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let count = order.len().min(MAX_BINS);
        let mut table = vec![0; order.len()];
        for (rank, &level) in order.iter().enumerate() {
            table[level] = (rank * count / order.len()) as u8;
        }
        let typical = table[mode];
        let learned_missing = table.pop().filter(|_| field.learns_missing);
        Self {
            cuts: Cuts::Table(table),
            centres: (0..count).map(|bin| bin as f32).collect(),
            missing: learned_missing.unwrap_or(typical),
            typical,
            count,
            has_missing_bin: false,
        }
    }

    /// A threshold from `lowest` up to, but not including, `highest`. It is `share` of the way between
    /// the two bins' values, so that a wide stretch with no rows is likely to be cut.
    pub fn threshold_at(&self, share: f32, lowest: u8, highest: u8) -> u8 {
        let lowest = usize::from(lowest);
        let highest = usize::from(highest);
        let value = self.centres[lowest] * (1.0 - share) + self.centres[highest] * share;
        (lowest + self.centres[lowest + 1..highest].partition_point(|&centre| centre < value)) as u8
    }

    /// The field's column with only the cuts above the bins in `kept`, which ascend.
    fn reduced(&self, source: u32, kept: &[u8], missing_stays: bool) -> BinColumn {
        let reduce = |bin: u8| kept.partition_point(|&cut| cut < bin) as u8;
        let cuts = match &self.cuts {
            // The cut above the last number, which parts only the missing values, has no threshold.
            Cuts::Thresholds { ascending, .. } => thresholds(
                kept.iter().filter_map(|&cut| ascending.get(usize::from(cut)).copied()).collect(),
            ),
            Cuts::Table(table) => Cuts::Table(table.iter().map(|&bin| reduce(bin)).collect()),
        };
        BinColumn { source, cuts, missing: if missing_stays { 0 } else { reduce(self.missing) } }
    }
}

/// The weight of each class in each level of a category field.
fn level_weights(sample: &Sample, targets: &Targets, field: usize) -> Vec<Vec<f64>> {
    let missing_level = sample.fields()[field].category_count().unwrap_or(0) + 1;
    let mut weights = vec![vec![0.0; targets.classes()]; missing_level + 1];
    for (place, value) in sample.column(field).enumerate() {
        let level = if value.is_nan() { missing_level } else { value as usize };
        weights[level][targets.class(place)] += targets.weight(place);
    }
    weights
}

/// Where each level's smoothed class shares lie along the direction in which they vary most.
fn principal_scores(level_weights: &[Vec<f64>], priors: &[f64]) -> Vec<f64> {
    let totals: Vec<f64> = level_weights.iter().map(|weights| weights.iter().sum()).collect();
    let departure = |(weights, total): (&Vec<f64>, &f64)| {
        let of_class =
            |(weight, prior): (&f64, &f64)| (weight - total * prior) / (total + PRIOR_ROWS);
        weights.iter().zip(priors).map(of_class).collect()
    };
    let departures: Vec<Vec<f64>> = level_weights.iter().zip(&totals).map(departure).collect();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut direction: Vec<f64> = (0..priors.len()).map(|class| (class as f64).sqrt()).collect();
    for _ in 0..POWER_STEPS {
        let mut next = vec![0.0; priors.len()];
        for (shares, total) in departures.iter().zip(&totals) {
            let pull = total * dot(&direction, shares);
            next.iter_mut().zip(shares).for_each(|(sum, share)| *sum += pull * share);
        }
        let length = dot(&next, &next).sqrt().max(1e-100);
        direction = next.iter().map(|part| part / length).collect();
    }
    departures.iter().map(|shares| dot(&direction, shares)).collect()
}

/// Every field's bins, fitted on training rows.
pub(crate) struct Binning {
    pub fields: Vec<FieldBins>,
}

/// A sample's rows, by place, as bins.
pub(crate) struct Binned {
    pub by_row: Vec<u8>,
    by_field: Vec<u8>,
    rows: usize,
}

impl Binned {
    #[inline(always)]
    pub fn field(&self, field: usize) -> &[u8] {
        &self.by_field[field * self.rows..][..self.rows]
    }
}

impl Binning {
    /// Gives each number up to `bins` bins.
    pub fn fit(sample: &Sample, bins: usize) -> Self {
        let targets = sample.targets();
        let of_field = |(index, distribution): (usize, Distribution)| {
            let field = &sample.fields()[index];
            if field.is_category() {
                FieldBins::of_category(sample, &targets, index, distribution.mode() as usize)
            } else {
                FieldBins::of_number(&distribution, field.learns_missing, bins)
            }
        };
        let distributions = Distribution::of_fields(sample).into_par_iter();
        Self { fields: distributions.enumerate().map(of_field).collect() }
    }

    /// Bins the rows with the runtime's own stage.
    pub fn bin(&self, sample: &Sample) -> Binned {
        let width = self.fields.len();
        let column = |(bins, source): (&FieldBins, u32)| BinColumn {
            source,
            cuts: bins.cuts.clone(),
            missing: bins.missing,
        };
        let mut graph = Graph::of_numbers(width);
        graph.push(Stage::Bins(self.fields.iter().zip(0..).map(column).collect()));
        let by_row = sample.last_bytes(&graph.prefix().open().expect("the bins are valid"), width);
        let mut by_field = vec![0; by_row.len()];
        by_field.par_chunks_mut(sample.len()).enumerate().for_each(|(field, bins)| {
            for (bin, row) in bins.iter_mut().zip(by_row.chunks_exact(width)) {
                *bin = row[field];
            }
        });
        Binned { by_row, by_field, rows: sample.len() }
    }

    /// Adds a bins stage with only the cuts that `rules` need. `source` says which float holds each field.
    pub fn add_stage(
        &self,
        rules: impl Iterator<Item = SplitRule>,
        source: impl Fn(usize) -> u32,
        graph: &mut Graph,
    ) -> StoredBins {
        let mut used_cuts: BTreeMap<(u16, bool), [bool; 256]> = BTreeMap::new();
        for rule in rules {
            let used = used_cuts.entry((rule.field, rule.missing_stays)).or_insert([false; 256]);
            used[usize::from(rule.threshold)] = true;
        }
        let mut column_of_field = vec![[0; 2]; self.fields.len()];
        let mut columns = Vec::new();
        let mut kept_cuts = Vec::new();
        for ((field, missing_stays), used) in used_cuts {
            let field = usize::from(field);
            let kept: Vec<u8> = (0..=u8::MAX).filter(|&cut| used[usize::from(cut)]).collect();
            column_of_field[field][usize::from(missing_stays)] = columns.len() as u32;
            columns.push(self.fields[field].reduced(source(field), &kept, missing_stays));
            kept_cuts.push(kept);
        }
        StoredBins { bytes: graph.push(Stage::Bins(columns)), column_of_field, kept_cuts }
    }
}

/// The columns of a model's bins stage. A field whose missing values go both ways has two.
pub(crate) struct StoredBins {
    pub bytes: Range,
    column_of_field: Vec<[u32; 2]>,
    kept_cuts: Vec<Vec<u8>>,
}

impl StoredBins {
    /// The column and the threshold that carry out `rule`.
    pub fn translate(&self, rule: SplitRule) -> (u32, u8) {
        let column = self.column_of_field[usize::from(rule.field)][usize::from(rule.missing_stays)];
        (column, self.kept_cuts[column as usize].partition_point(|&cut| cut < rule.threshold) as u8)
    }
}
