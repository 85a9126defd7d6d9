//! The parameter λ, and the way of keeping a trace that it calls for.

use std::ops::Mul;

use super::{Lanes, Shape};
use crate::abi::{self, Parameter, Problem};
use crate::{Column, Field};

/// The parameter λ. Declare it as `lambda: Lambda<S>`: its help, range and default come with it.
#[derive(Clone, Copy)]
pub struct Lambda<S: Shape> {
    /// λ itself, for arithmetic.
    pub value: Lanes<S>,
    /// λ, if all lanes agree on it.
    pub(super) common: f64,
    pub(super) mode: Mode,
}

/// What a trace is multiplied by: a [`Lambda`] times an `f64`.
#[derive(Clone, Copy)]
pub struct Decay<'a, S: Shape> {
    pub(super) lambda: &'a Lambda<S>,
    pub(super) factor: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// Lanes agree on λ. With sparse features the trace is lazy.
    Common,
    /// Lanes differ in λ, so each has a whole trace of its own.
    Mixed,
    /// λ is 0 and features are one-hot, so the trace is the latest feature alone.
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
            (_, None) => Mode::Mixed,
            (abi::ONE_HOT, Some(0.0)) => Mode::Latest,
            _ => Mode::Common,
        };
        Self { value, common: value.get(0), mode }
    }

    fn is_simple(&self) -> bool {
        self.mode == Mode::Latest
    }

    /// Lanes that differ in λ pay for every feature at every step.
    fn mixes(problem: &Problem, agreeing: usize) -> bool {
        if problem.layout == abi::DENSE {
            agreeing < 8
        } else {
            agreeing * problem.features as usize <= 64
        }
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
