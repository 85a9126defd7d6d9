//! The libraries that the binary carries, unpacked and then loaded like any other.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::loader::{self, Plugin};
use crate::{embedded, files};

pub(super) struct Bundle {
    pub plugins: Vec<&'static Plugin>,
    /// Holds their files, if the cache cannot be written.
    pub temporary_folder: Option<TempDir>,
}

pub(super) fn load(cache: Option<&Path>) -> Result<Bundle> {
    match cache.context("there is no home folder").and_then(load_from) {
        Ok(plugins) => Ok(Bundle { plugins, temporary_folder: None }),
        Err(error) => {
            tracing::debug!("unpacking the plugins to a temporary folder: {error:#}");
            let folder = tempfile::tempdir()?;
            let plugins = load_from(folder.path()).context("cannot unpack the bundled plugins")?;
            Ok(Bundle { plugins, temporary_folder: Some(folder) })
        }
    }
}

fn load_from(folder: &Path) -> Result<Vec<&'static Plugin>> {
    let mut plugins = Vec::new();
    for &(name, hash, bytes) in embedded::LIBRARIES {
        let path = folder.join(hash).join(name);
        if !std::fs::read(&path).is_ok_and(|unpacked| unpacked == bytes) {
            files::write_bytes(&path, bytes)?;
        }
        plugins.extend(loader::load_library(&path, hash)?.without_faults()?);
    }
    Ok(plugins)
}
