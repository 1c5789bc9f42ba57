//! A foreign linear model or network, and the stages that score it.

use super::classifier::{Indices, Link, damaged, unsupported};
use super::feature::Feature;
use crate::draft::Draft;
use crate::error::Result;
use scorelet_formats::dense::{self, Activation, Curve, Dense, Lookup};
use scorelet_formats::{Array, Range, Stage};

/// Numbers are clamped to this, which keeps the sums finite.
const LARGEST: f32 = 1e25;
const MAX_WEIGHTS: usize = 1 << 26;

#[derive(Clone)]
pub(super) struct Layer {
    /// A row for each input.
    pub weights: Vec<f64>,
    pub bias: Vec<f64>,
    pub activation: Activation,
}

/// There is always a layer.
#[derive(Clone)]
pub(super) struct Network {
    pub features: Vec<Feature>,
    pub layers: Vec<Layer>,
}

/// How a number is read.
#[derive(Clone, Copy)]
pub(super) struct Centring {
    /// What is subtracted first, as the scaler does, so that a large mean costs no digits.
    pub centre: f32,
    /// What the scaler takes for 1.
    pub spread: f32,
    /// What an imputer makes of a gap, or else NaN.
    fill: f32,
}

impl Layer {
    fn lower(&self, draft: &mut Draft) -> Result<dense::Layer> {
        let narrow = |values: &[f64]| {
            let values: Vec<f32> = values.iter().map(|&value| value as f32).collect();
            let is_finite = values.iter().all(|value| value.is_finite());
            is_finite.then_some(values).ok_or_else(|| damaged("a weight is not finite"))
        };
        Ok(dense::Layer {
            weights: draft.aligned(bytemuck::cast_slice(&narrow(&self.weights)?)),
            scale: Array::EMPTY,
            bias: draft.array(&narrow(&self.bias)?),
            activation: self.activation as u32,
        })
    }

    fn dense(&self, input: Range, draft: &mut Draft) -> Result<Range> {
        let stage = Dense { input, layer: self.lower(draft)? };
        Ok(draft.stage(Stage::Dense(stage), self.bias.len()))
    }

    /// `rows` rows of zeros.
    fn zeros(rows: usize, width: usize) -> Result<Self> {
        super::classifier::within(rows * width, MAX_WEIGHTS, "weights in a layer")?;
        let (weights, bias) = (vec![0.0; rows * width], vec![0.0; width]);
        Ok(Self { weights, bias, activation: Activation::Identity })
    }

    fn add_to_row(&mut self, row: usize, factor: f64, weights: &[f64]) {
        add(&mut self.weights[row * weights.len()..], factor, weights);
    }
}

fn add(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// Adds a stage that applies `activation` to each of some classes' outputs.
pub(super) fn activate(input: Range, activation: Activation, draft: &mut Draft) -> Range {
    let width = input.len as usize;
    let mut layer = Layer { activation, ..Layer::zeros(width, width).expect("classes are few") };
    layer.weights.iter_mut().step_by(width + 1).for_each(|weight| *weight = 1.0);
    layer.dense(input, draft).expect("zeros and ones are finite")
}

/// Adds the logits whose softmax is `shares` divided by their sum.
pub(super) fn logits_of(shares: Range, draft: &mut Draft) -> Range {
    draft.stage(Stage::Logit(shares), shares.len as usize)
}

impl Network {
    pub fn last(&mut self) -> &mut Layer {
        self.layers.last_mut().expect("there is always a layer")
    }

    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.bias.len())
    }

    /// Replaces two outputs by one: the second less `factor` times the first.
    pub fn merge_outputs(&mut self, factor: f64) {
        let merge =
            |values: &[f64]| values.chunks(2).map(|pair| pair[1] - factor * pair[0]).collect();
        let last = self.last();
        (last.weights, last.bias) = (merge(&last.weights), merge(&last.bias));
    }

    /// How each of `fields` fields is read.
    pub fn centrings(&self, fields: usize) -> Result<Vec<Centring>> {
        let mut found = vec![None::<Centring>; fields];
        for feature in self.features.iter().filter(|feature| feature.category.is_none()) {
            let (slope, offset) = feature.line();
            let centre = Some((-offset / slope) as f32).filter(|at| at.abs() < LARGEST / 2.0);
            let fill = ((feature.of(f32::NAN) - offset) / slope) as f32;
            let own =
                Centring { centre: centre.unwrap_or(0.0), spread: slope.recip() as f32, fill };
            let first = found[feature.field].get_or_insert(own);
            if first.fill.is_nan() != fill.is_nan() || (first.fill - fill).abs() > 1e-6 * own.spread
            {
                return Err(unsupported("a field whose gaps are filled in two ways"));
            }
        }
        let unused = Centring { centre: 0.0, spread: 1.0, fill: f32::NAN };
        Ok(found.into_iter().map(|centring| centring.unwrap_or(unused)).collect())
    }

    /// Adds the stages up to the logits. A gap that nothing fills counts as the field's `typical`
    /// value, or else as its centre.
    pub fn lower(
        &self,
        link: Link,
        indices: &[Option<Indices>],
        typical: Option<&[f32]>,
        draft: &mut Draft,
    ) -> Result<Range> {
        let centrings = self.centrings(indices.len())?;
        let gap = |(field, centring): (usize, &Centring)| match (&indices[field], typical) {
            (Some(indices), _) => indices.len() as f32,
            _ if !centring.fill.is_nan() => {
                centring.fill.clamp(-LARGEST, LARGEST) - centring.centre
            }
            (_, Some(typical)) => typical[field].clamp(-LARGEST, LARGEST) - centring.centre,
            (_, None) => 0.0,
        };
        let gaps: Vec<f32> = centrings.iter().enumerate().map(gap).collect();
        let centred = centre(&centrings, &gaps, draft);
        let mut layers = self.layers.clone();
        let mut outputs =
            self.lower_categories(&mut layers[0], &centrings, indices, centred, draft)?;
        if let (Link::OneVersusRest, Some(last)) = (link, layers.last_mut()) {
            last.activation = Activation::Sigmoid;
        }
        for layer in layers {
            outputs = layer.dense(outputs, draft)?;
        }
        Ok(if link == Link::Softmax { outputs } else { logits_of(outputs, draft) })
    }

    /// Rewrites `first` to read the centred fields, followed by the sums of their categories'
    /// weights if there are categories. Adds the stage for those, and returns all that it reads.
    fn lower_categories(
        &self,
        first: &mut Layer,
        centrings: &[Centring],
        indices: &[Option<Indices>],
        centred: Range,
        draft: &mut Draft,
    ) -> Result<Range> {
        let (fields, width) = (indices.len(), first.bias.len());
        let sums = if indices.iter().any(Option::is_some) { width } else { 0 };
        // A lookup gives every field two rows or more. Those of a number stay zero.
        let count = |indices: &Option<Indices>| indices.as_ref().map_or(0, Indices::len).max(1) + 1;
        let starts: Vec<usize> = indices
            .iter()
            .scan(0, |at, own| Some(std::mem::replace(at, *at + count(own))))
            .collect();
        let mut lookup = Layer::zeros(indices.iter().map(count).sum(), width)?;
        let mut folded = Layer::zeros(fields + sums, width)?;
        for (feature, weights) in self.features.iter().zip(first.weights.chunks(width)) {
            let ((slope, offset), field) = (feature.line(), feature.field);
            match (feature.category, &indices[field]) {
                (None, None) => folded.add_to_row(field, slope, weights),
                (Some(code), Some(indices)) => {
                    lookup.add_to_row(starts[field] + indices[&code] as usize, slope, weights)
                }
                _ => return Err(unsupported("a field that is both a number and a category")),
            }
            add(&mut first.bias, offset + slope * f64::from(centrings[field].centre), weights);
        }
        folded.weights[fields * width..].iter_mut().step_by(width + 1).for_each(|one| *one = 1.0);
        first.weights = folded.weights;
        if sums > 0 {
            let rows: Vec<u16> = indices.iter().map(|own| count(own) as u16).collect();
            let stage =
                Lookup { input: centred, rows: draft.array(&rows), layer: lookup.lower(draft)? };
            draft.stage(Stage::Lookup(stage), width);
        }
        Ok(Range { len: (fields + sums) as u32, ..centred })
    }
}

/// Adds the first stages, which give each field less its centre, and `gaps` for the gaps.
///
/// A curve starts from 0 at its first knot, so the parts above and below the centre each get one.
fn centre(centrings: &[Centring], gaps: &[f32], draft: &mut Draft) -> Range {
    let centres: Vec<f32> = centrings.iter().map(|centring| centring.centre).collect();
    let (fields, zeros) = (draft.fields(), vec![0.0; centres.len()]);
    let mirrored = draft.blend([(fields, -1.0)], &centres);
    let (ones, ends) = (vec![1.0; 2 * centres.len()], vec![LARGEST; 2 * centres.len()]);
    let table = [gaps, &zeros, &centres, &zeros, &ones, &ends].concat();
    let input = Range { start: fields.start, len: fields.len + mirrored.len };
    let stage = Curve { input, table: draft.aligned(&table) };
    let above = Range { len: fields.len, ..draft.stage(Stage::Curve(stage), input.len as usize) };
    let below = Range { start: above.start + above.len, ..above };
    draft.blend([(above, 1.0), (below, -1.0)], &zeros)
}
