//! The end of a study: the winners' fresh runs, the verdict, and every table and figure.

use std::path::Path;

use anyhow::{Result, bail};

use super::stages::{self, Resources, Reuse};
use crate::analysis::{self, Analysis, Format};
use crate::plan::Plan;
use crate::report::{self, SavedFigure};
use crate::results::{Outputs, Results, Upkeep, keep_old_tables};
use crate::text;

const RANKED_ROWS: usize = 10;
/// With many problems the overall answer comes first, and a longer table would bury it.
const MOST_ROWS_AFTER: usize = 60;

/// What a study found. Its files are written.
pub struct Conclusion {
    pub results: Results,
    analysis: Analysis,
    failed_fresh_runs: u64,
    pub reuse: Reuse,
    /// In the order of the report.
    pub figures: Vec<SavedFigure>,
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
        results.export_summaries(&mut outputs)?;
        results.export_details(&mut outputs)?;
        outputs.publish(|| claim.check())?;

        let failed_fresh_runs = stages::run_winners(plan, &results, resources, &mut reuse)?;
        let analysis = Analysis::of(&results)?;
        analysis.export(&results, &mut outputs)?;
        let figures = report::write(&[&results], &analysis, &mut outputs)?;
        outputs.finish(|| claim.check())?;
        Ok(Self { results, analysis, failed_fresh_runs, reuse, figures })
    }

    /// What a folder's stored runs say. It changes nothing there, and writes the small tables and the
    /// figures into `out`.
    pub fn read(folder: &Path, out: &Path) -> Result<Self> {
        let results = Results::open(folder)?;
        let mut outputs = Outputs::open(out, None)?;
        results.export_summaries(&mut outputs)?;
        let analysis = Analysis::of(&results)?;
        analysis.export(&results, &mut outputs)?;
        let figures = report::write(&[&results], &analysis, &mut outputs)?;
        outputs.finish(|| Ok(()))?;
        let reuse = Reuse { reused: results.ledger.runs(), computed: 0 };
        Ok(Self { results, analysis, failed_fresh_runs: 0, reuse, figures })
    }

    /// The verdict, where the runs came from, and where the report is.
    pub fn to_terminal(&self) -> Result<String> {
        let report = self.results.folder.join("report.html");
        Ok(format!("{}\n{}\nReport: {}\n", self.verdict()?, self.reuse, report.display()))
    }

    /// As tables and sentences for a terminal.
    pub fn verdict(&self) -> Result<String> {
        let Analysis { comparison, strategies } = &self.analysis;
        let details = match strategies {
            Some(strategies) => Some(strategies.table(&self.results)),
            None if comparison.has_sweep() && !comparison.has_many_problems() => {
                Some(analysis::ranking(&self.results, comparison, RANKED_ROWS)?.into_table())
            }
            None => None,
        };
        let mut parts = vec![comparison.render(Format::Table)?];
        match details {
            Some(table) if !comparison.has_many_problems() => parts.insert(0, table.to_terminal()),
            Some(table) if table.rows.len() <= MOST_ROWS_AFTER => parts.push(table.to_terminal()),
            _ => {}
        }
        Ok(parts.join("\n"))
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
