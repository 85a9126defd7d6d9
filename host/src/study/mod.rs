//! A study from end to end: the library's entry point. Each stage does only what is not stored.

mod columns;
mod comparing;
mod conclusion;
mod disk;
mod estimate;
mod manifest;
mod reranking;
mod solution;
mod stages;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
pub use comparing::{Verdict, compare, report_together};
pub use conclusion::Conclusion;
pub use estimate::Estimate;
use estimate::Outlook;
pub use reranking::Reranking;
pub use solution::Solution;
pub use stages::{Resources, Reuse};

use crate::engine::Shard;
use crate::format::Manifest;
use crate::plan::Plan;
use crate::plugins::Registry;
use crate::results::{self, Ledger, Pruned, Results, Upkeep};
use crate::scenario::{Document, Scenario};
use crate::{files, text, warnings};

const CHANGED: &str = "a plugin, an input file or tdlab has changed since the study began";
/// A dry run plans so many of a scenario's environments, and the rest only if that is quick.
const SAMPLED_ENVIRONMENTS: f64 = 100.0;
const QUICK_PLANNING: Duration = Duration::from_secs(5);

/// A scenario that has passed every check, and the folder for its results.
pub struct Study {
    plan: Plan,
    manifest: Manifest,
    folder: PathBuf,
    origin: Origin,
    /// How long it took to plan.
    planning: Duration,
}

/// How the study stands to what its folder holds.
#[derive(PartialEq)]
enum Origin {
    /// It is a scenario, which keeps the stored runs.
    Scenario,
    /// The same, but it discards them.
    Overwriting,
    /// It is the folder's own study.
    Folder,
    /// The same, but a plugin or an input file has changed, or tdlab's own revision.
    ChangedFolder,
}

/// The part of a study that is left, for a cluster to do.
pub struct Backlog {
    pub name: String,
    pub folder: PathBuf,
    pub unfinished_shards: Vec<usize>,
}

impl Study {
    /// Plans a scenario, and writes nothing. The folder is `results/NAME` unless one is given.
    pub fn new(document: &Document, plugins: &Registry, folder: Option<&Path>) -> Result<Self> {
        Self::of_share(document, plugins, folder, |_| 1.0)
    }

    /// The same, only to be estimated. If that would take long, it has a sample of the environments.
    pub(crate) fn for_estimate(
        document: &Document,
        plugins: &Registry,
        folder: Option<&Path>,
    ) -> Result<Self> {
        let share = |scenario: &Scenario| {
            let environments = scenario.problems.iter().map(|problem| problem.environment.size());
            SAMPLED_ENVIRONMENTS / environments.sum::<f64>()
        };
        let sample = Self::of_share(document, plugins, folder, share)?;
        let is_slow = sample.planning.mul_f64(sample.plan.scale()) > QUICK_PLANNING;
        if sample.plan.is_sample() && !is_slow {
            return Self::new(document, plugins, folder);
        }
        Ok(sample)
    }

    fn of_share(
        document: &Document,
        plugins: &Registry,
        folder: Option<&Path>,
        share_of: impl Fn(&Scenario) -> f64,
    ) -> Result<Self> {
        let began = Instant::now();
        let (planned, warnings) = warnings::collect(|| {
            let scenario = Scenario::read(document, plugins)?;
            let share = share_of(&scenario);
            Plan::new(scenario, share)
        });
        let (plan, problems) = planned?;
        let manifest = manifest::describe(&plan, problems, warnings);
        let folder = match folder {
            Some(folder) => folder.to_owned(),
            None => Path::new("results").join(text::file_name(&plan.scenario.name)),
        };
        Ok(Self { plan, manifest, folder, origin: Origin::Scenario, planning: began.elapsed() })
    }

    /// The study that a results folder shows, with the plugins and input files that are at hand.
    pub fn from_folder(folder: &Path, plugins: &Registry) -> Result<Self> {
        let stored = results::read_manifest(folder)?;
        let name = folder.join(Manifest::FILE).display().to_string();
        let document = Document::from_json(name, &stored.relocated_scenario(folder))?;
        let study = Self::new(&document, plugins, Some(folder))?;
        let planned = &study.manifest;
        Ok(if stored.format == planned.format && stored.keys().eq(planned.keys()) {
            Self { manifest: stored, origin: Origin::Folder, ..study }
        } else {
            Self { origin: Origin::ChangedFolder, ..study }
        })
    }

    /// Has it discard every run that the folder holds.
    pub fn overwriting(self) -> Self {
        Self { origin: Origin::Overwriting, ..self }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes the runs that are missing, and writes every table and figure.
    pub fn run(self, resources: &mut Resources<'_>) -> Result<Conclusion> {
        let (plan, mut results) = self.begin()?;
        let reuse = stages::run_shard(&plan, &mut results, Shard::WHOLE, resources)?;
        Conclusion::draw(Some(&plan), results, reuse, resources)
    }

    /// Makes one shard's runs. [`report`] gathers the shards.
    pub fn run_shard(self, shard: Shard, resources: &mut Resources<'_>) -> Result<Reuse> {
        // It would take the folder from the other shards.
        ensure!(
            self.origin != Origin::ChangedFolder,
            "{CHANGED}; submit or run the whole study again"
        );
        let (plan, mut results) = self.begin()?;
        let reuse = stages::run_shard(&plan, &mut results, shard, resources)?;
        let failed = results.ledger.tallies.iter().filter(|tally| tally.failure.is_some()).count();
        let Shard { index, count } = shard;
        let configurations = text::count(failed as u64, "configuration");
        ensure!(failed == 0, "{configurations} failed in shard {index}/{count}");
        Ok(reuse)
    }

    /// Takes the folder, and finds which of so many shards have runs left to do.
    pub fn backlog(self, shards: usize) -> Result<Backlog> {
        let (plan, results) = self.begin()?;
        let unfinished_shards = stages::unfinished_shards(&plan, &results.ledger.done, shards);
        Ok(Backlog { name: results.manifest.name, folder: results.folder, unfinished_shards })
    }

    /// What a shard's runs would cost. It writes nothing.
    pub fn estimate(self, shard: Shard, resources: &Resources<'_>) -> Result<Estimate> {
        let Self { plan, manifest, folder, origin, planning } = &self;
        results::check_folder(folder, manifest)?;
        let ledger = if *origin == Origin::Overwriting {
            Ledger::empty(manifest)
        } else {
            Upkeep { folder, manifest, stages: &Results::STAGES }.preview()?
        };
        Outlook { plan, planning: *planning, manifest, ledger: &ledger, shard }.estimate(resources)
    }

    /// Has the folder show this study, and finds which of its runs are stored.
    fn begin(mut self) -> Result<(Plan, Results)> {
        assert!(!self.plan.is_sample(), "a sample of a study is only for an estimate");
        if self.origin != Origin::Folder {
            self.keep_held_inputs()?;
            results::claim(&self.folder, &mut self.manifest, self.origin == Origin::Overwriting)?;
        }
        Ok((self.plan, load(self.folder, self.manifest)?))
    }

    /// Makes files of the tables that the caller holds, so that the folder can go on without it.
    fn keep_held_inputs(&mut self) -> Result<()> {
        for input in self.plan.inputs().into_iter().filter(|input| input.is_held()) {
            results::check_folder(&self.folder, &self.manifest)?;
            let folder = std::path::absolute(&self.folder)?;
            files::write_bytes(&folder.join(&input.path), &input.text)?;
            self.manifest.keep_input(&input.path, &folder);
        }
        Ok(())
    }
}

/// Writes every table and figure from a folder's stored runs. Only the winners' fresh runs need
/// the plugins and input files, so it does without them if they are gone.
pub fn report(
    folder: &Path,
    reranking: &Reranking,
    plugins: &Registry,
    resources: &mut Resources<'_>,
) -> Result<Conclusion> {
    let results = load(folder.to_owned(), reranking.read_manifest(folder)?)?;
    let plan = plan_for_fresh_runs(&results, plugins);
    let reuse = Reuse { reused: results.ledger.runs(), computed: 0 };
    Conclusion::draw(plan.as_ref(), results, reuse, resources)
}

/// `None` if none are needed, or if the study cannot be run as it was.
fn plan_for_fresh_runs(results: &Results, plugins: &Registry) -> Option<Plan> {
    if !results.manifest.has_contest {
        return None;
    }
    match Study::from_folder(&results.folder, plugins) {
        Ok(Study { plan, manifest, origin: Origin::Folder, .. })
            if manifest.claim == results.manifest.claim =>
        {
            return Some(plan);
        }
        Ok(_) => tracing::info!("no new fresh runs can be made: {CHANGED}"),
        Err(error) => tracing::info!("no new fresh runs can be made: {error:#}"),
    }
    None
}

/// Removes the stored runs that a folder's present scenario does not show.
pub fn prune(folder: &Path, is_dry_run: bool) -> Result<Pruned> {
    Upkeep::prune(folder, &results::read_manifest(folder)?, is_dry_run)
}

fn load(folder: PathBuf, manifest: Manifest) -> Result<Results> {
    let ledger =
        Upkeep { folder: &folder, manifest: &manifest, stages: &Results::STAGES }.load()?;
    Ok(Results { folder, manifest, ledger })
}
