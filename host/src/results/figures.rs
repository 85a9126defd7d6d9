//! The folder of figures, which users add their own files to. A list there says which are tdlab's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use crate::{files, text};

const LIST: &str = ".tdlab";

/// The figures of one report.
pub struct Figures {
    folder: PathBuf,
    names: BTreeSet<String>,
}

impl Figures {
    pub(super) const FOLDER: &str = "figures";

    pub fn new(results: &Path) -> Self {
        Self { folder: results.join(Self::FOLDER), names: BTreeSet::new() }
    }

    /// A name like `wanted` that this report has not used yet.
    pub fn add(&mut self, wanted: &str) -> String {
        let stem = text::file_name(wanted).to_lowercase();
        text::numbered(&stem, "-").find(|name| self.names.insert(name.clone())).unwrap_or_default()
    }

    /// A figure's drawing and its data.
    pub fn paths(&self, name: &str) -> [PathBuf; 2] {
        ["svg", "csv"].map(|extension| self.folder.join(format!("{name}.{extension}")))
    }

    /// Removes the last report's figures that this one does not have.
    pub fn finish(self) -> Result<()> {
        let old = std::fs::read_to_string(self.folder.join(LIST)).unwrap_or_default();
        let is_stale =
            |name: &&str| !self.names.contains(*name) && !name.contains(std::path::is_separator);
        for path in old.lines().filter(is_stale).flat_map(|name| self.paths(name)) {
            files::unless_gone(fs_err::remove_file(path))?;
        }
        files::write_bytes(&self.folder.join(LIST), self.names.iter().join("\n"))
    }
}
