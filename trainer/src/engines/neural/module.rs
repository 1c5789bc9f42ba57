//! What a network is made of, and what each part keeps of a batch.

use super::{layer, oblivious};

/// A step of a network that has parameters. Values lie row by row.
pub(super) trait Module {
    /// The outputs of one row.
    fn width(&self) -> usize;

    fn parameters(&mut self) -> &mut [f32];

    /// `dropout_seed` is `None` while scoring.
    fn forward(&self, inputs: &[f32], dropout_seed: Option<u32>, trace: &mut Trace);

    /// Turns the trace's deltas into its gradient, and into the deltas of the module before.
    fn backward(&self, inputs: &[f32], trace: &mut Trace, input_deltas: Option<&mut Vec<f32>>);
}

/// A module's values for one batch.
#[derive(Default)]
pub(super) struct Trace {
    pub outputs: Vec<f32>,
    /// The loss's derivative by each output. Going backward overwrites it.
    pub deltas: Vec<f32>,
    /// Its derivative by each parameter.
    pub gradient: Vec<f32>,
    pub layer: layer::Saved,
    pub trees: oblivious::Saved,
}

/// Zeroes the `share` of `values` that `dropout_seed` picks, and scales up the others.
#[inline(always)]
pub(super) fn drop_out(values: &mut [f32], share: f32, dropout_seed: Option<u32>) {
    let Some(dropout_seed) = dropout_seed.filter(|_| share > 0.0) else { return };
    let cutoff = (share * u32::MAX as f32) as u32;
    let boost = (1.0 - share).recip();
    for (index, value) in values.iter_mut().enumerate() {
        // Hashing a counter vectorises, which drawing from a generator does not.
        let hash = dropout_seed.wrapping_add(index as u32).wrapping_mul(0x9E37_79B1);
        let hash = (hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B);
        let hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
        *value = if hash < cutoff { 0.0 } else { *value * boost };
    }
}
