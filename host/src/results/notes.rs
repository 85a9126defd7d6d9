//! Why runs failed, and what plugins warned of: a small text file for each.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::layout::{self, FAILURES, WARNINGS};
use crate::files;
use crate::format::{Manifest, StoredPlugin};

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

/// Shards that give the same warning share a file.
pub fn note_warning(root: &Path, manifest: &Manifest, plugin: &str, text: &str) -> Result<()> {
    let Some(stored) = manifest.plugins.iter().find(|stored| stored.name == plugin) else {
        return Ok(());
    };
    let name = format!("{}-{}.txt", tag(stored), files::hash(text.as_bytes()));
    files::write_bytes(&root.join(WARNINGS).join(name), format!("{plugin}: {text}"))
}

/// Those of the manifest's own plugins, and not of other builds of them.
pub(super) fn warnings(root: &Path, manifest: &Manifest) -> Result<Vec<String>> {
    let tags: Vec<String> = manifest.plugins.iter().map(tag).collect();
    let mut warnings = Vec::new();
    for path in layout::warning_files(root)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if tags.iter().any(|tag| name.starts_with(tag)) {
            warnings.extend(read_text(&path)?);
        }
    }
    warnings.sort();
    Ok(warnings)
}

fn tag(plugin: &StoredPlugin) -> String {
    files::hash(format!("{} {}", plugin.name, plugin.hash).as_bytes())
}

fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(files::read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}
