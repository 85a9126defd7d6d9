//! Whose folder it is. A scenario may take over a folder only from one that it extends.
//!
//! Shared file systems may have no locks. So each manifest is first written as the next numbered
//! file in `claims/`, which succeeds for only one of the processes that try.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value as Json;

use super::figures::Figures;
use super::store;
use crate::error::refuse;
use crate::files;
use crate::format::{Manifest, StoredConfiguration};

const CLAIMS: &str = "claims";

/// The files that tdlab writes at the top of a results folder.
#[rustfmt::skip]
const FILES: [&str; 9] = [
    "events.jsonl", "summary.csv", "selections.csv", "strategies.csv", "comparison.csv",
    "weights.csv", "curves.csv", "report.html", Manifest::FILE,
];

/// Its subfolders but for the figures', and how to tell its own files there.
const FOLDERS: [(&str, IsOurs); 7] = [
    ("runs", store::is_runs),
    ("reference", store::is_runs),
    ("fresh", store::is_runs),
    ("damaged", store::is_runs),
    ("warnings", store::is_warning),
    ("failures", |path| store::failed_key(path).is_some()),
    ("events", |path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("shard-") && name.ends_with(".jsonl")
    }),
];

type IsOurs = fn(&Path) -> bool;

fn claims(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (1..).map(move |number: u64| folder.join(CLAIMS).join(format!("{number}.json")))
}

/// The newest claim, which `manifest.json` is a copy of.
fn latest(folder: &Path) -> Option<PathBuf> {
    claims(folder).take_while(|path| path.exists()).last()
}

/// The manifest of the study that has the folder.
pub fn read_manifest(folder: &Path) -> Result<Manifest> {
    let path = latest(folder).unwrap_or(folder.join(Manifest::FILE));
    if !path.exists() {
        refuse!(
            "{} is not a results folder, such as results/NAME: it has no {}",
            folder.display(),
            Manifest::FILE
        );
    }
    Manifest::read(&path)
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
            return files::write_bytes(&folder.join(Manifest::FILE), bytes);
        }
    }
}

/// Whether [`claim`] would succeed.
pub fn check_claim(folder: &Path, new: &Manifest) -> Result<()> {
    // Looked for first: a process that wins the folder meanwhile writes its claim before these.
    let has_content =
        |path: PathBuf| path.is_file() || path.read_dir().is_ok_and(|mut it| it.next().is_some());
    let mut ours = FILES.into_iter().chain(FOLDERS.map(|it| it.0)).chain([Figures::FOLDER]);
    let unclaimed = ours.find(|name| has_content(folder.join(name)));
    if latest(folder).is_none() && !folder.join(Manifest::FILE).exists() {
        return match unclaimed {
            Some(name) => refuse!(
                "{} has a `{name}` that tdlab did not write; choose another folder with --out",
                folder.display()
            ),
            None => Ok(()),
        };
    }
    let old = read_manifest(folder)?;
    let is_kept = |(index, row): (usize, &StoredConfiguration)| {
        new.position(row.key).is_some_and(|at| new.runs(at) >= old.runs(index))
    };
    if !old.configurations.iter().enumerate().all(is_kept) {
        refuse!(
            "{} holds results that this scenario would not keep: {}. Choose another folder with --out, or discard them with --overwrite",
            folder.display(),
            old.changes(new)
        );
    }
    Ok(())
}

/// Like [`claim`], but first discards the results that the folder holds. Only files that tdlab
/// wrote are removed, even within its own subfolders.
pub fn overwrite(folder: &Path, manifest: &Manifest) -> Result<()> {
    let is_manifest = |path: &PathBuf| {
        let json = std::fs::read(path).ok().and_then(|it| serde_json::from_slice::<Json>(&it).ok());
        json.is_some_and(|it| it["tdlab"].is_string() && it["format"].is_u64())
    };
    let old_claims = Vec::from_iter(claims(folder).take_while(|path| path.exists()));
    if old_claims.iter().chain([&folder.join(Manifest::FILE)]).any(is_manifest) {
        Figures::new(folder).finish()?;
        for (name, is_ours) in FOLDERS {
            let paths = files::listed(&folder.join(name))?;
            let mut ours = paths.iter().filter(|path| is_ours(path));
            ours.try_for_each(fs_err::remove_file)?;
        }
        // The claims go last, so that this can be tried again if it is interrupted.
        let tables = FILES.into_iter().map(|name| folder.join(name)).filter(|path| path.exists());
        tables.chain(old_claims.into_iter().rev()).try_for_each(fs_err::remove_file)?;
        files::write_new(&folder.join(CLAIMS).join("1.json"), &manifest.to_bytes()?)?;
    }
    claim(folder, manifest)
}
