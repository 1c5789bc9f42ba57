//! Reads each stage's record and arrays.

use super::{Reader, Result, checked};
use crate::{BinColumn, Cuts, Gate, Layer, PiecewiseLinear, Points, Segment, Stage, Values};
use scorelet_formats::distances::{self, GROUP};
use scorelet_formats::trees::{Bins, Column};
use scorelet_formats::{Stage as Record, dense, soft_trees};

impl Reader<'_> {
    pub(super) fn stage(&mut self, record: &Record) -> Result<Stage> {
        Ok(match *record {
            Record::Softmax(logits) => Stage::Softmax { logits },
            Record::Logit(shares) => Stage::Logit { shares },
            Record::Blend(blend) => {
                Stage::Blend { terms: self.array(blend.terms)?, bias: self.array(blend.bias)? }
            }
            Record::Codes(codes) => {
                Stage::Codes { input: codes.input, codes: self.array(codes.codes)? }
            }
            Record::Curve(curve) => self.curve(&curve)?,
            Record::Lookup(dense::Lookup { input, rows, layer }) => {
                Stage::Lookup { input, rows: self.array(rows)?, layer: self.layer(&layer)? }
            }
            Record::Dense(dense::Dense { input, layer }) => {
                Stage::Dense { input, layer: self.layer(&layer)? }
            }
            Record::Bins(bins) => self.bins(&bins)?,
            Record::Grove(grove) => self.grove(&grove)?,
            Record::Trees(trees) => self.linked(&trees)?,
            Record::Spread(dense::Spread { input, bases, specials }) => {
                Stage::Spread { input, bases: self.array(bases)?, specials: self.array(specials)? }
            }
            Record::Convolution(dense::Convolution { first, step, windows }) => {
                let layer = self.layer(&first.layer)?;
                Stage::Convolution { input: first.input, layer, step, windows }
            }
            Record::Gates(gates) => self.gates(&gates)?,
            Record::SoftTrees(soft_trees::SoftTrees { gates, leaves, depth, oblivious }) => {
                let leaves = self.array(leaves)?;
                Stage::SoftTrees { gates, leaves, depth, oblivious: oblivious == 1 }
            }
            Record::Radial(distances::Radial { points, gamma }) => {
                Stage::Radial { points: self.points(&points, checked(points.count())?)?, gamma }
            }
            Record::Neighbours(distances::Neighbours { points, count, prior, votes }) => {
                Stage::Neighbours {
                    // The points that only fill the last group have no votes.
                    points: self.points(&points, votes.len() / prior.len())?,
                    count,
                    prior: self.array(prior)?,
                    votes: self.array(votes)?,
                }
            }
        })
    }

    /// The table has a column for each function. The flat segments that pad the shorter ones stay.
    fn curve(&mut self, record: &dense::Curve) -> Result<Stage> {
        let width = record.input.len as usize;
        let table = self.array(record.table)?;
        let (starts, segment_rows) = table.split_at(2 * width);
        let function = |column: usize| {
            let segment = |rows: &[f32]| Segment { slope: rows[column], end: rows[width + column] };
            PiecewiseLinear {
                missing: starts[column],
                first_knot: starts[width + column],
                segments: segment_rows.chunks_exact(2 * width).map(segment).collect(),
            }
        };
        Ok(Stage::Curve { input: record.input, functions: (0..width).map(function).collect() })
    }

    pub(super) fn layer(&mut self, record: &dense::Layer) -> Result<Layer> {
        let stored = self.bytes(record.weights)?;
        let scales = self.array(record.scale)?;
        let weights = if scales.is_empty() {
            Values::Float(bytemuck::pod_collect_to_vec(stored))
        } else {
            Values::Quantized { bytes: bytemuck::pod_collect_to_vec(stored), scales }
        };
        let activation = checked(record.activation())?;
        Ok(Layer { weights, bias: self.array(record.bias)?, activation })
    }

    fn bins(&mut self, record: &Bins) -> Result<Stage> {
        let mut thresholds = self.array(record.thresholds)?.into_iter();
        let mut tables = self.array(record.tables)?.into_iter();
        let mut columns = Vec::new();
        for Column { source, len, kind, gap } in self.array(record.columns)? {
            let cuts = if kind == Column::CATEGORY {
                Cuts::Table(tables.by_ref().take(len.into()).collect())
            } else {
                let ascending = thresholds.by_ref().take(len.into()).collect();
                Cuts::Thresholds { ascending, zero_is_missing: kind == Column::NONZERO }
            };
            columns.push(BinColumn { source, cuts, missing: gap });
        }
        Ok(Stage::Bins(columns))
    }

    fn gates(&mut self, record: &soft_trees::Gates) -> Result<Stage> {
        let mut terms = self.array(record.sources)?.into_iter().zip(self.array(record.weights)?);
        let mut gates = Vec::new();
        for (bias, count) in self.array(record.bias)?.into_iter().zip(self.array(record.counts)?) {
            gates.push(Gate { bias, terms: terms.by_ref().take(count.into()).collect() });
        }
        Ok(Stage::Gates { input: record.input, gates })
    }

    /// The first `count` points.
    fn points(&mut self, record: &distances::Points, count: usize) -> Result<Points> {
        let width = record.input.len as usize;
        let stored = self.bytes(record.coordinates)?;
        let coordinates = if record.scale == 0.0 {
            Values::Float(point_by_point(&bytemuck::pod_collect_to_vec(stored), count, width))
        } else {
            let bytes = point_by_point(bytemuck::cast_slice(stored), count, width);
            Values::Quantized { bytes, scales: vec![record.scale] }
        };
        Ok(Points { input: record.input, coordinates })
    }
}

/// Gathers each point's coordinates from a file's groups, in which [`GROUP`] points lie side by side.
fn point_by_point<T: Copy>(grouped: &[T], count: usize, width: usize) -> Vec<T> {
    let coordinates = |point: usize| {
        let first = point / GROUP * GROUP * width + point % GROUP;
        grouped[first..].iter().step_by(GROUP).take(width).copied()
    };
    (0..count).flat_map(coordinates).collect()
}
