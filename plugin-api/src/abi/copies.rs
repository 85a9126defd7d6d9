//! `tdlab/copies/1`: environments that step many copies at once, with actions that the host gives.

use super::{Opaque, Phase, Slice, Status};

/// What the copies of an environment report.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Space<'a> {
    /// The least value of each number in an observation, for features to go by. An observation
    /// may pass it. Empty if states are numbered; otherwise the description has 0 states.
    pub low: Slice<'a, f64>,
    /// The greatest, likewise.
    pub high: Slice<'a, f64>,
}

/// The host's arrays for one step of all the copies. Each has the lanes of a row side by side.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Moves {
    /// Read and written. A copy that was `STARTING` or `CONTINUING` takes its action, and becomes
    /// an `Ending`. One that was `TERMINATED` or `TRUNCATED` starts an episode, and becomes
    /// `STARTING` with a reward of 0. Nothing is written for one that is `IDLE`.
    pub phases: *mut Phase,
    /// The actions.
    pub actions: *const u32,
    /// The rewards.
    pub rewards: *mut f64,
    /// If states are numbered, the states reached. A copy that terminates leaves its own as it is.
    pub states: *mut u32,
    /// If not, a row for each number in an observation.
    pub observations: *mut f64,
    /// Null, or a row for each action: its chance, at those observations, under the policy that
    /// prediction follows by default.
    pub policy: *mut f64,
}

/// `tdlab/copies/1`, on an environment. A set of copies is used by one thread at a time.
/// No copy's steps may depend on another's, or on which lane it is in.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct CopiesTable {
    /// Returns the space, which the environment owns and keeps unchanged until `destroy`. Null if
    /// this environment has no copies, as when it is only a model or a recording.
    pub space: Option<unsafe extern "C" fn(environment: *const Opaque) -> *const Space<'static>>,
    /// Makes idle copies. The environment lasts until `close`.
    pub open: Option<
        unsafe extern "C" fn(
            environment: *const Opaque,
            lanes: usize,
            copies: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Makes one copy as new. The seed is its only source of randomness.
    pub start: Option<unsafe extern "C" fn(copies: *mut Opaque, lane: usize, seed: u64) -> Status>,
    /// Moves every copy on.
    pub step: Option<unsafe extern "C" fn(copies: *mut Opaque, moves: *const Moves) -> Status>,
    /// Frees the copies.
    pub close: Option<unsafe extern "C" fn(copies: *mut Opaque)>,
}
