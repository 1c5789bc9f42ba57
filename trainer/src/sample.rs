//! Labelled rows, and ways to split them.

use crate::schema::Field;
use rand::prelude::*;
use rayon::prelude::*;
use scorelet_runtime::{Block, Pipeline};

/// A generator whose stream is the same on every platform.
pub(crate) type Random = rand::rngs::Xoshiro256PlusPlus;

/// An independent stream for each `purpose`, so that parallel work repeats.
pub(crate) fn random(seed: u64, purpose: u64) -> Random {
    Random::seed_from_u64(Random::seed_from_u64(seed).next_u64() ^ purpose)
}

/// Rows as the runtime takes them.
pub(crate) struct Data {
    pub fields: Vec<Field>,
    pub values: Vec<f32>,
    pub labels: Vec<u16>,
    pub classes: usize,
    /// For each row, the earlier row that it was made from, or itself if it is real. This is empty if
    /// all are real.
    pub parents: Vec<u32>,
}

impl Data {
    /// Rows of `width` numbers, with no names and no labels.
    pub fn unnamed(values: Vec<f32>, width: usize) -> Self {
        Self {
            fields: vec![Field::default(); width],
            labels: vec![0; values.len() / width],
            values,
            classes: 0,
            parents: Vec::new(),
        }
    }

    fn parent(&self, row: u32) -> u32 {
        self.parents.get(row as usize).copied().unwrap_or(row)
    }

    /// Only labels, to split by.
    pub fn of_labels(labels: Vec<u16>, classes: usize) -> Self {
        Self { labels, classes, ..Self::unnamed(Vec::new(), 1) }
    }
}

/// Some of the rows of a [`Data`], ascending. A row that weighs more is repeated.
#[derive(Clone)]
pub(crate) struct Sample<'a> {
    pub data: &'a Data,
    pub rows: Vec<u32>,
}

/// Rows to fit on, and rows to check the fit on.
pub(crate) type Fold<'a> = (Sample<'a>, Sample<'a>);

impl<'a> Sample<'a> {
    pub fn all(data: &'a Data) -> Self {
        Self { data, rows: (0..data.labels.len() as u32).collect() }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Each real row once. Whatever the file stores must stand for several of these.
    pub fn originals(&self) -> Self {
        let mut rows = self.rows.clone();
        rows.dedup();
        rows.retain(|&row| self.data.parent(row) == row);
        Self { data: self.data, rows }
    }

    /// For each place, the first place that holds the same row or its parent. Such a family is never
    /// parted, or a fit would be checked on rows that it has seen.
    pub fn families(&self) -> Vec<u32> {
        let mut first = 0;
        let family = |(place, row): (usize, &u32)| {
            first = if self.data.parent(*row) == self.data.parent(self.rows[first]) {
                first
            } else {
                place
            };
            first as u32
        };
        self.rows.iter().enumerate().map(family).collect()
    }

    /// How many logits a model of these classes has: two classes share one.
    pub fn logits(&self) -> usize {
        if self.data.classes == 2 { 1 } else { self.data.classes }
    }

    pub fn labels(&self) -> Vec<u16> {
        self.rows.iter().map(|&row| self.data.labels[row as usize]).collect()
    }

    pub fn class_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.data.classes];
        self.rows.iter().for_each(|&row| counts[usize::from(self.data.labels[row as usize])] += 1);
        counts
    }

    /// Each class's share of the rows, never quite 0.
    pub fn priors(&self) -> Vec<f64> {
        let total = self.len() as f64 + 0.01 * self.data.classes as f64;
        self.class_counts().iter().map(|&count| (count as f64 + 0.01) / total).collect()
    }

    /// The logits that give the priors.
    pub fn prior_logits(&self) -> Vec<f32> {
        match self.priors()[..] {
            [first, second] => vec![(second / first).ln() as f32],
            ref priors => priors.iter().map(|prior| prior.ln() as f32).collect(),
        }
    }

    pub fn row(&self, row: u32) -> &'a [f32] {
        &self.data.values[row as usize * self.data.fields.len()..][..self.data.fields.len()]
    }

    /// The rows' values, one row after another.
    pub fn values(&self) -> Vec<f32> {
        self.gather(&self.rows)
    }

    fn gather(&self, rows: &[u32]) -> Vec<f32> {
        let mut values = Vec::with_capacity(rows.len() * self.data.fields.len());
        rows.iter().for_each(|&row| values.extend_from_slice(self.row(row)));
        values
    }

    /// At most `most` of the rows, picked at random but always the same.
    pub fn thinned(&self, most: usize) -> Self {
        if self.len() <= most {
            return self.clone();
        }
        let mut rows: Vec<u32> = self.rows.sample(&mut random(0, 0), most).copied().collect();
        rows.sort_unstable();
        Self { data: self.data, rows }
    }

    /// Runs the rows through `pipeline`, and returns the last `width` values that `pick` finds
    /// for each, row by row.
    pub fn through<T: Copy + Default + Send>(
        &self,
        pipeline: &Pipeline,
        width: usize,
        pick: impl for<'b> Fn(&Block<'b>) -> &'b [T] + Sync,
    ) -> Vec<T> {
        const CHUNK: usize = 1024;
        let mut output = vec![T::default(); self.len() * width];
        let workspace = || vec![0; pipeline.batch_workspace_bytes()];
        output.par_chunks_mut(CHUNK * width).zip(self.rows.par_chunks(CHUNK)).for_each_init(
            workspace,
            |workspace, (output, rows)| {
                let mut visit = |block: Block| {
                    let values = pick(&block);
                    let values = &values[values.len() - width * block.lanes..];
                    for (lane, row) in block.rows.clone().enumerate() {
                        for (output, column) in output[row * width..][..width]
                            .iter_mut()
                            .zip(values.chunks_exact(block.lanes))
                        {
                            *output = column[lane];
                        }
                    }
                };
                let run = pipeline.run(
                    &self.gather(rows),
                    self.data.fields.len(),
                    rows.len(),
                    workspace,
                    &mut visit,
                );
                run.expect("the rows and the workspace were made for this pipeline");
            },
        );
        output
    }

    /// Splits the rows' places in the sample by where each falls, from 0 to 1, in a shuffle of its
    /// class. A class always keeps a row to fit on.
    fn stratified(&self, seed: u64, checked: impl Fn(f64) -> bool) -> (Vec<u32>, Vec<u32>) {
        let (families, labels) = (self.families(), self.labels());
        let mut order: Vec<u32> =
            (0..self.len() as u32).filter(|&place| families[place as usize] == place).collect();
        order.shuffle(&mut random(seed, 1));
        let mut counts = vec![0; self.data.classes];
        order.iter().for_each(|&place| counts[usize::from(labels[place as usize])] += 1);
        let (mut seen, mut held) = (vec![0; counts.len()], vec![0; counts.len()]);
        let mut is_checked = vec![false; self.len()];
        for place in order {
            let class = usize::from(labels[place as usize]);
            if checked((seen[class] as f64 + 0.5) / counts[class] as f64)
                && held[class] + 1 < counts[class]
            {
                is_checked[place as usize] = true;
                held[class] += 1;
            }
            seen[class] += 1;
        }
        (0..self.len() as u32).partition(|&place| !is_checked[families[place as usize] as usize])
    }

    /// The rows at these places.
    pub fn at(&self, places: &[u32]) -> Self {
        Self {
            data: self.data,
            rows: places.iter().map(|&place| self.rows[place as usize]).collect(),
        }
    }

    fn fold(&self, (fitted, checked): (Vec<u32>, Vec<u32>)) -> Fold<'a> {
        (self.at(&fitted), self.at(&checked))
    }

    /// The places of the rows to fit on, and of `share` of each class to hold out.
    pub fn split_places(&self, share: f64, seed: u64) -> (Vec<u32>, Vec<u32>) {
        self.stratified(seed, |place| place < share)
    }

    /// Holds out `share` of each class.
    pub fn split(&self, share: f64, seed: u64) -> Fold<'a> {
        self.fold(self.split_places(share, seed))
    }

    /// Folds of a stratified five-fold cross-validation: as many of the five as it takes to check
    /// `enough` rows.
    pub fn folds(&self, enough: usize, seed: u64) -> Vec<Fold<'a>> {
        self.first_folds((5 * enough).div_ceil(self.len().max(1)).min(5), 5, seed)
    }

    /// The first `count` folds of a stratified cross-validation in `parts` folds.
    pub fn first_folds(&self, count: usize, parts: usize, seed: u64) -> Vec<Fold<'a>> {
        let fold = |fold| {
            self.fold(self.stratified(seed, |place| (place * parts as f64) as usize == fold))
        };
        (0..count).map(fold).filter(|(_, checked)| checked.len() > 0).collect()
    }
}
