//! The commands that only look at results: `compare` and `status`.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::print;
use crate::analysis::{Comparison, Format, Table};
use crate::results::{Results, RunCounts};
use crate::text;

const STATUS_ROWS: usize = 20;

pub(super) fn compare(folders: &[Results], baseline: Option<&str>, format: Format) -> Result<()> {
    let comparison = Comparison::new(&folders.iter().collect_vec(), baseline)?;
    if format == Format::Csv {
        comparison.remarks.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    }
    print(comparison.render(format)?)
}

pub(super) fn status(folder: &Path) -> Result<()> {
    let results = Results::open(folder)?;
    let Results { manifest, ledger, .. } = &results;
    let line = |RunCounts { done, missing, diverged, failed }| {
        format!("{done} done, {missing} missing, {diverged} diverged, {failed} failed\n")
    };
    let name = text::printable(&manifest.name);
    let configurations = text::count(manifest.studied as u64, "configuration");
    let runs = text::count(manifest.protocol.runs, "run");
    print(format!("{name}: {configurations} × {runs}\n"))?;
    print(line(results.counts(0..manifest.studied)))?;
    let references = manifest.studied..manifest.configurations.len();
    if !references.is_empty() {
        print(format!("reference sweep: {}", line(results.counts(references))))?;
    }

    let failed = results.configurations().filter(|&index| results.counts([index]).failed > 0);
    let missing = results.configurations().filter(|&index| results.counts([index]).missing > 0);
    let unfinished = failed.chain(missing).collect_vec();
    if unfinished.is_empty() {
        return Ok(());
    }
    let row = |&index: &usize| {
        let RunCounts { done, missing, diverged, failed } = results.counts([index]);
        let counts = [done, missing, diverged, failed].map(|count| count.to_string());
        let reason = ledger.tallies[index].failure.as_deref().unwrap_or_default();
        let reason = reason.lines().next().unwrap_or_default().to_owned();
        itertools::chain!([manifest.title(index)], counts, [reason]).collect()
    };
    let mut listed = text::count(unfinished.len() as u64, "unfinished configuration");
    if unfinished.len() > STATUS_ROWS {
        listed = format!("The first {STATUS_ROWS} of {listed}");
    }
    let header = ["configuration", "done", "missing", "diverged", "failed", "reason"];
    let table = Table {
        title: format!("{listed}; running the scenario again goes on"),
        header: header.map(str::to_owned).to_vec(),
        rows: unfinished.iter().take(STATUS_ROWS).map(row).collect(),
    };
    print(format!("\n{}", table.to_terminal()))
}
