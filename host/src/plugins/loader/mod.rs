//! Opening libraries and calling into them: the only part of the host that is `unsafe`.
//!
//! A plugin is trusted to keep the ABI's rules about pointers. Its numbers are not trusted:
//! every index, length and probability is checked here before anything else sees it.

#![allow(unsafe_code)]

mod bank;
mod calls;
pub mod crash;
mod declaration;
mod description;
mod environment;
mod strategy;

use std::fmt;
use std::path::{Path, PathBuf};

use abi_stable::StableAbi;
use abi_stable::abi_stability::abi_checking::{
    CheckingGlobals, check_layout_compatibility_with_globals,
};
use abi_stable::type_layout::TypeLayout;
use anyhow::{Context, Result, anyhow, bail, ensure};
pub use bank::Bank;
pub use calls::{Message, listen};
pub use environment::{Environment, PluginStream};
use object::{Object, ObjectSegment};
pub use strategy::Strategy;
use tdlab_plugin_api::abi::{self, Library, Parameter};

use crate::files;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Kind {
    Environment,
    Learner,
    Strategy,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Environment => "environment",
            Self::Learner => "learner",
            Self::Strategy => "strategy",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

pub struct Plugin {
    pub name: &'static str,
    pub version: &'static str,
    pub summary: &'static str,
    pub kind: Kind,
    pub parameters: &'static [Parameter],
    pub file: PathBuf,
    /// The hash of the library.
    pub hash: String,
    /// How a crash in it is reported, ready because a signal handler cannot allocate.
    culprit: String,
    raw: &'static abi::Plugin,
}

impl Plugin {
    /// Whether a learner's table has one of the ABI's flags.
    pub fn has(&self, flag: u32) -> bool {
        self.raw.learner.is_some_and(|table| table.flags & flag != 0)
    }
}

/// Loads the plugins of a file that may be anything.
pub fn load(path: &Path) -> Result<Vec<&'static Plugin>> {
    let bytes = std::fs::read(path)?;
    vet(&bytes)?;
    load_vetted(&std::path::absolute(path)?, files::hash(&bytes))
}

/// Opening a truncated library kills the process, and opening a foreign one runs its code.
fn vet(bytes: &[u8]) -> Result<()> {
    const DAMAGED: &str = "it is not a dynamic library, or it is cut short";
    let file = object::File::parse(bytes).ok().context(DAMAGED)?;
    ensure!(file.segments().all(|segment| segment.data().is_ok()), DAMAGED);
    let is_entry = |export: object::Export<'_>| {
        export.name().name().is_some_and(|name| name.ends_with(abi::ENTRY_SYMBOL.as_bytes()))
    };
    let exported = file.exports().ok().context(DAMAGED)?.flatten().any(is_entry);
    ensure!(exported, "it is not a tdlab plugin: it does not export `{}`", abi::ENTRY_SYMBOL);
    Ok(())
}

pub(super) fn load_vetted(path: &Path, hash: String) -> Result<Vec<&'static Plugin>> {
    let culprit = String::leak(format!("the library {}", path.display()));
    let library = crash::blaming(culprit, || open(path))?;
    let plugin = |raw: &'static abi::Plugin| {
        let name = raw.name.get();
        Ok(&*Box::leak(Box::new(Plugin {
            name,
            version: raw.version.get(),
            summary: raw.summary.get(),
            kind: declaration::check(raw).with_context(|| format!("its plugin `{name}`"))?,
            parameters: raw.parameters.get(),
            file: path.to_owned(),
            hash: hash.clone(),
            culprit: format!("the plugin `{name}` in {}", path.display()),
            raw,
        })))
    };
    library.plugins.get().iter().map(plugin).collect()
}

fn open(path: &Path) -> Result<&'static Library> {
    // SAFETY: the user chose to run this code. It is leaked, so what it hands out lasts for ever.
    let opened = Box::leak(Box::new(unsafe { libloading::Library::new(path) }?));
    // SAFETY: the ABI gives the symbol this type.
    let library = unsafe { opened.get::<abi::Entry>(abi::ENTRY_SYMBOL)?(&calls::HOST) };
    if library.is_null() {
        bail!("it did not start: {}", calls::take_error());
    }
    // SAFETY: every version of the ABI starts the structure with these two numbers.
    let [version, size] = unsafe { library.cast::<[u32; 2]>().read() };
    let (ours, product) = (abi::ABI_VERSION, env!("CARGO_PKG_VERSION"));
    ensure!(version == ours, "it is built for ABI {version}, and tdlab {product} has ABI {ours}");
    ensure!(size as usize == size_of::<Library>(), "its `size` is not that of the ABI's Library");
    // SAFETY: the version and size are ours, and a layout that is given is a `TypeLayout`.
    let (library, layout) = unsafe { (&*library, (*library).layout.cast::<TypeLayout>().as_ref()) };
    if let Some(theirs) = layout {
        // abi_stable minds which side has the newer minor version of the SDK, and we do not.
        let check = |a, b| check_layout_compatibility_with_globals(a, b, &CheckingGlobals::new());
        check(Library::LAYOUT, theirs).or_else(|_| check(theirs, Library::LAYOUT)).map_err(
            |detail| {
                tracing::debug!("{detail}");
                anyhow!(
                    "its types differ from those of ABI {ours}; rebuild it with an unchanged SDK"
                )
            },
        )?;
    }
    Ok(library)
}
