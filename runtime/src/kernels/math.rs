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
    let low = isa.splat(-100.0);
    let high = isa.splat(100.0);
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

/// `(1 + a √(2 − a²)) / 2` within 2e-7, with `a` clamped to ±1 and NaN taken as −1. It is exactly
/// 0 and 1 at the ends.
#[derive(Clone, Copy)]
pub(crate) struct Entmoid;

impl Function for Entmoid {
    #[inline(always)]
    fn of<I: Isa>(self, isa: I, a: I::Floats) -> I::Floats {
        let low = isa.splat(-1.0);
        let high = isa.splat(1.0);
        let half = isa.splat(0.5);
        let a = isa.if_less(low, a, a, low);
        let a = isa.if_less(a, high, a, high);
        // `root` is a polynomial fitted to √(1 + t) / 2 on [0, 1].
        let t = high - a * a;
        let root = t * isa.splat(-0.001_539_599_8) + isa.splat(0.007_056_833_7);
        let root = t * root + isa.splat(-0.016_480_712);
        let root = t * root + isa.splat(0.030_484_02);
        let root = t * root + isa.splat(-0.062_411_34);
        let root = t * root + isa.splat(0.249_996_86);
        half + a * (t * root + half)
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
            let exact = f64::from(x).exp();
            let bound = 3e-7 + 1e-7 * f64::from(x.abs());
            assert!((f64::from(Exp.of(Scalar, x)) / exact - 1.0).abs() < bound, "exp({x})");
            assert!(
                (f64::from(Sigmoid.of(Scalar, x)) * (1.0 + 1.0 / exact) - 1.0).abs() < bound,
                "sigmoid({x})"
            );
        }
    }

    #[test]
    fn the_entmoid_keeps_its_error_bound() {
        for x in sweep().map(|x| x / 60.0) {
            let a = f64::from(x).clamp(-1.0, 1.0);
            let exact = (1.0 + a * (2.0 - a * a).sqrt()) / 2.0;
            assert!((f64::from(Entmoid.of(Scalar, x)) - exact).abs() < 2e-7, "entmoid({x})");
        }
        assert_eq!([-1.0, 1.0].map(|x| Entmoid.of(Scalar, x)), [0.0, 1.0]);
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
