//! The queue of jobs. A job is one run of a few banks, which share its stream of experience.

use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{RunId, Work};

/// Past this many banks, sharing a stream saves nothing more.
const BANKS_IN_A_JOB: usize = 16;
/// Past this much of weights and measurements, it costs more in the cache than it saves.
const JOB_BYTES: usize = 4 << 20;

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
        let parsed = text
            .split_once('/')
            .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard = parsed
            .map(|(index, count)| Self { index, count })
            .filter(|shard| shard.index < shard.count);
        shard.ok_or("write I/N, where I counts from 0 and is less than N")
    }
}

pub(super) struct Jobs<'a> {
    work: &'a Work<'a>,
    pub banks: Vec<Vec<usize>>,
    /// Ranges of `banks`.
    pub groups: Vec<std::ops::Range<usize>>,
    runs: u64,
    next: AtomicU64,
}

impl<'a> Jobs<'a> {
    pub fn new(work: &'a Work<'a>) -> Self {
        let plan = work.plan;
        let banks = plan.banks(work.configurations.iter().copied());
        let runs = work.configurations.first().map_or(0, |&first| plan.runs(first));
        // Grouping changes no result, so it may suit the threads: each should get several jobs.
        let spread = banks.len() as u64 * runs / work.shard.count / (8 * work.threads as u64);
        let mut groups: Vec<std::ops::Range<usize>> = Vec::new();
        for (index, bank) in banks.iter().enumerate() {
            let it = &plan.configurations[bank[0]];
            let (task, points) = (&plan.situations[it.situation].task, plan.protocol.points());
            let lane_bytes = 8 * (task.shape.features as usize + points);
            let joins = |group: &std::ops::Range<usize>| {
                let lanes: usize = banks[group.start..=index].iter().map(Vec::len).sum();
                let same = it.strategy.is_none()
                    && plan.configurations[banks[group.start][0]].situation == it.situation;
                same && group.len() < BANKS_IN_A_JOB.min(spread as usize)
                    && lanes * lane_bytes <= JOB_BYTES
            };
            match groups.last_mut() {
                Some(group) if joins(group) => group.end += 1,
                _ => groups.push(index..index + 1),
            }
        }
        Self { work, banks, groups, runs, next: AtomicU64::new(0) }
    }

    pub fn count(&self) -> u64 {
        self.groups.len() as u64 * self.runs
    }

    /// The next job that has anything left to do: its run, and its banks' configurations.
    pub fn take(&self) -> Option<(u64, Vec<Vec<usize>>)> {
        let indices = std::iter::repeat_with(|| self.next.fetch_add(1, Relaxed))
            .take_while(|&it| it < self.count());
        let mut jobs = indices.map(|index| {
            (index % self.runs, self.job((index / self.runs) as usize, index % self.runs))
        });
        jobs.find(|(_, banks)| !banks.is_empty())
    }

    fn job(&self, group: usize, run: u64) -> Vec<Vec<usize>> {
        let lanes =
            self.groups[group].clone().map(|bank| self.wanted(bank, run).collect::<Vec<usize>>());
        lanes.filter(|lanes| !lanes.is_empty()).collect()
    }

    pub fn remaining(&self) -> u64 {
        let jobs = itertools::iproduct!(0..self.banks.len(), 0..self.runs);
        jobs.map(|(bank, run)| self.wanted(bank, run).count() as u64).sum()
    }

    /// Marks the shards, out of `unfinished.len()`, that have runs left to do.
    pub fn mark_shards(&self, unfinished: &mut [bool]) {
        for (bank, run) in itertools::iproduct!(0..self.banks.len(), 0..self.runs) {
            unfinished[self.shard_of(bank, run, unfinished.len() as u64) as usize] |=
                self.wanted(bank, run).next().is_some();
        }
    }

    /// Whole runs where they divide evenly enough, which keeps banks together on their stream.
    fn shard_of(&self, bank: usize, run: u64, shards: u64) -> u64 {
        let by_run = self.runs.is_multiple_of(shards) || self.runs / shards >= 8;
        (if by_run { run } else { run * self.banks.len() as u64 + bank as u64 }) % shards
    }

    fn wanted(&self, bank: usize, run: u64) -> impl Iterator<Item = usize> {
        let ours = self.shard_of(bank, run, self.work.shard.count) == self.work.shard.index;
        let lanes = if ours { &self.banks[bank][..] } else { &[] };
        lanes
            .iter()
            .copied()
            .filter(move |&configuration| !(self.work.is_done)(RunId { configuration, run }))
    }
}
