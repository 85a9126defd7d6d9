//! n-step returns, for a learner that takes them in place of single steps.

mod gather;
mod history;
mod spans;
mod staggered;
mod window;

use gather::Aim;
pub use history::History;
pub use window::Window;

use super::block::{Chunk, Run};
use super::{Errors, Experience, Lanes, Learner, Linear, Row, Shape, Weights};
use crate::abi::{self, Parameter, Problem};
use crate::{Column, Field, Parameters};

/// The [`Experience`] of a learner that is given a [`Return`] for each visit to a state, oldest
/// first. Its [`Depth`] parameter says how long they are; without one, they run to the episode's end.
pub struct Returns;

impl Experience for Returns {
    type Item<'a, S: Shape> = Return<'a, S>;
    const NEEDS_HISTORY: bool = true;

    #[inline(always)]
    fn teach<S: Shape, L: Learner<S, Self>>(
        run: &mut Run<S, L>,
        window: &mut Window<S>,
        settings: &L::Settings,
        chunk: &Chunk<'_>,
    ) {
        window.prepare(settings.depths(), chunk, &mut run.schedule);
        // Compiled apart, so that the commonest case does not multiply by ratios of 1.
        if S::LAYOUT == abi::ONE_HOT && !chunk.problem.is_off_policy() {
            window.teach::<L, false>(run, settings, chunk);
        } else {
            window.teach::<L, true>(run, settings, chunk);
        }
    }
}

/// The parameter n. Declare it as `n: Depth<S>`: its help, range and default come with it.
pub struct Depth<S: Shape> {
    /// n itself, for arithmetic.
    pub value: Lanes<S>,
    each: Vec<u32>,
}

impl<S: Shape> Field for Depth<S> {
    fn declare(name: &'static str, _: &'static str) -> Parameter {
        let parameter = u32::declare(name, "Rewards to gather before bootstrapping.");
        parameter.default(1).between(1, 1_000_000).adjustable().with(abi::PER_LANE | abi::GROUPED)
    }

    fn read(column: Column<'_>) -> Self {
        let value = Lanes::<S>::read(column);
        Self { each: value.as_slice().iter().map(|&n| n as u32).collect(), value }
    }

    fn depths(&self) -> Option<&[u32]> {
        Some(&self.each)
    }

    /// Lanes that differ in n bootstrap from different weights, which are fetched group by group.
    /// They also take some visits twice, for as many steps as their n differ.
    fn mixes(problem: &Problem, agreeing: usize, column: Column<'_>) -> bool {
        let [least, greatest] = column.extremes();
        let gains = agreeing < 4 || agreeing <= 12 && greatest - least <= 64.0;
        gains && problem.layout == abi::ONE_HOT
    }
}

/// What followed one visit to a state.
pub struct Return<'a, S: Shape> {
    /// The features of the state visited.
    pub x: Row<'a, S>,
    /// The number of rewards: n, or fewer at an episode's end.
    pub steps: Lanes<S>,
    /// Their discounted sum.
    pub rewards: Lanes<S>,
    /// The product of the importance ratios; 1 on-policy.
    pub rho: Lanes<S>,
    /// The step size at the last of those steps. Every change must be a multiple of it or of
    /// [`td_error`](Self::td_error): both are 0 in the lanes whose return is not due in this call.
    pub alpha: Lanes<S>,
    discount: Lanes<S>,
    next: Next<'a, S>,
    /// 1 in the lanes whose return is due, unless all are.
    is_due: Option<Lanes<S>>,
    errors: &'a mut Errors<S>,
}

/// The state that a return bootstraps from.
#[derive(Clone, Copy)]
enum Next<'a, S: Shape> {
    Terminal,
    Row(Row<'a, S>),
    Each(Aim<'a>),
}

impl<S: Shape> Return<'_, S> {
    /// G − w · x, where G is the n-step return; 0 in the lanes whose return is not due.
    #[inline(always)]
    pub fn td_error(&self, weights: &Weights<S>) -> Lanes<S> {
        let error = self.rewards - weights.value(self.x);
        let error = match self.next {
            Next::Terminal => error,
            Next::Row(next_x) => error + self.discount * weights.value(next_x),
            Next::Each(aim) => error + self.discount * aim.of_features(weights),
        };
        match self.is_due {
            Some(is_due) => is_due.if_at_most(0.0, Lanes::zero(), error),
            None => error,
        }
    }

    /// Counts an error of the learner's own target towards the metric `td-error`, and returns it.
    #[inline(always)]
    pub fn record(&mut self, error: Lanes<S>) -> Lanes<S> {
        self.errors.add(error, self.is_due);
        error
    }
}
