//! Strategies: searches for the best value of one of a learner's parameters.

use super::{Opaque, Slice, Status, Value};

/// How candidates are tried.
pub type Mode = u32;
/// Each request is a fresh learner on a numbered stream of experience.
pub const TRIALS: Mode = 0;
/// Each request is the next segment of the one stream, for the living learner in a numbered slot.
pub const ONLINE: Mode = 1;

/// The number of slots that an online strategy may use.
pub const MAX_SLOTS: u32 = 256;

/// What a strategy is to search.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Search<'a> {
    /// How candidates are tried.
    pub mode: Mode,
    /// The values to choose among, increasing. Everywhere else a candidate is an index into these.
    pub candidates: Slice<'a, f64>,
    /// The number of trials allowed or, online, the number of segments.
    pub budget: u64,
    /// The only source of randomness.
    pub seed: u64,
}

/// A candidate, and where to run it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Request {
    /// An index into the candidates.
    pub candidate: u32,
    /// In trials a stream: equal numbers give equal experience. Online a slot.
    pub place: u32,
    /// The strategy's own note, which comes back with the loss.
    pub tag: u64,
}

/// What a request led to.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Observation {
    /// The request that earned the loss.
    pub request: Request,
    /// The objective, where less is better. Infinity if the learner diverged; never NaN.
    pub loss: f64,
    /// The loss's weight in a fair mean: the steps behind a pooled objective, otherwise 1.
    pub weight: f64,
}

/// A strategy's functions. An instance makes one search, on one thread at a time.
/// Arguments last for the call.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct StrategyTable {
    /// Starts a search.
    pub create: Option<
        unsafe extern "C" fn(
            values: Slice<'_, Value<'_>>,
            search: *const Search<'_>,
            strategy: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Gives the next requests, in an array that the strategy keeps until its next call.
    /// In trials: no more than the budget has left, and none to finish early.
    /// Online: one for each slot that is to live on. A new slot starts with nothing learned.
    pub ask: Option<
        unsafe extern "C" fn(
            strategy: *mut Opaque,
            requests: *mut Slice<'static, Request>,
        ) -> Status,
    >,
    /// Follows each `ask`. In trials it answers every request, in order. Online a loss can be
    /// for an earlier request, or be left out because the segment measured nothing.
    pub tell: Option<
        unsafe extern "C" fn(strategy: *mut Opaque, observations: Slice<'_, Observation>) -> Status,
    >,
    /// Writes the best candidate so far and, online, the living slot to use. Changes nothing.
    pub recommend:
        Option<unsafe extern "C" fn(strategy: *const Opaque, choice: *mut Request) -> Status>,
    /// Asks the strategy to stream its state through the host's `diagnostic`. Changes nothing.
    pub diagnose: Option<unsafe extern "C" fn(strategy: *const Opaque) -> Status>,
    /// Frees a strategy.
    pub destroy: Option<unsafe extern "C" fn(strategy: *mut Opaque)>,
}
