//! Fields as bytes: the bins that trees are grown on, and the fewer that a finished model keeps.

use super::grow::{Rule, Tree};
use crate::distribution::Distribution;
use crate::draft::{self, Draft};
use crate::sample::Sample;
use rayon::prelude::*;
use scorelet_formats::trees::{Bins, Column};
use scorelet_formats::{Range, Stage};
use std::collections::BTreeMap;

/// One byte value is kept for gaps.
pub(crate) const MAX_BINS: usize = 255;
/// A category's class shares are pulled towards the overall ones by this many rows' worth.
const PRIOR_ROWS: f64 = 20.0;

#[derive(Clone)]
enum Cuts {
    Thresholds(Vec<f32>),
    /// Each category's bin, and last that of "other".
    Table(Vec<u8>),
}

/// How one field becomes a byte.
#[derive(Clone)]
pub(crate) struct FieldBins {
    cuts: Cuts,
    /// A value in the middle of each bin.
    centres: Vec<f32>,
    gap: u8,
    /// How many byte values it uses.
    pub count: usize,
    /// Whether gaps have the last bin to themselves, so that each split picks their side.
    pub has_gap_bin: bool,
    /// The typical value's bin, whose side gaps take at a split that saw none.
    pub typical: u8,
}

impl FieldBins {
    fn number(distribution: &Distribution, has_gap_bin: bool, bins: usize) -> Self {
        let (thresholds, typical) = (distribution.thresholds(bins), distribution.typical());
        let typical = thresholds.partition_point(|&threshold| threshold < typical) as u8;
        let count = thresholds.len() + 1 + usize::from(has_gap_bin);
        Self {
            centres: distribution.centres(&thresholds),
            cuts: Cuts::Thresholds(thresholds),
            gap: if has_gap_bin { (count - 1) as u8 } else { typical },
            count,
            has_gap_bin,
            typical,
        }
    }

    /// Ranks the categories in their own order or by their class shares, so that one threshold
    /// parts unlike ones.
    fn category(sample: &Sample, field: usize, categories: usize, mode: f32) -> Self {
        // The levels are the categories, "other" and the gap.
        let mut counts = vec![vec![0.0; sample.data.classes]; categories + 2];
        for &row in &sample.rows {
            let value = sample.row(row)[field];
            counts[if value.is_nan() { categories + 1 } else { value as usize }]
                [usize::from(sample.data.labels[row as usize])] += 1.0;
        }
        let scores = match &sample.data.fields[field].ranks {
            // "Other" and the gap stand beside the commonest category.
            Some(ranks) => ranks
                .iter()
                .chain([ranks.get(mode as usize).unwrap_or(&0.5); 2])
                .map(|&rank| rank.into())
                .collect(),
            None => principal_scores(&counts, &sample.priors()),
        };
        let mut order: Vec<usize> = (0..counts.len()).collect();
        order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let count = order.len().min(MAX_BINS);
        let mut table = vec![0; order.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(rank, &level)| table[level] = (rank * count / order.len()) as u8);
        let (typical, learned) = (table[mode as usize], table.pop());
        let gap = learned.filter(|_| sample.data.fields[field].expects_gaps).unwrap_or(typical);
        Self {
            cuts: Cuts::Table(table),
            centres: (0..count).map(|bin| bin as f32).collect(),
            gap,
            count,
            has_gap_bin: false,
            typical,
        }
    }

    /// A threshold from `lowest` up to, but not including, `highest`. It is `share` of the way between
    /// the two bins' values, so that a wide stretch with no rows is likely to be cut.
    pub fn threshold_at(&self, share: f32, lowest: u8, highest: u8) -> u8 {
        let (lowest, highest) = (usize::from(lowest), usize::from(highest));
        let value = self.centres[lowest] * (1.0 - share) + self.centres[highest] * share;
        (lowest + self.centres[lowest + 1..highest].partition_point(|&centre| centre < value)) as u8
    }

    /// The same field with only the cuts above the bins in `kept`, which ascend.
    fn reduced(&self, kept: &[u8], gaps_stay: bool) -> Self {
        let reduce = |bin: u8| kept.partition_point(|&cut| cut < bin) as u8;
        let cuts = match &self.cuts {
            // The cut above the last number, which parts only the gaps, has no threshold.
            Cuts::Thresholds(all) => Cuts::Thresholds(
                kept.iter().filter_map(|&cut| all.get(usize::from(cut)).copied()).collect(),
            ),
            Cuts::Table(table) => Cuts::Table(table.iter().map(|&bin| reduce(bin)).collect()),
        };
        Self {
            cuts,
            centres: Vec::new(),
            gap: if gaps_stay { 0 } else { reduce(self.gap) },
            ..*self
        }
    }
}

/// Where each level's smoothed class shares lie along the direction in which they vary most.
fn principal_scores(counts: &[Vec<f64>], priors: &[f64]) -> Vec<f64> {
    let departure = |counts: &Vec<f64>| {
        let rows: f64 = counts.iter().sum();
        (
            rows,
            counts
                .iter()
                .zip(priors)
                .map(|(count, prior)| (count - rows * prior) / (rows + PRIOR_ROWS))
                .collect(),
        )
    };
    let levels: Vec<(f64, Vec<f64>)> = counts.iter().map(departure).collect();
    let along = |direction: &[f64], shares: &[f64]| {
        direction.iter().zip(shares).map(|(a, b)| a * b).sum::<f64>()
    };
    let mut direction: Vec<f64> = (0..priors.len()).map(|class| (class as f64).sqrt()).collect();
    for _ in 0..20 {
        let mut next = vec![0.0; priors.len()];
        for (rows, shares) in &levels {
            let weight = rows * along(&direction, shares);
            next.iter_mut().zip(shares).for_each(|(sum, share)| *sum += weight * share);
        }
        let length = along(&next, &next).sqrt().max(1e-100);
        direction = next.iter().map(|part| part / length).collect();
    }
    levels.iter().map(|(_, shares)| along(&direction, shares)).collect()
}

fn lower_bins<'a>(columns: impl Iterator<Item = (u32, &'a FieldBins)>, draft: &mut Draft) -> Range {
    let mut writer = BinsWriter::default();
    for (source, bins) in columns {
        match &bins.cuts {
            Cuts::Thresholds(own) => writer.number(source, Column::NUMBER, own, bins.gap),
            Cuts::Table(own) => writer.category(source, own, bins.gap),
        }
    }
    writer.lower(draft)
}

/// A bins stage, column by column.
#[derive(Default)]
pub(crate) struct BinsWriter {
    columns: Vec<Column>,
    thresholds: Vec<f32>,
    tables: Vec<u8>,
}

impl BinsWriter {
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    pub fn number(&mut self, source: u32, kind: u8, thresholds: &[f32], gap: u8) {
        self.columns.push(Column { source, len: thresholds.len() as u16, kind, gap });
        self.thresholds.extend(thresholds);
    }

    pub fn category(&mut self, source: u32, table: &[u8], gap: u8) {
        self.columns.push(Column { source, len: table.len() as u16, kind: Column::CATEGORY, gap });
        self.tables.extend(table);
    }

    pub fn lower(self, draft: &mut Draft) -> Range {
        let stage = Bins {
            thresholds: draft.overread(&self.thresholds),
            columns: draft.array(&self.columns),
            tables: draft.array(&self.tables),
        };
        draft.stage(Stage::Bins(stage), self.len())
    }
}

/// Every field's bins, fitted on training rows.
pub(crate) struct Binning {
    pub fields: Vec<FieldBins>,
}

/// A sample's rows, numbered from 0, as bins.
pub(crate) struct Binned {
    pub rows: usize,
    pub by_row: Vec<u8>,
    by_field: Vec<u8>,
}

impl Binned {
    #[inline(always)]
    pub fn field(&self, field: usize) -> &[u8] {
        &self.by_field[field * self.rows..][..self.rows]
    }
}

impl Binning {
    pub fn fit(sample: &Sample, bins: usize) -> Self {
        let fit =
            |(index, (field, distribution)): (usize, (&crate::schema::Field, Distribution))| {
                match &field.categories {
                    Some(categories) => FieldBins::category(
                        sample,
                        index,
                        categories.names.len(),
                        distribution.mode(),
                    ),
                    None => FieldBins::number(&distribution, field.expects_gaps, bins),
                }
            };
        Self {
            fields: sample
                .data
                .fields
                .par_iter()
                .zip(Distribution::of_fields(sample))
                .enumerate()
                .map(fit)
                .collect(),
        }
    }

    /// Bins the rows with the runtime's own stage.
    pub fn bin(&self, sample: &Sample) -> Binned {
        let (rows, width) = (sample.len(), self.fields.len());
        let mut draft = Draft::of_fields(&sample.data.fields);
        lower_bins((0..).zip(&self.fields), &mut draft);
        let by_row =
            sample.through(&draft::open(&draft.into_pipeline()), width, |block| block.bytes);
        let mut by_field = vec![0; by_row.len()];
        by_field.par_chunks_mut(rows).enumerate().for_each(|(field, bins)| {
            bins.iter_mut()
                .zip(by_row.chunks_exact(width))
                .for_each(|(bin, row)| *bin = row[field]);
        });
        Binned { rows, by_row, by_field }
    }

    /// Adds the bins stage that `trees` need. `source` says which float holds each field.
    pub fn lower<'a>(
        &self,
        trees: impl Iterator<Item = &'a Tree>,
        source: impl Fn(usize) -> u32,
        draft: &mut Draft,
    ) -> Columns {
        let mut used: BTreeMap<(u16, bool), [bool; 256]> = BTreeMap::new();
        for split in trees.flat_map(|tree| &tree.splits) {
            used.entry(split.rule.key()).or_insert([false; 256])
                [usize::from(split.rule.threshold)] = true;
        }
        let (mut places, mut reduced) = (vec![[0; 2]; self.fields.len()], Vec::new());
        let mut kept: Vec<Vec<u8>> = Vec::new();
        for (column, ((field, gaps_stay), used)) in used.into_iter().enumerate() {
            let field = usize::from(field);
            places[field][usize::from(gaps_stay)] = column;
            kept.push((0..=u8::MAX).filter(|&cut| used[usize::from(cut)]).collect());
            reduced.push((source(field), self.fields[field].reduced(&kept[column], gaps_stay)));
        }
        let range = lower_bins(reduced.iter().map(|(source, bins)| (*source, bins)), draft);
        Columns { range, places, kept }
    }
}

/// The bytes that a lowered bins stage writes. A field whose gaps go both ways has two.
pub(crate) struct Columns {
    pub range: Range,
    places: Vec<[usize; 2]>,
    kept: Vec<Vec<u8>>,
}

impl Columns {
    /// For trees whose rules name a column and a threshold of `range` outright.
    pub fn direct(range: Range) -> Self {
        Self { range, places: Vec::new(), kept: Vec::new() }
    }

    /// The column and threshold that carry out `rule`.
    pub(super) fn translate(&self, rule: Rule) -> (usize, u8) {
        let Some(places) = self.places.get(usize::from(rule.field)) else {
            return (rule.field.into(), rule.threshold);
        };
        let column = places[usize::from(rule.gaps_stay)];
        (column, self.kept[column].partition_point(|&cut| cut < rule.threshold) as u8)
    }
}
