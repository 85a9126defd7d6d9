//! The recent steps whose n-step returns are still growing.

mod queue;
mod staggered;

use std::convert::identity;

use queue::{Due, Queue};
use staggered::Staggered;

use super::block::AnyShape;
use super::lanes::flushed;
use super::{Lanes, Linear, Row, Shape, Step, Weights};
use crate::abi::{self, Parameter, Problem};
use crate::{Column, Field};

/// The parameter n. Declare it as `n: Depth<S>`: its help, range and default come with it.
pub struct Depth<S: Shape> {
    lanes: Lanes<S>,
    /// Each lane's n, if they differ.
    each: Vec<u32>,
    greatest: u32,
}

impl<S: Shape> Depth<S> {
    /// A depth that no episode reaches, which gives whole returns.
    #[inline(always)]
    pub fn unlimited() -> Self {
        Self { lanes: Lanes::splat(f64::INFINITY), each: Vec::new(), greatest: u32::MAX }
    }

    /// n itself, for arithmetic.
    pub fn value(&self) -> Lanes<S> {
        self.lanes
    }
}

impl<S: Shape> Field for Depth<S> {
    fn declare(name: &'static str, _: &'static str) -> Parameter {
        let parameter = u32::declare(name, "Rewards to gather before bootstrapping.");
        parameter.default(1).between(1, 1_000_000).adjustable().with(abi::PER_LANE | abi::GROUPED)
    }

    fn read(column: Column<'_>) -> Self {
        let lanes = Lanes::<S>::read(column);
        let each = (0..S::LANES).map(|lane| column.lane(lane).number as u32);
        let greatest = each.clone().max().unwrap_or(1);
        Self { each: each.filter(|_| lanes.common().is_none()).collect(), lanes, greatest }
    }

    fn is_simple(&self) -> bool {
        self.each.is_empty()
    }

    /// Lanes that differ in n update different weights, one at a time.
    fn mixes(problem: &Problem, agreeing: usize) -> bool {
        problem.layout == abi::ONE_HOT && agreeing <= 4
    }
}

/// What followed a visit to a state.
#[derive(Clone, Copy)]
pub struct Return<'a, S: Shape> {
    /// The number of rewards.
    pub steps: Lanes<S>,
    /// Their discounted sum.
    rewards: Lanes<S>,
    /// The newest state and the discount on its value, unless the episode terminated.
    next: Option<(Row<'a, S>, Lanes<S>)>,
    /// The product of the importance ratios, unless that is 1. It is 0 in a lane with no return due.
    rho: Option<Lanes<S>>,
    visited: Visited<'a, S>,
}

#[derive(Clone, Copy)]
enum Visited<'a, S: Shape> {
    Row(Row<'a, S>),
    /// One-hot features: the same for all lanes, or one for each.
    Feature(u32),
    Each(&'a [u32]),
}

impl<S: Shape> Return<'_, S> {
    /// G − w · x, where G is the n-step return and x is the features of the state visited.
    #[inline(always)]
    pub fn td_error(&self, weights: &Weights<S>) -> Lanes<S> {
        let error = self.rewards - self.value(weights);
        match self.next {
            Some((next_x, discount)) => error + discount * weights.value(next_x),
            None => error,
        }
    }

    /// `amount` times the product of the importance ratios. Every update must go through this,
    /// because it also gives 0 in the lanes that have no return due.
    #[inline(always)]
    pub fn weighted(&self, amount: Lanes<S>) -> Lanes<S> {
        match self.rho {
            Some(rho) => rho * amount,
            None => amount,
        }
    }

    #[inline(always)]
    fn value(&self, weights: &Weights<S>) -> Lanes<S> {
        match self.visited {
            Visited::Row(x) => weights.value(x),
            Visited::Feature(feature) => weights[feature as usize],
            Visited::Each(features) => {
                let (features, weights) = (&features[..S::LANES], &weights[..]);
                Lanes::from_fn(
                    #[inline(always)]
                    |lane| weights[features[lane] as usize].get(lane),
                )
            }
        }
    }

    /// w += amount × x
    #[inline(always)]
    pub fn add(&self, amount: Lanes<S>, weights: &mut Weights<S>) {
        match self.visited {
            Visited::Row(x) => weights.add(amount, x),
            Visited::Feature(feature) => weights[feature as usize] += amount,
            Visited::Each(features) => {
                let (features, weights) = (&features[..S::LANES], &mut weights[..]);
                for lane in 0..S::LANES {
                    weights[features[lane] as usize].as_mut_slice()[lane] += amount.get(lane);
                }
            }
        }
    }
}

/// The visits that wait for their n-step return.
pub struct Window<S: Shape> {
    queue: Queue,
    /// Takes the queue's place when lanes differ in n.
    staggered: Option<Box<Staggered<S>>>,
}

impl<S: Shape> Default for Window<S> {
    fn default() -> Self {
        Self { queue: Queue::new(), staggered: None }
    }
}

impl<S: Shape> Window<S> {
    /// Adds a step, and calls `learn` with each return that now has `n` rewards or has met the
    /// episode's end, oldest first. No return is lost or repeated when `n` changes.
    ///
    /// `learn` gives back its error, for `td-error`. Mark it `#[inline(always)]`.
    #[inline(always)]
    pub fn advance(
        &mut self,
        n: &Depth<S>,
        step: &mut Step<'_, S>,
        mut learn: impl FnMut(Return<'_, S>) -> Lanes<S>,
    ) {
        if S::LAYOUT == abi::ONE_HOT && S::LANES > 1 && !step.x.is_simple && !n.each.is_empty() {
            let mut staggered = match self.staggered.take() {
                Some(staggered) => staggered,
                None => Staggered::new(n, step.gamma),
            };
            staggered.advance(n, step, learn);
            self.staggered = Some(staggered);
            return;
        }
        self.queue.push(step);
        let (x, next_x, discount) = (step.x, step.next_x, step.discount);
        let (is_last, is_terminal) = (step.is_last, step.is_last && discount == 0.0);
        let mut learn = identity(
            #[inline(always)]
            |due: Due, is_on_policy: bool| {
                step.record(learn(Return {
                    steps: Lanes::splat(due.steps as u32 as f64),
                    rewards: Lanes::splat(due.sums.rewards),
                    next: if is_terminal {
                        None
                    } else {
                        Some((next_x, Lanes::splat(due.fade * discount)))
                    },
                    rho: if is_on_policy || due.sums.rho == 1.0 {
                        None
                    } else {
                        Some(Lanes::splat(due.sums.rho))
                    },
                    visited: Visited::Row(x.of(due.state)),
                }));
            },
        );
        if is_last {
            return self.queue.drain(
                #[inline(always)]
                |due| learn(due, false),
            );
        }
        while let Some(due) = self.queue.pop(n.greatest) {
            learn(due, x.is_simple);
            // In mid-episode only a change of n makes several due.
            if x.is_simple {
                break;
            }
        }
    }
}

/// Whether a step adds nothing to a return but its discount. Where rewards are rare, most are so.
#[inline(always)]
fn is_quiet<S: Shape>(step: &Step<'_, S>) -> bool {
    step.reward.to_bits() == 0 && step.rho == 1.0
}

/// The next entry in a table of γ's powers.
fn next_power(powers: &[f64], gamma: f64) -> f64 {
    flushed::<AnyShape, f64>(powers[powers.len() - 1] * gamma)
}
