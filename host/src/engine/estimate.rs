//! How long work will take, judged from a short sample of it. Nothing is kept of the sample.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use itertools::Itertools;

use super::context::Context;
use super::events::Event;
use super::jobs::{Job, Line, Queue, Work};
use super::outbox::Outbox;
use super::worker::Worker;
use crate::plan::arena_width;
use crate::plugins::python;
use crate::problem::Task;

const SAMPLED_JOBS: usize = 16;
/// The sampled jobs of a line share these times. A run's start can be far slower or quicker than the
/// rest, so each goes on past its part of the first to finish some, but not past its part of the second.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(200);
const LONGEST_SAMPLE: Duration = Duration::from_millis(2000);
/// When an arena stops, its lanes hold only the starts of runs. After so many rounds those count little.
const ARENA_ROUNDS: u64 = 3;
const POLL: Duration = Duration::from_millis(20);

/// The time that some work takes.
#[derive(Clone, Copy, Default)]
pub struct Time {
    pub seconds: f64,
    /// Whether it may be far longer, because a sampled run got nowhere in the time that it had.
    pub is_lower_bound: bool,
}

/// What the remaining runs need, on the work's threads.
pub fn time_for(work: &Work<'_>) -> Result<Time> {
    let queue = Queue::new(work);
    let serial = time_for_a_line(work, &queue, &queue.serial, 1)?;
    let useful_threads = work.threads.min(queue.len(&queue.parallel) as usize).max(1);
    let parallel = time_for_a_line(work, &queue, &queue.parallel, useful_threads)?;
    // The thread that has the serial jobs joins the others afterwards.
    let shared = (serial.seconds + parallel.seconds * useful_threads as f64) / work.threads as f64;
    Ok(Time {
        seconds: shared.max(serial.seconds).max(parallel.seconds),
        is_lower_bound: serial.is_lower_bound || parallel.is_lower_bound,
    })
}

fn time_for_a_line(
    work: &Work<'_>,
    queue: &Queue<'_>,
    line: &Line,
    threads: usize,
) -> Result<Time> {
    let remaining = queue.remaining(line);
    if remaining == 0 {
        return Ok(Time::default());
    }
    let began = Instant::now();
    let jobs = queue.sample(line).take(SAMPLED_JOBS).collect_vec();
    let sampler =
        Sampler { work, share: remaining.div_ceil(threads as u64), parts: jobs.len() as u32 };
    let mut totals = Totals::default();
    for job in &jobs {
        sampler.measure(job, &mut totals)?;
        // A call into a plugin cannot be cut short, so a few jobs may use up the time of all.
        if began.elapsed() > LONGEST_SAMPLE + SHORTEST_SAMPLE || work.stop.load(Relaxed) {
            break;
        }
    }
    let running = remaining as f64 * totals.running.seconds / totals.lanes as f64 / threads as f64;
    // The threads go through the situations together, and so all wait for each to be built.
    let situation_count = queue.situation_count(line) as f64;
    let building = situation_count * totals.building / totals.situations.len() as f64;
    Ok(Time { seconds: building + running, ..totals.running })
}

/// Sums over the sampled jobs.
#[derive(Default)]
struct Totals {
    /// For one run of each.
    running: Time,
    lanes: usize,
    /// The seconds that it took to get the tasks of these situations ready.
    building: f64,
    situations: Vec<usize>,
}

struct Sampler<'a> {
    work: &'a Work<'a>,
    /// The runs that a thread would have to do.
    share: u64,
    /// The number of jobs that share the time.
    parts: u32,
}

impl Sampler<'_> {
    fn measure(&self, job: &Job, totals: &mut Totals) -> Result<()> {
        let plan = self.work.plan;
        let situation = job.situation(plan);
        let began = Instant::now();
        let task = plan.task(situation)?;
        totals.building += began.elapsed().as_secs_f64();
        if !totals.situations.contains(&situation) {
            totals.situations.push(situation);
        }

        let began = Instant::now();
        let runs = self.repeat(job, &task);
        let is_stuck = runs == 0.0;
        let repeats =
            if is_stuck { self.width(job, &task) as f64 } else { runs / job.lanes() as f64 };
        totals.running.seconds += began.elapsed().as_secs_f64() / repeats;
        totals.running.is_lower_bound |= is_stuck;
        totals.lanes += job.lanes();
        Ok(())
    }

    /// How many runs of the job are under way at once.
    fn width(&self, job: &Job, task: &Task) -> u64 {
        let plan = self.work.plan;
        let configuration = job.first_id().configuration;
        if !plan.plays_in_lockstep(configuration) {
            return 1;
        }
        let learner = plan.configurations[configuration].learner.plugin;
        arena_width(learner, task, &plan.protocol, self.share) as u64
    }

    /// Works on run after run of a job, and returns the progress made.
    fn repeat(&self, job: &Job, task: &Task) -> f64 {
        let began = Instant::now();
        let stop = &AtomicBool::new(false);
        let width = self.width(job, task);
        let fewest_started = if width == 1 { 1 } else { ARENA_ROUNDS * width };
        let is_wanted = |&run: &u64| {
            let is_enough = run >= fewest_started && began.elapsed() > SHORTEST_SAMPLE / self.parts;
            stop.fetch_or(is_enough, Relaxed);
            !is_enough
        };
        let runs = (0..self.share).take_while(is_wanted);
        let jobs = runs.map(|run| Job { run, banks: job.banks.clone() });
        let (sender, receiver) = crossbeam_channel::bounded(1);
        std::thread::scope(|scope| {
            python::spawn(scope, || {
                let outbox = Outbox::new(sender, stop, false);
                Worker::new(Context::new(self.work, task, outbox, false)).work(jobs, self.share);
            });
            self.count_progress(&receiver, stop)
        })
    }

    /// Stops the worker when its time is up, and waits for it.
    fn count_progress(&self, receiver: &Receiver<Vec<Event>>, stop: &AtomicBool) -> f64 {
        let began = Instant::now();
        let mut runs = 0.0;
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(batch) => {
                    if let Some(Event::Progress(more)) = batch.last() {
                        runs += more;
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return runs,
            }
            let patience = if runs > 0.0 { LONGEST_SAMPLE / self.parts } else { LONGEST_SAMPLE };
            stop.fetch_or(began.elapsed() > patience || self.work.stop.load(Relaxed), Relaxed);
        }
    }
}
