//! Each lane's state and action.

use super::direction::Pair;
use super::values::Spares;
use crate::abi::{self, LaneStates};
use crate::lanes::{Lanes, Shape};
use crate::math;

/// A larger action value has diverged.
const LARGEST_SOUND: f64 = 1e100;

/// Each lane's state: its features, and the actions that it offers.
#[derive(Clone, Copy)]
pub struct State<'a, S: Shape> {
    /// Rows of `stride` lanes, as in [`LaneStates`]. There are as many as `sizes` says, but for an
    /// array that is empty, and every index is below `sizes.features`.
    indices: &'a [u32],
    values: &'a [f64],
    offered: &'a [u8],
    stride: usize,
    /// The block's first lane. Its last is within a row too.
    first: usize,
    pub(super) sizes: &'a Sizes<S>,
}

/// What all the states of a bank have in common.
pub(super) struct Sizes<S: Shape> {
    pub features: usize,
    pub entries: usize,
    pub actions: usize,
    pub spares: Spares<S>,
}

/// A copy of a [`State`].
#[derive(Default)]
pub(super) struct KeptState {
    indices: Vec<u32>,
    values: Vec<f64>,
    offered: Vec<u8>,
    /// Every index is below this.
    features: usize,
}

impl KeptState {
    #[inline(always)]
    pub fn set<S: Shape>(&mut self, state: State<'_, S>) {
        if !self.fits(state.sizes) {
            self.make_room(state);
        }
        state.copy_rows(state.indices, &mut self.indices);
        if !S::IS_PLAIN {
            state.copy_rows(state.values, &mut self.values);
            state.copy_rows(state.offered, &mut self.offered);
        }
    }

    #[cold]
    fn make_room<S: Shape>(&mut self, state: State<'_, S>) {
        let room = |length: usize| length / state.stride * S::LANES;
        self.indices = vec![0; room(state.indices.len())];
        self.values = vec![0.0; room(state.values.len())];
        self.offered = vec![0; room(state.offered.len())];
        self.features = state.sizes.features;
    }

    #[inline(always)]
    fn fits<S: Shape>(&self, sizes: &Sizes<S>) -> bool {
        self.features == sizes.features && self.indices.len() == sizes.entries * S::LANES
    }

    #[inline(always)]
    pub fn get<'a, S: Shape>(&'a self, sizes: &'a Sizes<S>) -> State<'a, S> {
        assert!(self.fits(sizes), "a state of another problem");
        let Self { indices, values, offered, .. } = self;
        State { indices, values, offered, stride: S::LANES, first: 0, sizes }
    }
}

impl<'a, S: Shape> State<'a, S> {
    /// The first block of the host's rows of `lanes`.
    ///
    /// # Safety
    /// Every index is below `sizes.features`.
    #[inline(always)]
    pub(super) unsafe fn new(all: &LaneStates<'a>, lanes: usize, sizes: &'a Sizes<S>) -> Self {
        let indices = all.indices.get();
        let values = all.values.get();
        let offered = all.offered.get();
        assert!(sizes.entries > 0 && indices.len() == sizes.entries * lanes && lanes >= S::LANES);
        assert!(values.is_empty() || values.len() == indices.len());
        assert!(offered.is_empty() || offered.len() == sizes.actions * lanes);
        Self { indices, values, offered, stride: lanes, first: 0, sizes }
    }

    /// The block that starts at another lane.
    #[inline(always)]
    pub(super) fn starting_at(self, first: usize) -> Self {
        assert!(first <= self.stride - S::LANES);
        Self { first, ..self }
    }

    /// The features x(s, a) of this state and an action.
    #[inline(always)]
    pub fn with(self, action: Action<S>) -> Pair<'a, S> {
        let last = Lanes::splat((self.sizes.actions - 1) as f64);
        Pair::new(self, Action(action.0.if_at_most(last, action.0, last)))
    }

    /// Visits each lane's (feature, value) entries, as `visit(lane, feature, value)`.
    #[inline(always)]
    pub fn for_each_entry(self, mut visit: impl FnMut(usize, usize, f64)) {
        if S::IS_PLAIN || self.values.is_empty() {
            self.for_each_row(
                #[inline(always)]
                |_, features| {
                    for (lane, &feature) in features.iter().enumerate() {
                        visit(lane, feature as usize, 1.0);
                    }
                },
            );
        } else {
            self.for_each_row(
                #[inline(always)]
                |start, features| {
                    let values = &self.values[start..][..S::LANES];
                    for (lane, &feature) in features.iter().enumerate() {
                        visit(lane, feature as usize, values[lane]);
                    }
                },
            );
        }
    }

    #[inline(always)]
    pub(super) fn first_feature(self) -> Lanes<S> {
        let features = &self.indices[self.first..][..S::LANES];
        Lanes::from_fn(|lane| features[lane].into())
    }

    /// Visits each entry's features, with where they start in their array.
    #[inline(always)]
    fn for_each_row(self, mut visit: impl FnMut(usize, &[u32])) {
        let entries = if S::LAYOUT == abi::ONE_HOT { 1 } else { self.sizes.entries };
        for entry in 0..entries {
            let start = entry * self.stride + self.first;
            // SAFETY: there is a row for each entry, and the block lies within a row.
            visit(start, unsafe { self.indices.get_unchecked(start..start + S::LANES) });
        }
    }

    /// 1 in the lanes whose state offers an action, and 0 in the rest. `None` if all offer all.
    #[inline(always)]
    pub(super) fn offers(self, action: usize) -> Option<Lanes<S>> {
        if self.offered.is_empty() {
            return None;
        }
        let offered = &self.offered[action * self.stride + self.first..][..S::LANES];
        Some(Lanes::from_fn(|lane| offered[lane].into()))
    }

    #[inline(always)]
    fn copy_rows<T: Copy>(self, from: &[T], to: &mut [T]) {
        for (row, to) in to.chunks_exact_mut(S::LANES).enumerate() {
            to.copy_from_slice(&from[row * self.stride + self.first..][..S::LANES]);
        }
    }
}

/// Each lane's action.
// Every number is from 0 to `DIVERGED`.
#[derive(Clone, Copy)]
pub struct Action<S: Shape>(pub(super) Lanes<S>);

impl<S: Shape> Action<S> {
    /// The action with each lane's number, which is whole and counts from 0. A negative number
    /// or NaN ends the run as diverged.
    #[inline(always)]
    pub fn new(number: Lanes<S>) -> Self {
        let diverged = Lanes::splat(abi::DIVERGED.into());
        let at_least_zero = Lanes::zero().if_at_most(number, number, diverged);
        Self(at_least_zero.if_at_most(diverged, at_least_zero, diverged))
    }

    /// Each lane's number.
    #[inline(always)]
    pub fn number(self) -> Lanes<S> {
        self.0
    }

    /// The same, but ending the run in the lanes where `value` has diverged.
    #[inline(always)]
    pub(super) fn unless_diverged(self, value: Lanes<S>) -> Self {
        let diverged = Lanes::splat(abi::DIVERGED.into());
        Self((value * value).if_at_most(LARGEST_SOUND * LARGEST_SOUND, self.0, diverged))
    }

    #[inline(always)]
    pub(super) fn read(numbers: &[u32]) -> Self {
        let numbers = &numbers[..S::LANES];
        Self(Lanes::from_fn(|lane| numbers[lane].into()))
    }

    #[inline(always)]
    pub(super) fn write(self, out: &mut [u32]) {
        for (out, &number) in out[..S::LANES].iter_mut().zip(self.0.as_slice()) {
            *out = math::whole_to_u32(number);
        }
    }
}
