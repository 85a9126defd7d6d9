//! Which runs are done, and which files they are in.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::notes;
use super::run_file::Detail;
use super::run_set::RunSet;
use super::store::{Found, Store};
use super::tally::Tally;
use crate::format::Manifest;
use crate::record::{Record, Stage};

pub struct Ledger {
    pub done: RunSet,
    pub tallies: Vec<Tally>,
    /// The files that have been looked at.
    pub files: HashSet<PathBuf>,
    /// Those among them that are an earlier scenario's.
    pub(super) stale: Vec<PathBuf>,
    damaged: Vec<PathBuf>,
    /// Whether a file repeats a run, or is damaged.
    pub is_untidy: bool,
}

impl Ledger {
    /// A study of more runs than this leaves their scores on the disk, so that its memory is bounded.
    pub const MOST_KEPT_SCORES: u64 = 4_000_000;

    pub fn empty(manifest: &Manifest) -> Self {
        let tallies = vec![Tally::default(); manifest.configurations.len()];
        Self {
            done: RunSet::new(manifest),
            tallies,
            files: HashSet::new(),
            stale: Vec::new(),
            damaged: Vec::new(),
            is_untidy: false,
        }
    }

    /// Whether the tallies hold each run's score. With a strategy they always do: searches are
    /// judged by those of the reference sweep, and cost far more to make than to keep.
    pub fn keeps_scores(manifest: &Manifest) -> bool {
        let runs = manifest.studied as u64 * manifest.protocol.runs;
        runs <= Self::MOST_KEPT_SCORES || manifest.protocol.selection.is_some()
    }

    pub fn load(folder: &Path, manifest: &Manifest, stages: &[Stage]) -> Result<Self> {
        let mut ledger = Self::empty(manifest);
        for &stage in stages {
            ledger.catch_up(&Store::new(folder, manifest, stage))?;
        }
        for (configuration, reason) in notes::failures(folder, manifest)? {
            ledger.tallies[configuration].failure = Some(reason);
        }
        Ok(ledger)
    }

    /// Counts the files that it has not seen yet, such as other shards'.
    pub fn catch_up(&mut self, store: &Store<'_>) -> Result<()> {
        let mut seen = std::mem::take(&mut self.files);
        store.scan(&mut seen, Detail::for_ranking(store.manifest), |path, found| {
            match found {
                Found::Runs(records) => {
                    for record in &records {
                        let is_new = self.add(store.manifest, record);
                        self.is_untidy |= !is_new;
                    }
                }
                Found::Stale => self.stale.push(path.to_owned()),
                Found::Damaged(error) => {
                    store.warn_of_damage(path, &error);
                    self.damaged.push(path.to_owned());
                    self.is_untidy = true;
                }
            }
            Ok(())
        })?;
        self.files = seen;
        Ok(())
    }

    /// Whether the runs of this file are among those done.
    pub(super) fn counts_file(&self, path: &PathBuf) -> bool {
        self.files.contains(path) && !self.stale.contains(path) && !self.damaged.contains(path)
    }

    pub fn runs(&self) -> u64 {
        self.tallies.iter().map(|tally| tally.runs).sum()
    }

    /// Returns whether the run is new.
    pub fn add(&mut self, manifest: &Manifest, record: &Record) -> bool {
        if !self.done.insert(record.id) {
            return false;
        }
        self.tallies[record.id.configuration].add(manifest, record, Self::keeps_scores(manifest));
        true
    }
}
