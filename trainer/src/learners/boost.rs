//! Histogram gradient boosting, with a tree per logit in each round.

use super::{Fitted, Job, Method};
use crate::draft::Draft;
use crate::error::{Result, counted};
use crate::loss::cross_entropy_by_logit;
use crate::sample::{Random, Sample, random};
use crate::settings::Assignment;
use crate::trees::{
    Binned, Binning, Gradients, Newton, Pool, Shape, Tree, grow, lower_sums, route,
};
use crate::validation::Unseen;
use rayon::prelude::*;
use scorelet_formats::Range;

const MOST_ROUNDS: usize = 2_000;
/// Early stopping checks this many rows, in as many folds as that takes.
const CHECKED_ROWS: usize = 4_000;
/// A smaller share of the loss than this is not worth more trees.
const LEAST_GAIN: f64 = 3e-4;
/// The folds are compared after each run of this many rounds.
const STRIDE: usize = 10;

#[derive(Clone)]
pub(super) struct Boost {
    /// `None` leaves the number of rounds to early stopping.
    pub trees: Option<usize>,
    pub shape: Shape,
    pub rate: f32,
    pub penalty: f32,
    /// The share of fields that a node tries.
    pub features: Option<f32>,
}

impl Default for Boost {
    fn default() -> Self {
        Self { trees: None, shape: Shape::default(), rate: 0.05, penalty: 3.0, features: None }
    }
}

impl Method for Boost {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("trees", &mut self.trees, 1..=50_000usize);
        self.shape.configure(assignment, 4_096);
        assignment.number("rate", &mut self.rate, 1e-4..=1f32);
        assignment.number("penalty", &mut self.penalty, 1e-3..=1e6f32);
        assignment.number("features", &mut self.features, 0.001..=1f32);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let (rounds, unseen) =
            self.trees.map_or_else(|| self.best_rounds(sample, job), |rounds| (rounds, None));
        let mut booster = Booster::new(self, sample, None, job.seed);
        while booster.rounds < rounds && !booster.exceeds(job.room()) {
            job.report("boosting", booster.rounds, rounds);
            booster.step();
        }
        let trees = booster.logits.into_iter().map(|logit| logit.trees).collect();
        Ok(Box::new(Boosted {
            binning: booster.binning,
            trees,
            bias: sample.prior_logits(),
            narrow: self.shape.narrow,
            unseen,
        }))
    }

    fn is_monotone(&self) -> bool {
        true
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        // With room for few trees, each has to take a longer step.
        let variant = |leaves, rate| {
            Box::new(Self {
                shape: self.shape.within(leaves, room),
                rate: self.rate.max(rate),
                ..self.clone()
            }) as _
        };
        let most = self.shape.leaves.unwrap_or(16);
        let mut leaves = vec![most, most.min(8), most.min(4)];
        leaves.dedup();
        let variants = leaves
            .into_iter()
            .flat_map(|leaves| [0.0, 0.15, 0.4].map(|rate| variant(leaves, rate)));
        variants.chain([variant(2, 0.5)]).collect()
    }
}

impl Boost {
    /// The number of rounds after which the loss on held-out folds is lowest, and their logits then.
    fn best_rounds(&self, sample: &Sample, job: &Job) -> (usize, Option<Unseen>) {
        let folds = sample.folds(CHECKED_ROWS, job.seed ^ 2);
        let mut boosters: Vec<_> = folds
            .par_iter()
            .map(|(fitted, checked)| Booster::new(self, fitted, Some(checked), job.seed))
            .collect();
        let patience = (2.5 / self.rate).max(20.0) as usize;
        let (mut lowest, mut best, mut rounds) = (f64::INFINITY, MOST_ROUNDS / 20, 0);
        let mut logits = None;
        while rounds < MOST_ROUNDS.min(best + patience)
            && !boosters.iter().all(|booster| booster.exceeds(job.room()))
        {
            job.report("finding when to stop", rounds, MOST_ROUNDS);
            let losses: Vec<[f64; STRIDE]> = boosters
                .par_iter_mut()
                .map(|booster| std::array::from_fn(|_| booster.step()))
                .collect();
            for step in 0..STRIDE {
                rounds += 1;
                let loss: f64 = losses.iter().map(|losses| losses[step]).sum();
                if loss < lowest * (1.0 - LEAST_GAIN) {
                    (lowest, best) = (loss, rounds);
                }
            }
            if best + STRIDE > rounds && !folds.is_empty() {
                logits = Some(boosters.iter().flat_map(Booster::checked_logits).collect());
            }
        }
        // The folds fitted four fifths of the rows, and more rows bear more rounds.
        (best + best / 8, logits.map(|logits| Unseen::of_folds(&folds, logits)))
    }
}

/// One logit's trees and its state between rounds.
struct Logit {
    trees: Vec<(Tree, Vec<f32>)>,
    random: Random,
}

/// The buffers that growing a tree needs.
#[derive(Default)]
struct Scratch {
    gradients: Gradients,
    pool: Pool,
    rows: Vec<u32>,
}

/// A run of boosting. The rows to fit come first, and any that are only checked after them.
struct Booster<'a> {
    settings: &'a Boost,
    binning: Binning,
    binned: Binned,
    labels: Vec<u16>,
    fitted: usize,
    rises: Vec<f32>,
    logits: Vec<Logit>,
    /// Every row's first logit, then every row's second, and so on.
    scores: Vec<f32>,
    /// The loss's derivative by each score.
    errors: Vec<f32>,
    scratch: Vec<Scratch>,
    rounds: usize,
}

impl<'a> Booster<'a> {
    fn new(settings: &'a Boost, fitted: &Sample, checked: Option<&Sample>, seed: u64) -> Self {
        let binning = Binning::fit(fitted, settings.shape.bins);
        let all = Sample {
            data: fitted.data,
            rows: [&fitted.rows[..], checked.map_or(&[], |checked| &checked.rows)].concat(),
        };
        let scores: Vec<f32> = fitted
            .prior_logits()
            .into_iter()
            .flat_map(|prior| std::iter::repeat_n(prior, all.len()))
            .collect();
        let mut booster = Self {
            settings,
            binned: binning.bin(&all),
            binning,
            labels: all.labels(),
            fitted: fitted.len(),
            rises: fitted.data.fields.iter().map(|field| field.rise).collect(),
            logits: (0..fitted.logits())
                .map(|logit| Logit { trees: Vec::new(), random: random(seed, 100 + logit as u64) })
                .collect(),
            errors: scores.clone(),
            scores,
            scratch: std::iter::repeat_with(Scratch::default)
                .take(fitted.logits().min(rayon::current_num_threads()))
                .collect(),
            rounds: 0,
        };
        booster.measure();
        booster
    }

    /// The logits of the rows that are only checked, row by row.
    fn checked_logits(&self) -> impl Iterator<Item = f32> {
        (self.fitted..self.labels.len())
            .flat_map(|row| self.scores.iter().skip(row).step_by(self.labels.len()).copied())
    }

    /// Whether the trees are sure to take more than `room` bytes.
    fn exceeds(&self, room: usize) -> bool {
        room < usize::MAX / 2
            && self
                .logits
                .iter()
                .flat_map(|logit| &logit.trees)
                .map(|(tree, _)| 5 * tree.splits.len())
                .sum::<usize>()
                > room
    }

    /// Updates the errors, and returns the checked rows' summed loss.
    fn measure(&mut self) -> f64 {
        self.errors.copy_from_slice(&self.scores);
        cross_entropy_by_logit(&mut self.errors, &self.labels, self.fitted)
    }

    /// Adds a round, and returns the checked rows' summed loss.
    fn step(&mut self) -> f64 {
        let (settings, binning, binned, fitted, count) =
            (self.settings, &self.binning, &self.binned, self.fitted, self.labels.len());
        // More rows bear larger trees.
        let leaves = ((fitted as f32).sqrt() / 10.0).clamp(8.0, 64.0) as usize;
        let limits = settings.shape.limits(leaves, (fitted / 20).clamp(1, 10));
        let fields = binning.fields.len() as f32;
        let tried = settings
            .features
            .map_or(fields.sqrt().max(0.2 * fields), |share| share * fields)
            .ceil() as usize;
        let rises = &self.rises;
        let share = self.logits.len().div_ceil(self.scratch.len());
        let parts = self
            .logits
            .par_chunks_mut(share)
            .zip(self.scores.par_chunks_mut(share * count))
            .zip(self.errors.par_chunks(share * count));
        parts.zip(&mut self.scratch).for_each(
            |(((logits, scores), errors), Scratch { gradients, pool, rows })| {
                for ((logit, scores), errors) in
                    logits.iter_mut().zip(scores.chunks_mut(count)).zip(errors.chunks(count))
                {
                    gradients.set(&errors[..fitted]);
                    rows.clear();
                    rows.extend(0..count as u32);
                    let (grown, checked) = rows.split_at_mut(fitted);
                    let random = &mut logit.random;
                    let mut newton = Newton {
                        binning,
                        binned,
                        gradients,
                        penalty: settings.penalty,
                        rises,
                        tried,
                        random,
                        pool,
                    };
                    let (tree, leaves) = grow(&mut newton, binning, binned, grown, limits);
                    let mut values = Vec::new();
                    for (leaf, others) in
                        leaves.into_iter().zip(route(&tree, binning, binned, checked))
                    {
                        let value = settings.rate * newton.value(leaf.summary);
                        grown[leaf.rows]
                            .iter()
                            .chain(&checked[others])
                            .for_each(|&row| scores[row as usize] += value);
                        values.push(value);
                    }
                    logit.trees.push((tree, values));
                }
            },
        );
        self.rounds += 1;
        self.measure()
    }
}

struct Boosted {
    binning: Binning,
    /// Each logit's trees, with their leaves.
    trees: Vec<Vec<(Tree, Vec<f32>)>>,
    bias: Vec<f32>,
    narrow: bool,
    unseen: Option<Unseen>,
}

impl Boosted {
    fn trees(&self, rounds: usize) -> impl Iterator<Item = &Tree> {
        self.trees.iter().flat_map(move |trees| &trees[..rounds]).map(|(tree, _)| tree)
    }
}

impl Fitted for Boosted {
    fn sizes(&self) -> usize {
        self.trees[0].len()
    }

    fn lower(&self, rounds: usize, draft: &mut Draft) -> Range {
        let first = draft.fields().start;
        let columns = self.binning.lower(self.trees(rounds), |field| first + field as u32, draft);
        let trees: Vec<Vec<_>> = self
            .trees
            .iter()
            .map(|trees| {
                trees[..rounds].iter().map(|(tree, values)| (tree, values.clone())).collect()
            })
            .collect();
        let sums: Vec<_> =
            trees.iter().zip(&self.bias).map(|(trees, &bias)| (&trees[..], bias.into())).collect();
        lower_sums(&sums, self.narrow, &columns, draft)
    }

    fn unseen(&self) -> Option<Unseen> {
        self.unseen.clone()
    }

    fn summary(&self, rounds: usize) -> String {
        let leaves = self.trees(rounds).map(|tree| tree.splits.len() + 1).fold(2, usize::max);
        format!("{} of up to {leaves} leaves", counted(rounds * self.trees.len(), "boosted tree"))
    }
}
