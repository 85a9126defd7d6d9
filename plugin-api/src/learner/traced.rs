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
        *traced.base = Weights::zeros(setup);
        traced
    }

    /// The TD error: `reward` + γw · x′ − w · x. It is quicker than two calls of `value`.
    #[inline(always)]
    pub fn td_error(&self, reward: impl Into<Lanes<S>>, step: &Step<'_, S>) -> Lanes<S> {
        let Step { x, next_x, discount, .. } = step;
        if S::LAYOUT == DENSE {
            return reward.into() + self.dense_difference(step);
        }
        let Self { base, stored, .. } = self;
        let stored = &stored[..base.len()];
        // What the last step changed comes in last, so that the rest need not wait for it.
        let settled = base.value(*next_x) * *discount - base.value(*x);
        let stored = next_x.dot(stored) * *discount - x.dot(stored);
        (settled + reward) + self.pending * stored.lanes()
    }

    /// γw · x′ − w · x, in the same pass over the weights as any deferred update.
    #[inline(always)]
    fn dense_difference(&self, step: &Step<'_, S>) -> Lanes<S> {
        let difference = step.dense_difference();
        if Self::DEFERS
            && let Some(amount) = self.deferred.take()
        {
            // SAFETY: no method lends the weights out, or calls a plugin's code while it holds them.
            return unsafe {
                self.base.change(
                    #[inline(always)]
                    |weights| difference.dot_after_adding(weights, amount, &self.stored),
                )
            };
        }
        difference.dot(&self.base)
    }

    /// The multiple of the stored trace that the weights have beyond `base`, if any.
    #[inline(always)]
    fn owed(&self) -> Option<Lanes<S>> {
        match S::LAYOUT {
            DENSE if Self::DEFERS => self.deferred.get(),
            DENSE => None,
            _ => Some(self.pending),
        }
    }

    /// w += amount × z
    #[inline(always)]
    pub fn add_along_trace(&mut self, amount: Lanes<S>) {
        if S::LAYOUT != DENSE {
            self.pending += amount * self.scale.lanes();
        } else if Self::DEFERS {
            self.catch_up();
            self.deferred.set(Some(amount));
        } else {
            self.add_stored_to_base(amount);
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
        match self.owed() {
            Some(amount) => settled + amount * x.dot(&self.stored).lanes(),
            None => settled,
        }
    }

    #[inline(always)]
    fn weight(&self, feature: usize) -> Lanes<S> {
        match self.owed() {
            Some(amount) => self.base[feature] + amount * self.stored[feature].lanes(),
            None => self.base[feature],
        }
    }

    #[inline(always)]
    fn end_episode(&mut self) {
        self.clear();
    }

    fn set_lane(&mut self, lane: usize, weights: &[f64]) {
        self.catch_up();
        self.pending.as_mut_slice()[lane] = 0.0;
        self.base.set_lane(lane, weights);
    }
}
