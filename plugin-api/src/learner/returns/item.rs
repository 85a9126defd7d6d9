//! One return, as a learner sees it.

use super::gather::Lookahead;
use crate::lanes::{Lanes, Shape};
use crate::learner::errors::Errors;
use crate::learner::rows::Row;
use crate::learner::weights::{Linear, Weights};

/// The [`Experience`](crate::Experience) of a learner that is given a [`Return`] for each visit to
/// a state, oldest first. Its [`Depth`](crate::Depth) parameter says how long they are; without
/// one, they run to the episode's end.
pub struct Returns;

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
    pub(super) discount: Lanes<S>,
    pub(super) bootstrap: Bootstrap<'a, S>,
    /// Unless they all are.
    pub(super) due_lanes: Option<DueLanes<S>>,
    pub(super) errors: &'a mut Errors<S>,
}

/// The lanes whose return is due: those in which `numbers` is at most `limit`. A flag for each lane
/// would cost a second comparison.
#[derive(Clone, Copy)]
pub(super) struct DueLanes<S: Shape> {
    pub numbers: Lanes<S>,
    pub limit: Lanes<S>,
}

impl<S: Shape> DueLanes<S> {
    /// `values` in those lanes, and 0 in the rest.
    #[inline(always)]
    fn keep(self, values: Lanes<S>) -> Lanes<S> {
        self.numbers.if_at_most(self.limit, values, Lanes::zero())
    }
}

/// The state that a return bootstraps from.
#[derive(Clone, Copy)]
pub(super) enum Bootstrap<'a, S: Shape> {
    Terminal,
    Row(Row<'a, S>),
    PerLane(Lookahead<'a>),
}

impl<S: Shape> Return<'_, S> {
    /// G − w · x, where G is the n-step return; 0 in the lanes whose return is not due.
    #[inline(always)]
    pub fn td_error(&self, weights: &Weights<S>) -> Lanes<S> {
        let error = self.rewards - weights.value(self.x);
        let error = match self.bootstrap {
            Bootstrap::Terminal => error,
            Bootstrap::Row(next_x) => error + self.discount * weights.value(next_x),
            Bootstrap::PerLane(lookahead) => error + self.discount * lookahead.of_features(weights),
        };
        match self.due_lanes {
            Some(due_lanes) => due_lanes.keep(error),
            None => error,
        }
    }

    /// Leaves out the other lanes, whose sums may be anything, even infinite.
    #[inline(always)]
    pub(super) fn restrict_to(&mut self, due_lanes: DueLanes<S>, has_ratios: bool) {
        self.due_lanes = Some(due_lanes);
        self.alpha = due_lanes.keep(self.alpha);
        if has_ratios {
            self.rho = due_lanes.keep(self.rho);
        }
    }

    /// Counts an error of the learner's own target towards the metric `td-error`, and returns it.
    #[inline(always)]
    pub fn record(&mut self, error: Lanes<S>) -> Lanes<S> {
        #[expect(clippy::manual_map, reason = "`map` may be compiled without the CPU's vectors")]
        let is_due = match self.due_lanes {
            Some(due_lanes) => Some(due_lanes.keep(Lanes::splat(1.0))),
            None => None,
        };
        self.errors.add(error, is_due);
        error
    }
}
