//! Random splits and folds, stratified by class, that keep each customer's rows on one side.

use super::Sample;
use crate::numeric::{Random, Targets};
use rand::prelude::*;

/// The parts of the usual cross-validation.
const PARTS: usize = 5;

/// Rows to fit on, and other customers' rows to check the fit on.
pub(crate) struct Fold<'a> {
    pub fitted: Sample<'a>,
    pub checked: Sample<'a>,
}

/// Some or all folds of a cross-validation. None is without rows to check.
pub(crate) struct Folds<'a> {
    pub each: Vec<Fold<'a>>,
    /// Every fold's checked rows, one fold after another.
    pub checked: Sample<'a>,
}

impl Folds<'_> {
    pub fn is_empty(&self) -> bool {
        self.each.is_empty()
    }

    /// What predictions for the checked rows are judged by.
    pub fn targets(&self) -> Targets {
        self.checked.targets()
    }
}

/// A sample's customers in a random order.
///
/// Each belongs to the stratum of the rarest class among its rows, and has a position from 0 to 1
/// among the rows of that stratum. A split checks the customers whose positions lie in some range.
struct Shuffle {
    labels: Vec<u16>,
    class_counts: Vec<usize>,
    /// The sample's places, with each customer's together.
    places: Vec<u32>,
    /// Where each customer's lie in `places`.
    customers: Vec<std::ops::Range<u32>>,
    stratum_rows: Vec<usize>,
}

impl Shuffle {
    fn new(sample: &Sample, mut random: Random) -> Self {
        let group = |place: &u32| sample.set.group(sample.rows[*place as usize]);
        let mut places: Vec<u32> = (0..sample.len() as u32).collect();
        places.sort_by_key(group);
        let mut customers = Vec::new();
        let mut start = 0;
        for own in places.chunk_by(|a, b| group(a) == group(b)) {
            customers.push(start..start + own.len() as u32);
            start += own.len() as u32;
        }
        customers.shuffle(&mut random);

        let class_counts = sample.class_counts();
        let mut stratum_rows = vec![0; class_counts.len()];
        let mut shuffle = Self {
            labels: sample.labels(),
            class_counts,
            places,
            customers,
            stratum_rows: Vec::new(),
        };
        for places in shuffle.each_customer() {
            stratum_rows[shuffle.stratum(places)] += places.len();
        }
        shuffle.stratum_rows = stratum_rows;
        shuffle
    }

    fn each_customer(&self) -> impl Iterator<Item = &[u32]> {
        self.customers.iter().map(|own| &self.places[own.start as usize..own.end as usize])
    }

    fn classes<'s>(&'s self, places: &'s [u32]) -> impl Iterator<Item = usize> + 's {
        places.iter().map(|&place| self.labels[place as usize].into())
    }

    fn stratum(&self, places: &[u32]) -> usize {
        self.classes(places).min_by_key(|&class| (self.class_counts[class], class)).unwrap_or(0)
    }

    /// The places to fit on, and those to check. A class always keeps a row to fit on.
    fn split(&self, is_checked_position: impl Fn(f64) -> bool) -> (Vec<u32>, Vec<u32>) {
        let mut passed = vec![0; self.stratum_rows.len()];
        let mut left_to_fit = self.class_counts.clone();
        let mut is_checked = vec![false; self.labels.len()];
        for places in self.each_customer() {
            let stratum = self.stratum(places);
            let middle = passed[stratum] as f64 + places.len() as f64 / 2.0;
            passed[stratum] += places.len();
            if !is_checked_position(middle / self.stratum_rows[stratum] as f64) {
                continue;
            }
            self.classes(places).for_each(|class| left_to_fit[class] -= 1);
            if self.classes(places).all(|class| left_to_fit[class] > 0) {
                places.iter().for_each(|&place| is_checked[place as usize] = true);
            } else {
                self.classes(places).for_each(|class| left_to_fit[class] += 1);
            }
        }
        (0..self.labels.len() as u32).partition(|&place| !is_checked[place as usize])
    }
}

impl<'a> Sample<'a> {
    /// The places of the rows to fit on, and of about `share` of each class to hold out.
    pub fn split_places(&self, share: f64, random: Random) -> (Vec<u32>, Vec<u32>) {
        if share == 0.0 {
            return ((0..self.len() as u32).collect(), Vec::new());
        }
        Shuffle::new(self, random).split(|position| position < share)
    }

    /// Holds out about `share` of each class.
    pub fn split(&self, share: f64, random: Random) -> Fold<'a> {
        self.fold(self.split_places(share, random))
    }

    /// As many folds of a five-fold cross-validation as it takes to check `enough` rows.
    pub fn folds_to_check(&self, enough: usize, random: Random) -> Folds<'a> {
        let count = (PARTS * enough).div_ceil(self.len().max(1)).min(PARTS);
        self.first_folds(count, PARTS, random)
    }

    /// Every fold of a cross-validation in this many parts.
    pub fn all_folds(&self, parts: usize, random: Random) -> Folds<'a> {
        self.first_folds(parts, parts, random)
    }

    fn first_folds(&self, count: usize, parts: usize, random: Random) -> Folds<'a> {
        let shuffle = Shuffle::new(self, random);
        let fold =
            |part| self.fold(shuffle.split(|position| (position * parts as f64) as usize == part));
        self.join_folds((0..count).map(fold).filter(|fold| !fold.checked.is_empty()).collect())
    }

    /// These folds of the sample as one cross-validation.
    pub fn join_folds(&self, each: Vec<Fold<'a>>) -> Folds<'a> {
        let rows = each.iter().flat_map(|fold| &fold.checked.rows).copied().collect();
        Folds { checked: self.with_rows(rows), each }
    }

    fn fold(&self, (fitted, checked): (Vec<u32>, Vec<u32>)) -> Fold<'a> {
        Fold { fitted: self.at(&fitted), checked: self.at(&checked) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Seed, Stream};
    use crate::samples::TrainingSet;
    use std::collections::HashSet;

    #[test]
    fn folds_check_each_row_once_and_part_no_customer() {
        let mut set = TrainingSet::of_numbers(vec![0.0; 1_000], 1, |row| u16::from(row % 7 == 0));
        // Customers have from 1 to 19 rows, which lie far apart.
        set.groups =
            Some((0..1_000u32).map(|row| (row * 37 % 1_000).isqrt() * 3 + row % 3).collect());
        let folds = Sample::all(&set).all_folds(5, Seed(1).stream(Stream::Holdout));
        for Fold { fitted, checked } in &folds.each {
            let seen: HashSet<u32> = fitted.groups().unwrap().into_iter().collect();
            assert!(checked.groups().unwrap().iter().all(|group| !seen.contains(group)));
            assert!((170..=230).contains(&checked.len()), "{}", checked.len());
        }
        let mut rows = folds.checked.rows;
        rows.sort_unstable();
        assert_eq!(rows, Sample::all(&set).rows);
    }

    #[test]
    fn a_class_that_one_customer_has_stays_in_training() {
        let mut set = TrainingSet::of_numbers(vec![0.0; 40], 1, |row| u16::from(row < 4));
        set.groups = Some((0..40).map(|row| row / 4).collect());
        let fold = Sample::all(&set).split(0.9, Seed(1).stream(Stream::Holdout));
        assert_eq!(fold.fitted.class_counts(), [4, 4]);
    }
}
