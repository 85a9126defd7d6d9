//! What a study would cost.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::disk::Disk;
use super::stages::{Resources, shared_stages};
use crate::engine::{self, Shard, Work};
use crate::format::Manifest;
use crate::plan::Plan;
use crate::record::{RunId, Stage};
use crate::results::Ledger;

/// The memory of the program with its plugins, and what it keeps for each configuration.
const PROGRAM_BYTES: u64 = 35 << 20;
const CONFIGURATION_BYTES: u64 = 2500;
/// Runs wait for their file, and are read back to be put in order, but never more than so many bytes.
const MOST_HELD_BYTES: u64 = 48 << 20;
/// Counting, storing and reading back are not sampled, since a dry run writes nothing.
const SECONDS_FOR_A_RUN: f64 = 1e-6;
const SECONDS_FOR_A_BYTE: f64 = 2e-9;

pub struct Estimate {
    pub configurations: usize,
    pub runs_each: u64,
    /// Of the whole reference sweep.
    pub reference_runs: u64,
    pub runs_done: u64,
    pub runs_to_do: u64,
    pub seconds: f64,
    /// Whether it may take far longer, because a sampled run got nowhere in the time that it had.
    pub is_lower_bound: bool,
    pub memory_bytes: u64,
    pub disk_bytes: u64,
}

/// A study that is planned, and what its folder holds.
pub(super) struct Outlook<'a> {
    pub plan: &'a Plan,
    /// How long that took. A run would do it again.
    pub planning: Duration,
    pub manifest: &'a Manifest,
    pub ledger: &'a Ledger,
    pub shard: Shard,
}

impl Outlook<'_> {
    pub fn estimate(&self, resources: &Resources<'_>) -> Result<Estimate> {
        let &Self { plan, manifest, ledger, shard, .. } = self;
        let Resources { threads, stop, .. } = *resources;
        let disk = Disk { plan, manifest };
        let mut estimate = Estimate {
            configurations: plan.studied,
            runs_each: plan.protocol.runs,
            reference_runs: plan.references().map(|index| plan.runs(index)).sum(),
            runs_done: ledger.runs(),
            runs_to_do: 0,
            seconds: self.planning.as_secs_f64(),
            is_lower_bound: false,
            memory_bytes: 0,
            disk_bytes: 0,
        };
        let fresh = (Stage::Fresh, self.stand_ins_for_winners());
        for (stage, configurations) in shared_stages(plan).into_iter().chain([fresh]) {
            if stage == Stage::Fresh && (estimate.runs_to_do == 0 || shard != Shard::WHOLE) {
                break;
            }
            let is_done = &|id: RunId| stage != Stage::Fresh && ledger.done.contains(id);
            let configurations = &configurations;
            let work = Work { plan, stage, configurations, is_done, shard, threads, stop };
            let runs = work.remaining();
            let bytes = runs as f64 * disk.mean_run_bytes(stage, configurations);
            let time = engine::time_for(&work)?;
            estimate.runs_to_do += if stage == Stage::Fresh { 0 } else { runs };
            estimate.disk_bytes = estimate.disk_bytes.saturating_add(bytes as u64);
            estimate.seconds += time.seconds + SECONDS_FOR_A_RUN * runs as f64;
            estimate.is_lower_bound |= time.is_lower_bound;
        }
        let manifest_bytes = manifest.to_bytes()?.len() as u64;
        estimate.memory_bytes = self.memory(threads, estimate.disk_bytes) + manifest_bytes;
        if estimate.runs_done == 0 {
            let summary = if shard == Shard::WHOLE { disk.summary_bytes() } else { 0 };
            estimate.disk_bytes = estimate.disk_bytes.saturating_add(manifest_bytes + summary);
        }
        estimate.seconds += SECONDS_FOR_A_BYTE * estimate.disk_bytes as f64;
        Ok(estimate)
    }

    /// The winners are not known yet, so the middle configuration of each entry on each problem
    /// stands in for its own. A recording has no fresh runs to give.
    fn stand_ins_for_winners(&self) -> Vec<usize> {
        let manifest = self.manifest;
        if !manifest.has_contest {
            return Vec::new();
        }
        let contests = manifest.contests().into_values();
        let middles = contests.map(|configurations| configurations[configurations.len() / 2]);
        middles.filter(|&middle| !manifest.problem_of(middle).recorded).sorted().collect()
    }

    fn memory(&self, threads: usize, stored_bytes: u64) -> u64 {
        let plan = self.plan;
        let configurations = plan.configurations.len();
        let runs: u64 = (0..configurations).map(|index| plan.runs(index)).sum();
        let kept_scores = if Ledger::keeps_scores(self.manifest) { runs } else { 0 };
        PROGRAM_BYTES
            + CONFIGURATION_BYTES * configurations as u64
            + size_of::<f64>() as u64 * kept_scores
            + MOST_HELD_BYTES.min(stored_bytes / 2)
            + plan.size.peak(threads)
    }
}
