//! The dense loop for a Cortex-M's FPU, which can load ten weights in one instruction. The compiler
//! loads them one by one.

/// How many outputs [`sums`] gives.
pub(super) const WIDTH: usize = 20;

/// Sums each input times its row's next `WIDTH` weights. `vmla` rounds the product before it adds,
/// so the bits are those of every other level.
///
/// # Safety
/// `weights` must be aligned, and lead to `WIDTH` floats in each of as many rows as there are inputs.
#[inline(always)]
pub(super) unsafe fn sums(
    inputs: &[f32],
    weights: *const f32,
    row_length: usize,
    output: &mut [f32; WIDTH],
) {
    output.fill(0.0);
    if inputs.is_empty() {
        return;
    }
    // SAFETY: this reads the inputs and the caller's weights, and writes `output` and the FPU's registers.
    unsafe {
        core::arch::asm!(
            "vldmia {output}, {{s12-s31}}",
            "2:",
            "vldmia {input}!, {{s10}}",
            "vldmia {weights}!, {{s0-s9}}",
            "vmla.f32 s12, s10, s0", "vmla.f32 s13, s10, s1", "vmla.f32 s14, s10, s2", "vmla.f32 s15, s10, s3", "vmla.f32 s16, s10, s4",
            "vmla.f32 s17, s10, s5", "vmla.f32 s18, s10, s6", "vmla.f32 s19, s10, s7", "vmla.f32 s20, s10, s8", "vmla.f32 s21, s10, s9",
            "vldmia {weights}, {{s0-s9}}",
            "vmla.f32 s22, s10, s0", "vmla.f32 s23, s10, s1", "vmla.f32 s24, s10, s2", "vmla.f32 s25, s10, s3", "vmla.f32 s26, s10, s4",
            "vmla.f32 s27, s10, s5", "vmla.f32 s28, s10, s6", "vmla.f32 s29, s10, s7", "vmla.f32 s30, s10, s8", "vmla.f32 s31, s10, s9",
            "add {weights}, {skip}",
            "cmp {input}, {end}",
            "bne 2b",
            "vstmia {output}, {{s12-s31}}",
            output = in(reg) output.as_mut_ptr(),
            input = inout(reg) inputs.as_ptr() => _,
            end = in(reg) inputs.as_ptr_range().end,
            weights = inout(reg) weights => _,
            skip = in(reg) (row_length - WIDTH / 2) * size_of::<f32>(),
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _, out("d6") _, out("d7") _,
            out("d8") _, out("d9") _, out("d10") _, out("d11") _, out("d12") _, out("d13") _, out("d14") _, out("d15") _,
            options(nostack),
        );
    }
}
