//! Builds the bundled plugins as dynamic libraries, and lists them for the binary to embed,
//! because `cargo install` installs nothing but binaries.
//!
//! Cargo has no stable way to depend on a dynamic library. So each plugin crate is a dependency
//! with its code switched off, which only tells us where its source is: in this checkout, or
//! wherever a package was unpacked. A second build then compiles copies of those sources.

use std::collections::BTreeMap;
use std::env;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SDK: &str = "plugin-api";

/// A crate that has told us where its source is.
struct Crate {
    /// Without the `tdlab-`.
    name: String,
    source: PathBuf,
}

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let workspace = env::var_os("TDLAB_BUNDLE_FOLDER").map_or(out.join("bundle"), PathBuf::from);
    let mut plugins = crates();
    let sdk = plugins.remove(plugins.iter().position(|it| it.name == SDK).ok_or("no SDK")?);

    lay_out(&root, &workspace, &sdk, &plugins)?;
    let built = build(&root, &workspace)?;

    let mut code = String::from("pub const LIBRARIES: &[(&str, &str, &[u8])] = &[\n");
    for plugin in &plugins {
        let name = library_name(plugin)?;
        let library = built.join(&name);
        let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&fs::read(&library)?));
        writeln!(code, "({name:?}, {hash:?}, include_bytes!({library:?})),")?;
    }
    writeln!(code, "];\npub const REVISIONS: &[(&str, u32)] = &[")?;
    for plugin in &plugins {
        for (name, revision) in revisions(plugin)? {
            writeln!(code, "({name:?}, {revision}),")?;
        }
    }
    for (name, folder) in [("SCENARIOS", root.join("scenarios")), ("SDK", sdk.source)] {
        writeln!(code, "];\npub const {name}: &[(&str, &str)] = &[")?;
        for file in sources(&folder)? {
            writeln!(code, "({file:?}, include_str!({:?})),", folder.join(&file))?;
        }
    }
    Ok(fs::write(out.join("embedded.rs"), code + "];\n")?)
}

/// The SDK and the plugins, in order of name.
fn crates() -> Vec<Crate> {
    let from_variable = |(key, folder): (std::ffi::OsString, _)| {
        let name = key.to_str()?.strip_circumfix("DEP_TDLAB_", "_SOURCE")?;
        Some(Crate { name: name.to_lowercase().replace('_', "-"), source: PathBuf::from(folder) })
    };
    let mut crates: Vec<Crate> = env::vars_os().filter_map(from_variable).collect();
    crates.sort_by(|a, b| a.name.cmp(&b.name));
    crates
}

/// The revision of behaviour that a crate declares for each of its plugins.
fn revisions(plugin: &Crate) -> Result<BTreeMap<String, u32>> {
    const TABLE: &str = "package.metadata.tdlab.revisions";
    let path = plugin.source.join("Cargo.toml");
    let manifest = toml::Value::Table(fs::read_to_string(&path)?.parse()?);
    let table = TABLE.split('.').try_fold(&manifest, |table, key| table.get(key));
    let revisions = table.and_then(|table| table.clone().try_into().ok());
    Ok(revisions.ok_or(format!("{} needs [{TABLE}], of whole numbers", path.display()))?)
}

/// Copies the crates, with their own manifests, into a workspace of the same shape as a checkout.
fn lay_out(root: &Path, workspace: &Path, sdk: &Crate, plugins: &[Crate]) -> Result<()> {
    copy(&sdk.source, &workspace.join(SDK))?;
    let mut members = Vec::new();
    for plugin in plugins {
        let member = format!("plugins/{}", plugin.name);
        copy(&plugin.source, &workspace.join(&member))?;
        members.push(member);
    }
    let manifest = workspace_manifest(root, members)?;
    write(&workspace.join("Cargo.toml"), manifest.to_string().as_bytes())?;
    let lock = root.join("Cargo.lock");
    if lock.exists() {
        watch(&lock);
        write(&workspace.join("Cargo.lock"), &fs::read(lock)?)?;
    }
    Ok(())
}

fn workspace_manifest(root: &Path, members: Vec<String>) -> Result<toml::Table> {
    let path = root.join("Cargo.toml");
    watch(&path);
    let mut host: toml::Table = fs::read_to_string(path)?.parse()?;
    let mut manifest = match host.remove("workspace") {
        // In a checkout, the plugins' manifests inherit from this table.
        Some(toml::Value::Table(mut workspace)) => {
            workspace.remove("default-members");
            toml::toml! { workspace = workspace }
        }
        // In a package they inherit nothing, and ask a registry for the SDK.
        _ => toml::toml! {
            [workspace]
            resolver = "3"
            [patch.crates-io]
            "tdlab-plugin-api" = { path = SDK }
        },
    };
    let workspace = manifest["workspace"].as_table_mut().ok_or("no workspace")?;
    workspace.insert("members".into(), members.into());
    Ok(manifest)
}

/// Returns the folder that the libraries are in.
fn build(root: &Path, workspace: &Path) -> Result<PathBuf> {
    let program = env::var("CARGO")?;
    let target = env::var("TARGET")?;
    let cargo = |command: &str| {
        let mut cargo = Command::new(&program);
        cargo.args([command, "--target", &target]).current_dir(root);
        cargo.arg("--manifest-path").arg(workspace.join("Cargo.toml"));
        // Under clippy this names clippy, which would make each command rebuild the plugins.
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo
    };
    // `cargo install` without `--locked` may have downloaded other versions than the locked ones.
    let is_downloaded = cargo("fetch").arg("--offline").output()?.status.success();
    let built = workspace.join("target");
    let mut build = cargo("build");
    build.arg("--release").arg("--target-dir").arg(&built);
    // Under a user's `build.build-dir`, it would wait for ever for the lock of the outer build.
    build.env("CARGO_BUILD_BUILD_DIR", &built);
    if is_downloaded {
        build.arg("--offline");
    }
    if !build.status()?.success() {
        return Err("the bundled plugins did not build".into());
    }
    Ok(built.join(&target).join("release"))
}

/// By the target's rules, which in a cross build are not those in `std::env::consts`.
fn library_name(plugin: &Crate) -> Result<String> {
    let name = format!("tdlab_{}", plugin.name.replace('-', "_"));
    Ok(match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "windows" => format!("{name}.dll"),
        "macos" => format!("lib{name}.dylib"),
        _ => format!("lib{name}.so"),
    })
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let files = sources(from)?;
    files.iter().try_for_each(|file| write(&to.join(file), &fs::read(from.join(file))?))?;
    let mut removed = listed(to)?.into_iter().filter(|file| !files.contains(file));
    Ok(removed.try_for_each(|file| fs::remove_file(to.join(file)))?)
}

/// Leaves a file that is already right untouched, so that cargo does not rebuild it.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if !fs::read(path).is_ok_and(|old| old == bytes) {
        fs::create_dir_all(path.parent().ok_or("no folder")?)?;
        fs::write(path, bytes)?;
    }
    Ok(())
}

/// Like [`listed`], and has cargo watch them.
fn sources(folder: &Path) -> Result<Vec<String>> {
    watch(folder);
    listed(folder)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// The source files under a folder, by relative path, in order.
fn listed(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() && name != "target" {
            files.extend(listed(&path)?.iter().map(|file| format!("{name}/{file}")));
        } else if [".rs", ".toml", ".h", ".yaml"].iter().any(|ending| name.ends_with(ending)) {
            files.push(name.into_owned());
        }
    }
    files.sort();
    Ok(files)
}
