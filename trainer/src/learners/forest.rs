//! Random forests, extra trees, and the single tree of CART.

use super::{Fitted, Job, Method};
use crate::draft::Draft;
use crate::error::{Result, counted};
use crate::sample::Sample;
use crate::settings::Assignment;
use crate::trees::{Bag, Bagging, Binning, Shape, Soil};
use crate::validation::{CHECKED_ROWS, Unseen};
use scorelet_formats::{Range, Stage};

/// Enough for a tree to grow fully on tens of thousands of rows. It bounds memory beyond that.
const DEFAULT_LEAVES: usize = 8_192;
/// The third of a smaller forest that leaves a row out is too unlike the whole.
const LEAST_ESTIMATING_TREES: usize = 50;
const MOST_LEAVES: usize = 1 << 22;

#[derive(Clone)]
pub(super) struct Forest {
    pub trees: usize,
    pub shape: Shape,
    pub extra: bool,
    /// The share of fields that a node tries. By default it is the square root of their number.
    pub features: Option<f32>,
}

impl Default for Forest {
    fn default() -> Self {
        Self { trees: 100, shape: Shape::default(), extra: false, features: None }
    }
}

impl Forest {
    /// The settings that a deep forest has too.
    pub fn configure_trees(&mut self, assignment: &mut Assignment) {
        assignment.number("trees", &mut self.trees, 1..=10_000usize);
        self.shape.configure(assignment, MOST_LEAVES);
        assignment.number("features", &mut self.features, 0.001..=1f32);
    }

    /// How to grow on `soil`, with the leaf size chosen from it if none was set.
    pub fn bagging(&self, soil: &Soil, job: &Job) -> Bagging {
        let fields = soil.binning.fields.len() as f32;
        let tried =
            self.features.map_or(fields.sqrt(), |share| share * fields).round().max(1.0) as usize;
        let mut bagging = Bagging {
            trees: self.trees,
            limits: self.shape.limits(DEFAULT_LEAVES, 1),
            tried,
            extra: self.extra,
            bootstrap: !self.extra,
            estimate_every: None,
        };
        if self.shape.min_leaf.is_none() {
            bagging.limits.min_leaf = soil.choose_min_leaf(bagging, job);
        }
        bagging
    }
}

impl Method for Forest {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.configure_trees(assignment);
        assignment.choice("kind", &mut self.extra, &[("random", false), ("extra", true)]);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let binning = Binning::fit(sample, self.shape.bins);
        let soil = Soil::new(&binning, sample);
        let is_estimated = job.wants_unseen && !self.extra && self.trees >= LEAST_ESTIMATING_TREES;
        let step = is_estimated.then(|| sample.len().div_ceil(4 * CHECKED_ROWS));
        let (bag, out_of_bag) = soil.grow(
            Bagging { estimate_every: step, ..self.bagging(&soil, job) },
            job.room(),
            job,
            "growing trees",
        );
        let unseen = step.map(|step| {
            let logits = |shares: &[f32]| match *shares {
                [first, second] => vec![(second / first).ln()],
                _ => shares.iter().map(|share| share.ln()).collect(),
            };
            let logits = out_of_bag
                .estimates(&bag)
                .chunks_exact(sample.data.classes)
                .step_by(step)
                .flat_map(logits)
                .collect();
            Unseen { rows: sample.rows.iter().copied().step_by(step).collect(), logits }
        });
        Ok(Box::new(Grown {
            binning,
            bag,
            narrow: self.shape.narrow,
            noun: if self.extra { "extra tree" } else { "random tree" },
            unseen,
        }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        let shapes = self.shape.for_trees(&[8, 20, 48, 100], room);
        shapes.into_iter().map(|shape| Box::new(Self { shape, ..self.clone() }) as _).collect()
    }
}

#[derive(Clone, Default)]
pub(super) struct Cart {
    shape: Shape,
}

impl Method for Cart {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.shape.configure(assignment, MOST_LEAVES);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let Some(min_leaf) = self.shape.min_leaf else {
            let sizes = [1, 3, 8, 20, 50, 125, 300].map(|min_leaf| {
                Box::new(Self { shape: Shape { min_leaf: Some(min_leaf), ..self.shape } }) as _
            });
            let unlimited = Job { limit: usize::MAX, ..*job };
            return sizes
                [crate::validation::best(&sizes, sample, &unlimited, "choosing the leaf size")?]
            .fit(sample, job);
        };
        let binning = Binning::fit(sample, self.shape.bins);
        let bagging = Bagging {
            trees: 1,
            limits: self.shape.limits(DEFAULT_LEAVES, min_leaf),
            tried: binning.fields.len(),
            extra: false,
            bootstrap: false,
            estimate_every: None,
        };
        let (bag, _) =
            Soil::new(&binning, sample).grow(bagging, usize::MAX, job, "growing the tree");
        Ok(Box::new(Grown { binning, bag, narrow: self.shape.narrow, noun: "tree", unseen: None }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        self.shape
            .for_trees(&[1, 2, 3, 5, 8, 16, 32], room)
            .into_iter()
            .map(|shape| Box::new(Self { shape }) as _)
            .collect()
    }
}

struct Grown {
    binning: Binning,
    bag: Bag,
    narrow: bool,
    noun: &'static str,
    unseen: Option<Unseen>,
}

impl Fitted for Grown {
    fn sizes(&self) -> usize {
        self.bag.len()
    }

    fn lower(&self, trees: usize, draft: &mut Draft) -> Range {
        let first = draft.fields().start;
        let columns =
            self.binning.lower(self.bag.trees(trees), |field| first + field as u32, draft);
        let shares = self.bag.lower(trees, self.narrow, &columns, draft);
        draft.stage(Stage::Logit(shares), shares.len as usize)
    }

    fn unseen(&self) -> Option<Unseen> {
        self.unseen.clone()
    }

    fn summary(&self, trees: usize) -> String {
        format!("{}, {}", counted(trees, self.noun), counted(self.bag.splits(trees), "split"))
    }
}
