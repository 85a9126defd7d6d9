//! The binary interface between the host and a plugin. Rust authors use the SDK instead.
//!
//! These structures are frozen: ABI 1 grows only through [`Extension`]s. `docs/abi.md` has the
//! rules, and `include/tdlab.h` is generated from these files.

mod call;
mod control;
mod copies;
mod curves;
mod details;
mod environment;
mod extension;
mod learner;
mod parameter;
mod probabilities;
mod search;
mod state_notes;
mod steering;
mod strategy;
mod view;

pub use call::*;
pub use control::*;
pub use copies::*;
pub use curves::*;
pub use details::*;
pub use environment::*;
pub use extension::*;
pub use learner::*;
pub use parameter::*;
pub use probabilities::*;
pub use search::*;
pub use state_notes::*;
pub use steering::*;
pub use strategy::*;
pub use view::{Slice, Text};

/// The ABI that these definitions describe.
pub const ABI_VERSION: u32 = 1;

/// The name of the one symbol that a library exports. Its type is [`Entry`].
pub const ENTRY_SYMBOL: &str = "tdlab_library";

/// Called once, after loading. The host and the library both stay valid until the process ends.
pub type Entry = unsafe extern "C" fn(host: *const Host) -> *const Library;

/// An addition to the ABI. Whoever does not know the name ignores it, and never reads its data.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Extension {
    /// A name with a revision, such as `example.org/snapshots/1`.
    pub name: Text<'static>,
    /// What the name determines: an `Envelope`, for the names that start with `tdlab/`.
    pub data: *const Opaque,
}

/// What the host offers. Call these only during a call from the host, on the calling thread.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Host {
    /// The host's `ABI_VERSION`.
    pub abi_version: u32,
    /// The size of this structure in bytes.
    pub size: u32,
    /// Sends a line to the user's log. The host copies the text.
    pub log: unsafe extern "C" fn(level: Level, message: Text<'_>),
    /// Streams a named piece of state. The host copies both arguments.
    pub diagnostic: unsafe extern "C" fn(name: Text<'_>, values: Slice<'_, f64>),
    /// The host's extensions.
    pub extensions: Slice<'static, Extension>,
}

/// What a library holds. It and all that it points to never change and are never freed.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Library {
    /// The `ABI_VERSION` that the library was built for. First in every version of the ABI.
    pub abi_version: u32,
    /// The size of this structure in bytes. Second in every version of the ABI.
    pub size: u32,
    /// Rust: this structure's `abi_stable` type layout, which the host checks. Otherwise null.
    pub layout: *const Opaque,
    /// The library's plugins.
    pub plugins: Slice<'static, Plugin>,
}

/// One plugin. Exactly one of its three tables is not null, and no function in that table is.
/// Only a plugin that an extension defines has no table.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Plugin {
    /// What a scenario writes after `use:`. Lower-case letters, digits and hyphens.
    pub name: Text<'static>,
    /// The plugin's own version.
    pub version: Text<'static>,
    /// One line for `tdlab plugin list`.
    pub summary: Text<'static>,
    /// Its parameters. `create` receives values in this order.
    pub parameters: Slice<'static, Parameter>,
    /// Set for an environment.
    pub environment: Option<&'static EnvironmentTable>,
    /// Set for a learner.
    pub learner: Option<&'static LearnerTable>,
    /// Set for a strategy.
    pub strategy: Option<&'static StrategyTable>,
    /// The plugin's extensions.
    pub extensions: Slice<'static, Extension>,
}

// SAFETY: an extension's data never changes, and what a pointer to it allows is up to its name.
unsafe impl Sync for Extension {}
// SAFETY: as above.
unsafe impl Send for Extension {}
// SAFETY: the host only hands the pointer back, and a plugin's `create` may run on any thread.
unsafe impl Sync for PluginContext {}
// SAFETY: as above.
unsafe impl Send for PluginContext {}
// SAFETY: `layout` points to a constant.
unsafe impl Sync for Library {}
// SAFETY: as above.
unsafe impl Send for Library {}
