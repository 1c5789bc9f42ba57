//! Turns running out of memory into an error like any other, where Rust would abort.

use crate::files::exit_cleanly;
use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::Once;

struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

#[inline(always)]
fn checked(pointer: *mut u8) -> *mut u8 {
    if pointer.is_null() { out_of_memory() } else { pointer }
}

/// Nothing here allocates. Any other thread that runs out waits for the first to end the program.
#[cold]
fn out_of_memory() -> ! {
    static REPORTED: Once = Once::new();
    REPORTED.call_once(|| {
        let message = "error: out of memory\n  help: use a sample of the rows, fewer columns or a smaller model\n";
        let _ = std::io::stderr().write_all(message.as_bytes());
        exit_cleanly(1)
    });
    unreachable!("the first caller has exited")
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        checked(unsafe { System.realloc(pointer, layout, size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}
