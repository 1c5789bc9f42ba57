//! The C API of the runtime. `cbindgen.toml` states the conventions that every function keeps.
#![no_std]
#![allow(unsafe_code, non_camel_case_types)]
#![allow(clippy::missing_safety_doc, reason = "the header states the one contract that all share")]

// Ordinary builds unwind, which needs `std`. The `library` profile aborts, and has none.
#[cfg(panic = "unwind")]
extern crate std;

mod decide;
mod describe;
mod document;
mod model;
mod pointers;
mod row;
mod score;
mod status;

#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // Opening has ruled out whatever could lead here, so the model's bytes were changed since.
    trap()
}

/// Raises the processor's fault for an undefined instruction, which a debugger, a fault handler or the
/// operating system then sees.
#[cfg(panic = "abort")]
fn trap() -> ! {
    #[cfg(target_family = "wasm")]
    core::arch::wasm32::unreachable();
    // SAFETY: each instruction touches no memory, and does not return.
    #[cfg(not(target_family = "wasm"))]
    unsafe {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        core::arch::asm!("ud2", options(noreturn, nomem, nostack));
        #[cfg(any(target_arch = "arm", target_arch = "aarch64"))]
        core::arch::asm!("udf #0", options(noreturn, nomem, nostack));
        #[cfg(any(target_arch = "riscv32", target_arch = "riscv64"))]
        core::arch::asm!("unimp", options(noreturn, nomem, nostack));
    }
    #[allow(unreachable_code, reason = "any other processor has the C library's `abort`")]
    {
        unsafe extern "C" {
            safe fn abort() -> !;
        }
        abort()
    }
}
