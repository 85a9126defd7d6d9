//! An eligibility trace, at a cost that does not grow with the number of features.

use std::cell::Cell;
use std::hint::{cold_path, select_unpredictable};

use super::base::Base;
use super::fade::Fade;
use super::lambda::{NEGLIGIBLE, SETTLE_AT};
use super::rows::Row;
use super::setup::Setup;
use super::weights::{Auxiliary, Weights};
use crate::abi::{DENSE, ONE_HOT};
use crate::lanes::{Grouping, Lanes, Mixed, Number, Shape, flushed};
use crate::parameters::Bounds;

/// Steps between flushes of a dense trace's tiny numbers.
const FLUSH_EVERY: u32 = 32;
/// One lane's trace may grow without limit, and the bound that all lanes share must stay finite.
const LARGEST_BOUND: f64 = 1e100;

/// Weights w with an eligibility trace z.
///
/// With sparse features the trace is lazy: z = `scale` × `stored` and
/// w = `base` + `pending` × `stored`. Decay and updates go into those two running numbers, and
/// reach a weight only when it is read or the trace is settled.
///
/// Lanes that agree on λ share one trace. If what is added to it differs between lanes, as it does
/// for a Dutch trace, write `Traced<S, Lanes<S>>`. If its decay does too, use [`LaneTraced`].
pub struct Traced<
    S: Shape,
    Z: Number<S> = f64,
    G: Grouping = <S as Shape>::Grouping,
    const HAS_WEIGHTS: bool = true,
> {
    pub(super) scale: G::Of<S, f64>,
    /// Its least and greatest lane, if they differ.
    scale_bounds: Bounds,
    pub(super) pending: Lanes<S>,
    /// With dense features, the multiple of the trace that `base` has yet to be given.
    pub(super) deferred: Cell<Option<Lanes<S>>>,
    steps_since_flush: u32,
    pub(super) base: Base<S>,
    pub(super) stored: Vec<G::Of<S, Z>>,
    /// The first `live_count` are the features whose lazy trace may not be 0.
    live: Vec<u32>,
    live_count: usize,
    /// For a live feature, a bound on how much of its trace is left; 0 for the others.
    trace_bounds: Vec<f64>,
}

/// Weights with a trace that can fade by any amount in each lane, and at each step.
pub type LaneTraced<S> = Traced<S, Lanes<S>, Mixed>;
/// A trace without weights. [`clear`](Traced::clear) it after an episode's last step.
pub type Trace<S, Z = f64> = Traced<S, Z, <S as Shape>::Grouping, false>;
/// A trace without weights, which can fade by any amount in each lane.
pub type LaneTrace<S> = Traced<S, Lanes<S>, Mixed, false>;

impl<S: Shape, Z: Number<S>, G: Grouping, const HAS_WEIGHTS: bool> Traced<S, Z, G, HAS_WEIGHTS> {
    /// With dense features, an update waits for the next TD error, and then one pass
    /// over the weights serves both. A value must meanwhile read the trace too, which costs little
    /// only if the lanes share it.
    pub(super) const DEFERS: bool =
        S::LAYOUT == DENSE && size_of::<G::Of<S, Z>>() < size_of::<Lanes<S>>();

    /// The weights that a run starts with, and a trace of 0.
    pub fn new(setup: &Setup<'_, S>) -> Self {
        let count = setup.initial_weights.len();
        Self {
            scale: 1.0.into(),
            scale_bounds: Bounds::of_one(1.0),
            pending: Lanes::zero(),
            deferred: Cell::new(None),
            steps_since_flush: 0,
            base: Base::new(if HAS_WEIGHTS { Weights::new(setup) } else { Weights::none() }),
            stored: vec![0.0.into(); count],
            live: vec![0; count + 1],
            live_count: 0,
            trace_bounds: vec![0.0; count],
        }
    }

    /// z ← decay × z + amount × x
    #[inline(always)]
    pub fn accumulate(&mut self, decay: impl Fade<S, G>, amount: Z, x: Row<'_, S>) {
        let amount = G::widen(amount);
        if S::LAYOUT == DENSE {
            self.update_dense(decay, x.dense().iter().copied(), |z, value| z + amount * value);
        } else if Self::is_one_step(decay, x) {
            self.set_one_step_trace(x.active_feature(), amount);
        } else {
            self.fade_lazily(decay);
            let amount = self.unscaled(amount);
            for (feature, value) in x.entries() {
                self.add_to_stored(feature, amount * value);
            }
        }
    }

    /// z ← decay × z, and then z = amount for each of x's features that is not 0.
    #[inline(always)]
    pub fn replace(&mut self, decay: impl Fade<S, G>, amount: Z, x: Row<'_, S>) {
        let amount = G::widen(amount);
        if S::LAYOUT == DENSE {
            let values = x.dense().iter().copied();
            self.update_dense(decay, values, |z, value| if value == 0.0 { z } else { amount });
        } else if Self::is_one_step(decay, x) {
            self.set_one_step_trace(x.active_feature(), amount);
        } else {
            self.fade_lazily(decay);
            let amount = self.unscaled(amount);
            for (feature, _) in x.entries().filter(|&(_, value)| value != 0.0) {
                self.add_to_stored(feature, amount - self.stored[feature]);
            }
        }
    }

    /// z ← decay × z
    #[inline(always)]
    pub fn fade(&mut self, decay: impl Fade<S, G>) {
        if S::LAYOUT == DENSE {
            self.update_dense(decay, std::iter::repeat(0.0), |z, _| z);
        } else {
            self.fade_lazily(decay);
        }
    }

    /// z ← 0
    #[inline(always)]
    pub fn clear(&mut self) {
        if S::LAYOUT == DENSE {
            self.catch_up();
            self.stored.fill(0.0.into());
        } else {
            self.settle(0.0.into(), 0.0);
        }
    }

    /// One feature's trace.
    #[inline(always)]
    pub fn trace(&self, feature: usize) -> Lanes<S> {
        G::times(self.stored[feature], self.scale).lanes()
    }

    /// Replaces one feature's trace.
    #[inline(always)]
    pub fn set_trace(&mut self, feature: usize, z: Z) {
        if S::LAYOUT == DENSE {
            self.catch_up();
            self.stored[feature] = G::widen(z);
        } else {
            self.add_to_stored(feature, self.unscaled(G::widen(z)) - self.stored[feature]);
        }
    }

    /// z · x
    #[inline(always)]
    pub fn trace_dot(&self, x: Row<'_, S>) -> Lanes<S> {
        G::times(x.dot(&self.stored), self.scale).lanes()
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
                visit(feature, self.trace(feature));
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
    fn is_one_step(decay: impl Fade<S, G>, x: Row<'_, S>) -> bool {
        S::LAYOUT == ONE_HOT && !G::IS_MIXED && decay.is_always_zero(x)
    }

    /// The number of features. Taking it from the weights lets one check of an index serve both.
    #[inline(always)]
    fn count(&self) -> usize {
        if HAS_WEIGHTS { self.base.len() } else { self.stored.len() }
    }

    /// Once half the features are live, it is quicker to settle them all than to keep the list. Not
    /// so for lanes that differ in λ, which settle too often.
    #[inline(always)]
    fn are_all_live(&self) -> bool {
        !G::IS_MIXED && self.live_count >= self.count()
    }

    /// Makes a deferred update, before a dense trace changes.
    #[inline(always)]
    pub(super) fn catch_up(&mut self) {
        if Self::DEFERS
            && let Some(amount) = self.deferred.take()
        {
            self.add_stored_to_base(amount);
        }
    }

    #[inline(always)]
    pub(super) fn add_stored_to_base(&mut self, amount: Lanes<S>) {
        for (weight, z) in self.base.iter_mut().zip(&self.stored) {
            *weight += amount * z.lanes();
        }
    }

    /// Fades a dense trace, and gives `change` each entry with its feature's value.
    #[inline(always)]
    fn update_dense(
        &mut self,
        decay: impl Fade<S, G>,
        values: impl Iterator<Item = f64>,
        change: impl Fn(G::Of<S, Z>, f64) -> G::Of<S, Z>,
    ) {
        self.catch_up();
        let decay = decay.factor();
        for (z, value) in self.stored.iter_mut().zip(values) {
            *z = change(G::times(*z, decay), value);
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
    fn set_one_step_trace(&mut self, feature: usize, z: G::Of<S, Z>) {
        if self.live_count != 1 {
            cold_path();
            self.settle(0.0.into(), 0.0);
        }
        let count = self.count();
        let stored = &mut self.stored[..count];
        let trace_bounds = &mut self.trace_bounds[..count];
        let last = std::mem::replace(&mut self.live[0], feature as u32) as usize;
        if HAS_WEIGHTS {
            self.base[last] += self.pending * stored[last].lanes();
        }
        stored[last] = 0.0.into();
        trace_bounds[last] = 0.0;
        stored[feature] = z;
        trace_bounds[feature] = SETTLE_AT;
        self.live_count = 1;
        // The compiler drops a product with this 1, and a sum with −0, though not with +0.
        self.scale = 1.0.into();
        self.pending = Lanes::splat(-0.0);
    }

    #[inline(always)]
    fn fade_lazily(&mut self, decay: impl Fade<S, G>) {
        self.scale = G::times::<S, f64>(self.scale, decay.factor());
        let Bounds { least, greatest } = if G::IS_MIXED {
            let bounds = decay.bounds();
            self.scale_bounds.least *= bounds.least;
            self.scale_bounds.greatest *= bounds.greatest;
            self.scale_bounds
        } else {
            Bounds::of_one(self.scale.lanes().get(0).abs())
        };
        if !(least >= 1.0 / SETTLE_AT && greatest <= SETTLE_AT) {
            cold_path();
            self.settle(self.scale, greatest);
        }
    }

    /// What an amount of the trace comes to in `stored`.
    #[inline(always)]
    fn unscaled(&self, amount: G::Of<S, Z>) -> G::Of<S, Z> {
        G::times(amount, G::Of::<S, f64>::from(1.0) / self.scale)
    }

    /// Adds to a lazy trace, leaving the weight as it was.
    #[inline(always)]
    fn add_to_stored(&mut self, feature: usize, amount: G::Of<S, Z>) {
        if !self.are_all_live() {
            // No branch: whether a feature is live already is as good as random.
            self.live[self.live_count] = feature as u32;
            let old_bound = std::mem::replace(&mut self.trace_bounds[feature], SETTLE_AT);
            self.live_count += usize::from(old_bound.to_bits() == 0);
        }
        let count = self.count();
        let stored = &mut self.stored[..count][feature];
        *stored = *stored + amount;
        if HAS_WEIGHTS {
            self.base[feature] -= self.pending * amount.lanes();
        }
    }

    /// Brings the weights up to date, and fades the stored trace by `scale`.
    #[inline(always)]
    fn settle(&mut self, scale: G::Of<S, f64>, greatest: f64) {
        if self.are_all_live() && greatest > 0.0 {
            self.settle_all(scale);
        } else {
            self.settle_live(scale, greatest);
        }
        self.pending = Lanes::zero();
        self.scale = 1.0.into();
        self.scale_bounds = Bounds::of_one(1.0);
    }

    #[inline(always)]
    fn settle_all(&mut self, scale: G::Of<S, f64>) {
        self.add_stored_to_base(self.pending);
        for z in &mut self.stored {
            *z = flushed(G::times(*z, scale));
        }
    }

    /// It also drops the features whose traces are negligible.
    #[inline(always)]
    fn settle_live(&mut self, scale: G::Of<S, f64>, greatest: f64) {
        let live = &mut self.live[..self.live_count];
        let mut kept = 0;
        for position in 0..live.len() {
            let feature = live[position] as usize;
            let bound = self.trace_bounds[feature] * greatest;
            let keep = bound > NEGLIGIBLE;
            let mask = f64::from_bits(select_unpredictable(keep, 1_f64.to_bits(), 0));
            if HAS_WEIGHTS {
                self.base[feature] += self.pending * self.stored[feature].lanes();
            }
            let faded = G::times(self.stored[feature], scale * mask);
            // A lane of small λ fades long before the feature is dropped.
            self.stored[feature] = if G::IS_MIXED { flushed(faded) } else { faded };
            self.trace_bounds[feature] =
                mask * if G::IS_MIXED { bound.min(LARGEST_BOUND) } else { bound };
            live[kept] = feature as u32;
            kept += usize::from(keep);
        }
        self.live_count = kept;
        if !G::IS_MIXED && 2 * kept >= self.count() {
            cold_path();
            self.make_all_live();
        }
    }

    #[inline(always)]
    fn make_all_live(&mut self) {
        self.live_count = self.count();
        self.trace_bounds.fill(SETTLE_AT);
        for (feature, entry) in self.live.iter_mut().enumerate() {
            *entry = feature as u32;
        }
    }
}
