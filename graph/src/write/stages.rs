//! Writes each stage's arrays and record, and chooses the layout of trees.

use super::{Writer, grove};
use crate::{
    BinColumn, Cuts, Gate, Layer, PiecewiseLinear, Points, Range, Stage, Term, Tree, TreeSums,
    TreeVectors, Values,
};
use bytemuck::Pod;
use scorelet_formats::distances::{self, GROUP};
use scorelet_formats::trees::{Bins, Column};
use scorelet_formats::{Blend, Codes, Stage as Record, dense, soft_trees};

impl Writer {
    pub(super) fn stage(&mut self, stage: &Stage) {
        let record = match stage {
            Stage::Softmax { logits } => Record::Softmax(*logits),
            Stage::Logit { shares } => Record::Logit(*shares),
            Stage::Blend { terms, bias } => self.blend(terms, bias),
            Stage::Codes { input, codes } => {
                Record::Codes(Codes { input: *input, codes: self.array(codes) })
            }
            Stage::Curve { input, functions } => self.curve(*input, functions),
            Stage::Lookup { input, rows, layer } => Record::Lookup(dense::Lookup {
                input: *input,
                rows: self.array(rows),
                layer: self.layer(layer),
            }),
            Stage::Dense { input, layer } => {
                Record::Dense(dense::Dense { input: *input, layer: self.layer(layer) })
            }
            Stage::Bins(columns) => self.bins(columns),
            Stage::TreeSums(stage) => return self.tree_sums(stage),
            Stage::TreeVectors(stage) => self.tree_vectors(stage),
            Stage::Spread { input, bases, specials } => Record::Spread(dense::Spread {
                input: *input,
                bases: self.array(bases),
                specials: self.array(specials),
            }),
            Stage::Convolution { input, layer, step, windows } => {
                let first = dense::Dense { input: *input, layer: self.layer(layer) };
                Record::Convolution(dense::Convolution { first, step: *step, windows: *windows })
            }
            Stage::Gates { input, gates } => self.gates(*input, gates),
            Stage::SoftTrees { gates, leaves, depth, oblivious } => {
                Record::SoftTrees(soft_trees::SoftTrees {
                    gates: *gates,
                    leaves: self.array(leaves),
                    depth: *depth,
                    oblivious: u16::from(*oblivious),
                })
            }
            Stage::Radial { points, gamma } => {
                Record::Radial(distances::Radial { points: self.points(points), gamma: *gamma })
            }
            Stage::Neighbours { points, count, prior, votes } => {
                Record::Neighbours(distances::Neighbours {
                    points: self.points(points),
                    count: *count,
                    prior: self.array(prior),
                    votes: self.array(votes),
                })
            }
        };
        self.record(record);
    }

    fn blend(&mut self, terms: &[Term], bias: &[f32]) -> Record {
        Record::Blend(Blend { bias: self.array(bias), terms: self.array(terms) })
    }

    /// The table has a column for each function. A shorter one is padded with flat, empty segments.
    fn curve(&mut self, input: Range, functions: &[PiecewiseLinear]) -> Record {
        let mut table: Vec<f32> = functions.iter().map(|function| function.missing).collect();
        table.extend(functions.iter().map(|function| function.first_knot));
        let longest = functions.iter().map(|function| function.segments.len()).max().unwrap_or(0);
        for index in 0..longest {
            table.extend(functions.iter().map(|function| function.segment(index).slope));
            table.extend(functions.iter().map(|function| function.segment(index).end));
        }
        Record::Curve(dense::Curve { input, table: self.aligned_array(&table) })
    }

    pub(super) fn layer(&mut self, layer: &Layer) -> dense::Layer {
        let (weights, scales) = match &layer.weights {
            Values::Float(weights) => (self.aligned_array(bytemuck::cast_slice(weights)), &[][..]),
            Values::Quantized { bytes, scales } => {
                (self.array(bytemuck::cast_slice(bytes)), &scales[..])
            }
        };
        dense::Layer {
            weights,
            scale: self.array(scales),
            bias: self.array(&layer.bias),
            activation: layer.activation as u32,
        }
    }

    fn bins(&mut self, columns: &[BinColumn]) -> Record {
        let mut records = Vec::new();
        let mut thresholds = Vec::new();
        let mut tables = Vec::new();
        for column in columns {
            let (kind, len) = match &column.cuts {
                Cuts::Thresholds { ascending, zero_is_missing } => {
                    thresholds.extend_from_slice(ascending);
                    let kind = if *zero_is_missing { Column::NONZERO } else { Column::NUMBER };
                    (kind, ascending.len())
                }
                Cuts::Table(table) => {
                    tables.extend_from_slice(table);
                    (Column::CATEGORY, table.len())
                }
            };
            let source = column.source;
            records.push(Column { source, len: len as u16, kind, gap: column.missing });
        }
        Record::Bins(Bins {
            thresholds: self.overread_array(&thresholds),
            columns: self.array(&records),
            tables: self.array(&tables),
        })
    }

    /// Small trees make one grove, which scores fastest. Larger ones make a linked stage for each output.
    fn tree_sums(&mut self, stage: &TreeSums) {
        let largest_leaf = stage.trees().flat_map(Tree::leaves).fold(1, u32::max);
        let leaf_bytes = largest_leaf.ilog2() as usize / 8 + 1;
        if grove::can_hold(stage.input, stage.trees(), leaf_bytes) {
            let record = self.grove(stage, leaf_bytes);
            return self.record(record);
        }
        for sum in &stage.sums {
            let record = if sum.trees.is_empty() {
                self.blend(&[], &[sum.bias])
            } else {
                self.linked(stage.input, &sum.trees, &[], stage.scale, &[sum.bias])
            };
            self.record(record);
        }
    }

    fn tree_vectors(&mut self, stage: &TreeVectors) -> Record {
        let TreeVectors { input, trees, values, scale, bias } = stage;
        if input.len > 0 {
            return self.linked(*input, trees, values, *scale, bias);
        }
        // With no byte to read no tree has a split, so every row gets the same sums.
        let constant = |output: usize| {
            let rows = trees.iter().flat_map(Tree::leaves);
            let sum: f32 =
                rows.map(|row| f32::from(values[row as usize * bias.len() + output])).sum();
            sum * scale + bias[output]
        };
        self.blend(&[], &(0..bias.len()).map(constant).collect::<Vec<_>>())
    }

    fn gates(&mut self, input: Range, gates: &[Gate]) -> Record {
        let bias: Vec<f32> = gates.iter().map(|gate| gate.bias).collect();
        let counts: Vec<u16> = gates.iter().map(|gate| gate.terms.len() as u16).collect();
        let (sources, weights): (Vec<u16>, Vec<f32>) =
            gates.iter().flat_map(|gate| &gate.terms).copied().unzip();
        Record::Gates(soft_trees::Gates {
            input,
            bias: self.array(&bias),
            counts: self.array(&counts),
            sources: self.array(&sources),
            weights: self.array(&weights),
        })
    }

    fn points(&mut self, points: &Points) -> distances::Points {
        let width = points.input.len as usize;
        let (coordinates, scale) = match &points.coordinates {
            Values::Float(values) => {
                (self.aligned_array(bytemuck::cast_slice(&in_groups(values, width))), 0.0)
            }
            Values::Quantized { bytes, scales } => {
                (self.array(bytemuck::cast_slice(&in_groups(bytes, width))), scales[0])
            }
        };
        distances::Points { input: points.input, coordinates, scale }
    }
}

/// Puts each [`GROUP`] of points side by side, and fills the last group with zeros.
fn in_groups<T: Pod>(coordinates: &[T], width: usize) -> Vec<T> {
    let mut grouped = vec![T::zeroed(); coordinates.len().next_multiple_of(GROUP * width)];
    for (point, own) in coordinates.chunks_exact(width).enumerate() {
        let first = point / GROUP * GROUP * width + point % GROUP;
        for (place, value) in grouped[first..].iter_mut().step_by(GROUP).zip(own) {
            *place = *value;
        }
    }
    grouped
}
