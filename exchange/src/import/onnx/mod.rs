//! Reads an ONNX classifier, as `skl2onnx` or PyTorch writes it.
//!
//! The graph is run once on symbols: each tensor is a [`Value`] that says what it would hold.

mod attributes;
mod columns;
mod scores;
mod trees;

use super::classifier::{Classifier, Estimator, Link, check_class_count, check_field_count};
use super::ensemble::Ensemble;
use super::feature::Feature;
use super::input::Input;
use super::network::Network;
use crate::error::{Error, Result, check_count, damaged, quoted, unsupported};
use crate::proto::{self, BOOL, DOUBLE, FLOAT, INT32, INT64, ML, Node, STRING, ValueInfo};
use attributes::Constant;
use prost::Message;
use scores::Form;
use std::collections::HashMap;
use std::rc::Rc;

/// The most nodes, attributes, inputs, outputs and constants that a graph may have in all.
const MAX_PARTS: usize = 500_000;

/// What a tensor would hold, for any rows.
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
    /// Whether some input of the graph has several columns, whose names are then made up.
    has_wide_input: bool,
    labels: Option<Vec<String>>,
    has_trees: bool,
}

/// Each tensor, by its name.
type Tensors<'a> = HashMap<&'a str, Value>;

pub(super) fn read(file: &[u8]) -> Result<Classifier> {
    let graph = decode(file)?;
    let mut reader = Reader::default();
    let mut tensors = reader.constants_and_inputs(&graph)?;
    // Nodes copy what they read, so a limit on that bounds both the time and the memory.
    reader.run_nodes(&graph, &mut tensors, (1 << 24) + 8 * file.len())?;
    let (estimator, link) = estimator(&graph, tensors)?;
    let classifier = Classifier {
        library: "onnx",
        is_named: !reader.has_wide_input,
        warnings: Vec::new(),
        missing: None,
        inputs: reader.inputs,
        labels: reader.labels,
        estimator,
        link,
    };
    let class_count = check_class_count(classifier.class_count())?;
    if classifier.classes().len() != class_count {
        return Err(damaged("its labels do not match its outputs"));
    }
    Ok(classifier)
}

fn decode(file: &[u8]) -> Result<proto::Graph> {
    let invalid = |_| damaged("it is cut short, or is not ONNX");
    let parts = proto::count_parts(file).map_err(invalid)?;
    check_count(parts, MAX_PARTS, "nodes, attributes and tensors")?;
    let model = proto::Model::decode(file).map_err(invalid)?;
    if model.producer_name == "scorelet" {
        return Err(
            unsupported("importing its own export").help("use the model that it was made from")
        );
    }
    model.graph.ok_or_else(|| damaged("it has no graph"))
}

/// What makes the last of the graph's outputs that is neither a label nor a constant.
fn estimator(graph: &proto::Graph, tensors: Tensors) -> Result<(Estimator, Link)> {
    let outputs = graph.output.iter().filter_map(|output| tensors.get(output.name.as_str()));
    let last = outputs.rev().find(|value| !matches!(value, Value::Prediction | Value::Constant(_)));
    let probabilities = match last {
        Some(Value::Part(whole)) => Some(Value::clone(whole)),
        other => other.cloned(),
    };
    // With the other tensors gone, the estimator is not shared and can be moved out.
    drop(tensors);
    match probabilities {
        Some(Value::Trees(ensemble, link)) => {
            let ensemble = Rc::into_inner(ensemble).expect("the other tensors are gone");
            Ok((Estimator::Trees(ensemble), link))
        }
        Some(Value::Scores(network, form)) => {
            let (network, link) = scores::finish(Rc::unwrap_or_clone(network), form)?;
            Ok((Estimator::Network(network), link))
        }
        _ => Err(scores::not_probabilities()),
    }
}

/// The error for a node that is not part of any classifier that can be imported.
fn refused(node: &Node) -> Error {
    unsupported(format!("the operator {} as this graph uses it", quoted(&node.op_type))).help(
        "it imports one forest, boosted model, linear model or MLP that gives probabilities, after any scalers, imputers of numbers and one-hot encoders",
    )
}

impl Reader {
    /// The tensors that are there before any node runs.
    fn constants_and_inputs<'a>(&mut self, graph: &'a proto::Graph) -> Result<Tensors<'a>> {
        let mut tensors = Tensors::new();
        for tensor in &graph.initializer {
            tensors.insert(&tensor.name, Value::Constant(Rc::new(Constant::new(tensor)?)));
        }
        for input in &graph.input {
            // Older graphs list their constants among their inputs.
            if !tensors.contains_key(input.name.as_str()) {
                let columns = self.add_input(input)?;
                tensors.insert(&input.name, columns);
            }
        }
        check_field_count(self.inputs.len())?;
        Ok(tensors)
    }

    /// Adds each node's outputs to `tensors`. The nodes may read `numbers_allowed` numbers in all.
    fn run_nodes<'a>(
        &mut self,
        graph: &'a proto::Graph,
        tensors: &mut Tensors<'a>,
        mut numbers_allowed: usize,
    ) -> Result<()> {
        for node in &graph.node {
            let mut arguments = Vec::new();
            for name in node.input.iter().filter(|name| !name.is_empty()) {
                let unknown = || damaged(format!("nothing makes the tensor {}", quoted(name)));
                let value = tensors.get(name.as_str()).ok_or_else(unknown)?;
                numbers_allowed = (numbers_allowed.checked_sub(value.size()))
                    .ok_or_else(|| unsupported("a graph that copies its tensors so many times"))?;
                arguments.push(value.clone());
            }
            let outputs = self.run(node, &arguments)?;
            node.check_attributes()?;
            tensors.extend(node.output.iter().map(String::as_str).zip(outputs));
        }
        Ok(())
    }

    /// Adds a field for each column of a graph's input.
    fn add_input(&mut self, input: &ValueInfo) -> Result<Value> {
        let tensor = input.kind.as_ref().and_then(|kind| kind.tensor_type.as_ref());
        let shape = tensor.and_then(|tensor| tensor.shape.as_ref()).map(|shape| &shape.dim[..]);
        let width = match shape {
            Some([_, columns]) => columns.dim_value.and_then(|width| usize::try_from(width).ok()),
            _ => None,
        };
        let kind = tensor.map(|tensor| tensor.elem_type);
        let (Some(width @ 1..), Some(kind @ (FLOAT | DOUBLE | INT32 | INT64 | BOOL | STRING))) =
            (width, kind)
        else {
            return Err(unsupported(format!("the input {}", quoted(&input.name))).help(
                "an input must be rows of a stated number of floats, doubles, integers, booleans or strings",
            ));
        };
        let fields = self.inputs.len()..check_field_count(self.inputs.len().saturating_add(width))?;
        self.has_wide_input |= width > 1;
        check_count(input.name.len(), 1_024, "bytes in the name of an input")?;
        for column in 0..width {
            let suffix = if width == 1 { String::new() } else { format!("_{column}") };
            let named = Input::named(input.name.clone() + &suffix);
            self.inputs.push(Input { has_truth_values: kind == BOOL, ..named });
        }
        Ok(Value::Columns(Rc::new(fields.map(|field| Feature::new(field, None)).collect()), kind))
    }

    /// Runs one node on symbols, and returns its outputs.
    fn run(&mut self, node: &Node, arguments: &[Value]) -> Result<Vec<Value>> {
        use Value::{Columns, Part, Prediction, Scores, Trees, Zero};
        if !["", "ai.onnx", ML].contains(&node.domain.as_str()) {
            return Err(refused(node));
        }
        let to = node.int("to").map(|to| to as i32);
        let output = match (node.op_type.as_str(), arguments) {
            ("Identity", [value]) => value.clone(),
            // Rows are flat already, and a single score for each is the same with or without its axis.
            ("Flatten", [value @ (Columns(..) | Scores(..))])
                if node.int("axis").is_none_or(|axis| axis == 1) =>
            {
                value.clone()
            }
            ("Squeeze", [value @ Scores(network, _), ..]) if network.outputs() == 1 => {
                value.clone()
            }
            ("Constant", []) => {
                let tensor = node.tensor("value").ok_or_else(|| refused(node))?;
                Value::Constant(Rc::new(Constant::new(tensor)?))
            }
            ("TreeEnsembleClassifier", _) if self.has_trees => {
                return Err(unsupported(
                    "a graph of several ensembles, as AdaBoost, bagging and voting make",
                ));
            }
            ("TreeEnsembleClassifier", [Columns(features, kind)]) if *kind != STRING => {
                let labels = node.labels()?;
                let (ensemble, link) = trees::read(node, features, labels.len(), &mut self.inputs)?;
                self.labels = Some(labels);
                self.has_trees = true;
                return Ok(vec![Prediction, Trees(Rc::new(ensemble), link)]);
            }
            ("LinearClassifier", [Columns(features, kind)]) if *kind != STRING => {
                self.labels = Some(node.labels()?);
                return Ok(vec![Prediction, scores::linear(node, features)?]);
            }
            ("ArgMax", [_]) => Prediction,
            ("ArrayFeatureExtractor", [Value::Constant(labels), Prediction]) => {
                self.labels = Some(labels.labels());
                Prediction
            }
            ("Cast" | "Reshape", [value @ (Prediction | Part(_)), ..]) => value.clone(),
            ("ZipMap", [value]) => {
                self.labels = Some(node.labels()?);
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
            _ => match columns::run(node, arguments, &mut self.inputs)? {
                Some(value) => value,
                None => scores::run(node, arguments).ok_or_else(|| refused(node))?,
            },
        };
        Ok(vec![output])
    }
}
