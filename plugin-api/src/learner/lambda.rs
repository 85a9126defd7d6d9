//! The parameter λ.

use std::ops::Mul;

use crate::abi::{self, Parameter, Problem};
use crate::lanes::{Lanes, Shape};
use crate::parameters::Bounds;
use crate::{Column, Field};

/// Marks λ's declaration within the SDK. The host never sees it.
pub(crate) const IS_LAMBDA: u32 = 1 << 30;
/// Lazy weights lose digits in proportion to how far the trace has faded or grown since they
/// were last settled, so they are settled at this factor. The loss is then about 1e-13.
pub(crate) const SETTLE_AT: f64 = 4096.0;
/// A trace that has faded by this much since its feature was active is below rounding error.
pub(crate) const NEGLIGIBLE: f64 = 1.0 / (1_u64 << 56) as f64;

/// The parameter λ. Declare it as `lambda: Lambda<S>`: its help, range and default come with it.
#[derive(Clone, Copy)]
pub struct Lambda<S: Shape> {
    /// λ itself, for arithmetic.
    pub value: Lanes<S>,
    pub(crate) bounds: Bounds,
    pub(crate) is_zero: bool,
}

/// What a trace is multiplied by: a [`Lambda`] times an `f64`.
#[derive(Clone, Copy)]
pub struct Decay<'a, S: Shape> {
    pub(crate) lambda: &'a Lambda<S>,
    pub(crate) factor: f64,
}

impl<S: Shape> Field for Lambda<S> {
    fn declare(name: &'static str, own_help: &'static str) -> Parameter {
        let usual_help = "Trace decay, from 0 (one-step) to 1 (Monte Carlo).";
        let help = if own_help.is_empty() { usual_help } else { own_help };
        let parameter = Lanes::<S>::declare(name, help).default(0).between(0, 1);
        parameter.adjustable().with(abi::GROUPED | IS_LAMBDA)
    }

    fn read(column: Column<'_>) -> Self {
        let bounds = column.bounds();
        Self { value: Lanes::read(column), bounds, is_zero: bounds.greatest == 0.0 }
    }
}

/// Whether groups of lanes that differ in λ are faster in one block than apart.
///
/// A mixed block settles as often as its least λ needs, and keeps traces for as long as its
/// greatest does. That must not cost more than the group would in a block of its own.
pub(crate) fn is_faster_mixed(problem: &Problem, group_size: usize, lambdas: Bounds) -> bool {
    /// With dense features, a group of this many gains more by sharing one trace.
    const LARGE_DENSE_GROUP: usize = 6;
    /// The cost of a step in a mixed lane, where settling one feature costs 1.
    const STEP_COST: f64 = 6.0;
    /// The cost of a step in a block of the group's own, likewise.
    const OWN_BLOCK_COST: f64 = 64.0;

    if problem.layout == abi::DENSE {
        return group_size < LARGE_DENSE_GROUP;
    }
    let fade_rate = |lambda: f64| (problem.gamma * lambda).ln().abs();
    let live = (-NEGLIGIBLE.ln() / fade_rate(lambdas.greatest)).min(problem.features.into());
    let settled_each_step = live * (fade_rate(lambdas.least) / SETTLE_AT.ln()).min(1.0);
    group_size as f64 * (settled_each_step + STEP_COST) <= OWN_BLOCK_COST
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
