//! The inputs of linear models and networks.
//!
//! The runtime's curve stage turns each field into a position. Learners see the one-hot, ramp and
//! missing-value inputs that the position stands for, and their first layer is then folded into a
//! lookup over positions. Where that cannot be done, the spread stage writes the inputs out.

mod affine;
mod field;

pub(crate) use affine::{Affine, Precision};
pub(crate) use field::Numbers;

use super::Distribution;
use crate::error::Result;
use crate::numeric::Inputs;
use crate::numeric::moments::check_width;
use crate::numeric::running::last_floats;
use crate::samples::Sample;
use field::FieldEncoding;
use scorelet_graph::{Graph, PiecewiseLinear, Prefix, Range, Segment, Stage};

/// How each field is encoded, fitted on training rows.
pub(crate) struct Encoding {
    fields: Vec<FieldEncoding>,
    numbers: Numbers,
    /// The value of an indicator that is on.
    indicator: f32,
}

/// Some rows as positions, which become inputs as they are asked for.
pub(crate) struct Encoded<'a> {
    encoding: &'a Encoding,
    positions: Vec<f32>,
}

impl Inputs for Encoded<'_> {
    fn width(&self) -> usize {
        self.encoding.width()
    }

    fn fill(&self, rows: &[u32], inputs: &mut Vec<f32>) {
        let fields = &self.encoding.fields;
        let width = self.width();
        let is_plain = self.encoding.is_plain();
        inputs.resize(rows.len() * width, 0.0);
        for (&row, mut inputs) in rows.iter().zip(inputs.chunks_exact_mut(width)) {
            let positions = &self.positions[row as usize * fields.len()..][..fields.len()];
            if is_plain {
                inputs.copy_from_slice(positions);
                continue;
            }
            for (field, &position) in fields.iter().zip(positions) {
                let own = inputs.split_off_mut(..field.inputs()).expect("the width is their sum");
                field.expand(position, own);
            }
        }
        if let Some(factors) = self.encoding.factors() {
            for (input, factor) in inputs.iter_mut().zip(factors.iter().cycle()) {
                *input *= factor;
            }
        }
    }
}

impl Encoding {
    pub fn fit(sample: &Sample, numbers: Numbers) -> Self {
        let mut fields = Vec::new();
        let mut typical_row = Vec::new();
        for (field, values) in sample.fields().iter().zip(Distribution::of_fields(sample)) {
            fields.push(FieldEncoding::new(field, &values, numbers));
            typical_row.push(if field.is_category() { values.mode() } else { values.typical() });
        }
        let mut encoding = Self { fields, numbers, indicator: 1.0 };
        let positions = encoding.encode_rows(&typical_row).positions;
        for (field, position) in encoding.fields.iter_mut().zip(positions) {
            field.typical = position;
        }
        encoding
    }

    /// The encoding, if it is narrow enough for a model to hold all of a row's inputs at once.
    pub fn for_spreading(self) -> Result<Self> {
        check_width(self.width())?;
        Ok(self)
    }

    /// The encoding with indicators at half height, unless numbers are raw. At full height, one
    /// category would count for more in a distance than a dozen numbers.
    pub fn for_distances(self) -> Self {
        Self { indicator: if self.numbers == Numbers::Raw { 1.0 } else { 0.5 }, ..self }
    }

    pub fn encode(&self, sample: &Sample) -> Encoded<'_> {
        let curves = self.curves();
        let pipeline = curves.open().expect("the curves are valid");
        Encoded { encoding: self, positions: sample.last_floats(&pipeline, self.fields.len()) }
    }

    /// The same for rows that are in no sample.
    pub fn encode_rows(&self, rows: &[f32]) -> Encoded<'_> {
        let curves = self.curves();
        let pipeline = curves.open().expect("the curves are valid");
        Encoded { encoding: self, positions: last_floats(&pipeline, rows, self.fields.len()) }
    }

    fn curves(&self) -> Prefix {
        let mut graph = Graph::of_numbers(self.fields.len());
        self.add_curves(graph.inputs(), &mut graph);
        graph.prefix()
    }

    /// The number of inputs.
    pub fn width(&self) -> usize {
        self.fields.iter().map(FieldEncoding::inputs).sum()
    }

    /// For each input, whether it is the whole of a number, and not an indicator or one ramp of several.
    pub fn continuous(&self) -> Vec<bool> {
        let of_field = |field: &FieldEncoding| {
            let is_one_ramp = field.is_one_ramp();
            (0..field.inputs()).map(move |input| is_one_ramp && input == 0)
        };
        self.fields.iter().flat_map(of_field).collect()
    }

    /// Whether the positions are themselves the inputs.
    fn is_plain(&self) -> bool {
        self.fields.iter().all(FieldEncoding::is_plain)
    }

    /// What the inputs are multiplied by, unless it is 1 for all.
    fn factors(&self) -> Option<Vec<f32>> {
        let is_raw = self.numbers == Numbers::Raw;
        let factors = || self.fields.iter().flat_map(|field| field.factors(is_raw, self.indicator));
        factors().any(|factor| factor != 1.0).then(|| factors().collect())
    }

    /// Adds the stage that turns `fields` into positions.
    fn add_curves(&self, fields: Range, graph: &mut Graph) -> Range {
        if self.numbers == Numbers::Given {
            return fields;
        }
        let functions = self.fields.iter().map(FieldEncoding::curve).collect();
        graph.push(Stage::Curve { input: fields, functions })
    }

    /// Adds the stages that write the inputs out.
    pub fn add_inputs(&self, fields: Range, graph: &mut Graph) -> Range {
        let mut input = self.add_curves(fields, graph);
        if !self.is_plain() {
            let (bases, specials): (Vec<_>, Vec<_>) =
                self.fields.iter().map(FieldEncoding::spread).unzip();
            input = graph.push(Stage::Spread { input, bases, specials: specials.concat() });
        }
        if let Some(factors) = self.factors() {
            // Inputs lie from 0 to 1, so one segment over that span multiplies them.
            let scaling = |slope: f32| PiecewiseLinear {
                missing: 0.0,
                first_knot: 0.0,
                segments: vec![Segment { slope, end: 1.0 }],
            };
            let functions = factors.into_iter().map(scaling).collect();
            input = graph.push(Stage::Curve { input, functions });
        }
        input
    }

    /// The bytes that those stages take.
    pub fn input_bytes(&self) -> usize {
        let mut graph = Graph::of_numbers(self.fields.len());
        self.add_inputs(graph.inputs(), &mut graph);
        graph.learned_bytes()
    }

    /// Adds the encoding and the layer that follows it, without writing the inputs out.
    pub fn add_with_layer(
        &self,
        fields: Range,
        layer: &Affine,
        precision: Precision,
        graph: &mut Graph,
    ) -> Range {
        let input = self.add_curves(fields, graph);
        let mut layer = layer.clone();
        let rows = layer.weights.chunks_exact_mut(layer.bias.len());
        for (row, factor) in rows.zip(self.factors().unwrap_or_default()) {
            row.iter_mut().for_each(|weight| *weight *= factor);
        }
        if self.is_plain() {
            return graph.dense(input, layer.to_layer(precision));
        }
        let rows = self.fields.iter().map(|field| field.positions() as u16).collect();
        graph.push(Stage::Lookup { input, rows, layer: self.fold(&layer).to_layer(precision) })
    }

    /// The same layer with a row of weights for each whole position.
    fn fold(&self, layer: &Affine) -> Affine {
        let width = layer.outputs();
        let mut folded = Affine { weights: Vec::new(), bias: layer.bias.clone(), ..*layer };
        let mut input_rows = layer.weights.chunks_exact(width);
        for field in &self.fields {
            let own: Vec<&[f32]> = input_rows.by_ref().take(field.inputs()).collect();
            let mut inputs = vec![0.0; field.inputs()];
            let mut rows = vec![0.0; field.positions() * width];
            for (position, row) in rows.chunks_exact_mut(width).enumerate() {
                field.expand(position as f32, &mut inputs);
                for (input, weights) in inputs.iter().zip(&own).filter(|(input, _)| **input != 0.0)
                {
                    row.iter_mut().zip(*weights).for_each(|(sum, weight)| *sum += input * weight);
                }
            }
            // A position's shares of its rows sum to 1, so their mean can move into the bias. That
            // leaves quantised weights more precision.
            for (output, bias) in folded.bias.iter_mut().enumerate() {
                let mean =
                    rows.iter().skip(output).step_by(width).sum::<f32>() / field.positions() as f32;
                rows.iter_mut().skip(output).step_by(width).for_each(|weight| *weight -= mean);
                *bias += mean;
            }
            folded.weights.extend(rows);
        }
        folded
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{Field, TrainingSet};
    use scorelet_graph::Categories;

    #[test]
    fn the_spread_stage_writes_the_inputs_that_learners_see() {
        let categories = Some(Categories::new(vec!["a".into(), "b".into()], []));
        let field =
            |categories, learns_missing| Field { learns_missing, categories, ..Field::default() };
        let row = |row: u16| {
            let or_missing =
                |value: u16| if row.is_multiple_of(7) { f32::NAN } else { value.into() };
            // Only one row has a category that is not stored.
            let rarely_other = if row == 9 { 2.0 } else { or_missing(row % 2) };
            [f32::from(row * row), or_missing(row % 23), rarely_other, or_missing(row % 3)]
        };
        let mut set = TrainingSet::of_numbers((0..200).flat_map(row).collect(), 4, |_| 0);
        set.fields = vec![
            field(None, false),
            field(None, true),
            field(categories.clone(), false),
            field(categories, true),
        ];
        let sample = Sample::all(&set);
        for (name, numbers) in Numbers::NAMES_WITH_RAW {
            let encoding = Encoding::fit(&sample, numbers).for_distances();
            let seen = encoding.encode(&sample).first_rows(200);
            let mut graph = Graph::of_numbers(4);
            let width = encoding.add_inputs(graph.inputs(), &mut graph).len as usize;
            let written = sample.last_floats(&graph.prefix().open().unwrap(), width);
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
