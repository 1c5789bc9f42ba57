//! Support vector machines: linear, or with a Gaussian kernel whose basis is a set of centres.

use super::centres::{Centres, Cloud, points_within, rooms, squared_distance};
use super::hinge::Hinge;
use super::layers::Layers;
use super::{Fitted, Job, Method};
use crate::blending::Blending;
use crate::draft::{self, Draft};
use crate::encoding::{Affine, Encoding, Inputs, Numbers};
use crate::error::{Result, counted};
use crate::linear::{MAX_INPUTS, matrix, product};
use crate::sample::Sample;
use crate::settings::Assignment;
use faer::Mat;
use scorelet_formats::distances::{GROUP, Radial};
use scorelet_formats::{Range, Stage};
use scorelet_runtime::Pipeline;

/// Added to the kernel's diagonal, so that near centres get no huge weights of opposite signs.
const JITTER: f64 = 1e-4;
/// The bytes of the stages besides the encoding, the centres and their weights, for a few classes.
const RECORD_BYTES: usize = 200;

#[derive(Clone)]
pub(super) struct Svm {
    numbers: Numbers,
    is_linear: bool,
    cost: f64,
    gamma: Option<f64>,
    centres: usize,
    /// The bytes that the stages should keep to, with 8-bit coordinates.
    room: Option<usize>,
}

impl Default for Svm {
    fn default() -> Self {
        Self::on(Numbers::Quantile)
    }
}

impl Method for Svm {
    fn configure(&mut self, assignment: &mut Assignment) {
        assignment.choice("kernel", &mut self.is_linear, &[("linear", true), ("rbf", false)]);
        assignment.number("cost", &mut self.cost, 1e-6..=1e6f64);
        assignment.number("gamma", &mut self.gamma, 1e-15..=1e6f64);
        assignment.number("centres", &mut self.centres, 1..=MAX_INPUTS);
        assignment.choice("numbers", &mut self.numbers, &Numbers::NAMES_WITH_RAW);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        job.report("fitting", 0, 1);
        let encoding = Encoding::fit(sample, self.numbers).for_spreading()?;
        let width = encoding.width();
        if self.is_linear {
            let layer =
                self.separate(&encoding.encode(sample), Mat::identity(width, width), sample)?;
            return Ok(Box::new(Layers::new(
                encoding,
                vec![layer],
                "linear support vector machine".into(),
            )));
        }
        let encoding = encoding.for_distances();
        let most = self.room.map_or(usize::MAX, |room| {
            let others =
                encoding.spread_bytes(&sample.data.fields) + RECORD_BYTES + 8 * sample.logits();
            points_within(room.saturating_sub(others), width + 4 * sample.logits())
        });
        let rows = Cloud::rows(sample, width);
        let cloud = Cloud::new(&encoding.encode(&rows), rows.len());
        let basis = Basis {
            centres: cloud.centres(&cloud.groups_by_class(&rows.labels(), self.centres.min(most))),
            gamma: self.gamma.unwrap_or_else(|| 0.5 / cloud.variance().max(1e-6)) as f32,
            narrow: self.room.is_some(),
            encoding,
        };
        let mut draft = Draft::of_fields(&sample.data.fields);
        let width = basis.lower(&mut draft).len as usize;
        let file = draft.into_pipeline();
        let inputs = Staged { pipeline: draft::open(&file), sample, width };
        let layer = self.separate(&inputs, basis.kernel(), sample)?;
        Ok(Box::new(Machine { basis, layer }))
    }

    fn smaller(&self, room: usize) -> Vec<Box<dyn Method>> {
        let variant =
            |(room, numbers)| Box::new(Self { room: Some(room), numbers, ..self.clone() }) as _;
        rooms(room, self.numbers).map(variant).collect()
    }
}

impl Svm {
    pub fn on(numbers: Numbers) -> Self {
        Self { numbers, is_linear: false, cost: 1.0, gamma: None, centres: 256, room: None }
    }

    /// The separating layer, with its scores scaled into logits by Platt's method.
    fn separate(&self, inputs: &dyn Inputs, penalty: Mat<f64>, sample: &Sample) -> Result<Affine> {
        let mut layer = Hinge { inputs, penalty, cost: self.cost }.separate(sample)?;
        let (logits, mut values) = (layer.bias.len(), Vec::new());
        let mut scores = vec![0.0; sample.len() * logits];
        let rows: Vec<u32> = (0..sample.len() as u32).collect();
        for (rows, scores) in rows.chunks(1024).zip(scores.chunks_mut(1024 * logits)) {
            inputs.fill(rows, &mut values);
            product(scores, matrix(&values, inputs.width()), matrix(&layer.weights, logits));
            scores
                .iter_mut()
                .zip(layer.bias.iter().cycle())
                .for_each(|(score, bias)| *score += bias);
        }
        let blending = Blending { labels: sample.labels(), classes: sample.data.classes };
        if let Some(scaled) = blending.blend(&[&scores]) {
            let factor = scaled.weights[0];
            layer.weights.iter_mut().for_each(|weight| *weight *= factor);
            layer
                .bias
                .iter_mut()
                .zip(scaled.bias)
                .for_each(|(bias, shift)| *bias = factor * *bias + shift);
        }
        Ok(layer)
    }
}

/// The kernel's value between a row and each centre.
struct Basis {
    encoding: Encoding,
    centres: Centres,
    gamma: f32,
    narrow: bool,
}

impl Basis {
    /// Too few rows for one centre give a constant.
    fn lower(&self, draft: &mut Draft) -> Range {
        let count = self.centres.len();
        if count == 0 {
            return draft.blend([], &[0.0]);
        }
        let input = self.encoding.spread(draft);
        let stage =
            Radial { points: self.centres.lower(input, self.narrow, draft), gamma: self.gamma };
        draft.stage(Stage::Radial(stage), count.next_multiple_of(GROUP))
    }

    /// The kernel among the centres, which gives a function's squared norm from its weights.
    /// The points that fill the last group are held at a weight of nothing.
    fn kernel(&self) -> Mat<f64> {
        let centres: Vec<&[f32]> =
            self.centres.coordinates.chunks_exact(self.centres.width).collect();
        let size = centres.len().next_multiple_of(GROUP).max(1);
        Mat::from_fn(size, size, |row, column| match (centres.get(row), centres.get(column)) {
            (Some(_), _) if row == column => 1.0 + JITTER,
            (Some(a), Some(b)) => f64::from(-self.gamma * squared_distance(a, b)).exp(),
            _ => {
                if row == column {
                    1e12
                } else {
                    0.0
                }
            }
        })
    }
}

/// A sample's rows as the last floats that the runtime's stages write for them.
struct Staged<'a> {
    pipeline: Pipeline<'a>,
    sample: &'a Sample<'a>,
    width: usize,
}

impl Inputs for Staged<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn fill(&self, places: &[u32], inputs: &mut Vec<f32>) {
        let rows = places.iter().map(|&place| self.sample.rows[place as usize]).collect();
        *inputs =
            Sample { rows, data: self.sample.data }
                .through(&self.pipeline, self.width, |block| block.floats);
    }
}

struct Machine {
    basis: Basis,
    layer: Affine,
}

impl Fitted for Machine {
    fn sizes(&self) -> usize {
        1
    }

    fn lower(&self, _: usize, draft: &mut Draft) -> Range {
        let input = self.basis.lower(draft);
        self.layer.lower(input, false, draft)
    }

    fn summary(&self, _: usize) -> String {
        let noun = if self.basis.narrow { "8-bit centre" } else { "centre" };
        format!("RBF support vector machine on {}", counted(self.basis.centres.len(), noun))
    }
}
