//! A stage's work, cut into jobs. A job is one run of a few banks, which share its experience.

use std::ops::Range;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use itertools::Itertools;

use crate::plan::{Plan, lane_bytes};
use crate::record::{RunId, Stage};
use crate::spread;

/// Past this many banks, sharing a stream saves nothing more.
const BANKS_IN_A_JOB: usize = 16;
/// Past this much of weights, traces and measurements, it costs more in the cache than it saves.
const JOB_BYTES: usize = 8 << 20;
/// With this many jobs each, threads or shards finish at about the same time.
const JOBS_FOR_BALANCE: u64 = 8;

/// One of `count` parts of a study, counting from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const USAGE: &str = "write I/N, where I counts from 0 and is less than N";
        let (index, count) = text.split_once('/').ok_or(USAGE)?;
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count)) if index < count => Ok(Self { index, count }),
            _ => Err(USAGE),
        }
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
        let queue = Queue::new(self);
        queue.remaining(&queue.parallel) + queue.remaining(&queue.serial)
    }

    /// Marks the shards, out of `unfinished.len()`, that have some of these runs left to do.
    pub fn mark_shards(&self, unfinished: &mut [bool]) {
        let queue = Queue::new(self);
        for (bank, run) in itertools::iproduct!(0..queue.banks.len(), 0..queue.runs) {
            let shard = queue.shard_of(bank, run, unfinished.len() as u64);
            unfinished[shard as usize] |= queue.wanted(bank, run).next().is_some();
        }
    }
}

pub(super) struct Job {
    pub run: u64,
    /// The configurations in each bank's lanes.
    pub banks: Vec<Vec<usize>>,
}

impl Job {
    pub fn first_id(&self) -> RunId {
        RunId { configuration: self.banks[0][0], run: self.run }
    }

    pub fn situation(&self, plan: &Plan) -> usize {
        plan.configurations[self.banks[0][0]].situation
    }

    pub fn lanes(&self) -> usize {
        self.banks.iter().map(Vec::len).sum()
    }

    /// Two jobs that make up this one, which has more than one lane.
    pub fn halves(&self) -> [Self; 2] {
        let halves = match &self.banks[..] {
            [lanes] => {
                let (first, second) = lanes.split_at(lanes.len().div_ceil(2));
                [vec![first.to_vec()], vec![second.to_vec()]]
            }
            banks => {
                let (first, second) = banks.split_at(banks.len().div_ceil(2));
                [first.to_vec(), second.to_vec()]
            }
        };
        halves.map(|banks| Self { run: self.run, banks })
    }
}

pub(super) struct Queue<'a> {
    work: &'a Work<'a>,
    banks: Vec<Vec<usize>>,
    runs: u64,
    /// The jobs for any thread, and those that must all be on one.
    pub parallel: Line,
    pub serial: Line,
}

/// Jobs that wait to be taken: each run of each group.
#[derive(Default)]
pub(super) struct Line {
    /// The ranges of a queue's banks that share a job.
    groups: Vec<Range<usize>>,
    next_job: AtomicU64,
}

impl<'a> Queue<'a> {
    pub fn new(work: &'a Work<'a>) -> Self {
        let plan = work.plan;
        let banks = plan.banks(work.configurations.iter().copied());
        let runs = work.configurations.first().map_or(0, |&first| plan.runs(first));
        // Grouping changes no result, so it may suit the threads.
        let bank_runs = banks.len() as u64 * runs / work.shard.count;
        let balanced = bank_runs / (JOBS_FOR_BALANCE * work.threads as u64);
        let most_banks = BANKS_IN_A_JOB.min(balanced as usize);
        let mut groups: Vec<Range<usize>> = Vec::new();
        for bank in 0..banks.len() {
            match groups.last_mut() {
                Some(group)
                    if group.len() < most_banks
                        && can_share_a_job(plan, &banks[group.start..=bank]) =>
                {
                    group.end += 1;
                }
                _ => groups.push(bank..bank + 1),
            }
        }
        let mut queue =
            Self { work, banks, runs, parallel: Line::default(), serial: Line::default() };
        for group in groups {
            let is_serial = plan.is_serial(queue.banks[group.start][0]);
            let line = if is_serial { &mut queue.serial } else { &mut queue.parallel };
            line.groups.push(group);
        }
        queue
    }

    /// The number of jobs in a line, done or not.
    pub fn len(&self, line: &Line) -> u64 {
        line.groups.len() as u64 * self.runs
    }

    /// The jobs of a line that no other thread takes first.
    pub fn jobs(&self, line: &Line) -> impl Iterator<Item = Job> {
        std::iter::from_fn(|| self.take(line))
    }

    /// The next job that has anything left to do.
    fn take(&self, line: &Line) -> Option<Job> {
        loop {
            let index = line.next_job.fetch_add(1, Relaxed);
            if index >= self.len(line) {
                return None;
            }
            let run = index % self.runs;
            let group = line.groups[(index / self.runs) as usize].clone();
            let banks = group.map(|bank| Vec::from_iter(self.wanted(bank, run)));
            let banks = Vec::from_iter(banks.filter(|lanes| !lanes.is_empty()));
            if !banks.is_empty() {
                return Some(Job { run, banks });
            }
        }
    }

    /// The first run of each of a line's groups. However few are taken, they are evenly spread.
    pub fn sample(&self, line: &Line) -> impl Iterator<Item = Job> {
        let count = line.groups.len();
        let shares = (0..).map(|step| (0.5 + spread::point(step)).fract());
        let positions =
            shares.map(move |share| (share * count as f64) as usize).unique().take(count);
        positions.map(|at| Job { run: 0, banks: self.banks[line.groups[at].clone()].to_vec() })
    }

    /// The number of situations that a line's jobs go through.
    pub fn situation_count(&self, line: &Line) -> usize {
        let firsts = line.groups.iter().map(|group| self.banks[group.start][0]);
        firsts.map(|first| self.work.plan.configurations[first].situation).dedup().count()
    }

    /// The runs of a line that this shard has yet to do.
    pub fn remaining(&self, line: &Line) -> u64 {
        let banks = line.groups.iter().cloned().flatten();
        let bank_runs = itertools::iproduct!(banks, 0..self.runs);
        bank_runs.map(|(bank, run)| self.wanted(bank, run).count() as u64).sum()
    }

    /// Whole runs where they divide evenly enough, which keeps banks together on their stream.
    fn shard_of(&self, bank: usize, run: u64, shards: u64) -> u64 {
        if self.runs.is_multiple_of(shards) || self.runs / shards >= JOBS_FOR_BALANCE {
            run % shards
        } else {
            (run * self.banks.len() as u64 + bank as u64) % shards
        }
    }

    /// The configurations of a bank whose run this shard has yet to do.
    fn wanted(&self, bank: usize, run: u64) -> impl Iterator<Item = usize> {
        let shard = self.work.shard;
        let is_ours = self.shard_of(bank, run, shard.count) == shard.index;
        let lanes = if is_ours { &self.banks[bank][..] } else { &[] };
        let is_done = move |configuration| (self.work.is_done)(RunId { configuration, run });
        lanes.iter().copied().filter(move |&configuration| !is_done(configuration))
    }
}

/// Whether the last of these banks can join the others.
fn can_share_a_job(plan: &Plan, banks: &[Vec<usize>]) -> bool {
    let first = &plan.configurations[banks[0][0]];
    let last = &plan.configurations[banks[banks.len() - 1][0]];
    let shape = &plan.situations[last.situation].outline.shape;
    let bytes = |lanes: &Vec<usize>| {
        let learner = plan.configurations[lanes[0]].learner.plugin;
        lanes.len() * lane_bytes(learner, shape, &plan.protocol)
    };
    let shares_experience = last.strategy.is_none() && !plan.is_control();
    let is_alike = plan.is_serial(banks[0][0]) == plan.is_serial(banks[banks.len() - 1][0]);
    shares_experience
        && is_alike
        && last.situation == first.situation
        && banks.iter().map(bytes).sum::<usize>() <= JOB_BYTES
}
