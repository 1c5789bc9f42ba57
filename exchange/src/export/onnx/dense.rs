//! The stages that work on floats, as ONNX nodes. Each function returns the tensor of its outputs.

use super::builder::AttributeValue;
use super::{Export, Result};
use crate::proto::FLOAT;
use scorelet_graph::{Activation, InputCode, Layer, PiecewiseLinear, Range, Term};

/// The runtime's `ln` takes any smaller share as this.
const LEAST_SHARE: f32 = 1e-30;

impl Export<'_> {
    pub(super) fn softmax(&mut self, logits: Range) -> Result<String> {
        let mut tensor = self.tensor_of(logits)?;
        if logits.len == 1 {
            // A single logit is the second class's, and the first's is 0.
            tensor = self.onnx.with_row("Mul", &tensor, &[0.0f32, 1.0]);
        }
        Ok(self.onnx.node_with("Softmax", &[&tensor], [("axis", AttributeValue::Int(1))]))
    }

    pub(super) fn logit(&mut self, shares: Range) -> Result<String> {
        let mut odds = self.tensor_of(shares)?;
        let onnx = &mut self.onnx;
        if shares.len == 1 {
            let one = onnx.row(&[1.0f32]);
            let rest = onnx.node("Sub", &[&one, &odds]);
            let rest = onnx.with_row("Max", &rest, &[LEAST_SHARE]);
            odds = onnx.node("Div", &[&odds, &rest]);
        }
        let odds = onnx.with_row("Max", &odds, &[LEAST_SHARE]);
        Ok(onnx.node("Log", &[&odds]))
    }

    pub(super) fn blend(&mut self, terms: &[Term], bias: &[f32]) -> Result<String> {
        if terms.is_empty() {
            return self.constant_rows(bias);
        }
        let mut sum = self.onnx.row(bias);
        for term in terms {
            let input = self.tensor_of(Range { start: term.start, len: bias.len() as u32 })?;
            let product = self.onnx.with_row("Mul", &input, &[term.weight]);
            sum = self.onnx.node("Add", &[&sum, &product]);
        }
        Ok(sum)
    }

    /// The same `values` for every row. Adding a column of zeros gives them the number of rows.
    pub(super) fn constant_rows(&mut self, values: &[f32]) -> Result<String> {
        let values = self.onnx.row(values);
        let first_field = self.tensor_of(Range { start: 0, len: 1 })?;
        let onnx = &mut self.onnx;
        // The field itself may be NaN or infinite, and so could not be multiplied down to 0.
        let flags = onnx.node("IsNaN", &[&first_field]);
        let flags = onnx.cast(&flags, FLOAT);
        let zeros = onnx.with_row("Mul", &flags, &[0.0f32]);
        Ok(onnx.node("Add", &[&values, &zeros]))
    }

    /// The inputs with NaN for each code, and then an indicator of each code.
    pub(super) fn codes(&mut self, input: Range, codes: &[InputCode]) -> Result<String> {
        let width = input.len as usize;
        let input = self.tensor_of(input)?;
        if codes.is_empty() {
            return Ok(input);
        }
        // Each pass takes out one more code of every input. NaN equals nothing, and so fills a pass up.
        let mut passes: Vec<Vec<f32>> = Vec::new();
        let mut counts = vec![0; width];
        for code in codes {
            let own = code.input as usize;
            if counts[own] == passes.len() {
                self.reserve(width)?;
                passes.push(vec![f32::NAN; width]);
            }
            passes[counts[own]][own] = code.value;
            counts[own] += 1;
        }
        let onnx = &mut self.onnx;
        let missing = onnx.row(&[f32::NAN]);
        let mut amounts = input.clone();
        for pass in passes {
            let is_code = onnx.with_row("Equal", &input, &pass);
            amounts = onnx.node("Where", &[&is_code, &missing, &amounts]);
        }
        let coded = onnx.columns(&input, codes.iter().map(|code| code.input));
        let values: Vec<f32> = codes.iter().map(|code| code.value).collect();
        let is_code = onnx.with_row("Equal", &coded, &values);
        let indicators = onnx.cast(&is_code, FLOAT);
        Ok(onnx.concat(&[amounts, indicators]))
    }

    /// Each segment adds its slope times the part of it that the input has passed.
    pub(super) fn curve(&mut self, input: Range, functions: &[PiecewiseLinear]) -> Result<String> {
        let input = self.tensor_of(input)?;
        let onnx = &mut self.onnx;
        let of_each = |number: &dyn Fn(&PiecewiseLinear) -> f32| -> Vec<f32> {
            functions.iter().map(number).collect()
        };
        let when_missing = onnx.row(&of_each(&|function| function.missing));
        let mut start = onnx.row(&of_each(&|function| function.first_knot));
        let mut sum = onnx.row(&[0.0f32]);
        let longest = functions.iter().map(|function| function.segments.len()).max().unwrap_or(0);
        for index in 0..longest {
            let end = onnx.row(&of_each(&|function| function.segment(index).end));
            let reached = onnx.node("Min", &[&input, &end]);
            let reached = onnx.node("Max", &[&reached, &start]);
            let length = onnx.node("Sub", &[&reached, &start]);
            let rise =
                onnx.with_row("Mul", &length, &of_each(&|function| function.segment(index).slope));
            sum = onnx.node("Add", &[&sum, &rise]);
            start = end;
        }
        let is_missing = onnx.node("IsNaN", &[&input]);
        Ok(onnx.node("Where", &[&is_missing, &when_missing, &sum]))
    }

    /// A lookup is a dense layer in which each row of weights counts for 1 less its distance from
    /// its input's position, or for nothing.
    pub(super) fn lookup(
        &mut self,
        input: Range,
        row_counts: &[u16],
        layer: &Layer,
    ) -> Result<String> {
        let mut owners = Vec::new();
        let mut row_positions = Vec::new();
        for (&count, owner) in row_counts.iter().zip(0..) {
            owners.extend(std::iter::repeat_n(owner, count.into()));
            row_positions.extend((0..count).map(f32::from));
        }
        let last_rows: Vec<f32> = row_counts.iter().map(|&count| f32::from(count - 1)).collect();
        let input = self.tensor_of(input)?;
        let onnx = &mut self.onnx;
        let positions = onnx.with_row("Min", &input, &last_rows);
        let positions = onnx.node("Relu", &[&positions]);
        let positions = onnx.columns(&positions, owners);
        let offsets = onnx.with_row("Sub", &positions, &row_positions);
        let one = onnx.row(&[1.0f32]);
        let distances = onnx.node("Abs", &[&offsets]);
        let nearness = onnx.node("Sub", &[&one, &distances]);
        let shares = onnx.node("Relu", &[&nearness]);
        Ok(self.layer(&shares, layer))
    }

    pub(super) fn layer(&mut self, input: &str, layer: &Layer) -> String {
        let onnx = &mut self.onnx;
        let shape = [layer.weights.len() / layer.outputs(), layer.outputs()];
        let weights = onnx.constant(&shape, &layer.weights.to_floats());
        let bias = onnx.row(&layer.bias);
        let sums = onnx.node("Gemm", &[input, &weights, &bias]);
        match layer.activation {
            Activation::Identity => sums,
            Activation::Relu => onnx.node("Relu", &[&sums]),
            Activation::Sigmoid => onnx.node("Sigmoid", &[&sums]),
        }
    }
}
