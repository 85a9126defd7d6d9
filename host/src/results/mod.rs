//! A results folder: what the study is, its stored runs, and the tables made from them.
//! `docs/results.md` describes the format. Nothing here needs a plugin.

mod claim;
mod codec;
mod columns;
mod differences;
mod exact;
pub mod exports;
mod figures;
mod ledger;
mod manifest;
mod store;
mod table;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use claim::{check_claim, claim, overwrite};
pub use figures::Figures;
pub use ledger::{Done, Ledger, Tally};
pub use manifest::{Manifest, Row};
pub use store::{Detail, Order, Store};

use crate::engine::Stage;

pub struct Results {
    pub folder: PathBuf,
    pub manifest: Manifest,
    /// The study's runs and the reference sweep's.
    pub ledger: Ledger,
}

impl Results {
    pub fn open(folder: &Path) -> Result<Self> {
        Self::with_manifest(folder, Manifest::read(folder)?)
    }

    pub fn with_manifest(folder: &Path, manifest: Manifest) -> Result<Self> {
        let ledger = Ledger::load(folder, &manifest, &[Stage::Study, Stage::Reference])?;
        Ok(Self { folder: folder.to_owned(), manifest, ledger })
    }

    pub fn store(&self, stage: Stage) -> Store<'_> {
        Store::new(&self.folder, &self.manifest, stage)
    }

    /// The runs of a configuration that are not stored: those that failed, and those yet to run.
    pub fn unfinished(&self, configuration: usize) -> (u64, u64) {
        let tally = &self.ledger.tallies[configuration];
        let left = self.manifest.runs(configuration) - tally.runs;
        if tally.failure.is_some() { (left, 0) } else { (0, left) }
    }

    /// [`unfinished`](Self::unfinished), summed over all configurations.
    pub fn all_unfinished(&self) -> (u64, u64) {
        let each = (0..self.manifest.configurations.len()).map(|index| self.unfinished(index));
        each.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1))
    }
}
