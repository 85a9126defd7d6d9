//! Making the stages' folders hold the present scenario's runs: all that are stored, once each.

use std::path::Path;

use anyhow::Result;

use super::claim::Claim;
use super::layout::{self, STAGES};
use super::ledger::Ledger;
use super::store::Store;
use super::{archive, prune};
use crate::files;
use crate::format::Manifest;
use crate::record::Stage;

/// Some of a folder's stages, which one ledger counts.
#[derive(Clone, Copy)]
pub struct Upkeep<'a> {
    pub folder: &'a Path,
    pub manifest: &'a Manifest,
    pub stages: &'a [Stage],
}

/// The files that were removed, or that would be.
pub struct Pruned {
    pub files: u64,
    pub bytes: u64,
}

impl<'a> Upkeep<'a> {
    /// Counts the runs in view, after archiving other scenarios' and restoring this one's.
    pub fn load(self) -> Result<Ledger> {
        let mut ledger = Ledger::load(self.folder, self.manifest, self.stages)?;
        self.arrange(&mut ledger)?;
        Ok(ledger)
    }

    /// The ledger that [`load`](Self::load) would give. It changes nothing in the folder.
    pub fn preview(self) -> Result<Ledger> {
        let mut ledger = Ledger::load(self.folder, self.manifest, self.stages)?;
        for store in self.stores() {
            archive::recover(&store, &mut ledger, |_, _| Ok(()))?;
        }
        Ok(ledger)
    }

    /// Catches up with other processes, and leaves each run in one file.
    pub fn settle(self, ledger: &mut Ledger) -> Result<()> {
        // A process that had lost the folder may have archived some of this one's files.
        let has_lost_files = !ledger.files.iter().all(|path| path.exists());
        if has_lost_files {
            *ledger = self.load()?;
        }
        for store in self.stores() {
            ledger.catch_up(&store)?;
        }
        if !ledger.stale.is_empty() {
            self.arrange(ledger)?;
        }
        if ledger.is_untidy && !self.is_read_only() {
            let claim = self.claim();
            self.stores().try_for_each(|store| store.tidy(&claim))?;
        }
        Ok(())
    }

    /// Removes the runs that the present scenario does not show, unless `is_dry_run`.
    pub fn prune(folder: &Path, manifest: &Manifest, is_dry_run: bool) -> Result<Pruned> {
        let upkeep = Upkeep { folder, manifest, stages: &STAGES };
        if !is_dry_run {
            // A run and its fresh run have the same id, so each stage needs a ledger of its own.
            for stage in STAGES {
                Upkeep { stages: &[stage], ..upkeep }.load()?;
                // What is in view may be a copy, and is about to be the only one.
                let in_view = layout::run_files(&layout::stage_folder(folder, stage))?;
                in_view.iter().try_for_each(|path| files::sync(path))?;
            }
        }
        let paths = prune::unused_files(folder, manifest)?;
        let sizes =
            Vec::from_iter(paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())));
        if !is_dry_run {
            upkeep.claim().check()?;
            prune::remove(folder, &paths)?;
        }
        Ok(Pruned { files: sizes.len() as u64, bytes: sizes.iter().sum() })
    }

    fn arrange(self, ledger: &mut Ledger) -> Result<()> {
        if self.is_read_only() {
            return Ok(());
        }
        let claim = self.claim();
        for store in self.stores() {
            archive::set_aside(&store, ledger, &claim)?;
            archive::restore(&store, ledger, &claim)?;
        }
        Ok(())
    }

    /// Today's files would not fit among those of format 1.
    fn is_read_only(self) -> bool {
        self.manifest.format == 1
    }

    fn claim(self) -> Claim {
        Claim::of(self.folder, self.manifest)
    }

    fn stores(self) -> impl Iterator<Item = Store<'a>> {
        self.stages.iter().map(move |&stage| Store::new(self.folder, self.manifest, stage))
    }
}
