//! What a study would cost.

use super::stages::{Resources, shared_stages};
use crate::engine::{self, Shard, Work};
use crate::plan::Plan;
use crate::results::Ledger;

pub struct Estimate {
    pub configurations: usize,
    pub runs_each: u64,
    /// Of the whole reference sweep.
    pub reference_runs: u64,
    pub runs_done: u64,
    pub runs_to_do: u64,
    pub seconds: f64,
    pub memory_bytes: u64,
    pub disk_bytes: u64,
}

impl Estimate {
    pub(super) fn new(
        plan: &Plan,
        ledger: &Ledger,
        shard: Shard,
        resources: &Resources<'_>,
    ) -> Self {
        let Resources { threads, stop, .. } = *resources;
        let is_done = &|id| ledger.done.contains(id);
        let mut runs_to_do = 0;
        let mut seconds = 0.0;
        for (stage, configurations) in &shared_stages(plan) {
            let work = Work { plan, stage: *stage, configurations, is_done, shard, threads, stop };
            runs_to_do += work.remaining();
            seconds += engine::seconds_for(&work);
        }
        let size = plan.size();
        Self {
            configurations: plan.studied,
            runs_each: plan.protocol.runs,
            reference_runs: plan.references().map(|index| plan.runs(index)).sum(),
            runs_done: ledger.runs(),
            runs_to_do,
            seconds,
            memory_bytes: size.shared + threads as u64 * size.per_thread,
            disk_bytes: runs_to_do.saturating_mul(size.per_run),
        }
    }
}
