//! What a learner implements, and what it is told of the run.

use super::settings::{Assignment, SearchSpace};
use crate::engines::Control;
use crate::error::{Result, Warning};
use crate::numeric::Seed;
use crate::samples::{LogitGraph, Sample, TrainingSet};
use scorelet_graph::{Graph, Range};
use serde::Serialize;

/// Fewer rows than this usually say too little to calibrate on.
pub(crate) const LEAST_CALIBRATION_ROWS: usize = 100;

/// A way to fit, with its typed settings.
pub(crate) trait Estimator: Send + Sync {
    /// Offers each setting to `assignment`.
    fn configure(&mut self, assignment: &mut Assignment);

    /// What tuning may try. Under the user's weights, a penalty of `row_weight` is as strong as
    /// one of 1 is without weights.
    fn search_space(&self, row_weight: f64) -> SearchSpace;

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>>;

    /// Settings worth trying where the stages must fit in `room` bytes. The last gives the smallest
    /// model of all. An estimator that offers none keeps to its job's room by itself.
    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>>;

    /// Whether it keeps to each field's [`monotone_sign`](crate::samples::Field::monotone_sign).
    fn is_monotone(&self) -> bool {
        false
    }

    /// Whether the user's weights define its fit, so that no [light rows](crate::features::lifting)
    /// may be lifted.
    fn needs_exact_weights(&self) -> bool {
        false
    }

    /// The size limit that holds when the user gives none.
    fn default_size_limit(&self) -> Option<usize> {
        None
    }

    /// The fewest out-of-fold rows on which its logits are worth calibrating, if they ever are.
    fn least_calibration_rows(&self) -> Option<usize> {
        Some(LEAST_CALIBRATION_ROWS)
    }
}

pub(crate) fn boxed(estimator: impl Estimator + 'static) -> Box<dyn Estimator> {
    Box::new(estimator)
}

/// A fitted model. It can be built at several sizes, numbered from 1, without fitting again.
pub(crate) trait Fitted: Send + Sync {
    /// The number of the largest size, which is the whole model.
    fn sizes(&self) -> usize {
        1
    }

    /// Adds the stages that read the floats at `fields`, and returns the logits that the last writes.
    fn add_stages(&self, size: usize, fields: Range, graph: &mut Graph) -> Range;

    /// The model at that size, in a few words.
    fn summary(&self, size: usize) -> String;

    /// Out-of-fold or out-of-bag logits, if fitting gave any on the way.
    fn out_of_fold(&self) -> Option<OutOfFold> {
        None
    }

    /// The rows that only told it when to stop, and that are therefore as good as unseen.
    fn stopping_rows(&self) -> &[u32] {
        &[]
    }

    /// What the user should know about the fit.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// The models that this one was chosen from.
    fn comparison(&self) -> Vec<Candidate> {
        Vec::new()
    }

    /// The model of the fields of `set`, at one size.
    fn to_graph(&self, size: usize, set: &TrainingSet) -> LogitGraph {
        LogitGraph::build(set, |fields, graph| self.add_stages(size, fields, graph))
    }
}

/// Logits for some training rows, each from a fit that saw none of that customer's rows.
#[derive(Clone)]
pub(crate) struct OutOfFold {
    pub rows: Vec<u32>,
    pub logits: Vec<f32>,
}

impl OutOfFold {
    pub fn new(rows: &Sample, logits: Vec<f32>) -> Self {
        Self { rows: rows.rows.clone(), logits }
    }
}

/// One line of `auto`'s comparison. Figures are from folds of the training rows.
#[derive(Clone, Debug, Serialize)]
pub struct Candidate {
    /// What was tried.
    pub name: String,
    /// Its AUC.
    pub auc: Option<f64>,
    /// Its log loss.
    pub log_loss: f64,
    /// About how large its file is.
    pub bytes: usize,
    /// Whether it is the one that was kept.
    pub chosen: bool,
}

/// What a fit is told beside its rows.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub seed: Seed,
    /// The most bytes that what is learned may take.
    pub room: usize,
    /// Whether [`Fitted::out_of_fold`] will be asked for.
    pub wants_out_of_fold: bool,
    pub control: Control<'a>,
}

impl<'a> Job<'a> {
    /// One with no size limit.
    pub fn new(seed: Seed, control: Control<'a>) -> Self {
        Self { seed, room: usize::MAX, wants_out_of_fold: false, control }
    }

    /// The job of a fit that is only a part of this one's, and has this much room.
    pub fn part(&self, room: usize) -> Self {
        Self { room, wants_out_of_fold: false, ..*self }
    }

    /// The same job for one of several fits that report as a whole.
    pub fn quiet(&self) -> Self {
        Self { control: self.control.quiet(), ..self.part(self.room) }
    }
}
