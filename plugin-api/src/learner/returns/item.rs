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
    /// 1 in the lanes whose return is due, unless all are.
    pub(super) is_due: Option<Lanes<S>>,
    pub(super) errors: &'a mut Errors<S>,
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
