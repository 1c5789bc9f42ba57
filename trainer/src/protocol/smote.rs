//! Borderline-SMOTE: new rows between a class's rows near the border and their neighbours.

use crate::encoding::{Encoding, Inputs, Numbers};
use crate::error::{counted, quoted};
use crate::learners::Job;
use crate::linear::{matrix, product};
use crate::sample::{Data, Sample, random};
use rand::prelude::*;
use rayon::prelude::*;

/// A row is borderline if at least half, but not all, of this many nearest rows are of other classes.
const JUDGES: usize = 10;
/// A new row lies towards one of this many nearest rows of the same class.
const NEIGHBOURS: usize = 5;
/// Neighbours are sought among about this many rows, since the work grows as their square.
const MOST_ROWS: usize = 40_000;

/// Rows as points, with numbers scaled to [0, 1] and categories one-hot.
struct Points {
    values: Vec<f32>,
    width: usize,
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
        let halves: Vec<f32> = points
            .chunks_exact(self.width)
            .map(|point| point.iter().map(|x| x * x).sum::<f32>() / 2.0)
            .collect();
        let part = |queries: &[usize]| {
            let mut dots = vec![0.0; queries.len() * among.len()];
            product(
                &mut dots,
                matrix(&self.gather(queries), self.width),
                matrix(&points, self.width).transpose(),
            );
            let nearest = |(query, dots): (&usize, &[f32])| {
                let (mut best, mut furthest) = (Vec::<(f32, usize)>::new(), f32::INFINITY);
                for ((dot, half), other) in dots.iter().zip(&halves).zip(among) {
                    if half - dot < furthest && other != query {
                        best.insert(
                            best.partition_point(|found| found.0 <= half - dot),
                            (half - dot, *other),
                        );
                        best.truncate(count);
                        furthest = best.get(count - 1).map_or(f32::INFINITY, |last| last.0);
                    }
                }
                best.into_iter().map(|found| found.1).collect()
            };
            queries.iter().zip(dots.chunks_exact(among.len())).map(nearest).collect::<Vec<_>>()
        };
        queries.par_chunks(32).flat_map_iter(part).collect()
    }

    fn borderline(&self, members: &[usize], labels: &[u16]) -> Vec<usize> {
        let nearest = self.nearest(members, &(0..labels.len()).collect::<Vec<_>>(), JUDGES);
        let is_borderline = |(member, judges): &(&usize, Vec<usize>)| {
            let others = judges.iter().filter(|&&judge| labels[judge] != labels[**member]).count();
            2 * others >= judges.len() && others < judges.len()
        };
        members.iter().zip(nearest).filter(is_borderline).map(|(member, _)| *member).collect()
    }
}

/// The sample with each class grown to `goal` rows, and what had to be done otherwise than usual.
pub(super) fn oversample(sample: &Sample, goal: usize, job: &Job) -> (Data, Vec<String>) {
    let originals = sample.originals();
    let real = originals.split(1.0 - (MOST_ROWS as f64 / originals.len() as f64).min(1.0), 0).0;
    let (encoding, labels, mut values) =
        (Encoding::fit(&real, Numbers::MinMax), real.labels(), Vec::new());
    encoding.encode(&real).fill(&(0..real.len() as u32).collect::<Vec<_>>(), &mut values);
    let (points, mut random) = (Points { values, width: encoding.width() }, random(job.seed, 9));
    // Each new row as its parent, the neighbour that it lies towards, and how far.
    let (mut children, mut warnings) = (Vec::new(), Vec::new());
    for (class, count) in
        sample.class_counts().into_iter().enumerate().filter(|(_, count)| (1..goal).contains(count))
    {
        let members: Vec<usize> =
            (0..labels.len()).filter(|&place| usize::from(labels[place]) == class).collect();
        let (name, mut parents) =
            (quoted(job.blank.class(class)), points.borderline(&members, &labels));
        if members.len() <= NEIGHBOURS {
            warnings.push(format!(
                "class {name} has {}, so SMOTE uses {} in place of {NEIGHBOURS}",
                counted(members.len(), "row"),
                counted(members.len() - 1, "neighbour")
            ));
        }
        if parents.is_empty() {
            warnings.push(format!(
                "class {name} has no borderline row, so SMOTE starts from all of its rows"
            ));
            parents = members.clone();
        }
        let neighbours = points.nearest(&parents, &members, NEIGHBOURS);
        for _ in count..goal {
            let parent = random.random_range(0..parents.len() as u32) as usize;
            let neighbour = *neighbours[parent].choose(&mut random).unwrap_or(&parents[parent]);
            children.push((
                real.rows[parents[parent]],
                real.rows[neighbour],
                random.random::<f32>(),
            ));
        }
    }
    children.sort_by_key(|child| child.0);
    let (fields, mut children) = (&sample.data.fields, children.into_iter().peekable());
    let mut data =
        Data { fields: fields.clone(), ..Data::of_labels(Vec::new(), sample.data.classes) };
    for copies in sample.rows.chunk_by(u32::eq) {
        let (row, parent) = (sample.row(copies[0]), data.labels.len() as u32);
        copies.iter().for_each(|_| data.values.extend(row));
        while let Some((_, neighbour, share)) = children.next_if(|child| child.0 == copies[0]) {
            let between = |((field, &own), &other): ((&crate::schema::Field, &f32), &f32)| match own
                + share * (other - own)
            {
                _ if field.categories.is_some() => other,
                value => {
                    if value.is_finite() {
                        value
                    } else {
                        own
                    }
                }
            };
            data.values.extend(fields.iter().zip(row).zip(sample.row(neighbour)).map(between));
        }
        data.labels
            .resize(data.values.len() / fields.len(), sample.data.labels[copies[0] as usize]);
        data.parents.resize(data.labels.len(), parent);
    }
    (data, warnings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From the `in_danger_indices` of imbalanced-learn 0.14's `BorderlineSMOTE`.
    #[test]
    fn borderline_rows_match_imbalanced_learn() {
        let point =
            |row: usize| [(row * row * 37 % 101) as f32 / 101.0, (row * 59 % 97) as f32 / 97.0];
        let labels: Vec<u16> = (0..60)
            .map(|row| (point(row)[0] + point(row)[1] > 1.25 || row % 13 == 0).into())
            .collect();
        let members: Vec<usize> = (0..60).filter(|&row| labels[row] == 1).collect();
        let points = Points { values: (0..60).flat_map(point).collect(), width: 2 };
        assert_eq!(points.borderline(&members, &labels), [4, 8, 14, 50, 52]);
    }
}
