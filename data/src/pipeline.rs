//! Works on a stream of jobs on all cores, in bounded memory, and keeps the results in order.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::mpsc;

/// The most jobs between reading and taking, which bounds the memory on any number of cores.
const MAX_PENDING: usize = 32;

/// This thread draws jobs from `next` and hands their results to `take`, in order, until `take`
/// breaks. Rayon's pool does the `work` in between.
pub(crate) fn map_in_order<Job: Send, T: Send, E>(
    mut next: impl FnMut() -> Result<Option<Job>, E>,
    work: impl Fn(Job) -> T + Sync,
    mut take: impl FnMut(T) -> Result<ControlFlow<()>, E>,
) -> Result<(), E> {
    let most_pending = MAX_PENDING.min(4 * rayon::current_num_threads());
    let work = &work;
    let mut pending = VecDeque::new();
    let mut has_more = true;
    rayon::in_place_scope(|scope| {
        loop {
            while has_more && pending.len() < most_pending {
                let job = next()?;
                has_more = job.is_some();
                let Some(job) = job else { break };
                let (sender, receiver) = mpsc::sync_channel(1);
                // Nobody listens once there has been an error.
                scope.spawn(move |_| drop(sender.send(work(job))));
                pending.push_back(receiver);
            }
            // A caller that is itself in the pool may be the only thread to do the work.
            while rayon::yield_now() == Some(rayon::Yield::Executed) {}
            let Some(receiver) = pending.pop_front() else { return Ok(()) };
            // A job that sends nothing has panicked, which the scope passes on.
            let Ok(result) = receiver.recv() else { return Ok(()) };
            if take(result)?.is_break() {
                return Ok(());
            }
        }
    })
}
