//! Plugin libraries that tests build.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{Ended, Lab, ROOT, SCRATCH};

pub fn library_name(name: &str) -> String {
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_"))
}

/// A crate of `tests/plugins`, built without optimisation whatever the host's profile.
pub fn test_library(name: &str) -> PathBuf {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = Path::new(SCRATCH).join("test-plugins");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--manifest-path", "tests/plugins/Cargo.toml", "--target-dir"]);
        Ended::of(cargo.arg(&target).current_dir(ROOT)).ok();
        target.join("debug")
    });
    BUILT.join(library_name(&format!("tdlab-test-{name}")))
}

/// The option that loads a crate of `tests/plugins`.
pub fn loading(name: &str) -> String {
    format!("--plugins {}", shlex::try_quote(test_library(name).to_str().unwrap()).unwrap())
}

/// The option that loads the faulty plugins.
pub fn faulty() -> String {
    loading("faulty")
}

impl Lab {
    /// Builds C code against the frozen header, as `plugins/<library>`, and returns that path.
    pub fn compile(&self, name: &str, code: &str) -> String {
        self.compile_against("tests/plugins/abi-1", name, code)
    }

    /// Likewise against the header in another folder of the repository.
    pub fn compile_against(&self, folder: &str, name: &str, code: &str) -> String {
        let library = format!("plugins/{}", library_name(name));
        self.write("plugins/source.c", code);
        let include = format!("-I{ROOT}/{folder}");
        let arguments = ["-shared", "-fPIC", &include, "plugins/source.c", "-o", &library];
        Ended::of(self.program("cc").args(arguments)).ok();
        library
    }
}
