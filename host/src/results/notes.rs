//! Why runs failed, and what plugins warned of: a small file for each.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::layout::{self, FAILURES, WARNINGS};
use crate::files;
use crate::format::Manifest;

/// A failed run is not stored, so that the same command tries it again. Only its reason is.
pub fn note_failure(
    root: &Path,
    manifest: &Manifest,
    configuration: usize,
    reason: &str,
) -> Result<()> {
    files::write_bytes(&failure_file(root, manifest, configuration), reason)
}

pub fn forget_failure(root: &Path, manifest: &Manifest, configuration: usize) -> Result<()> {
    files::remove(&failure_file(root, manifest, configuration))
}

/// The configurations that have a failure noted, each with its reason.
pub(super) fn failures(root: &Path, manifest: &Manifest) -> Result<Vec<(usize, String)>> {
    let mut failures = Vec::new();
    for path in layout::failure_files(root)? {
        if let Some(configuration) = failed_configuration(&path, manifest) {
            failures.extend(read_text(&path)?.map(|reason| (configuration, reason)));
        }
    }
    Ok(failures)
}

pub(super) fn failed_configuration(path: &Path, manifest: &Manifest) -> Option<usize> {
    manifest.position(path.file_stem()?.to_str()?.parse().ok()?)
}

fn failure_file(root: &Path, manifest: &Manifest, configuration: usize) -> PathBuf {
    root.join(FAILURES).join(format!("{}.txt", manifest.configurations[configuration].key))
}

/// What a plugin warned of, and the keys of the configurations that were running.
#[derive(Serialize, Deserialize)]
struct Warning {
    text: String,
    configurations: Vec<String>,
}

pub fn note_warning(
    root: &Path,
    manifest: &Manifest,
    configurations: &[usize],
    text: String,
) -> Result<()> {
    let key = |&configuration: &usize| manifest.configurations[configuration].key.to_string();
    let warning = Warning { text, configurations: configurations.iter().map(key).collect() };
    let bytes = serde_json::to_vec(&warning)?;
    files::write_bytes(&root.join(WARNINGS).join(format!("{}.json", files::hash(&bytes))), bytes)
}

/// Those that were given of a configuration that the manifest has.
pub(super) fn warnings(root: &Path, manifest: &Manifest) -> Result<Vec<String>> {
    let is_listed = |key: &String| key.parse().is_ok_and(|key| manifest.position(key).is_some());
    let mut warnings = Vec::new();
    for path in layout::warning_files(root)? {
        let bytes = files::read(&path)?.unwrap_or_default();
        if let Ok(Warning { text, configurations }) = serde_json::from_slice(&bytes)
            && configurations.iter().any(is_listed)
        {
            warnings.push(text);
        }
    }
    warnings.sort();
    Ok(warnings)
}

fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(files::read(path)?.map(String::from_utf8_lossy_owned))
}
