//! Which scenario a folder shows: whichever wrote `manifest.json` last.
//!
//! Shared file systems may have no locks. So a process does not keep others out, but looks, before
//! each change to the folder, whether its claim is still the manifest's.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::layout::{self, ARCHIVE, EVENTS, FIGURES, STAGES, TEMPORARY};
use super::outputs::Outputs;
use super::{format_1, prune};
use crate::error::refuse;
use crate::files::{self, Staged};
use crate::format::Manifest;
use crate::scenario::Output;

/// A manifest's claim is among its first bytes.
const HEAD_BYTES: u64 = 256;

/// What a process has found in `manifest.json`, or put there.
#[derive(Clone)]
pub struct Claim {
    folder: PathBuf,
    /// `None` in format 1.
    token: Option<String>,
}

impl Claim {
    pub fn of(folder: &Path, manifest: &Manifest) -> Self {
        Self { folder: folder.to_owned(), token: manifest.claim.clone() }
    }

    pub fn is_held(&self) -> Result<bool> {
        let head = files::read_start(&self.folder.join(Manifest::FILE), HEAD_BYTES)?;
        let head = String::from_utf8_lossy(head.as_deref().unwrap_or_default());
        Ok(match &self.token {
            Some(token) => head.contains(&format!("\"{token}\"")),
            None => !head.contains("\"claim\""),
        })
    }

    pub fn check(&self) -> Result<()> {
        if !self.is_held()? {
            bail!(
                "another run has taken {} for its scenario; finished runs are kept, and the same \
                 command takes it back",
                self.folder.display()
            );
        }
        Ok(())
    }
}

/// The manifest of the study that the folder shows.
pub fn read_manifest(folder: &Path) -> Result<Manifest> {
    let Some(manifest) = stored_manifest(folder)? else {
        refuse!(
            "{} is not a results folder, such as results/NAME: it has no {}",
            folder.display(),
            Manifest::FILE
        );
    };
    Ok(manifest)
}

fn stored_manifest(folder: &Path) -> Result<Option<Manifest>> {
    let manifest = Manifest::read(&folder.join(Manifest::FILE))?;
    if manifest.as_ref().is_some_and(|manifest| manifest.format > 1) {
        return Ok(manifest);
    }
    Ok(format_1::latest_claim(folder)?.or(manifest))
}

/// Refuses a folder where this study would replace or mix with files that tdlab did not write.
/// Returns the manifest that is there now.
pub fn check_folder(folder: &Path, manifest: &Manifest) -> Result<Option<Manifest>> {
    // Looked for first: a process that takes the folder meanwhile writes its manifest before these.
    let subfolders = STAGES.map(|stage| layout::stage_folder(folder, stage));
    let mut occupied = Vec::new();
    for path in subfolders.into_iter().chain([folder.join(ARCHIVE), folder.join(FIGURES)]) {
        if path.is_file() || !files::listed(&path)?.is_empty() {
            occupied.push(path);
        }
    }
    let stored = stored_manifest(folder)?;
    if stored.is_some() {
        occupied.clear();
    }
    occupied.extend(Outputs::foreign_tables(folder, stored.as_ref(), manifest)?);
    let events = folder.join(EVENTS);
    // It may also be a pipe that the user has put there.
    if manifest.protocol.outputs.contains(&Output::Jsonl)
        && events.is_file()
        && !layout::is_event_stream(&events)?
    {
        occupied.push(events);
    }
    if let Some(path) = occupied.first() {
        refuse!(
            "{} has a `{}` that tdlab did not write; move it, or choose another folder with --out",
            folder.display(),
            path.file_name().unwrap_or_default().display()
        );
    }
    Ok(stored)
}

/// Makes the folder show this manifest's study. Its runs are kept, unless `discards` is set.
pub fn claim(folder: &Path, manifest: &mut Manifest, discards: bool) -> Result<()> {
    let stored = check_folder(folder, manifest)?;
    if let Some(old) = stored.as_ref().filter(|stored| stored.format == 1) {
        format_1::set_aside_tables(folder, old)?;
    }
    fs_err::create_dir_all(folder)?;
    manifest.locate_inputs(folder);

    let old_token = stored.as_ref().and_then(|stored| stored.claim.as_deref()).unwrap_or_default();
    let (old_number, old_identity) = old_token.split_once('-').unwrap_or_default();
    let old_number: u64 = old_number.parse().unwrap_or(0);
    // The shards of one study get the same token, and so do not displace one another.
    let identity = manifest.identity()?;
    let is_new = discards || old_identity != identity;
    let number = old_number + u64::from(is_new);
    manifest.claim = Some(format!("{number}-{identity}"));

    if is_new && stored.as_ref().is_some_and(|stored| stored.format > 1) {
        // First, so that no interruption leaves the old tables beside the new manifest.
        Outputs::open(folder, stored.as_ref())?.remove_all(manifest)?;
    }
    write_manifest(folder, manifest)?;
    format_1::set_aside_claims(folder)?;
    if discards {
        prune::discard_all(folder)?;
    }
    Ok(())
}

fn write_manifest(folder: &Path, manifest: &Manifest) -> Result<()> {
    let path = folder.join(Manifest::FILE);
    let bytes = manifest.to_bytes()?;
    let old = files::read(&path)?;
    if old.as_ref() == Some(&bytes) {
        return Ok(());
    }
    let staged = Staged::new(&folder.join(TEMPORARY), &path, |out| Ok(out.write_all(&bytes)?))?;
    // Without it, nothing else in the folder can be read.
    files::sync(staged.path())?;
    staged.rename(&path)
}
