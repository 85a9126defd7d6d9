//! Removing stored runs. Nothing else does, and only a user asks for it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::layout::{self, ARCHIVE, DAMAGED, FORMAT_1, STAGES, TEMPORARY};
use crate::files;
use crate::format::Manifest;

/// A temporary file that is this old belongs to a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The files that the present scenario has no use for, once its runs are all in view.
pub fn unused_files(root: &Path, manifest: &Manifest) -> Result<Vec<PathBuf>> {
    let mut paths = archived_files(root)?;
    for path in layout::failure_files(root)? {
        if super::notes::failed_configuration(&path, manifest).is_none() {
            paths.push(path);
        }
    }
    let is_abandoned = |path: &PathBuf| {
        let modified = path.metadata().and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
    };
    paths.extend(files::listed(&root.join(TEMPORARY))?.into_iter().filter(is_abandoned));
    Ok(paths)
}

/// Removes those files, and the folders of the archive that they leave empty.
pub fn remove(root: &Path, paths: &[PathBuf]) -> Result<()> {
    for path in paths {
        files::remove(path)?;
    }
    remove_empty_folders(&root.join(ARCHIVE))
}

fn remove_empty_folders(folder: &Path) -> Result<()> {
    for path in files::listed(folder)? {
        if path.is_dir() && !path.is_symlink() {
            remove_empty_folders(&path)?;
        }
    }
    // It fails if the folder holds anything, as it should.
    let _ = std::fs::remove_dir(folder);
    Ok(())
}

/// Removes every stored run, and all that was noted of them.
pub(super) fn discard_all(root: &Path) -> Result<()> {
    let mut paths = archived_files(root)?;
    paths.extend(layout::study_files(root)?);
    paths.extend(layout::warning_files(root)?);
    remove(root, &paths)
}

fn archived_files(root: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = layout::run_files(&root.join(DAMAGED))?;
    for stage in STAGES {
        paths.extend(layout::run_files(&layout::archive_folder(root, stage))?);
    }
    paths.extend(super::format_1::archived_files(&root.join(FORMAT_1))?);
    Ok(paths)
}
