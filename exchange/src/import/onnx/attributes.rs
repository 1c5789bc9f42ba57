//! The numbers and strings that a graph stores: constants, and nodes' attributes.

use crate::error::{Result, damaged, quoted, unknown, unsupported};
use crate::import::classifier::check_class_count;
use crate::proto::{Attribute, DOUBLE, FLOAT, INT32, INT64, Node, STRING, Tensor};

/// The attributes of each operator that are read, or that cannot change a score. A name that ends in
/// `_` stands for all that start with it. Any other operator has none, or is refused itself.
const KNOWN_ATTRIBUTES: [(&str, &str); 20] = [
    ("ArgMax", "axis keepdims select_last_index"),
    ("BatchNormalization", "epsilon momentum training_mode"),
    ("Cast", "to saturate"),
    ("Concat", "axis"),
    ("Constant", "value"),
    ("Flatten", "axis"),
    ("Gather", "axis"),
    ("Gemm", "alpha beta transA transB"),
    ("Imputer", "imputed_value_floats replaced_value_float"),
    ("LinearClassifier", "classlabels_ coefficients intercepts multi_class post_transform"),
    ("Normalizer", "norm"),
    ("OneHotEncoder", "cats_int64s cats_strings zeros"),
    ("ReduceSum", "axes keepdims noop_with_empty_axes"),
    ("Reshape", "allowzero"),
    ("Scaler", "offset scale"),
    ("Slice", "axes starts ends"),
    ("Softmax", "axis"),
    ("Squeeze", "axes"),
    (
        "TreeEnsembleClassifier",
        "base_values class_ids class_nodeids class_treeids class_weights classlabels_ \
         nodes_falsenodeids nodes_featureids nodes_hitrates nodes_missing_value_tracks_true \
         nodes_modes nodes_nodeids nodes_treeids nodes_truenodeids nodes_values post_transform",
    ),
    ("ZipMap", "classlabels_"),
];

/// A tensor of numbers or of strings.
pub(super) struct Constant {
    pub dims: Vec<usize>,
    pub numbers: Vec<f64>,
    pub strings: Vec<String>,
}

/// Elements are either listed or packed as little-endian bytes.
fn elements<T: bytemuck::Pod>(listed: &[T], raw: &[u8], widen: fn(T) -> f64) -> Vec<f64> {
    let packed = raw.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned);
    listed.iter().copied().chain(packed).map(widen).collect()
}

impl Constant {
    pub fn new(tensor: &Tensor) -> Result<Self> {
        let name = quoted(&tensor.name);
        let raw = &tensor.raw_data;
        let numbers = match tensor.data_type {
            _ if tensor.data_location != 0 => {
                return Err(unsupported(format!("the tensor {name}, which lies in another file")));
            }
            FLOAT => elements(&tensor.float_data, raw, f64::from),
            DOUBLE => elements(&tensor.double_data, raw, f64::from),
            INT32 => elements(&tensor.int32_data, raw, f64::from),
            INT64 => elements(&tensor.int64_data, raw, |whole| whole as f64),
            STRING => Vec::new(),
            kind => return Err(unsupported(format!("the tensor {name}, of element type {kind}"))),
        };
        let dims: Vec<usize> = tensor.dims.iter().map(|&dim| dim as usize).collect();
        let strings =
            if tensor.data_type == STRING { tensor.string_data.clone() } else { Vec::new() };
        let count = dims.iter().try_fold(1usize, |count, &dim| count.checked_mul(dim));
        if count != Some(numbers.len() + strings.len()) {
            return Err(damaged(format!("the tensor {name} does not fill its shape")));
        }
        Ok(Self { dims, numbers, strings })
    }

    /// Its elements as class labels.
    pub fn labels(&self) -> Vec<String> {
        self.numbers.iter().map(f64::to_string).chain(self.strings.iter().cloned()).collect()
    }

    /// A number for each of `width` columns, if it broadcasts over rows.
    pub fn per_column(&self, width: usize) -> Option<Vec<f64>> {
        let is_row = self.dims.iter().rev().skip(1).all(|&dim| dim == 1);
        per_column(&self.numbers, width).filter(|_| is_row)
    }
}

/// `numbers` if there is one for each column, or the only one repeated.
pub(super) fn per_column(numbers: &[f64], width: usize) -> Option<Vec<f64>> {
    match numbers {
        [only] => Some(vec![*only; width]),
        all => (all.len() == width).then(|| all.to_vec()),
    }
}

impl Node {
    /// Refuses an attribute that the node's operator is not known to have.
    pub(super) fn check_attributes(&self) -> Result<()> {
        let known = KNOWN_ATTRIBUTES.iter().find(|(operator, _)| *operator == self.op_type);
        let is_known = |name: &str| {
            let name = name.strip_suffix("_as_tensor").unwrap_or(name);
            let mut names = known.iter().flat_map(|(_, names)| names.split(' '));
            names.any(|own| own == name || (own.ends_with('_') && name.starts_with(own)))
        };
        match self.attribute.iter().find(|attribute| !is_known(&attribute.name)) {
            Some(attribute) => {
                Err(unknown(&format!("{} attribute", quoted(&self.op_type)), &attribute.name))
            }
            None => Ok(()),
        }
    }

    fn find(&self, name: &str) -> Option<&Attribute> {
        self.attribute.iter().find(|attribute| attribute.name == name)
    }

    pub(super) fn int(&self, name: &str) -> Option<i64> {
        self.find(name).map(|found| found.i.unwrap_or(0))
    }

    pub(super) fn float(&self, name: &str) -> Option<f32> {
        self.find(name).map(|found| found.f.unwrap_or(0.0))
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.find(name)?.s.as_deref()
    }

    pub(super) fn tensor(&self, name: &str) -> Option<&Tensor> {
        self.find(name)?.t.as_deref()
    }

    pub(super) fn ints(&self, name: &str) -> &[i64] {
        self.find(name).map_or(&[], |found| &found.ints)
    }

    pub(super) fn strings(&self, name: &str) -> &[String] {
        self.find(name).map_or(&[], |found| &found.strings)
    }

    /// A list of floats, or the doubles that stand in for it.
    pub(super) fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        if let Some(doubles) = self.tensor(&format!("{name}_as_tensor")) {
            return Ok(Constant::new(doubles)?.numbers);
        }
        let floats = self.find(name).map_or(&[][..], |found| &found.floats);
        Ok(floats.iter().map(|&float| float.into()).collect())
    }

    /// A classifier's labels.
    pub(super) fn labels(&self) -> Result<Vec<String>> {
        let numbers = self.ints("classlabels_int64s").iter().chain(self.ints("classlabels_ints"));
        let strings = self.strings("classlabels_strings");
        check_class_count(numbers.clone().count() + strings.len())?;
        Ok(numbers.map(i64::to_string).chain(strings.iter().cloned()).collect())
    }
}
