//! `tdlab/environment-details/1`: what an environment says of itself, beyond its description.

use super::{Opaque, Status, Text};

/// What the host needs to run an environment, and to know its stored runs again.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct EnvironmentDetails<'a> {
    /// The steps after which the host truncates an episode, unless the scenario says; 0 for never.
    pub max_episode_steps: u64,
    /// Empty, or text that changes whenever the environment does for a reason other than its
    /// parameters and its library. Stored runs are used only while it is the same.
    pub fingerprint: Text<'a>,
}

/// `tdlab/environment-details/1`, on an environment.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct EnvironmentDetailsTable {
    /// Writes the details. The environment keeps their text unchanged until `destroy`.
    pub details: Option<
        unsafe extern "C" fn(
            environment: *const Opaque,
            out: *mut EnvironmentDetails<'static>,
        ) -> Status,
    >,
}
