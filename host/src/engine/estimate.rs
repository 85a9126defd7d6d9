//! How long work will take, judged from a short sample of it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::events::Event;
use super::jobs::{Job, Line, Queue, Work};
use super::outbox::Outbox;
use super::worker::Worker;
use crate::plugins::python;

const SAMPLED_JOBS: usize = 16;
const SAMPLE_TIME: Duration = Duration::from_millis(40);

/// The seconds that the remaining runs need, on the work's threads. Nothing is kept of the sample.
pub fn seconds_for(work: &Work<'_>) -> f64 {
    let queue = Queue::new(work);
    let serial = seconds_for_a_line(work, &queue, &queue.serial, 1);
    let parallel = seconds_for_a_line(work, &queue, &queue.parallel, work.threads);
    serial.max((serial + parallel) / work.threads as f64)
}

/// Those of one core.
fn seconds_for_a_line(work: &Work<'_>, queue: &Queue<'_>, line: &Line, threads: usize) -> f64 {
    let remaining = queue.remaining(line);
    if remaining == 0 {
        return 0.0;
    }
    let mut seconds = 0.0;
    let mut runs = 0.0;
    for job in queue.sample(line, SAMPLED_JOBS) {
        let lanes = job.lanes() as f64;
        seconds += lanes * seconds_for_a_run(work, job, remaining.div_ceil(threads as u64));
        runs += lanes;
    }
    remaining as f64 * seconds / runs
}

/// Works on one job, and on more runs of it, until it has made progress and the time is up.
fn seconds_for_a_run(work: &Work<'_>, job: Job, share: u64) -> f64 {
    let stop = AtomicBool::new(false);
    let began = Instant::now();
    let (sender, receiver) = crossbeam_channel::bounded(1);
    std::thread::scope(|scope| {
        python::spawn(scope, || {
            let jobs = (0..).map(|run| Job { run, banks: job.banks.clone() });
            Worker::new(work, Outbox::new(sender, &stop, false), false).work(jobs, share);
        });
        let mut runs = 0.0;
        for event in receiver.iter().flatten() {
            if let Event::Progress(more) = event {
                runs += more;
            }
            let is_enough = runs > 0.0 && began.elapsed() > SAMPLE_TIME;
            stop.store(is_enough || work.stop.load(Relaxed), Relaxed);
        }
        began.elapsed().as_secs_f64() / runs
    })
}
