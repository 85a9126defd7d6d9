//! Weights with an eligibility trace, at a cost that does not grow with the number of features.

use std::hint::cold_path;
use std::ops::Mul;

use super::shape::Vector;
use super::{Lanes, Linear, Row, Setup, Shape, Shrinking, Weights};
use crate::abi::{self, Parameter, Problem};
use crate::{Column, Field};

/// Lazy weights lose digits in proportion to how far the trace has faded or grown since they
/// were last settled, so they are settled at this factor. The loss is then about 1e-13.
const SETTLE_AT: f64 = 4096.0;
/// A trace that has faded by this much since its feature was active is below rounding error.
const NEGLIGIBLE: f64 = 1.0 / (1_u64 << 56) as f64;
/// Steps between flushes of an eager trace's tiny numbers.
const FLUSH_EVERY: u32 = 32;

/// The parameter λ. Declare it as `lambda: Lambda<S>`: its help, range and default come with it.
#[derive(Clone, Copy)]
pub struct Lambda<S: Shape> {
    /// λ itself, for arithmetic.
    pub value: Lanes<S>,
    /// λ, if all lanes agree on it.
    common: f64,
    mode: Mode,
}

/// What a trace is multiplied by: a [`Lambda`] times an `f64`.
#[derive(Clone, Copy)]
pub struct Decay<'a, S: Shape> {
    lambda: &'a Lambda<S>,
    factor: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// z = `stored`, and w = `base`. For dense features, and lanes that differ in λ.
    Eager,
    /// z = `fade` × `stored`, and w = `base` + `owed` × `stored`.
    Lazy,
    /// z is `latest` alone, and w = `base`. For λ = 0 with one-hot features.
    Latest,
}

impl<S: Shape> Field for Lambda<S> {
    fn declare(name: &'static str, _: &'static str) -> Parameter {
        let help = "Trace decay, from 0 (one-step) to 1 (Monte Carlo).";
        Lanes::<S>::declare(name, help).default(0).between(0, 1).adjustable().with(abi::GROUPED)
    }

    fn read(column: Column<'_>) -> Self {
        let value = Lanes::read(column);
        let mode = match (S::LAYOUT, value.common()) {
            (abi::DENSE, _) | (_, None) => Mode::Eager,
            (abi::ONE_HOT, Some(0.0)) => Mode::Latest,
            _ => Mode::Lazy,
        };
        Self { value, common: value.get(0), mode }
    }

    /// Lanes that differ in λ pay for every feature at every step.
    fn mixes(problem: &Problem, agreeing: usize) -> bool {
        problem.layout == abi::DENSE || agreeing * problem.features as usize <= 64
    }
}

impl<'a, S: Shape> Mul<f64> for &'a Lambda<S> {
    type Output = Decay<'a, S>;

    #[inline(always)]
    fn mul(self, factor: f64) -> Decay<'a, S> {
        Decay { lambda: self, factor }
    }
}

impl<'a, S: Shape> Mul<&'a Lambda<S>> for f64 {
    type Output = Decay<'a, S>;

    #[inline(always)]
    fn mul(self, lambda: &'a Lambda<S>) -> Decay<'a, S> {
        lambda * self
    }
}

/// Weights w with an eligibility trace z.
///
/// With sparse features the trace is lazy: decay and updates go into two running numbers, and
/// reach a weight only when it is read or the trace is settled.
pub struct Traced<S: Shape> {
    mode: Mode,
    fade: f64,
    owed: Lanes<S>,
    latest: (usize, Lanes<S>),
    steps: u32,
    /// Boxed, so that the fields above stay in registers across calls that are not inlined.
    arrays: Box<Arrays<S>>,
}

struct Arrays<S: Shape> {
    base: Weights<S>,
    stored: Weights<S>,
    /// In lazy mode, the first `live_count` are the features whose trace is not 0.
    live: Vec<u32>,
    live_count: usize,
    /// For a live feature, a bound on how much of its trace is left; 0 for the others.
    freshness: Vec<f64>,
}

impl<S: Shape> Traced<S> {
    /// The weights that a run starts with, and a trace of 0.
    pub fn new(setup: &Setup<'_, S>) -> Self {
        let count = if S::LAYOUT == abi::DENSE { 0 } else { setup.initial_weights.len() };
        let arrays = Box::new(Arrays {
            base: Weights::new(setup),
            stored: Weights::zeros(setup),
            live: vec![0; count + 1],
            live_count: 0,
            freshness: vec![0.0; count],
        });
        let (owed, latest) = (Lanes::zero(), (0, Lanes::zero()));
        Self { mode: Mode::Lazy, fade: 1.0, owed, latest, steps: 0, arrays }
    }

    /// z ← decay × z + amount × x
    #[inline(always)]
    pub fn accumulate(&mut self, decay: Decay<'_, S>, amount: impl Into<Lanes<S>>, x: Row<'_, S>) {
        let amount = amount.into();
        if S::LAYOUT == abi::DENSE {
            let decay = decay.lambda.value * decay.factor;
            for (z, &value) in self.arrays.stored.iter_mut().zip(x.dense()) {
                *z = decay * *z + amount * value;
            }
            return self.flush_now_and_then();
        }
        self.decay(decay, x);
        match self.mode() {
            Mode::Eager => x.add_to(&mut self.arrays.stored, amount),
            Mode::Latest => self.latest = (x.hot(), amount),
            Mode::Lazy => {
                let amount = amount * (1.0 / self.fade);
                for (feature, value) in x.entries() {
                    self.arrays.raise(feature, amount * value, self.owed);
                }
            }
        }
    }

    /// z ← decay × z, and then z = amount for each of x's features that is not 0.
    #[inline(always)]
    pub fn replace(&mut self, decay: Decay<'_, S>, amount: impl Into<Lanes<S>>, x: Row<'_, S>) {
        let amount = amount.into();
        self.decay(decay, x);
        for (feature, _) in x.entries().filter(|&(_, value)| value != 0.0) {
            match self.mode() {
                Mode::Eager => self.arrays.stored[feature] = amount,
                Mode::Latest => self.latest = (feature, amount),
                Mode::Lazy => {
                    let rise = amount * (1.0 / self.fade) - self.arrays.stored[feature];
                    self.arrays.raise(feature, rise, self.owed);
                }
            }
        }
    }

    /// w += amount × z
    #[inline(always)]
    pub fn add_along_trace(&mut self, amount: Lanes<S>) {
        let Arrays { base, stored, .. } = &mut *self.arrays;
        match mode_for::<S>(self.mode) {
            Mode::Eager => {
                for (weight, &z) in base.iter_mut().zip(stored.iter()) {
                    *weight += amount * z;
                }
            }
            Mode::Latest => base[self.latest.0] += amount * self.latest.1,
            Mode::Lazy => self.owed += amount * self.fade,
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
            Mode::Latest if x.hot() == self.latest.0 => self.latest.1,
            _ => self.arrays.stored.value(x) * self.fade,
        }
    }

    /// Visits each feature whose trace may not be 0, with that trace.
    #[inline(always)]
    pub fn for_each_trace(&self, mut visit: impl FnMut(usize, Lanes<S>)) {
        let Arrays { stored, live, live_count, .. } = &*self.arrays;
        match self.mode() {
            Mode::Eager => {
                for (feature, &z) in stored.iter().enumerate() {
                    visit(feature, z);
                }
            }
            Mode::Latest => visit(self.latest.0, self.latest.1),
            Mode::Lazy => {
                for &feature in &live[..*live_count] {
                    visit(feature as usize, stored[feature as usize] * self.fade);
                }
            }
        }
    }

    /// z · h
    #[inline(always)]
    pub fn trace_dot_weights(&self, h: &Shrinking<S>) -> Lanes<S> {
        let mut sum = Lanes::zero();
        self.for_each_trace(
            #[inline(always)]
            |feature, z| sum += z * h.unscaled[feature],
        );
        sum * h.scale
    }

    /// h += amount × z
    #[inline(always)]
    pub fn add_trace_to(&self, h: &mut Shrinking<S>, amount: Lanes<S>) {
        let amount = amount / h.scale;
        self.for_each_trace(
            #[inline(always)]
            |feature, z| h.unscaled[feature] += amount * z,
        );
    }

    #[inline(always)]
    fn mode(&self) -> Mode {
        mode_for::<S>(self.mode)
    }

    #[inline(always)]
    fn decay(&mut self, Decay { lambda, factor }: Decay<'_, S>, x: Row<'_, S>) {
        if x.is_memoryless {
            self.mode = Mode::Latest;
        } else if S::LAYOUT != abi::DENSE && self.mode != lambda.mode {
            cold_path();
            self.settle();
            self.arrays.change_mode(self.mode, lambda.mode, self.latest);
            self.mode = lambda.mode;
        }
        match self.mode() {
            Mode::Eager => {
                let decay = lambda.value * factor;
                for z in self.arrays.stored.iter_mut() {
                    *z *= decay;
                }
                self.flush_now_and_then();
            }
            Mode::Latest => {}
            Mode::Lazy => {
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

    #[inline(always)]
    fn flush_now_and_then(&mut self) {
        self.steps = (self.steps + 1) % FLUSH_EVERY;
        if self.steps == 0 {
            for z in self.arrays.stored.iter_mut() {
                *z = z.flushed();
            }
        }
    }
}

/// `mode`, in a way that lets the compiler drop the modes that a layout never has.
#[inline(always)]
fn mode_for<S: Shape>(mode: Mode) -> Mode {
    match (S::LAYOUT, mode) {
        (abi::DENSE, _) => Mode::Eager,
        (abi::SPARSE, Mode::Latest) => Mode::Lazy,
        _ => mode,
    }
}

impl<S: Shape> Arrays<S> {
    /// Adds to a lazy trace, leaving the weight as it was.
    #[inline(always)]
    fn raise(&mut self, feature: usize, rise: Lanes<S>, owed: Lanes<S>) {
        // No branch: whether a feature is live already is as good as random.
        self.live[self.live_count] = feature as u32;
        self.live_count += usize::from(self.freshness[feature].to_bits() == 0);
        self.freshness[feature] = SETTLE_AT;
        self.stored[feature] += rise;
        self.base[feature] -= rise * owed;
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
                    let fade = std::hint::select_unpredictable(keep, fade, 0.0);
                    base[feature] += owed * stored[feature];
                    stored[feature] *= fade;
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
    fn change_mode(&mut self, from: Mode, to: Mode, latest: (usize, Lanes<S>)) {
        match (from, to) {
            (Mode::Latest, _) => self.raise(latest.0, latest.1, Lanes::zero()),
            (_, Mode::Latest) => self.settle(Lanes::zero(), 0.0),
            // Lanes that differ in λ do so from the start and for ever, says the ABI.
            _ => {}
        }
    }
}

impl<S: Shape> Linear<S> for Traced<S> {
    #[inline(always)]
    fn value(&self, x: Row<'_, S>) -> Lanes<S> {
        let Arrays { base, stored, .. } = &*self.arrays;
        match self.mode() {
            Mode::Lazy if !x.is_memoryless => base.value(x) + self.owed * stored.value(x),
            _ => base.value(x),
        }
    }

    #[inline(always)]
    fn weight(&self, feature: usize) -> Lanes<S> {
        self.arrays.base[feature] + self.owed * self.arrays.stored[feature]
    }

    #[inline(always)]
    fn is_memoryless(&self) -> bool {
        self.mode() == Mode::Latest
    }

    #[inline(always)]
    fn end_episode(&mut self) {
        match self.mode() {
            Mode::Eager => self.arrays.stored.fill(Lanes::zero()),
            Mode::Latest => self.latest.1 = Lanes::zero(),
            Mode::Lazy => {
                self.fade = 0.0;
                self.settle();
            }
        }
    }
}
