//! What a signal does: it removes unfinished files and exits. Only Ctrl-C may instead stop some work early.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A shell reports a program that a signal has ended as this plus the signal's number.
const SIGNALLED: i32 = 128;
const SIGINT: i32 = 2;

static CAUGHT: AtomicBool = AtomicBool::new(false);
static STOP: AtomicBool = AtomicBool::new(false);
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The files that an early exit removes. It waits for this lock, and then keeps it.
pub(super) fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the unfinished files, and exits with `status`.
pub fn exit_cleanly(status: i32) -> ! {
    // This thread may itself hold the lock, if it has run out of memory, so the wait is limited.
    for _ in 0..100 {
        if let Ok(unfinished) = UNFINISHED.try_lock() {
            for path in unfinished.iter() {
                let _ = std::fs::remove_file(path);
            }
            // Exiting with the lock held keeps other threads from starting a new file.
            std::process::exit(status);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    std::process::exit(status)
}

pub fn handle_interrupts() -> anyhow::Result<()> {
    ctrlc::set_handler(|| {
        if !CAUGHT.load(SeqCst) || STOP.swap(true, SeqCst) {
            exit_cleanly(SIGNALLED + SIGINT);
        }
    })?;
    #[cfg(unix)]
    {
        // A hangup is left alone, since catching it would undo `nohup`.
        let mut signals = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM])?;
        let exit_on_first =
            move || signals.forever().next().map(|own| exit_cleanly(SIGNALLED + own));
        std::thread::Builder::new().spawn(exit_on_first)?;
    }
    Ok(())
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
