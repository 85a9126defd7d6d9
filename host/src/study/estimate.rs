//! What a study would cost.

use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::disk::Disk;
use super::stages::{Resources, shared_stages};
use crate::engine::{self, Shard, Time, Work};
use crate::format::Manifest;
use crate::plan::Plan;
use crate::record::{RunId, Stage};
use crate::results::Ledger;

/// The memory of the program with its plugins, and what it keeps for each configuration.
const PROGRAM_BYTES: u64 = 35 << 20;
const CONFIGURATION_BYTES: u64 = 2500;
/// The manifest is a tree of values before it is text, and then takes so many times its bytes.
const MANIFEST_RATIO: u64 = 10;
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
    /// If only so many problems were checked, and every figure is scaled from theirs.
    pub sampled_problems: Option<usize>,
}

/// What some runs cost.
#[derive(Default)]
struct Cost {
    runs: u64,
    time: Time,
    stored_bytes: f64,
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
        let mut cost = Cost::default();
        for (stage, configurations) in shared_stages(plan) {
            self.add_stage(stage, &configurations, resources, &mut cost)?;
        }
        let runs_to_do = cost.runs;
        let concludes = shard == Shard::WHOLE && runs_to_do > 0;
        if concludes {
            self.add_stage(Stage::Fresh, &self.stand_ins_for_winners(), resources, &mut cost)?;
        }

        let scale = plan.scale();
        let manifest_bytes = self.scaled(manifest.to_bytes()?.len() as u64);
        let stored_bytes = (scale * cost.stored_bytes) as u64;
        let mut disk_bytes = stored_bytes;
        if concludes && ledger.runs() == 0 {
            let summary_bytes = Disk { plan, manifest }.summary_bytes();
            disk_bytes = disk_bytes.saturating_add(manifest_bytes + summary_bytes);
        }
        let working = self.planning.as_secs_f64() + cost.time.seconds;
        let storing = SECONDS_FOR_A_RUN * cost.runs as f64 + SECONDS_FOR_A_BYTE * cost.stored_bytes;
        Ok(Estimate {
            configurations: self.scaled(plan.studied as u64) as usize,
            runs_each: plan.protocol.runs,
            reference_runs: self.scaled(plan.references().map(|index| plan.runs(index)).sum()),
            runs_done: self.scaled(ledger.runs()),
            runs_to_do: self.scaled(runs_to_do),
            seconds: scale * (working + storing),
            is_lower_bound: cost.time.is_lower_bound,
            memory_bytes: self.memory(resources.threads, stored_bytes, manifest_bytes),
            disk_bytes,
            sampled_problems: plan.is_sample().then(|| plan.problem_count()),
        })
    }

    /// What an amount of the plan's comes to in the whole study.
    fn scaled(&self, amount: u64) -> u64 {
        (self.plan.scale() * amount as f64).round() as u64
    }

    fn add_stage(
        &self,
        stage: Stage,
        configurations: &[usize],
        resources: &Resources<'_>,
        cost: &mut Cost,
    ) -> Result<()> {
        let &Self { plan, manifest, ledger, shard, .. } = self;
        let Resources { threads, stop, .. } = *resources;
        let is_done = &|id: RunId| stage != Stage::Fresh && ledger.done.contains(id);
        let work = Work { plan, stage, configurations, is_done, shard, threads, stop };
        let runs = work.remaining();
        let time = engine::time_for(&work)?;
        let run_bytes = Disk { plan, manifest }.mean_run_bytes(stage, configurations);
        cost.runs += runs;
        cost.time.seconds += time.seconds;
        cost.time.is_lower_bound |= time.is_lower_bound;
        cost.stored_bytes += runs as f64 * run_bytes;
        Ok(())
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

    fn memory(&self, threads: usize, stored_bytes: u64, manifest_bytes: u64) -> u64 {
        let plan = self.plan;
        let configurations = plan.configurations.len();
        let runs: u64 = (0..configurations).map(|index| plan.runs(index)).sum();
        let kept_scores = if Ledger::keeps_scores(self.manifest) { runs } else { 0 };
        let bookkeeping =
            CONFIGURATION_BYTES * configurations as u64 + size_of::<f64>() as u64 * kept_scores;
        let held = MOST_HELD_BYTES.min(stored_bytes / 2);
        PROGRAM_BYTES
            + self.scaled(bookkeeping)
            + held.max(MANIFEST_RATIO * manifest_bytes)
            + plan.size.peak(threads)
    }
}
