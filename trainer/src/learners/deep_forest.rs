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
use crate::trees::{Bag, Bagging, Binning, Soil};
use scorelet_formats::{Range, Stage};

const FORESTS: usize = 4;
const MOST_LAYERS: usize = 8;
/// A layer is kept if it takes this share off the out-of-bag error.
const LEAST_GAIN: f64 = 0.01;

#[derive(Clone)]
pub(super) struct DeepForest {
    forest: Forest,
    /// `None` leaves it to the data.
    layers: Option<usize>,
}

impl Default for DeepForest {
    fn default() -> Self {
        Self { forest: Forest { trees: 50, ..Forest::default() }, layers: None }
    }
}

impl Method for DeepForest {
    fn configure(&mut self, assignment: &mut Assignment) {
        self.forest.configure_trees(assignment);
        assignment.number("layers", &mut self.layers, 1..=20usize);
    }

    fn fit(&self, sample: &Sample, job: &Job) -> Result<Box<dyn Fitted>> {
        let (labels, classes) = (sample.labels(), sample.data.classes);
        let mut cascade = Cascade { layers: Vec::new(), narrow: self.forest.shape.narrow };
        let (mut estimates, mut lowest_error) = (Vec::new(), f64::INFINITY);
        for depth in 0..self.layers.unwrap_or(MOST_LAYERS) {
            let joined = (depth > 0).then(|| join(sample, &estimates));
            let layer;
            (layer, estimates) = self.layer(
                &joined.as_ref().map_or_else(|| sample.clone(), Sample::all),
                depth,
                job,
            );
            let mean = |index: usize| {
                estimates.iter().map(|shares| shares[index]).sum::<f32>() / FORESTS as f32
            };
            let error =
                brier(&(0..labels.len() * classes).map(mean).collect::<Vec<_>>(), &labels, classes);
            if self.layers.is_none() && error >= lowest_error * (1.0 - LEAST_GAIN) {
                break;
            }
            lowest_error = error;
            cascade.layers.push(layer);
        }
        Ok(Box::new(cascade))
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

impl DeepForest {
    /// A layer, and each of its forests' out-of-bag class shares.
    fn layer(&self, sample: &Sample, depth: usize, job: &Job) -> (Layer, Vec<Vec<f32>>) {
        let binning = Binning::fit(sample, self.forest.shape.bins);
        let soil = Soil::new(&binning, sample);
        let (mut bags, mut estimates) = (Vec::new(), Vec::new());
        for extra in [false, true] {
            let bagging = Bagging {
                bootstrap: true,
                ..Forest { extra, ..self.forest.clone() }.bagging(&soil, job)
            };
            // A second forest that tries fewer fields errs differently from the first.
            let fewer = if self.forest.features.is_some() {
                bagging.tried
            } else {
                bagging.tried.div_ceil(3)
            };
            for tried in [bagging.tried, fewer] {
                let bagging = Bagging { tried, ..bagging };
                let job = Job {
                    seed: job.seed.wrapping_add(((depth * FORESTS + bags.len() + 1) as u64) << 32),
                    ..*job
                };
                let task = format!("layer {}, forest {}", depth + 1, bags.len() + 1);
                let (bag, out_of_bag) = soil.grow(bagging, job.room() / FORESTS, &job, &task);
                estimates.push(out_of_bag.estimates(&bag));
                bags.push(bag);
            }
        }
        (Layer { binning, bags }, estimates)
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
    Data { fields, values, labels: sample.labels(), classes }
}

struct Layer {
    binning: Binning,
    bags: Vec<Bag>,
}

struct Cascade {
    layers: Vec<Layer>,
    narrow: bool,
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
        let fields = draft.fields().len;
        let mut shares: Vec<Range> = Vec::new();
        for layer in &self.layers {
            // A layer's forests write one after another.
            let source = |field: usize| {
                (field as u32)
                    .checked_sub(fields)
                    .map_or(field as u32, |share| shares[0].start + share)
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
