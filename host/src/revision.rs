//! The revision of the host's own behaviour.

/// Stored runs are keyed by this. Raise it when the host's sampling, features or measuring give
/// other numbers than before. `tests/revisions.rs` fails until it is raised.
pub const REVISION: u32 = 2;
