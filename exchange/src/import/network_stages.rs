//! The stages that score another tool's linear model or network.
//!
//! Each number first has its scaler's centre taken off, as in the source, so that a large mean costs
//! no digits. The rest of the scaling is folded into the first layer, and one-hot columns become a lookup.

use super::classifier::Link;
use super::feature::Affine;
use super::input::CategoryIndices;
use super::network::{LARGEST_INPUT, Network, Scaling, SourceLayer, add_scaled};
use crate::error::{Result, unsupported};
use scorelet_graph::{Activation, Graph, Layer, PiecewiseLinear, Range, Segment, Stage};

/// A first layer that reads the centred fields in place of the features.
struct FoldedLayer {
    /// A row for each field. If there are categories, rows follow that pass on the lookup's sums.
    dense: SourceLayer,
    /// The weights of the categories.
    lookup: SourceLayer,
    /// How many of the lookup's rows each field owns.
    lookup_rows: Vec<u16>,
}

impl Network {
    /// Adds the stages up to the logits.
    pub fn add_stages(
        &self,
        fields: Range,
        link: Link,
        category_indices: &[Option<CategoryIndices>],
        typical: Option<&[f32]>,
        graph: &mut Graph,
    ) -> Result<Range> {
        let scalings = self.scalings(category_indices.len())?;
        let when_missing = |(field, scaling): (usize, &Scaling)| match &category_indices[field] {
            // The index after the last is that of any other category, whose weights are 0.
            Some(indices) => indices.len() as f32,
            None => centred_missing_value(scaling, typical.map(|values| values[field])),
        };
        let missing: Vec<f32> = scalings.iter().enumerate().map(when_missing).collect();
        let mut outputs = add_centring(fields, &scalings, &missing, graph);

        let first = self.fold_first_layer(&scalings, category_indices)?;
        if category_indices.iter().any(Option::is_some) {
            let layer = first.lookup.to_layer()?;
            // The lookup's sums lie straight after the centred fields.
            let lookup = Stage::Lookup { input: outputs, rows: first.lookup_rows, layer };
            outputs.len += graph.push(lookup).len;
        }
        for (index, source) in [&first.dense].into_iter().chain(&self.layers[1..]).enumerate() {
            let mut layer = source.to_layer()?;
            if link == Link::OneVersusRest && index + 1 == self.layers.len() {
                layer.activation = Activation::Sigmoid;
            }
            outputs = graph.dense(outputs, layer);
        }
        Ok(if link == Link::Softmax {
            outputs
        } else {
            graph.push(Stage::Logit { shares: outputs })
        })
    }

    fn fold_first_layer(
        &self,
        scalings: &[Scaling],
        category_indices: &[Option<CategoryIndices>],
    ) -> Result<FoldedLayer> {
        let source = &self.layers[0];
        let width = source.bias.len();
        let field_count = category_indices.len();

        // A lookup gives every field two rows or more. Those of a number stay 0.
        let mut lookup_rows = Vec::new();
        let mut first_rows = Vec::new();
        let mut row_count = 0;
        for indices in category_indices {
            let own_rows = indices.as_ref().map_or(0, CategoryIndices::len).max(1) + 1;
            lookup_rows.push(own_rows as u16);
            first_rows.push(row_count);
            row_count += own_rows;
        }
        let mut lookup = SourceLayer::zeros(row_count, width)?;

        let lookup_sums = if category_indices.iter().any(Option::is_some) { width } else { 0 };
        let mut dense = SourceLayer::zeros(field_count + lookup_sums, width)?;
        dense.bias.clone_from(&source.bias);
        dense.activation = source.activation;
        for output in 0..lookup_sums {
            dense.row_mut(field_count + output)[output] = 1.0;
        }

        for (feature, weights) in self.features.iter().zip(source.weights.chunks(width)) {
            let Affine { slope, offset } = feature.affine();
            let field = feature.field;
            let row = match (feature.category, &category_indices[field]) {
                (None, None) => dense.row_mut(field),
                (Some(code), Some(indices)) => {
                    lookup.row_mut(first_rows[field] + indices[&code] as usize)
                }
                _ => return Err(unsupported("a field that is both a number and a category")),
            };
            add_scaled(row, slope, weights);
            let at_centre = offset + slope * f64::from(scalings[field].centre);
            add_scaled(&mut dense.bias, at_centre, weights);
        }
        Ok(FoldedLayer { dense, lookup, lookup_rows })
    }
}

/// A missing number counts as its imputed value, or else as the typical one, or else as the centre.
fn centred_missing_value(scaling: &Scaling, typical: Option<f32>) -> f32 {
    let value = if scaling.imputed.is_nan() { typical } else { Some(scaling.imputed) };
    value.map_or(0.0, |value| value.clamp(-LARGEST_INPUT, LARGEST_INPUT) - scaling.centre)
}

/// Adds the first stages, which give each field less its centre, or `missing` for a missing value.
///
/// A curve is 0 up to its first knot, so the parts above and below the centre each need one.
fn add_centring(fields: Range, scalings: &[Scaling], missing: &[f32], graph: &mut Graph) -> Range {
    let centres: Vec<f32> = scalings.iter().map(|scaling| scaling.centre).collect();
    // One curve stage reads both the fields and their mirror images, so those must lie side by side.
    let are_fields_last = graph.stages.is_empty();
    let fields = if are_fields_last {
        fields
    } else {
        graph.blend([(fields, 1.0)], &vec![0.0; centres.len()])
    };
    let mirrored = graph.blend([(fields, -1.0)], &centres);

    let ramp = |first_knot: f32, missing: f32| PiecewiseLinear {
        missing,
        first_knot,
        segments: vec![Segment { slope: 1.0, end: LARGEST_INPUT }],
    };
    let of_fields = centres.iter().zip(missing).map(|(&centre, &missing)| ramp(centre, missing));
    let of_mirrored = centres.iter().map(|_| ramp(0.0, 0.0));
    let input = Range { start: fields.start, len: fields.len + mirrored.len };
    let parts =
        graph.push(Stage::Curve { input, functions: of_fields.chain(of_mirrored).collect() });

    let above = Range { start: parts.start, len: fields.len };
    let below = Range { start: parts.start + fields.len, len: fields.len };
    graph.blend([(above, 1.0), (below, -1.0)], &vec![0.0; centres.len()])
}

/// Adds a stage that gives the sigmoid of each of `scores`.
pub(super) fn add_sigmoids(scores: Range, graph: &mut Graph) -> Range {
    let width = scores.len as usize;
    let mut identity = vec![0.0; width * width];
    for index in 0..width {
        identity[index * width + index] = 1.0;
    }
    graph.dense(scores, Layer::new(identity, vec![0.0; width], Activation::Sigmoid))
}
