//! Learners: a bank of configurations, the lanes, that learn from the same experience.

use super::{FeatureTable, Layout, Opaque, Slice, Status, Transition, Value};

/// Flag: the problem has no discount and no end, and values are relative to the reward rate.
pub const AVERAGE_REWARD: u32 = 8;
/// Flag: every feature is 0 or 1.
pub const BINARY_FEATURES: u32 = 16;
/// Flag: of a learner, it keeps the statistic `SQUARED_ERRORS`; of a problem, the host will ask.
pub const REPORTS_ERRORS: u32 = 32;

/// The problem that a bank will face.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Problem {
    /// The discount; 1 under average reward.
    pub gamma: f64,
    /// Any of `EPISODIC`, `OFF_POLICY`, `AVERAGE_REWARD`, `BINARY_FEATURES` and `REPORTS_ERRORS`.
    pub flags: u32,
    /// The number of states.
    pub states: u32,
    /// The number of features.
    pub features: u32,
    /// The layout of every feature table that the bank will get.
    pub layout: Layout,
}

/// A number that each lane can be asked for. The answer to an unknown one is NaN.
pub type Statistic = u32;
/// The estimate of the reward rate.
pub const REWARD_RATE: Statistic = 0;
/// The sum of the learner's own squared errors since this was last read. Reading clears it.
pub const SQUARED_ERRORS: Statistic = 1;
/// The number of those errors since this was last read. Reading clears it.
pub const ERROR_COUNT: Statistic = 2;
/// The λ of the TD fixed point that the learner aims at; NaN if it has none.
pub const FIXED_POINT_LAMBDA: Statistic = 3;

/// A learner's functions. A bank is used by one thread at a time; other banks run meanwhile.
/// Arguments last for the call unless it says otherwise. Output arrays are the host's, and
/// have the lanes of one row side by side.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct LearnerTable {
    /// `AVERAGE_REWARD` if that is its kind of problem; `OFF_POLICY` if it can use ratios;
    /// `REPORTS_ERRORS`.
    pub flags: u32,
    /// Makes a bank. `values` has each lane's parameters, lane after lane. The host also calls
    /// this just to check a scenario, so leave large allocations to `reset`.
    pub create: Option<
        unsafe extern "C" fn(
            problem: *const Problem,
            lanes: usize,
            values: Slice<'_, Value<'_>>,
            bank: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Starts a run with nothing learned. It precedes all the calls below but `destroy`.
    /// The table's arrays last until the next `reset` or `destroy`.
    pub reset: Option<
        unsafe extern "C" fn(bank: *mut Opaque, features: *const FeatureTable<'static>) -> Status,
    >,
    /// Learns from the next transitions. Where the host cuts the stream must not matter.
    pub learn: Option<
        unsafe extern "C" fn(bank: *mut Opaque, transitions: Slice<'_, Transition>) -> Status,
    >,
    /// Writes a row of predicted values for each of `states`.
    pub predict: Option<
        unsafe extern "C" fn(bank: *mut Opaque, states: Slice<'_, u32>, out: *mut f64) -> Status,
    >,
    /// Writes a row of weights for each of the `count` features from `first`.
    pub weights: Option<
        unsafe extern "C" fn(bank: *mut Opaque, first: u32, count: u32, out: *mut f64) -> Status,
    >,
    /// Writes one row.
    pub statistic:
        Option<unsafe extern "C" fn(bank: *mut Opaque, which: Statistic, out: *mut f64) -> Status>,
    /// Takes new values, laid out as for `create`, in which only `ADJUSTABLE` ones have changed.
    /// A `GROUPED` one changes only if all lanes agree on it, before and after.
    pub adjust:
        Option<unsafe extern "C" fn(bank: *mut Opaque, values: Slice<'_, Value<'_>>) -> Status>,
    /// Frees a bank.
    pub destroy: Option<unsafe extern "C" fn(bank: *mut Opaque)>,
}
