//! The weights that follow a trace.

use super::rows::Row;
use super::setup::Setup;
use super::steps::Step;
use super::trace::Traced;
use super::weights::{Linear, Weights};
use crate::abi::DENSE;
use crate::lanes::{Grouping, Lanes, Number, Shape};

impl<S: Shape, Z: Number<S>, G: Grouping> Traced<S, Z, G> {
    /// Weights and a trace of 0, as auxiliary weights start.
    pub fn zeros(setup: &Setup<'_, S>) -> Self {
        let mut traced = Self::new(setup);
        traced.base = Weights::zeros(setup);
        traced
    }

    /// The TD error: `reward` + γw · x′ − w · x. It is quicker than two calls of `value`.
    #[inline(always)]
    pub fn td_error(&self, reward: impl Into<Lanes<S>>, step: &Step<'_, S>) -> Lanes<S> {
        let Step { x, next_x, discount, .. } = step;
        let Self { base, stored, .. } = self;
        if S::LAYOUT == DENSE {
            return base.td_error(reward, step);
        }
        let stored = &stored[..base.len()];
        // What the last step changed comes in last, so that the rest need not wait for it.
        let settled = base.value(*next_x) * *discount - base.value(*x);
        let stored = next_x.dot(stored) * *discount - x.dot(stored);
        reward.into() + (settled + self.pending * stored.lanes())
    }

    /// w += amount × z
    #[inline(always)]
    pub fn add_along_trace(&mut self, amount: Lanes<S>) {
        if S::LAYOUT == DENSE {
            for (weight, z) in self.base.iter_mut().zip(&self.stored) {
                *weight += amount * z.lanes();
            }
        } else {
            self.pending += amount * self.scale.lanes();
        }
    }

    /// w += amount × x
    #[inline(always)]
    pub fn add(&mut self, amount: Lanes<S>, x: Row<'_, S>) {
        self.base.add(amount, x);
    }

    /// w += amount × (γx′ − x)
    #[inline(always)]
    pub fn add_difference(&mut self, amount: Lanes<S>, step: &Step<'_, S>) {
        self.base.add_difference(amount, step);
    }
}

impl<S: Shape, Z: Number<S>, G: Grouping> Linear<S> for Traced<S, Z, G> {
    const CAN_SET_LANE: bool = true;

    #[inline(always)]
    fn value(&self, x: Row<'_, S>) -> Lanes<S> {
        let settled = self.base.value(x);
        if S::LAYOUT == DENSE {
            settled
        } else {
            settled + self.pending * x.dot(&self.stored).lanes()
        }
    }

    #[inline(always)]
    fn weight(&self, feature: usize) -> Lanes<S> {
        self.base[feature] + self.pending * self.stored[feature].lanes()
    }

    #[inline(always)]
    fn end_episode(&mut self) {
        self.clear();
    }

    fn set_lane(&mut self, lane: usize, weights: &[f64]) {
        self.pending.as_mut_slice()[lane] = 0.0;
        self.base.set_lane(lane, weights);
    }
}
