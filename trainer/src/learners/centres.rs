//! The points that `knn` and the RBF `svm` store: means of groups of rows that lie close together.

use crate::draft::Draft;
use crate::encoding::{Inputs, Numbers};
use crate::sample::Sample;
use crate::schema::MIN_ROWS;
use crate::vectorized;
use scorelet_formats::Range;
use scorelet_formats::distances::{GROUP, Points};

/// The most inputs that are held in memory to be grouped: 256 MiB of them.
const MAX_VALUES: usize = 1 << 26;
/// The steps of two-means that place each cut.
const ROUNDS: usize = 4;

pub(super) struct Centres {
    pub width: usize,
    /// Point by point.
    pub coordinates: Vec<f32>,
}

/// Some rows' inputs, row by row.
pub(super) struct Cloud {
    width: usize,
    values: Vec<f32>,
}

impl Cloud {
    /// The real rows to make centres from: all of them, unless they would take too much memory.
    pub fn rows<'a>(sample: &Sample<'a>, width: usize) -> Sample<'a> {
        sample.originals().thinned(MAX_VALUES / width)
    }

    pub fn new(inputs: &dyn Inputs, rows: usize) -> Self {
        let mut values = Vec::new();
        inputs.fill(&(0..rows as u32).collect::<Vec<_>>(), &mut values);
        Self { width: inputs.width(), values }
    }

    fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.width..][..self.width]
    }

    fn all(&self) -> Vec<u32> {
        (0..(self.values.len() / self.width) as u32).collect()
    }

    fn mean(&self, rows: &[u32]) -> Vec<f32> {
        let mut sums = vec![0.0; self.width];
        vectorized(
            #[inline(always)]
            || {
                for &row in rows {
                    sums.iter_mut()
                        .zip(self.row(row))
                        .for_each(|(sum, value)| *sum += f64::from(*value));
                }
            },
        );
        sums.into_iter().map(|sum| (sum / rows.len() as f64) as f32).collect()
    }

    /// The mean squared distance of the rows from their mean.
    pub fn variance(&self) -> f64 {
        let (rows, mean) = (self.values.chunks_exact(self.width), self.mean(&self.all()));
        let count = rows.len() as f64;
        rows.map(|row| f64::from(squared_distance(row, &mean))).sum::<f64>() / count
    }

    /// Up to `most` groups, of at least [`MIN_ROWS`] rows each.
    pub fn groups(&self, most: usize) -> Vec<Vec<u32>> {
        let rows = self.all();
        if rows.len() < MIN_ROWS { Vec::new() } else { self.bisect(rows, most) }
    }

    /// The same, with the rows of one class in each group. A class with too few rows gets none.
    pub fn groups_by_class(&self, labels: &[u16], most: usize) -> Vec<Vec<u32>> {
        let mut rows = self.all();
        rows.sort_by_key(|&row| labels[row as usize]);
        let mut classes: Vec<&[u32]> = rows
            .chunk_by(|&a, &b| labels[a as usize] == labels[b as usize])
            .filter(|rows| rows.len() >= MIN_ROWS)
            .collect();
        // The rarest choose first, so that each has a group if there are enough to go round.
        classes.sort_by_key(|rows| rows.len());
        let (mut groups, mut left) =
            (Vec::new(), classes.iter().map(|rows| rows.len()).sum::<usize>());
        for rows in &classes[classes.len().saturating_sub(most)..] {
            let share = (most - groups.len()) * rows.len() / left;
            groups.extend(self.bisect(rows.to_vec(), share));
            left -= rows.len();
        }
        groups
    }

    /// Cuts the rows in two, and gives each side its share of the groups to cut itself into.
    fn bisect(&self, mut first: Vec<u32>, most: usize) -> Vec<Vec<u32>> {
        let rows = first.len();
        if most < 2 || rows < 2 * MIN_ROWS {
            return vec![first];
        }
        let cut = self.two_means(&mut first, (rows / most / 2).max(MIN_ROWS));
        let share = ((most * cut + rows / 2) / rows).clamp(1, most - 1);
        let second = first.split_off(cut);
        first.shrink_to_fit();
        let (mut first, second) =
            rayon::join(|| self.bisect(first, share), || self.bisect(second, most - share));
        first.extend(second);
        first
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
        let mut means =
            [middle.iter().zip(&far).map(|(middle, far)| 2.0 * middle - far).collect(), far];
        let mut cut = 0;
        for _ in 0..ROUNDS {
            let side =
                |row: &[f32]| squared_distance(row, &means[0]) - squared_distance(row, &means[1]);
            let mut sides: Vec<(f32, u32)> =
                rows.iter().map(|&row| (side(self.row(row)), row)).collect();
            cut = sides.iter().filter(|side| side.0 < 0.0).count().clamp(least, rows.len() - least);
            sides.select_nth_unstable_by(cut, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            rows.iter_mut().zip(sides).for_each(|(row, side)| *row = side.1);
            means = [self.mean(&rows[..cut]), self.mean(&rows[cut..])];
        }
        cut
    }

    pub fn centres(&self, groups: &[Vec<u32>]) -> Centres {
        Centres {
            width: self.width,
            coordinates: groups.iter().flat_map(|rows| self.mean(rows)).collect(),
        }
    }
}

/// Eight running sums let the loop use vectors.
pub(super) fn squared_distance(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (left, right) in left.iter().zip(right) {
        (0..8).for_each(|lane| sums[lane] += (left[lane] - right[lane]).powi(2));
    }
    let rest = left_rest.iter().zip(right_rest).map(|(left, right)| (left - right).powi(2));
    sums.into_iter().chain(rest).sum()
}

/// How many points of this many bytes fit in `room`, in whole groups. It is at least one group.
pub(super) fn points_within(room: usize, bytes: usize) -> usize {
    (room / bytes / GROUP).max(1) * GROUP
}

/// The bytes to keep to and the encodings that are worth trying for `room`, and last the smallest.
pub(super) fn rooms(room: usize, numbers: Numbers) -> impl Iterator<Item = (usize, Numbers)> {
    let has_knots = matches!(numbers, Numbers::Quantile | Numbers::Piecewise);
    let plain = if has_knots { Numbers::MinMax } else { numbers };
    [(room, numbers)].into_iter().chain(has_knots.then_some((room, plain))).chain([(0, plain)])
}

impl Centres {
    pub fn len(&self) -> usize {
        self.coordinates.len() / self.width
    }

    /// Stores the points, filling the last group with zeros. With `narrow`, a coordinate takes a byte.
    pub fn lower(&self, input: Range, narrow: bool, draft: &mut Draft) -> Points {
        let mut grouped = vec![0.0; self.len().next_multiple_of(GROUP) * self.width];
        for (point, coordinates) in self.coordinates.chunks_exact(self.width).enumerate() {
            let first = point / GROUP * GROUP * self.width + point % GROUP;
            grouped[first..]
                .iter_mut()
                .step_by(GROUP)
                .zip(coordinates)
                .for_each(|(place, value)| *place = *value);
        }
        if !narrow {
            return Points {
                input,
                coordinates: draft.aligned(bytemuck::cast_slice(&grouped)),
                scale: 0.0,
            };
        }
        let scale = grouped.iter().fold(1e-20f32, |most, value| most.max(value.abs())) / 127.0;
        let bytes: Vec<u8> =
            grouped.iter().map(|value| (value / scale).round() as i8 as u8).collect();
        Points { input, coordinates: draft.array(&bytes), scale }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_in_one_group_of_at_least_five() {
        let spread = (0..2 * 503).map(|index| (index as f32 * 1.3).sin().powi(9) * 1e6).collect();
        for values in [spread, vec![1.0; 2 * 503]] {
            let cloud = Cloud { width: 2, values };
            for most in [1, 7, 100, 10_000] {
                let groups = cloud.groups(most);
                assert!((most.min(100) / 2..=most).contains(&groups.len()), "{}", groups.len());
                assert!(groups.iter().all(|group| group.len() >= 5));
                let mut rows = groups.concat();
                rows.sort_unstable();
                assert_eq!(rows, cloud.all());
            }
        }
        assert!(Cloud { width: 1, values: vec![1.0, 2.0, 3.0, 4.0] }.groups(1).is_empty());
    }

    #[test]
    fn groups_by_class_are_pure_and_leave_out_a_class_of_four() {
        let labels: Vec<u16> =
            (0..209).map(|row| if row < 9 { 2 + row % 2 } else { row % 2 }).collect();
        let cloud = Cloud { width: 1, values: (0..209u8).map(f32::from).collect() };
        for most in [1, 3, 10, 1_000] {
            let groups = cloud.groups_by_class(&labels, most);
            let class = |row: &u32| labels[*row as usize];
            assert!(groups.iter().all(
                |rows| rows.len() >= 5 && rows.iter().all(|row| class(row) == class(&rows[0]))
            ));
            assert!(groups.len() <= most && (most == 1 || groups.concat().len() == 205));
        }
    }

    #[test]
    fn centres_are_the_means_of_separate_clusters() {
        let values = (0..30).map(|row| [0.0, 100.0, 120.0][row % 3] + (row / 3) as f32).collect();
        let cloud = Cloud { width: 1, values };
        let mut found = cloud.centres(&cloud.groups(3)).coordinates;
        found.sort_by(f32::total_cmp);
        assert_eq!(found, [4.5, 104.5, 124.5]);
    }
}
