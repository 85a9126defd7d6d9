//! Giving the engine each stage's work, and the sinks that store it.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis;
use crate::engine::{self, Shard, Sink, Work};
use crate::format::Manifest;
use crate::plan::Plan;
use crate::record::Stage;
use crate::results::{EVENTS, Ledger, Results, RunSet, SHARD_EVENTS, Store, Upkeep, notes};
use crate::scenario::Output;
use crate::sinks::{Jsonl, Log, Recorder};
use crate::text;

const MOST_THREADS: usize = 1024;

/// What the caller gives a study to work with.
pub struct Resources<'a> {
    pub threads: usize,
    /// Set it to stop early. Finished runs are kept.
    pub stop: &'a AtomicBool,
    /// They see the same events as the study's own sinks.
    pub sinks: Vec<&'a mut dyn Sink>,
}

impl Resources<'_> {
    /// Those that are asked for, or else all that the machine or Slurm grants.
    pub fn threads_for(asked: Option<NonZeroUsize>) -> usize {
        // Slurm may grant fewer CPUs than it lets the job see.
        let granted = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
            .iter()
            .find_map(|name| std::env::var(name).ok()?.parse().ok());
        let available = std::thread::available_parallelism().ok().into_iter().chain(granted).min();
        asked.or(available).map_or(1, NonZeroUsize::get).min(MOST_THREADS)
    }
}

/// Where a study's runs came from.
#[derive(Clone, Copy, Default)]
pub struct Reuse {
    pub reused: u64,
    pub computed: u64,
}

impl std::fmt::Display for Reuse {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let reused = text::count(self.reused, "stored run");
        write!(formatter, "Reused {reused}, and computed {}.", text::count(self.computed, "run"))
    }
}

/// The stages that shards share, each with its configurations.
pub(super) fn shared_stages(plan: &Plan) -> [(Stage, Vec<usize>); 2] {
    [(Stage::Study, (0..plan.studied).collect()), (Stage::Reference, plan.references().collect())]
}

pub(super) fn unfinished_shards(plan: &Plan, done: &RunSet, shards: usize) -> Vec<usize> {
    let mut is_unfinished = vec![false; shards];
    for (stage, configurations) in shared_stages(plan) {
        let work = Work {
            plan,
            stage,
            configurations: &configurations,
            is_done: &|id| done.contains(id),
            shard: Shard::WHOLE,
            threads: 1,
            stop: &AtomicBool::new(false),
        };
        work.mark_shards(&mut is_unfinished);
    }
    is_unfinished.into_iter().positions(|is_unfinished| is_unfinished).collect()
}

/// Does a shard's part of the study and of the reference sweep.
pub(super) fn run_shard(
    plan: &Plan,
    results: &mut Results,
    shard: Shard,
    resources: &mut Resources<'_>,
) -> Result<Reuse> {
    let Results { folder, manifest, ledger } = results;
    let reused = ledger.runs();
    // What failed before is tried again. A shard cannot tell whose failure it was, so leaves it.
    for (configuration, tally) in ledger.tallies.iter_mut().enumerate() {
        if tally.failure.take().is_some() && shard == Shard::WHOLE {
            notes::forget_failure(folder, manifest, configuration)?;
        }
    }
    let has_events = [EVENTS, SHARD_EVENTS].iter().any(|name| folder.join(name).exists());
    if manifest.protocol.outputs.contains(&Output::Jsonl) && reused > 0 && !has_events {
        tracing::warn!(
            "runs that are already stored add nothing to {EVENTS}; to have their events too, run \
             into a new folder with `--out`"
        );
    }
    let runner = StageRunner { plan, folder, manifest, shard };
    for (stage, configurations) in shared_stages(plan) {
        runner.run(stage, &configurations, ledger, resources)?;
    }
    Ok(Reuse { reused, computed: ledger.runs() - reused })
}

/// Gives the winners their fresh runs, if there is a plan. Returns the number that failed.
pub(super) fn run_winners(
    plan: Option<&Plan>,
    results: &Results,
    resources: &mut Resources<'_>,
    reuse: &mut Reuse,
) -> Result<u64> {
    let Results { folder, manifest, .. } = results;
    let upkeep = Upkeep { folder, manifest, stages: &[Stage::Fresh] };
    let mut ledger = upkeep.load()?;
    let mut failed = 0;
    if let Some(plan) = plan.filter(|_| results.is_complete()) {
        let winners = analysis::due_fresh_runs(results);
        let runs =
            |ledger: &Ledger| winners.iter().map(|&winner| ledger.tallies[winner].runs).sum();
        let reused: u64 = runs(&ledger);
        let runner = StageRunner { plan, folder, manifest, shard: Shard::WHOLE };
        runner.run(Stage::Fresh, &winners, &mut ledger, resources)?;
        reuse.reused += reused;
        reuse.computed += runs(&ledger) - reused;
        failed = winners.len() as u64 * manifest.protocol.runs - runs(&ledger);
    }
    upkeep.settle(&mut ledger)?;
    Ok(failed)
}

struct StageRunner<'a> {
    plan: &'a Plan,
    folder: &'a Path,
    manifest: &'a Manifest,
    shard: Shard,
}

impl StageRunner<'_> {
    /// Makes the runs that the ledger lacks, and adds them to it.
    fn run(
        &self,
        stage: Stage,
        configurations: &[usize],
        ledger: &mut Ledger,
        resources: &mut Resources<'_>,
    ) -> Result<()> {
        let &Self { plan, folder, manifest, shard } = self;
        let Resources { threads, stop, .. } = *resources;
        let done = ledger.done.clone();
        let is_done = &|id| done.contains(id);
        let work = Work { plan, stage, configurations, is_done, shard, threads, stop };
        let runs = work.remaining();
        if runs == 0 {
            return Ok(());
        }
        tracing::info!("{}: {} to do", stage.title(), text::count(runs, "run"));

        let mut recorder = Recorder::new(Store::new(folder, manifest, stage), ledger)?;
        let mut log = Log::new(manifest);
        let mut jsonl;
        let mut sinks: Vec<&mut dyn Sink> = vec![&mut recorder, &mut log];
        if manifest.protocol.outputs.contains(&Output::Jsonl) && stage != Stage::Reference {
            jsonl = Jsonl::new(folder, manifest, stage, shard)?;
            sinks.push(&mut jsonl);
        }
        for sink in &mut resources.sinks {
            sink.open(manifest, stage, runs)?;
            sinks.push(*sink);
        }
        engine::execute(&work, &mut sinks)?;
        if stop.load(Relaxed) {
            bail!(
                "stopped; finished runs are kept in {}, and the same command goes on from them",
                folder.display()
            );
        }
        Ok(())
    }
}
