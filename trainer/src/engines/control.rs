//! How long work tells its caller how far it has come, and hears that it is no longer wanted.

use crate::error::{Error, ErrorKind, Result};

/// How far training has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// What is being done.
    pub task: &'a str,
    /// The steps done.
    pub done: usize,
    /// The most steps that it can take.
    pub total: usize,
}

/// The caller's two hooks. Either may be called from any thread.
#[derive(Clone, Copy)]
pub(crate) struct Control<'a> {
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

impl Control<'_> {
    /// Reports nothing, and runs to the end.
    pub const NONE: Control<'static> = Control { progress: None, is_cancelled: &|| false };

    /// Fails if the work has been cancelled.
    pub fn check(&self) -> Result<()> {
        if (self.is_cancelled)() {
            return Err(Error::new(ErrorKind::Cancelled, "training was cancelled"));
        }
        Ok(())
    }

    /// Reports a step of a task, and fails if the work has been cancelled.
    pub fn step(&self, task: &str, done: usize, total: usize) -> Result<()> {
        if let Some(progress) = self.progress {
            progress(Progress { task, done, total });
        }
        self.check()
    }

    /// For one of several fits that report as a whole.
    pub fn quiet(self) -> Self {
        Self { progress: None, ..self }
    }
}
