//! One stage's stored runs: Parquet files, each written whole and named by the hash of its bytes.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::Manifest;
use super::ledger::Done;
use super::table::{self, Content};
use crate::engine::{Record, Stage};
use crate::files;

/// The memory for runs that are being put in order.
const SORT_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Without curves, weights or any other list.
    Scores,
    Whole,
}

pub struct Store<'a> {
    pub manifest: &'a Manifest,
    pub(super) root: &'a Path,
    folder: PathBuf,
}

impl<'a> Store<'a> {
    pub fn new(root: &'a Path, manifest: &'a Manifest, stage: Stage) -> Self {
        let name = match stage {
            Stage::Study => "runs",
            Stage::Reference => "reference",
            Stage::Fresh => "fresh",
        };
        Self { manifest, root, folder: root.join(name) }
    }

    /// Makes the folder, so that a place that cannot be written to is found before any work.
    pub fn open(&self) -> Result<()> {
        Ok(fs_err::create_dir_all(&self.folder)?)
    }

    /// Stores runs as one new file, and returns its path.
    pub fn write(&self, records: &[&Record]) -> Result<PathBuf> {
        files::write_hashed(&self.folder, "parquet", |out| {
            table::encode(self.manifest, records, out)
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
            let mut paths = files::with_extension(&self.folder, "parquet")?;
            // A name with a leading dot is some other program's, such as macOS's `._` files.
            paths.retain(|path| {
                !path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
                    && seen.insert(path.clone())
            });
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
        table::decode(self.manifest, bytes, detail)
    }

    /// Visits every run once, in the order of configurations and runs, in bounded memory.
    pub fn for_each(
        &self,
        detail: Detail,
        mut visit: impl FnMut(&Record) -> Result<()>,
    ) -> Result<()> {
        let order = Done::new(self.manifest);
        let mut spans: HashMap<PathBuf, RangeInclusive<u64>> = HashMap::new();
        let mut first = 0;
        // Each pass takes the earliest runs that fit, from the files that can have them.
        while first < u64::MAX {
            let (mut window, mut bytes, mut end) = (Vec::<Record>::new(), 0, u64::MAX);
            let reach = spans
                .values()
                .map(|span| *span.start())
                .filter(|&start| start >= first)
                .sorted()
                .nth(4);
            end = reach.map_or(end, |reach| reach.max(first + 1));
            let mut skipped = spans
                .iter()
                .filter(|(_, span)| *span.end() < first || *span.start() >= end)
                .map(|it| it.0.clone())
                .collect();
            self.scan(&mut skipped, detail, |path, content| {
                let records = content.map_or(Vec::new(), |content| content.records);
                let span =
                    records.iter().map(|record| order.position(record.id)).minmax().into_option();
                spans.extend(span.map(|(least, most)| (path.to_owned(), least..=most)));
                for record in records
                    .into_iter()
                    .filter(|record| (first..end).contains(&order.position(record.id)))
                {
                    bytes += record.bytes();
                    window.push(record);
                }
                if bytes > SORT_BYTES {
                    window.sort_unstable_by_key(|record| record.id);
                    end = order
                        .position(window[window.len() / 2].id)
                        .max(order.position(window[0].id) + 1);
                    window.retain(|record| order.position(record.id) < end);
                    bytes = window.iter().map(Record::bytes).sum();
                }
                Ok(())
            })?;
            window.sort_unstable_by_key(|record| record.id);
            window.iter().dedup_by(|a, b| a.id == b.id).try_for_each(&mut visit)?;
            first = end;
        }
        Ok(())
    }

    /// Leaves each run in one file, under today's headings, and sets damaged files aside.
    /// The first file by name keeps a run, so two processes that do this at once agree.
    pub fn tidy(&self) -> Result<()> {
        let (mut done, mut written) = (Done::new(self.manifest), HashSet::new());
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
                written.insert(self.write(&kept)?);
            }
            if written.contains(path) { Ok(()) } else { unless_gone(fs_err::remove_file(path)) }
        })
    }
}

pub(super) fn unless_gone(result: std::io::Result<()>) -> Result<()> {
    result.or_else(|error| {
        if error.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(error.into()) }
    })
}
