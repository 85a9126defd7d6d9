//! A results folder: whose it is, its stored runs, and the tables made from them.
//! `docs/results.md` describes it. Nothing here needs a plugin.

mod archive;
mod claim;
mod codec;
mod contents;
mod csv;
mod exact;
mod exports;
mod format_1;
mod layout;
mod ledger;
pub mod notes;
mod outputs;
mod prune;
mod run_columns;
mod run_file;
mod run_set;
mod store;
mod tally;
mod upkeep;
mod window;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use claim::{Claim, check_folder, claim, read_manifest};
pub use csv::Csv;
pub use format_1::keep_old_tables;
use itertools::Itertools;
pub use layout::{EVENTS, SHARD_EVENTS};
pub use ledger::Ledger;
pub use outputs::Outputs;
pub use run_file::Detail;
pub use run_set::RunSet;
pub use store::Store;
pub use tally::{RunScores, Tally};
pub use upkeep::{Pruned, Upkeep};
pub use window::Order;

use crate::format::Manifest;
use crate::record::Stage;

pub struct Results {
    pub folder: PathBuf,
    pub manifest: Manifest,
    /// The study's runs and the reference sweep's.
    pub ledger: Ledger,
}

/// What has become of some configurations' runs. Those that diverged are among those done.
#[derive(Clone, Copy, Default)]
pub struct RunCounts {
    pub done: u64,
    pub diverged: u64,
    pub failed: u64,
    pub missing: u64,
}

impl Results {
    /// Those that its ledger counts.
    pub const STAGES: [Stage; 2] = [Stage::Study, Stage::Reference];

    pub fn open(folder: &Path) -> Result<Self> {
        Self::with_manifest(folder, read_manifest(folder)?)
    }

    pub fn with_manifest(folder: &Path, manifest: Manifest) -> Result<Self> {
        let ledger = Ledger::load(folder, &manifest, &Self::STAGES)?;
        Ok(Self { folder: folder.to_owned(), manifest, ledger })
    }

    pub fn store(&self, stage: Stage) -> Store<'_> {
        Store::new(&self.folder, &self.manifest, stage)
    }

    pub fn claim(&self) -> Claim {
        Claim::of(&self.folder, &self.manifest)
    }

    pub fn counts(&self, configurations: impl IntoIterator<Item = usize>) -> RunCounts {
        let mut counts = RunCounts::default();
        for configuration in configurations {
            let tally = &self.ledger.tallies[configuration];
            let unfinished = self.manifest.runs(configuration) - tally.runs;
            counts.done += tally.runs;
            counts.diverged += tally.diverged;
            if tally.failure.is_some() {
                counts.failed += unfinished;
            } else {
                counts.missing += unfinished;
            }
        }
        counts
    }

    /// The study's own configurations, and then the reference sweep's.
    pub fn configurations(&self) -> Range<usize> {
        0..self.manifest.configurations.len()
    }

    pub fn all_counts(&self) -> RunCounts {
        self.counts(self.configurations())
    }

    /// What was warned of while the scenario was read, and then while it ran.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let of_runs = notes::warnings(&self.folder, &self.manifest)?;
        Ok(self.manifest.warnings.iter().cloned().chain(of_runs).unique().collect())
    }

    /// The first configuration that failed, and why.
    pub fn first_failure(&self) -> Option<String> {
        for (configuration, tally) in self.ledger.tallies.iter().enumerate() {
            if let Some(reason) = &tally.failure {
                return Some(format!("{} failed: {reason}", self.manifest.title(configuration)));
            }
        }
        None
    }

    /// The sound files of the study's own runs. Two may hold the same run.
    pub fn run_files(&self) -> Result<Vec<PathBuf>> {
        let mut paths = layout::run_files(&layout::stage_folder(&self.folder, Stage::Study))?;
        paths.retain(|path| self.ledger.counts_file(path));
        Ok(paths)
    }

    /// Whether every run has been tried.
    pub fn is_complete(&self) -> bool {
        self.all_counts().missing == 0
    }
}
