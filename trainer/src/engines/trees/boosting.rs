//! Newton boosting, a round at a time. Each round adds a tree for each output.

use super::Shape;
use super::gradients::PackedGradients;
use super::grow::{GrownTree, Limits, grow, route};
use super::newton::{HistogramPool, Newton, Regularization};
use super::shape::LEAST_BYTES_PER_SPLIT;
use crate::features::binning::{Binned, Binning};
use crate::numeric::{Random, Seed, Stream, Targets};
use crate::samples::Sample;
use rayon::prelude::*;

/// The penalty on a leaf's value where none is set, in light rows.
const DEFAULT_PENALTY: f32 = 3.0;
/// A split that gains less than this, in twice a light row's log loss, is not worth its bytes.
const LEAST_GAIN: f32 = 0.01;

/// How trees are boosted.
#[derive(Clone, Copy)]
pub(crate) struct Boosting {
    pub shape: Shape,
    pub rate: f32,
    /// The weight of half a leaf's square in the weighted sum of losses.
    pub penalty: Option<f32>,
    /// The share of fields that a node tries.
    pub features: Option<f32>,
}

/// A tree, and what each of its leaves adds to a score.
pub(crate) struct BoostedTree {
    pub tree: GrownTree,
    pub values: Vec<f32>,
}

/// One output's trees so far.
struct Output {
    trees: Vec<BoostedTree>,
    random: Random,
}

/// The buffers in which one thread grows trees.
#[derive(Default)]
struct Scratch {
    gradients: PackedGradients,
    histograms: HistogramPool,
    rows: Vec<u32>,
}

/// What stays the same from round to round. The rows to fit come first, and any that are only
/// checked after them.
struct Problem {
    binning: Binning,
    binned: Binned,
    targets: Targets,
    fitted_rows: usize,
    heaviest_weight: f32,
    monotone_signs: Vec<f32>,
    regularization: Regularization,
    limits: Limits,
    fields_tried: usize,
    rate: f32,
}

impl Problem {
    fn new(settings: &Boosting, fitted: &Sample, checked: &[u32]) -> Self {
        let binning = Binning::fit(fitted, settings.shape.bins);
        let all = fitted.with_rows([&fitted.rows, checked].concat());
        let targets = all.targets();
        let light_weight = targets.light_weight();
        let set_penalty = settings.penalty.map(|penalty| penalty * targets.weight_scale() as f32);
        // More rows bear larger trees.
        let leaves = ((fitted.len() as f32).sqrt() / 10.0).clamp(8.0, 64.0) as usize;
        let fields = fitted.fields().len() as f32;
        let tried =
            settings.features.map_or(fields.sqrt().max(0.2 * fields), |share| share * fields);
        Self {
            binned: binning.bin(&all),
            binning,
            fitted_rows: fitted.len(),
            heaviest_weight: targets
                .weights()
                .map_or(1.0, |all| all.iter().copied().fold(0.0, f32::max)),
            monotone_signs: fitted.fields().iter().map(|field| field.monotone_sign).collect(),
            regularization: Regularization {
                penalty: set_penalty.unwrap_or(DEFAULT_PENALTY * light_weight),
                least_gain: LEAST_GAIN * light_weight,
                light_share: (f64::from(light_weight) / targets.mean_weight()).min(1.0),
            },
            limits: settings.shape.limits(leaves, (fitted.len() / 20).clamp(1, 10)),
            fields_tried: tried.ceil() as usize,
            rate: settings.rate,
            targets,
        }
    }

    /// Grows a tree on one output's gradients, and adds it to that output's scores.
    fn add_tree(
        &self,
        output: &mut Output,
        scores: &mut [f32],
        gradients: &[f32],
        scratch: &mut Scratch,
    ) {
        let fitted_gradients = &gradients[..self.fitted_rows];
        let targets = &self.targets;
        scratch.gradients.set(
            targets.objective,
            fitted_gradients,
            targets.weights(),
            self.heaviest_weight,
        );
        scratch.rows.clear();
        scratch.rows.extend(0..scores.len() as u32);
        let (fitted, checked) = scratch.rows.split_at_mut(self.fitted_rows);
        let mut criterion = Newton {
            binning: &self.binning,
            binned: &self.binned,
            gradients: &scratch.gradients,
            regularization: self.regularization,
            monotone_signs: &self.monotone_signs,
            fields_tried: self.fields_tried,
            random: &mut output.random,
            pool: &mut scratch.histograms,
        };
        let (tree, leaves) = grow(&mut criterion, &self.binning, &self.binned, fitted, self.limits);
        let checked_ranges = route(&tree, &self.binning, &self.binned, checked);
        let mut values = Vec::with_capacity(leaves.len());
        for (leaf, checked_range) in leaves.into_iter().zip(checked_ranges) {
            let value = self.rate * criterion.finish_leaf(leaf.summary);
            let rows = fitted[leaf.rows].iter().chain(&checked[checked_range]);
            rows.for_each(|&row| scores[row as usize] += value);
            values.push(value);
        }
        output.trees.push(BoostedTree { tree, values });
    }
}

/// A run of boosting.
pub(crate) struct Booster {
    problem: Problem,
    /// What each output starts from.
    bias: Vec<f32>,
    outputs: Vec<Output>,
    /// Every row's first score, then every row's second, and so on.
    scores: Vec<f32>,
    /// The loss's gradient by each score.
    gradients: Vec<f32>,
    scratch: Vec<Scratch>,
}

impl Booster {
    /// Starts from the priors of `fitted`. The rows `checked` of the same set are scored as it goes.
    pub fn new(settings: &Boosting, fitted: &Sample, checked: &[u32], seed: Seed) -> Self {
        let bias = fitted.targets().prior_logits();
        let problem = Problem::new(settings, fitted, checked);
        let rows = problem.targets.len();
        let scores: Vec<f32> =
            bias.iter().flat_map(|&prior| std::iter::repeat_n(prior, rows)).collect();
        let output = |index| Output {
            trees: Vec::new(),
            random: seed.numbered_stream(Stream::BoostedTrees, index),
        };
        let threads = bias.len().min(rayon::current_num_threads());
        let mut booster = Self {
            outputs: (0..bias.len()).map(output).collect(),
            scratch: std::iter::repeat_with(Scratch::default).take(threads).collect(),
            gradients: scores.clone(),
            scores,
            bias,
            problem,
        };
        booster.update_gradients();
        booster
    }

    pub fn rounds(&self) -> usize {
        self.outputs[0].trees.len()
    }

    /// Adds a round, and returns the checked rows' loss, summed with the user's weights.
    pub fn add_round(&mut self) -> f64 {
        let problem = &self.problem;
        let rows = problem.targets.len();
        let per_thread = self.outputs.len().div_ceil(self.scratch.len());
        let parts = (
            self.outputs.par_chunks_mut(per_thread),
            self.scores.par_chunks_mut(per_thread * rows),
            self.gradients.par_chunks(per_thread * rows),
            &mut self.scratch,
        );
        parts.into_par_iter().for_each(|(outputs, scores, gradients, scratch)| {
            let columns = scores.chunks_mut(rows).zip(gradients.chunks(rows));
            for (output, (scores, gradients)) in outputs.iter_mut().zip(columns) {
                problem.add_tree(output, scores, gradients, scratch);
            }
        });
        self.update_gradients()
    }

    fn update_gradients(&mut self) -> f64 {
        let Problem { targets, fitted_rows, .. } = &self.problem;
        self.gradients.copy_from_slice(&self.scores);
        let loss = targets.objective.gradients_by_output(
            &mut self.gradients,
            &targets.labels,
            targets.weights(),
            *fitted_rows,
        );
        loss / targets.weight_scale()
    }

    /// The scores of the checked rows, row by row.
    pub fn checked_scores(&self) -> impl Iterator<Item = f32> {
        let rows = self.problem.targets.len();
        (self.problem.fitted_rows..rows)
            .flat_map(move |row| self.scores[row..].iter().step_by(rows).copied())
    }

    /// Whether the trees are sure to take more than `room` bytes.
    pub fn exceeds(&self, room: usize) -> bool {
        let trees = self.outputs.iter().flat_map(|output| &output.trees);
        let splits = || trees.map(|boosted| boosted.tree.splits.len()).sum::<usize>();
        room < usize::MAX && LEAST_BYTES_PER_SPLIT * splits() > room
    }

    /// The bins, and each output's bias and trees.
    pub fn finish(self) -> (Binning, Vec<(f32, Vec<BoostedTree>)>) {
        let trees = self.outputs.into_iter().map(|output| output.trees);
        (self.problem.binning, self.bias.into_iter().zip(trees).collect())
    }
}
