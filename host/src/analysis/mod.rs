//! From stored runs to an answer, and how sure it is. `docs/statistics.md` gives the methods.

mod comparison;
mod contest;
mod formats;
mod outcome;
mod searches;
mod standing;
mod statistics;
mod table;

use anyhow::Result;
pub use comparison::Comparison;
pub use contest::{Contest, due_fresh_runs, ranking};
pub use formats::Format;
pub use outcome::{Average, Outcome};
pub use searches::{Reference, search_groups};
pub use table::Table;

use crate::files;
use crate::results::Results;

/// What one results folder says.
pub struct Verdict {
    pub comparison: Comparison,
    /// With strategies, how each one did.
    pub searches: Option<Table>,
}

impl Verdict {
    pub fn of(results: &Results) -> Result<Self> {
        let searches =
            results.manifest.protocol.selection.as_ref().map(|it| searches::table(results, it));
        Ok(Self { comparison: Comparison::new(&[results], None)?, searches })
    }

    pub fn export(&self, results: &Results) -> Result<()> {
        if let Some(selection) = &results.manifest.protocol.selection {
            searches::export(results, selection)?;
        }
        files::write_bytes(
            &results.folder.join("comparison.csv"),
            self.comparison.render(Format::Csv)?,
        )
    }
}
