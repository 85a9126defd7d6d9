//! Reading a feature table in the way that its layout allows.

use std::marker::PhantomData;

use crate::abi::{self, FeatureTable};
use crate::lanes::{Lanes, Number, Shape};

/// The features of one state.
#[derive(Clone, Copy)]
pub struct Row<'a, S: Shape> {
    offsets: &'a [usize],
    indices: &'a [u32],
    values: &'a [f64],
    state: u32,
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
    pub(super) fn active_feature(self) -> usize {
        self.indices[self.state as usize] as usize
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
            abi::DENSE => dense_dot(self.dense(), self.dense(), vector, |value, _| value),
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

    /// With the layout `DENSE`, (discount × next − x) · vector.
    #[inline(always)]
    pub(super) fn dot_difference(self, discount: f64, next: Self, vector: &[Lanes<S>]) -> Lanes<S> {
        dense_dot(self.dense(), next.dense(), vector, |value, next| discount * next - value)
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

/// The dot product of `vector` and a combination of two rows.
#[inline(always)]
fn dense_dot<S: Shape, T: Number<S>>(
    first: &[f64],
    second: &[f64],
    vector: &[T],
    combine: impl Fn(f64, f64) -> f64,
) -> T {
    // Enough independent sums to fill the CPU; a lone number is vectorised along them.
    match const { size_of::<T>() / size_of::<f64>() } {
        1 => dot_in_partial_sums::<S, T, 16>(first, second, vector, combine),
        ..=8 => dot_in_partial_sums::<S, T, 4>(first, second, vector, combine),
        _ => dot_in_partial_sums::<S, T, 2>(first, second, vector, combine),
    }
}

#[inline(always)]
fn dot_in_partial_sums<S: Shape, T: Number<S>, const SUMS: usize>(
    first: &[f64],
    second: &[f64],
    vector: &[T],
    combine: impl Fn(f64, f64) -> f64,
) -> T {
    let (first, last_first) = first.as_chunks::<SUMS>();
    let (second, last_second) = second.as_chunks::<SUMS>();
    let (vector, last_items) = vector.as_chunks::<SUMS>();
    let mut sums = [T::from(0.0); SUMS];
    for ((items, first), second) in vector.iter().zip(first).zip(second) {
        for at in 0..SUMS {
            sums[at] = sums[at] + items[at] * combine(first[at], second[at]);
        }
    }
    let mut rest = T::from(0.0);
    for ((&item, &first), &second) in last_items.iter().zip(last_first).zip(last_second) {
        rest = rest + item * combine(first, second);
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
