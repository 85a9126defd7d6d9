//! Weights with an eligibility trace, at a cost that does not grow with the number of features.

use std::hint::{cold_path, select_unpredictable};

use super::lambda::Mode;
use super::lanes::flushed;
use super::shape::Vector;
use super::{Auxiliary, Decay, Lanes, Linear, Number, Row, Setup, Shape, Step, Weights};
use crate::abi::{DENSE, ONE_HOT};

/// Lazy weights lose digits in proportion to how far the trace has faded or grown since they
/// were last settled, so they are settled at this factor. The loss is then about 1e-13.
const SETTLE_AT: f64 = 4096.0;
/// A trace that has faded by this much since its feature was active is below rounding error.
const NEGLIGIBLE: f64 = 1.0 / (1_u64 << 56) as f64;
/// Steps between flushes of an eager trace's tiny numbers.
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
    mode: Mode,
    fade: f64,
    owed: Lanes<S>,
    /// The feature and the trace, in the mode `Latest`.
    latest: (usize, Z),
    steps: u32,
    /// Boxed, so that the fields above stay in registers across calls that are not inlined.
    arrays: Box<Arrays<S, Z>>,
}

struct Arrays<S: Shape, Z> {
    base: Weights<S>,
    stored: Vec<Z>,
    /// The trace, in the mode `Mixed`.
    mixed: Vec<Lanes<S>>,
    /// The first `live_count` are the features whose lazy trace is not 0.
    live: Vec<u32>,
    live_count: usize,
    /// For a live feature, a bound on how much of its trace is left; 0 for the others.
    freshness: Vec<f64>,
}

impl<S: Shape, Z: Number<S>> Traced<S, Z> {
    /// The weights that a run starts with, and a trace of 0.
    pub fn new(setup: &Setup<'_, S>) -> Self {
        let (count, zero) = (setup.initial_weights.len(), Z::from(0.0));
        let arrays = Box::new(Arrays {
            base: Weights::new(setup),
            stored: vec![zero; count],
            mixed: Vec::new(),
            live: vec![0; count + 1],
            live_count: 0,
            freshness: vec![0.0; count],
        });
        Self {
            mode: Mode::Common,
            fade: 1.0,
            owed: Lanes::zero(),
            latest: (0, zero),

            steps: 0,
            arrays,
        }
    }

    /// z ← decay × z + amount × x
    #[inline(always)]
    pub fn accumulate(&mut self, decay: Decay<'_, S>, amount: Z, x: Row<'_, S>) {
        self.decay(decay, x);
        match self.mode() {
            Mode::Mixed => x.add_to(&mut self.arrays.mixed, amount.lanes()),
            Mode::Latest => self.latest = (x.hot(), amount),
            Mode::Common if S::LAYOUT == DENSE => {
                for (z, &value) in self.arrays.stored.iter_mut().zip(x.dense()) {
                    *z = *z + amount * value;
                }
            }
            Mode::Common => {
                let amount = amount * (1.0 / self.fade);
                for (feature, value) in x.entries() {
                    self.arrays.raise(feature, amount * value, self.owed);
                }
            }
        }
    }

    /// z ← decay × z, and then z = amount for each of x's features that is not 0.
    #[inline(always)]
    pub fn replace(&mut self, decay: Decay<'_, S>, amount: Z, x: Row<'_, S>) {
        self.decay(decay, x);
        for (feature, _) in x.entries().filter(|&(_, value)| value != 0.0) {
            match self.mode() {
                Mode::Mixed => self.arrays.mixed[feature] = amount.lanes(),
                Mode::Latest => self.latest = (feature, amount),
                Mode::Common if S::LAYOUT == DENSE => self.arrays.stored[feature] = amount,
                Mode::Common => {
                    let rise = amount * (1.0 / self.fade) - self.arrays.stored[feature];
                    self.arrays.raise(feature, rise, self.owed);
                }
            }
        }
    }

    /// The TD error: `reward` + γw · x′ − w · x. With dense features it takes one pass, not two.
    #[inline(always)]
    pub fn td_error(&self, reward: impl Into<Lanes<S>>, step: &Step<'_, S>) -> Lanes<S> {
        let Step { x, next_x, discount, .. } = *step;
        if S::LAYOUT == DENSE {
            return reward.into() + x.dot_change(discount, next_x, &self.arrays.base);
        }
        // The next state's weight is the likelier to have just changed, so it comes last.
        reward.into() - self.value(x) + discount * self.value(next_x)
    }

    /// w += amount × z
    #[inline(always)]
    pub fn add_along_trace(&mut self, amount: Lanes<S>) {
        let (mode, Arrays { base, stored, mixed, .. }) = (self.mode(), &mut *self.arrays);
        match mode {
            Mode::Mixed => add_scaled(base, amount, mixed),
            Mode::Latest => base[self.latest.0] += amount * self.latest.1.lanes(),
            Mode::Common if S::LAYOUT == DENSE => add_scaled(base, amount, stored),
            Mode::Common => self.owed += amount * self.fade,
        }
    }

    /// w += amount × x
    #[inline(always)]
    pub fn add(&mut self, amount: Lanes<S>, x: Row<'_, S>) {
        self.arrays.base.add(amount, x);
    }

    /// z · x
    #[inline(always)]
    pub fn trace_dot(&self, x: Row<'_, S>) -> Lanes<S> {
        match self.mode() {
            Mode::Mixed => x.dot(&self.arrays.mixed),
            Mode::Latest => self.latest.1.lanes() * f64::from(x.hot() == self.latest.0),
            Mode::Common => (x.dot(&self.arrays.stored) * self.fade).lanes(),
        }
    }

    /// Visits each feature whose trace may not be 0, with that trace.
    #[inline(always)]
    pub fn for_each_trace(&self, mut visit: impl FnMut(usize, Lanes<S>)) {
        let Arrays { stored, mixed, live, live_count, .. } = &*self.arrays;
        match self.mode() {
            Mode::Mixed => {
                for (feature, &z) in mixed.iter().enumerate() {
                    visit(feature, z);
                }
            }
            Mode::Latest => visit(self.latest.0, self.latest.1.lanes()),
            Mode::Common if S::LAYOUT == DENSE => {
                for (feature, z) in stored.iter().enumerate() {
                    visit(feature, z.lanes());
                }
            }
            Mode::Common => {
                for &feature in &live[..*live_count] {
                    visit(feature as usize, (stored[feature as usize] * self.fade).lanes());
                }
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

    /// The mode, in a way that lets the compiler drop those that a shape never has.
    #[inline(always)]
    fn mode(&self) -> Mode {
        match self.mode {
            Mode::Latest if S::LAYOUT == ONE_HOT => Mode::Latest,
            Mode::Mixed if S::LANES > 1 => Mode::Mixed,
            _ => Mode::Common,
        }
    }

    #[inline(always)]
    fn is_lazy(&self) -> bool {
        S::LAYOUT != DENSE && self.mode() == Mode::Common
    }

    #[inline(always)]
    fn decay(&mut self, Decay { lambda, factor }: Decay<'_, S>, x: Row<'_, S>) {
        if x.is_simple {
            self.mode = Mode::Latest;
        } else if self.mode != lambda.mode {
            cold_path();
            self.settle();
            self.arrays.change_mode(self.mode, lambda.mode, self.latest);
            self.mode = lambda.mode;
        }
        match self.mode() {
            Mode::Mixed => {
                let decay = lambda.value * factor;
                for z in &mut self.arrays.mixed {
                    *z *= decay;
                }
                flush_now_and_then(&mut self.arrays.mixed, &mut self.steps);
            }
            Mode::Latest => {}
            Mode::Common if S::LAYOUT == DENSE => {
                let decay = lambda.common * factor;
                for z in &mut self.arrays.stored {
                    *z = *z * decay;
                }
                flush_now_and_then(&mut self.arrays.stored, &mut self.steps);
            }
            Mode::Common => {
                self.fade *= lambda.common * factor;
                if !(1.0 / SETTLE_AT..=SETTLE_AT).contains(&self.fade) {
                    cold_path();
                    self.settle();
                }
            }
        }
    }

    #[inline(always)]
    fn settle(&mut self) {
        self.arrays.settle(self.owed, self.fade);
        (self.owed, self.fade) = (Lanes::zero(), 1.0);
    }
}

#[inline(always)]
fn add_scaled<S: Shape, Z: Number<S>>(weights: &mut [Lanes<S>], amount: Lanes<S>, trace: &[Z]) {
    for (weight, z) in weights.iter_mut().zip(trace) {
        *weight += amount * z.lanes();
    }
}

#[inline(always)]
fn flush_now_and_then<S: Shape, Z: Number<S>>(trace: &mut [Z], steps: &mut u32) {
    *steps = (*steps + 1) % FLUSH_EVERY;
    if *steps == 0 {
        for z in trace {
            *z = flushed(*z);
        }
    }
}

impl<S: Shape, Z: Number<S>> Arrays<S, Z> {
    /// Adds to a lazy trace, leaving the weight as it was.
    #[inline(always)]
    fn raise(&mut self, feature: usize, rise: Z, owed: Lanes<S>) {
        // No branch: whether a feature is live already is as good as random.
        self.live[self.live_count] = feature as u32;
        self.live_count += usize::from(self.freshness[feature].to_bits() == 0);
        self.freshness[feature] = SETTLE_AT;
        self.stored[feature] = self.stored[feature] + rise;
        self.base[feature] -= owed * rise.lanes();
    }

    /// Pays the live weights what they are owed, fades their traces, and drops negligible ones.
    #[inline(never)]
    fn settle(&mut self, owed: Lanes<S>, fade: f64) {
        let (base, stored) = (&mut self.base[..], &mut self.stored[..]);
        let (live, freshness) = (&mut self.live[..self.live_count], &mut self.freshness[..]);
        self.live_count = S::Vector::run(
            #[inline(always)]
            move || {
                let mut kept = 0;
                for position in 0..live.len() {
                    let feature = live[position] as usize;
                    let keep = freshness[feature] * fade > NEGLIGIBLE;
                    let fade = f64::from_bits(select_unpredictable(keep, fade.to_bits(), 0));
                    base[feature] += owed * stored[feature].lanes();
                    stored[feature] = stored[feature] * fade;
                    freshness[feature] *= fade;
                    live[kept] = feature as u32;
                    kept += usize::from(keep);
                }
                kept
            },
        );
    }

    /// Carries a settled trace into another mode, when λ is first seen or has been adjusted.
    #[cold]
    fn change_mode(&mut self, from: Mode, to: Mode, latest: (usize, Z)) {
        match (from, to) {
            // Lanes that differ in λ do so from the start and for ever, says the ABI.
            (_, Mode::Mixed) => self.mixed = vec![Lanes::zero(); self.base.len()],
            (Mode::Latest, _) => self.raise(latest.0, latest.1, Lanes::zero()),
            _ => self.settle(Lanes::zero(), 0.0),
        }
    }
}

impl<S: Shape, Z: Number<S>> Linear<S> for Traced<S, Z> {
    #[inline(always)]
    fn value(&self, x: Row<'_, S>) -> Lanes<S> {
        let Arrays { base, stored, .. } = &*self.arrays;
        if self.is_lazy() && !x.is_simple {
            base.value(x) + self.owed * x.dot(stored).lanes()
        } else {
            base.value(x)
        }
    }

    #[inline(always)]
    fn weight(&self, feature: usize) -> Lanes<S> {
        self.arrays.base[feature] + self.owed * self.arrays.stored[feature].lanes()
    }

    #[inline(always)]
    fn end_episode(&mut self) {
        match self.mode() {
            Mode::Mixed => self.arrays.mixed.fill(Lanes::zero()),
            Mode::Latest => self.latest.1 = Z::from(0.0),
            Mode::Common if S::LAYOUT == DENSE => self.arrays.stored.fill(Z::from(0.0)),
            Mode::Common => {
                self.fade = 0.0;
                self.settle();
            }
        }
    }
}
