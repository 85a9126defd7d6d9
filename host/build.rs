//! Builds the bundled plugins as dynamic libraries, and lists them for the binary to embed,
//! because `cargo install` installs nothing but binaries.

use std::env::{self, consts};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for watched in ["plugins", "plugin-api", "scenarios", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={watched}");
    }

    let mut code = String::from("pub const LIBRARIES: &[(&str, &str, &[u8])] = &[\n");
    for library in build_plugins(&root, &out)? {
        let hash = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&fs::read(&library)?));
        let name = library.file_name().unwrap_or_default();
        writeln!(code, "({name:?}, {hash:?}, include_bytes!({library:?})),")?;
    }
    code += "];\n";
    embed_texts(&mut code, "SCENARIOS", &root.join("scenarios"))?;
    embed_texts(&mut code, "SDK", &root.join("plugin-api"))?;
    Ok(fs::write(out.join("embedded.rs"), code)?)
}

/// Cargo has no stable way to depend on a dynamic library, so this runs a second build.
fn build_plugins(root: &Path, out: &Path) -> Result<Vec<PathBuf>, Box<dyn std::error::Error>> {
    let folder = env::var_os("TDLAB_BUNDLE_TARGET").map_or(out.join("plugins"), PathBuf::from);
    let target = env::var("TARGET")?;
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--profile", "bundle", "--workspace", "--exclude", "tdlab"]);
    cargo.args(["--target", &target]).arg("--target-dir").arg(&folder).current_dir(root);
    // Under clippy this names clippy, which would make each command rebuild the plugins.
    if !cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").status()?.success() {
        return Err("the bundled plugins did not build".into());
    }
    let library = |plugin: PathBuf| {
        let name = plugin.file_name().unwrap_or_default().to_string_lossy().replace('-', "_");
        let file = format!("{}tdlab_{name}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
        folder.join(&target).join("bundle").join(file)
    };
    Ok(sorted(&root.join("plugins"))?.into_iter().filter(|it| it.is_dir()).map(library).collect())
}

/// Adds a constant that lists every file under `folder`, by relative path, with its text.
fn embed_texts(code: &mut String, name: &str, folder: &Path) -> io::Result<()> {
    *code += &format!("pub const {name}: &[(&str, &str)] = &[\n");
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        let relative =
            path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        if path.is_dir() {
            pending.extend(sorted(&path)?.into_iter().rev());
        } else if [".rs", ".toml", ".h", ".yaml"].iter().any(|it| relative.ends_with(it)) {
            *code += &format!("({relative:?}, include_str!({path:?})),\n");
        }
    }
    *code += "];\n";
    Ok(())
}

fn sorted(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
