//! The stages that work on floats, as ONNX nodes.

use super::Export;
use super::graph::Given;
use crate::foreign::proto::FLOAT;
use scorelet_formats::dense::{Activation, Curve, Layer, Lookup};
use scorelet_formats::{Blend, Range};

/// Where the runtime's `ln` stops.
const LEAST_SHARE: f32 = 1e-30;

impl Export<'_> {
    pub(super) fn softmax(&mut self, logits: Range) -> String {
        let mut tensor = self.range(logits);
        if logits.len == 1 {
            tensor = self.graph.by("Mul", &tensor, &[0.0f32, 1.0]);
        }
        self.graph.with("Softmax", &[&tensor], [("axis", Given::Int(1))])
    }

    pub(super) fn logit(&mut self, shares: Range) -> String {
        let (mut odds, graph) = (self.range(shares), &mut self.graph);
        if shares.len == 1 {
            let one = graph.row(&[1.0f32]);
            let rest = graph.node("Sub", &[&one, &odds]);
            let rest = graph.by("Max", &rest, &[LEAST_SHARE]);
            odds = graph.node("Div", &[&odds, &rest]);
        }
        let odds = graph.by("Max", &odds, &[LEAST_SHARE]);
        graph.node("Log", &[&odds])
    }

    pub(super) fn blend(&mut self, stage: &Blend) -> String {
        let bias = self.read(stage.bias);
        let mut sum = self.graph.row(&bias);
        for term in self.read(stage.terms) {
            let input = self.range(Range { start: term.start, len: bias.len() as u32 });
            let product = self.graph.by("Mul", &input, &[term.weight]);
            sum = self.graph.node("Add", &[&sum, &product]);
        }
        if stage.terms.is_empty() {
            // A column of zeros gives the bias its rows.
            let (first, graph) = (self.range(Range { start: 0, len: 1 }), &mut self.graph);
            let flags = graph.node("IsNaN", &[&first]);
            let flags = graph.cast(&flags, FLOAT);
            let zeros = graph.by("Mul", &flags, &[0.0f32]);
            sum = graph.node("Add", &[&sum, &zeros]);
        }
        sum
    }

    pub(super) fn curve(&mut self, stage: &Curve) -> String {
        let (input, table) = (self.range(stage.input), self.read(stage.table));
        let (rows, graph): (Vec<&[f32]>, _) =
            (table.chunks(stage.input.len as usize).collect(), &mut self.graph);
        let (gap, mut start, mut sum) =
            (graph.row(rows[0]), graph.row(rows[1]), graph.row(&[0.0f32]));
        for segment in rows[2..].chunks(2) {
            let end = graph.row(segment[1]);
            let passed = graph.node("Min", &[&input, &end]);
            let passed = graph.node("Max", &[&passed, &start]);
            let length = graph.node("Sub", &[&passed, &start]);
            let rise = graph.by("Mul", &length, segment[0]);
            (sum, start) = (graph.node("Add", &[&sum, &rise]), end);
        }
        let is_gap = graph.node("IsNaN", &[&input]);
        graph.node("Where", &[&is_gap, &gap, &sum])
    }

    /// A row of weights counts for 1 less its distance from its input's position, or for nothing.
    pub(super) fn lookup(&mut self, stage: &Lookup) -> Option<String> {
        let (input, counts) = (self.range(stage.input), self.read(stage.rows));
        let rows = || {
            counts
                .iter()
                .zip(0..)
                .flat_map(|(&count, input)| (0..count).map(move |row| (input, row)))
        };
        let last: Vec<f32> = counts.iter().map(|&count| f32::from(count - 1)).collect();
        let graph = &mut self.graph;
        let positions = graph.by("Min", &input, &last);
        let positions = graph.node("Relu", &[&positions]);
        let positions = graph.columns(&positions, rows().map(|(input, _)| input));
        let offsets =
            graph.by("Sub", &positions, &rows().map(|(_, row)| f32::from(row)).collect::<Vec<_>>());
        let (one, distances) = (graph.row(&[1.0f32]), graph.node("Abs", &[&offsets]));
        let nearness = graph.node("Sub", &[&one, &distances]);
        let shares = graph.node("Relu", &[&nearness]);
        self.layer(&shares, &stage.layer)
    }

    pub(super) fn layer(&mut self, input: &str, layer: &Layer) -> Option<String> {
        let (bytes, scale, bias) =
            (layer.weights.bytes(self.file)?, self.read(layer.scale), self.read(layer.bias));
        let weights: Vec<f32> = if scale.is_empty() {
            bytemuck::pod_collect_to_vec(bytes)
        } else {
            bytes
                .iter()
                .zip(scale.iter().cycle())
                .map(|(&byte, scale)| f32::from(byte as i8) * scale)
                .collect()
        };
        let graph = &mut self.graph;
        let (weights, bias) =
            (graph.constant(&[weights.len() / bias.len(), bias.len()], &weights), graph.row(&bias));
        let sums = graph.node("Gemm", &[input, &weights, &bias]);
        Some(match layer.activation()? {
            Activation::Identity => sums,
            Activation::Relu => graph.node("Relu", &[&sums]),
            Activation::Sigmoid => graph.node("Sigmoid", &[&sums]),
        })
    }
}
