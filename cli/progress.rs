//! A progress bar on standard error, drawn only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use scorelet_trainer::Progress;
use std::time::Duration;

pub struct Bar(ProgressBar);

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid").progress_chars("━╸ ")
}

impl Bar {
    /// Starts as a spinner, for work of unknown length. It clears itself when dropped.
    pub fn new(task: &str) -> Self {
        let bar = ProgressBar::new_spinner()
            .with_style(style("{spinner} {msg}"))
            .with_message(task.to_owned());
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, progress: Progress) {
        if self.0.is_hidden() {
            return;
        }
        if self.0.message() != progress.task {
            self.0.set_style(style("{spinner} {msg:24} {bar:30} {pos}/{len} {elapsed}"));
            self.0.set_message(progress.task.to_owned());
        }
        self.0.set_length(progress.total as u64);
        self.0.set_position(progress.done as u64);
    }
}
