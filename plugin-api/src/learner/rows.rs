//! Reading a feature table in the way that its layout allows.

use std::marker::PhantomData;

use super::dense;
use crate::abi::{self, FeatureTable};
use crate::lanes::{Lanes, Number, Shape};

/// The features of one state.
#[derive(Clone, Copy)]
pub struct Row<'a, S: Shape> {
    offsets: &'a [usize],
    indices: &'a [u32],
    values: &'a [f64],
    state: u32,
    /// With the layout `ONE_HOT`, the state's feature.
    feature: usize,
    /// Set, as a constant, in the loop for settings whose λ is 0.
    pub(super) is_traceless: bool,
    shape: PhantomData<S>,
}

impl<'a, S: Shape> Row<'a, S> {
    #[inline(always)]
    pub(super) fn first(table: &FeatureTable<'a>) -> Self {
        Self {
            offsets: table.offsets.get(),
            indices: table.indices.get(),
            values: table.values.get(),
            state: 0,
            feature: 0,
            is_traceless: false,
            shape: PhantomData,
        }
    }

    #[inline(always)]
    pub(super) fn traceless(self) -> Self {
        Self { is_traceless: true, ..self }
    }

    /// The state's number, by which a learner can remember it.
    #[inline(always)]
    pub fn state(self) -> u32 {
        self.state
    }

    /// The features of another state.
    #[inline(always)]
    pub fn of(self, state: u32) -> Self {
        let feature = if S::LAYOUT == abi::ONE_HOT { self.indices[state as usize] } else { 0 };
        Self { state, feature: feature as usize, ..self }
    }

    /// The (feature, value) pairs. Features that are left out are 0.
    #[inline(always)]
    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.span();
        let is_one_hot = S::LAYOUT == abi::ONE_HOT;
        let values = if is_one_hot { &[1.0] } else { &self.values[entries.clone()] };
        let indices = if is_one_hot { &[0] } else { &self.indices[entries] };
        let feature = move |&index: &u32| if is_one_hot { self.feature } else { index as usize };
        indices.iter().map(feature).zip(values.iter().copied())
    }

    #[inline(always)]
    fn span(self) -> std::ops::Range<usize> {
        let state = self.state as usize;
        match S::LAYOUT {
            abi::ONE_HOT => state..state + 1,
            _ => self.offsets[state]..self.offsets[state + 1],
        }
    }

    /// With the layout `ONE_HOT`, the feature.
    #[inline(always)]
    pub(super) fn active_feature(self) -> usize {
        self.feature
    }

    /// With the layout `DENSE`, every feature's value.
    #[inline(always)]
    pub(super) fn dense(self) -> &'a [f64] {
        &self.values[self.span()]
    }

    /// x · vector
    #[inline(always)]
    pub fn dot<T: Number<S>>(self, vector: &[T]) -> T {
        match S::LAYOUT {
            abi::ONE_HOT => vector[self.active_feature()],
            abi::DENSE => dense::dot(self.dense(), vector),
            _ => {
                let mut sum = T::from(0.0);
                for (index, value) in self.entries() {
                    sum = sum + vector[index] * value;
                }
                sum
            }
        }
    }

    /// x · other
    #[inline(always)]
    pub fn dot_row(self, other: Self) -> f64 {
        match S::LAYOUT {
            abi::ONE_HOT => f64::from(self.active_feature() == other.active_feature()),
            abi::DENSE => self.dot(other.dense()),
            _ => {
                // Both rows have their features in increasing order.
                let mut ours = self.span();
                let mut theirs = other.span();
                let mut sum = 0.0;
                while !ours.is_empty() && !theirs.is_empty() {
                    let order = self.indices[ours.start].cmp(&self.indices[theirs.start]);
                    sum += f64::from(order.is_eq())
                        * self.values[ours.start]
                        * self.values[theirs.start];
                    ours.start += usize::from(order.is_le());
                    theirs.start += usize::from(order.is_ge());
                }
                sum
            }
        }
    }

    /// vector += amount × x
    #[inline(always)]
    pub fn add_to(self, vector: &mut [Lanes<S>], amount: Lanes<S>) {
        match S::LAYOUT {
            abi::ONE_HOT => vector[self.active_feature()] += amount,
            abi::DENSE => {
                for (item, &value) in vector.iter_mut().zip(self.dense()) {
                    *item += amount * value;
                }
            }
            _ => {
                for (index, value) in self.entries() {
                    vector[index] += amount * value;
                }
            }
        }
    }
}
