//! Single steps, and the loop that feeds them to a learner.

use std::iter::Enumerate;
use std::slice::Iter;

use super::chunk::Chunk;
use super::dense::Difference;
use super::errors::Errors;
use super::grouped::GroupedValues;
use super::rows::Row;
use super::traits::{Experience, Learner, RunState, Steps};
use super::weights::Linear;
use crate::abi::{self, Transition};
use crate::lanes::{Grouping, Lanes, Shape};

/// One transition, as a learner sees it.
pub struct Step<'a, S: Shape> {
    /// The features of the state left.
    pub x: Row<'a, S>,
    /// The features of the state reached.
    pub next_x: Row<'a, S>,
    /// The action taken.
    pub action: u32,
    /// The reward.
    pub reward: f64,
    /// The importance ratio; 1 on-policy.
    pub rho: f64,
    /// The problem's discount, by which traces fade; 1 under average reward.
    pub gamma: f64,
    /// The discount on the next state's value: `gamma`, or 0 if the episode terminated.
    pub discount: f64,
    /// Whether the episode ends here, terminated or truncated.
    pub is_last: bool,
    /// The step size now, from `alpha` and its schedule.
    pub alpha: Lanes<S>,
    errors: &'a mut Errors<S>,
    /// `None` unless the learner has asked for it.
    behaviour_probability: Option<f64>,
}

impl<S: Shape> Step<'_, S> {
    /// π, the action's probability under the target policy. It needs
    /// [`Abilities::with_probabilities`](crate::Abilities::with_probabilities).
    #[inline(always)]
    pub fn target_probability(&self) -> f64 {
        self.rho * self.behaviour_probability()
    }

    /// μ, the action's probability under the behaviour policy. It needs the same.
    #[inline(always)]
    pub fn behaviour_probability(&self) -> f64 {
        self.behaviour_probability.expect("add `.with_probabilities()` to the learner's ABILITIES")
    }

    #[inline(always)]
    pub(super) fn dense_difference(&self) -> Difference<'_> {
        Difference { x: self.x.dense(), next_x: self.next_x.dense(), discount: self.discount }
    }

    /// Counts an error of the learner's own target towards the metric `td-error`, and returns it.
    #[inline(always)]
    pub fn record(&mut self, error: Lanes<S>) -> Lanes<S> {
        self.errors.add(error, None);
        error
    }
}

impl Experience for Steps {
    type Item<'a, S: Shape> = Step<'a, S>;
    type Cursor<S: Shape> = ();
    const NEEDS_HISTORY: bool = false;

    fn rewind<S: Shape>((): &mut ()) {}

    #[inline(always)]
    fn feed<S: Shape, L: Learner<S>>(
        state: &mut RunState<S, L>,
        (): &mut (),
        settings: &L::Settings,
        grouped: &GroupedValues,
        chunk: &Chunk<'_>,
    ) {
        let rows = chunk.rows();
        let Chunk { factors, probabilities, .. } = *chunk;
        let extras = Extras { factors, probabilities };
        let is_traceless = !S::Grouping::IS_MIXED && grouped.is_traceless;
        let is_discounted = L::ABILITIES.flags & abi::AVERAGE_REWARD == 0;
        let gamma = if is_discounted { chunk.problem.gamma } else { 1.0 };
        let has_fast_loop = S::LAYOUT == abi::ONE_HOT && !chunk.problem.is_off_policy();
        let mut steps = chunk.transitions.iter().enumerate();
        loop {
            // Most steps are on-policy and in mid-episode, and a loop that knows it is far shorter.
            // With no errors to count and a constant step size it is shorter still. That is worth
            // another copy for TD(0) and for a lone lane, which have little else to do.
            let only_updates = !state.errors.are_wanted && state.schedule.constant().is_some();
            #[expect(clippy::if_same_then_else, reason = "each copy is compiled for its own case")]
            let general_step = if !has_fast_loop {
                steps.next()
            } else if is_traceless && only_updates {
                let rows = rows.traceless();
                learn_until_episode_end(state, settings, rows, gamma, &mut steps, extras)
            } else if S::LANES == 1 && only_updates {
                learn_until_episode_end(state, settings, rows, gamma, &mut steps, extras)
            } else {
                learn_until_episode_end(state, settings, rows, gamma, &mut steps, extras)
            };
            let Some((index, transition)) = general_step else { break };
            learn_step(state, settings, rows, gamma, extras, index, transition);
        }
    }
}

/// What a chunk has for each step, beside its transition.
#[derive(Clone, Copy)]
struct Extras<'a> {
    factors: &'a [f64],
    probabilities: &'a [f64],
}

/// Learns from on-policy steps, up to one that ends an episode, which it returns.
#[inline(always)]
fn learn_until_episode_end<'a, S: Shape, L: Learner<S>>(
    state: &mut RunState<S, L>,
    settings: &L::Settings,
    rows: Row<'_, S>,
    gamma: f64,
    steps: &mut Enumerate<Iter<'a, Transition>>,
    extras: Extras<'_>,
) -> Option<(usize, &'a Transition)> {
    for (index, transition) in steps {
        if transition.ending != abi::CONTINUING {
            std::hint::cold_path();
            return Some((index, transition));
        }
        let continuing = Transition { rho: 1.0, ending: abi::CONTINUING, ..*transition };
        learn_step(state, settings, rows, gamma, extras, index, &continuing);
    }
    None
}

#[inline(always)]
fn learn_step<S: Shape, L: Learner<S>>(
    state: &mut RunState<S, L>,
    settings: &L::Settings,
    rows: Row<'_, S>,
    gamma: f64,
    extras: Extras<'_>,
    index: usize,
    transition: &Transition,
) {
    let mut step = Step {
        x: rows.of(transition.state),
        next_x: rows.of(transition.next),
        action: transition.action,
        reward: transition.reward,
        rho: transition.rho,
        gamma,
        discount: if transition.ending == abi::TERMINATED { 0.0 } else { gamma },
        is_last: transition.ending != abi::CONTINUING,
        alpha: state.schedule.next(extras.factors, index),
        errors: &mut state.errors,
        behaviour_probability: L::ABILITIES
            .needs_probabilities
            .then(|| extras.probabilities[index]),
    };
    state.learner.update(settings, &mut step);
    if transition.ending != abi::CONTINUING {
        state.learner.weights().end_episode();
    }
}
