//! What every call has: a handle, a status, and perhaps a line for the log.

/// How a call went. Before returning anything but `OK`, log the reason at level `ERROR`.
pub type Status = u32;
/// The call did its work.
pub const OK: Status = 0;
/// The user asked for something that the plugin cannot do.
pub const REFUSED: Status = 1;
/// The plugin has a fault. The host will do nothing more with the instance but destroy it.
pub const FAILED: Status = 2;

/// The importance of a log line.
pub type Level = u32;
/// The reason for a `REFUSED` or `FAILED` status.
pub const ERROR: Level = 1;
/// Shown by default.
pub const WARNING: Level = 2;
/// Shown with `-v`.
pub const INFO: Level = 3;
/// Shown with `-vv`.
pub const DEBUG: Level = 4;

/// Something that only its maker looks into. Only pointers to it are passed.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Opaque {
    _private: u8,
}
