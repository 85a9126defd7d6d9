//! The parameter λ.

use std::ops::Mul;

use super::traced::{NEGLIGIBLE, SETTLE_AT};
use super::{Lanes, Shape};
use crate::abi::{self, Parameter, Problem};
use crate::{Column, Field};

/// The parameter λ. Declare it as `lambda: Lambda<S>`: its help, range and default come with it.
#[derive(Clone, Copy)]
pub struct Lambda<S: Shape> {
    /// λ itself, for arithmetic.
    pub value: Lanes<S>,
    /// The least and the greatest among the lanes.
    pub(super) extremes: [f64; 2],
    pub(super) is_zero: bool,
}

/// What a trace is multiplied by: a [`Lambda`] times an `f64`.
#[derive(Clone, Copy)]
pub struct Decay<'a, S: Shape> {
    pub(super) lambda: &'a Lambda<S>,
    pub(super) factor: f64,
}

impl<S: Shape> Field for Lambda<S> {
    fn declare(name: &'static str, _: &'static str) -> Parameter {
        let help = "Trace decay, from 0 (one-step) to 1 (Monte Carlo).";
        Lanes::<S>::declare(name, help).default(0).between(0, 1).adjustable().with(abi::GROUPED)
    }

    fn read(column: Column<'_>) -> Self {
        let extremes = column.extremes();
        Self { value: Lanes::read(column), extremes, is_zero: extremes[1] == 0.0 }
    }

    fn is_traceless(&self) -> bool {
        self.is_zero
    }

    /// A mixed block settles as often as its least λ needs, and keeps traces for as long as its
    /// greatest does. That must not cost more than the group would in a block of its own.
    fn mixes(problem: &Problem, agreeing: usize, column: Column<'_>) -> bool {
        if problem.layout == abi::DENSE {
            return agreeing < 6;
        }
        let [fastest, slowest] =
            column.extremes().map(|lambda| (problem.gamma * lambda).ln().abs());
        let live = (-NEGLIGIBLE.ln() / slowest).min(problem.features.into());
        let settled_each_step = live * (fastest / SETTLE_AT.ln()).min(1.0);
        agreeing as f64 * (settled_each_step + 6.0) <= 64.0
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
