//! `tdlab/control/1`: learners that choose their actions.
//!
//! Each lane of a bank is one run of one configuration, with its own copy of the environment. The
//! lanes take their steps together, but start and end their episodes and runs apart.

use super::{Opaque, Problem, Slice, Statistic, Status, Value};

/// Where a lane is in its episode: an `Ending`, `STARTING` or `IDLE`.
pub type Phase = u32;
/// The lane has taken no step, and is in the first state of an episode.
pub const STARTING: Phase = 3;
/// The lane has no run. Its numbers are valid but mean nothing, and its action is not read.
pub const IDLE: Phase = 4;

/// Whether a lane in this phase takes its action at its next step. It has no branch, for vectors.
#[inline(always)]
pub fn takes_action(phase: Phase) -> bool {
    (phase == STARTING) | (phase == super::CONTINUING)
}

/// Flag, of a control problem: some state does not offer every action.
pub const LIMITS_ACTIONS: u32 = 64;
/// Flag, of a control problem: some entry of some state has a value other than 1.
pub const HAS_VALUES: u32 = 128;

/// In place of an action: the lane's numbers have grown past use, and its run is over.
pub const DIVERGED: u32 = 0xFFFF_FFFF;

/// The problem that a bank of control learners will face.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct ControlProblem<'a> {
    /// As for prediction, and perhaps with those two flags. With continuous observations, `states` is 0.
    pub problem: Problem,
    /// The number of actions.
    pub actions: u32,
    /// The (feature, value) entries that a state has.
    pub entries: u32,
    /// The weight that each feature starts with, for every action.
    pub initial_weights: Slice<'a, f64>,
}

/// The state of each lane. Each array is rows, with the lanes side by side.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct LaneStates<'a> {
    /// A row of features for each entry. A lane repeats a feature only with the value 0.
    pub indices: Slice<'a, u32>,
    /// Their values, likewise. Empty unless the problem `HAS_VALUES`.
    pub values: Slice<'a, f64>,
    /// A row for each action, with 1 where the state offers it and 0 where not. Empty unless
    /// the problem `LIMITS_ACTIONS`.
    pub offered: Slice<'a, u8>,
}

/// What has just happened in each lane.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct LaneSteps<'a> {
    /// Where a lane is `STARTING`, only `next` has a meaning.
    pub phases: Slice<'a, Phase>,
    /// The states left.
    pub states: LaneStates<'a>,
    /// The actions taken there.
    pub actions: Slice<'a, u32>,
    /// The rewards.
    pub rewards: Slice<'a, f64>,
    /// The states reached. After `TERMINATED` it has no meaning, but is still a valid state.
    pub next: LaneStates<'a>,
}

/// `tdlab/control/1`, on a plugin with no table: a learner that acts. A bank is used by one thread
/// at a time. No lane's numbers may depend on another's, or on which lane it is.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct ControlTable {
    /// `AVERAGE_REWARD` if that is its kind of problem.
    pub flags: u32,
    /// Makes a bank of idle lanes. `values` are one configuration's, and every run in the bank has
    /// the same but for the `PER_LANE` ones. The host also calls this just to check a
    /// configuration, so leave large allocations to `start`.
    pub create: Option<
        unsafe extern "C" fn(
            problem: *const ControlProblem<'_>,
            lanes: usize,
            values: Slice<'_, Value<'_>>,
            bank: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Starts a run in one lane, with nothing learned. The seed is its only source of randomness.
    pub start: Option<
        unsafe extern "C" fn(
            bank: *mut Opaque,
            lane: usize,
            seed: u64,
            values: Slice<'_, Value<'_>>,
        ) -> Status,
    >,
    /// Learns from each lane's step, and writes the action to take in `next`, or `DIVERGED`.
    /// After an episode's last step the action is not taken, and the lane is next `STARTING`.
    pub act: Option<
        unsafe extern "C" fn(
            bank: *mut Opaque,
            steps: *const LaneSteps<'_>,
            actions: *mut u32,
        ) -> Status,
    >,
    /// Writes a started lane's weights: for each feature, one for each action. Its greedy policy
    /// takes the action whose weights, times the state's features, come to the most.
    pub weights:
        Option<unsafe extern "C" fn(bank: *mut Opaque, lane: usize, out: *mut f64) -> Status>,
    /// Writes one number about a started lane.
    pub statistic: Option<
        unsafe extern "C" fn(
            bank: *mut Opaque,
            lane: usize,
            which: Statistic,
            out: *mut f64,
        ) -> Status,
    >,
    /// Frees a bank.
    pub destroy: Option<unsafe extern "C" fn(bank: *mut Opaque)>,
}
