//! A study from end to end: the stages in order, each doing only what is not yet stored.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, bail};

use crate::analysis::{self, Verdict};
use crate::engine::{Shard, Sink, Stage, Work};
use crate::plan::Plan;
use crate::results::{self, Ledger, Manifest, Results, Store};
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
        results::clear(folder)?;
    }
    results::claim(folder, &manifest)?;
    Results::with_manifest(folder, manifest)
}

/// Calls `act` with the work of each stage that can be shared among shards.
pub fn for_each_stage(
    plan: &Plan,
    ledger: &Ledger,
    shard: Shard,
    means: Means<'_>,
    mut act: impl FnMut(&Work<'_>) -> Result<()>,
) -> Result<()> {
    let (is_done, Means { threads, stop, .. }) = (&|id| ledger.done.contains(id), means);
    [(Stage::Study, 0..plan.studied), (Stage::Reference, plan.references())]
        .into_iter()
        .try_for_each(|(stage, range)| {
            act(&Work {
                plan,
                stage,
                configurations: &range.collect::<Vec<_>>(),
                is_done,
                shard,
                threads,
                stop,
            })
        })
}

/// Does this shard's part of the study and of the reference sweep.
pub fn run(plan: &Plan, results: &mut Results, shard: Shard, means: Means<'_>) -> Result<()> {
    let Results { folder, manifest, ledger } = results;
    let before = Ledger { done: ledger.done.clone(), ..Ledger::empty(manifest) };
    // What failed before is tried again. A shard cannot tell whose failure it was, so leaves it.
    for (configuration, tally) in ledger.tallies.iter_mut().enumerate() {
        if tally.failure.take().is_some() && shard == Shard::WHOLE {
            Store::new(folder, manifest, Stage::Study).forget_failure(configuration)?;
        }
    }
    for_each_stage(plan, &before, shard, means, |work| {
        perform(work, folder, manifest, ledger, means)
    })
}

/// Gives the winners their fresh runs, if there is a plan to run, and writes every table and figure.
pub fn conclude(plan: Option<&Plan>, results: &mut Results, means: Means<'_>) -> Result<Verdict> {
    let Results { folder, manifest, ledger } = &mut *results;
    let stores = [Stage::Study, Stage::Reference].map(|stage| Store::new(folder, manifest, stage));
    stores.iter().try_for_each(|store| ledger.catch_up(store))?;
    if ledger.is_untidy {
        stores.iter().try_for_each(Store::tidy)?;
    }
    results.export()?;

    let Results { folder, manifest, .. } = &*results;
    let needs_fresh = |winner: &usize| {
        manifest.has_contest
            && !manifest.problems[manifest.configurations[*winner].problem].recorded
    };
    let winners: Vec<usize> =
        analysis::contests(results).iter().filter_map(|it| it.winner).filter(needs_fresh).collect();
    if let Some(plan) = plan.filter(|_| !winners.is_empty() && results.all_unfinished().1 == 0) {
        let mut fresh = Ledger::load(folder, manifest, &[Stage::Fresh])?;
        let (done, Means { threads, stop, .. }) = (fresh.done.clone(), means);
        let is_done = &|id| done.contains(id);
        let work = Work {
            plan,
            stage: Stage::Fresh,
            configurations: &winners,
            is_done,
            shard: Shard::WHOLE,
            threads,
            stop,
        };
        perform(&work, folder, manifest, &mut fresh, means)?;
        if fresh.is_untidy {
            results.store(Stage::Fresh).tidy()?;
        }
    }
    let verdict = Verdict::of(results)?;
    verdict.export(results)?;
    report::write(results, &verdict)?;
    Ok(verdict)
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
