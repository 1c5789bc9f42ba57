//! The operators of linear models and networks, and the ways that their scores become probabilities.

use super::attributes::Constant;
use super::{Value, refused};
use crate::error::{Error, Result, damaged, unsupported};
use crate::import::classifier::Link;
use crate::import::feature::Feature;
use crate::import::network::{Network, SourceLayer, add_scaled};
use crate::proto::{Node, STRING};
use scorelet_graph::Activation;
use std::rc::Rc;

/// What has been made of the sums `x` of a network's last layer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Sums,
    Relu,
    Tanh,
    Sigmoid,
    /// `exp(x)`.
    Exponential,
    /// `1 + exp(x)`.
    OnePlusExponential,
    /// `1 − sigmoid(x)`.
    Complement,
    /// The sum of the sigmoids.
    Total,
    Probabilities(Link),
}

pub(super) fn not_probabilities() -> Error {
    unsupported("a model whose output is not class probabilities")
        .help("convert a classifier that has predict_proba, without the option raw_scores, or end a network in a softmax or a sigmoid")
}

fn first_layer(features: &[Feature], weights: Vec<f64>, bias: Vec<f64>) -> Network {
    Network { features: features.to_vec(), layers: vec![SourceLayer::linear(weights, bias)] }
}

/// The scores of a `LinearClassifier`, which has a row of coefficients for each class.
pub(super) fn linear(node: &Node, features: &[Feature]) -> Result<Value> {
    let rows = node.numbers("coefficients")?;
    let bias = node.numbers("intercepts")?;
    if bias.is_empty() || rows.len() != bias.len() * features.len() {
        return Err(damaged("a linear classifier's coefficients do not match its inputs"));
    }
    let column = |input: usize| rows.iter().skip(input).step_by(features.len()).copied();
    let form = match (node.text("post_transform").unwrap_or("NONE"), bias.len()) {
        ("NONE", _) => Form::Sums,
        ("LOGISTIC", 1) | ("SOFTMAX", 2..) => Form::Probabilities(Link::Softmax),
        ("LOGISTIC", _) => Form::Sigmoid,
        _ => return Err(refused(node)),
    };
    let weights = (0..features.len()).flat_map(column).collect();
    Ok(Value::Scores(Rc::new(first_layer(features, weights, bias)), form))
}

/// Multiplies the last layer's sums by `factor`.
fn scaled(network: &Network, factor: f64) -> Network {
    let mut network = network.clone();
    let SourceLayer { weights, bias, .. } = network.last_layer();
    for weight in weights.iter_mut().chain(bias) {
        *weight *= factor;
    }
    network
}

/// Puts another layer on a network whose outputs have this form.
fn with_next_layer(
    network: &Network,
    form: Form,
    mut weights: Vec<f64>,
    width: usize,
) -> Option<Network> {
    let mut network = scaled(network, if form == Form::Tanh { 2.0 } else { 1.0 });
    let mut bias = vec![0.0; width];
    network.last_layer().activation = match form {
        Form::Sums => Activation::Identity,
        Form::Relu => Activation::Relu,
        Form::Sigmoid => Activation::Sigmoid,
        // The runtime has no tanh, but tanh(x) = 2 sigmoid(2x) − 1.
        Form::Tanh => {
            for (index, weight) in weights.iter_mut().enumerate() {
                bias[index % width] -= *weight;
                *weight *= 2.0;
            }
            Activation::Sigmoid
        }
        _ => return None,
    };
    network.layers.push(SourceLayer::linear(weights, bias));
    Some(network)
}

/// The network that multiplies `input` by a matrix of `rows` rows and `width` columns.
fn multiplied(input: &Value, weights: Vec<f64>, rows: usize, width: usize) -> Option<Network> {
    match input {
        _ if weights.is_empty() => None,
        Value::Columns(features, kind) if features.len() == rows && *kind != STRING => {
            Some(first_layer(features, weights, vec![0.0; width]))
        }
        Value::Scores(network, form) if network.outputs() == rows => {
            with_next_layer(network, *form, weights, width)
        }
        _ => None,
    }
}

/// `alpha × input × matrix + beta × bias`, where the matrix may be stored transposed, as PyTorch's are.
fn gemm(node: &Node, input: &Value, matrix: &Constant, bias: &[Value]) -> Option<Network> {
    let [first, second] = matrix.dims[..] else { return None };
    let is_transposed = node.int("transB").is_some_and(|flag| flag != 0);
    let (rows, width) = if is_transposed { (second, first) } else { (first, second) };
    let factor = |name| f64::from(node.float(name).unwrap_or(1.0));
    let alpha = factor("alpha");
    let place = |at: usize| if is_transposed { at % width * rows + at / width } else { at };
    let weights = (0..matrix.numbers.len()).map(|at| alpha * matrix.numbers[place(at)]).collect();
    let mut network = multiplied(input, weights, rows, width)?;
    match bias {
        [] => {}
        [Value::Constant(bias)] => {
            add_scaled(&mut network.last_layer().bias, factor("beta"), &bias.per_column(width)?);
        }
        _ => return None,
    }
    node.int("transA").is_none_or(|flag| flag == 0).then_some(network)
}

/// Batch normalisation of a layer's sums, folded into that layer.
fn normalized(node: &Node, network: &Network, form: Form, parameters: &[Value]) -> Option<Network> {
    let width = network.outputs();
    let per_column = |parameter: &Value| match parameter {
        Value::Constant(constant) => constant.per_column(width),
        _ => None,
    };
    let parameters: Vec<Vec<f64>> = parameters.iter().map(per_column).collect::<Option<_>>()?;
    let [scale, shift, mean, variance] = &parameters[..] else { return None };
    if form != Form::Sums || node.int("training_mode").is_some_and(|flag| flag != 0) {
        return None;
    }
    let epsilon = f64::from(node.float("epsilon").unwrap_or(1e-5));
    let factor = |output: usize| scale[output] / (variance[output] + epsilon).sqrt();
    let mut network = network.clone();
    let SourceLayer { weights, bias, .. } = network.last_layer();
    for (at, weight) in weights.iter_mut().enumerate() {
        *weight *= factor(at % width);
    }
    for (output, bias) in bias.iter_mut().enumerate() {
        *bias = (*bias - mean[output]) * factor(output) + shift[output];
    }
    Some(network)
}

/// The node's output, if it is a step of a network.
pub(super) fn run(node: &Node, values: &[Value]) -> Option<Value> {
    match changed_network(node, values) {
        Some((network, form)) => Some(Value::Scores(Rc::new(network), form)),
        None => changed_form(node, values),
    }
}

/// The network after a node that adds a layer, or that changes the last one's weights.
fn changed_network(node: &Node, values: &[Value]) -> Option<(Network, Form)> {
    use Form::{OnePlusExponential, Sigmoid, Sums};
    use Value::{Constant, Scores};
    match (node.op_type.as_str(), values) {
        ("MatMul", [input, Constant(matrix)]) => {
            let [rows, width] = matrix.dims[..] else { return None };
            Some((multiplied(input, matrix.numbers.clone(), rows, width)?, Sums))
        }
        ("Gemm", [input, Constant(matrix), bias @ ..]) => {
            Some((gemm(node, input, matrix, bias)?, Sums))
        }
        ("BatchNormalization", [Scores(network, form), parameters @ ..]) => {
            Some((normalized(node, network, *form, parameters)?, Sums))
        }
        ("Add", [Scores(network, Sums), Constant(terms)]) => {
            let terms = terms.per_column(network.outputs())?;
            let mut network = Network::clone(network);
            add_scaled(&mut network.last_layer().bias, 1.0, &terms);
            Some((network, Sums))
        }
        ("Mul", [Scores(network, Sums), Constant(factor)]) if factor.numbers.len() == 1 => {
            Some((scaled(network, factor.numbers[0]), Sums))
        }
        // This is the sigmoid of −x, written as 1 / (1 + exp(x)).
        ("Reciprocal", [Scores(network, OnePlusExponential)]) => {
            Some((scaled(network, -1.0), Sigmoid))
        }
        _ => None,
    }
}

/// The output of a node that leaves the network as it is, and applies a function to its scores.
fn changed_form(node: &Node, values: &[Value]) -> Option<Value> {
    use Form::*;
    use Value::{Constant, Scores};
    let along_classes = matches!(node.int("axis"), None | Some(1 | -1));
    let (network, form) = match (node.op_type.as_str(), values) {
        ("Relu", [Scores(network, Sums)]) => (network, Relu),
        ("Tanh", [Scores(network, Sums)]) => (network, Tanh),
        ("Exp", [Scores(network, Sums)]) => (network, Exponential),
        ("Sigmoid", [Scores(network, Sums)]) | ("Abs", [Scores(network, Sigmoid)]) => {
            (network, Sigmoid)
        }
        ("Softmax", [Scores(network, Sums)]) if along_classes && network.outputs() > 1 => {
            (network, Probabilities(Link::Softmax))
        }
        ("Add", [Scores(network, Exponential), Constant(one)]) if one.numbers == [1.0] => {
            (network, OnePlusExponential)
        }
        ("Sub", [Constant(one), Scores(network, Sigmoid)]) if one.numbers == [1.0] => {
            (network, Complement)
        }
        ("Concat", [Scores(same, Complement), Scores(network, Sigmoid)])
            if along_classes && Rc::ptr_eq(same, network) && network.outputs() == 1 =>
        {
            (network, Probabilities(Link::Softmax))
        }
        ("ReduceSum", [Scores(network, Sigmoid), rest @ ..]) => match (rest, node.ints("axes")) {
            ([Constant(axes)], _) if axes.numbers == [1.0] || axes.numbers == [-1.0] => {
                (network, Total)
            }
            ([], [1 | -1]) => (network, Total),
            _ => return None,
        },
        ("Div", [Scores(network, Sigmoid), Scores(same, Total)]) if Rc::ptr_eq(same, network) => {
            (network, Probabilities(Link::OneVersusRest))
        }
        ("Normalizer", [Scores(network, form)]) if node.text("norm") == Some("L1") => match form {
            Sigmoid => (network, Probabilities(Link::OneVersusRest)),
            Probabilities(_) => (network, *form),
            _ => return None,
        },
        _ => return None,
    };
    Some(Scores(network.clone(), form))
}

/// The network and the link of a model whose output has this form. Two classes share one logit where they can.
pub(super) fn finish(mut network: Network, form: Form) -> Result<(Network, Link)> {
    let outputs = network.outputs();
    let last = network.last_layer();
    let are_opposite = |pair: &[f64]| pair[0] == -pair[1];
    // skl2onnx writes a two-class linear model as its logit and the negative of that.
    let is_mirrored =
        outputs == 2 && last.weights.chunks(2).all(are_opposite) && are_opposite(&last.bias);
    let link = match form {
        Form::Sigmoid | Form::Probabilities(Link::OneVersusRest) if is_mirrored => {
            network.merge_outputs(0.0);
            Link::Softmax
        }
        Form::Probabilities(Link::Softmax) if outputs == 2 => {
            network.merge_outputs(1.0);
            Link::Softmax
        }
        Form::Sigmoid if outputs == 1 => Link::Softmax,
        Form::Probabilities(link) if link == Link::Softmax || outputs > 1 => link,
        _ => return Err(not_probabilities()),
    };
    Ok((network, link))
}
