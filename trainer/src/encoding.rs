//! The inputs of linear models and networks.
//!
//! The runtime's curve stage turns each field into a position. Learners see the one-hot, ramp and
//! gap inputs that the position stands for, and their first layer is then folded into a lookup
//! over positions.

use crate::distribution::Distribution;
use crate::draft::{self, Draft};
use crate::sample::{Data, Sample};
use crate::schema::{Field, MIN_ROWS};
use scorelet_formats::dense::{self, Activation, Curve, Dense, Lookup};
use scorelet_formats::{Range, Stage};

/// How a number reaches the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbers {
    /// Scaled to [0, 1].
    MinMax,
    /// As its rank, in [0, 1].
    Quantile,
    /// As a ramp from 0 to 1 between each pair of neighbouring quantiles.
    Piecewise,
}

impl Numbers {
    pub const NAMES: [(&'static str, Self); 3] =
        [("minmax", Self::MinMax), ("quantile", Self::Quantile), ("piecewise", Self::Piecewise)];
}

/// A fully connected layer, as a learner hands it over.
#[derive(Clone)]
pub(crate) struct Affine {
    /// A row for each input.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
    pub activation: Activation,
}

enum Basis {
    Ramps(usize),
    /// The share of each category, "other" last, where "other" had too few rows to learn from.
    OneHot {
        levels: usize,
        unseen: Option<Vec<f32>>,
    },
}

struct Code {
    knots: Vec<f32>,
    /// How far the position rises over each segment.
    rise: f32,
    basis: Basis,
    flags_gaps: bool,
    /// The typical value's position.
    typical: f32,
}

impl Code {
    fn new(field: &Field, distribution: &Distribution, numbers: Numbers) -> Self {
        let (knots, rise, basis) = match &field.categories {
            Some(categories) => {
                let other = categories.names.len().max(1);
                let shares =
                    || (0..=other).map(|index| distribution.frequency(index as f32).0).collect();
                let unseen = (distribution.frequency(other as f32).1 < MIN_ROWS).then(shares);
                (vec![0.0, other as f32], other as f32, Basis::OneHot { levels: other + 1, unseen })
            }
            None => {
                let knots = distribution.knots(match numbers {
                    Numbers::MinMax => 1,
                    Numbers::Quantile => 16,
                    Numbers::Piecewise => 8,
                });
                let segments = (knots.len() - 1).max(1);
                let ramps = if numbers == Numbers::Quantile { 1 } else { segments };
                (knots, ramps as f32 / segments as f32, Basis::Ramps(ramps))
            }
        };
        Self { knots, rise, basis, flags_gaps: field.expects_gaps, typical: 0.0 }
    }

    /// The position of the largest value. That of a flagged gap is one more.
    fn last_position(&self) -> usize {
        match self.basis {
            Basis::Ramps(ramps) => ramps,
            Basis::OneHot { levels, .. } => levels - 1,
        }
    }

    fn inputs(&self) -> usize {
        self.last_position()
            + usize::from(matches!(self.basis, Basis::OneHot { .. }))
            + usize::from(self.flags_gaps)
    }

    #[inline(always)]
    fn expand(&self, position: f32, inputs: &mut [f32]) {
        let is_gap = position > self.last_position() as f32 + 0.5;
        match &self.basis {
            Basis::Ramps(_) => {
                let position = if is_gap { self.typical } else { position };
                for (ramp, input) in (0u16..).zip(inputs.iter_mut()) {
                    *input = (position - f32::from(ramp)).clamp(0.0, 1.0);
                }
            }
            Basis::OneHot { levels, unseen } => {
                inputs.fill(0.0);
                match unseen {
                    Some(shares) if position as usize + 1 == *levels => {
                        inputs[..*levels].copy_from_slice(shares)
                    }
                    _ => inputs[position as usize] = 1.0,
                }
            }
        }
        if let (true, Some(flag)) = (self.flags_gaps, inputs.last_mut()) {
            *flag = f32::from(is_gap);
        }
    }
}

/// How each field is encoded, fitted on training rows.
pub(crate) struct Encoding {
    codes: Vec<Code>,
}

/// Rows of inputs, made as they are asked for.
pub(crate) trait Inputs: Sync {
    fn width(&self) -> usize;
    /// Replaces `inputs` by those of these rows.
    fn fill(&self, rows: &[u32], inputs: &mut Vec<f32>);
}

/// A sample's rows, numbered from 0, as positions.
pub(crate) struct Encoded<'a> {
    encoding: &'a Encoding,
    positions: Vec<f32>,
}

impl Inputs for Encoded<'_> {
    fn width(&self) -> usize {
        self.encoding.width()
    }

    fn fill(&self, rows: &[u32], inputs: &mut Vec<f32>) {
        let (codes, width) = (&self.encoding.codes, self.width());
        inputs.resize(rows.len() * width, 0.0);
        let plain = self.encoding.is_plain();
        for (&row, mut inputs) in rows.iter().zip(inputs.chunks_exact_mut(width)) {
            let positions = &self.positions[row as usize * codes.len()..][..codes.len()];
            if plain {
                inputs.copy_from_slice(positions);
                continue;
            }
            for (code, &position) in codes.iter().zip(positions) {
                code.expand(
                    position,
                    inputs.split_off_mut(..code.inputs()).expect("the width is the sum of these"),
                );
            }
        }
    }
}

impl Encoding {
    pub fn fit(sample: &Sample, numbers: Numbers) -> Self {
        let (fields, distributions) = (&sample.data.fields, Distribution::of_fields(sample));
        let pairs = || fields.iter().zip(&distributions);
        let mut encoding = Self {
            codes: pairs().map(|(field, values)| Code::new(field, values, numbers)).collect(),
        };
        let values = pairs()
            .map(
                |(field, values)| {
                    if field.categories.is_some() { values.mode() } else { values.typical() }
                },
            )
            .collect();
        let typical = Data { fields: fields.clone(), values, labels: vec![0], classes: 0 };
        let positions = encoding.encode(&Sample::all(&typical)).positions;
        encoding
            .codes
            .iter_mut()
            .zip(positions)
            .for_each(|(code, position)| code.typical = position);
        encoding
    }

    pub fn encode(&self, sample: &Sample) -> Encoded<'_> {
        let mut draft = Draft::of_fields(&sample.data.fields);
        self.lower_curve(&mut draft);
        let positions =
            sample.through(&draft::open(&draft.into_pipeline()), self.codes.len(), |block| {
                block.floats
            });
        Encoded { encoding: self, positions }
    }

    /// The number of inputs.
    pub fn width(&self) -> usize {
        self.codes.iter().map(Code::inputs).sum()
    }

    /// For each input, whether it is a whole number field, and not an indicator or one ramp of several.
    pub fn continuous(&self) -> Vec<bool> {
        let of_code = |code: &Code| {
            let whole = matches!(code.basis, Basis::Ramps(1));
            (0..code.inputs()).map(move |input| whole && input == 0)
        };
        self.codes.iter().flat_map(of_code).collect()
    }

    /// Whether the positions are themselves the inputs.
    fn is_plain(&self) -> bool {
        self.codes.iter().all(|code| matches!(code.basis, Basis::Ramps(1)) && !code.flags_gaps)
    }

    fn lower_curve(&self, draft: &mut Draft) -> Range {
        let gap = |code: &Code| {
            if code.flags_gaps { code.last_position() as f32 + 1.0 } else { code.typical }
        };
        let knot = |code: &Code, knot: usize| code.knots[knot.min(code.knots.len() - 1)];
        let mut table: Vec<f32> = self.codes.iter().map(gap).collect();
        for end in 0..self.codes.iter().map(|code| code.knots.len()).max().unwrap_or(1) {
            if end > 0 {
                let slope = |code: &Code| {
                    if end < code.knots.len() {
                        code.rise / (code.knots[end] - code.knots[end - 1])
                    } else {
                        0.0
                    }
                };
                table.extend(self.codes.iter().map(slope));
            }
            table.extend(self.codes.iter().map(|code| knot(code, end)));
        }
        let stage = Curve { input: draft.fields(), table: draft.aligned(&table) };
        draft.stage(Stage::Curve(stage), self.codes.len())
    }

    /// Adds the encoding and the layers that follow it. With `narrow`, weights take a byte each.
    pub fn lower(&self, layers: &[Affine], narrow: bool, draft: &mut Draft) -> Range {
        let mut input = self.lower_curve(draft);
        for (index, layer) in layers.iter().enumerate() {
            let stage = if index > 0 || self.is_plain() {
                Stage::Dense(Dense { input, layer: lower_layer(layer, narrow, draft) })
            } else {
                let (rows, folded) = self.fold(layer);
                Stage::Lookup(Lookup {
                    input,
                    rows: draft.array(&rows),
                    layer: lower_layer(&folded, narrow, draft),
                })
            };
            input = draft.stage(stage, layer.bias.len());
        }
        input
    }

    /// The same layer with a row for each whole position, and each field's number of rows.
    fn fold(&self, layer: &Affine) -> (Vec<u16>, Affine) {
        let width = layer.bias.len();
        let (mut counts, mut folded) =
            (Vec::new(), Affine { weights: Vec::new(), ..layer.clone() });
        let mut weights = layer.weights.chunks_exact(width);
        for code in &self.codes {
            let own: Vec<&[f32]> = weights.by_ref().take(code.inputs()).collect();
            let count = code.last_position() + 1 + usize::from(code.flags_gaps);
            let (mut inputs, mut rows) = (vec![0.0; code.inputs()], vec![0.0; count * width]);
            for (position, row) in rows.chunks_exact_mut(width).enumerate() {
                code.expand(position as f32, &mut inputs);
                for (input, weights) in inputs.iter().zip(&own).filter(|(input, _)| **input != 0.0)
                {
                    row.iter_mut().zip(*weights).for_each(|(sum, weight)| *sum += input * weight);
                }
            }
            // A field's shares sum to 1, so centring its rows costs nothing and leaves narrow weights more precision.
            for (output, bias) in folded.bias.iter_mut().enumerate() {
                let mean = rows.iter().skip(output).step_by(width).sum::<f32>() / count as f32;
                rows.iter_mut().skip(output).step_by(width).for_each(|weight| *weight -= mean);
                *bias += mean;
            }
            counts.push(count as u16);
            folded.weights.extend(rows);
        }
        (counts, folded)
    }
}

fn lower_layer(layer: &Affine, narrow: bool, draft: &mut Draft) -> dense::Layer {
    let width = layer.bias.len();
    let mut scale = Vec::new();
    let weights = if narrow {
        let largest = |output| {
            layer
                .weights
                .iter()
                .skip(output)
                .step_by(width)
                .fold(1e-20f32, |most, weight| most.max(weight.abs()))
        };
        scale = (0..width).map(|output| largest(output) / 127.0).collect();
        let bytes = layer
            .weights
            .iter()
            .zip(scale.iter().cycle())
            .map(|(weight, scale)| (weight / scale).round() as i8 as u8);
        draft.array(&bytes.collect::<Vec<_>>())
    } else {
        // Weights that decayed to almost nothing would make subnormal products, which many processors take slowly.
        let flushed: Vec<f32> = layer
            .weights
            .iter()
            .map(|&weight| if weight.abs() < 1e-15 { 0.0 } else { weight })
            .collect();
        draft.aligned(bytemuck::cast_slice(&flushed))
    };
    dense::Layer {
        weights,
        scale: draft.array(&scale),
        bias: draft.array(&layer.bias),
        activation: layer.activation as u32,
    }
}
