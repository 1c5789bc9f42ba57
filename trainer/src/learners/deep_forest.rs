//! A cascade of forests (Zhou and Feng, 2017).
//!
//! Each layer is two random forests and two of extra trees. Their out-of-bag class shares join the
//! fields as the next layer's inputs, and the last layer's are averaged.

use super::forest::Forest;
use super::{Fitted, Job, Method};
use crate::draft::Draft;
use crate::error::{Result, counted};
use crate::metrics::brier;
use crate::sample::{Data, Sample};
use crate::settings::Assignment;
use crate::trees::{Bag, Bagging, Binning, Shape, Soil};
use crate::validation::{Trial, Unseen, checked_labels, written};
use scorelet_formats::{Range, Stage};

const FORESTS: usize = 4;
const MOST_LAYERS: usize = 8;
/// A layer is kept if it takes this share off the held-out error.
const LEAST_GAIN: f64 = 0.005;
/// The depth is checked on this many rows, in as many folds as that takes.
const CHECKED_ROWS: usize = 1_500;
const MOST_PLANNING_ROWS: usize = 100_000;

#[derive(Clone)]
pub(super) struct DeepForest {
    forest: Forest,
    /// `None` leaves it to the data.
    layers: Option<usize>,
}

impl Default for DeepForest {
    fn default() -> Self {
        Self { forest: Forest { trees: 40, ..Forest::default() }, layers: None }
    }
}

impl Method for DeepForest {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.forest.configure_trees(assignment);
        assignment.number("layers", &mut self.layers, 1..=20usize);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let (plan, unseen) =
            self.layers.map_or_else(|| self.plan(sample, job), |layers| (vec![None; layers], None));
        let mut growth = Growth::new(&self.forest, sample);
        for (depth, min_leaves) in plan.into_iter().enumerate() {
            growth.add_layer(min_leaves, job, &format!("growing layer {}", depth + 1));
        }
        Ok(Box::new(Cascade { unseen, ..growth.cascade }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        let shapes = self.forest.shape.for_trees(&[16, 48, 128, 400], room);
        // Under a budget, one wide layer often beats several thin ones.
        let depths = if self.layers.is_some() { vec![self.layers] } else { vec![Some(2), Some(1)] };
        let variant = |shape, layers| {
            Box::new(Self { forest: Forest { shape, ..self.forest.clone() }, layers }) as _
        };
        shapes
            .into_iter()
            .flat_map(|shape| depths.iter().map(move |&layers| variant(shape, layers)))
            .collect()
    }
}

/// The smallest leaf of the random forests and of the extra trees, or `None` to choose them.
type MinLeaves = Option<[usize; 2]>;

impl DeepForest {
    /// The layers that are worth having, found by growing thinner cascades on folds, and those folds' logits.
    ///
    /// The out-of-bag error cannot decide this. A row's out-of-bag shares lean away from its own
    /// label, and the next layer learns to read that, so its error falls even on pure noise.
    fn plan(&self, sample: &Sample, job: &Job) -> (Vec<MinLeaves>, Option<Unseen>) {
        let folds = sample.thinned(MOST_PLANNING_ROWS).folds(CHECKED_ROWS, job.seed ^ 6);
        let thin = Forest { trees: self.forest.trees.div_ceil(2), ..self.forest.clone() };
        let mut growths: Vec<_> =
            folds.iter().map(|(fitted, _)| Growth::new(&thin, fitted)).collect();
        let (mut plan, mut lowest_error, labels) =
            (Vec::new(), f64::INFINITY, checked_labels(&folds));
        let mut unseen = None;
        while plan.len() < MOST_LAYERS {
            let (mut min_leaves, mut probabilities, mut logits) = (None, Vec::new(), Vec::new());
            for (growth, (_, checked)) in growths.iter_mut().zip(&folds) {
                min_leaves =
                    growth.add_layer(min_leaves, job, &format!("trying layer {}", plan.len() + 1));
                let trial = Trial::of(written(&growth.cascade, thin.trees, job.blank), checked);
                probabilities.extend(trial.probabilities);
                logits.extend(trial.logits);
            }
            let error = brier(&probabilities, &labels, sample.data.classes);
            if error >= lowest_error * (1.0 - LEAST_GAIN) {
                break;
            }
            (lowest_error, unseen) = (error, Some(Unseen::of_folds(&folds, logits)));
            plan.push(min_leaves);
        }
        (plan, unseen)
    }
}

/// A cascade being grown.
struct Growth<'a> {
    forest: &'a Forest,
    sample: &'a Sample<'a>,
    cascade: Cascade,
    /// The out-of-bag class shares of each of the last layer's forests.
    estimates: Vec<Vec<f32>>,
}

impl<'a> Growth<'a> {
    fn new(forest: &'a Forest, sample: &'a Sample) -> Self {
        Self {
            forest,
            sample,
            cascade: Cascade { layers: Vec::new(), narrow: forest.shape.narrow, unseen: None },
            estimates: Vec::new(),
        }
    }

    /// Returns the leaf sizes that it used.
    fn add_layer(&mut self, min_leaves: MinLeaves, job: &Job, task: &str) -> MinLeaves {
        let depth = self.cascade.layers.len();
        let joined = (depth > 0).then(|| join(self.sample, &std::mem::take(&mut self.estimates)));
        let sample = joined.as_ref().map_or_else(|| self.sample.clone(), Sample::all);
        let binning = Binning::fit(&sample, self.forest.shape.bins);
        let soil = Soil::new(&binning, &sample);
        drop(joined);
        let (mut bags, mut used) = (Vec::new(), [0; 2]);
        for (kind, extra) in [false, true].into_iter().enumerate() {
            let shape = Shape {
                min_leaf: min_leaves.map(|sizes| sizes[kind]).or(self.forest.shape.min_leaf),
                ..self.forest.shape
            };
            let bagging = Bagging {
                bootstrap: true,
                estimate_every: Some(1),
                ..Forest { extra, shape, ..self.forest.clone() }.bagging(&soil, job)
            };
            used[kind] = bagging.limits.min_leaf;
            // A second forest that tries fewer fields errs differently from the first.
            let fewer = if self.forest.features.is_some() {
                bagging.tried
            } else {
                bagging.tried.div_ceil(3)
            };
            for tried in [bagging.tried, fewer] {
                let job = Job {
                    seed: job.seed.wrapping_add(((depth * FORESTS + bags.len() + 1) as u64) << 32),
                    ..*job
                };
                let (bag, out_of_bag) =
                    soil.grow(Bagging { tried, ..bagging }, job.room() / FORESTS, &job, task);
                self.estimates.push(out_of_bag.estimates(&bag));
                bags.push(bag);
            }
        }
        self.cascade.layers.push(Layer { binning, bags });
        Some(used)
    }
}

/// The sample's fields, followed by what each forest's stage would output.
fn join(sample: &Sample, estimates: &[Vec<f32>]) -> Data {
    let (classes, outputs) = (sample.data.classes, sample.logits());
    let mut fields = sample.data.fields.clone();
    fields.resize(fields.len() + FORESTS * outputs, Default::default());
    let mut values = Vec::with_capacity(sample.len() * fields.len());
    for (place, &row) in sample.rows.iter().enumerate() {
        values.extend_from_slice(sample.row(row));
        estimates.iter().for_each(|shares| {
            values.extend_from_slice(&shares[(place + 1) * classes - outputs..][..outputs])
        });
    }
    Data { fields, values, labels: sample.labels(), classes, parents: sample.families() }
}

struct Layer {
    binning: Binning,
    bags: Vec<Bag>,
}

struct Cascade {
    layers: Vec<Layer>,
    narrow: bool,
    unseen: Option<Unseen>,
}

impl Cascade {
    fn bags(&self) -> impl Iterator<Item = &Bag> {
        self.layers.iter().flat_map(|layer| &layer.bags)
    }
}

impl Fitted for Cascade {
    fn sizes(&self) -> usize {
        self.bags().map(Bag::len).max().unwrap_or(1)
    }

    fn lower(&self, trees: usize, draft: &mut Draft) -> Range {
        let fields = draft.fields();
        let mut shares: Vec<Range> = Vec::new();
        for layer in &self.layers {
            // A layer's forests write one after another.
            let source = |field: usize| {
                (field as u32)
                    .checked_sub(fields.len)
                    .map_or(fields.start + field as u32, |share| shares[0].start + share)
            };
            let columns = layer.binning.lower(
                layer.bags.iter().flat_map(|bag| bag.trees(trees)),
                source,
                draft,
            );
            shares = layer
                .bags
                .iter()
                .map(|bag| bag.lower(trees, self.narrow, &columns, draft))
                .collect();
        }
        let outputs = shares[0].len as usize;
        let mean = draft.blend(
            shares.into_iter().map(|range| (range, 1.0 / FORESTS as f32)),
            &vec![0.0; outputs],
        );
        draft.stage(Stage::Logit(mean), outputs)
    }

    fn unseen(&self) -> Option<Unseen> {
        self.unseen.clone()
    }

    fn summary(&self, trees: usize) -> String {
        let (count, splits) = self.bags().fold((0, 0), |(count, splits), bag| {
            (count + bag.len().min(trees), splits + bag.splits(trees))
        });
        format!(
            "{} of {FORESTS} forests, {count} trees, {}",
            counted(self.layers.len(), "layer"),
            counted(splits, "split")
        )
    }
}
