//! Which instruction sets this processor has.

use super::{Kernel, Scalar};

/// A set of kernels that this processor can run. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Scalar,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Sse,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx2,
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    Avx512,
    #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
    Neon,
}

// These are the features that `fearless_simd` enables for each of its tokens.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod x86 {
    cpufeatures::new!(sse, "fxsr", "sse4.2", "cmpxchg16b", "popcnt");
    cpufeatures::new!(avx2, "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave");
    #[rustfmt::skip]
    cpufeatures::new!(
        avx512, "adx", "aes", "avx512bitalg", "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512ifma",
        "avx512vbmi", "avx512vbmi2", "avx512vl", "avx512vnni", "avx512vpopcntdq", "gfni", "pclmulqdq", "rdrand",
        "rdseed", "sha", "vaes", "vpclmulqdq", "xsavec", "xsaveopt", "xsaves"
    );

    pub fn levels() -> [(super::Kind, bool); 3] {
        use super::Kind::{Avx2, Avx512, Sse};
        [(Sse, sse::get()), (Avx2, avx2::get()), (Avx512, avx512::get())]
    }
}

impl Level {
    /// Every level that this processor has, from scalar to the best.
    pub fn available() -> impl Iterator<Item = Self> {
        let levels = [(Kind::Scalar, true)].into_iter();
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        let levels = levels.chain(x86::levels());
        #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
        let levels = levels.chain([(Kind::Neon, true)]);
        // Each level needs the features of those before it.
        levels.map_while(|(kind, present)| present.then_some(Self(kind)))
    }

    /// The fastest level that this processor has.
    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self(Kind::Scalar))
    }

    /// `scalar`, `sse4.2`, `avx2`, `avx512` or `neon`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Scalar => "scalar",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Kind::Sse => "sse4.2",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Kind::Avx2 => "avx2",
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Kind::Avx512 => "avx512",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Kind::Neon => "neon",
        }
    }

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        #[allow(unused_macros, reason = "a microcontroller has only the scalar level")]
        macro_rules! vector {
            ($token:ty) => {{
                // SAFETY: a `Level` comes only from `available`, which found this token's features.
                let simd = unsafe { <$token>::assume_supported() };
                let isa = super::isa::Vector(simd);
                super::Isa::enter(
                    isa,
                    #[inline(always)]
                    || kernel.run(isa),
                )
            }};
        }
        match self.0 {
            Kind::Scalar => kernel.run(Scalar),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Kind::Sse => vector!(fearless_simd::Sse4_2),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Kind::Avx2 => vector!(fearless_simd::Avx2),
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            Kind::Avx512 => vector!(fearless_simd::Avx512),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
            Kind::Neon => vector!(fearless_simd::Neon),
        }
    }
}
