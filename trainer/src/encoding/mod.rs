//! The inputs of linear models and networks.
//!
//! The runtime's curve stage turns each field into a position. Learners see the one-hot, ramp and
//! gap inputs that the position stands for, and their first layer is then folded into a lookup
//! over positions. Where that cannot be done, the spread stage writes the inputs out.

mod affine;
mod code;

pub(crate) use affine::Affine;
pub(crate) use code::Numbers;

use crate::distribution::Distribution;
use crate::draft::{self, Draft};
use crate::error::Result;
use crate::linear::check_width;
use crate::sample::{Data, Sample};
use crate::schema::Field;
use code::{Basis, Code};
use scorelet_formats::dense::{Curve, Lookup, Spread};
use scorelet_formats::{Range, Stage};

/// How each field is encoded, fitted on training rows.
pub(crate) struct Encoding {
    codes: Vec<Code>,
    numbers: Numbers,
    /// The value of an indicator that is on.
    indicator: f32,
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
        if let Some(factors) = self.encoding.factors() {
            inputs
                .iter_mut()
                .zip(factors.iter().cycle())
                .for_each(|(input, factor)| *input *= factor);
        }
    }
}

impl Encoding {
    pub fn fit(sample: &Sample, numbers: Numbers) -> Self {
        let (fields, distributions) = (&sample.data.fields, Distribution::of_fields(sample));
        let pairs = || fields.iter().zip(&distributions);
        let mut encoding = Self {
            codes: pairs().map(|(field, values)| Code::new(field, values, numbers)).collect(),
            numbers,
            indicator: 1.0,
        };
        let values = pairs()
            .map(
                |(field, values)| {
                    if field.categories.is_some() { values.mode() } else { values.typical() }
                },
            )
            .collect();
        let typical = Data { fields: fields.clone(), ..Data::unnamed(values, fields.len()) };
        let positions = encoding.encode(&Sample::all(&typical)).positions;
        encoding
            .codes
            .iter_mut()
            .zip(positions)
            .for_each(|(code, position)| code.typical = position);
        encoding
    }

    /// The encoding, if it is narrow enough for a model to hold all of a row's inputs at once.
    pub fn for_spreading(self) -> Result<Self> {
        check_width(self.width()).map(|()| self)
    }

    /// The encoding with indicators at half height, unless numbers are raw. At full height, one
    /// category would count for more in a distance than a dozen numbers.
    pub fn for_distances(self) -> Self {
        Self { indicator: if self.numbers == Numbers::Raw { 1.0 } else { 0.5 }, ..self }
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

    /// What the inputs are multiplied by, unless it is 1 for all.
    fn factors(&self) -> Option<Vec<f32>> {
        let of_code = |code| Code::factors(code, self.numbers == Numbers::Raw, self.indicator);
        let factors = || self.codes.iter().flat_map(of_code);
        factors().any(|factor| factor != 1.0).then(|| factors().collect())
    }

    fn lower_curve(&self, draft: &mut Draft) -> Range {
        if self.numbers == Numbers::Given {
            return draft.fields();
        }
        let gap = |code: &Code| {
            if code.flags_gaps { code.last_position() as f32 + 1.0 } else { code.typical }
        };
        let knot = |code: &Code, knot: usize| code.knots[knot.min(code.knots.len() - 1)];
        let mut table: Vec<f32> = self.codes.iter().map(gap).collect();
        for end in 0..self.codes.iter().map(|code| code.knots.len()).max().unwrap_or(1) {
            if end > 0 {
                let slope = |code: &Code| {
                    if end < code.knots.len() {
                        code.rises[end - 1] / (code.knots[end] - code.knots[end - 1])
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

    /// Adds the stages that write the inputs out.
    pub fn spread(&self, draft: &mut Draft) -> Range {
        let mut input = self.lower_curve(draft);
        if !self.is_plain() {
            let (bases, specials): (Vec<_>, Vec<_>) = self.codes.iter().map(Code::spread).unzip();
            let stage = Spread {
                input,
                bases: draft.array(&bases),
                specials: draft.array(&specials.concat()),
            };
            input = draft.stage(Stage::Spread(stage), self.width());
        }
        if let Some(factors) = self.factors() {
            // One segment from 0 to 1, with the factor as its slope.
            let (zeros, ones) = (vec![0.0; 2 * factors.len()], vec![1.0; factors.len()]);
            let stage = Curve { input, table: draft.aligned(&[zeros, factors, ones].concat()) };
            input = draft.stage(Stage::Curve(stage), self.width());
        }
        input
    }

    /// The bytes of those stages.
    pub fn spread_bytes(&self, fields: &[Field]) -> usize {
        let mut draft = Draft::of_fields(fields);
        let before = draft.size();
        self.spread(&mut draft);
        draft.size() - before
    }

    /// Adds the encoding and the layer that follows it. With `narrow`, weights take a byte each.
    pub fn lower(&self, layer: &Affine, narrow: bool, draft: &mut Draft) -> Range {
        let (input, mut layer) = (self.lower_curve(draft), layer.clone());
        for (row, factor) in
            layer.weights.chunks_exact_mut(layer.bias.len()).zip(self.factors().unwrap_or_default())
        {
            row.iter_mut().for_each(|weight| *weight *= factor);
        }
        if self.is_plain() {
            return layer.lower(input, narrow, draft);
        }
        let (rows, folded) = self.fold(&layer);
        let stage = Lookup { input, rows: draft.array(&rows), layer: folded.store(narrow, draft) };
        draft.stage(Stage::Lookup(stage), layer.bias.len())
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Categories;

    #[test]
    fn the_spread_stage_writes_the_inputs_that_learners_see() {
        let category = |expects_gaps| Field {
            expects_gaps,
            categories: Some(Categories {
                names: vec!["a".into(), "b".into()],
                aliases: Vec::new(),
            }),
            ..Field::default()
        };
        let fields = vec![
            Field::default(),
            Field { expects_gaps: true, ..Field::default() },
            category(false),
            category(true),
        ];
        let row = |row: u16| {
            let or_gap = |value: u16| if row.is_multiple_of(7) { f32::NAN } else { value.into() };
            // Only one row has a category that is not stored.
            [
                f32::from(row * row),
                or_gap(row % 23),
                if row == 9 { 2.0 } else { or_gap(row % 2) },
                or_gap(row % 3),
            ]
        };
        let data = Data {
            parents: Vec::new(),
            fields,
            values: (0..200).flat_map(row).collect(),
            labels: vec![0; 200],
            classes: 1,
        };
        let sample = Sample::all(&data);
        for (name, numbers) in Numbers::NAMES_WITH_RAW {
            let (encoding, mut seen) =
                (Encoding::fit(&sample, numbers).for_distances(), Vec::new());
            encoding.encode(&sample).fill(&sample.rows, &mut seen);
            let mut draft = Draft::of_fields(&data.fields);
            let width = encoding.spread(&mut draft).len as usize;
            let written =
                sample.through(&draft::open(&draft.into_pipeline()), width, |block| block.floats);
            assert_eq!(written.len(), seen.len());
            assert!(
                written.iter().zip(&seen).all(|(a, b)| (a - b).abs() <= 1e-5 * (1.0 + b)),
                "{name}"
            );
            if numbers == Numbers::Raw {
                assert!((seen[101 * width] - seen[100 * width] - 201.0).abs() < 0.01);
            }
        }
    }
}
