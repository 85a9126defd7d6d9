//! The extensions that the host knows, and how it reads a plugin's.

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;
use tdlab_plugin_api::ExtensionType;
use tdlab_plugin_api::abi::{
    Citation, ControlTable, CopiesTable, Curves, EnvironmentDetailsTable, Extension, PluginContext,
    ProbabilitiesTable, RecordedProbabilitiesTable, Requires, SearchTable, Slice, StateNotesTable,
    SteeringTable, Supported, Text,
};

use super::plugin::{AnyExtension, Kind};

/// Every extension that the host knows. A plugin's are then found by `Plugin::extension`.
pub(super) const KNOWN: &[Known] = &[
    Known::of::<Requires>(Owner::Plugin { kind: None }),
    Known::of::<Citation>(Owner::Plugin { kind: None }),
    Known::of::<ControlTable>(Owner::Plugin { kind: Some(Kind::Learner) }),
    Known::of::<CopiesTable>(Owner::Plugin { kind: None }),
    Known::of::<StateNotesTable>(Owner::Plugin { kind: None }),
    Known::of::<SearchTable>(Owner::Plugin { kind: None }),
    Known::of::<SteeringTable>(Owner::Plugin { kind: None }),
    Known::of::<ProbabilitiesTable>(Owner::Plugin { kind: None }),
    Known::of::<RecordedProbabilitiesTable>(Owner::Plugin { kind: None }),
    Known::of::<Curves>(Owner::Plugin { kind: None }),
    Known::of::<PluginContext>(Owner::Plugin { kind: None }),
    Known::of::<EnvironmentDetailsTable>(Owner::Plugin { kind: None }),
    Known::of::<Supported>(Owner::Host { make: supported }),
];

pub(super) struct Known {
    name: &'static str,
    owner: Owner,
    /// [`Extension::read`], for the type that has this name.
    read: unsafe fn(&Extension) -> Result<Option<AnyExtension>, String>,
}

/// The side that fills in an extension's structure.
enum Owner {
    /// With a `kind`, the extension makes a plugin one of that kind, and so can replace its table.
    Plugin {
        kind: Option<Kind>,
    },
    Host {
        make: fn() -> Extension,
    },
}

impl Known {
    const fn of<T: ExtensionType>(owner: Owner) -> Self {
        // SAFETY: the field's type passes the same promise on to its caller.
        let read = |entry: &Extension| Ok(unsafe { entry.read::<T>() }?.map(|it| it as _));
        Self { name: T::NAME, owner, read }
    }
}

/// The extensions that the host offers to plugins.
pub(super) fn of_host() -> Vec<Extension> {
    let make = |known: &Known| match known.owner {
        Owner::Host { make } => Some(make()),
        Owner::Plugin { .. } => None,
    };
    KNOWN.iter().filter_map(make).collect()
}

fn supported() -> Extension {
    let of_plugins = KNOWN.iter().filter(|known| matches!(known.owner, Owner::Plugin { .. }));
    let names = of_plugins.map(|known| Text::new(known.name)).collect_vec();
    Extension::new(Supported { names: Slice::new(names.leak()) })
}

/// The extensions of a plugin that the host will use.
#[derive(Default)]
pub(super) struct Accepted {
    pub contents: Vec<AnyExtension>,
    /// The kinds that they give the plugin.
    pub kinds: Vec<Kind>,
}

/// Reads the `known` extensions among a plugin's. A fault in a required one is an error, and a
/// fault in an optional one is added to `ignored`.
///
/// # Safety
/// Each entry with a known name keeps the promise of [`Extension::read`]. The others may hold anything.
pub(super) unsafe fn accept(
    entries: &[Extension],
    known: &[Known],
    ignored: &mut Vec<String>,
) -> Result<Accepted> {
    let mut accepted = Accepted::default();
    // Were a broken list of requirements ignored, the plugin could be misused.
    let mut required = vec![Requires::NAME];
    let mut faults = Vec::new();
    for extension in known {
        // SAFETY: the caller's promise.
        match unsafe { read(entries, extension) } {
            Ok(Some(content)) => {
                if let Some(Requires { names }) = content.downcast_ref() {
                    required.extend(names.get().iter().map(|name| name.get()));
                }
                if let Owner::Plugin { kind } = extension.owner {
                    accepted.contents.push(content);
                    accepted.kinds.extend(kind);
                }
            }
            Ok(None) => {}
            Err(fault) => faults.push((extension.name, fault)),
        }
    }
    for (name, fault) in faults {
        ensure!(!required.contains(&name), "its required extension `{name}` {fault}");
        ignored.push(format!("its extension `{name}` is ignored, as it {fault}"));
    }
    for name in required.into_iter().filter(|&name| name != Requires::NAME) {
        check_requirement(name, entries, known)?;
    }
    Ok(accepted)
}

/// # Safety
/// As for [`accept`].
unsafe fn read(entries: &[Extension], known: &Known) -> Result<Option<AnyExtension>> {
    let named = entries.iter().filter(|entry| entry.name.get() == known.name);
    let Some(entry) = named.at_most_one().map_err(|_| anyhow!("is listed twice"))? else {
        return Ok(None);
    };
    // SAFETY: the caller's promise, since the entry has a known name.
    let content = unsafe { (known.read)(entry) }.map_err(anyhow::Error::msg)?;
    ensure!(content.is_some() || matches!(known.owner, Owner::Host { .. }), "has no content");
    Ok(content)
}

fn check_requirement(name: &str, entries: &[Extension], known: &[Known]) -> Result<()> {
    let Some(extension) = known.iter().find(|known| known.name == name) else {
        let version = env!("CARGO_PKG_VERSION");
        bail!("it requires the extension `{name}`, which tdlab {version} does not know");
    };
    let is_offered = matches!(extension.owner, Owner::Host { .. })
        || entries.iter().any(|entry| entry.name.get() == name);
    ensure!(is_offered, "it requires the extension `{name}`, but does not offer it");
    Ok(())
}
