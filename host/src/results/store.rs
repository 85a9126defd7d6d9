//! One stage's stored runs: Parquet files, each written whole and named by the hash of its bytes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::claim::Claim;
use super::contents::Contents;
use super::layout::{self, DAMAGED, TEMPORARY};
use super::run_columns;
use super::run_file::{Detail, RunFile};
use super::run_set::RunSet;
use super::window::{Order, Window};
use crate::files::{self, Staged};
use crate::format::Manifest;
use crate::record::{Record, Stage};

/// The new files that one pass of sorting takes in.
const FILES_AHEAD: usize = 4;

/// What a file in a stage's folder turns out to be.
pub(super) enum Found {
    Runs(Vec<Record>),
    /// An earlier scenario's, so its runs do not count as they are.
    Stale,
    Damaged(anyhow::Error),
}

pub struct Store<'a> {
    pub manifest: &'a Manifest,
    pub root: &'a Path,
    pub(super) stage: Stage,
    pub(super) folder: PathBuf,
}

impl<'a> Store<'a> {
    pub fn new(root: &'a Path, manifest: &'a Manifest, stage: Stage) -> Self {
        Self { manifest, root, stage, folder: layout::stage_folder(root, stage) }
    }

    /// Makes the folder, so that a place that cannot be written to is found before any work.
    pub fn open(&self) -> Result<()> {
        Ok(fs_err::create_dir_all(&self.folder)?)
    }

    /// Stores runs as one new file, and returns its path. `sources` are the archived files that they
    /// are copies from. If the claim is lost, the file goes to the archive and that is an error.
    pub fn write(&self, records: &[&Record], sources: &[String], claim: &Claim) -> Result<PathBuf> {
        let contents = Contents::wanted(self.manifest, self.stage);
        let staged = Staged::new(&self.root.join(TEMPORARY), &self.folder, |out| {
            run_columns::encode(self.manifest, records, &contents, sources, out)
        })?;
        let path = self.folder.join(format!("{}.parquet", staged.hash));
        staged.rename(&path)?;
        // Asked afterwards: whoever takes the folder later than this finds the file and moves it.
        if let Err(lost) = claim.check() {
            files::move_into(&path, &layout::archive_folder(self.root, self.stage))?;
            return Err(lost);
        }
        Ok(path)
    }

    /// Reads each file that is not in `seen`, by order of name, and adds it there. It goes on until
    /// no more turn up, because another process may be moving runs from one file to another.
    pub(super) fn scan(
        &self,
        seen: &mut HashSet<PathBuf>,
        detail: Detail,
        mut visit: impl FnMut(&Path, Found) -> Result<()>,
    ) -> Result<()> {
        loop {
            let mut paths = layout::run_files(&self.folder)?;
            paths.retain(|path| seen.insert(path.clone()));
            if paths.is_empty() {
                return Ok(());
            }
            for path in paths {
                if let Some(file) = RunFile::read(&path)? {
                    let found = file.and_then(|file| self.examine(&file, detail));
                    visit(&path, found.unwrap_or_else(Found::Damaged))?;
                }
            }
        }
    }

    fn examine(&self, file: &RunFile, detail: Detail) -> Result<Found> {
        let wanted = Contents::wanted(self.manifest, self.stage);
        if !file.fits(self.manifest, &wanted)? {
            return Ok(Found::Stale);
        }
        file.records(self.manifest, &wanted, detail).map(Found::Runs)
    }

    pub(super) fn warn_of_damage(&self, path: &Path, error: &anyhow::Error) {
        tracing::warn!("{} is damaged ({error:#}); its runs count as missing", path.display());
    }

    /// Visits the runs in one pass, in no order, and twice if two files hold one.
    pub fn for_each_as_stored(&self, detail: Detail, mut visit: impl FnMut(&Record)) -> Result<()> {
        self.scan(&mut HashSet::new(), detail, |_, found| {
            // The ledger has warned of a damaged file.
            if let Found::Runs(records) = found {
                records.iter().for_each(&mut visit);
            }
            Ok(())
        })
    }

    /// Visits every run once, in bounded memory.
    pub fn for_each(
        &self,
        order: Order,
        detail: Detail,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<()> {
        // Of the files that have been read.
        let mut spans: HashMap<PathBuf, Range<u64>> = HashMap::new();
        let mut first = 0;
        // Each pass takes the earliest runs that fit, from the files that can have them.
        while first < u64::MAX {
            let starts = spans.values().map(|span| span.start).filter(|&start| start >= first);
            let end = starts.sorted().nth(FILES_AHEAD).map_or(u64::MAX, |end| end.max(first + 1));
            let mut window = Window::new(order, first..end);
            let outside = spans.iter().filter(|(_, span)| !window.overlaps(span));
            let mut skipped = outside.map(|(path, _)| path.clone()).collect();
            self.scan(&mut skipped, detail, |path, found| {
                // The ledger has warned of the other stages' damage.
                if let (Found::Damaged(error), Stage::Fresh) = (&found, self.stage) {
                    self.warn_of_damage(path, error);
                }
                let records = if let Found::Runs(records) = found { records } else { Vec::new() };
                spans.insert(path.to_owned(), order.span(&records));
                window.add(records);
                Ok(())
            })?;
            window.sort();
            window.records.iter().dedup_by(|a, b| a.id == b.id).try_for_each(&mut visit)?;
            first = window.places.end;
        }
        Ok(())
    }

    /// Leaves each run in one file, and sets damaged files aside. The first file by name keeps a
    /// run, so two processes that do this at once agree.
    pub fn tidy(&self, claim: &Claim) -> Result<()> {
        let mut done = RunSet::new(self.manifest);
        let mut written = HashSet::new();
        self.scan(&mut HashSet::new(), Detail::Whole, |path, found| {
            let records = match found {
                Found::Runs(records) => records,
                Found::Stale => return Ok(()),
                Found::Damaged(_) => return files::move_into(path, &self.root.join(DAMAGED)),
            };
            let kept = records.iter().filter(|record| done.insert(record.id)).collect_vec();
            if kept.len() == records.len() || written.contains(path) {
                return Ok(());
            }
            if !kept.is_empty() {
                let copy = self.write(&kept, &[], claim)?;
                // The old file goes only when the new one is safely on the disk.
                files::sync(&copy)?;
                written.insert(copy);
            }
            claim.check()?;
            files::remove(path)
        })
    }
}
