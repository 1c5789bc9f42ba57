//! A single decision tree.

use super::forest::{DEFAULT_LEAVES, FittedForest, MOST_LEAVES};
use super::settings::{Assignment, MIN_LEAF, SearchSpace, Values};
use super::validation::{CHECKED_ROWS, Entry, cross_validate, rank};
use super::{Estimator, Fitted, Job, boxed};
use crate::engines::trees::{Bagging, BinnedSample, Shape};
use crate::error::Result;
use crate::features::binning::Binning;
use crate::numeric::Stream;
use crate::numeric::losses::brier;
use crate::samples::Sample;

/// The smallest leaves that are tried where none is given.
const MIN_LEAVES: [usize; 7] = [1, 3, 8, 20, 50, 125, 300];

#[derive(Clone, Default)]
pub(super) struct Cart {
    shape: Shape,
}

impl Cart {
    /// The smallest leaf with the lowest Brier score on folds of the rows.
    fn choose_min_leaf(&self, sample: &Sample, job: &Job) -> Result<usize> {
        let trees = MIN_LEAVES.map(|min_leaf| {
            boxed(Self { shape: Shape { min_leaf: Some(min_leaf), ..self.shape } })
        });
        let folds = sample.folds_to_check(CHECKED_ROWS, job.seed.stream(Stream::SettingFolds));
        let trials =
            cross_validate(&Entry::all(&trees, usize::MAX), &folds, job, "choosing the leaf size")?;
        Ok(MIN_LEAVES[rank(&trials, &folds, brier)[0]])
    }
}

impl Estimator for Cart {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.tree_shape(&mut self.shape, MOST_LEAVES);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![("depth", Values::Listed(&["3", "5", "8", "12", "20"])), MIN_LEAF]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let min_leaf = match self.shape.min_leaf {
            Some(min_leaf) => min_leaf,
            None => self.choose_min_leaf(sample, job)?,
        };
        let binning = Binning::fit(sample, self.shape.bins);
        let one_tree = Bagging {
            trees: 1,
            limits: self.shape.limits(DEFAULT_LEAVES, min_leaf),
            fields_tried: binning.fields.len(),
            random_thresholds: false,
            bootstrap: false,
            estimate_every: None,
            seed: job.seed,
        };
        let rows = BinnedSample::new(&binning, sample);
        let (forest, _) = rows.grow(one_tree, usize::MAX, job.control, "growing the tree")?;
        let coarse_leaves = self.shape.coarse_leaves;
        Ok(Box::new(FittedForest {
            binning,
            forest,
            coarse_leaves,
            noun: "tree",
            out_of_fold: None,
        }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let shapes = self.shape.smaller(&[1, 2, 3, 5, 8, 16, 32], room);
        shapes.into_iter().map(|shape| boxed(Self { shape })).collect()
    }
}
