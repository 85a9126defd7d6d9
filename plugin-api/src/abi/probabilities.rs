//! The probabilities of actions, for methods that need more than their ratio.

use super::{Opaque, Slice, Status, Transition};

/// `tdlab/probabilities/1`, on a learner that predicts. The host refuses it experience that has none.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct ProbabilitiesTable {
    /// Called in place of the `learn` in its table. For each transition, `behaviour` has the action's
    /// probability under the behaviour policy. Times `rho`, that is the target policy's.
    pub learn: Option<
        unsafe extern "C" fn(
            bank: *mut Opaque,
            transitions: Slice<'_, Transition>,
            behaviour: Slice<'_, f64>,
        ) -> Status,
    >,
}

/// `tdlab/recorded-probabilities/1`, on an environment.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct RecordedProbabilitiesTable {
    /// Writes, for each step of a recording, the action's probability under the behaviour policy; or
    /// none, if they are unknown. The environment keeps the array unchanged until `destroy`.
    pub behaviour: Option<
        unsafe extern "C" fn(environment: *const Opaque, out: *mut Slice<'static, f64>) -> Status,
    >,
}
