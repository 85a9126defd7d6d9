//! `tdlab/steering/1`: banks whose lanes a strategy steers while they learn.

use super::{ControlProblem, Opaque, Problem, Slice, Status, Value};

/// `tdlab/steering/1`, on a learner. It has the `create` of its kind, and the other is null. The bank
/// is used and freed like any other.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct SteeringTable {
    /// Makes a bank of prediction that can be steered.
    pub create: Option<
        unsafe extern "C" fn(
            problem: *const Problem,
            lanes: usize,
            values: Slice<'_, Value<'_>>,
            bank: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Makes one of control. A lane of it may be `IDLE` for a while, at any point of its run, and
    /// then goes on as if it had not been.
    pub create_control: Option<
        unsafe extern "C" fn(
            problem: *const ControlProblem<'_>,
            lanes: usize,
            values: Slice<'_, Value<'_>>,
            bank: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Takes each lane's values, lane after lane. Only `ADJUSTABLE` ones have changed, but in any way.
    /// `sources` is empty, or has for each lane the one whose weights and reward rate it takes over.
    /// That one keeps its own.
    pub steer: Option<
        unsafe extern "C" fn(
            bank: *mut Opaque,
            values: Slice<'_, Value<'_>>,
            sources: Slice<'_, u32>,
        ) -> Status,
    >,
}
