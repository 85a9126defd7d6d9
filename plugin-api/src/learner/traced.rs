//! Weights with an eligibility trace, at a cost that does not grow with the number of features.

use std::hint::{cold_path, select_unpredictable};

use super::grouping::{ByGroup, Grouping};
use super::lanes::flushed;
use super::{Auxiliary, Decay, Lanes, Linear, Number, Row, Setup, Shape, Step, Weights};
use crate::abi::{DENSE, ONE_HOT};

/// Lazy weights lose digits in proportion to how far the trace has faded or grown since they
/// were last settled, so they are settled at this factor. The loss is then about 1e-13.
pub(super) const SETTLE_AT: f64 = 4096.0;
/// A trace that has faded by this much since its feature was active is below rounding error.
pub(super) const NEGLIGIBLE: f64 = 1.0 / (1_u64 << 56) as f64;
/// Steps between flushes of a dense trace's tiny numbers.
const FLUSH_EVERY: u32 = 32;

/// Weights w with an eligibility trace z.
///
/// With sparse features the trace is lazy: z = `fade` × `stored` and w = `base` + `owed` × `stored`.
/// Decay and updates go into those two running numbers, and reach a weight only when it is read or
/// the trace is settled.
///
/// Lanes that agree on λ share one trace. If what is added to it differs between lanes, as it does
/// for a Dutch trace, write `Traced<S, Lanes<S>>`.
pub struct Traced<S: Shape, Z: Number<S> = f64> {
    fade: ByGroup<S, f64>,
    /// Its least and greatest lane, if they differ.
    fades: [f64; 2],
    owed: Lanes<S>,
    steps: u32,
    base: Weights<S>,
    stored: Vec<ByGroup<S, Z>>,
    /// The first `live_count` are the features whose lazy trace is not 0.
    live: Vec<u32>,
    live_count: usize,
    /// For a live feature, a bound on how much of its trace is left; 0 for the others.
    freshness: Vec<f64>,
}

impl<S: Shape, Z: Number<S>> Traced<S, Z> {
    /// The weights that a run starts with, and a trace of 0.
    pub fn new(setup: &Setup<'_, S>) -> Self {
        let count = setup.initial_weights.len();
        Self {
            fade: 1.0.into(),
            fades: [1.0; 2],
            owed: Lanes::zero(),
            steps: 0,
            base: Weights::new(setup),
            stored: vec![0.0.into(); count],
            live: vec![0; count + 1],
            live_count: 0,
            freshness: vec![0.0; count],
        }
    }

    /// z ← decay × z + amount × x
    #[inline(always)]
    pub fn accumulate(&mut self, decay: Decay<'_, S>, amount: Z, x: Row<'_, S>) {
        let amount = S::Grouping::widen(amount);
        if S::LAYOUT == DENSE {
            self.sweep(decay, x, |z, value| z + amount * value);
        } else if self.is_short(decay, x) {
            self.move_to(x.hot(), amount);
        } else {
            let amount = self.decay_lazily(decay, amount);
            for (feature, value) in x.entries() {
                self.raise(feature, amount * value);
            }
        }
    }

    /// z ← decay × z, and then z = amount for each of x's features that is not 0.
    #[inline(always)]
    pub fn replace(&mut self, decay: Decay<'_, S>, amount: Z, x: Row<'_, S>) {
        let amount = S::Grouping::widen(amount);
        if S::LAYOUT == DENSE {
            self.sweep(decay, x, |z, value| if value == 0.0 { z } else { amount });
        } else if self.is_short(decay, x) {
            self.move_to(x.hot(), amount);
        } else {
            let amount = self.decay_lazily(decay, amount);
            for (feature, _) in x.entries().filter(|&(_, value)| value != 0.0) {
                self.raise(feature, amount - self.stored[feature]);
            }
        }
    }

    /// The TD error: `reward` + γw · x′ − w · x. It is quicker than two calls of `value`.
    #[inline(always)]
    pub fn td_error(&self, reward: impl Into<Lanes<S>>, step: &Step<'_, S>) -> Lanes<S> {
        let (Step { x, next_x, discount, .. }, Self { base, stored, .. }) = (step, self);
        if S::LAYOUT == DENSE {
            return reward.into() + x.dot_change(*discount, *next_x, base);
        }
        let stored = &stored[..base.len()];
        // What the last step changed comes in last, so that the rest need not wait for it.
        let settled = base.value(*next_x) * *discount - base.value(*x);
        let stored = next_x.dot(stored) * *discount - x.dot(stored);
        reward.into() + (settled + self.owed * stored.lanes())
    }

    /// w += amount × z
    #[inline(always)]
    pub fn add_along_trace(&mut self, amount: Lanes<S>) {
        if S::LAYOUT == DENSE {
            for (weight, z) in self.base.iter_mut().zip(&self.stored) {
                *weight += amount * z.lanes();
            }
        } else {
            self.owed += amount * self.fade.lanes();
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
        S::Grouping::times(x.dot(&self.stored), self.fade).lanes()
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
                visit(feature, S::Grouping::times(stored[feature], self.fade).lanes());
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
    fn is_short(&self, decay: Decay<'_, S>, x: Row<'_, S>) -> bool {
        let can_be = S::LAYOUT == ONE_HOT && !S::Grouping::IS_MIXED;
        can_be && (x.is_traceless || decay.lambda.is_zero)
    }

    /// Decays a dense trace, and gives `change` each entry with its feature's value.
    #[inline(always)]
    fn sweep(
        &mut self,
        Decay { lambda, factor }: Decay<'_, S>,
        x: Row<'_, S>,
        change: impl Fn(ByGroup<S, Z>, f64) -> ByGroup<S, Z>,
    ) {
        let decay = S::Grouping::narrow(lambda.value) * factor;
        for (z, &value) in self.stored.iter_mut().zip(x.dense()) {
            *z = change(S::Grouping::times(*z, decay), value);
        }
        self.steps = (self.steps + 1) % FLUSH_EVERY;
        if self.steps == 0 {
            for z in &mut self.stored {
                *z = flushed(*z);
            }
        }
    }

    /// Makes one feature the whole trace. Only now does the last one get its update: had that been
    /// stored at once, this step would often have had to wait for it.
    #[inline(always)]
    fn move_to(&mut self, feature: usize, z: ByGroup<S, Z>) {
        if self.live_count != 1 {
            cold_path();
            self.settle(0.0.into(), 0.0);
        }
        let count = self.base.len();
        let (stored, freshness) = (&mut self.stored[..count], &mut self.freshness[..count]);
        let last = std::mem::replace(&mut self.live[0], feature as u32) as usize;
        self.base[last] += self.owed * stored[last].lanes();
        (stored[last], freshness[last]) = (0.0.into(), 0.0);
        (stored[feature], freshness[feature]) = (z, SETTLE_AT);
        // The compiler drops a product with this 1, and a sum with −0, though not with +0.
        (self.live_count, self.fade, self.owed) = (1, 1.0.into(), Lanes::splat(-0.0));
    }

    /// Returns what `amount` now comes to in `stored`.
    #[inline(always)]
    fn decay_lazily(&mut self, decay: Decay<'_, S>, amount: ByGroup<S, Z>) -> ByGroup<S, Z> {
        let Decay { lambda, factor } = decay;
        let decay = S::Grouping::narrow(lambda.value) * factor;
        self.fade = S::Grouping::times::<S, f64>(self.fade, decay);
        let [least, greatest] = if S::Grouping::IS_MIXED {
            self.fades = [0, 1].map(|end| self.fades[end] * (lambda.extremes[end] * factor.abs()));
            self.fades
        } else {
            [self.fade.lanes().get(0).abs(); 2]
        };
        if !(least >= 1.0 / SETTLE_AT && greatest <= SETTLE_AT) {
            cold_path();
            self.settle(self.fade, greatest);
        }
        S::Grouping::times(amount, ByGroup::<S, f64>::from(1.0) / self.fade)
    }

    /// Adds to a lazy trace, leaving the weight as it was.
    #[inline(always)]
    fn raise(&mut self, feature: usize, rise: ByGroup<S, Z>) {
        // No branch: whether a feature is live already is as good as random.
        self.live[self.live_count] = feature as u32;
        let freshness = std::mem::replace(&mut self.freshness[feature], SETTLE_AT);
        self.live_count += usize::from(freshness.to_bits() == 0);
        let stored = &mut self.stored[..self.base.len()][feature];
        *stored = *stored + rise;
        self.base[feature] -= self.owed * rise.lanes();
    }

    /// Pays the live weights what they are owed, fades their traces, and drops negligible ones.
    #[inline(always)]
    fn settle(&mut self, fade: ByGroup<S, f64>, greatest: f64) {
        let (live, mut kept) = (&mut self.live[..self.live_count], 0);
        for position in 0..live.len() {
            let feature = live[position] as usize;
            let keep = self.freshness[feature] * greatest > NEGLIGIBLE;
            let part = f64::from_bits(select_unpredictable(keep, 1_f64.to_bits(), 0));
            self.base[feature] += self.owed * self.stored[feature].lanes();
            let faded = S::Grouping::times(self.stored[feature], fade * part);
            // A lane of small λ fades long before the feature is dropped.
            self.stored[feature] = if S::Grouping::IS_MIXED { flushed(faded) } else { faded };
            self.freshness[feature] *= greatest * part;
            live[kept] = feature as u32;
            kept += usize::from(keep);
        }
        (self.owed, self.fade, self.fades) = (Lanes::zero(), 1.0.into(), [1.0; 2]);
        self.live_count = kept;
    }
}

impl<S: Shape, Z: Number<S>> Linear<S> for Traced<S, Z> {
    #[inline(always)]
    fn value(&self, x: Row<'_, S>) -> Lanes<S> {
        let settled = self.base.value(x);
        if S::LAYOUT == DENSE { settled } else { settled + self.owed * x.dot(&self.stored).lanes() }
    }

    #[inline(always)]
    fn weight(&self, feature: usize) -> Lanes<S> {
        self.base[feature] + self.owed * self.stored[feature].lanes()
    }

    #[inline(always)]
    fn end_episode(&mut self) {
        if S::LAYOUT == DENSE {
            self.stored.fill(0.0.into());
        } else {
            self.settle(0.0.into(), 0.0);
        }
    }
}
