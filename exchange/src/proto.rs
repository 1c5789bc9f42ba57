//! The messages of `onnx.proto` that classifiers use, with its field numbers.

use prost::Message;

/// The element types of tensors.
pub(crate) const FLOAT: i32 = 1;
pub(crate) const INT32: i32 = 6;
pub(crate) const INT64: i32 = 7;
pub(crate) const STRING: i32 = 8;
pub(crate) const BOOL: i32 = 9;
pub(crate) const DOUBLE: i32 = 11;

/// The domain of the operators for trees, linear models and encoders.
pub(crate) const ML: &str = "ai.onnx.ml";

#[derive(Message)]
pub(crate) struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub(crate) struct OperatorSet {
    #[prost(string, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub(crate) struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Message)]
pub(crate) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfo>,
}

#[derive(Message)]
pub(crate) struct Node {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub(crate) struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, optional, tag = "2")]
    pub f: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    pub i: Option<i64>,
    #[prost(string, optional, tag = "4")]
    pub s: Option<String>,
    #[prost(message, optional, boxed, tag = "5")]
    pub t: Option<Box<Tensor>>,
    #[prost(float, repeated, tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    pub ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    pub strings: Vec<String>,
    /// Which of those it holds: 1 for `f`, 2 for `i`, and 6 to 8 for the lists.
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

#[derive(Message)]
pub(crate) struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(float, repeated, tag = "4")]
    pub float_data: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    pub int32_data: Vec<i32>,
    #[prost(string, repeated, tag = "6")]
    pub string_data: Vec<String>,
    #[prost(int64, repeated, tag = "7")]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", tag = "9")]
    pub raw_data: Vec<u8>,
    #[prost(double, repeated, tag = "10")]
    pub double_data: Vec<f64>,
    /// 1 if the elements are in another file.
    #[prost(int32, tag = "14")]
    pub data_location: i32,
}

#[derive(Message)]
pub(crate) struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub kind: Option<Type>,
}

#[derive(Message)]
pub(crate) struct Type {
    #[prost(message, optional, tag = "1")]
    pub tensor_type: Option<TensorType>,
}

#[derive(Message)]
pub(crate) struct TensorType {
    #[prost(int32, tag = "1")]
    pub elem_type: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Message)]
pub(crate) struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dim: Vec<Dimension>,
}

#[derive(Message)]
pub(crate) struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub dim_value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub dim_param: Option<String>,
}

/// Counts a model's messages and strings without keeping them. An empty one is two bytes in the
/// file and up to two hundred once decoded.
pub(crate) fn count_parts(model: &[u8]) -> Result<usize, prost::DecodeError> {
    /// For each kind of message, the fields that hold other messages.
    struct Layout(&'static [(u32, &'static Layout)]);
    const LEAF: Layout = Layout(&[]);
    const SHAPE: Layout = Layout(&[(1, &LEAF)]);
    const VALUE: Layout = Layout(&[(2, &Layout(&[(1, &Layout(&[(2, &SHAPE)]))]))]);
    const NODE: Layout = Layout(&[(1, &LEAF), (2, &LEAF), (5, &LEAF)]);
    const GRAPH: Layout = Layout(&[(1, &NODE), (5, &LEAF), (11, &VALUE), (12, &VALUE)]);
    const MODEL: Layout = Layout(&[(7, &GRAPH), (8, &LEAF), (14, &LEAF)]);

    fn count(mut message: &[u8], layout: &Layout) -> Result<usize, prost::DecodeError> {
        use prost::encoding::{WireType, decode_key, decode_varint, skip_field};
        let mut total = 1;
        while !(message.is_empty() || layout.0.is_empty()) {
            let (tag, wire) = decode_key(&mut message)?;
            let mut field = message;
            skip_field(wire, tag, &mut message, Default::default())?;
            let inner = layout.0.iter().find(|(own, _)| *own == tag);
            if let (Some((_, inner)), WireType::LengthDelimited) = (inner, wire) {
                decode_varint(&mut field)?;
                total += count(&field[..field.len() - message.len()], inner)?;
            }
        }
        Ok(total)
    }
    count(model, &MODEL)
}
