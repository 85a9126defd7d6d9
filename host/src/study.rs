//! A study from end to end: the stages in order, each doing only what is not yet stored.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, bail};

use crate::analysis::{self, Verdict};
use crate::engine::{RunId, Shard, Sink, Stage, Work};
use crate::plan::Plan;
use crate::results::{self, Done, Ledger, Manifest, Results, Store};
use crate::scenario::Output;
use crate::sinks::{Jsonl, Log, Progress, Recorder};
use crate::{report, text};

/// The means that a study may use.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    pub threads: usize,
    pub shows_progress: bool,
    /// Set by Ctrl-C.
    pub stop: &'a AtomicBool,
}

/// Claims the folder, and finds what it holds already.
pub fn begin(plan: &Plan, folder: &Path, overwrite: bool) -> Result<Results> {
    let manifest = Manifest::of(plan)?;
    if overwrite {
        results::overwrite(folder, &manifest)?;
    } else {
        results::claim(folder, &manifest)?;
    }
    Results::with_manifest(folder, manifest)
}

impl<'a> Means<'a> {
    fn work(
        self,
        plan: &'a Plan,
        stage: Stage,
        configurations: &'a [usize],
        shard: Shard,
        is_done: IsDone<'a>,
    ) -> Work<'a> {
        Work { plan, stage, configurations, is_done, shard, threads: self.threads, stop: self.stop }
    }
}

type IsDone<'a> = &'a (dyn Fn(RunId) -> bool + Sync);

/// Calls `act` with the work of each stage that can be shared among shards.
pub fn for_each_stage(
    plan: &Plan,
    done: &Done,
    shard: Shard,
    means: Means<'_>,
    mut act: impl FnMut(&Work<'_>) -> Result<()>,
) -> Result<()> {
    for (stage, range) in [(Stage::Study, 0..plan.studied), (Stage::Reference, plan.references())] {
        act(&means.work(plan, stage, &Vec::from_iter(range), shard, &|id| done.contains(id)))?;
    }
    Ok(())
}

/// Does this shard's part of the study and of the reference sweep.
pub fn run(plan: &Plan, results: &mut Results, shard: Shard, means: Means<'_>) -> Result<()> {
    let Results { folder, manifest, ledger } = results;
    // What failed before is tried again. A shard cannot tell whose failure it was, so leaves it.
    for (configuration, tally) in ledger.tallies.iter_mut().enumerate() {
        if tally.failure.take().is_some() && shard == Shard::WHOLE {
            Store::new(folder, manifest, Stage::Study).forget_failure(configuration)?;
        }
    }
    for_each_stage(plan, &ledger.done.clone(), shard, means, |work| {
        perform(work, folder, manifest, ledger, means)
    })
}

/// Gives the winners their fresh runs, if there is a plan to run, and writes every table and figure.
/// Returns the verdict, and the number of fresh runs that failed.
pub fn conclude(
    plan: Option<&Plan>,
    results: &mut Results,
    means: Means<'_>,
) -> Result<(Verdict, u64)> {
    let Results { folder, manifest, ledger } = &mut *results;
    let stores = [Stage::Study, Stage::Reference].map(|stage| Store::new(folder, manifest, stage));
    stores.iter().try_for_each(|store| ledger.catch_up(store))?;
    if ledger.is_untidy {
        stores.iter().try_for_each(Store::tidy)?;
    }
    results.export()?;
    let plan = plan.filter(|_| results.all_unfinished().1 == 0);
    let failed = plan.map_or(Ok(0), |plan| run_winners(plan, results, means))?;
    let verdict = Verdict::of(results)?;
    verdict.export(results)?;
    report::write(results, &verdict)?;
    Ok((verdict, failed))
}

/// Returns the number of fresh runs that failed.
fn run_winners(plan: &Plan, results: &Results, means: Means<'_>) -> Result<u64> {
    let (Results { folder, manifest, .. }, winners) = (results, analysis::due_fresh_runs(results));
    let mut fresh = Ledger::load(folder, manifest, &[Stage::Fresh])?;
    let done = fresh.done.clone();
    let is_done = |id| done.contains(id);
    let work = means.work(plan, Stage::Fresh, &winners, Shard::WHOLE, &is_done);
    perform(&work, folder, manifest, &mut fresh, means)?;
    if fresh.is_untidy {
        results.store(Stage::Fresh).tidy()?;
    }
    Ok(winners.iter().map(|&it| manifest.runs(it) - fresh.tallies[it].runs).sum())
}

fn perform(
    work: &Work<'_>,
    folder: &Path,
    manifest: &Manifest,
    ledger: &mut Ledger,
    means: Means<'_>,
) -> Result<()> {
    let (runs, stage) = (work.remaining(), work.stage);
    let title = match stage {
        Stage::Study => "study",
        Stage::Reference => "reference sweep",
        Stage::Fresh => "fresh runs of the winners",
    };
    if runs == 0 {
        return Ok(());
    }
    tracing::info!("{title}: {} to do", text::count(runs, "run"));
    let mut recorder = Recorder::new(Store::new(folder, manifest, stage), ledger)?;
    let mut log = Log::new(manifest);
    let wants_jsonl = manifest.protocol.sinks.contains(&Output::Jsonl) && stage != Stage::Reference;
    let mut jsonl =
        wants_jsonl.then(|| Jsonl::new(folder, manifest, stage, work.shard)).transpose()?;
    let mut progress = means.shows_progress.then(|| Progress::new(title, runs)).transpose()?;
    let mut sinks: Vec<&mut dyn Sink> = vec![&mut recorder, &mut log];
    sinks.extend(jsonl.as_mut().map(|sink| sink as &mut dyn Sink));
    sinks.extend(progress.as_mut().map(|sink| sink as &mut dyn Sink));
    work.run(&mut sinks)?;
    if means.stop.load(Relaxed) {
        bail!(
            "stopped; finished runs are kept in {}, and the same command goes on from them",
            folder.display()
        );
    }
    Ok(())
}
