//! Builds an ONNX graph, naming each tensor as it goes.

use crate::proto::{
    Attribute, DOUBLE, Dimension, FLOAT, Graph, INT64, ML, Node, Shape, Tensor, TensorType, Type,
    ValueInfo,
};

/// What the tensors' names start with.
const PREFIX: &str = "scorelet/";

/// Whether a name could clash with one that the builder makes up.
pub(super) fn is_internal(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// An attribute's value.
pub(super) enum AttributeValue {
    Float(f32),
    Int(i64),
    Floats(Vec<f32>),
    Ints(Vec<i64>),
    Strings(Vec<String>),
}

/// The type of a constant's elements.
pub(super) trait Element: bytemuck::Pod {
    const KIND: i32;
}

impl Element for f32 {
    const KIND: i32 = FLOAT;
}

impl Element for f64 {
    const KIND: i32 = DOUBLE;
}

impl Element for i64 {
    const KIND: i32 = INT64;
}

/// An ONNX graph being built. Each method adds to it, and returns the name of the new tensor.
#[derive(Default)]
pub(super) struct Builder(Graph);

/// A tensor of any number of rows.
fn rows_of(name: &str, elem_type: i32, width: usize) -> ValueInfo {
    let dim = vec![
        Dimension { dim_value: None, dim_param: Some("N".into()) },
        Dimension { dim_value: Some(width as i64), dim_param: None },
    ];
    let tensor_type = Some(TensorType { elem_type, shape: Some(Shape { dim }) });
    ValueInfo { name: name.into(), kind: Some(Type { tensor_type }) }
}

impl Builder {
    fn new_name(&self) -> String {
        format!("{PREFIX}{}", self.0.node.len() + self.0.initializer.len())
    }

    /// An input of one column, with this element type.
    pub fn input(&mut self, name: &str, kind: i32) -> String {
        self.0.input.push(rows_of(name, kind, 1));
        name.into()
    }

    pub fn constant<T: Element>(&mut self, dims: &[usize], elements: &[T]) -> String {
        let name = self.new_name();
        self.0.initializer.push(Tensor {
            dims: dims.iter().map(|&dim| dim as i64).collect(),
            data_type: T::KIND,
            name: name.clone(),
            raw_data: bytemuck::cast_slice(elements).to_vec(),
            ..Tensor::default()
        });
        name
    }

    /// A constant with an element for each column, or one for all.
    pub fn row<T: Element>(&mut self, elements: &[T]) -> String {
        self.constant(&[elements.len()], elements)
    }

    /// Adds a node with attributes, and returns its output.
    pub fn node_with<'a>(
        &mut self,
        operator: &str,
        inputs: &[&str],
        attributes: impl IntoIterator<Item = (&'a str, AttributeValue)>,
    ) -> String {
        let attribute = |(name, value): (&str, AttributeValue)| {
            let blank = Attribute { name: name.into(), ..Attribute::default() };
            match value {
                AttributeValue::Float(f) => Attribute { f: Some(f), kind: 1, ..blank },
                AttributeValue::Int(i) => Attribute { i: Some(i), kind: 2, ..blank },
                AttributeValue::Floats(floats) => Attribute { floats, kind: 6, ..blank },
                AttributeValue::Ints(ints) => Attribute { ints, kind: 7, ..blank },
                AttributeValue::Strings(strings) => Attribute { strings, kind: 8, ..blank },
            }
        };
        let is_ml = matches!(operator, "LabelEncoder" | "TreeEnsembleRegressor");
        let name = self.new_name();
        self.0.node.push(Node {
            input: inputs.iter().map(|&input| input.into()).collect(),
            output: vec![name.clone()],
            op_type: operator.into(),
            attribute: attributes.into_iter().map(attribute).collect(),
            domain: if is_ml { ML.into() } else { String::new() },
        });
        name
    }

    pub fn node(&mut self, operator: &str, inputs: &[&str]) -> String {
        self.node_with(operator, inputs, [])
    }

    /// Applies an operator to a tensor and a row of constants.
    pub fn with_row<T: Element>(&mut self, operator: &str, tensor: &str, row: &[T]) -> String {
        let row = self.row(row);
        self.node(operator, &[tensor, &row])
    }

    pub fn cast(&mut self, tensor: &str, kind: i32) -> String {
        self.node_with("Cast", &[tensor], [("to", AttributeValue::Int(kind.into()))])
    }

    /// The tensors side by side.
    pub fn concat(&mut self, tensors: &[String]) -> String {
        let tensors: Vec<&str> = tensors.iter().map(String::as_str).collect();
        match tensors[..] {
            [only] => only.into(),
            _ => self.node_with("Concat", &tensors, [("axis", AttributeValue::Int(1))]),
        }
    }

    /// Some columns of a tensor, which may repeat.
    pub fn columns(&mut self, tensor: &str, columns: impl IntoIterator<Item = u32>) -> String {
        let columns = self.row(&columns.into_iter().map(i64::from).collect::<Vec<_>>());
        self.node_with("Gather", &[tensor, &columns], [("axis", AttributeValue::Int(1))])
    }

    /// Ends the graph with `tensor`, which has `width` columns, as its output.
    pub fn finish(mut self, name: &str, tensor: &str, output: &str, width: usize) -> Graph {
        self.node("Identity", &[tensor]);
        self.0.node.last_mut().expect("it was just added").output = vec![output.into()];
        Graph { name: name.into(), output: vec![rows_of(output, FLOAT, width)], ..self.0 }
    }
}
