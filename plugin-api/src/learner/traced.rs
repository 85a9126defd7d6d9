//! Weights with an eligibility trace, at a cost that does not grow with the number of features.

use std::hint::{cold_path, select_unpredictable};

use super::lambda::{Decay, NEGLIGIBLE, SETTLE_AT};
use super::rows::Row;
use super::setup::Setup;
use super::steps::Step;
use super::weights::{Auxiliary, Linear, Weights};
use crate::abi::{DENSE, ONE_HOT};
use crate::lanes::{ByGroup, Grouping, Lanes, Number, Shape, flushed};
use crate::parameters::Bounds;

/// Steps between flushes of a dense trace's tiny numbers.
const FLUSH_EVERY: u32 = 32;

/// Weights w with an eligibility trace z.
///
/// With sparse features the trace is lazy: z = `scale` × `stored` and
/// w = `base` + `pending` × `stored`. Decay and updates go into those two running numbers, and
/// reach a weight only when it is read or the trace is settled.
///
/// Lanes that agree on λ share one trace. If what is added to it differs between lanes, as it does
/// for a Dutch trace, write `Traced<S, Lanes<S>>`.
pub struct Traced<S: Shape, Z: Number<S> = f64> {
    scale: ByGroup<S, f64>,
    /// Its least and greatest lane, if they differ.
    scale_bounds: Bounds,
    pending: Lanes<S>,
    steps_since_flush: u32,
    base: Weights<S>,
    stored: Vec<ByGroup<S, Z>>,
    /// The first `live_count` are the features whose lazy trace is not 0.
    live: Vec<u32>,
    live_count: usize,
    /// For a live feature, a bound on how much of its trace is left; 0 for the others.
    trace_bounds: Vec<f64>,
}

impl<S: Shape, Z: Number<S>> Traced<S, Z> {
    /// The weights that a run starts with, and a trace of 0.
    pub fn new(setup: &Setup<'_, S>) -> Self {
        let count = setup.initial_weights.len();
        Self {
            scale: 1.0.into(),
            scale_bounds: Bounds::of_one(1.0),
            pending: Lanes::zero(),
            steps_since_flush: 0,
            base: Weights::new(setup),
            stored: vec![0.0.into(); count],
            live: vec![0; count + 1],
            live_count: 0,
            trace_bounds: vec![0.0; count],
        }
    }

    /// z ← decay × z + amount × x
    #[inline(always)]
    pub fn accumulate(&mut self, decay: Decay<'_, S>, amount: Z, x: Row<'_, S>) {
        let amount = S::Grouping::widen(amount);
        if S::LAYOUT == DENSE {
            self.update_dense(decay, x, |z, value| z + amount * value);
        } else if self.is_one_step(decay, x) {
            self.set_one_step_trace(x.active_feature(), amount);
        } else {
            let amount = self.decay_lazily(decay, amount);
            for (feature, value) in x.entries() {
                self.add_to_trace(feature, amount * value);
            }
        }
    }

    /// z ← decay × z, and then z = amount for each of x's features that is not 0.
    #[inline(always)]
    pub fn replace(&mut self, decay: Decay<'_, S>, amount: Z, x: Row<'_, S>) {
        let amount = S::Grouping::widen(amount);
        if S::LAYOUT == DENSE {
            self.update_dense(decay, x, |z, value| if value == 0.0 { z } else { amount });
        } else if self.is_one_step(decay, x) {
            self.set_one_step_trace(x.active_feature(), amount);
        } else {
            let amount = self.decay_lazily(decay, amount);
            for (feature, _) in x.entries().filter(|&(_, value)| value != 0.0) {
                self.add_to_trace(feature, amount - self.stored[feature]);
            }
        }
    }

    /// The TD error: `reward` + γw · x′ − w · x. It is quicker than two calls of `value`.
    #[inline(always)]
    pub fn td_error(&self, reward: impl Into<Lanes<S>>, step: &Step<'_, S>) -> Lanes<S> {
        let Step { x, next_x, discount, .. } = step;
        let Self { base, stored, .. } = self;
        if S::LAYOUT == DENSE {
            return reward.into() + x.dot_difference(*discount, *next_x, base);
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

    /// z · x
    #[inline(always)]
    pub fn trace_dot(&self, x: Row<'_, S>) -> Lanes<S> {
        S::Grouping::times(x.dot(&self.stored), self.scale).lanes()
    }

    /// Visits each feature whose trace may not be 0, with that trace.
    #[inline(always)]
    pub fn for_each_trace(&self, mut visit: impl FnMut(usize, Lanes<S>)) {
        let Self { stored, live, live_count, .. } = self;
        if S::LAYOUT == DENSE {
            for (feature, z) in stored.iter().enumerate() {
                visit(feature, z.lanes());
            }
        } else {
            for feature in live[..*live_count].iter().map(|&it| it as usize) {
                visit(feature, S::Grouping::times(stored[feature], self.scale).lanes());
            }
        }
    }

    /// z · h
    #[inline(always)]
    pub fn trace_dot_weights(&self, h: &Auxiliary<S>) -> Lanes<S> {
        let mut sum = Lanes::zero();
        self.for_each_trace(
            #[inline(always)]
            |feature, z| sum += z * h.unscaled[feature],
        );
        sum * h.scale
    }

    /// h += amount × z
    #[inline(always)]
    pub fn add_trace_to(&self, h: &mut Auxiliary<S>, amount: Lanes<S>) {
        let amount = amount / h.scale;
        self.for_each_trace(
            #[inline(always)]
            |feature, z| h.unscaled[feature] += amount * z,
        );
    }

    /// Whether the trace is one feature, and the next will replace it.
    #[inline(always)]
    fn is_one_step(&self, decay: Decay<'_, S>, x: Row<'_, S>) -> bool {
        let is_possible = S::LAYOUT == ONE_HOT && !S::Grouping::IS_MIXED;
        is_possible && (x.is_traceless || decay.lambda.is_zero)
    }

    /// Decays a dense trace, and gives `change` each entry with its feature's value.
    #[inline(always)]
    fn update_dense(
        &mut self,
        Decay { lambda, factor }: Decay<'_, S>,
        x: Row<'_, S>,
        change: impl Fn(ByGroup<S, Z>, f64) -> ByGroup<S, Z>,
    ) {
        let decay = S::Grouping::narrow(lambda.value) * factor;
        for (z, &value) in self.stored.iter_mut().zip(x.dense()) {
            *z = change(S::Grouping::times(*z, decay), value);
        }
        self.steps_since_flush = (self.steps_since_flush + 1) % FLUSH_EVERY;
        if self.steps_since_flush == 0 {
            for z in &mut self.stored {
                *z = flushed(*z);
            }
        }
    }

    /// Makes one feature the whole trace. Only now does the last one get its update: had that been
    /// stored at once, this step would often have had to wait for it.
    #[inline(always)]
    fn set_one_step_trace(&mut self, feature: usize, z: ByGroup<S, Z>) {
        if self.live_count != 1 {
            cold_path();
            self.settle(0.0.into(), 0.0);
        }
        let count = self.base.len();
        let stored = &mut self.stored[..count];
        let trace_bounds = &mut self.trace_bounds[..count];
        let last = std::mem::replace(&mut self.live[0], feature as u32) as usize;
        self.base[last] += self.pending * stored[last].lanes();
        stored[last] = 0.0.into();
        trace_bounds[last] = 0.0;
        stored[feature] = z;
        trace_bounds[feature] = SETTLE_AT;
        self.live_count = 1;
        // The compiler drops a product with this 1, and a sum with −0, though not with +0.
        self.scale = 1.0.into();
        self.pending = Lanes::splat(-0.0);
    }

    /// Returns what `amount` now comes to in `stored`.
    #[inline(always)]
    fn decay_lazily(&mut self, decay: Decay<'_, S>, amount: ByGroup<S, Z>) -> ByGroup<S, Z> {
        let Decay { lambda, factor } = decay;
        let decay = S::Grouping::narrow(lambda.value) * factor;
        self.scale = S::Grouping::times::<S, f64>(self.scale, decay);
        let Bounds { least, greatest } = if S::Grouping::IS_MIXED {
            self.scale_bounds.least *= lambda.bounds.least * factor.abs();
            self.scale_bounds.greatest *= lambda.bounds.greatest * factor.abs();
            self.scale_bounds
        } else {
            Bounds::of_one(self.scale.lanes().get(0).abs())
        };
        if !(least >= 1.0 / SETTLE_AT && greatest <= SETTLE_AT) {
            cold_path();
            self.settle(self.scale, greatest);
        }
        S::Grouping::times(amount, ByGroup::<S, f64>::from(1.0) / self.scale)
    }

    /// Adds to a lazy trace, leaving the weight as it was.
    #[inline(always)]
    fn add_to_trace(&mut self, feature: usize, amount: ByGroup<S, Z>) {
        // No branch: whether a feature is live already is as good as random.
        self.live[self.live_count] = feature as u32;
        let old_bound = std::mem::replace(&mut self.trace_bounds[feature], SETTLE_AT);
        self.live_count += usize::from(old_bound.to_bits() == 0);
        let stored = &mut self.stored[..self.base.len()][feature];
        *stored = *stored + amount;
        self.base[feature] -= self.pending * amount.lanes();
    }

    /// Brings the live weights up to date, fades their traces, and drops negligible ones.
    #[inline(always)]
    fn settle(&mut self, scale: ByGroup<S, f64>, greatest: f64) {
        let live = &mut self.live[..self.live_count];
        let mut kept = 0;
        for position in 0..live.len() {
            let feature = live[position] as usize;
            let keep = self.trace_bounds[feature] * greatest > NEGLIGIBLE;
            let mask = f64::from_bits(select_unpredictable(keep, 1_f64.to_bits(), 0));
            self.base[feature] += self.pending * self.stored[feature].lanes();
            let faded = S::Grouping::times(self.stored[feature], scale * mask);
            // A lane of small λ fades long before the feature is dropped.
            self.stored[feature] = if S::Grouping::IS_MIXED { flushed(faded) } else { faded };
            self.trace_bounds[feature] *= greatest * mask;
            live[kept] = feature as u32;
            kept += usize::from(keep);
        }
        self.pending = Lanes::zero();
        self.scale = 1.0.into();
        self.scale_bounds = Bounds::of_one(1.0);
        self.live_count = kept;
    }
}

impl<S: Shape, Z: Number<S>> Linear<S> for Traced<S, Z> {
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
        if S::LAYOUT == DENSE {
            self.stored.fill(0.0.into());
        } else {
            self.settle(0.0.into(), 0.0);
        }
    }

    fn set_lane(&mut self, lane: usize, weights: &[f64]) {
        self.pending.as_mut_slice()[lane] = 0.0;
        self.base.set_lane(lane, weights);
    }
}
