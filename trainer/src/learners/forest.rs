//! Random forests and extra trees.

use super::settings::{Assignment, MIN_LEAF, SearchSpace, Values};
use super::validation::CHECKED_ROWS;
use super::{Estimator, Fitted, Job, OutOfFold, boxed};
use crate::engines::trees::{Bagging, BinnedSample, Forest, Shape};
use crate::error::{Result, counted};
use crate::features::binning::Binning;
use crate::samples::Sample;
use scorelet_graph::{Graph, Range, Stage};

/// Enough for a tree to grow fully on tens of thousands of rows. It bounds memory beyond that.
pub(super) const DEFAULT_LEAVES: usize = 8_192;
pub(super) const MOST_LEAVES: usize = 1 << 22;
/// The third of a smaller forest that leaves a row out is too unlike the whole.
const LEAST_ESTIMATING_TREES: usize = 50;

#[derive(Clone, Copy)]
pub(crate) struct RandomForest {
    pub trees: usize,
    pub shape: Shape,
    /// Whether these are extra trees, which draw thresholds at random and each see every row.
    pub extra: bool,
    /// The share of fields that a node tries. By default it tries the square root of their number.
    pub features: Option<f32>,
}

impl Default for RandomForest {
    fn default() -> Self {
        Self { trees: 100, shape: Shape::default(), extra: false, features: None }
    }
}

impl RandomForest {
    /// The settings that a deep forest has too.
    pub(super) fn configure_trees(&mut self, assignment: &mut Assignment) {
        assignment.number("trees", &mut self.trees, 1..=10_000usize);
        assignment.tree_shape(&mut self.shape, MOST_LEAVES);
        assignment.number("features", &mut self.features, 0.001..=1f32);
    }

    /// How to grow on `rows`, with the leaf size chosen from them if none was set.
    pub(super) fn bagging(&self, rows: &BinnedSample, job: &Job) -> Result<Bagging> {
        let fields = rows.binning.fields.len() as f32;
        let tried = self.features.map_or(fields.sqrt(), |share| share * fields);
        let mut bagging = Bagging {
            trees: self.trees,
            limits: self.shape.limits(DEFAULT_LEAVES, 1),
            fields_tried: tried.round().max(1.0) as usize,
            random_thresholds: self.extra,
            bootstrap: !self.extra,
            estimate_every: None,
            seed: job.seed,
        };
        if self.shape.min_leaf.is_none() {
            bagging.limits.min_leaf = rows.choose_min_leaf(bagging, job.control)?;
        }
        Ok(bagging)
    }
}

impl Estimator for RandomForest {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.configure_trees(assignment);
        assignment.choice("kind", &mut self.extra, &[("random", false), ("extra", true)]);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![
            ("kind", Values::Listed(&["random", "extra"])),
            ("features", Values::Logarithmic(0.05, 1.0)),
            MIN_LEAF,
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let binning = Binning::fit(sample, self.shape.bins);
        let rows = BinnedSample::new(&binning, sample);
        let is_estimated =
            job.wants_out_of_fold && !self.extra && self.trees >= LEAST_ESTIMATING_TREES;
        let estimate_every = is_estimated.then(|| sample.len().div_ceil(4 * CHECKED_ROWS));
        let bagging = Bagging { estimate_every, ..self.bagging(&rows, job)? };
        let (forest, out_of_bag) = rows.grow(bagging, job.room, job.control, "growing trees")?;
        Ok(Box::new(FittedForest {
            out_of_fold: estimate_every
                .map(|step| estimated_logits(&out_of_bag.estimates(), step, sample)),
            binning,
            forest,
            coarse_leaves: self.shape.coarse_leaves,
            noun: if self.extra { "extra tree" } else { "random tree" },
        }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let shapes = self.shape.smaller(&[8, 20, 48, 100], room);
        shapes.into_iter().map(|shape| boxed(Self { shape, ..*self })).collect()
    }
}

/// The logits of every `step`th row's out-of-bag class shares.
fn estimated_logits(shares: &[f32], step: usize, sample: &Sample) -> OutOfFold {
    let objective = sample.objective();
    let logits = |shares: &[f32]| {
        objective.logits(&shares.iter().map(|&share| share.into()).collect::<Vec<_>>())
    };
    OutOfFold {
        rows: sample.rows.iter().copied().step_by(step).collect(),
        logits: shares.chunks_exact(objective.classes()).step_by(step).flat_map(logits).collect(),
    }
}

/// Its size is its number of trees.
pub(super) struct FittedForest {
    pub binning: Binning,
    pub forest: Forest,
    pub coarse_leaves: bool,
    /// What the summary calls one of its trees.
    pub noun: &'static str,
    pub out_of_fold: Option<OutOfFold>,
}

impl Fitted for FittedForest {
    fn sizes(&self) -> usize {
        self.forest.len()
    }

    fn add_stages(&self, trees: usize, fields: Range, graph: &mut Graph) -> Range {
        let bins = self.binning.add_stage(
            self.forest.rules(trees),
            |field| fields.start + field as u32,
            graph,
        );
        let shares = self.forest.add_stage(trees, self.coarse_leaves, &bins, graph);
        graph.push(Stage::Logit { shares })
    }

    fn out_of_fold(&self) -> Option<OutOfFold> {
        self.out_of_fold.clone()
    }

    fn summary(&self, trees: usize) -> String {
        format!("{}, {}", counted(trees, self.noun), counted(self.forest.splits(trees), "split"))
    }
}
