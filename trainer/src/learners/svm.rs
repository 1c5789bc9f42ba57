//! Support vector machines: linear, or with a Gaussian kernel whose basis is a set of centres.

use super::layers::Layers;
use super::points::PointBudget;
use super::settings::{Assignment, SearchSpace, Values};
use super::{Estimator, Fitted, Job, boxed};
use crate::engines::centres::{Centres, EncodedRows, squared_distance};
use crate::engines::linear::Hinge;
use crate::engines::stacking::Stack;
use crate::error::{Result, counted};
use crate::features::encoding::{Affine, Encoding, Numbers, Precision};
use crate::numeric::moments::MAX_INPUTS;
use crate::numeric::{Inputs, Targets};
use crate::samples::Sample;
use ndarray::Array2;
use scorelet_graph::{Graph, Range, Stage};
use scorelet_runtime::Pipeline;

/// Added to the kernel's diagonal, so that near centres get no huge weights of opposite signs.
const JITTER: f64 = 1e-4;
/// The penalty that holds the weight of a point that only pads at nothing.
const PADDING_PENALTY: f64 = 1e12;
/// Rows are scored this many at a time.
const SCORED_BATCH: usize = 1_024;

#[derive(Clone, Copy)]
pub(super) struct Svm {
    numbers: Numbers,
    is_linear: bool,
    /// What the sum of losses under the user's weights is multiplied by. By default a row costs 1.
    cost: Option<f64>,
    /// `None` leaves it to the inputs' variance.
    gamma: Option<f64>,
    centres: usize,
    budget: PointBudget,
}

impl Default for Svm {
    fn default() -> Self {
        Self::on(Numbers::Quantile)
    }
}

impl Estimator for Svm {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.choice("kernel", &mut self.is_linear, &[("linear", true), ("rbf", false)]);
        assignment.number("cost", &mut self.cost, 1e-12..=1e12f64);
        assignment.number("gamma", &mut self.gamma, 1e-15..=1e6f64);
        assignment.number("centres", &mut self.centres, 1..=MAX_INPUTS);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES_WITH_RAW);
    }

    fn search_space(&self, row_weight: f64) -> SearchSpace {
        vec![
            ("kernel", Values::Listed(&["linear", "rbf"])),
            ("cost", Values::Logarithmic(1e-2 / row_weight, 1e2 / row_weight)),
            ("gamma", Values::Logarithmic(1e-2, 1e1)),
        ]
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        job.control.step("fitting", 0, 1)?;
        let encoding = Encoding::fit(sample, self.numbers).for_spreading()?;
        let targets = sample.targets();
        if self.is_linear {
            let layer = self.separate(
                &encoding.encode(sample),
                &targets,
                Array2::eye(encoding.width()),
                job,
            )?;
            return Ok(Box::new(Layers::linear(encoding, layer, "linear support vector machine")));
        }
        let basis = self.basis(encoding.for_distances(), sample);
        let mut graph = Graph::of_numbers(sample.fields().len());
        let width = basis.add_stages(graph.inputs(), &mut graph).len as usize;
        let prefix = graph.prefix();
        let inputs = KernelValues { pipeline: prefix.open()?, sample, width };
        let layer = self.separate(&inputs, &targets, basis.kernel_matrix(width), job)?;
        Ok(Box::new(KernelMachine { basis, layer }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Estimator>> {
        let variant = |(budget, numbers)| boxed(Self { budget, numbers, ..*self });
        PointBudget::smaller(room, self.numbers).into_iter().map(variant).collect()
    }

    fn needs_exact_weights(&self) -> bool {
        self.cost.is_some()
    }
}

impl Svm {
    pub fn on(numbers: Numbers) -> Self {
        Self {
            numbers,
            is_linear: false,
            cost: None,
            gamma: None,
            centres: 256,
            budget: PointBudget::default(),
        }
    }

    fn basis(&self, encoding: Encoding, sample: &Sample) -> Basis {
        let most =
            self.budget.most_points(&encoding, sample.objective().outputs(), size_of::<f32>());
        let rows = EncodedRows::new(sample, &encoding, None);
        Basis {
            centres: rows.centres(&rows.clusters_by_class(self.centres.min(most))),
            gamma: self.gamma.unwrap_or_else(|| 0.5 / rows.variance().max(1e-6)) as f32,
            budget: self.budget,
            encoding,
        }
    }

    /// The separating layer, with its scores scaled into logits by Platt's method.
    fn separate(
        &self,
        inputs: &dyn Inputs,
        targets: &Targets,
        penalty: Array2<f64>,
        job: &Job,
    ) -> Result<Affine> {
        let cost = self.cost.map_or(1.0, |cost| cost / targets.weight_scale());
        let mut layer =
            Hinge { inputs, targets, penalty, cost, control: job.control }.separate()?;
        if let Some(Stack { weights, bias }) =
            Stack::fit(&[&scores(&layer, inputs, targets.len())], targets)
        {
            let factor = weights[0];
            layer.weights.iter_mut().for_each(|weight| *weight *= factor);
            layer
                .bias
                .iter_mut()
                .zip(bias)
                .for_each(|(bias, shift)| *bias = factor * *bias + shift);
        }
        Ok(layer)
    }
}

/// A linear layer's outputs for the first `count` rows.
fn scores(layer: &Affine, inputs: &dyn Inputs, count: usize) -> Vec<f32> {
    let rows: Vec<u32> = (0..count as u32).collect();
    let mut scores = Vec::with_capacity(count * layer.outputs());
    let mut values = Vec::new();
    for rows in rows.chunks(SCORED_BATCH) {
        inputs.fill(rows, &mut values);
        scores.extend(layer.sums(&values));
    }
    scores
}

/// The kernel's value between a row and each centre.
struct Basis {
    encoding: Encoding,
    centres: Centres,
    gamma: f32,
    budget: PointBudget,
}

impl Basis {
    /// Too few customers for one centre give a constant.
    fn add_stages(&self, fields: Range, graph: &mut Graph) -> Range {
        if self.centres.len() == 0 {
            return graph.blend([], &[0.0]);
        }
        let input = self.encoding.add_inputs(fields, graph);
        graph.push(Stage::Radial {
            points: self.centres.to_points(input, self.budget.precision()),
            gamma: self.gamma,
        })
    }

    /// The kernel among the stage's `width` points, which gives a function's squared norm from its weights.
    fn kernel_matrix(&self, width: usize) -> Array2<f64> {
        let centres: Vec<&[f32]> =
            self.centres.coordinates.chunks_exact(self.centres.width).collect();
        Array2::from_shape_fn((width, width), |(row, column)| {
            match (centres.get(row), centres.get(column)) {
                (Some(_), _) if row == column => 1.0 + JITTER,
                (None, _) if row == column => PADDING_PENALTY,
                (Some(a), Some(b)) => f64::from(-self.gamma * squared_distance(a, b)).exp(),
                _ => 0.0,
            }
        })
    }
}

/// A sample's rows as the runtime's kernel values.
struct KernelValues<'a> {
    pipeline: Pipeline<'a>,
    sample: &'a Sample<'a>,
    width: usize,
}

impl Inputs for KernelValues<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn fill(&self, places: &[u32], inputs: &mut Vec<f32>) {
        *inputs = self.sample.at(places).last_floats(&self.pipeline, self.width);
    }
}

struct KernelMachine {
    basis: Basis,
    layer: Affine,
}

impl Fitted for KernelMachine {
    fn add_stages(&self, _: usize, fields: Range, graph: &mut Graph) -> Range {
        let kernel_values = self.basis.add_stages(fields, graph);
        graph.dense(kernel_values, self.layer.to_layer(Precision::Float))
    }

    fn summary(&self, _: usize) -> String {
        let centres = counted(self.basis.centres.len(), &self.basis.budget.describe("centre"));
        format!("RBF support vector machine on {centres}")
    }
}
