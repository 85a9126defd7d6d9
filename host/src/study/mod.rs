//! A study from end to end: the library's entry point. Each stage does only what is not stored.

mod columns;
mod conclusion;
mod estimate;
mod manifest;
mod stages;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
pub use conclusion::Conclusion;
pub use estimate::Estimate;
pub use stages::Resources;

use crate::engine::Shard;
use crate::format::Manifest;
use crate::plan::Plan;
use crate::plugins::Registry;
use crate::results::{self, Ledger, Results};
use crate::scenario::{Document, Scenario};
use crate::{text, warnings};

/// A scenario that has passed every check, and the folder for its results.
pub struct Study {
    plan: Plan,
    manifest: Manifest,
    folder: PathBuf,
    claim: Claim,
}

/// How the study comes by its folder.
#[derive(PartialEq)]
enum Claim {
    /// It keeps what is there, or is refused.
    Extend,
    Overwrite,
    /// It was read from the folder.
    Owned,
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
        let (plan, warnings) = warnings::collect(|| Plan::new(Scenario::read(document, plugins)?));
        let plan = plan?;
        let folder = match folder {
            Some(folder) => folder.to_owned(),
            None => Path::new("results").join(text::file_name(&plan.scenario.name)),
        };
        Ok(Self {
            manifest: manifest::describe(&plan, warnings)?,
            plan,
            folder,
            claim: Claim::Extend,
        })
    }

    /// The study that a results folder holds, if the same plugins and input files are at hand.
    pub fn from_folder(folder: &Path, plugins: &Registry) -> Result<Self> {
        let manifest = results::read_manifest(folder)?;
        let plan = replan(folder, &manifest, plugins)?;
        Ok(Self { plan, manifest, folder: folder.to_owned(), claim: Claim::Owned })
    }

    /// Has it discard the results that the folder holds.
    pub fn overwriting(self) -> Self {
        Self { claim: Claim::Overwrite, ..self }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes the runs that are missing, and writes every table and figure.
    pub fn run(self, resources: &mut Resources<'_>) -> Result<Conclusion> {
        let (plan, mut results) = self.begin()?;
        stages::run_shard(&plan, &mut results, Shard::WHOLE, resources)?;
        Conclusion::draw(Some(&plan), results, resources)
    }

    /// Makes one shard's runs. [`report`] gathers the shards.
    pub fn run_shard(self, shard: Shard, resources: &mut Resources<'_>) -> Result<()> {
        let (plan, mut results) = self.begin()?;
        stages::run_shard(&plan, &mut results, shard, resources)?;
        let failed = results.ledger.tallies.iter().filter(|tally| tally.failure.is_some()).count();
        let Shard { index, count } = shard;
        let configurations = text::count(failed as u64, "configuration");
        ensure!(failed == 0, "{configurations} failed in shard {index}/{count}");
        Ok(())
    }

    /// Takes the folder, and finds which of so many shards have runs left to do.
    pub fn backlog(self, shards: usize) -> Result<Backlog> {
        let (plan, results) = self.begin()?;
        let unfinished_shards = stages::unfinished_shards(&plan, &results.ledger.done, shards);
        Ok(Backlog { name: results.manifest.name, folder: results.folder, unfinished_shards })
    }

    /// What a shard's runs would cost. It writes nothing.
    pub fn estimate(self, shard: Shard, resources: &Resources<'_>) -> Result<Estimate> {
        let ledger = if self.claim == Claim::Overwrite {
            Ledger::empty(&self.manifest)
        } else {
            results::check_claim(&self.folder, &self.manifest)?;
            Results::with_manifest(&self.folder, self.manifest)?.ledger
        };
        Ok(Estimate::new(&self.plan, &ledger, shard, resources))
    }

    /// Takes the folder, and finds what it holds already.
    fn begin(self) -> Result<(Plan, Results)> {
        match self.claim {
            Claim::Extend => results::claim(&self.folder, &self.manifest)?,
            Claim::Overwrite => results::overwrite(&self.folder, &self.manifest)?,
            Claim::Owned => {}
        }
        Ok((self.plan, Results::with_manifest(&self.folder, self.manifest)?))
    }
}

/// Writes every table and figure from a folder's stored runs. Only the winners' fresh runs need
/// the plugins and input files, so it does without them if they are gone.
pub fn report(
    folder: &Path,
    plugins: &Registry,
    resources: &mut Resources<'_>,
) -> Result<Conclusion> {
    let results = Results::open(folder)?;
    let mut plan = None;
    if results.manifest.has_contest {
        match replan(folder, &results.manifest, plugins) {
            Ok(same) => plan = Some(same),
            Err(error) => tracing::info!("no new fresh runs can be made: {error:#}"),
        }
    }
    Conclusion::draw(plan.as_ref(), results, resources)
}

/// The plan that a manifest was made from.
fn replan(folder: &Path, manifest: &Manifest, plugins: &Registry) -> Result<Plan> {
    let name = folder.join(Manifest::FILE).display().to_string();
    let document = Document::from_json(name, &manifest.scenario)?;
    let plan = Plan::new(Scenario::read(&document, plugins)?)?;
    let stored_keys = manifest.configurations.iter().map(|configuration| configuration.key);
    let planned_keys = plan.configurations.iter().map(|configuration| configuration.key);
    ensure!(
        planned_keys.eq(stored_keys),
        "a plugin or an input file has changed since the study began"
    );
    Ok(plan)
}
