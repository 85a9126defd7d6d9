//! What an extension's data looks like, and the extensions that tdlab defines.

use super::{Opaque, Slice, Text};

/// What the `data` of an extension that tdlab defines points to. It lets the reader check a
/// structure before reading it. It and its content never change and are never freed.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Envelope {
    /// The size of the extension's structure in bytes.
    pub size: usize,
    /// Rust: that structure's `abi_stable` type layout. Otherwise null.
    pub layout: *const Opaque,
    /// The structure. Null where a plugin only states what it expects of the host's extension.
    pub content: *const Opaque,
}

/// `tdlab/requires/1`, on a plugin: the extensions without which it must not be used.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Requires {
    /// Each names an extension of the plugin's, or one of the host's.
    pub names: Slice<'static, Text<'static>>,
}

/// `tdlab/supported/1`, on the host. A host without it reads no extension, `Requires` included.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Supported {
    /// The extensions that the host reads from plugins.
    pub names: Slice<'static, Text<'static>>,
}

/// `tdlab/citation/1`, on a plugin: the work that it implements.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Citation {
    /// The authors, title and year, on one line.
    pub text: Text<'static>,
}

/// `tdlab/context/1`, on a plugin that shares its functions with others, as those of an interpreter do.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct PluginContext {
    /// Before it calls any `create` of this plugin, the host puts this in the place for the handle.
    pub pointer: *const Opaque,
}
