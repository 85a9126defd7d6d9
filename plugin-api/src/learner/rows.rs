//! Reading a feature table in the way that its layout allows.

use std::marker::PhantomData;

use super::{Lanes, Shape};
use crate::abi::{self, FeatureTable};

/// The features of one state.
#[derive(Clone, Copy)]
pub struct Row<'a, S: Shape> {
    offsets: &'a [usize],
    indices: &'a [u32],
    values: &'a [f64],
    state: u32,
    /// Set, as a constant, where the trace is known to be that of λ = 0.
    pub(super) is_memoryless: bool,
    shape: PhantomData<S>,
}

impl<'a, S: Shape> Row<'a, S> {
    #[inline(always)]
    pub(super) fn first(table: &FeatureTable<'a>) -> Self {
        let (offsets, indices) = (table.offsets.get(), table.indices.get());
        Self {
            offsets,
            indices,
            values: table.values.get(),
            state: 0,
            is_memoryless: false,
            shape: PhantomData,
        }
    }

    #[inline(always)]
    pub(super) fn memoryless(self) -> Self {
        Self { is_memoryless: true, ..self }
    }

    /// The state's number, by which a learner can remember it.
    #[inline(always)]
    pub fn state(self) -> u32 {
        self.state
    }

    /// The features of another state.
    #[inline(always)]
    pub fn of(self, state: u32) -> Self {
        Self { state, ..self }
    }

    /// The (feature, value) pairs. Features that are left out are 0.
    #[inline(always)]
    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.span();
        let values = if S::LAYOUT == abi::ONE_HOT { &[1.0] } else { &self.values[entries.clone()] };
        self.indices[entries].iter().map(|&index| index as usize).zip(values.iter().copied())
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
    pub(super) fn hot(self) -> usize {
        self.indices[self.state as usize] as usize
    }

    /// With the layout `DENSE`, every feature's value.
    #[inline(always)]
    pub(super) fn dense(self) -> &'a [f64] {
        &self.values[self.span()]
    }

    /// x · vector
    #[inline(always)]
    pub fn dot(self, vector: &[Lanes<S>]) -> Lanes<S> {
        match S::LAYOUT {
            abi::ONE_HOT => vector[self.hot()],
            // Enough independent sums to fill the CPU; a lone lane is vectorised along them.
            abi::DENSE if S::LANES == 1 => dense_dot::<S, 16>(self.dense(), vector),
            abi::DENSE if S::LANES == 8 => dense_dot::<S, 4>(self.dense(), vector),
            abi::DENSE => dense_dot::<S, 2>(self.dense(), vector),
            _ => {
                let mut sum = Lanes::zero();
                for (index, value) in self.entries() {
                    sum += vector[index] * value;
                }
                sum
            }
        }
    }

    /// vector += amount × x
    #[inline(always)]
    pub fn add_to(self, vector: &mut [Lanes<S>], amount: Lanes<S>) {
        match S::LAYOUT {
            abi::ONE_HOT => vector[self.hot()] += amount,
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

#[inline(always)]
fn dense_dot<S: Shape, const SUMS: usize>(values: &[f64], vector: &[Lanes<S>]) -> Lanes<S> {
    let (values, last_values) = values.as_chunks::<SUMS>();
    let (vector, last_items) = vector.as_chunks::<SUMS>();
    let mut sums = [Lanes::zero(); SUMS];
    for (items, values) in vector.iter().zip(values) {
        for at in 0..SUMS {
            sums[at] += items[at] * values[at];
        }
    }
    let mut rest = Lanes::zero();
    for (&item, &value) in last_items.iter().zip(last_values) {
        rest += item * value;
    }
    let mut half = SUMS / 2;
    while half > 0 {
        for at in 0..half {
            sums[at] = sums[at] + sums[at + half];
        }
        half /= 2;
    }
    sums[0] + rest
}
