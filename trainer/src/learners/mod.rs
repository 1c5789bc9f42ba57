//! The learners. Each takes rows and settings, and gives something that lowers to stages.

mod auto;
mod boost;
mod deep_forest;
mod forest;
mod layers;
mod lda;
mod logistic;
mod mlp;
mod ssae;

pub use auto::Candidate;

use crate::draft::Draft;
use crate::error::{Error, Result, quoted};
use crate::sample::Sample;
use crate::settings::Assignment;
use scorelet_formats::Range;

/// A way to fit, with its settings.
pub(crate) trait Method: Send + Sync {
    /// Offers each setting to `assignment`.
    fn configure(&mut self, assignment: &mut Assignment);

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>>;

    /// Settings worth trying where the stages must fit in `room` bytes. The last gives the
    /// smallest model of all.
    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>>;
}

/// A fitted model. It can be written at several sizes, numbered from 1, without fitting again.
pub(crate) trait Fitted: Send + Sync {
    /// The number of the largest size, which is the whole model.
    fn sizes(&self) -> usize;

    /// Adds the stages, of which the last writes the logits.
    fn lower(&self, size: usize, draft: &mut Draft) -> Range;

    /// The model at that size, in a few words.
    fn summary(&self, size: usize) -> String;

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
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl Job<'_> {
    pub fn report(&self, task: &str, done: usize, total: usize) {
        if let Some(progress) = self.progress {
            progress(Progress { task, done, total });
        }
    }

    /// The same job for one of several fits that report as a whole.
    pub fn quiet(&self) -> Self {
        Self { progress: None, ..*self }
    }

    /// The bytes left for stages.
    pub fn room(&self) -> usize {
        self.limit.saturating_sub(self.blank.size())
    }
}

type Constructor = fn() -> Box<dyn Method>;

const LEARNERS: [(&str, Constructor); 9] = [
    ("auto", || Box::new(auto::Auto)),
    ("logistic", || Box::new(logistic::Logistic::default())),
    ("lda", || Box::new(lda::Lda::default())),
    ("mlp", || Box::new(mlp::Mlp::default())),
    ("ssae-lda", || Box::new(ssae::SsaeLda::default())),
    ("cart", || Box::new(forest::Cart::default())),
    ("forest", || Box::new(forest::Forest::default())),
    ("deep-forest", || Box::new(deep_forest::DeepForest::default())),
    ("boost", || Box::new(boost::Boost::default())),
];

/// A kind of model and its settings, which `docs/learners.md` lists. The default is `auto`.
pub struct Learner {
    name: &'static str,
    pub(crate) method: Box<dyn Method>,
}

impl Default for Learner {
    fn default() -> Self {
        Self { name: LEARNERS[0].0, method: LEARNERS[0].1() }
    }
}

impl Learner {
    /// Every learner's name.
    pub fn names() -> impl Iterator<Item = &'static str> {
        LEARNERS.iter().map(|learner| learner.0)
    }

    /// A learner with its default settings.
    ///
    /// # Errors
    /// If there is none of that name.
    pub fn named(name: &str) -> Result<Self> {
        let found = LEARNERS.iter().find(|learner| learner.0.eq_ignore_ascii_case(name));
        let unknown = || {
            Error::new(format!("Scorelet has no model {}", quoted(name)))
                .suggest(name, &LEARNERS.map(|learner| learner.0))
        };
        found.map(|(name, new)| Self { name, method: new() }).ok_or_else(unknown)
    }

    /// Changes one setting.
    ///
    /// # Errors
    /// If the learner has no such setting, or the value is not one that it takes.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self> {
        let mut assignment = Assignment::new(key, value);
        self.method.configure(&mut assignment);
        assignment.finish(self.name).map(|()| self)
    }

    /// The learner's name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The size limit that holds when none is given.
    pub(crate) fn default_limit(&self) -> Option<usize> {
        (self.name == "auto").then_some(auto::DEFAULT_LIMIT)
    }
}
