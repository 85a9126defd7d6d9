//! The libraries that the binary carries, unpacked and then loaded like any other.

use std::path::Path;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use super::cache;
use super::loader::{self, Plugin};
use crate::embedded;

pub(super) struct Bundle {
    pub plugins: Vec<&'static Plugin>,
    /// Holds their files, if the cache cannot be used.
    pub temporary_folder: Option<TempDir>,
}

pub(super) fn load(cache: Option<&Path>) -> Result<Bundle> {
    match cache.context("there is no home folder").and_then(load_from) {
        Ok(plugins) => Ok(Bundle { plugins, temporary_folder: None }),
        Err(error) => {
            tracing::debug!("unpacking the plugins to a temporary folder: {error:#}");
            let folder = tempfile::tempdir()?;
            let plugins = load_from(folder.path()).context("cannot load the bundled plugins")?;
            Ok(Bundle { plugins, temporary_folder: Some(folder) })
        }
    }
}

fn load_from(folder: &Path) -> Result<Vec<&'static Plugin>> {
    let mut plugins = Vec::new();
    for &(name, hash, bytes) in embedded::LIBRARIES {
        let path = cache::unpack(folder, name, hash, bytes)?;
        plugins.extend(loader::load_library(&path, revision)?.without_faults()?);
    }
    Ok(plugins)
}

/// A library's bytes differ from build to build, so they cannot say whether results are the same.
fn revision(plugin: &str) -> Result<String> {
    let Some((_, revision)) = embedded::REVISIONS.iter().find(|(name, _)| *name == plugin) else {
        bail!("it has no line under [package.metadata.tdlab.revisions] in its crate's Cargo.toml");
    };
    Ok(format!("revision {revision}"))
}
