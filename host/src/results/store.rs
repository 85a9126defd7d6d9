//! One stage's stored runs: Parquet files, each written whole and named by the hash of its bytes.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::run_file::{self, Content, Detail};
use super::run_set::RunSet;
use crate::files::{self, unless_gone};
use crate::format::Manifest;
use crate::record::{Record, Stage};

/// The memory for runs that are being put in order.
const SORT_BYTES: usize = 64 << 20;
/// The new files that one pass of that sorting takes in.
const FILES_AHEAD: usize = 4;
const FAILURES: &str = "failures";
const WARNINGS: &str = "warnings";

/// The order in which runs are visited. Either way, a configuration's runs come in theirs.
#[derive(Clone, Copy)]
pub enum Order {
    ByConfiguration,
    /// Nearer to how they are stored, and so quicker.
    ByRun,
}

pub struct Store<'a> {
    pub manifest: &'a Manifest,
    stage: Stage,
    root: &'a Path,
    folder: PathBuf,
}

impl<'a> Store<'a> {
    pub fn new(root: &'a Path, manifest: &'a Manifest, stage: Stage) -> Self {
        let name = match stage {
            Stage::Study => "runs",
            Stage::Reference => "reference",
            Stage::Fresh => "fresh",
        };
        Self { manifest, stage, root, folder: root.join(name) }
    }

    /// Makes the folder, so that a place that cannot be written to is found before any work.
    pub fn open(&self) -> Result<()> {
        Ok(fs_err::create_dir_all(&self.folder)?)
    }

    /// Stores runs as one new file, and returns its path.
    pub fn write(&self, records: &[&Record]) -> Result<PathBuf> {
        files::write_hashed(&self.folder, "parquet", |out| {
            run_file::encode(self.manifest, records, out)
        })
    }

    /// Reads each file that is not in `seen`, by order of name, and adds it there. It goes on until
    /// no more turn up, because another process may be moving runs from one file to another.
    pub fn scan(
        &self,
        seen: &mut HashSet<PathBuf>,
        detail: Detail,
        mut visit: impl FnMut(&Path, Result<Content>) -> Result<()>,
    ) -> Result<()> {
        loop {
            let mut paths = files::listed(&self.folder)?;
            paths.retain(|path| is_runs(path) && seen.insert(path.clone()));
            if paths.is_empty() {
                return Ok(());
            }
            for path in paths {
                match fs_err::read(&path) {
                    Ok(bytes) => visit(&path, self.decode(&path, bytes, detail))?,
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                    Err(error) => return Err(error.into()),
                }
            }
        }
    }

    fn decode(&self, path: &Path, bytes: Vec<u8>, detail: Detail) -> Result<Content> {
        ensure!(path.file_stem() == Some(files::hash(&bytes).as_ref()), "its hash is not its name");
        run_file::decode(self.manifest, bytes, detail)
    }

    pub(super) fn warn_of_damage(&self, path: &Path, error: &anyhow::Error) {
        tracing::warn!("{} is damaged ({error:#}); its runs count as missing", path.display());
    }

    /// Visits every run once, in bounded memory.
    pub fn for_each(
        &self,
        order: Order,
        detail: Detail,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<()> {
        let place = |record: &Record| match order {
            Order::ByConfiguration => (record.id.configuration as u64) << 32 | record.id.run,
            Order::ByRun => record.id.run << 32 | record.id.configuration as u64,
        };
        let mut spans: HashMap<PathBuf, Range<u64>> = HashMap::new();
        let mut first = 0;
        // Each pass takes the earliest runs that fit, from the files that can have them.
        while first < u64::MAX {
            let starts = spans.values().map(|span| span.start).filter(|&start| start >= first);
            let mut end = starts.sorted().nth(FILES_AHEAD).map_or(u64::MAX, |it| it.max(first + 1));
            let outside = spans.iter().filter(|(_, span)| span.end <= first || span.start >= end);
            let mut skipped = outside.map(|(path, _)| path.clone()).collect();
            let mut window = Vec::<Record>::new();
            let mut bytes = 0;
            self.scan(&mut skipped, detail, |path, content| {
                // The ledger has warned of the other stages' damage.
                if let (Err(error), Stage::Fresh) = (&content, self.stage) {
                    self.warn_of_damage(path, error);
                }
                let records = content.map_or(Vec::new(), |content| content.records);
                let span = records.iter().map(place).minmax().into_option();
                spans.insert(path.to_owned(), span.map_or(0..0, |(least, most)| least..most + 1));
                let wanted = records.into_iter().filter(|it| (first..end).contains(&place(it)));
                window.extend(wanted.inspect(|record| bytes += record.bytes()));
                if bytes > SORT_BYTES {
                    window.sort_unstable_by_key(place);
                    end = place(&window[window.len() / 2]).max(place(&window[0]) + 1);
                    window.retain(|record| place(record) < end);
                    bytes = window.iter().map(Record::bytes).sum();
                }
                Ok(())
            })?;
            window.sort_unstable_by_key(place);
            window.iter().dedup_by(|a, b| a.id == b.id).try_for_each(&mut visit)?;
            first = end;
        }
        Ok(())
    }

    /// Leaves each run in one file, under today's headings, and sets damaged files aside.
    /// The first file by name keeps a run, so two processes that do this at once agree.
    pub fn tidy(&self) -> Result<()> {
        let mut done = RunSet::new(self.manifest);
        let mut written = HashSet::new();
        self.scan(&mut HashSet::new(), Detail::Whole, |path, content| {
            let Ok(content) = content else {
                fs_err::create_dir_all(self.root.join("damaged"))?;
                let aside = self.root.join("damaged").join(path.file_name().unwrap_or_default());
                return unless_gone(fs_err::rename(path, aside));
            };
            let kept = content.records.iter().filter(|record| done.insert(record.id)).collect_vec();
            if !content.is_known || !content.is_stale && kept.len() == content.records.len() {
                return Ok(());
            }
            if !kept.is_empty() {
                let copy = self.write(&kept)?;
                // The old file goes only when the new one is safely on the disk.
                fs_err::OpenOptions::new().write(true).open(&copy)?.sync_all()?;
                written.insert(copy);
            }
            if written.contains(path) { Ok(()) } else { unless_gone(fs_err::remove_file(path)) }
        })
    }

    /// A failed run is not stored, so that the same command tries it again. Only its reason is.
    pub fn note_failure(&self, configuration: usize, reason: &str) -> Result<()> {
        files::write_bytes(&self.failure_file(configuration), reason)
    }

    pub fn forget_failure(&self, configuration: usize) -> Result<()> {
        unless_gone(fs_err::remove_file(self.failure_file(configuration)))
    }

    /// The configurations that have a failure noted, each with its reason.
    pub(super) fn failures(&self) -> Result<Vec<(usize, String)>> {
        let read = |path: PathBuf| {
            Some((self.manifest.position(failed_key(&path)?)?, std::fs::read_to_string(path).ok()?))
        };
        Ok(files::listed(&self.root.join(FAILURES))?.into_iter().filter_map(read).collect())
    }

    /// Keeps a warning that was given during the runs. Shards that give the same one share a file.
    pub fn note_warning(&self, text: &str) -> Result<()> {
        let name = format!("{}.txt", files::hash(text.as_bytes()));
        files::write_bytes(&self.root.join(WARNINGS).join(name), text)
    }

    pub(super) fn warnings(&self) -> Result<Vec<String>> {
        let paths =
            files::listed(&self.root.join(WARNINGS))?.into_iter().filter(|it| is_warning(it));
        Ok(paths.filter_map(|path| std::fs::read_to_string(path).ok()).sorted().collect())
    }

    fn failure_file(&self, configuration: usize) -> PathBuf {
        let key = self.manifest.configurations[configuration].key;
        self.root.join(FAILURES).join(format!("{key}.txt"))
    }
}

/// Whether a file is named as tdlab names its files of runs. Others are the user's.
pub(super) fn is_runs(path: &Path) -> bool {
    is_named_by_hash(path, ".parquet")
}

pub(super) fn is_warning(path: &Path) -> bool {
    is_named_by_hash(path, ".txt")
}

fn is_named_by_hash(path: &Path, suffix: &str) -> bool {
    let hash = path.file_name().and_then(|name| name.to_str()?.strip_suffix(suffix));
    hash.is_some_and(|hash| hash.len() == 32 && hash.bytes().all(|it| it.is_ascii_hexdigit()))
}

/// The key of the configuration whose failure a file notes.
pub(super) fn failed_key(path: &Path) -> Option<u64> {
    path.file_name()?.to_str()?.strip_suffix(".txt")?.parse().ok()
}
