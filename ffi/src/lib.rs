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
    loop {
        core::hint::spin_loop();
    }
}
