//! What Ctrl-C does: it removes unfinished files and exits, unless some work can stop early.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a shell reports for a program that SIGINT has ended.
const INTERRUPTED: i32 = 130;

static CAUGHT: AtomicBool = AtomicBool::new(false);
static STOP: AtomicBool = AtomicBool::new(false);
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The files that Ctrl-C removes. It waits for this lock, and then keeps it.
pub(super) fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn handle_interrupts() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        if CAUGHT.load(SeqCst) && !STOP.swap(true, SeqCst) {
            return;
        }
        let unfinished = unfinished();
        for path in unfinished.iter() {
            let _ = std::fs::remove_file(path);
        }
        std::process::exit(INTERRUPTED);
    })
}

/// Set by the first Ctrl-C while [`catch_interrupt`]'s guard lives.
pub fn stop_requested() -> &'static AtomicBool {
    &STOP
}

#[must_use = "Ctrl-C is caught only while this lives"]
pub struct Catching(());

/// Until the guard is dropped, a first Ctrl-C only sets [`stop_requested`]. A second one exits.
pub fn catch_interrupt() -> Catching {
    CAUGHT.store(true, SeqCst);
    Catching(())
}

impl Drop for Catching {
    fn drop(&mut self) {
        CAUGHT.store(false, SeqCst);
    }
}
