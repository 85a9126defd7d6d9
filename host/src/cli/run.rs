//! `tdlab run` and `tdlab report`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, bail, ensure};
use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::dry_run::dry_run;
use super::{Source, print};
use crate::analysis::{self, Format, Verdict};
use crate::engine::Shard;
use crate::error::refuse;
use crate::plan::Plan;
use crate::plugins::Registry;
use crate::results::Results;
use crate::scenario::{Document, Scenario};
use crate::study::{self, Means};
use crate::text;

const RANKED_ROWS: usize = 10;
const MOST_THREADS: usize = 1024;

#[derive(Args)]
#[command(after_help = "Examples:
  tdlab run study.yaml --set runs=10 --out results/quick
  tdlab run study.yaml --set 'learner.alpha=[0.1,0.2]' --dry-run
  tdlab run study.yaml --shard 0/4")]
pub(super) struct Run {
    #[command(flatten)]
    target: Target,
    /// Do only part I of N, counting from 0; `tdlab report` gathers the parts
    #[arg(long, value_name = "I/N", conflicts_with = "overwrite")]
    shard: Option<Shard>,
    /// Check the scenario and estimate its cost, without running or writing anything
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    effort: Effort,
}

/// A scenario, and the folder for its results.
#[derive(Args)]
pub(super) struct Target {
    #[command(flatten)]
    source: Source,
    /// The folder for the results [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Discard the results that the folder holds
    #[arg(long)]
    overwrite: bool,
}

#[derive(Args)]
pub(super) struct Effort {
    /// The threads to use [default: all that the machine or Slurm grants]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Show no progress bar
    #[arg(short, long)]
    quiet: bool,
}

impl Target {
    /// The plan and its folder, and what the folder holds if it was given in a scenario's place.
    fn plan(&self, places: &[PathBuf]) -> Result<(Plan, PathBuf, Option<Results>)> {
        let Source { scenario, assignments } = &self.source;
        if scenario.is_dir() {
            if self.out.is_some() || self.overwrite || !assignments.is_empty() {
                refuse!(
                    "a results folder goes on as it is; --out, --set and --overwrite need a scenario file"
                );
            }
            let results = Results::open(scenario)?;
            return Ok((replan(&results, places)?, scenario.clone(), Some(results)));
        }
        let plan = Plan::new(self.source.read(places)?)?;
        let by_name = || Path::new("results").join(text::file_name(&plan.scenario.name));
        let folder = self.out.clone().unwrap_or_else(by_name);
        Ok((plan, folder, None))
    }

    pub fn begin(&self, places: &[PathBuf]) -> Result<(Plan, Results)> {
        let (plan, folder, stored) = self.plan(places)?;
        let results = stored.map_or_else(|| study::begin(&plan, &folder, self.overwrite), Ok)?;
        Ok((plan, results))
    }
}

impl Effort {
    /// From here on, Ctrl-C asks the study to stop. A second one does not wait.
    fn with_means<R>(&self, work: impl FnOnce(Means<'_>) -> Result<R>) -> Result<R> {
        let stop = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register_conditional_shutdown(SIGINT, 1, stop.clone())?;
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, stop.clone())?;
        }
        // Slurm may grant fewer CPUs than it lets the job see.
        let granted = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
            .iter()
            .find_map(|it| std::env::var(it).ok()?.parse().ok());
        let available = std::thread::available_parallelism().ok().into_iter().chain(granted).min();
        let threads = self.threads.or(available).map_or(1, NonZeroUsize::get).min(MOST_THREADS);
        work(Means { threads, shows_progress: !self.quiet, stop: &stop })
    }
}

impl Run {
    pub fn execute(&self, places: &[PathBuf]) -> Result<()> {
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        if self.dry_run {
            let (plan, folder, _) = self.target.plan(places)?;
            return self
                .effort
                .with_means(|means| dry_run(&plan, &folder, self.target.overwrite, shard, means));
        }
        let (plan, mut results) = self.target.begin(places)?;
        self.effort.with_means(|means| {
            study::run(&plan, &mut results, shard, means)?;
            let Some(Shard { index, count }) = self.shard else {
                let (verdict, failed) = study::conclude(Some(&plan), &mut results, means)?;
                return announce(&results, &verdict, failed);
            };
            let failed =
                results.ledger.tallies.iter().filter(|tally| tally.failure.is_some()).count()
                    as u64;
            ensure!(
                failed == 0,
                "{} failed in shard {index}/{count}",
                text::count(failed, "configuration")
            );
            print(format!(
                "Shard {index}/{count} is done. Gather the shards with: tdlab report {}\n",
                text::quoted(&results.folder)
            ))
        })
    }
}

pub(super) fn report(folder: &Path, effort: &Effort, places: &[PathBuf]) -> Result<()> {
    let mut results = Results::open(folder)?;
    // Only the winners' fresh runs need the plugins and input files, which may be gone.
    let plan = results.manifest.has_contest.then(|| replan(&results, places));
    let plan = plan.and_then(|it| {
        it.inspect_err(|error| tracing::info!("no new fresh runs can be made: {error:#}")).ok()
    });
    let (verdict, failed) =
        effort.with_means(|means| study::conclude(plan.as_ref(), &mut results, means))?;
    announce(&results, &verdict, failed)
}

/// The plan that made these results, if the same plugins and input files are still at hand.
fn replan(results: &Results, places: &[PathBuf]) -> Result<Plan> {
    let document = Document::from_json(
        results.folder.join("manifest.json").display().to_string(),
        &results.manifest.scenario,
    )?;
    let plan = Plan::new(Scenario::read(&document, &Registry::load(places)?)?)?;
    let stored = results.manifest.configurations.iter().map(|row| row.key);
    ensure!(
        plan.configurations.iter().map(|it| it.key).eq(stored),
        "a plugin or an input file has changed since the study began"
    );
    Ok(plan)
}

fn announce(results: &Results, verdict: &Verdict, failed_fresh: u64) -> Result<()> {
    let mut tables = Vec::from_iter(verdict.searches.as_ref().map(|table| table.to_terminal()));
    if results.manifest.has_contest && verdict.searches.is_none() {
        tables.push(analysis::ranking(results, RANKED_ROWS).without_constant(1).to_terminal());
    }
    tables.push(verdict.comparison.render(Format::Table)?.trim_end().to_owned() + "\n");
    let shown = print(format!(
        "{}\nReport: {}\n",
        tables.join("\n"),
        results.folder.join("report.html").display()
    ));
    let folder = text::quoted(&results.folder);
    match results.all_unfinished() {
        (0, 0) if failed_fresh > 0 => {
            bail!("{} of the winners failed", text::count(failed_fresh, "fresh run"))
        }
        (0, 0) => shown,
        (failed, 0) => bail!("{} failed; see: tdlab status {folder}", text::count(failed, "run")),
        (_, missing) => bail!(
            "the results are partial, with {} missing; see: tdlab status {folder}",
            text::count(missing, "run")
        ),
    }
}
