//! Opening libraries and calling into them: the only part of the host that is `unsafe`.
//!
//! A plugin is trusted to keep the ABI's rules about pointers. Its numbers are not trusted:
//! every index, length and probability is checked here before anything else sees it.

#![allow(unsafe_code)]

mod bank;
mod calls;
mod control;
mod copies;
pub mod crash;
mod declaration;
mod description;
mod environment;
mod extensions;
mod features;
mod file;
pub mod hang;
mod plugin;
mod steering;
mod strategy;

use std::fmt;
use std::path::{Path, PathBuf};

use abi_stable::StableAbi;
use abi_stable::type_layout::TypeLayout;
use anyhow::{Result, bail, ensure};
pub use bank::Bank;
pub use calls::{Message, deliver, listen};
pub use control::{ControlBank, States};
pub use copies::{Moves, PluginCopies};
use crash::Culprit;
pub use environment::{Environment, PluginStream};
pub use features::CheckedFeatures;
use itertools::Itertools;
pub use plugin::{Execution, Kind, Plugin};
pub use strategy::{SearchSetup, Strategy};
use tdlab_plugin_api::abi::{self, Library};
use tdlab_plugin_api::{Declaration, bridge, compare_layouts};

use crate::error::refusal;
use crate::{files, text};

/// A plugin that an interpreter has declared.
pub struct Interpreted {
    pub declaration: Declaration,
    pub version: &'static str,
    /// Where its code is, for messages.
    pub file: PathBuf,
    /// See [`Plugin::identity`].
    pub identity: String,
    pub execution: Execution,
}

/// What came of loading a library.
#[derive(Default)]
pub(super) struct Loaded {
    pub plugins: Vec<&'static Plugin>,
    /// The plugins that the host cannot serve.
    pub skipped: Vec<Fault>,
    /// The plugins that loaded without one of their optional extensions.
    pub degraded: Vec<Fault>,
}

/// What is wrong with one plugin.
pub(super) struct Fault {
    pub plugin: &'static str,
    file: PathBuf,
    cause: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { plugin, file, cause } = self;
        let line = format!("the plugin `{plugin}` in {}: {cause}", file.display());
        formatter.write_str(&text::printable(&line))
    }
}

impl Loaded {
    /// The plugins, if none has a fault.
    pub fn without_faults(self) -> Result<Vec<&'static Plugin>> {
        let faults = self.skipped.iter().chain(&self.degraded).join("; ");
        ensure!(faults.is_empty(), faults);
        Ok(self.plugins)
    }
}

/// Takes a plugin that is declared in this program, with the checks that a library's would get.
pub(super) fn adopt(interpreted: Interpreted) -> Result<&'static Plugin> {
    let Interpreted { declaration, version, file, identity, execution } = interpreted;
    let raw = bridge::connect(&calls::HOST, declaration, version);
    let mut faults = Vec::new();
    match load_plugin(raw, &file, identity, &mut faults) {
        Ok(plugin) if faults.is_empty() => {
            return Ok(Box::leak(Box::new(Plugin { execution, ..plugin })));
        }
        loaded => faults.extend(loaded.err().map(|error| format!("{error:#}"))),
    }
    Err(refusal(Fault { plugin: raw.name.get(), file, cause: faults.join("; ") }))
}

/// Loads the plugins that the host can serve, from a file that may be anything.
pub(super) fn load_file(path: &Path) -> Result<Loaded> {
    let bytes = std::fs::read(path)?;
    file::check(&bytes)?;
    let hash = files::hash(&bytes);
    load_library(&std::path::absolute(path)?, |_| Ok(hash.clone()))
}

/// Like [`load_file`], for a file that is known to be a whole plugin library. `identify` gives
/// the [`Plugin::identity`] for a plugin's name.
pub(super) fn load_library(
    path: &Path,
    identify: impl Fn(&str) -> Result<String>,
) -> Result<Loaded> {
    let culprit = Box::leak(Box::new(Culprit(format!("the library {}", path.display()))));
    crash::blaming(culprit, || {
        let mut loaded = Loaded::default();
        for raw in open(path)?.plugins.get() {
            let name = raw.name.get();
            let fault = |cause| Fault { plugin: name, file: path.to_owned(), cause };
            let mut ignored = Vec::new();
            match identify(name).and_then(|identity| load_plugin(raw, path, identity, &mut ignored))
            {
                Ok(plugin) => {
                    loaded.plugins.push(Box::leak(Box::new(plugin)));
                    loaded.degraded.extend(ignored.into_iter().map(fault));
                }
                Err(error) => {
                    // An ignored extension may be why the plugin has no kind.
                    ignored.push(format!("{error:#}"));
                    loaded.skipped.push(fault(ignored.join("; ")));
                }
            }
        }
        Ok(loaded)
    })
}

fn load_plugin(
    raw: &'static abi::Plugin,
    path: &Path,
    identity: String,
    ignored: &mut Vec<String>,
) -> Result<Plugin> {
    // SAFETY: the entries are a plugin's own, and it is trusted with its pointers.
    let accepted = unsafe { extensions::accept(raw.extensions.get(), extensions::KNOWN, ignored) }?;
    let name = raw.name.get();
    Ok(Plugin {
        name,
        version: raw.version.get(),
        summary: raw.summary.get(),
        kind: declaration::check(raw, &accepted.kinds)?,
        parameters: raw.parameters.get(),
        file: path.to_owned(),
        identity,
        execution: Execution::Compiled,
        culprit: Culprit(format!("the plugin `{name}` in {}", path.display())),
        raw,
        extensions: accepted.contents,
    })
}

/// Binds every symbol now. Left until its first use, a missing one would end the process.
#[cfg(unix)]
fn bind(path: &Path) -> Result<libloading::Library> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: the user chose to run this code.
    Ok(unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }?.into())
}

#[cfg(not(unix))]
fn bind(path: &Path) -> Result<libloading::Library> {
    // SAFETY: the user chose to run this code.
    Ok(unsafe { libloading::Library::new(path) }?)
}

fn open(path: &Path) -> Result<&'static Library> {
    // It is leaked, so that what it hands out lasts for ever.
    let opened = Box::leak(Box::new(bind(path)?));
    // SAFETY: the ABI gives the symbol this type.
    let library = unsafe { opened.get::<abi::Entry>(abi::ENTRY_SYMBOL)?(&*calls::HOST) };
    if library.is_null() {
        bail!("it did not start: {}", calls::take_error());
    }
    // SAFETY: every version of the ABI starts the structure with these two numbers.
    let [version, size] = unsafe { library.cast::<[u32; 2]>().read() };
    let ours = abi::ABI_VERSION;
    let product = env!("CARGO_PKG_VERSION");
    ensure!(version == ours, "it is built for ABI {version}, and tdlab {product} has ABI {ours}");
    ensure!(size as usize == size_of::<Library>(), "its `size` is not that of the ABI's Library");
    // SAFETY: the version and size are ours.
    let library = unsafe { &*library };
    // SAFETY: a layout that is given is a `TypeLayout`.
    if let Some(layout) = unsafe { library.layout.cast::<TypeLayout>().as_ref() }
        && let Err(difference) = compare_layouts(Library::LAYOUT, layout)
    {
        tracing::debug!("{difference}");
        bail!("its types differ from those of ABI {ours}; rebuild it with an unchanged SDK");
    }
    Ok(library)
}
