//! Looks bytes up in a small table, a vector at a time.

use fearless_simd::{prelude::*, u8x16, u8x64};

/// `table[index]` in each lane whose index is below `len`. `table` runs on for 64 bytes more.
#[inline(always)]
pub(super) fn look_up<S: Simd>(simd: S, table: &[u8], len: usize, indices: u8x64<S>) -> u8x64<S> {
    // AVX-512 and NEON index 64 bytes in one instruction; AVX2 and SSE index 16.
    let chunk = if S::u8s::LEN == 64 || cfg!(target_arch = "aarch64") { 64 } else { 16 };
    let mut values = u8x64::splat(simd, 0);
    let mut start = 0;
    macro_rules! shuffle {
        ($indices:expr) => {
            if chunk == 64 {
                u8x64::from_slice(simd, &table[start..start + 64]).swizzle_dyn($indices)
            } else {
                u8x64::block_splat(u8x16::from_slice(simd, &table[start..start + 16]))
                    .swizzle_dyn_within_blocks($indices)
            }
        };
    }
    if S::u8s::LEN == 64 && len > 64 {
        // AVX-512 also indexes two vectors at once.
        macro_rules! pair {
            ($table:expr) => {
                u8x64::from_slice(simd, &$table[..64])
                    .concat_swizzle_dyn(u8x64::from_slice(simd, &$table[64..128]), indices & 127)
            };
        }
        let high = match len {
            ..=128 => return pair!(table),
            129..=192 => u8x64::from_slice(simd, &table[128..192]).swizzle_dyn(indices & 63),
            _ => pair!(table[128..]),
        };
        return indices.simd_ge(128).select(high, pair!(table));
    }
    values |= shuffle!(indices);
    while start + chunk < len {
        start += chunk;
        values = indices.simd_ge(start as u8).select(shuffle!(indices - start as u8), values);
    }
    values
}
