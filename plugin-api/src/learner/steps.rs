//! Single steps, and the loop that feeds them to a learner.

use std::iter::Enumerate;
use std::slice::Iter;

use super::block::{Chunk, Run};
use super::grouping::Grouping;
use super::returns::Window;
use super::{Errors, Experience, Lanes, Learner, Linear, Row, Shape};
use crate::Parameters;
use crate::abi::{self, Transition};

/// The usual [`Experience`]: a [`Step`] at a time.
pub struct Steps;

/// One transition, as a learner sees it.
pub struct Step<'a, S: Shape> {
    /// The features of the state left.
    pub x: Row<'a, S>,
    /// The features of the state reached.
    pub next_x: Row<'a, S>,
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
}

impl<S: Shape> Step<'_, S> {
    /// Counts an error of the learner's own target towards the metric `td-error`, and returns it.
    #[inline(always)]
    pub fn record(&mut self, error: Lanes<S>) -> Lanes<S> {
        self.errors.add(error, None);
        error
    }
}

impl Experience for Steps {
    type Item<'a, S: Shape> = Step<'a, S>;
    const NEEDS_HISTORY: bool = false;

    #[inline(always)]
    fn teach<S: Shape, L: Learner<S>>(
        run: &mut Run<S, L>,
        _: &mut Window<S>,
        settings: &L::Settings,
        chunk: &Chunk<'_>,
    ) {
        let (rows, factors) = (chunk.rows(), chunk.factors);
        let is_discounted = L::ABILITIES.flags & abi::AVERAGE_REWARD == 0;
        let gamma = if is_discounted { chunk.problem.gamma } else { 1.0 };
        let has_plain_steps = S::LAYOUT == abi::ONE_HOT && !chunk.problem.is_off_policy();
        let mut steps = chunk.transitions.iter().enumerate();
        loop {
            // Most steps are on-policy and in mid-episode, and a loop that knows it is far shorter.
            // It is compiled once more for TD(0) with nothing else to keep up.
            let is_bare = !run.errors.are_wanted && run.schedule.constant().is_some();
            let odd = if !has_plain_steps {
                steps.next()
            } else if !S::Grouping::IS_MIXED && is_bare && settings.is_traceless() {
                learn_plain(run, settings, rows.traceless(), gamma, &mut steps, factors)
            } else {
                learn_plain(run, settings, rows, gamma, &mut steps, factors)
            };
            let Some((index, transition)) = odd else { break };
            let alpha = run.schedule.next(factors, index);
            learn(run, settings, rows, gamma, alpha, transition);
        }
    }
}

/// Learns from on-policy steps, up to one that ends an episode, which it returns.
#[inline(always)]
fn learn_plain<'a, S: Shape, L: Learner<S>>(
    run: &mut Run<S, L>,
    settings: &L::Settings,
    rows: Row<'_, S>,
    gamma: f64,
    steps: &mut Enumerate<Iter<'a, Transition>>,
    factors: &[f64],
) -> Option<(usize, &'a Transition)> {
    for (index, transition) in steps {
        if transition.ending != abi::CONTINUING {
            std::hint::cold_path();
            return Some((index, transition));
        }
        let plain = Transition { rho: 1.0, ending: abi::CONTINUING, ..*transition };
        let alpha = run.schedule.next(factors, index);
        learn(run, settings, rows, gamma, alpha, &plain);
    }
    None
}

#[inline(always)]
fn learn<S: Shape, L: Learner<S>>(
    run: &mut Run<S, L>,
    settings: &L::Settings,
    rows: Row<'_, S>,
    gamma: f64,
    alpha: Lanes<S>,
    transition: &Transition,
) {
    let mut step = Step {
        x: rows.of(transition.state),
        next_x: rows.of(transition.next),
        reward: transition.reward,
        rho: transition.rho,
        gamma,
        discount: if transition.ending == abi::TERMINATED { 0.0 } else { gamma },
        is_last: transition.ending != abi::CONTINUING,
        alpha,
        errors: &mut run.errors,
    };
    run.learner.update(settings, &mut step);
    if transition.ending != abi::CONTINUING {
        run.learner.weights().end_episode();
    }
}
