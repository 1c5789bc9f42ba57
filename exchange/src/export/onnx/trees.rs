//! The stages of trees, as ONNX nodes.
//!
//! A later layer of a deep forest splits on an earlier one's outputs, so those must come out to the
//! bit. The ensemble therefore sums the leaves as whole numbers, and other nodes scale them.

use super::ensemble_table::EnsembleTable;
use super::{Export, Obstacle, Result};
use crate::proto::{DOUBLE, FLOAT, INT64};
use scorelet_formats::trees::Column;
use scorelet_graph::{BinColumn, Cuts, Range, Tree, TreeSums, TreeVectors};

/// Floats add whole numbers exactly up to this.
const EXACT_SUM: usize = 1 << f32::MANTISSA_DIGITS;

/// One of a row's bytes. ONNX compares floats, so a number is left as it is and is not binned.
pub(super) struct Bin<'a> {
    /// The tensor that has the number, or the category's byte.
    tensor: String,
    /// Its column in that tensor.
    pub feature: usize,
    pub column: &'a BinColumn,
}

/// What a leaf adds to one output.
#[derive(Clone, Copy)]
struct Addend {
    output: usize,
    value: u32,
}

/// How leaves are cut into digits that are small enough to sum exactly. Each digit of each output
/// is a target of the ONNX ensemble.
#[derive(Clone, Copy)]
struct Digits {
    bits: usize,
    count: usize,
    outputs: usize,
}

impl Digits {
    fn new(tree_count: usize, largest_leaf: u32, outputs: usize) -> Self {
        let bits = (EXACT_SUM / tree_count).ilog2() as usize;
        Self { bits, count: largest_leaf.max(1).ilog2() as usize / bits + 1, outputs }
    }

    fn targets(self) -> usize {
        self.count * self.outputs
    }

    /// The targets that a leaf adds to, each with its digit.
    fn of_leaf(self, addends: &[Addend]) -> Vec<(usize, u32)> {
        let mut weights = Vec::new();
        for place in 0..self.count {
            for Addend { output, value } in addends {
                let digit = value >> (place * self.bits) & ((1 << self.bits) - 1);
                weights.push((place * self.outputs + output, digit));
            }
        }
        weights.retain(|&(_, digit)| digit > 0);
        weights
    }

    /// The matrix that takes the targets' sums to the outputs' sums.
    fn place_values(self) -> Vec<f64> {
        let mut matrix = vec![0.0; self.targets() * self.outputs];
        for (target, row) in matrix.chunks_mut(self.outputs).enumerate() {
            row[target % self.outputs] = (1u64 << (target / self.outputs * self.bits)) as f64;
        }
        matrix
    }
}

impl<'a> Export<'a> {
    pub(super) fn bins(&mut self, columns: &'a [BinColumn]) -> Result<()> {
        let sources = || columns.iter().map(|column| column.source);
        let Some((first, last)) = sources().min().zip(sources().max()) else { return Ok(()) };
        let floats = self.tensor_of(Range { start: first, len: last + 1 - first })?;
        let tensor = self.onnx.columns(&floats, sources().map(|source| source - first));
        let tensor = self.zeros_to_missing(tensor, columns);
        let tensor = self.categories_to_bytes(tensor, columns);
        for (feature, column) in columns.iter().enumerate() {
            self.bins.push(Bin { tensor: tensor.clone(), feature, column });
        }
        Ok(())
    }

    /// Puts NaN for 0 in the columns where that counts as a missing value.
    fn zeros_to_missing(&mut self, tensor: String, columns: &[BinColumn]) -> String {
        let largest_missing = |column: &BinColumn| match column.cuts {
            Cuts::Thresholds { zero_is_missing: true, .. } => Column::ZERO,
            _ => -1.0,
        };
        let limits: Vec<f32> = columns.iter().map(largest_missing).collect();
        if !limits.contains(&Column::ZERO) {
            return tensor;
        }
        let onnx = &mut self.onnx;
        let missing = onnx.row(&[f32::NAN]);
        let magnitudes = onnx.node("Abs", &[&tensor]);
        let is_present = onnx.with_row("Greater", &magnitudes, &limits);
        onnx.node("Where", &[&is_present, &tensor, &missing])
    }

    /// Replaces each category by its byte, and leaves numbers and missing values as they are.
    fn categories_to_bytes(&mut self, tensor: String, columns: &[BinColumn]) -> String {
        // A value is looked up if it is above its column's floor, which no number is.
        let mut floors = Vec::new();
        let mut last_indices = Vec::new();
        let mut table_starts = Vec::new();
        let mut tables: Vec<f32> = Vec::new();
        for column in columns {
            if let Cuts::Table(table) = &column.cuts {
                floors.push(-1.0);
                last_indices.push((table.len() - 1) as f32);
                table_starts.push(tables.len() as i64);
                tables.extend(table.iter().map(|&byte| f32::from(byte)));
            } else {
                floors.push(f32::INFINITY);
                last_indices.push(0.0);
                table_starts.push(0);
            }
        }
        if tables.is_empty() {
            return tensor;
        }
        let onnx = &mut self.onnx;
        let zero = onnx.row(&[0.0f32]);
        let is_category = onnx.with_row("Greater", &tensor, &floors);
        let indices = onnx.node("Where", &[&is_category, &tensor, &zero]);
        let indices = onnx.with_row("Min", &indices, &last_indices);
        let indices = onnx.cast(&indices, INT64);
        let indices = onnx.with_row("Add", &indices, &table_starts);
        let tables = onnx.row(&tables);
        let bytes = onnx.node("Gather", &[&tables, &indices]);
        onnx.node("Where", &[&is_category, &bytes, &tensor])
    }

    /// Adds an ensemble for each output, and appends its float to the row.
    pub(super) fn tree_sums(&mut self, stage: &TreeSums) -> Result<()> {
        for sum in &stage.sums {
            let largest_leaf = sum.trees.iter().flat_map(Tree::leaves).max();
            let tensor = match largest_leaf {
                None => self.constant_rows(&[sum.bias])?,
                Some(largest_leaf) => {
                    let digits = Digits::new(sum.trees.len(), largest_leaf, 1);
                    let weights = |value| digits.of_leaf(&[Addend { output: 0, value }]);
                    let sums = self.leaf_sums(stage.input, &sum.trees, digits, weights)?;
                    self.scaled(&sums, stage.scale, &[sum.bias])
                }
            };
            self.append(tensor, 1);
        }
        Ok(())
    }

    pub(super) fn tree_vectors(&mut self, stage: &TreeVectors) -> Result<String> {
        let TreeVectors { input, trees, values, scale, bias } = stage;
        if trees.is_empty() {
            return self.constant_rows(bias);
        }
        let digits = Digits::new(trees.len(), u16::MAX.into(), bias.len());
        let weights_of_row = |row: &[u16]| {
            let addend = |(output, &value): (usize, &u16)| Addend { output, value: value.into() };
            digits.of_leaf(&row.iter().enumerate().map(addend).collect::<Vec<_>>())
        };
        let rows: Vec<_> = values.chunks(bias.len()).map(weights_of_row).collect();
        self.reserve(
            trees.iter().flat_map(Tree::leaves).map(|row| rows[row as usize].len()).sum(),
        )?;
        let sums = self.leaf_sums(*input, trees, digits, |row| rows[row as usize].clone())?;
        Ok(self.scaled(&sums, *scale, bias))
    }

    /// Each output's sum of whole numbers. `weights` gives the targets and digits of a leaf's number.
    fn leaf_sums(
        &mut self,
        input: Range,
        trees: &[Tree],
        digits: Digits,
        weights: impl Fn(u32) -> Vec<(usize, u32)>,
    ) -> Result<String> {
        let bins = input.of(&self.bins).unwrap_or_default();
        // A stage's bins lie side by side, so all share a tensor if the first and the last do.
        let features = match bins.first().zip(bins.last()) {
            Some((first, last)) if first.tensor == last.tensor => &first.tensor,
            Some(_) => return Err(Obstacle::ScatteredBins),
            // Trees without a split read nothing, so any tensor gives them their number of rows.
            None => &self.floats[0].tensor,
        };
        let mut table = EnsembleTable::default();
        for (tree_id, tree) in trees.iter().enumerate() {
            table.add_tree(tree_id, tree, bins, &weights);
        }
        let attributes = table.into_attributes(digits.targets());
        let sums = self.onnx.node_with("TreeEnsembleRegressor", &[features], attributes);
        if digits.count == 1 {
            return Ok(sums);
        }
        self.reserve(digits.targets().saturating_mul(digits.outputs))?;
        let onnx = &mut self.onnx;
        let as_doubles = onnx.cast(&sums, DOUBLE);
        let place_values =
            onnx.constant(&[digits.targets(), digits.outputs], &digits.place_values());
        let whole = onnx.node("MatMul", &[&as_doubles, &place_values]);
        Ok(onnx.cast(&whole, FLOAT))
    }

    fn scaled(&mut self, sums: &str, scale: f32, bias: &[f32]) -> String {
        let products = self.onnx.with_row("Mul", sums, &[scale]);
        self.onnx.with_row("Add", &products, bias)
    }
}
