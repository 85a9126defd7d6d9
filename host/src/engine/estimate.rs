//! How long work will take, judged from a short sample of it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::Work;
use super::events::{Event, Outbox};
use super::jobs::Jobs;
use super::worker::Worker;

const SAMPLED_GROUPS: usize = 16;
const SAMPLE_TIME: Duration = Duration::from_millis(40);

/// The seconds of one core that the remaining runs need. Nothing is kept of the sample.
pub fn seconds_for(work: &Work<'_>) -> f64 {
    let jobs = Jobs::new(work);
    if jobs.count() == 0 {
        return 0.0;
    }
    let sampled = jobs.groups.iter().step_by(jobs.groups.len().div_ceil(SAMPLED_GROUPS));
    let (mut seconds, mut runs) = (0.0, 0.0);
    for banks in sampled.map(|group| &jobs.banks[group.clone()]) {
        let lanes = banks.iter().map(Vec::len).sum::<usize>() as f64;
        seconds += lanes * seconds_for_a_run(work, banks);
        runs += lanes;
    }
    jobs.remaining() as f64 * seconds / runs
}

/// Works on one job, and on more runs of it, until it has made progress and the time is up.
fn seconds_for_a_run(work: &Work<'_>, banks: &[Vec<usize>]) -> f64 {
    let (stop, began) = (AtomicBool::new(false), Instant::now());
    let (sender, receiver) = crossbeam_channel::bounded(1);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut worker =
                Worker::new(work.plan, work.stage, Outbox::new(sender, &stop, false), false);
            (0..).try_for_each(|run| worker.attempt(run, banks)).unwrap_or_default();
            worker.outbox.flush();
        });
        let mut runs = 0.0;
        for event in receiver.iter().flatten() {
            runs += if let Event::Progress(more) = event { more } else { 0.0 };
            stop.store(
                runs > 0.0 && began.elapsed() > SAMPLE_TIME || work.stop.load(Relaxed),
                Relaxed,
            );
        }
        began.elapsed().as_secs_f64() / runs
    })
}
