//! The cache of bundled libraries, on a file system that many machines share.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::support::*;

const CACHE: &str = "awkward-cache";

fn awkward_lab() -> Lab {
    let lab = Lab::new();
    lab.compile("shim", include_str!("plugins/awkward_cache.c"));
    lab
}

/// The file that a bundled plugin is loaded from, under a fault of `awkward_cache.c`.
fn loaded_file(lab: &Lab, fault: &str) -> PathBuf {
    let mut command = lab.command("plugin show td-lambda");
    command.env("XDG_CACHE_HOME", lab.path(CACHE)).env("CACHE_FAULT", fault);
    command.env("LD_PRELOAD", lab.path("plugins").join(library_name("shim")));
    let shown = Ended::of(&mut command).ok();
    shown.lines().find_map(|line| line.strip_prefix("From ")).unwrap().into()
}

/// Every cached file, with its inode.
fn cached(lab: &Lab) -> Vec<(PathBuf, u64)> {
    let folders = fs::read_dir(lab.path(CACHE).join("tdlab")).unwrap();
    let mut files = Vec::from_iter(folders.flat_map(|folder| files_in(folder.unwrap().path())));
    files.sort();
    files.into_iter().map(|file| (file.clone(), fs::metadata(file).unwrap().ino())).collect()
}

#[test]
fn a_process_that_loses_the_race_to_unpack_replaces_nothing() {
    let lab = awkward_lab();
    let first = loaded_file(&lab, "none");
    assert!(first.starts_with(lab.path(CACHE)));
    let before = cached(&lab);
    assert_eq!(loaded_file(&lab, "late"), first);
    assert_eq!(cached(&lab), before);
}

#[test]
fn a_stale_file_handle_is_bypassed_and_replaces_nothing() {
    let lab = awkward_lab();
    loaded_file(&lab, "none");
    let before = cached(&lab);
    for fault in ["stale-read", "stale-load"] {
        assert!(!loaded_file(&lab, fault).starts_with(lab.path(CACHE)));
        assert_eq!(cached(&lab), before);
    }
}

#[test]
fn a_damaged_or_purged_cache_heals() {
    let lab = awkward_lab();
    let first = loaded_file(&lab, "none");
    fs::remove_file(&first).unwrap();
    assert_eq!(loaded_file(&lab, "none"), first);

    fs::write(&first, "torn").unwrap();
    let second = loaded_file(&lab, "none");
    assert!(second != first && second.starts_with(lab.path(CACHE)));
    assert_eq!(loaded_file(&lab, "none"), second);
}
