//! Folders of format 1. They are read as they are. Their keys are not today's, so a new run does
//! not reuse their runs, but moves the whole study into the archive, where it still opens.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::layout::{self, FAILURES, FORMAT_1};
use super::outputs::Outputs;
use crate::files;
use crate::format::Manifest;

/// Each manifest was first written here, as the next numbered file.
const CLAIMS: &str = "claims";
/// Where a report puts the tables that it finds.
const OLD_TABLES: &str = "old-tables";

fn claims(folder: &Path) -> Vec<PathBuf> {
    let path = |number: u64| folder.join(CLAIMS).join(format!("{number}.json"));
    (1..).map(path).take_while(|path| path.exists()).collect()
}

/// Format 1 kept no hashes, so there is no telling whether a user has edited its tables. The first
/// report keeps them all.
pub fn keep_old_tables(folder: &Path, manifest: &Manifest) -> Result<()> {
    if manifest.format == 1 && !Outputs::are_listed(folder) {
        Outputs::open(folder, Some(manifest))?.move_all(&folder.join(OLD_TABLES))?;
    }
    Ok(())
}

/// The newest claim, which `manifest.json` may lag behind.
pub(super) fn latest_claim(folder: &Path) -> Result<Option<Manifest>> {
    claims(folder).last().map_or(Ok(None), |path| Manifest::read(path))
}

/// Done before the new manifest is written. The runs follow afterwards, as any stale ones do.
pub(super) fn set_aside_tables(folder: &Path, manifest: &Manifest) -> Result<()> {
    let destination = folder.join(FORMAT_1);
    let latest = claims(folder).pop().unwrap_or(folder.join(Manifest::FILE));
    // Another process may have been quicker, and have written the new manifest too.
    let Some(bytes) = files::read(&latest)? else { return Ok(()) };
    if !matches!(Manifest::format_of(&bytes), Ok(1)) {
        return Ok(());
    }
    files::write_bytes(&destination.join(Manifest::FILE), bytes)?;
    files::sync(&destination.join(Manifest::FILE))?;
    Outputs::open(folder, Some(manifest))?.move_all(&destination)?;
    for path in layout::failure_files(folder)? {
        files::move_into(&path, &destination.join(FAILURES))?;
    }
    for path in layout::event_files(folder)? {
        let subfolder = path.strip_prefix(folder)?.parent().unwrap_or(Path::new(""));
        files::move_into(&path, &destination.join(subfolder))?;
    }
    Ok(())
}

/// Done after the new manifest is written.
pub(super) fn set_aside_claims(folder: &Path) -> Result<()> {
    if !folder.join(FORMAT_1).exists() {
        return Ok(());
    }
    // The last first, so that what an interruption leaves still counts from 1.
    for path in claims(folder).iter().rev() {
        files::move_into(path, &folder.join(FORMAT_1).join(CLAIMS))?;
    }
    Ok(())
}

/// The files of a study that was set aside, with its manifest last.
pub(super) fn archived_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let Some(manifest) = Manifest::read(&folder.join(Manifest::FILE))? else {
        return Ok(Vec::new());
    };
    let mut paths = Outputs::open(folder, Some(&manifest))?.own_files()?;
    paths.extend(layout::study_files(folder)?);
    paths.extend(claims(folder).into_iter().rev());
    paths.push(folder.join(Manifest::FILE));
    Ok(paths)
}
