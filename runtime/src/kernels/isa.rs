//! The few operations on floats that kernels are written over, for a vector or for one `f32`.

use super::sealed::Sealed;
use core::ops::{Add, Div, Mul, Sub};
use fearless_simd::{Fallback, prelude::*};
use scorelet_formats::Unaligned;

/// Work to run at whichever level is chosen.
pub(crate) trait Kernel {
    type Output;
    fn run<I: Isa>(self, isa: I) -> Self::Output;
}

/// A stored number that kernels read as an `f32`.
pub(crate) trait Weight: bytemuck::Pod {
    /// Whether its bytes are already those of an `f32`.
    const IS_FLOAT: bool;
    fn value(self) -> f32;
}

impl Weight for f32 {
    const IS_FLOAT: bool = true;
    #[inline(always)]
    fn value(self) -> f32 {
        self
    }
}

impl Weight for Unaligned<f32> {
    const IS_FLOAT: bool = true;
    #[inline(always)]
    fn value(self) -> f32 {
        self.get()
    }
}

impl Weight for i8 {
    const IS_FLOAT: bool = false;
    #[inline(always)]
    fn value(self) -> f32 {
        f32::from(self)
    }
}

/// An instruction set. Holding one proves that the processor has it.
pub(crate) trait Isa: Copy + Sealed {
    const LANES: usize;
    type Floats: Copy
        + Add<Output = Self::Floats>
        + Sub<Output = Self::Floats>
        + Mul<Output = Self::Floats>
        + Div<Output = Self::Floats>;
    type Simd: Simd;

    /// The token for kernels that work on vectors of bytes.
    fn simd(self) -> Option<Self::Simd>;
    /// Runs `work` as a function of its own, with the instruction set enabled. The closure must be
    /// `#[inline(always)]`.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;
    fn splat(self, value: f32) -> Self::Floats;
    /// Loads the first `LANES` of `values`.
    fn load<W: Weight>(self, values: &[W]) -> Self::Floats;
    /// Stores to the first `LANES` of `output`.
    fn store(self, value: Self::Floats, output: &mut [f32]);
    /// `a < b ? then : otherwise`. Unlike `min` and `max`, it treats NaN alike on x86 and ARM.
    fn if_less(
        self,
        a: Self::Floats,
        b: Self::Floats,
        then: Self::Floats,
        otherwise: Self::Floats,
    ) -> Self::Floats;
    fn if_nan(self, a: Self::Floats, then: Self::Floats, otherwise: Self::Floats) -> Self::Floats;
    /// Whether `a < b` in any lane.
    fn any_less(self, a: Self::Floats, b: Self::Floats) -> bool;
    /// Adds the low bits of `integer`'s representation to the exponent of `value`.
    fn add_to_exponent(self, value: Self::Floats, integer: Self::Floats) -> Self::Floats;
}

#[derive(Clone, Copy)]
pub(crate) struct Scalar;

impl Sealed for Scalar {}

impl Isa for Scalar {
    const LANES: usize = 1;
    type Floats = f32;
    type Simd = Fallback;

    #[inline(always)]
    fn simd(self) -> Option<Fallback> {
        None
    }

    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(self, value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn load<W: Weight>(self, values: &[W]) -> f32 {
        values[0].value()
    }

    #[inline(always)]
    fn store(self, value: f32, output: &mut [f32]) {
        output[0] = value;
    }

    #[inline(always)]
    fn if_less(self, a: f32, b: f32, then: f32, otherwise: f32) -> f32 {
        if a < b { then } else { otherwise }
    }

    #[inline(always)]
    fn if_nan(self, a: f32, then: f32, otherwise: f32) -> f32 {
        if a.is_nan() { then } else { otherwise }
    }

    #[inline(always)]
    fn any_less(self, a: f32, b: f32) -> bool {
        a < b
    }

    #[inline(always)]
    fn add_to_exponent(self, value: f32, integer: f32) -> f32 {
        f32::from_bits(value.to_bits().wrapping_add(integer.to_bits() << 23))
    }
}

#[derive(Clone, Copy)]
#[allow(dead_code, reason = "a microcontroller has only the scalar level")]
pub(crate) struct Vector<S>(pub S);

impl<S> Sealed for Vector<S> {}

impl<S: Simd> Isa for Vector<S> {
    const LANES: usize = S::f32s::LEN;
    type Floats = S::f32s;
    type Simd = S;

    #[inline(always)]
    fn simd(self) -> Option<S> {
        Some(self.0)
    }

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        // The outer function has no target features, so the inner one cannot be inlined through it.
        #[inline(never)]
        fn apart<S: Simd, R>(simd: S, work: impl FnOnce() -> R) -> R {
            simd.vectorize(work)
        }
        apart(self.0, work)
    }

    #[inline(always)]
    fn splat(self, value: f32) -> S::f32s {
        S::f32s::splat(self.0, value)
    }

    #[inline(always)]
    fn load<W: Weight>(self, values: &[W]) -> S::f32s {
        let values = &values[..Self::LANES];
        if W::IS_FLOAT {
            // SAFETY: plain data can be read as bytes. A checked cast would leave a test for NULL in every loop.
            let bytes =
                unsafe { core::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
            S::u8s::from_slice(self.0, bytes).bitcast()
        } else {
            S::f32s::from_fn(
                self.0,
                #[inline(always)]
                |lane| values[lane].value(),
            )
        }
    }

    #[inline(always)]
    fn store(self, value: S::f32s, output: &mut [f32]) {
        value.store_slice(&mut output[..Self::LANES]);
    }

    #[inline(always)]
    fn if_less(self, a: S::f32s, b: S::f32s, then: S::f32s, otherwise: S::f32s) -> S::f32s {
        a.simd_lt(b).select(then, otherwise)
    }

    #[inline(always)]
    fn if_nan(self, a: S::f32s, then: S::f32s, otherwise: S::f32s) -> S::f32s {
        a.is_nan().select(then, otherwise)
    }

    #[inline(always)]
    fn any_less(self, a: S::f32s, b: S::f32s) -> bool {
        a.simd_lt(b).any_true()
    }

    #[inline(always)]
    fn add_to_exponent(self, value: S::f32s, integer: S::f32s) -> S::f32s {
        S::f32s::from_bits(value.to_bits() + (integer.to_bits() << 23))
    }
}

/// `value`, hidden from the optimiser at no cost. It keeps a loop as it is written, where that is
/// faster than what the optimiser makes of it.
#[inline(always)]
pub(crate) fn opaque(value: usize) -> usize {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    {
        let mut value = value;
        // SAFETY: this is only a comment.
        unsafe {
            core::arch::asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags))
        };
        value
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    value
}
