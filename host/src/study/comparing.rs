//! One verdict, and one report, for several folders.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::{Analysis, Comparison, Format};
use crate::error::refuse;
use crate::format::Manifest;
use crate::report;
use crate::results::{Outputs, Results};

/// What a comparison found.
pub struct Verdict {
    /// As in `comparison.csv`.
    pub csv: String,
    /// As tables and sentences for a terminal.
    pub text: String,
    pub warnings: Vec<String>,
}

/// Differences are taken from the entry that `baseline` labels, or else from the best.
pub fn compare(folders: &[Results], baseline: Option<&str>) -> Result<Verdict> {
    let comparison = Comparison::new(&folders.iter().collect_vec(), baseline)?;
    Ok(Verdict {
        csv: comparison.render(Format::Csv)?,
        text: comparison.render(Format::Table)?,
        warnings: comparison.remarks.warnings,
    })
}

/// Writes `comparison.csv`, the report and its figures into `out`, and changes nothing in `folders`.
/// Returns the verdict as tables for a terminal.
pub fn report_together(folders: &[Results], out: &Path) -> Result<String> {
    if out.join(Manifest::FILE).exists() {
        refuse!("{} holds a study of its own; choose another folder with --out", out.display());
    }
    let all = folders.iter().collect_vec();
    let analysis = Analysis { comparison: Comparison::new(&all, None)?, strategies: None };
    let mut outputs = Outputs::open(out, None)?;
    analysis.export(all[0], &mut outputs)?;
    report::write(&all, &analysis, &mut outputs)?;
    outputs.finish(|| Ok(()))?;
    analysis.comparison.render(Format::Table)
}
