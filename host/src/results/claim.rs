//! Whose folder it is. A scenario may take over a folder only from one that it extends.
//!
//! Shared file systems may have no locks. So each manifest is first written as the next numbered
//! file in `claims/`, which succeeds for only one of the processes that try.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value as Json;

use super::manifest::{self, Manifest};
use crate::error::refuse;
use crate::files;

const CLAIMS: &str = "claims";

/// All that tdlab writes into a results folder. The claims come last, for [`clear`].
#[rustfmt::skip]
const OURS: [&str; 17] = [
    "runs", "reference", "fresh", "failures", "damaged", "figures", "events", "events.jsonl",
    "summary.csv", "selections.csv", "strategies.csv", "comparison.csv", "weights.csv", "curves.csv",
    "report.html", manifest::FILE, CLAIMS,
];

fn claims(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |number: u64| folder.join(CLAIMS).join(format!("{number}.json")))
}

/// The newest claim, which `manifest.json` is a copy of.
pub(super) fn latest(folder: &Path) -> Option<PathBuf> {
    claims(folder).take_while(|path| path.exists()).last()
}

/// Makes the folder this manifest's, or refuses and changes nothing.
pub fn claim(folder: &Path, manifest: &Manifest) -> Result<()> {
    let bytes = manifest.to_bytes()?;
    loop {
        let next = claims(folder).find(|path| !path.exists()).unwrap_or_default();
        let is_ours =
            latest(folder).is_some_and(|path| std::fs::read(path).is_ok_and(|old| old == bytes));
        if is_ours
            || check_claim(folder, manifest).and_then(|()| files::write_new(&next, &bytes))?
        {
            return files::write_bytes(&folder.join(manifest::FILE), bytes);
        }
    }
}

/// Whether [`claim`] would succeed.
pub fn check_claim(folder: &Path, new: &Manifest) -> Result<()> {
    // Looked for first: a process that wins the folder meanwhile writes its claim before these.
    let has_content =
        |path: PathBuf| path.is_file() || path.read_dir().is_ok_and(|mut it| it.next().is_some());
    let unclaimed = OURS.iter().find(|&&name| name != CLAIMS && has_content(folder.join(name)));
    if latest(folder).is_none() && !folder.join(manifest::FILE).exists() {
        return match unclaimed {
            Some(name) => refuse!(
                "{} has a `{name}` that tdlab did not write; choose another folder with --out",
                folder.display()
            ),
            None => Ok(()),
        };
    }
    let old = Manifest::read(folder)?;
    let is_kept = |(index, row): (usize, &manifest::Row)| {
        new.position(row.key).is_some_and(|at| new.runs(at) >= old.runs(index))
    };
    if !old.configurations.iter().enumerate().all(is_kept) {
        refuse!(
            "{} holds results that this scenario would not keep: {}. Choose another folder with --out, or discard them with --overwrite",
            folder.display(),
            differences(&old, new)
        );
    }
    Ok(())
}

fn differences(old: &Manifest, new: &Manifest) -> String {
    let rebuilt = old.plugins.iter().filter(|it| {
        new.plugins.iter().any(|other| other.name == it.name && other.hash != it.hash)
    });
    let edited = old
        .inputs
        .iter()
        .filter(|it| new.inputs.iter().any(|other| other.path == it.path && other.hash != it.hash));
    let mut all = itertools::chain!(
        rebuilt.map(|plugin| format!("the plugin {} has been rebuilt", plugin.name)),
        edited.map(|input| format!("{} has been edited", input.path)),
        old.differences(new, &[]).map(|keys| format!("the scenario differs in {keys}")),
    );
    all.join("; ")
}

impl Manifest {
    /// The first few values in which another scenario differs, but for those under `ignored` keys.
    pub fn differences(&self, other: &Self, ignored: &[&str]) -> Option<String> {
        let mut found = Vec::new();
        compare("", &self.scenario, &other.scenario, &mut found);
        // The interval between measurements follows the length unless it is set.
        let follows = self.protocol.length != other.protocol.length;
        let matters = |path: &str| {
            path != "name"
                && !(follows && path == "measure.every")
                && !ignored.iter().any(|key| path.starts_with(key))
        };
        let shown = found
            .iter()
            .filter(|it| matters(&it.0))
            .take(3)
            .map(|(path, change)| format!("`{path}` ({change})"));
        Some(shown.format(", ").to_string()).filter(|it| !it.is_empty())
    }
}

fn compare(path: &str, old: &Json, new: &Json, found: &mut Vec<(String, String)>) {
    match (old, new) {
        _ if old == new => {}
        (Json::Object(a), Json::Object(b)) => {
            for key in a.keys().chain(b.keys()).unique() {
                compare(
                    format!("{path}.{key}").trim_start_matches('.'),
                    &old[key],
                    &new[key],
                    found,
                );
            }
        }
        (Json::Array(a), Json::Array(b)) if a.len() == b.len() && a[0].is_object() => {
            for index in 0..a.len() {
                compare(&format!("{path}[{index}]"), &a[index], &b[index], found);
            }
        }
        _ => {
            let [old, new] = [old, new].map(|it| {
                if it.is_null() { "unset".to_owned() } else { format!("{:.40}", it.to_string()) }
            });
            found.push((path.to_owned(), format!("{old} against {new}")));
        }
    }
}

/// Removes tdlab's files from a results folder, and leaves everything else.
pub fn clear(folder: &Path) -> Result<()> {
    if latest(folder).is_none() && Manifest::read(folder).is_err() {
        return Ok(());
    }
    for path in OURS.map(|name| folder.join(name)).into_iter().filter(|path| path.exists()) {
        if path.is_dir() { fs_err::remove_dir_all(path) } else { fs_err::remove_file(path) }?;
    }
    Ok(())
}
