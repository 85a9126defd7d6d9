//! `tdlab/search/1`: strategies that choose several parameters, or pass on what has been learned.

use super::{Opaque, Search, Slice, Status, Text, Value};

/// Flag, of a strategy: it can choose several parameters at once.
pub const SEVERAL_PARAMETERS: u32 = 1;
/// Flag, of a strategy: online, it always asks for the slots 0, 1, 2… in order, and for as many as
/// at first. The host then makes their learners the lanes of one bank, if it can.
pub const KEEPS_SLOTS: u32 = 2;
/// Flag, of a search: one living learner can take over another's weights.
pub const CAN_HAND_OVER: u32 = 1;
/// Flag, of a search: online, what a segment has taught shows only in the next one's loss.
pub const LOSSES_COME_LATE: u32 = 2;
/// Flag, of a search: each learner acts, and so gets experience of its own. Their losses then share
/// little of their noise.
pub const OWN_EXPERIENCE: u32 = 4;

/// A parameter that is to be chosen.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct SearchAxis<'a> {
    /// Its name.
    pub name: Text<'a>,
    /// The values to choose among, increasing.
    pub values: Slice<'a, f64>,
}

/// What a strategy is told beyond its `Search`.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct SearchDetails<'a> {
    /// A candidate is one value of each. They are numbered with the last changing fastest. If there
    /// are several, the search's own `candidates` are only those numbers.
    pub axes: Slice<'a, SearchAxis<'a>>,
    /// Any of `CAN_HAND_OVER`, `LOSSES_COME_LATE` and `OWN_EXPERIENCE`.
    pub flags: u32,
}

/// Online, how the latest requests are to be carried out.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Round<'a> {
    /// The segments that they hold for, from 1. With more than one, each loss is over all of them,
    /// and is for the latest request even if the objective comes late.
    pub segments: u64,
    /// Empty, or for each slot the one whose weights it first takes over. That one keeps its own.
    pub sources: Slice<'a, u32>,
}

/// `tdlab/search/1`, on a strategy.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct SearchTable {
    /// Any of `SEVERAL_PARAMETERS` and `KEEPS_SLOTS`.
    pub flags: u32,
    /// Starts a search, in place of the `create` in the strategy's table.
    pub create: Option<
        unsafe extern "C" fn(
            values: Slice<'_, Value<'_>>,
            search: *const Search<'_>,
            details: *const SearchDetails<'_>,
            strategy: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Online, follows each `ask`. The strategy keeps the array until its next call.
    pub round:
        Option<unsafe extern "C" fn(strategy: *mut Opaque, round: *mut Round<'static>) -> Status>,
}
