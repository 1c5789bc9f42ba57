//! Reads an ONNX classifier, as `skl2onnx` writes it.
//!
//! The graph is run once on symbols: each tensor is a [`Value`] that says what it would hold.

mod attributes;
mod columns;
mod scores;
mod trees;

use super::classifier::{
    Body, Classifier, Input, Link, class_count, damaged, field_count, unsupported, within,
};
use super::ensemble::Ensemble;
use super::feature::Feature;
use super::network::Network;
use super::proto::{self, BOOL, DOUBLE, FLOAT, INT32, INT64, ML, Node, STRING, ValueInfo};
use crate::error::{Error, Result, quoted};
use attributes::Constant;
use prost::Message;
use scores::Form;
use std::collections::HashMap;
use std::rc::Rc;

/// Nodes, their attributes, inputs and outputs, and constants.
const MAX_PARTS: usize = 500_000;

#[derive(Clone)]
enum Value {
    Constant(Rc<Constant>),
    /// Columns of this element type.
    Columns(Rc<Vec<Feature>>, i32),
    /// A network's outputs, or something made from them on the way to probabilities.
    Scores(Rc<Network>, Form),
    Trees(Rc<Ensemble>, Link),
    /// A tensor that is 0 for every row.
    Zero,
    /// The predicted class, as an index or a label.
    Prediction,
    /// Some columns of a classifier's result.
    Part(Rc<Value>),
}

impl Value {
    /// About how many numbers copying it would take.
    fn size(&self) -> usize {
        match self {
            Self::Constant(constant) => constant.numbers.len() + constant.strings.len(),
            Self::Columns(features, _) => features.iter().map(Feature::size).sum(),
            Self::Scores(network, _) => {
                let weights = network.layers.iter().map(|layer| layer.weights.len() + 16);
                network.features.iter().map(Feature::size).chain(weights).sum()
            }
            _ => 1,
        }
    }
}

/// What the graph has said of the fields and classes so far.
#[derive(Default)]
struct Reader {
    inputs: Vec<Input>,
    classes: Option<Vec<String>>,
    has_trees: bool,
}

pub(super) fn read(file: &[u8]) -> Result<Classifier> {
    let invalid = |_| damaged("it is cut short, or is not ONNX");
    within(proto::count_parts(file).map_err(invalid)?, MAX_PARTS, "nodes, attributes and tensors")?;
    let model = proto::Model::decode(file).map_err(invalid)?;
    if model.producer_name == "scorelet" {
        return Err(
            unsupported("importing its own export").help("use the model that it was made from")
        );
    }
    let graph = model.graph.ok_or_else(|| damaged("it has no graph"))?;
    let (mut reader, mut values) = (Reader::default(), HashMap::new());
    for tensor in &graph.initializer {
        values.insert(tensor.name.as_str(), Value::Constant(Rc::new(Constant::new(tensor)?)));
    }
    let mut is_named = true;
    for input in &graph.input {
        if !values.contains_key(input.name.as_str()) {
            let before = reader.inputs.len();
            values.insert(&input.name, reader.input(input)?);
            is_named &= reader.inputs.len() == before + 1;
        }
    }
    field_count(reader.inputs.len())?;

    // Steps copy what they read, so this bounds both the time and the memory.
    let mut work = (1 << 24) + 8 * file.len();
    for node in &graph.node {
        let find = |name: &String| {
            let missing = || damaged(format!("nothing makes the tensor {}", quoted(name)));
            let value = values.get(name.as_str()).cloned().ok_or_else(missing)?;
            work = (work.checked_sub(value.size()))
                .ok_or_else(|| unsupported("a graph that copies its tensors so many times"))?;
            Ok(value)
        };
        let given = node.input.iter().filter(|name| !name.is_empty());
        let inputs: Vec<Value> = given.map(find).collect::<Result<_>>()?;
        values.extend(node.output.iter().map(String::as_str).zip(reader.run(node, &inputs)?));
    }

    let outputs = graph.output.iter().filter_map(|output| values.get(output.name.as_str()));
    let result =
        outputs.rev().find(|value| !matches!(value, Value::Prediction | Value::Constant(_)));
    let mut result = result.cloned();
    drop(values);
    if let Some(Value::Part(whole)) = result {
        result = Some(Rc::unwrap_or_clone(whole));
    }
    let (body, link) = match result {
        Some(Value::Trees(ensemble, link)) => {
            (Body::Trees(Rc::into_inner(ensemble).expect("the other values are gone")), link)
        }
        Some(Value::Scores(network, form)) => scores::finish(Rc::unwrap_or_clone(network), form)?,
        _ => return Err(scores::not_probabilities()),
    };
    let Reader { inputs, classes, .. } = reader;
    let classifier =
        Classifier { library: "onnx", inputs, is_named, classes, body, link, warnings: Vec::new() };
    let count = class_count(classifier.class_count())?;
    if classifier.classes.as_ref().is_some_and(|classes| classes.len() != count) {
        return Err(damaged("its labels do not match its outputs"));
    }
    Ok(classifier)
}

fn refused(node: &Node) -> Error {
    unsupported(format!("the operator {} as this graph uses it", quoted(&node.op_type))).help(
        "it imports one forest, boosted model, linear model or MLP that gives probabilities, after any scalers, imputers of numbers and one-hot encoders",
    )
}

impl Reader {
    /// Adds a field for each column of a graph's input.
    fn input(&mut self, input: &ValueInfo) -> Result<Value> {
        let tensor = input.kind.as_ref().and_then(|kind| kind.tensor_type.as_ref());
        let shape = tensor.and_then(|tensor| tensor.shape.as_ref()).map(|shape| &shape.dim[..]);
        let width = match shape {
            Some([_, columns]) => columns.dim_value.and_then(|width| usize::try_from(width).ok()),
            _ => None,
        };
        let kind = tensor.map(|tensor| tensor.elem_type);
        let (Some(width @ 1..), Some(kind @ (FLOAT | DOUBLE | INT32 | INT64 | STRING))) =
            (width, kind)
        else {
            return Err(unsupported(format!("the input {}", quoted(&input.name))).help(
                "an input must be rows of a stated number of floats, doubles, integers or strings",
            ));
        };
        let fields = self.inputs.len()..field_count(self.inputs.len().saturating_add(width))?;
        within(input.name.len(), 1_024, "bytes in the name of an input")?;
        for column in 0..width {
            let suffix = if width == 1 { String::new() } else { format!("_{column}") };
            self.inputs.push(Input::named(input.name.clone() + &suffix));
        }
        Ok(Value::Columns(Rc::new(fields.map(|field| Feature::new(field, None)).collect()), kind))
    }

    /// A node's outputs.
    fn run(&mut self, node: &Node, inputs: &[Value]) -> Result<Vec<Value>> {
        use Value::{Columns, Part, Prediction, Scores, Trees, Zero};
        if !["", "ai.onnx", ML].contains(&node.domain.as_str()) {
            return Err(refused(node));
        }
        let to = node.int("to").map(|to| to as i32);
        let output = match (node.op_type.as_str(), inputs) {
            ("Identity", [value]) => value.clone(),
            ("Constant", []) => {
                let tensor = node.tensor("value").ok_or_else(|| refused(node))?;
                Value::Constant(Rc::new(Constant::new(tensor)?))
            }
            ("TreeEnsembleClassifier", _) if std::mem::replace(&mut self.has_trees, true) => {
                return Err(unsupported(
                    "a graph of several ensembles, as AdaBoost, bagging and voting make",
                ));
            }
            ("TreeEnsembleClassifier", [Columns(features, kind)]) if *kind != STRING => {
                let classes = self.classes.insert(node.labels()?).len();
                let (ensemble, link) = trees::read(node, features, classes, &mut self.inputs)?;
                return Ok(vec![Prediction, Trees(Rc::new(ensemble), link)]);
            }
            ("LinearClassifier", [Columns(features, kind)]) if *kind != STRING => {
                self.classes = Some(node.labels()?);
                return Ok(vec![Prediction, scores::linear(node, features)?]);
            }
            ("ArgMax", [_]) => Prediction,
            ("ArrayFeatureExtractor", [Value::Constant(labels), Prediction]) => {
                self.classes = Some(labels.labels());
                Prediction
            }
            ("Cast" | "Reshape", [value @ (Prediction | Part(_)), ..]) => value.clone(),
            ("ZipMap", [value]) => {
                self.classes = Some(node.labels()?);
                value.clone()
            }
            ("Slice" | "ArrayFeatureExtractor", [whole @ (Trees(..) | Scores(..)), ..]) => {
                Part(Rc::new(whole.clone()))
            }
            ("Cast", [value @ (Trees(..) | Scores(..))]) if matches!(to, Some(FLOAT | DOUBLE)) => {
                value.clone()
            }
            // skl2onnx guards against a sum of sigmoids that is 0, which the runtime's never is.
            ("Cast", [total @ Scores(_, Form::Total)]) if to == Some(BOOL) => total.clone(),
            ("Not", [Scores(_, Form::Total)])
            | ("Cast", [Zero])
            | ("Mul", [Zero, Value::Constant(_)]) => Zero,
            ("Add", [value, Zero]) => value.clone(),
            _ => match columns::run(node, inputs, &mut self.inputs)? {
                Some(value) => value,
                None => scores::run(node, inputs).ok_or_else(|| refused(node))?,
            },
        };
        Ok(vec![output])
    }
}
