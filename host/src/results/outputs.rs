//! The tables, the report and the figures: files that are made from the stored runs.
//!
//! Users keep their own files beside them. So `written.json` lists the hash of each one that tdlab
//! wrote, and nothing else is ever replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::csv::Csv;
use super::layout::{FIGURES, TEMPORARY};
use crate::error::refusal;
use crate::files::{self, Staged};
use crate::format::Manifest;
use crate::scenario::Output;
use crate::text;

const LIST: &str = "written.json";
/// Format 1 listed only its figures, and without hashes.
const FORMAT_1_FIGURES: &str = "figures/.tdlab";
const FIGURE_EXTENSIONS: [&str; 2] = ["svg", "csv"];

/// By path within the folder. While one is being replaced, it has the old hash and the new.
type Hashes = BTreeMap<String, BTreeSet<String>>;

pub struct Outputs {
    folder: PathBuf,
    written: Hashes,
    /// Those that wait for [`publish`](Self::publish).
    staged: Vec<(String, Staged)>,
    /// All that have been made or named since it was opened.
    current: BTreeSet<String>,
}

impl Outputs {
    /// `stored` is the manifest that the folder has now.
    pub fn open(folder: &Path, stored: Option<&Manifest>) -> Result<Self> {
        let list = folder.join(LIST);
        let written = match (files::read(&list)?, stored) {
            (Some(bytes), _) => read_list(&bytes)
                .with_context(|| format!("{} is damaged, or is not tdlab's", list.display()))
                .map_err(refusal)?,
            (None, Some(manifest)) if manifest.format == 1 => implied_by(folder, manifest)?,
            (None, _) => Hashes::new(),
        };
        Ok(Self {
            folder: folder.to_owned(),
            written,
            staged: Vec::new(),
            current: BTreeSet::new(),
        })
    }

    pub(super) fn are_listed(folder: &Path) -> bool {
        folder.join(LIST).exists()
    }

    /// The files that tdlab did not write, and that a study's tables would replace.
    pub(super) fn foreign_tables(
        folder: &Path,
        stored: Option<&Manifest>,
        manifest: &Manifest,
    ) -> Result<Vec<PathBuf>> {
        // Another process may be writing or removing its own, so the list is read before and after.
        let before = Self::open(folder, stored)?;
        let mut tables = table_names(manifest);
        tables.retain(|name| folder.join(name).exists());
        let after = Self::open(folder, stored)?;
        tables.retain(|&name| {
            !before.written.contains_key(name) && !after.written.contains_key(name)
        });
        Ok(tables.into_iter().map(|name| folder.join(name)).collect())
    }

    pub fn write(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let staged =
            Staged::new(&self.folder.join(TEMPORARY), &self.folder.join(name), |out| fill(out))?;
        self.current.insert(name.to_owned());
        self.staged.push((name.to_owned(), staged));
        Ok(())
    }

    pub fn write_text(&mut self, name: &str, text: &str) -> Result<()> {
        self.write(name, |out| Ok(out.write_all(text.as_bytes())?))
    }

    pub fn write_csv(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut Csv<&mut dyn Write>) -> Result<()>,
    ) -> Result<()> {
        self.write(name, |out| {
            let mut csv = Csv::new(out);
            fill(&mut csv)?;
            csv.finish()
        })
    }

    /// The path of a new figure's files, without their extension: like `wanted`, and nobody else's.
    pub fn name_figure(&self, wanted: &str) -> Result<String> {
        let stem = format!("{FIGURES}/{}", text::file_name(wanted).to_lowercase());
        for stem in text::numbered(&stem, "-") {
            let mut is_free = true;
            for name in FIGURE_EXTENSIONS.map(|extension| format!("{stem}.{extension}")) {
                is_free &= !self.current.contains(&name) && !self.is_users(&name)?;
            }
            if is_free {
                return Ok(stem);
            }
        }
        unreachable!("the numbers never end")
    }

    /// Gives the staged files their names, if `check` then allows it.
    pub fn publish(&mut self, check: impl Fn() -> Result<()>) -> Result<()> {
        let staged = std::mem::take(&mut self.staged);
        check()?;
        for (name, file) in &staged {
            // What is the same as the new file is nobody's edit.
            self.written.entry(name.clone()).or_default().insert(file.hash.clone());
            self.make_room(name)?;
        }
        // Another process of this study may have listed more since, which must not become the user's.
        for (name, hashes) in Self::open(&self.folder, None)?.written {
            self.written.entry(name).or_default().extend(hashes);
        }
        self.write_list()?;
        for (name, file) in staged {
            check()?;
            self.written.insert(name.clone(), BTreeSet::from([file.hash.clone()]));
            file.rename(&self.folder.join(name))?;
        }
        Ok(())
    }

    /// Publishes, and removes the earlier outputs that have not been made again.
    pub fn finish(mut self, check: impl Fn() -> Result<()>) -> Result<()> {
        self.publish(&check)?;
        check()?;
        self.remove_others()
    }

    /// Removes every output, and makes room for those of the next study.
    pub(super) fn remove_all(mut self, next: &Manifest) -> Result<()> {
        for name in table_names(next) {
            self.make_room(name)?;
        }
        self.remove_others()
    }

    pub(super) fn move_all(self, destination: &Path) -> Result<()> {
        for name in self.written.keys() {
            let path = destination.join(name);
            files::move_into(&self.folder.join(name), path.parent().unwrap_or(destination))?;
        }
        files::move_into(&self.folder.join(LIST), destination)
    }

    /// Those that are as tdlab wrote them, and then the list of them.
    pub(super) fn own_files(&self) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for name in self.written.keys() {
            if !self.is_users(name)? {
                paths.push(self.folder.join(name));
            }
        }
        paths.push(self.folder.join(LIST));
        Ok(paths)
    }

    fn remove_others(&mut self) -> Result<()> {
        for name in self.written.keys().filter(|name| !self.current.contains(*name)) {
            if !self.is_users(name)? {
                files::remove(&self.folder.join(name))?;
            }
        }
        self.written.retain(|name, _| self.current.contains(name));
        self.write_list()
    }

    /// Whether a file is there, and is not as tdlab wrote it.
    fn is_users(&self, name: &str) -> Result<bool> {
        let Some(hash) = files::hash_of(&self.folder.join(name))? else { return Ok(false) };
        let is_listed = |written: &Hashes| written.get(name).is_some_and(|all| all.contains(&hash));
        // Another process may have written it since this one read the list.
        Ok(!is_listed(&self.written) && !is_listed(&Self::open(&self.folder, None)?.written))
    }

    /// Gives a table that a user has edited another name.
    fn make_room(&self, name: &str) -> Result<()> {
        if !self.is_users(name)? {
            return Ok(());
        }
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let stem = format!("{stem}-edited");
        let names = text::numbered(&stem, "-").map(|stem| format!("{stem}.{extension}"));
        let mut paths = names.map(|name| self.folder.join(name));
        let free = paths.find(|path| !path.exists()).unwrap_or_default();
        files::unless_gone(|| fs_err::rename(self.folder.join(name), &free))?;
        tracing::warn!("{name} is not as tdlab wrote it, so it is kept as {}", free.display());
        Ok(())
    }

    fn write_list(&self) -> Result<()> {
        let path = self.folder.join(LIST);
        let fill =
            |out: &mut (dyn Write + Send)| Ok(serde_json::to_writer_pretty(out, &self.written)?);
        Staged::new(&self.folder.join(TEMPORARY), &path, fill)?.rename(&path)
    }
}

fn read_list(bytes: &[u8]) -> Result<Hashes> {
    let mut written: Hashes = serde_json::from_slice(bytes)?;
    written.retain(|name, _| stays_inside(name));
    Ok(written)
}

fn stays_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

/// The outputs of a study but for its figures.
fn table_names(manifest: &Manifest) -> Vec<&'static str> {
    let protocol = &manifest.protocol;
    let mut names = vec!["summary.csv", "comparison.csv", "report.html"];
    // Format 1 had no such table, so one in its folder is the user's.
    if manifest.format > 1 && manifest.has_several_problems() {
        names.push("overall.csv");
    }
    if protocol.selection.is_some() {
        names.extend(["selections.csv", "strategies.csv"]);
    }
    if protocol.outputs.contains(&Output::Weights) {
        names.push("weights.csv");
    }
    if protocol.outputs.contains(&Output::CurvesCsv) {
        names.push("curves.csv");
    }
    names
}

/// What a study of format 1 must have written.
fn implied_by(folder: &Path, manifest: &Manifest) -> Result<Hashes> {
    let mut names: Vec<String> = table_names(manifest).into_iter().map(str::to_owned).collect();
    names.push(FORMAT_1_FIGURES.to_owned());
    let figures = files::read(&folder.join(FORMAT_1_FIGURES))?.unwrap_or_default();
    for stem in String::from_utf8_lossy(&figures).lines().filter(|stem| stays_inside(stem)) {
        names.extend(FIGURE_EXTENSIONS.map(|extension| format!("{FIGURES}/{stem}.{extension}")));
    }
    let mut written = Hashes::new();
    for name in names {
        if let Some(hash) = files::hash_of(&folder.join(&name))? {
            written.insert(name, BTreeSet::from([hash]));
        }
    }
    Ok(written)
}
