//! Libraries unpacked into a folder that many processes share, perhaps across machines.
//!
//! Nothing there is ever replaced or removed: over NFS, that crashes a process that has the file
//! mapped. Each library has a folder of its own, because renaming a folder fails if a full one has
//! the name. So the first writer wins, with no need for locks or hard links.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::{files, text};

/// A damaged copy is left for another beside it, up to this many in all.
const MOST_COPIES: usize = 4;

/// The path of a file called `name` that holds `bytes`, whose hash is `hash`.
pub(super) fn unpack(cache: &Path, name: &str, hash: &str, bytes: &[u8]) -> Result<PathBuf> {
    for folder_name in text::numbered(hash, "-").take(MOST_COPIES) {
        let folder = cache.join(folder_name);
        let path = folder.join(name);
        let mut found = std::fs::read(&path);
        if found.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            offer(cache, &folder, name, bytes)?;
            found = std::fs::read(&path);
        }
        if found.is_ok_and(|found| found == bytes) {
            return Ok(path);
        }
    }
    bail!("no sound copy of {name} can be read in {}", cache.display())
}

/// Makes `folder` with the file in it, unless another process has.
fn offer(cache: &Path, folder: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    fs_err::create_dir_all(cache)?;
    let staged = tempfile::tempdir_in(cache)?;
    files::write_bytes(&staged.path().join(name), bytes)?;
    // File systems report a lost race in different ways, so the caller reads to see who won.
    if let Err(error) = fs_err::rename(staged.path(), folder) {
        tracing::debug!("{error}");
    }
    Ok(())
}
