//! The points that `knn` and the RBF `svm` store: weighted means of clusters of nearby rows.

use crate::features::encoding::{Encoding, Precision};
use crate::numeric::{Inputs, Targets, vectorized};
use crate::samples::customers::are_enough;
use crate::samples::{MIN_CUSTOMERS, Sample};
use rustc_hash::FxHashSet;
use scorelet_graph::{Points, Range, Values};

/// The most inputs that are held in memory to be clustered: 256 MiB of them.
const MAX_VALUES: usize = 1 << 26;
/// The steps of two-means that place each cut.
const ROUNDS: usize = 4;

/// The rows of one cluster.
pub(crate) type Cluster = Vec<u32>;

pub(crate) struct Centres {
    pub width: usize,
    /// Point by point.
    pub coordinates: Vec<f32>,
}

impl Centres {
    pub fn len(&self) -> usize {
        self.coordinates.len() / self.width
    }

    /// The points as a model stores them, to be compared with the floats at `input`.
    pub fn to_points(&self, input: Range, precision: Precision) -> Points {
        let coordinates = match precision {
            Precision::Float => Values::Float(self.coordinates.clone()),
            Precision::Quantized => Values::quantize(&self.coordinates, 1),
        };
        Points { input, coordinates }
    }
}

/// Some real rows as points, numbered from 0.
pub(crate) struct EncodedRows {
    width: usize,
    values: Vec<f32>,
    pub targets: Targets,
}

impl EncodedRows {
    /// Up to `most` of the sample's real rows, or by default as many as are worth their memory.
    pub fn new(sample: &Sample, encoding: &Encoding, most: Option<usize>) -> Self {
        let rows = sample.real().thinned(most.unwrap_or(MAX_VALUES / encoding.width()));
        let values = encoding.encode(&rows).first_rows(rows.len());
        Self { width: encoding.width(), values, targets: rows.targets() }
    }

    fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.width..][..self.width]
    }

    fn all(&self) -> Vec<u32> {
        (0..self.targets.len() as u32).collect()
    }

    fn has_customers(&self, rows: &[u32]) -> bool {
        are_enough(rows.iter().map(|&row| self.targets.group(row as usize)))
    }

    fn mean(&self, rows: &[u32]) -> Vec<f32> {
        let mut sums = vec![0.0; self.width];
        let mut total = 0.0;
        vectorized(
            #[inline(always)]
            || {
                for &row in rows {
                    let weight = self.targets.weight(row as usize);
                    total += weight;
                    sums.iter_mut()
                        .zip(self.row(row))
                        .for_each(|(sum, value)| *sum += weight * f64::from(*value));
                }
            },
        );
        sums.into_iter().map(|sum| (sum / total) as f32).collect()
    }

    /// The mean squared distance of the rows from their mean.
    pub fn variance(&self) -> f64 {
        let mean = self.mean(&self.all());
        self.targets.mean(|row| squared_distance(self.row(row as u32), &mean).into())
    }

    /// Each row by itself.
    pub fn single_rows(&self) -> Vec<Cluster> {
        self.all().into_iter().map(|row| vec![row]).collect()
    }

    /// Up to `most` clusters, of at least [`MIN_CUSTOMERS`] customers each.
    pub fn clusters(&self, most: usize) -> Vec<Cluster> {
        let rows = self.all();
        if self.has_customers(&rows) { self.bisect(rows, most) } else { Vec::new() }
    }

    /// The same, with the rows of one class in each cluster. A class with too few customers gets none.
    pub fn clusters_by_class(&self, most: usize) -> Vec<Cluster> {
        let class = |row: &u32| self.targets.class(*row as usize);
        let mut rows = self.all();
        rows.sort_by_key(class);
        let mut classes: Vec<&[u32]> = rows
            .chunk_by(|a, b| class(a) == class(b))
            .filter(|rows| self.has_customers(rows))
            .collect();
        // The rarest choose first, so that each has a cluster if there are enough to go round.
        classes.sort_by_key(|rows| rows.len());
        let mut clusters = Vec::new();
        let mut rows_left: usize = classes.iter().map(|rows| rows.len()).sum();
        for rows in &classes[classes.len().saturating_sub(most)..] {
            let share = (most - clusters.len()) * rows.len() / rows_left;
            clusters.extend(self.bisect(rows.to_vec(), share));
            rows_left -= rows.len();
        }
        clusters
    }

    /// About how many of these rows it takes to have enough customers.
    fn rows_for_enough_customers(&self, rows: &[u32]) -> usize {
        let Some(groups) = self.targets.groups() else { return MIN_CUSTOMERS };
        let customers: FxHashSet<u32> = rows.iter().map(|&row| groups[row as usize]).collect();
        (MIN_CUSTOMERS * rows.len()).div_ceil(customers.len())
    }

    /// Cuts the rows in two, and gives each side its share of the clusters to cut itself into.
    fn bisect(&self, mut rows: Vec<u32>, most: usize) -> Vec<Cluster> {
        let count = rows.len();
        let least = self.rows_for_enough_customers(&rows);
        if most < 2 || count < 2 * least {
            return vec![rows];
        }
        let cut = self.two_means(&mut rows, (count / most / 2).max(least));
        if !self.has_customers(&rows[..cut]) || !self.has_customers(&rows[cut..]) {
            return vec![rows];
        }
        let first_share = ((most * cut + count / 2) / count).clamp(1, most - 1);
        let second = rows.split_off(cut);
        rows.shrink_to_fit();
        let (mut clusters, more) = rayon::join(
            || self.bisect(rows, first_share),
            || self.bisect(second, most - first_share),
        );
        clusters.extend(more);
        clusters
    }

    /// Puts one of two clusters before the other, and returns its size. Neither has under `least`
    /// rows, or under a sixteenth of them, which bounds the depth of the cuts.
    fn two_means(&self, rows: &mut [u32], least: usize) -> usize {
        let least = least.max(rows.len() / 16);
        let middle = self.mean(rows);
        let distances = rows.iter().map(|&row| (squared_distance(self.row(row), &middle), row));
        let (_, furthest) = distances.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are rows");
        // A row and its mirror image start the clusters, so that the first cut goes through the middle.
        let far = self.row(furthest).to_vec();
        let mirrored = middle.iter().zip(&far).map(|(middle, far)| 2.0 * middle - far).collect();
        let mut means = [mirrored, far];
        let mut cut = 0;
        for _ in 0..ROUNDS {
            let leaning =
                |row: &[f32]| squared_distance(row, &means[0]) - squared_distance(row, &means[1]);
            let mut leanings: Vec<(f32, u32)> =
                rows.iter().map(|&row| (leaning(self.row(row)), row)).collect();
            let nearer_the_first = leanings.iter().filter(|(leaning, _)| *leaning < 0.0).count();
            cut = nearer_the_first.clamp(least, rows.len() - least);
            leanings.select_nth_unstable_by(cut, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            rows.iter_mut().zip(leanings).for_each(|(place, (_, row))| *place = row);
            means = [self.mean(&rows[..cut]), self.mean(&rows[cut..])];
        }
        cut
    }

    pub fn centres(&self, clusters: &[Cluster]) -> Centres {
        Centres {
            width: self.width,
            coordinates: clusters.iter().flat_map(|rows| self.mean(rows)).collect(),
        }
    }
}

/// Eight running sums let the loop use vectors.
pub(crate) fn squared_distance(left: &[f32], right: &[f32]) -> f32 {
    let (left, left_rest) = left.as_chunks::<8>();
    let (right, right_rest) = right.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        (0..8).for_each(|lane| sums[lane] += (left[lane] - right[lane]).powi(2));
    }
    let rest = left_rest.iter().zip(right_rest).map(|(left, right)| (left - right).powi(2));
    sums.into_iter().chain(rest).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Objective;

    fn rows_of(width: usize, values: Vec<f32>, label: fn(u16) -> u16) -> EncodedRows {
        let labels = (0..(values.len() / width) as u16).map(label).collect();
        EncodedRows { width, values, targets: Targets::new(Objective::of_classes(4), labels) }
    }

    #[test]
    fn every_row_is_in_one_cluster_of_at_least_five() {
        let spread = (0..2 * 503).map(|index| (index as f32 * 1.3).sin().powi(9) * 1e6).collect();
        for values in [spread, vec![1.0; 2 * 503]] {
            let points = rows_of(2, values, |_| 0);
            for most in [1, 7, 100, 10_000] {
                let clusters = points.clusters(most);
                assert!((most.min(100) / 2..=most).contains(&clusters.len()), "{}", clusters.len());
                assert!(clusters.iter().all(|cluster| cluster.len() >= 5));
                let mut rows = clusters.concat();
                rows.sort_unstable();
                assert_eq!(rows, points.all());
            }
        }
        assert!(rows_of(1, vec![1.0, 2.0, 3.0, 4.0], |_| 0).clusters(1).is_empty());
    }

    #[test]
    fn a_cluster_has_five_customers_however_many_rows_each_has() {
        let groups: Vec<u32> = (0..2_000u32).map(u32::isqrt).collect();
        let mut points = rows_of(1, groups.iter().map(|&group| group as f32).collect(), |_| 0);
        points.targets = points.targets.with_groups(Some(groups.clone()));
        let clusters = points.clusters(1_000);
        assert!(clusters.len() >= 4, "{}", clusters.len());
        for cluster in clusters {
            assert!(
                cluster.iter().map(|&row| groups[row as usize]).collect::<FxHashSet<_>>().len()
                    >= 5
            );
        }
    }

    #[test]
    fn clusters_by_class_are_pure_and_leave_out_a_class_of_four() {
        let label = |row| if row < 9 { 2 + row % 2 } else { row % 2 };
        let points = rows_of(1, (0..209u8).map(f32::from).collect(), label);
        for most in [1, 3, 10, 1_000] {
            let clusters = points.clusters_by_class(most);
            let class = |row: &u32| points.targets.class(*row as usize);
            assert!(clusters.iter().all(
                |rows| rows.len() >= 5 && rows.iter().all(|row| class(row) == class(&rows[0]))
            ));
            assert!(clusters.len() <= most && (most == 1 || clusters.concat().len() == 205));
        }
    }

    #[test]
    fn centres_are_the_means_of_separate_clusters() {
        let values = (0..30).map(|row| [0.0, 100.0, 120.0][row % 3] + (row / 3) as f32).collect();
        let points = rows_of(1, values, |_| 0);
        let mut found = points.centres(&points.clusters(3)).coordinates;
        found.sort_by(f32::total_cmp);
        assert_eq!(found, [4.5, 104.5, 124.5]);
    }
}
