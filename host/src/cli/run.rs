//! `tdlab run`, `tdlab report` and `tdlab prune`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use indicatif::HumanBytes;
use itertools::Itertools;

use super::{ScenarioArgs, dry_run, print, progress, signals};
use crate::engine::Shard;
use crate::error::{refusal, refuse};
use crate::plugins::Registry;
use crate::results::{Pruned, Results};
use crate::study::{self, Conclusion, Reranking, Resources, Study};
use crate::text;

#[derive(Args)]
#[command(after_help = "Examples:
  tdlab run study.yaml --set runs=10 --out results/quick
  tdlab run study.yaml --set 'learner.alpha=[0.1,0.2]' --dry-run
  tdlab run study.yaml --shard 0/4")]
pub(super) struct RunArgs {
    #[command(flatten)]
    study: StudyArgs,
    /// Do only part I of N, counting from 0; `tdlab report` gathers the parts
    #[arg(long, value_name = "I/N", conflicts_with = "overwrite")]
    shard: Option<Shard>,
    /// Check the scenario and estimate its cost, without running or writing anything
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    resources: ResourceArgs,
}

/// A scenario, and the folder for its results.
#[derive(Args)]
pub(super) struct StudyArgs {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// The folder for the results [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Discard every run that the folder holds, and start again
    #[arg(long)]
    overwrite: bool,
}

#[derive(Args)]
pub(super) struct ResourceArgs {
    /// The threads to use [default: all that the machine or Slurm grants]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Show no progress bar
    #[arg(short, long)]
    quiet: bool,
}

impl StudyArgs {
    pub fn plan(&self, places: &[PathBuf], is_dry_run: bool) -> Result<Study> {
        let ScenarioArgs { scenario: path, assignments } = &self.scenario;
        if path.is_dir() {
            if self.out.is_some() || self.overwrite || !assignments.is_empty() {
                refuse!(
                    "a results folder goes on as it is; --out, --set and --overwrite need a \
                     scenario file"
                );
            }
            return Study::from_folder(path, &Registry::load(places)?);
        }
        let document = self.scenario.read()?;
        let plan = if is_dry_run { Study::for_estimate } else { Study::new };
        let study = plan(&document, &Registry::load(places)?, self.out.as_deref())?;
        Ok(if self.overwrite { study.overwriting() } else { study })
    }
}

impl ResourceArgs {
    fn lend<R>(&self, work: impl FnOnce(&mut Resources<'_>) -> Result<R>) -> Result<R> {
        let stop = signals::stop_flag();
        let mut progress = progress::bar();
        let mut resources =
            Resources { threads: Resources::threads_for(self.threads), stop, sinks: Vec::new() };
        if !self.quiet {
            resources.sinks.push(&mut progress);
        }
        work(&mut resources)
    }
}

impl RunArgs {
    pub fn execute(&self, places: &[PathBuf]) -> Result<()> {
        let plan = || self.study.plan(places, self.dry_run);
        let study = if self.resources.quiet { plan() } else { progress::showing(plan) }?;
        let folder = study.folder().to_owned();
        self.resources.lend(|resources| {
            if self.dry_run {
                let estimate = study.estimate(self.shard.unwrap_or(Shard::WHOLE), resources)?;
                return print(dry_run::describe(&estimate, resources.threads, &folder));
            }
            let Some(shard) = self.shard else { return announce(&study.run(resources)?) };
let reuse = study.run_shard(shard, resources)?;
            let Shard { index, count } = shard;
            let folder = text::quoted(&folder);
            print(format!(
                "Shard {index}/{count} is done. {reuse} Gather the shards with: tdlab report {folder}\n"
            ))
        })
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  tdlab report results/study
  tdlab report results/mine results/theirs --out results/both")]
pub(super) struct ReportArgs {
    /// One folder to rebuild, or several of the same problem to draw together
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where to draw several folders [default: A+B, beside the first]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    ranking: RankArgs,
}

/// Another ranking than the scenario's, and the means to make its winners' fresh runs.
#[derive(Args)]
pub(super) struct RankArgs {
    /// Rank by this stored metric [default: as the scenario does]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Rank by this share of the run, from its end, such as 0.1
    #[arg(long, value_name = "SHARE")]
    last: Option<f64>,
    #[command(flatten)]
    resources: ResourceArgs,
}

impl RankArgs {
    fn reranking(&self) -> Reranking {
        Reranking { metric: self.metric.clone(), last: self.last }
    }

    pub fn open(&self, folders: &[PathBuf], places: &[PathBuf]) -> Result<Vec<Results>> {
        let folders = folders.iter().unique();
        if self.reranking().changes_nothing() {
            return folders.map(|folder| Results::open(folder)).collect();
        }
        let plugins = plugins_at_hand(places);
        self.resources.lend(|resources| {
            folders.map(|folder| self.reranking().open(folder, &plugins, resources)).collect()
        })
    }
}

impl ReportArgs {
    pub fn execute(&self, places: &[PathBuf]) -> Result<()> {
        let folders = self.folders.iter().unique().cloned().collect_vec();
        let out = match (&folders[..], &self.out) {
            (_, Some(out)) => out.clone(),
            ([folder], None) => return report(folder, &self.ranking, places),
            _ => beside_the_first(&folders)?,
        };
        let verdict = study::report_together(&self.ranking.open(&folders, places)?, &out)?;
        print(format!("{verdict}\nReport: {}\n", out.join("report.html").display()))
    }
}

/// For `results/a` and `results/b`, `results/a+b`.
fn beside_the_first(folders: &[PathBuf]) -> Result<PathBuf> {
    let mut names = Vec::new();
    for folder in folders {
        let whole = fs_err::canonicalize(folder).map_err(refusal)?;
        names.push(whole.file_name().unwrap_or_default().to_string_lossy().into_owned());
    }
    let first = &folders[0];
    let has_name = first.file_name().is_some();
    Ok(if has_name {
        first.with_file_name(names.join("+"))
    } else {
        first.join("..").join(names.join("+"))
    })
}

pub(super) fn prune(folder: &Path, is_dry_run: bool) -> Result<()> {
    let Pruned { files, bytes } = study::prune(folder, is_dry_run)?;
    let verb = if is_dry_run { "Would remove" } else { "Removed" };
    let files = text::count(files, "file");
    print(format!(
        "{verb} {files} ({}) that the present scenario does not need.\n",
        HumanBytes(bytes)
    ))
}

fn report(folder: &Path, ranking: &RankArgs, places: &[PathBuf]) -> Result<()> {
    let plugins = plugins_at_hand(places);
    let reranking = ranking.reranking();
    announce(&ranking.resources.lend(|lent| study::report(folder, &reranking, &plugins, lent))?)
}

/// Stored results can be read without any.
fn plugins_at_hand(places: &[PathBuf]) -> Registry {
    Registry::load(places).unwrap_or_else(|error| {
        tracing::warn!("{error:#}");
        Registry::of(Vec::new())
    })
}

fn announce(conclusion: &Conclusion) -> Result<()> {
    let printed = print(conclusion.to_terminal()?);
    conclusion.check().and(printed)
}
