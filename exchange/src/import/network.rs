//! Another tool's linear model or neural network, with its weights as doubles.

use super::feature::{Affine, Feature};
use crate::error::{Result, check_count, damaged, unsupported};
use scorelet_graph::{Activation, Layer, Values};

/// Numbers are clamped to this, which keeps the sums finite.
pub(super) const LARGEST_INPUT: f32 = 1e25;
const MAX_WEIGHTS: usize = 1 << 26;

/// Dense layers on some features. A linear model is a network of one layer.
#[derive(Clone)]
pub(super) struct Network {
    pub features: Vec<Feature>,
    /// There is at least one.
    pub layers: Vec<SourceLayer>,
}

#[derive(Clone)]
pub(super) struct SourceLayer {
    /// A row for each input.
    pub weights: Vec<f64>,
    pub bias: Vec<f64>,
    pub activation: Activation,
}

/// What preprocessing says of one number field, in the field's own units.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    /// The value that the scaler maps to 0.
    pub centre: f32,
    /// The distance that the scaler maps to 1.
    pub spread: f32,
    /// What an imputer puts in place of a missing value, or else NaN.
    pub imputed: f32,
}

/// Adds `factor` times each of `terms` to each of `sums`.
pub(super) fn add_scaled(sums: &mut [f64], factor: f64, terms: &[f64]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += factor * term;
    }
}

impl SourceLayer {
    /// A layer with no activation.
    pub fn linear(weights: Vec<f64>, bias: Vec<f64>) -> Self {
        Self { weights, bias, activation: Activation::Identity }
    }

    pub fn zeros(inputs: usize, outputs: usize) -> Result<Self> {
        check_count(inputs * outputs, MAX_WEIGHTS, "weights in a layer")?;
        Ok(Self::linear(vec![0.0; inputs * outputs], vec![0.0; outputs]))
    }

    /// The weights of one input.
    pub fn row_mut(&mut self, input: usize) -> &mut [f64] {
        let outputs = self.bias.len();
        &mut self.weights[input * outputs..][..outputs]
    }

    /// The layer in `f32`. Even the tiniest weights stay, since the inputs may be huge.
    pub fn to_layer(&self) -> Result<Layer> {
        let narrow = |values: &[f64]| {
            let values: Vec<f32> = values.iter().map(|&value| value as f32).collect();
            let is_finite = values.iter().all(|value| value.is_finite());
            is_finite.then_some(values).ok_or_else(|| damaged("a weight is not finite"))
        };
        Ok(Layer {
            weights: Values::Float(narrow(&self.weights)?),
            bias: narrow(&self.bias)?,
            activation: self.activation,
        })
    }
}

impl Scaling {
    /// For a field that no feature reads as a number.
    const NONE: Self = Self { centre: 0.0, spread: 1.0, imputed: f32::NAN };

    fn of(feature: &Feature) -> Self {
        let Affine { slope, offset } = feature.affine();
        let centre = (-offset / slope) as f32;
        Self {
            centre: if centre.abs() < LARGEST_INPUT / 2.0 { centre } else { 0.0 },
            spread: slope.recip() as f32,
            imputed: ((feature.transform(f32::NAN) - offset) / slope) as f32,
        }
    }

    fn imputes_unlike(self, other: Self) -> bool {
        self.imputed.is_nan() != other.imputed.is_nan()
            || (self.imputed - other.imputed).abs() > 1e-6 * other.spread
    }
}

impl Network {
    pub fn last_layer(&mut self) -> &mut SourceLayer {
        self.layers.last_mut().expect("there is always a layer")
    }

    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.bias.len())
    }

    /// Replaces two outputs by one: the second less `factor` times the first.
    pub fn merge_outputs(&mut self, factor: f64) {
        let merge =
            |values: &[f64]| values.chunks(2).map(|pair| pair[1] - factor * pair[0]).collect();
        let last = self.last_layer();
        last.weights = merge(&last.weights);
        last.bias = merge(&last.bias);
    }

    /// Each field's scaling, from the first feature that reads it as a number.
    pub fn scalings(&self, field_count: usize) -> Result<Vec<Scaling>> {
        let mut scalings = vec![None::<Scaling>; field_count];
        for feature in self.features.iter().filter(|feature| feature.category.is_none()) {
            let own = Scaling::of(feature);
            let first = scalings[feature.field].get_or_insert(own);
            if first.imputes_unlike(own) {
                return Err(unsupported("a field whose gaps are filled in two ways"));
            }
        }
        Ok(scalings.into_iter().map(|scaling| scaling.unwrap_or(Scaling::NONE)).collect())
    }
}
