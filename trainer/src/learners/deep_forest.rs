//! A cascade of forests (Zhou and Feng, 2017).
//!
//! Each layer is two random forests and two of extra trees. Their out-of-bag class shares join the
//! fields as the next layer's inputs, and the last layer's are averaged.

use super::forest::RandomForest;
use super::settings::{Assignment, SearchSpace, Values};
use super::{Estimator, Fitted, Job, OutOfFold, boxed};
use crate::engines::trees::{Bagging, BinnedSample, Forest, Shape};
use crate::error::{Result, counted};
use crate::features::binning::Binning;
use crate::numeric::Stream;
use crate::numeric::losses::brier;
use crate::samples::{Field, Sample, TrainingSet};
use scorelet_graph::{Graph, Range, Stage};

/// The forests of one layer.
const FORESTS: usize = 4;
const MOST_LAYERS: usize = 8;
/// A layer is kept if it takes this share off the held-out error.
const LEAST_GAIN: f64 = 0.005;
/// The depth is checked on this many rows, in as many folds as that takes.
const CHECKED_ROWS: usize = 1_500;
const MOST_PLANNING_ROWS: usize = 100_000;

/// The smallest leaf of a layer's random forests and of its extra trees. `None` leaves it to the data.
type MinLeaves = [Option<usize>; 2];

#[derive(Clone, Copy)]
pub(super) struct DeepForest {
    forest: RandomForest,
    /// `None` leaves it to the data.
    layers: Option<usize>,
}

impl Default for DeepForest {
    fn default() -> Self {
        Self { forest: RandomForest { trees: 40, ..RandomForest::default() }, layers: None }
    }
}

impl Estimator for DeepForest {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.forest.configure_trees(assignment);
        assignment.number("layers", &mut self.layers, 1..=20usize);
    }

    fn search_space(&self, _: f64) -> SearchSpace {
        vec![
            ("trees", Values::Listed(&["100", "200", "300"])),
            ("depth", Values::Listed(&["5", "10", "15"])),
            ("min-leaf", Values::Listed(&["1", "2", "5"])),
            ("layers", Values::Listed(&["2", "3", "4"])),
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let (plan, out_of_fold) = match self.layers {
            Some(layers) => (vec![[self.forest.shape.min_leaf; 2]; layers], None),
            None => self.plan_layers(sample, job)?,
        };
        let mut growth = Growth::new(self.forest, sample);
        for (min_leaves, number) in plan.into_iter().zip(1..) {
            growth.add_layer(min_leaves, job, &format!("growing layer {number}"))?;
        }
        Ok(Box::new(Cascade { out_of_fold, ..growth.cascade }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        // Under a budget, one wide layer often beats several thin ones.
        let depths = if self.layers.is_some() { vec![self.layers] } else { vec![Some(2), Some(1)] };
        let mut variants = Vec::new();
        for shape in self.forest.shape.smaller(&[16, 48, 128, 400], room) {
            let forest = RandomForest { shape, ..self.forest };
            variants.extend(depths.iter().map(|&layers| boxed(Self { forest, layers })));
        }
        variants
    }
}

impl DeepForest {
    /// The layers that are worth having, found by growing thinner cascades on folds, and those folds' logits.
    ///
    /// The out-of-bag error cannot decide this. A row's out-of-bag shares lean away from its own
    /// label, and the next layer learns to read that, so its error falls even on pure noise.
    fn plan_layers(
        &self,
        sample: &Sample,
        job: &Job,
    ) -> Result<(Vec<MinLeaves>, Option<OutOfFold>)> {
        let random = job.seed.stream(Stream::CascadeFolds);
        let folds = sample.thinned(MOST_PLANNING_ROWS).folds_to_check(CHECKED_ROWS, random);
        let targets = folds.targets();
        let thin = RandomForest { trees: self.forest.trees.div_ceil(2), ..self.forest };
        let mut growths: Vec<Growth> =
            folds.each.iter().map(|fold| Growth::new(thin, &fold.fitted)).collect();
        let mut plan = Vec::new();
        let mut out_of_fold = None;
        let mut lowest_error = f64::INFINITY;
        while plan.len() < MOST_LAYERS {
            let task = format!("trying layer {}", plan.len() + 1);
            // The first fold chooses the leaf sizes for the others.
            let mut min_leaves = [self.forest.shape.min_leaf; 2];
            let mut logits = Vec::new();
            for (growth, fold) in growths.iter_mut().zip(&folds.each) {
                min_leaves = growth.add_layer(min_leaves, job, &task)?;
                logits.extend(
                    growth.cascade.to_graph(thin.trees, sample.set).predict(&fold.checked)?,
                );
            }
            let error = brier(&targets.objective.probabilities(&logits), &targets);
            if error >= lowest_error * (1.0 - LEAST_GAIN) {
                break;
            }
            lowest_error = error;
            out_of_fold = Some(OutOfFold::new(&folds.checked, logits));
            plan.push(min_leaves);
        }
        Ok((plan, out_of_fold))
    }
}

/// A cascade being grown.
struct Growth<'a> {
    forest: RandomForest,
    sample: &'a Sample<'a>,
    cascade: Cascade,
    /// The out-of-bag class shares of each of the last layer's forests.
    estimates: Vec<Vec<f32>>,
}

impl<'a> Growth<'a> {
    fn new(forest: RandomForest, sample: &'a Sample) -> Self {
        let cascade = Cascade {
            layers: Vec::new(),
            coarse_leaves: forest.shape.coarse_leaves,
            out_of_fold: None,
        };
        Self { forest, sample, cascade, estimates: Vec::new() }
    }

    /// The sample's fields, followed by what each of the last layer's forests would output.
    fn next_inputs(&mut self) -> TrainingSet {
        let estimates = std::mem::take(&mut self.estimates);
        let objective = self.sample.objective();
        let mut fields = self.sample.fields().to_vec();
        fields.resize(fields.len() + FORESTS * objective.outputs(), Field::default());
        let mut values = Vec::with_capacity(self.sample.len() * fields.len());
        for (place, &row) in self.sample.rows.iter().enumerate() {
            values.extend_from_slice(self.sample.set.row(row));
            for shares in &estimates {
                let first = place * objective.classes() + objective.first_class();
                values.extend_from_slice(&shares[first..][..objective.outputs()]);
            }
        }
        self.sample.with_fields(fields, values)
    }

    /// Returns the leaf sizes that it used.
    fn add_layer(&mut self, mut min_leaves: MinLeaves, job: &Job, task: &str) -> Result<MinLeaves> {
        let depth = self.cascade.layers.len();
        let joined = (depth > 0).then(|| self.next_inputs());
        let sample = joined.as_ref().map_or_else(|| self.sample.clone(), Sample::all);
        let binning = Binning::fit(&sample, self.forest.shape.bins);
        let rows = BinnedSample::new(&binning, &sample);
        drop(sample);
        drop(joined);
        let mut forests = Vec::new();
        for (extra, min_leaf) in [false, true].into_iter().zip(&mut min_leaves) {
            let shape = Shape { min_leaf: *min_leaf, ..self.forest.shape };
            let usual = RandomForest { extra, shape, ..self.forest }.bagging(&rows, job)?;
            *min_leaf = Some(usual.limits.min_leaf);
            // A second forest that tries fewer fields errs differently from the first.
            let divisor = if self.forest.features.is_some() { 1 } else { 3 };
            for fields_tried in [usual.fields_tried, usual.fields_tried.div_ceil(divisor)] {
                let seed = job.seed.derive(Stream::CascadeForest, depth * FORESTS + forests.len());
                let bagging = Bagging {
                    fields_tried,
                    seed,
                    bootstrap: true,
                    estimate_every: Some(1),
                    ..usual
                };
                let (forest, out_of_bag) =
                    rows.grow(bagging, job.room / FORESTS, job.control, task)?;
                self.estimates.push(out_of_bag.estimates());
                forests.push(forest);
            }
        }
        self.cascade.layers.push(CascadeLayer { binning, forests });
        Ok(min_leaves)
    }
}

struct CascadeLayer {
    binning: Binning,
    forests: Vec<Forest>,
}

/// Its size is the number of trees in each forest.
struct Cascade {
    layers: Vec<CascadeLayer>,
    coarse_leaves: bool,
    out_of_fold: Option<OutOfFold>,
}

impl Cascade {
    fn forests(&self) -> impl Iterator<Item = &Forest> {
        self.layers.iter().flat_map(|layer| &layer.forests)
    }
}

impl Fitted for Cascade {
    fn sizes(&self) -> usize {
        self.forests().map(Forest::len).max().unwrap_or(1)
    }

    fn add_stages(&self, trees: usize, fields: Range, graph: &mut Graph) -> Range {
        let mut shares: Vec<Range> = Vec::new();
        for CascadeLayer { binning, forests } in &self.layers {
            // The forests of the layer before wrote their shares one after another.
            let source = |field: usize| match (field as u32).checked_sub(fields.len) {
                Some(share) => shares[0].start + share,
                None => fields.start + field as u32,
            };
            let bins = binning.add_stage(
                forests.iter().flat_map(|forest| forest.rules(trees)),
                source,
                graph,
            );
            shares = forests
                .iter()
                .map(|forest| forest.add_stage(trees, self.coarse_leaves, &bins, graph))
                .collect();
        }
        let no_bias = vec![0.0; shares[0].len as usize];
        let mean =
            graph.blend(shares.into_iter().map(|range| (range, 1.0 / FORESTS as f32)), &no_bias);
        graph.push(Stage::Logit { shares: mean })
    }

    fn out_of_fold(&self) -> Option<OutOfFold> {
        self.out_of_fold.clone()
    }

    fn summary(&self, trees: usize) -> String {
        let count: usize = self.forests().map(|forest| forest.len().min(trees)).sum();
        let splits = counted(self.forests().map(|forest| forest.splits(trees)).sum(), "split");
        format!(
            "{} of {FORESTS} forests, {count} trees, {splits}",
            counted(self.layers.len(), "layer")
        )
    }
}
