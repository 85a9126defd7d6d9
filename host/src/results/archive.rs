//! The runs that the present scenario does not show. They wait for a scenario that wants them.
//!
//! A file that does not fit the present scenario exactly is moved there whole. Whatever the scenario
//! can use of it is then copied back, under the present headings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::claim::Claim;
use super::contents::Contents;
use super::layout::{self, FORMAT_1};
use super::ledger::Ledger;
use super::run_file::{Detail, RunFile};
use super::store::Store;
use crate::files;
use crate::record::{Record, RunId, Scores};

/// The size of the files that restored runs are written to.
const FILE_BYTES: usize = 32 << 20;

/// Moves the ledger's stale files out of view.
pub fn set_aside(store: &Store<'_>, ledger: &mut Ledger, claim: &Claim) -> Result<()> {
    let archive = layout::archive_folder(store.root, store.stage);
    let mut is_intact = HashMap::new();
    for path in ledger.stale.extract_if(.., |path| path.starts_with(&store.folder)) {
        ledger.files.remove(&path);
        let Some(Ok(file)) = RunFile::read(&path)? else { continue };
        let is_copy = is_copy_of_intact_files(&file, &archive, &mut is_intact)?;
        claim.check()?;
        if is_copy {
            files::remove(&path)?;
        } else if file.contents().is_some() {
            files::move_into(&path, &archive)?;
        } else {
            let old_archive = layout::stage_folder(&store.root.join(FORMAT_1), store.stage);
            files::move_into(&path, &old_archive)?;
        }
    }
    Ok(())
}

/// Whether the archive still has all that the file was copied from. `is_intact` remembers the
/// answer for each source.
fn is_copy_of_intact_files(
    file: &RunFile,
    archive: &Path,
    is_intact: &mut HashMap<String, bool>,
) -> Result<bool> {
    let sources = file.sources();
    for source in &sources {
        if !is_intact.contains_key(source) {
            let hash = files::hash_of(&archive.join(format!("{source}.parquet")))?;
            is_intact.insert(source.clone(), hash.as_ref() == Some(source));
        }
    }
    Ok(!sources.is_empty() && sources.iter().all(|source| is_intact[source]))
}

/// Copies back into view the runs that the ledger lacks, and adds them to it.
pub fn restore(store: &Store<'_>, ledger: &mut Ledger, claim: &Claim) -> Result<()> {
    let mut batch = Batch::default();
    let mut written = Vec::new();
    recover(store, ledger, |record, sources| {
        batch.add(record, sources);
        if batch.bytes >= FILE_BYTES {
            written.push(std::mem::take(&mut batch).write(store, claim)?);
        }
        Ok(())
    })?;
    if !batch.records.is_empty() {
        written.push(batch.write(store, claim)?);
    }
    ledger.files.extend(written);
    Ok(())
}

/// The restored runs that are to share a file.
#[derive(Default)]
struct Batch {
    records: Vec<Record>,
    /// The hashes of the files that they came from.
    sources: Vec<String>,
    bytes: usize,
}

impl Batch {
    fn add(&mut self, record: Record, sources: &[String]) {
        for source in sources {
            if self.sources.last() != Some(source) {
                self.sources.push(source.clone());
            }
        }
        self.bytes += record.bytes();
        self.records.push(record);
    }

    fn write(self, store: &Store<'_>, claim: &Claim) -> Result<PathBuf> {
        let sources = self.sources.into_iter().unique().collect_vec();
        store.write(&self.records.iter().collect_vec(), &sources, claim)
    }
}

/// Adds to the ledger the runs that it lacks and that are in the archive or in its stale files.
/// Each is given to `take`, with the hashes of the files that it came from.
pub fn recover(
    store: &Store<'_>,
    ledger: &mut Ledger,
    mut take: impl FnMut(Record, &[String]) -> Result<()>,
) -> Result<()> {
    let manifest = store.manifest;
    let wanted = Contents::wanted(manifest, store.stage);
    let mut paths = layout::run_files(&layout::archive_folder(store.root, store.stage))?;
    paths.extend(ledger.stale.iter().filter(|path| path.starts_with(&store.folder)).cloned());

    let mut partial_files = Vec::new();
    for path in paths {
        let Some(contents) = useful_contents(&path, store, ledger)? else { continue };
        if !contents.includes(&wanted) {
            partial_files.push((path, contents));
            continue;
        }
        let source = [hash_in_name(&path)];
        for record in read(&path, store, &wanted)? {
            if wanted.would_diverge_alike(&record) && ledger.add(manifest, &record) {
                take(record, &source)?;
            }
        }
    }

    recover_from_pieces(store, ledger, &wanted, &partial_files, take)
}

/// Earlier scenarios may each have measured some of what this one wants.
fn recover_from_pieces(
    store: &Store<'_>,
    ledger: &mut Ledger,
    wanted: &Contents,
    partial_files: &[(PathBuf, Contents)],
    mut take: impl FnMut(Record, &[String]) -> Result<()>,
) -> Result<()> {
    let manifest = store.manifest;
    if !wanted.is_covered_by(partial_files.iter().map(|(_, contents)| contents)) {
        return Ok(());
    }
    let mut pieces = HashMap::<RunId, Vec<Piece<'_>>>::new();
    let shared =
        partial_files.iter().map(|(_, contents)| contents.shared_with(wanted)).collect_vec();
    for ((path, _), contents) in partial_files.iter().zip(&shared) {
        for record in read(path, store, contents)? {
            let id = record.id;
            if record.diverged_at.is_some() || ledger.done.contains(id) {
                continue;
            }
            let of_run = pieces.entry(id).or_default();
            of_run.push(Piece { record, contents, path });
            if let Some(whole) = join(of_run, wanted, manifest.protocol.points()) {
                let sources = of_run.iter().map(|piece| hash_in_name(piece.path)).collect_vec();
                pieces.remove(&id);
                ledger.add(manifest, &whole);
                take(whole, &sources)?;
            }
        }
    }
    Ok(())
}

/// What a file holds, if it has a run that the ledger lacks. Only its keys are read.
fn useful_contents(path: &Path, store: &Store<'_>, ledger: &Ledger) -> Result<Option<Contents>> {
    let Some(Ok(file)) = RunFile::open_unchecked(path)? else { return Ok(None) };
    let ids = file.ids(store.manifest).unwrap_or_default();
    let is_useful = ids.into_iter().flatten().any(|id| !ledger.done.contains(id));
    Ok(file.contents().filter(|_| is_useful))
}

/// A file's runs that the manifest lists. A damaged file has none.
fn read(path: &Path, store: &Store<'_>, contents: &Contents) -> Result<Vec<Record>> {
    let Some(file) = RunFile::read(path)? else { return Ok(Vec::new()) };
    let records = file.and_then(|file| file.records(store.manifest, contents, Detail::Whole));
    Ok(records.inspect_err(|error| store.warn_of_damage(path, error)).unwrap_or_default())
}

fn hash_in_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Some of what is wanted of one run.
struct Piece<'a> {
    record: Record,
    contents: &'a Contents,
    path: &'a Path,
}

/// `None` while something is lacking.
fn join(pieces: &[Piece<'_>], wanted: &Contents, points: usize) -> Option<Record> {
    let mut scores = Scores::with_capacity(wanted.metrics.len(), points);
    for (position, metric) in wanted.metrics.iter().enumerate() {
        let score = pieces.iter().find_map(|piece| {
            let held_at = piece.contents.metrics.iter().position(|held| held == metric)?;
            Some(piece.record.scores.of(held_at))
        })?;
        scores.push(score.mean, score.last, score.curve.iter().copied());
        scores.set_replicates(position, score.replicates.to_vec());
    }
    let base = pieces.iter().find(|piece| piece.contents.has_weights == wanted.has_weights)?;
    Some(Record { scores, ..base.record.clone() })
}
