//! Builds the bundled plugins as dynamic libraries, and lists them for the binary to embed,
//! because `cargo install` installs nothing but binaries.
//!
//! Cargo has no stable way to depend on a dynamic library. So each plugin crate is a dependency
//! with its code switched off, which only tells us where its source is: in this checkout, or
//! wherever a package was unpacked. A second build then compiles copies of those sources.

use std::env;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SDK: &str = "plugin-api";

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let source = |(key, folder): (std::ffi::OsString, _)| {
        let name = key.to_str()?.strip_prefix("DEP_TDLAB_")?.strip_suffix("_SOURCE")?;
        Some((name.to_lowercase().replace('_', "-"), PathBuf::from(folder)))
    };
    let mut plugins: Vec<(String, PathBuf)> = env::vars_os().filter_map(source).collect();
    plugins.sort();
    let sdk = plugins.remove(plugins.iter().position(|it| it.0 == SDK).ok_or("no SDK")?).1;

    let mut code = String::from("pub const LIBRARIES: &[(&str, &str, &[u8])] = &[\n");
    let workspace = env::var_os("TDLAB_BUNDLE_FOLDER").map_or(out.join("bundle"), PathBuf::from);
    for library in build(&root, &workspace, &sdk, &plugins)? {
        let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&fs::read(&library)?));
        let name = library.file_name().unwrap_or_default();
        writeln!(code, "({name:?}, {hash:?}, include_bytes!({library:?})),")?;
    }
    for (name, folder) in [("SCENARIOS", root.join("scenarios")), ("SDK", sdk)] {
        writeln!(code, "];\npub const {name}: &[(&str, &str)] = &[")?;
        for file in sources(&folder)? {
            writeln!(code, "({file:?}, include_str!({:?})),", folder.join(&file))?;
        }
    }
    Ok(fs::write(out.join("embedded.rs"), code + "];\n")?)
}

/// Paths in the copies are relative, so the libraries' hashes do not depend on where they are built.
fn build(
    root: &Path,
    workspace: &Path,
    sdk: &Path,
    plugins: &[(String, PathBuf)],
) -> Result<Vec<PathBuf>> {
    copy(sdk, &workspace.join(SDK))?;
    for (name, source) in plugins {
        copy(&source.join("src"), &workspace.join("plugins").join(name).join("src"))?;
        let manifest = format!(
            "package = {{ name = 'tdlab-{name}', version = '{}', edition = '2024' }}\n\
             lib.crate-type = ['cdylib']\n\
             features = {{ default = ['code'], code = [] }}\n\
             dependencies.tdlab-{SDK} = {{ path = '../../{SDK}', features = ['table'] }}\n",
            env::var("CARGO_PKG_VERSION")?
        );
        write(&workspace.join("plugins").join(name).join("Cargo.toml"), manifest.as_bytes())?;
    }
    let members: Vec<String> = plugins.iter().map(|(name, _)| format!("plugins/{name}")).collect();
    write(
        &workspace.join("Cargo.toml"),
        format!("workspace = {{ members = {members:?}, resolver = '3' }}").as_bytes(),
    )?;
    if let Ok(lock) = fs::read(root.join("Cargo.lock")) {
        write(&workspace.join("Cargo.lock"), &lock)?;
    }

    let (target, built) = (env::var("TARGET")?, workspace.join("target"));
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--release", "--offline", "--target", &target]).current_dir(root);
    cargo.arg("--manifest-path").arg(workspace.join("Cargo.toml")).arg("--target-dir").arg(&built);
    // Under clippy this names clippy, which would make each command rebuild the plugins.
    if !cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").status()?.success() {
        return Err("the bundled plugins did not build".into());
    }
    // The target's names, which in a cross build are not those in `std::env::consts`.
    let (prefix, extension) = match env::var("CARGO_CFG_TARGET_OS")?.as_str() {
        "windows" => ("", "dll"),
        "macos" => ("lib", "dylib"),
        _ => ("lib", "so"),
    };
    let file = |name: &str| format!("{prefix}tdlab_{}.{extension}", name.replace('-', "_"));
    Ok(plugins
        .iter()
        .map(|(name, _)| built.join(&target).join("release").join(file(name)))
        .collect())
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
    println!("cargo::rerun-if-changed={}", folder.display());
    listed(folder)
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
