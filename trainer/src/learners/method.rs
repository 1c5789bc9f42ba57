//! What a learner implements, and what it is told of the run.

use super::Candidate;
use crate::draft::Draft;
use crate::error::Result;
use crate::neural::Schedule;
use crate::sample::Sample;
use crate::settings::Assignment;
use crate::validation::Unseen;
use scorelet_formats::Range;

/// A way to fit, with its settings.
pub(crate) trait Method: Send + Sync {
    /// Offers each setting to `assignment`.
    fn configure(&mut self, assignment: &mut Assignment);

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>>;

    /// Settings worth trying where the stages must fit in `room` bytes. The last gives the
    /// smallest model of all.
    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>>;

    /// How it stops early, if it is a network whose stopping rows play no other part in the fit.
    fn schedule(&self) -> Option<Schedule> {
        None
    }

    /// Whether it keeps to each field's [`rise`](crate::schema::Field::rise).
    fn is_monotone(&self) -> bool {
        false
    }
}

/// A fitted model. It can be written at several sizes, numbered from 1, without fitting again.
pub(crate) trait Fitted: Send + Sync {
    /// The number of the largest size, which is the whole model.
    fn sizes(&self) -> usize;

    /// Adds the stages, of which the last writes the logits.
    fn lower(&self, size: usize, draft: &mut Draft) -> Range;

    /// The model at that size, in a few words.
    fn summary(&self, size: usize) -> String;

    /// Out-of-bag or early-stopping logits of the whole model, if fitting gave any.
    fn unseen(&self) -> Option<Unseen> {
        None
    }

    /// What the user should know about the fit.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// The models that this one was chosen from.
    fn comparison(&self) -> Vec<Candidate> {
        Vec::new()
    }
}

/// How far training has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What is being done.
    pub task: &'a str,
    /// The steps done.
    pub done: usize,
    /// The most steps that it can take.
    pub total: usize,
}

/// What every fit in one run of training shares.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub seed: u64,
    /// The file before any stage is added.
    pub blank: &'a Draft,
    /// The most bytes that the file may take.
    pub limit: usize,
    /// Whether [`Fitted::unseen`] will be asked for.
    pub wants_unseen: bool,
    /// Networks, which can take long, give up once this says so.
    pub halt: Halt<'a>,
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

/// Says whether a fit is no longer wanted.
pub(crate) type Halt<'a> = &'a (dyn Fn() -> bool + Sync);

impl<'a> Job<'a> {
    /// One that reports nothing and runs to its end.
    pub fn new(blank: &'a Draft, limit: usize, seed: u64) -> Self {
        Self { seed, blank, limit, wants_unseen: false, progress: None, halt: &|| false }
    }

    pub fn report(&self, task: &str, done: usize, total: usize) {
        if let Some(progress) = self.progress {
            progress(Progress { task, done, total });
        }
    }

    /// The same job for one of several fits that report as a whole.
    pub fn quiet(&self) -> Self {
        Self { progress: None, wants_unseen: false, ..*self }
    }

    /// The bytes left for stages.
    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.blank.size())
    }
}
