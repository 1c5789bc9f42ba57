//! The stages of linear models and neural networks.

use crate::{Array, Range};
use bytemuck::{Pod, Zeroable};

/// Passes each input through a piecewise-linear function of its own.
///
/// The output is 0 up to the first knot and flat after the last. Every function has the same
/// number of segments; a shorter one repeats its last knot.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Curve {
    /// The floats to read.
    pub input: Range,
    /// Rows as long as `input`: the output for a gap, the first knot, then each segment's slope
    /// and end.
    pub table: Array<f32>,
}

/// Turns positions into the ramps and indicators that they stand for.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spread {
    /// The positions.
    pub input: Range,
    /// What each becomes.
    pub bases: Array<Basis>,
    /// Each output's value at its input's special position.
    pub specials: Array<f32>,
}

/// The outputs of one position `p` in a [`Spread`]. All are clamped to [0, 1].
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Basis {
    /// How many there are.
    pub outputs: u16,
    /// Output `j` is the ramp `p − j` with 0, and the indicator `1 − |p − j|` with 1.
    pub indicators: u16,
    /// The position that has values of its own: that of a gap, or of an unseen category.
    pub special: f32,
}

/// A layer whose inputs are positions among rows of weights.
///
/// Each input adds the two rows around its position, weighted by nearness. That is a dense layer
/// over one-hot and piecewise-linear inputs, at two rows per field.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lookup {
    /// The positions.
    pub input: Range,
    /// How many rows each input owns, at least two.
    pub rows: Array<u16>,
    /// The rows.
    pub layer: Layer,
}

/// A fully connected layer.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Dense {
    /// The floats to read.
    pub input: Range,
    /// A row of weights for each input.
    pub layer: Layer,
}

/// A layer applied to each of some overlapping windows of its input, one after another.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Convolution {
    /// The first window, and the layer.
    pub first: Dense,
    /// How many floats each window starts after the one before.
    pub step: u32,
    /// How many windows there are.
    pub windows: u32,
}

/// Weights, with a column for each output.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Layer {
    /// Row by row: `f32` if `scale` is empty, and `i8` otherwise.
    pub weights: Array<u8>,
    /// What each output's sum is multiplied by.
    pub scale: Array<f32>,
    /// What is then added.
    pub bias: Array<f32>,
    /// An [`Activation`].
    pub activation: u32,
}

/// The function that ends a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// `x`.
    Identity = 0,
    /// `max(x, 0)`.
    Relu = 1,
    /// `1 / (1 + exp(-x))`.
    Sigmoid = 2,
}

impl Layer {
    /// The activation, if its number is known.
    #[inline]
    pub fn activation(&self) -> Option<Activation> {
        match self.activation {
            0 => Some(Activation::Identity),
            1 => Some(Activation::Relu),
            2 => Some(Activation::Sigmoid),
            _ => None,
        }
    }
}
