//! Weight vectors without a trace.

use super::rows::Row;
use super::setup::Setup;
use super::steps::Step;
use crate::abi::DENSE;
use crate::lanes::vector::Vector;
use crate::lanes::{Lanes, Shape, flushed};

/// A smaller scale is multiplied into the weights, long before dividing by it could overflow.
const SMALLEST_SCALE: f64 = 1e-100;

/// A linear value function.
pub trait Linear<S: Shape> {
    /// Whether it has [`set_lane`](Self::set_lane). If not, its lanes never take over another's weights.
    const CAN_SET_LANE: bool = false;

    /// w · x
    fn value(&self, x: Row<'_, S>) -> Lanes<S>;
    /// One feature's weight.
    fn weight(&self, feature: usize) -> Lanes<S>;
    /// Forgets the trace, if there is one.
    #[inline(always)]
    fn end_episode(&mut self) {}
    /// Gives one lane these weights, when it takes over another's.
    fn set_lane(&mut self, _lane: usize, _weights: &[f64]) {}
}

/// A weight for each feature. It can be used as a slice.
pub struct Weights<S: Shape>(Vec<Lanes<S>>);

impl<S: Shape> Weights<S> {
    /// The weights that a run starts with.
    pub fn new(setup: &Setup<'_, S>) -> Self {
        let start = |&weight: &f64| setup.initial.unwrap_or(Lanes::splat(weight));
        Self(setup.initial_weights.iter().map(start).collect())
    }

    /// All zeros, as auxiliary weights start.
    pub fn zeros(setup: &Setup<'_, S>) -> Self {
        Self::filled(setup, 0.0)
    }

    /// One number for every feature, as a step size or a second moment starts.
    pub fn filled(setup: &Setup<'_, S>, value: f64) -> Self {
        Self(vec![Lanes::splat(value); setup.initial_weights.len()])
    }

    pub(super) fn none() -> Self {
        Self(Vec::new())
    }

    /// The mean over the features. It visits them all, so it is for a curve, and not for every step.
    pub fn mean(&self) -> Lanes<S> {
        self.iter().fold(Lanes::zero(), |sum, &weight| sum + weight) / self.len() as f64
    }

    /// The TD error: `reward` + γw · x′ − w · x.
    #[inline(always)]
    pub fn td_error(&self, reward: impl Into<Lanes<S>>, step: &Step<'_, S>) -> Lanes<S> {
        let Step { x, next_x, discount, .. } = *step;
        if S::LAYOUT == DENSE {
            return reward.into() + step.dense_difference().dot(self);
        }
        reward.into() + (self.value(next_x) * discount - self.value(x))
    }

    /// w += amount × (γx′ − x)
    #[inline(always)]
    pub fn add_difference(&mut self, amount: Lanes<S>, step: &Step<'_, S>) {
        self.add(amount * step.discount, step.next_x);
        self.add(-amount, step.x);
    }

    /// w += amount × x
    #[inline(always)]
    pub fn add(&mut self, amount: Lanes<S>, x: Row<'_, S>) {
        x.add_to(&mut self.0, amount);
    }
}

impl<S: Shape> Linear<S> for Weights<S> {
    const CAN_SET_LANE: bool = true;

    #[inline(always)]
    fn value(&self, x: Row<'_, S>) -> Lanes<S> {
        x.dot(&self.0)
    }

    #[inline(always)]
    fn weight(&self, feature: usize) -> Lanes<S> {
        self.0[feature]
    }

    fn set_lane(&mut self, lane: usize, weights: &[f64]) {
        for (lanes, &weight) in self.0.iter_mut().zip(weights) {
            lanes.as_mut_slice()[lane] = weight;
        }
    }
}

impl<S: Shape> std::ops::Deref for Weights<S> {
    type Target = [Lanes<S>];

    #[inline(always)]
    fn deref(&self) -> &[Lanes<S>] {
        &self.0
    }
}

impl<S: Shape> std::ops::DerefMut for Weights<S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Lanes<S>] {
        &mut self.0
    }
}

/// A second weight vector h, as gradient methods have. It can shrink without visiting each weight.
pub struct Auxiliary<S: Shape> {
    /// The weights over `scale`.
    pub(super) unscaled: Weights<S>,
    pub(super) scale: Lanes<S>,
}

impl<S: Shape> Auxiliary<S> {
    /// All zeros.
    pub fn new(setup: &Setup<'_, S>) -> Self {
        Self { unscaled: Weights::zeros(setup), scale: Lanes::splat(1.0) }
    }

    /// h · x
    #[inline(always)]
    pub fn value(&self, x: Row<'_, S>) -> Lanes<S> {
        self.scale * self.unscaled.value(x)
    }

    /// h += amount × x
    #[inline(always)]
    pub fn add(&mut self, amount: Lanes<S>, x: Row<'_, S>) {
        self.unscaled.add(amount / self.scale, x);
    }

    /// h += amount × (γx′ − x)
    #[inline(always)]
    pub fn add_difference(&mut self, amount: Lanes<S>, step: &Step<'_, S>) {
        self.unscaled.add_difference(amount / self.scale, step);
    }

    /// h ← factor × h
    #[inline(always)]
    pub fn shrink(&mut self, factor: Lanes<S>) {
        self.scale *= factor;
        if self.scale.any_smaller_than(SMALLEST_SCALE) {
            apply_scale(&mut self.unscaled, self.scale);
            self.scale = Lanes::splat(1.0);
        }
    }
}

#[inline(never)]
fn apply_scale<S: Shape>(weights: &mut [Lanes<S>], scale: Lanes<S>) {
    S::Vector::run(
        #[inline(always)]
        || {
            for weight in weights {
                *weight = flushed(*weight * scale);
            }
        },
    );
}
