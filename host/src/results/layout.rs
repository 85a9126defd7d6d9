//! Where things lie in a results folder, and how to tell tdlab's files there from a user's.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files;
use crate::record::Stage;

pub const STAGES: [Stage; 3] = [Stage::Study, Stage::Reference, Stage::Fresh];

/// Runs that the present scenario does not show, in a subfolder for each stage.
pub const ARCHIVE: &str = "archive";
/// Within the archive, a whole study of format 1.
pub const FORMAT_1: &str = "archive/format-1";
pub const DAMAGED: &str = "damaged";
pub const FAILURES: &str = "failures";
pub const WARNINGS: &str = "warnings";
pub const FIGURES: &str = "figures";
/// The events of a whole study, and the folder for those of shards.
pub const EVENTS: &str = "events.jsonl";
pub const SHARD_EVENTS: &str = "events";
/// Files are written here and then renamed, so that no reader meets half of one.
pub const TEMPORARY: &str = ".tmp";

/// The hexadecimal digits of a hash.
const HASH_DIGITS: usize = 32;

pub fn stage_folder(root: &Path, stage: Stage) -> PathBuf {
    root.join(match stage {
        Stage::Study => "runs",
        Stage::Reference => "reference",
        Stage::Fresh => "fresh",
    })
}

pub fn archive_folder(root: &Path, stage: Stage) -> PathBuf {
    stage_folder(&root.join(ARCHIVE), stage)
}

/// The files of runs in a folder, in order. They are named by the hash of their bytes.
pub fn run_files(folder: &Path) -> Result<Vec<PathBuf>> {
    files_where(folder, ".parquet", is_hash)
}

/// They are named by the key of a configuration.
pub fn failure_files(root: &Path) -> Result<Vec<PathBuf>> {
    files_where(&root.join(FAILURES), ".txt", |stem| stem.parse::<u64>().is_ok())
}

/// They are named by the hash of their bytes.
pub fn warning_files(root: &Path) -> Result<Vec<PathBuf>> {
    files_where(&root.join(WARNINGS), ".json", is_hash)
}

/// The streams of events that tdlab wrote, for a whole study or for shards.
pub fn event_files(root: &Path) -> Result<Vec<PathBuf>> {
    let of_shards =
        files_where(&root.join(SHARD_EVENTS), ".jsonl", |stem| stem.starts_with("shard-"))?;
    let mut paths = Vec::new();
    for path in of_shards.into_iter().chain([root.join(EVENTS)]) {
        if path.is_file() && is_event_stream(&path)? {
            paths.push(path);
        }
    }
    Ok(paths)
}

/// The runs of every stage, the failures and the events: what every format keeps of a study.
pub fn study_files(root: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for stage in STAGES {
        paths.extend(run_files(&stage_folder(root, stage))?);
    }
    paths.extend(failure_files(root)?);
    paths.extend(event_files(root)?);
    Ok(paths)
}

/// Whether a file is empty, or starts as tdlab's streams of events do.
pub fn is_event_stream(path: &Path) -> Result<bool> {
    const START: &[u8] = b"{\"event\":\"";
    const STAGE: &[u8] = b"\",\"stage\":\"";
    const ENOUGH_BYTES: u64 = 64;
    let head = files::read_start(path, ENOUGH_BYTES)?.unwrap_or_default();
    // A kill may have left less than a line.
    let is_whole_start =
        head.starts_with(START) && head.windows(STAGE.len()).any(|bytes| bytes == STAGE);
    Ok(is_whole_start || START.starts_with(&head))
}

fn files_where(
    folder: &Path,
    suffix: &str,
    is_ours: impl Fn(&str) -> bool,
) -> Result<Vec<PathBuf>> {
    let mut paths = files::listed(folder)?;
    paths.retain(|path| {
        let name = path.file_name().and_then(|name| name.to_str());
        name.and_then(|name| name.strip_suffix(suffix)).is_some_and(&is_ours)
    });
    Ok(paths)
}

fn is_hash(text: &str) -> bool {
    text.len() == HASH_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
