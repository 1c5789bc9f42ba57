//! Writes a model as an ONNX graph that follows its stages one by one.

mod builder;
mod dense;
mod ensemble_table;
mod trees;

use crate::error::{Error, ErrorKind, quoted};
use crate::proto::{self, Entry, FLOAT, ML, OperatorSet, STRING};
use builder::{AttributeValue, Builder};
use prost::Message;
use scorelet_graph::{Graph, Range, Stage};
use scorelet_runtime::spelling::{
    MISSING_AMONG_NUMBERS, MISSING_ANYWHERE, TRUTH_VALUES, shortest_numeral,
};
use std::collections::BTreeMap;

const OUTPUT: &str = "probabilities";
/// Some of a model grows as it becomes ONNX: a range becomes a list of indices, and each leaf gets
/// its own copy of its values. Such parts may come to this many numbers for each byte of the stages.
const NUMBERS_PER_BYTE: usize = 64;
/// They may come to this many more in any model.
const SPARE_NUMBERS: usize = 1 << 24;

/// Why a model cannot be written as ONNX.
#[derive(Debug, thiserror::Error)]
enum Obstacle {
    #[error("it reads documents")]
    Documents,
    #[error("the graph needs the name of its field {}", quoted(.0))]
    FieldName(String),
    #[error("it has stages other than dense layers and trees")]
    OtherStage,
    #[error("some of its trees read the bins of several stages")]
    ScatteredBins,
    #[error("it uses the same values so many times over that the graph would be huge")]
    TooLarge,
    #[error(transparent)]
    Invalid(#[from] scorelet_graph::OpenError),
}

type Result<T> = std::result::Result<T, Obstacle>;

/// An ONNX model with an input of shape `[N, 1]` for each field, and the output `probabilities`. Its
/// metadata has the `fingerprint` of the model's file.
///
/// # Errors
/// If the model takes documents, or has a stage that is neither dense nor of trees.
pub fn to_onnx(graph: &Graph, fingerprint: [u8; 16]) -> std::result::Result<Vec<u8>, Error> {
    let onnx_graph = translate(graph).map_err(|obstacle| {
        let learner = quoted(&graph.about.learner);
        let message = format!("this {learner} model cannot be written as ONNX: {obstacle}");
        Error::new(ErrorKind::NotExportable, message)
    })?;
    let operator_set = |domain: &str, version| OperatorSet { domain: domain.into(), version };
    let entry = |key: &str, value| Entry { key: key.into(), value };
    let model = proto::Model {
        ir_version: 7,
        producer_name: "scorelet".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: Some(onnx_graph),
        opset_import: vec![operator_set("", 13), operator_set(ML, 2)],
        metadata_props: vec![
            entry("classes", serde_json::to_string(&graph.classes).expect("strings are JSON")),
            entry("target", graph.about.target.clone()),
            entry("fingerprint", hex::encode(fingerprint)),
        ],
    };
    Ok(model.encode_to_vec())
}

fn translate(graph: &Graph) -> Result<proto::Graph> {
    if graph.text_field().is_some() {
        return Err(Obstacle::Documents);
    }
    let mut names = graph.fields.iter().map(|field| &field.name);
    if let Some(name) = names.find(|name| *name == OUTPUT || builder::is_internal(name)) {
        return Err(Obstacle::FieldName(name.clone()));
    }
    // The runtime checks that the stages fit together, and says what a category's spellings stand for.
    let prefix = graph.prefix();
    let pipeline = prefix.open()?;
    let mut export = Export {
        onnx: Builder::default(),
        floats: Vec::new(),
        bins: Vec::new(),
        numbers_allowed: SPARE_NUMBERS + NUMBERS_PER_BYTE * prefix.learned_bytes(),
    };
    let mut inputs = Vec::new();
    for field in (0..).map_while(|index| pipeline.field(index)) {
        inputs.push(export.input(&field));
    }
    let row = export.onnx.concat(&inputs);
    export.append(row, inputs.len());
    for stage in &graph.stages {
        export.stage(stage)?;
    }
    let last = export.floats.pop().expect("the fields are floats");
    Ok(export.onnx.finish(&graph.about.learner, &last.tensor, OUTPUT, last.range.len as usize))
}

/// The ONNX graph so far, and the tensors that hold what the stages have written.
struct Export<'a> {
    onnx: Builder,
    /// A row's floats, in order.
    floats: Vec<Floats>,
    /// A row's bytes, in order.
    bins: Vec<trees::Bin<'a>>,
    /// What is left of the allowance that [`NUMBERS_PER_BYTE`] describes.
    numbers_allowed: usize,
}

/// A tensor whose columns are some of a row's floats.
struct Floats {
    tensor: String,
    range: Range,
}

fn end(range: Range) -> u32 {
    range.start + range.len
}

impl<'a> Export<'a> {
    /// Adds a field's input, and returns the float that the runtime would have for it.
    fn input(&mut self, field: &scorelet_runtime::Field) -> String {
        let Some(count) = field.category_count() else {
            return self.onnx.input(field.name(), FLOAT);
        };
        // ONNX matches strings exactly, so the usual spellings are listed, and "" for a missing value.
        let names = (0..count).filter_map(|index| field.category(index));
        let numerals = names.clone().filter_map(shortest_numeral);
        let numerals = numerals.flat_map(|numeral| [numeral.into(), format!("{numeral}.0")]);
        let words = [&MISSING_ANYWHERE[..], &MISSING_AMONG_NUMBERS, TRUTH_VALUES.as_flattened()];
        let cases =
            names.chain(words.concat()).chain(["", "True", "False", "Yes", "No", "NaN", "None"]);
        let cases = cases.flat_map(|name| [name.into(), name.to_lowercase(), name.to_uppercase()]);
        let value =
            |spelling: &str| field.parse_category(spelling).filter(|&own| own != count as f32);
        let indices: BTreeMap<String, f32> = (cases.chain(numerals))
            .filter_map(|spelling| value(&spelling).map(|index| (spelling, index)))
            .collect();
        let (keys, values) = indices.into_iter().unzip();
        let input = self.onnx.input(field.name(), STRING);
        let attributes = [
            ("keys_strings", AttributeValue::Strings(keys)),
            ("values_floats", AttributeValue::Floats(values)),
            ("default_float", AttributeValue::Float(count as f32)),
        ];
        self.onnx.node_with("LabelEncoder", &[&input], attributes)
    }

    fn stage(&mut self, stage: &'a Stage) -> Result<()> {
        let tensor = match stage {
            Stage::Softmax { logits } => self.softmax(*logits)?,
            Stage::Logit { shares } => self.logit(*shares)?,
            Stage::Blend { terms, bias } => self.blend(terms, bias)?,
            Stage::Codes { input, codes } => self.codes(*input, codes)?,
            Stage::Curve { input, functions } => self.curve(*input, functions)?,
            Stage::Lookup { input, rows, layer } => self.lookup(*input, rows, layer)?,
            Stage::Dense { input, layer } => {
                let input = self.tensor_of(*input)?;
                self.layer(&input, layer)
            }
            Stage::Bins(columns) => return self.bins(columns),
            Stage::TreeSums(stage) => return self.tree_sums(stage),
            Stage::TreeVectors(stage) => self.tree_vectors(stage)?,
            _ => return Err(Obstacle::OtherStage),
        };
        self.append(tensor, stage.outputs());
        Ok(())
    }

    /// Makes the columns of `tensor` the row's next floats.
    fn append(&mut self, tensor: String, width: usize) {
        let start = self.floats.last().map_or(0, |last| end(last.range));
        self.floats.push(Floats { tensor, range: Range { start, len: width as u32 } });
    }

    /// Counts `numbers` against the allowance, before they are made.
    fn reserve(&mut self, numbers: usize) -> Result<()> {
        self.numbers_allowed =
            self.numbers_allowed.checked_sub(numbers).ok_or(Obstacle::TooLarge)?;
        Ok(())
    }

    /// A tensor with the floats in `range` for its columns.
    fn tensor_of(&mut self, range: Range) -> Result<String> {
        self.reserve(range.len as usize)?;
        let first = self.floats.partition_point(|floats| end(floats.range) <= range.start);
        let mut parts = Vec::new();
        for floats in
            self.floats[first..].iter().take_while(|floats| floats.range.start < end(range))
        {
            let own = floats.range;
            let columns =
                range.start.saturating_sub(own.start)..own.len.min(end(range) - own.start);
            parts.push(if columns == (0..own.len) {
                floats.tensor.clone()
            } else {
                self.onnx.columns(&floats.tensor, columns)
            });
        }
        Ok(self.onnx.concat(&parts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_model_that_would_make_a_huge_graph_is_refused() {
        let with_terms = |count: usize| {
            let mut graph = Graph::of_numbers(1);
            let wide = graph.blend([], &[0.0; 10_000]);
            let sums = graph.blend(vec![(wide, 1.0); count], &[0.0; 10_000]);
            graph.softmax(Range { len: 1, ..sums });
            translate(&graph)
        };
        assert!(with_terms(10).is_ok());
        assert!(matches!(with_terms(10_000), Err(Obstacle::TooLarge)));
    }
}
