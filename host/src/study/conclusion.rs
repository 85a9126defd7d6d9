//! The end of a study: the winners' fresh runs, the verdict, and every table and figure.

use anyhow::{Result, bail};

use super::stages::{self, Resources, Reuse};
use crate::analysis::{self, Analysis, Format};
use crate::plan::Plan;
use crate::results::{Outputs, Results, Upkeep, keep_old_tables};
use crate::{report, text};

const RANKED_ROWS: usize = 10;
/// With many problems the overall answer comes first, and a longer table would bury it.
const MOST_ROWS_AFTER: usize = 60;

/// What a study found. Its files are written.
pub struct Conclusion {
    results: Results,
    analysis: Analysis,
    failed_fresh_runs: u64,
    pub reuse: Reuse,
}

impl Conclusion {
    /// Without a plan, the winners get no new fresh runs.
    pub(super) fn draw(
        plan: Option<&Plan>,
        mut results: Results,
        mut reuse: Reuse,
        resources: &mut Resources<'_>,
    ) -> Result<Self> {
        let Results { folder, manifest, ledger } = &mut results;
        Upkeep { folder, manifest, stages: &Results::STAGES }.settle(ledger)?;
        keep_old_tables(folder, manifest)?;
        let claim = results.claim();
        let mut outputs = Outputs::open(&results.folder, Some(&results.manifest))?;
        // These need no fresh runs, which may take long.
        results.export(&mut outputs)?;
        outputs.publish(|| claim.check())?;

        let failed_fresh_runs = stages::run_winners(plan, &results, resources, &mut reuse)?;
        let analysis = Analysis::of(&results)?;
        analysis.export(&results, &mut outputs)?;
        report::write(&[&results], &analysis, &mut outputs)?;
        outputs.finish(|| claim.check())?;
        Ok(Self { results, analysis, failed_fresh_runs, reuse })
    }

    /// The verdict, as tables for a terminal.
    pub fn to_terminal(&self) -> Result<String> {
        let Analysis { comparison, strategies } = &self.analysis;
        let details = match strategies {
            Some(strategies) => Some(strategies.table(&self.results)),
            None if comparison.has_sweep() && !comparison.has_many_problems() => {
                Some(analysis::ranking(&self.results, comparison, RANKED_ROWS)?)
            }
            None => None,
        };
        let mut parts = vec![comparison.render(Format::Table)?];
        match details {
            Some(table) if !comparison.has_many_problems() => parts.insert(0, table.to_terminal()),
            Some(table) if table.rows.len() <= MOST_ROWS_AFTER => parts.push(table.to_terminal()),
            _ => {}
        }
        let report = self.results.folder.join("report.html");
        Ok(format!("{}\n{}\nReport: {}\n", parts.join("\n"), self.reuse, report.display()))
    }

    /// An error if any run failed or is missing.
    pub fn check(&self) -> Result<()> {
        let folder = text::quoted(&self.results.folder);
        let counts = self.results.all_counts();
        if counts.missing > 0 {
            let missing = text::count(counts.missing, "run");
            bail!("the results are partial, with {missing} missing; see: tdlab status {folder}");
        }
        if counts.failed > 0 {
            bail!("{} failed; see: tdlab status {folder}", text::count(counts.failed, "run"));
        }
        if self.failed_fresh_runs > 0 {
            bail!("{} of the winners failed", text::count(self.failed_fresh_runs, "fresh run"));
        }
        Ok(())
    }
}
