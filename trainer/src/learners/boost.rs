//! Histogram gradient boosting, with a tree for each output in each round.

use super::settings::{Assignment, MIN_LEAF, SearchSpace, Values};
use super::{Estimator, Fitted, Job, OutOfFold, boxed};
use crate::engines::trees::{BoostedTree, Booster, Boosting, Shape};
use crate::error::{Result, counted};
use crate::features::binning::Binning;
use crate::numeric::Stream;
use crate::samples::{Fold, Sample};
use rayon::prelude::*;
use scorelet_graph::{ExactSum, Graph, Range, Stage, TreeSums};

const MOST_ROUNDS: usize = 2_000;
/// The rounds where there are no rows to stop by.
const UNCHECKED_ROUNDS: usize = 100;
/// Early stopping checks this many rows, in as many folds as that takes.
const CHECKED_ROWS: usize = 4_000;
/// A smaller share of the loss than this is not worth more trees.
const LEAST_GAIN: f64 = 3e-4;
/// The folds are compared after each run of this many rounds.
const STRIDE: usize = 10;

#[derive(Clone, Copy)]
pub(crate) struct Boost {
    /// `None` leaves it to early stopping.
    rounds: Option<usize>,
    boosting: Boosting,
}

impl Default for Boost {
    fn default() -> Self {
        let boosting =
            Boosting { shape: Shape::default(), rate: 0.05, penalty: None, features: None };
        Self { rounds: None, boosting }
    }
}

impl Boost {
    /// Trees of at most this many leaves for `room` bytes. With room for few trees, each has to
    /// take a longer step, so the rate is at least `least_rate`.
    pub fn within(self, leaves: usize, room: usize, least_rate: f32) -> Self {
        let shape = self.boosting.shape.within(leaves, room);
        Self {
            boosting: Boosting { shape, rate: self.boosting.rate.max(least_rate), ..self.boosting },
            ..self
        }
    }

    /// The smallest model that still learns something.
    pub fn stumps() -> Self {
        let mut stumps = Self::default().within(2, 0, 0.5);
        stumps.boosting.features = Some(1.0);
        stumps
    }

    /// The number of rounds after which the loss on held-out folds is lowest, and their logits then.
    fn choose_rounds(&self, sample: &Sample, job: &Job) -> Result<(usize, Option<OutOfFold>)> {
        let folds = sample.folds_to_check(CHECKED_ROWS, job.seed.stream(Stream::BoostingFolds));
        let start =
            |fold: &Fold| Booster::new(&self.boosting, &fold.fitted, &fold.checked.rows, job.seed);
        let mut boosters: Vec<Booster> = folds.each.par_iter().map(start).collect();
        let patience = (2.5 / self.boosting.rate).max(20.0) as usize;
        let mut lowest_loss = f64::INFINITY;
        let mut best = UNCHECKED_ROUNDS;
        let mut out_of_fold = None;
        let mut rounds = 0;
        while rounds < MOST_ROUNDS.min(best + patience)
            && !boosters.iter().all(|booster| booster.exceeds(job.room))
        {
            job.control.step("finding when to stop", rounds, MOST_ROUNDS)?;
            let stride = |booster: &mut Booster| std::array::from_fn(|_| booster.add_round());
            let fold_losses: Vec<[f64; STRIDE]> = boosters.par_iter_mut().map(stride).collect();
            for step in 0..STRIDE {
                rounds += 1;
                let loss: f64 = fold_losses.iter().map(|losses| losses[step]).sum();
                if loss < lowest_loss * (1.0 - LEAST_GAIN) {
                    lowest_loss = loss;
                    best = rounds;
                }
            }
            if best + STRIDE > rounds {
                let logits = boosters.iter().flat_map(Booster::checked_scores).collect();
                out_of_fold = Some(OutOfFold::new(&folds.checked, logits));
            }
        }
        // The folds fitted four fifths of the rows, and more rows bear more rounds.
        Ok((best + best / 8, out_of_fold))
    }
}

impl Estimator for Boost {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.number("trees", &mut self.rounds, 1..=50_000usize);
        assignment.tree_shape(&mut self.boosting.shape, 4_096);
        assignment.number("rate", &mut self.boosting.rate, 1e-4..=1f32);
        assignment.number("penalty", &mut self.boosting.penalty, 1e-12..=1e12f32);
        assignment.number("features", &mut self.boosting.features, 0.001..=1f32);
    }

    fn search_space(&self, row_weight: f64) -> SearchSpace {
        vec![
            ("leaves", Values::Listed(&["4", "8", "16", "31", "63"])),
            ("rate", Values::Logarithmic(0.02, 0.3)),
            ("penalty", Values::Logarithmic(0.1 * row_weight, 100.0 * row_weight)),
            ("features", Values::Logarithmic(0.1, 1.0)),
            MIN_LEAF,
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let (rounds, out_of_fold) = match self.rounds {
            Some(rounds) => (rounds, None),
            None => self.choose_rounds(sample, job)?,
        };
        let mut booster = Booster::new(&self.boosting, sample, &[], job.seed);
        while booster.rounds() < rounds && !booster.exceeds(job.room) {
            job.control.step("boosting", booster.rounds(), rounds)?;
            booster.add_round();
        }
        let (binning, outputs) = booster.finish();
        Ok(Box::new(Boosted {
            binning,
            outputs,
            coarse_leaves: self.boosting.shape.coarse_leaves,
            out_of_fold,
        }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let most = self.boosting.shape.leaves.unwrap_or(16);
        let mut leaves = vec![most, most.min(8), most.min(4)];
        leaves.dedup();
        let at_each_rate =
            |leaves| [0.0, 0.15, 0.4].map(|least_rate| self.within(leaves, room, least_rate));
        leaves
            .into_iter()
            .flat_map(at_each_rate)
            .chain([self.within(2, room, 0.5)])
            .map(boxed)
            .collect()
    }

    fn is_monotone(&self) -> bool {
        true
    }
}

/// Its size is its number of rounds.
struct Boosted {
    binning: Binning,
    /// Each output's bias and trees.
    outputs: Vec<(f32, Vec<BoostedTree>)>,
    coarse_leaves: bool,
    out_of_fold: Option<OutOfFold>,
}

impl Boosted {
    fn trees(&self, rounds: usize) -> impl Iterator<Item = &BoostedTree> {
        self.outputs.iter().flat_map(move |(_, trees)| &trees[..rounds])
    }
}

impl Fitted for Boosted {
    fn sizes(&self) -> usize {
        self.outputs[0].1.len()
    }

    fn add_stages(&self, rounds: usize, fields: Range, graph: &mut Graph) -> Range {
        let rules = self.trees(rounds).flat_map(|boosted| boosted.tree.rules());
        let bins = self.binning.add_stage(rules, |field| fields.start + field as u32, graph);
        let stored = |BoostedTree { tree, values }: &BoostedTree| {
            (tree.to_stored(&bins), values.iter().map(|&value| value.into()).collect())
        };
        let sum = |(bias, trees): &(f32, Vec<BoostedTree>)| ExactSum {
            trees: trees[..rounds].iter().map(stored).collect(),
            bias: (*bias).into(),
        };
        let sums = self.outputs.iter().map(sum).collect();
        graph.push(Stage::TreeSums(TreeSums::rounded(bins.bytes, sums, self.coarse_leaves)))
    }

    fn out_of_fold(&self) -> Option<OutOfFold> {
        self.out_of_fold.clone()
    }

    fn summary(&self, rounds: usize) -> String {
        let leaves = self.trees(rounds).map(|boosted| boosted.values.len()).fold(2, usize::max);
        format!("{} of up to {leaves} leaves", counted(rounds * self.outputs.len(), "boosted tree"))
    }
}
