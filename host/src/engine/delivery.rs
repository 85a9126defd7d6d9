//! Starts the workers, and hands their events to the sinks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::events::{Event, Sink};
use super::jobs::{Queue, Work};
use super::outbox::{Outbox, Unsent};
use super::worker;
use crate::plugins::loader::crash;
use crate::plugins::python;

/// The longest that sinks go without a [`Sink::tick`].
const TICK: Duration = Duration::from_millis(100);
/// How long the other workers get to hand in their work after one is lost in a plugin.
const CRASH_GRACE: Duration = Duration::from_millis(500);
/// The batches that may wait in the channel, for each worker.
const BATCHES_AHEAD: usize = 16;

/// Does the work, and closes the sinks whatever happens.
pub fn execute(work: &Work<'_>, sinks: &mut [&mut dyn Sink]) -> Result<()> {
    let queue = Queue::new(work);
    let is_detailed = sinks.iter().any(|sink| sink.wants_detail());
    let Queue { parallel, serial, .. } = &queue;
    let serial_runs = queue.remaining(serial);
    let useful_workers = queue.len(parallel) as usize + usize::from(serial_runs > 0);
    let workers = workers_that_fit(work, work.threads.min(useful_workers));
    let has_spare_thread = work.threads >= 2 * workers;
    let share = queue.remaining(parallel).div_ceil(workers.max(1) as u64);
    let (sender, receiver) = crossbeam_channel::bounded(BATCHES_AHEAD * workers.max(1));
    let unsent: Vec<Unsent> = (0..workers).map(|_| Unsent::default()).collect();
    std::thread::scope(|scope| {
        // Held from before the first worker starts, which may crash at once.
        let _rescue = crash::Rescue::begin();
        for (position, unsent) in unsent.iter().enumerate() {
            let (queue, sender) = (&queue, sender.clone());
            let outbox = move || {
                Outbox::new(sender.clone(), work.stop, is_detailed).gathering_in(unsent.clone())
            };
            let take_jobs = move || {
                if position == 0 && serial_runs > 0 {
                    worker::take_jobs(work, queue.jobs(serial), serial_runs, &outbox, false);
                }
                worker::take_jobs(work, queue.jobs(parallel), share, &outbox, has_spare_thread);
            };
            python::spawn(scope, take_jobs);
        }
        drop(sender);
        let delivered = deliver(receiver, &unsent, sinks, work.stop);
        let closed = sinks.iter_mut().map(|sink| sink.close()).fold(Ok(()), Result::and);
        let outcome = delivered.and(closed);
        // A lost worker is never joined, so the caller will not get to say this.
        if crash::has_happened() {
            log_after_a_crash(&outcome);
        }
        outcome
    })
}

fn log_after_a_crash(outcome: &Result<()>) {
    match outcome {
        Ok(()) => tracing::error!("finished runs are kept; the same command goes on from them"),
        Err(error) => tracing::error!("{error:#}"),
    }
}

fn workers_that_fit(work: &Work<'_>, wanted: usize) -> usize {
    let workers = work.plan.size.threads_that_fit(wanted);
    if workers < wanted {
        tracing::warn!("there is memory for the runs of only {workers} of the {wanted} threads");
    }
    workers
}

/// Dropping the receiver on an error is what stops the workers.
fn deliver(
    receiver: Receiver<Vec<Event>>,
    unsent: &[Unsent],
    sinks: &mut [&mut dyn Sink],
    stop: &AtomicBool,
) -> Result<()> {
    let mut crashed_at = None;
    loop {
        match receiver.recv_timeout(TICK) {
            Ok(batch) => hand_over(batch, sinks)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
        sinks.iter_mut().try_for_each(|sink| sink.tick())?;
        // A lost worker never hangs up, nor sends its last batch.
        if crash::has_happened() {
            stop.store(true, Relaxed);
            let waited = crashed_at.get_or_insert_with(Instant::now).elapsed();
            if waited >= CRASH_GRACE && receiver.is_empty() {
                return unsent.iter().try_for_each(|unsent| hand_over(unsent.take(0.0), sinks));
            }
        }
    }
}

fn hand_over(batch: Vec<Event>, sinks: &mut [&mut dyn Sink]) -> Result<()> {
    let batch = Arc::new(batch);
    sinks.iter_mut().try_for_each(|sink| sink.take(&batch))
}
