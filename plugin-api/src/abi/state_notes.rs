//! `tdlab/state-notes/1`: what a user's table says of its states, beyond the description.

use super::{Opaque, Slice, Text};

/// What the host needs to match the user's other tables, of policies and features, to the states.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct StateNotes<'a> {
    /// 1 if states are numbered from 1, so that state 0 is only a gap; otherwise 0.
    pub first_state: u32,
    /// What the user calls the states in which episodes only end.
    pub terminal_names: Slice<'a, Text<'a>>,
    /// If the states are real-valued observations, for which the user must choose features: where
    /// the first is, such as `log.csv:2`. Otherwise empty.
    pub first_observation: Text<'a>,
}

/// `tdlab/state-notes/1`, on an environment.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct StateNotesTable {
    /// Returns the notes, which the environment owns and keeps unchanged until `destroy`. Null if
    /// its states do not come from a user's table.
    pub notes:
        Option<unsafe extern "C" fn(environment: *const Opaque) -> *const StateNotes<'static>>,
}
