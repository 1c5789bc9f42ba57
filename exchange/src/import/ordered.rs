//! Floats as integers of the same order, so that they can be sorted, hashed and bisected.

/// An `f32` that is not NaN. Neighbouring floats are neighbouring integers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct OrderedFloat(pub i32);

/// The bits of negative floats run backwards, so this flips all but their sign. It undoes itself.
fn flip_negative(bits: i32) -> i32 {
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

impl OrderedFloat {
    pub fn new(value: f32) -> Self {
        // Adding 0 turns −0 into 0.
        Self(flip_negative((value + 0.0).to_bits().cast_signed()))
    }

    pub fn value(self) -> f32 {
        f32::from_bits(flip_negative(self.0).cast_unsigned())
    }
}
