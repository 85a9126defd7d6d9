//! Runs a plan's configurations on all cores, and streams events to the sinks.

mod distances;
mod estimate;
mod events;
mod feed;
mod jobs;
mod lesson;
mod meter;
mod online;
mod returns;
mod scorecard;
mod seeds;
mod trials;
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::{Receiver, RecvTimeoutError};
pub use estimate::seconds_for;
use events::Outbox;
pub use events::{Event, Record, RunId, Search};
use jobs::Jobs;
pub use jobs::Shard;
pub use meter::sampled_positions;
pub use seeds::Stage;
use worker::Worker;

use crate::plan::Plan;
use crate::plugins::loader::crash;

/// The longest that sinks go without a [`Sink::tick`].
const TICK: Duration = Duration::from_millis(100);
/// How long the other workers get to hand in their work after one has crashed.
const CRASH_GRACE: Duration = Duration::from_millis(500);

/// Takes the stream of events. Every sink sees every batch, in the same order, on one thread.
/// An error from any of these stops the study and fails it.
pub trait Sink {
    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()>;

    /// Called after each batch, and now and then while none comes.
    fn tick(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called last, even if the study was stopped or another sink failed.
    fn close(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether it wants measurements, recommendations and diagnostics as they happen.
    fn wants_detail(&self) -> bool {
        false
    }
}

/// One stage's work.
pub struct Work<'a> {
    pub plan: &'a Plan,
    pub stage: Stage,
    pub configurations: &'a [usize],
    pub is_done: &'a (dyn Fn(RunId) -> bool + Sync),
    pub shard: Shard,
    pub threads: usize,
    /// Set to stop early. Finished runs still reach the sinks.
    pub stop: &'a AtomicBool,
}

impl Work<'_> {
    /// The number of runs that are this shard's and not yet done.
    pub fn remaining(&self) -> u64 {
        Jobs::new(self).remaining()
    }

    /// Marks the shards, out of `unfinished.len()`, that have some of these runs left to do.
    pub fn mark_shards(&self, unfinished: &mut [bool]) {
        Jobs::new(self).mark_shards(unfinished);
    }

    pub fn run(&self, sinks: &mut [&mut dyn Sink]) -> Result<()> {
        let jobs = Jobs::new(self);
        let detailed = sinks.iter().any(|sink| sink.wants_detail());
        let workers = self.threads.min(jobs.count() as usize);
        let (sender, receiver) = crossbeam_channel::bounded(16 * workers.max(1));
        std::thread::scope(|scope| {
            for _ in 0..workers {
                let (sender, jobs) = (sender.clone(), &jobs);
                // With cores to spare, one samples while another learns.
                let samples_ahead = self.threads >= 2 * workers;
                let outbox = move || Outbox::new(sender, self.stop, detailed);
                scope.spawn(move || {
                    Worker::new(self.plan, self.stage, outbox(), samples_ahead).work(jobs)
                });
            }
            drop(sender);
            crash::with_rescuer(|| {
                let delivered = deliver(receiver, sinks, self.stop);
                let closed = sinks.iter_mut().map(|sink| sink.close()).fold(Ok(()), Result::and);
                if crash::happened() {
                    // The crashed thread can never be joined.
                    tracing::error!("finished runs are kept; the same command goes on from them");
                    std::process::exit(1);
                }
                delivered.and(closed)
            })
        })
    }
}

/// Dropping the receiver on an error is what stops the workers.
fn deliver(
    receiver: Receiver<Vec<Event>>,
    sinks: &mut [&mut dyn Sink],
    stop: &AtomicBool,
) -> Result<()> {
    let mut crashed_at = None;
    while crashed_at.is_none_or(|at: Instant| at.elapsed() < CRASH_GRACE || !receiver.is_empty()) {
        match receiver.recv_timeout(TICK).map(Arc::new) {
            Ok(batch) => sinks.iter_mut().try_for_each(|sink| sink.take(&batch))?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        sinks.iter_mut().try_for_each(|sink| sink.tick())?;
        if crash::happened() {
            stop.store(true, Relaxed);
            crashed_at.get_or_insert_with(Instant::now);
        }
    }
    Ok(())
}
