//! Writes a model as an ONNX graph that follows its stages one by one.

mod dense;
mod graph;
mod trees;

use super::proto::{Entry, FLOAT, ML, Model as Onnx, OperatorSet, STRING};
use crate::error::{Error, Result, quoted};
use graph::{Builder, Given};
use prost::Message;
use scorelet_formats::{Array, Directory, Range, Stage, Stages};
use scorelet_runtime::{Field, Model};
use std::collections::BTreeMap;

const OUTPUT: &str = "probabilities";

/// The graph so far, and the tensors that hold what the stages have written.
struct Export<'a> {
    file: &'a [u8],
    graph: Builder,
    /// Each tensor of floats, in the order of a row's.
    floats: Vec<(String, Range)>,
    bins: Vec<trees::Binned<'a>>,
}

/// An ONNX model with an input of shape `[N, 1]` for each field, and the output `probabilities`.
///
/// # Errors
/// If the model takes documents, or has a stage that is neither dense nor of trees.
pub fn to_onnx(model: &Model) -> Result<Vec<u8>> {
    let (file, about) = (model.body(), model.about());
    let refusal = |why: &str| {
        Error::data(format!(
            "this {} model cannot be written as ONNX: {why}",
            quoted(about.learner)
        ))
        .help("--to c takes any model")
    };
    let directory = Directory::read(file).expect("the model is open");
    if model.is_text() {
        return Err(refusal("it reads documents"));
    }
    if let Some(field) =
        model.fields().find(|field| field.name() == OUTPUT || graph::is_internal(field.name()))
    {
        return Err(refusal(&format!(
            "the graph needs the name of its field {}",
            quoted(field.name())
        )));
    }
    let mut export =
        Export { file, graph: Builder::default(), floats: Vec::new(), bins: Vec::new() };
    let fields: Vec<String> = model.fields().map(|field| export.input(&field)).collect();
    let fields = export.graph.concat(&fields);
    export.append(fields, model.field_count());
    for stage in Stages(directory.stages.bytes(file).unwrap_or_default()) {
        export
            .stage(&stage?)
            .ok_or_else(|| refusal("it has stages other than dense layers and trees"))?;
    }
    let (last, _) = export.floats.pop().expect("the last stage is a softmax");
    let classes: Vec<&str> = model.classes().collect();
    let set = |domain: &str, version| OperatorSet { domain: domain.into(), version };
    let entry = |key: &str, value| Entry { key: key.into(), value };
    let onnx = Onnx {
        ir_version: 7,
        producer_name: "scorelet".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: Some(export.graph.finish(about.learner, &last, OUTPUT, classes.len())),
        opset_import: vec![set("", 13), set(ML, 2)],
        metadata_props: vec![
            entry("classes", serde_json::to_string(&classes).expect("strings are JSON")),
            entry("target", about.target.into()),
            entry("fingerprint", hex::encode(model.fingerprint())),
        ],
    };
    Ok(onnx.encode_to_vec())
}

impl Export<'_> {
    /// Adds a field's input, and returns the float that the runtime would have for it.
    fn input(&mut self, field: &Field) -> String {
        let Some(count) = field.category_count() else {
            return self.graph.input(field.name(), FLOAT);
        };
        // ONNX matches strings exactly, so the usual spellings are listed.
        let names = (0..count).filter_map(|index| field.category(index));
        let spellings =
            names.flat_map(|name| [name.into(), name.to_lowercase(), name.to_uppercase()]);
        let indices: BTreeMap<String, f32> = (spellings.chain([String::new()]))
            .filter_map(|spelling| field.parse_category(&spelling).map(|index| (spelling, index)))
            .collect();
        let (keys, values) = indices.into_iter().unzip();
        let input = self.graph.input(field.name(), STRING);
        let given = [
            ("keys_strings", Given::Strings(keys)),
            ("values_floats", Given::Floats(values)),
            ("default_float", Given::Float(count as f32)),
        ];
        self.graph.with("LabelEncoder", &[&input], given)
    }

    fn append(&mut self, tensor: String, len: usize) {
        let start = self.floats.last().map_or(0, |(_, last)| last.start + last.len);
        self.floats.push((tensor, Range { start, len: len as u32 }));
    }

    /// A tensor with the floats in `range` for its columns.
    fn range(&mut self, range: Range) -> String {
        let mut parts = Vec::new();
        for (tensor, own) in &self.floats {
            let (start, end) =
                (range.start.max(own.start), (range.start + range.len).min(own.start + own.len));
            if (start, end) == (own.start, own.start + own.len) {
                parts.push(tensor.clone());
            } else if start < end {
                parts.push(self.graph.columns(tensor, (start..end).map(|at| at - own.start)));
            }
        }
        self.graph.concat(&parts)
    }

    fn read<T: bytemuck::Pod>(&self, array: Array<T>) -> Vec<T> {
        array.read(self.file).unwrap_or_default().iter().map(|value| value.get()).collect()
    }

    /// Adds a stage's nodes, if ONNX can express it.
    fn stage(&mut self, stage: &Stage) -> Option<()> {
        let (tensor, len) = match stage {
            Stage::Softmax(logits) => (self.softmax(*logits), logits.len.max(2) as usize),
            Stage::Logit(shares) => (self.logit(*shares), shares.len as usize),
            Stage::Blend(stage) => (self.blend(stage), stage.bias.len()),
            Stage::Curve(stage) => (self.curve(stage), stage.input.len as usize),
            Stage::Lookup(stage) => (self.lookup(stage)?, stage.layer.bias.len()),
            Stage::Dense(stage) => {
                let input = self.range(stage.input);
                (self.layer(&input, &stage.layer)?, stage.layer.bias.len())
            }
            Stage::Bins(stage) => return self.bins(stage),
            Stage::Grove(stage) => return self.grove(stage),
            Stage::Trees(stage) => (self.linked(stage)?, stage.bias.len()),
            #[allow(unreachable_patterns, reason = "a new stage is refused until it is written")]
            _ => return None,
        };
        self.append(tensor, len);
        Some(())
    }
}
