//! `exp`, `ln` and the activations, from basic operations only, so that they round alike everywhere.

use super::{Isa, Kernel, Level, Scalar};
use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use scorelet_formats::dense::Activation;

/// A function of one float, at any vector width.
pub(crate) trait Function: Copy {
    fn of<I: Isa>(self, isa: I, x: I::Floats) -> I::Floats;
}

/// `2^y` as a numerator and a denominator, with `y` clamped to ±100 and NaN taken as −100.
///
/// With `y = n + r` and `|r| ≤ 1/2`, the [3/3] Padé approximant of `2^r` is
/// `(even + odd) / (even − odd)`, within 1e-8. Leaving the division to the caller lets the sigmoid
/// share it.
#[inline(always)]
fn exp2_ratio<I: Isa>(isa: I, y: I::Floats) -> (I::Floats, I::Floats) {
    let (low, high) = (isa.splat(-100.0), isa.splat(100.0));
    let y = isa.if_less(low, y, y, low);
    let y = isa.if_less(y, high, y, high);
    // Adding 1.5 × 2^23 rounds to a whole number and leaves it in the low bits.
    let round = isa.splat(12_582_912.0);
    let whole = y + round;
    let r = y - (whole - round);
    let square = r * r;
    let even = square + isa.splat(10.0 / (LN_2 * LN_2));
    let odd = r * (square * isa.splat(LN_2 / 12.0) + isa.splat(5.0 / LN_2));
    (isa.add_to_exponent(even + odd, whole), even - odd)
}

/// `exp(x)`, within a relative 3e-7 + 1e-7 |x| for |x| < 69, and constant beyond.
#[derive(Clone, Copy)]
pub(crate) struct Exp;

impl Function for Exp {
    #[inline(always)]
    fn of<I: Isa>(self, isa: I, x: I::Floats) -> I::Floats {
        let (numerator, denominator) = exp2_ratio(isa, x * isa.splat(LOG2_E));
        numerator / denominator
    }
}

/// `1 / (1 + exp(−x))`, within the same relative error as [`Exp`].
#[derive(Clone, Copy)]
pub(crate) struct Sigmoid;

impl Function for Sigmoid {
    #[inline(always)]
    fn of<I: Isa>(self, isa: I, x: I::Floats) -> I::Floats {
        let (numerator, denominator) = exp2_ratio(isa, x * isa.splat(-LOG2_E));
        denominator / (denominator + numerator)
    }
}

#[derive(Clone, Copy)]
struct Relu;

impl Function for Relu {
    #[inline(always)]
    fn of<I: Isa>(self, isa: I, x: I::Floats) -> I::Floats {
        let zero = isa.splat(0.0);
        isa.if_less(zero, x, x, zero)
    }
}

/// `ln(x)` within 2e-7 (1 + |ln x|), with `x` clamped to [1e-30, 1e30]. It has no branch, so a loop
/// over it vectorises.
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    let x = if x > 1e-30 { x } else { 1e-30 };
    let x = if x < 1e30 { x } else { 1e30f32 };
    // x = m × 2^exponent with m in [√½, √2), and ln m = 2 atanh(s).
    let exponent = (x.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits((x.to_bits() as i32 - (exponent << 23)) as u32);
    let s = (m - 1.0) / (m + 1.0);
    let t = s * s;
    exponent as f32 * LN_2 + s * (2.0 + t * (2.0 / 3.0 + t * (2.0 / 5.0 + t * (2.0 / 7.0))))
}

/// Replaces each value by `function` of it.
#[inline(always)]
pub(crate) fn map<I: Isa>(isa: I, function: impl Function, values: &mut [f32]) {
    if I::LANES == 1 || values.len() < I::LANES {
        for value in values {
            *value = function.of(Scalar, *value);
        }
        return;
    }
    // The last vector overlaps the one before it, so it is read before anything is written.
    let last = values.len() - I::LANES;
    let tail = function.of(isa, isa.load(&values[last..]));
    for chunk in values.chunks_exact_mut(I::LANES) {
        isa.store(function.of(isa, isa.load(chunk)), chunk);
    }
    isa.store(tail, &mut values[last..]);
}

pub(crate) struct Activate<'a>(pub Activation, pub &'a mut [f32]);

impl Kernel for Activate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        isa.enter(
            #[inline(always)]
            || match self.0 {
                Activation::Identity => {}
                Activation::Relu => map(isa, Relu, self.1),
                Activation::Sigmoid => map(isa, Sigmoid, self.1),
            },
        );
    }
}

/// Applies an activation in place, exactly as scoring does.
#[inline]
pub fn activate(activation: Activation, values: &mut [f32]) {
    Level::best().run(Activate(activation, values));
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    fn sweep() -> impl Iterator<Item = f32> {
        (-690_000..690_000).map(|step| step as f32 * 1e-4)
    }

    #[test]
    fn exp_and_sigmoid_keep_their_error_bound() {
        for x in sweep() {
            let (exact, bound) = (f64::from(x).exp(), 3e-7 + 1e-7 * f64::from(x.abs()));
            assert!((f64::from(Exp.of(Scalar, x)) / exact - 1.0).abs() < bound, "exp({x})");
            assert!(
                (f64::from(Sigmoid.of(Scalar, x)) * (1.0 + 1.0 / exact) - 1.0).abs() < bound,
                "sigmoid({x})"
            );
        }
    }

    #[test]
    fn ln_keeps_its_error_bound() {
        for x in sweep().map(f32::exp) {
            let exact = f64::from(x).ln();
            assert!((f64::from(ln(x)) - exact).abs() < 2e-7 * (1.0 + exact.abs()), "ln({x})");
        }
    }

    #[test]
    fn extreme_inputs_give_finite_results() {
        for x in [400.0, -400.0, 1e38, -1e38, f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
            assert!((0.0..=1.0).contains(&Sigmoid.of(Scalar, x)), "sigmoid({x})");
            assert!(Exp.of(Scalar, x).is_finite() && ln(x).is_finite(), "{x}");
        }
    }
}
