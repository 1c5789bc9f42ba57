//! Borderline-SMOTE: new rows between a class's rows near the border and their neighbours.

use crate::error::{Warning, counted, quoted};
use crate::features::encoding::{Encoding, Numbers};
use crate::numeric::linalg::{matrix, product};
use crate::numeric::{Inputs, Seed, Stream};
use crate::samples::{Sample, TrainingSet};
use rand::prelude::*;
use rayon::prelude::*;

/// A row is borderline if at least half, but not all, of this many nearest rows are of other classes.
const JUDGES: usize = 10;
/// A new row lies towards one of this many nearest rows of the same class.
const NEIGHBOURS: usize = 5;
/// Neighbours are sought among about this many rows, since the work grows as their square.
const MOST_ROWS: usize = 40_000;
/// With many rare classes, none grows past what keeps the whole within this many times the rows.
const MOST_GROWTH: usize = 10;

/// Labelled rows as points, with numbers scaled to [0, 1] and categories one-hot.
struct Points {
    values: Vec<f32>,
    width: usize,
    labels: Vec<u16>,
}

impl Points {
    fn gather(&self, places: &[usize]) -> Vec<f32> {
        places
            .iter()
            .flat_map(|place| &self.values[place * self.width..][..self.width])
            .copied()
            .collect()
    }

    /// For each of `queries`, up to `count` others of `among`, the nearest first.
    fn nearest(&self, queries: &[usize], among: &[usize], count: usize) -> Vec<Vec<usize>> {
        let points = self.gather(among);
        let half_square = |point: &[f32]| point.iter().map(|x| x * x).sum::<f32>() / 2.0;
        let half_squares: Vec<f32> = points.chunks_exact(self.width).map(half_square).collect();
        let of_query = |(query, dots): (&usize, &[f32])| {
            let mut best: Vec<(f32, usize)> = Vec::new();
            let mut furthest = f32::INFINITY;
            for ((dot, half_square), other) in dots.iter().zip(&half_squares).zip(among) {
                // This is half the squared distance, less a part that is the same for all others.
                let distance = half_square - dot;
                if distance < furthest && other != query {
                    best.insert(
                        best.partition_point(|found| found.0 <= distance),
                        (distance, *other),
                    );
                    best.truncate(count);
                    furthest = best.get(count - 1).map_or(f32::INFINITY, |last| last.0);
                }
            }
            best.into_iter().map(|(_, other)| other).collect()
        };
        let of_queries = |queries: &[usize]| {
            let mut dots = vec![0.0; queries.len() * among.len()];
            product(
                &mut dots,
                matrix(&self.gather(queries), self.width),
                matrix(&points, self.width).t(),
            );
            queries.iter().zip(dots.chunks_exact(among.len())).map(of_query).collect::<Vec<_>>()
        };
        queries.par_chunks(32).flat_map_iter(of_queries).collect()
    }

    fn members(&self, class: usize) -> Vec<usize> {
        (0..self.labels.len()).filter(|&place| usize::from(self.labels[place]) == class).collect()
    }

    fn borderline(&self, members: &[usize]) -> Vec<usize> {
        let nearest = self.nearest(members, &(0..self.labels.len()).collect::<Vec<_>>(), JUDGES);
        let is_borderline = |(member, judges): &(&usize, Vec<usize>)| {
            let others =
                judges.iter().filter(|&&judge| self.labels[judge] != self.labels[**member]).count();
            2 * others >= judges.len() && others < judges.len()
        };
        members.iter().zip(nearest).filter(is_borderline).map(|(member, _)| *member).collect()
    }

    /// The members that new rows start from, with warnings of whatever is unusual about them.
    fn parents(&self, members: &[usize], class: &str, warnings: &mut Vec<Warning>) -> Vec<usize> {
        let name = quoted(class);
        if members.len() <= NEIGHBOURS {
            let rows = counted(members.len(), "row");
            let neighbours = counted(members.len() - 1, "neighbour");
            warnings.push(Warning::new(format!(
                "class {name} has {rows}, so SMOTE uses {neighbours} in place of {NEIGHBOURS}"
            )));
        }
        let borderline = self.borderline(members);
        if borderline.is_empty() {
            warnings.push(Warning::new(format!(
                "class {name} has no borderline row, so SMOTE starts from all of its rows"
            )));
            return members.into();
        }
        borderline
    }
}

/// A row to be made up. It has its parent's label, weight and customer.
struct Child {
    parent: u32,
    neighbour: u32,
    /// How far it lies from its parent towards the neighbour.
    share: f32,
}

impl Child {
    /// Numbers lie between the two rows', and categories are the neighbour's. Where either row has
    /// a missing value or a special code, the parent's value stays.
    fn values<'a>(&self, set: &'a TrainingSet) -> impl Iterator<Item = f32> + use<'a> {
        let share = self.share;
        let pairs = set.row(self.parent).iter().zip(set.row(self.neighbour));
        set.fields.iter().zip(pairs).map(move |(field, (&own, &other))| {
            match own + share * (other - own) {
                _ if field.is_category() => other,
                between if between.is_finite() && !field.is_indicator => between,
                _ => own,
            }
        })
    }
}

/// The sample with every class grown to the largest one's rows, and what had to be done otherwise than usual.
pub(super) fn oversample(sample: &Sample, seed: Seed) -> (TrainingSet, Vec<Warning>) {
    let left_aside = 1.0 - (MOST_ROWS as f64 / sample.len() as f64).min(1.0);
    let searched = sample.split(left_aside, seed.stream(Stream::SmoteNeighbourhood)).fitted;
    let encoding = Encoding::fit(&searched, Numbers::MinMax);
    let values = encoding.encode(&searched).first_rows(searched.len());
    let points = Points { values, width: encoding.width(), labels: searched.labels() };

    let counts = sample.class_counts();
    let goal =
        counts.iter().copied().fold(0, usize::max).min(MOST_GROWTH * sample.len() / counts.len());
    let mut random = seed.stream(Stream::SmoteRows);
    let mut children = Vec::new();
    let mut warnings = Vec::new();
    for (class, count) in
        counts.into_iter().enumerate().filter(|(_, count)| (1..goal).contains(count))
    {
        let members = points.members(class);
        let parents = points.parents(&members, &sample.set.classes[class], &mut warnings);
        let neighbours = points.nearest(&parents, &members, NEIGHBOURS);
        for _ in count..goal {
            let pick = random.random_range(0..parents.len() as u32) as usize;
            let neighbour = *neighbours[pick].choose(&mut random).unwrap_or(&parents[pick]);
            let parent = searched.rows[parents[pick]];
            children.push(Child {
                parent,
                neighbour: searched.rows[neighbour],
                share: random.random(),
            });
        }
    }
    (with_children(sample, &children), warnings)
}

fn with_children(sample: &Sample, children: &[Child]) -> TrainingSet {
    let mut values = sample.values();
    values.extend(children.iter().flat_map(|child| child.values(sample.set)));
    let parents = children.iter().map(|child| child.parent);
    let family = sample.with_rows(sample.rows.iter().copied().chain(parents).collect());
    TrainingSet {
        groups: Some(family.rows.iter().map(|&row| sample.set.group(row)).collect()),
        first_synthetic: Some(sample.len() as u32),
        ..family.with_fields(sample.fields().to_vec(), values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From the `in_danger_indices` of imbalanced-learn 0.14's `BorderlineSMOTE`.
    #[test]
    fn borderline_rows_match_imbalanced_learn() {
        let point =
            |row: usize| [(row * row * 37 % 101) as f32 / 101.0, (row * 59 % 97) as f32 / 97.0];
        let labels =
            (0..60).map(|row| (point(row)[0] + point(row)[1] > 1.25 || row % 13 == 0).into());
        let points = Points {
            values: (0..60).flat_map(point).collect(),
            width: 2,
            labels: labels.collect(),
        };
        assert_eq!(points.borderline(&points.members(1)), [4, 8, 14, 50, 52]);
    }
}
