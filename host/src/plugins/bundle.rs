//! The libraries that the binary carries, unpacked and then loaded like any other.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{Plugin, loader};
use crate::{embedded, files};

/// The plugins, and their temporary folder if the cache cannot be written.
pub(super) fn load() -> Result<(Vec<&'static Plugin>, Option<TempDir>)> {
    let cache = super::project_folders().map(|folders| folders.cache_dir().to_owned());
    match cache.context("there is no home folder").and_then(|cache| load_from(&cache)) {
        Ok(plugins) => Ok((plugins, None)),
        Err(error) => {
            tracing::debug!("unpacking the plugins to a temporary folder: {error:#}");
            let folder = tempfile::tempdir()?;
            Ok((
                load_from(folder.path()).context("cannot unpack the bundled plugins")?,
                Some(folder),
            ))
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
        plugins.extend(loader::load_vetted(&path, hash.to_owned())?);
    }
    Ok(plugins)
}
