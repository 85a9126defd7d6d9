//! The commands that only look: `compare`, `status` and `solve`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::print;
use crate::analysis::{Comparison, Format, Table};
use crate::plan;
use crate::results::Results;
use crate::results::exports::Csv;
use crate::scenario::Scenario;
use crate::text::{self, exact};

const STATUS_ROWS: usize = 20;

pub(super) fn compare(folders: &[PathBuf], baseline: Option<&str>, format: Format) -> Result<()> {
    let all: Vec<Results> =
        folders.iter().unique().map(|folder| Results::open(folder)).try_collect()?;
    let comparison = Comparison::new(&all.iter().collect_vec(), baseline)?;
    if format == Format::Csv {
        comparison.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    }
    print(comparison.render(format)?)
}

pub(super) fn status(folder: &Path) -> Result<()> {
    let results = Results::open(folder)?;
    let Results { manifest, ledger, .. } = &results;
    let counts = |configurations: std::ops::Range<usize>| {
        configurations.fold([0; 4], |[done, missing, diverged, failed], index| {
            let (tally, unfinished) = (&ledger.tallies[index], results.unfinished(index));
            [
                done + tally.runs,
                missing + unfinished.1,
                diverged + tally.diverged,
                failed + unfinished.0,
            ]
        })
    };
    let line = |[done, missing, diverged, failed]: [u64; 4]| {
        format!("{done} done, {missing} missing, {diverged} diverged, {failed} failed\n")
    };
    let (studied, all) = (manifest.studied, manifest.configurations.len());
    let size =
        [text::count(studied as u64, "configuration"), text::count(manifest.protocol.runs, "run")]
            .join(" × ");
    print(format!("{}: {size}\n{}", text::printable(&manifest.name), line(counts(0..studied))))?;
    if all > studied {
        print(format!("reference sweep: {}", line(counts(studied..all))))?;
    }
    let unfinished = (0..all).filter(|&index| results.unfinished(index) != (0, 0));
    let unfinished =
        unfinished.sorted_by_key(|&index| results.unfinished(index).0 == 0).collect_vec();
    let row = |&index: &usize| {
        let reason = ledger.tallies[index].failure.clone().unwrap_or_default();
        itertools::chain!(
            [manifest.title(index)],
            counts(index..index + 1).map(|it| it.to_string()),
            [reason]
        )
        .collect()
    };
    if unfinished.is_empty() {
        return Ok(());
    }
    let first = if unfinished.len() > STATUS_ROWS {
        format!("The first {STATUS_ROWS} of ")
    } else {
        String::new()
    };
    let table = Table {
        title: format!(
            "{first}{}; running the scenario again goes on",
            text::count(unfinished.len() as u64, "unfinished configuration")
        ),
        header: ["configuration", "done", "missing", "diverged", "failed", "reason"]
            .map(str::to_owned)
            .to_vec(),
        rows: unfinished.iter().take(STATUS_ROWS).map(row).collect(),
    };
    print(format!("\n{}", table.to_terminal()))
}

pub(super) fn solve(scenario: &Scenario) -> Result<()> {
    let place = &scenario.environment.place;
    if scenario.environment.size() > 1.0 || scenario.gamma.len() > 1 {
        return Err(place
            .refusal("this sweeps several problems, and `solve` takes one; pick it with --set"));
    }
    let problem = plan::situations(scenario)?.swap_remove(0).task.problem;
    let solve = || problem.truth().and_then(|truth| Ok((truth, truth.values()?)));
    let (truth, values) = solve().map_err(|error| place.blame(error))?;
    let weights =
        truth.visits().inspect_err(|error| tracing::warn!("there are no weights: {error:#}"));
    let weights = weights.unwrap_or_default().iter().chain(std::iter::repeat(&f64::NAN));
    if problem.gamma.is_none() {
        writeln!(std::io::stderr(), "reward rate: {}", exact(truth.reward_rate()?))?;
    }
    let mut bytes = Vec::new();
    let mut csv = Csv::new(&mut bytes);
    csv.row(&["state"], &["value", "weight"])?;
    for (&state, &value, &weight) in itertools::izip!(&truth.states, values, weights) {
        csv.row(&[problem.description().state_name(state)], &[exact(value), exact(weight)])?;
    }
    csv.finish()?;
    print(bytes)
}
