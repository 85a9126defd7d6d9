//! Each lane's state and action.

use super::direction::Pair;
use super::values::Spares;
use crate::abi::{self, LaneStates};
use crate::lanes::{Lanes, Shape};

/// A larger action value has diverged.
const LARGEST_SOUND: f64 = 1e100;

/// Each lane's state: its features, and the actions that it offers.
#[derive(Clone, Copy)]
pub struct State<'a, S: Shape> {
    /// As in [`LaneStates`], but each starts at the block's first lane.
    pub(super) indices: &'a [u32],
    pub(super) values: &'a [f64],
    pub(super) offered: &'a [u8],
    /// From one row to the next.
    pub(super) stride: usize,
    pub(super) sizes: &'a Sizes<S>,
}

/// What all the states of a bank have in common.
pub(super) struct Sizes<S: Shape> {
    pub features: usize,
    pub entries: usize,
    pub actions: usize,
    pub spares: Spares<S>,
}

impl<'a, S: Shape> State<'a, S> {
    /// The block that starts at `first`, out of the host's rows of `stride` lanes.
    #[inline(always)]
    pub(super) fn new(
        all: &LaneStates<'a>,
        first: usize,
        stride: usize,
        sizes: &'a Sizes<S>,
    ) -> Self {
        Self {
            indices: &all.indices.get()[first..],
            values: all.values.get().get(first..).unwrap_or_default(),
            offered: all.offered.get().get(first..).unwrap_or_default(),
            stride,
            sizes,
        }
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
        let entries = if S::LAYOUT == abi::ONE_HOT { 1 } else { self.sizes.entries };
        if S::LAYOUT == abi::ONE_HOT || self.values.is_empty() {
            for entry in 0..entries {
                for (lane, &feature) in self.row(self.indices, entry).iter().enumerate() {
                    visit(lane, feature as usize, 1.0);
                }
            }
        } else {
            for entry in 0..entries {
                let values = self.row(self.values, entry);
                for (lane, &feature) in self.row(self.indices, entry).iter().enumerate() {
                    visit(lane, feature as usize, values[lane]);
                }
            }
        }
    }

    /// 1 in the lanes whose state offers an action, and 0 in the rest.
    #[inline(always)]
    pub(super) fn offers(self, action: usize) -> Lanes<S> {
        let offered = self.row(self.offered, action);
        Lanes::from_fn(|lane| offered[lane].into())
    }

    #[inline(always)]
    pub(super) fn row<T>(self, rows: &'a [T], row: usize) -> &'a [T] {
        &rows[row * self.stride..][..S::LANES]
    }
}

/// Each lane's action.
#[derive(Clone, Copy)]
pub struct Action<S: Shape>(pub(super) Lanes<S>);

impl<S: Shape> Action<S> {
    /// The action with each lane's number, which is whole and counts from 0.
    #[inline(always)]
    pub fn new(number: Lanes<S>) -> Self {
        Self(number)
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
    pub(super) fn write(self, out: &mut [u32]) {
        // Quicker than `as`: the sum has the whole number in its low bits.
        let shifted = self.0 + (1_u64 << 52) as f64;
        for (out, number) in out[..S::LANES].iter_mut().zip(shifted.as_slice()) {
            *out = number.to_bits() as u32;
        }
    }
}
