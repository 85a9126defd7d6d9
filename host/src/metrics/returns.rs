//! The returns of a stream, a block at a time, finished by the model that is counted from it.

use tdlab_plugin_api::abi::{self, Transition};

use super::corrections::Corrector;
use crate::problem::Problem;
use crate::truth::{CountedValues, EdgeCount, SeenStates};

/// In a continuing problem, a block has this many steps.
pub(super) const BLOCK_STEPS: usize = 100;
/// By default, a return in a continuing problem has this many real rewards before it is finished,
const HORIZON: u64 = 200;
/// or only so many that the discount has fallen to this.
const FADED: f64 = 1e-3;
/// The model is solved again once its steps have grown by this factor.
const GROWTH: f64 = 1.2;
/// The states that stand for all the visits, when a mean is taken over them.
const TYPICAL_STATES: usize = 128;

pub(super) struct Returns {
    /// `None` under average reward.
    gamma: Option<f64>,
    is_episodic: bool,
    is_off_policy: bool,
    horizon: usize,
    well_known_visits: Option<f64>,
    model: GrowingModel,
    /// Counting takes time, so it waits for the first cut return where none is expected.
    is_counting: bool,
    /// How many of the steps after the last block are counted already.
    counted_ahead: usize,
    returns: Vec<f64>,
    later_corrections: Vec<f64>,
}

struct GrowingModel {
    states: u32,
    seen: Option<SeenStates>,
    counts: Vec<EdgeCount>,
    steps: usize,
    solution: Option<CountedValues>,
    steps_when_solved: usize,
    /// Positions, evenly spread over the solution's visits. Only under average reward.
    typical: Vec<usize>,
}

fn resolve_horizon(problem: &Problem, given: Option<u64>) -> usize {
    let until_faded = |gamma: f64| (FADED.ln() / gamma.ln()).abs().ceil().max(1.0) as u64;
    let default = problem.gamma.map_or(HORIZON, until_faded).min(HORIZON);
    given.unwrap_or(default) as usize
}

/// How far [`Returns::of_next_block`] must see, unless an episode ends sooner.
pub(super) fn steps_to_look_ahead(problem: &Problem, horizon: Option<u64>) -> usize {
    if problem.is_episodic() {
        return usize::MAX;
    }
    let one_return = BLOCK_STEPS + resolve_horizon(problem, horizon);
    match problem.gamma {
        Some(_) => one_return,
        // Two returns, and as much again so that the model is not made of those alone.
        None => 3 * one_return,
    }
}

impl Returns {
    pub fn may_be_cut(problem: &Problem) -> bool {
        !problem.terminates
            || problem.off_policy
            || problem.max_episode_steps.is_some()
            || problem.recording.is_some()
    }

    pub fn new(problem: &Problem, horizon: Option<u64>, well_known_visits: Option<f64>) -> Self {
        Self {
            gamma: problem.gamma,
            is_episodic: problem.is_episodic(),
            is_off_policy: problem.off_policy,
            horizon: resolve_horizon(problem, horizon),
            well_known_visits,
            model: GrowingModel::new(problem.description().states),
            is_counting: Self::may_be_cut(problem),
            counted_ahead: 0,
            returns: Vec::new(),
            later_corrections: Vec::new(),
        }
    }

    /// The return from each step of the block that `ahead` starts with; NaN if nothing can finish it.
    pub fn of_next_block(&mut self, ahead: &[Transition]) -> &[f64] {
        let block = if self.is_episodic { ahead.len() } else { ahead.len().min(BLOCK_STEPS) };
        let terminates = ahead.last().is_none_or(|step| step.ending == abi::TERMINATED);
        let is_whole = terminates && !self.is_off_policy && self.well_known_visits.is_none();
        self.is_counting |= !is_whole;
        if self.is_counting {
            self.model.count(&ahead[self.counted_ahead..]);
            self.counted_ahead = ahead.len() - block;
        }
        self.returns.clear();
        self.returns.resize(block, f64::NAN);
        if is_whole {
            let discount = self.gamma.unwrap_or(1.0);
            let mut later = 0.0;
            for (value, step) in self.returns.iter_mut().zip(ahead).rev() {
                *value = step.reward + discount * later;
                later = *value;
            }
        } else {
            self.model.refresh(self.gamma, terminates);
            self.finish_by_model(ahead, block);
        }
        &self.returns
    }

    fn finish_by_model(&mut self, ahead: &[Transition], block: usize) {
        let (Some(seen), Some(values)) = (&self.model.seen, &self.model.solution) else { return };
        let corrector = Corrector {
            seen,
            values,
            gamma: self.gamma,
            well_known_visits: self.well_known_visits,
        };
        if self.gamma.is_some() {
            corrector.correct(ahead, &mut self.returns);
        } else if ahead.len() >= 2 * block {
            // Any error in the counted reward rate builds up along a return. It cancels in the
            // difference from a return that starts where this one ends.
            let length = (BLOCK_STEPS + self.horizon).min(ahead.len() / 2);
            let (first, second) = ahead[..2 * length].split_at(length);
            corrector.correct(first, &mut self.returns);
            corrector.correct(second, &mut self.later_corrections);
            for (correction, later) in self.returns.iter_mut().zip(&self.later_corrections) {
                *correction -= later;
            }
        } else {
            self.returns.fill(0.0);
        }
        self.returns.truncate(block);
        for (value, step) in self.returns.iter_mut().zip(ahead) {
            *value += values.of(seen, step.state);
        }
    }

    /// Under average reward, states that stand for all the visits, each with its counted value.
    pub fn typical_states(&self) -> impl Iterator<Item = (u32, f64)> {
        let GrowingModel { seen, solution, typical, .. } = &self.model;
        let solved = seen.iter().zip(solution);
        solved.flat_map(move |(seen, solution)| {
            typical.iter().map(|&position| (seen.states[position], solution.values[position]))
        })
    }
}

impl GrowingModel {
    fn new(states: u32) -> Self {
        Self {
            states,
            seen: None,
            counts: Vec::new(),
            steps: 0,
            solution: None,
            steps_when_solved: 0,
            typical: Vec::new(),
        }
    }

    fn count(&mut self, steps: &[Transition]) {
        let seen = self.seen.get_or_insert_with(|| SeenStates::new(self.states));
        for step in steps {
            seen.count(step, &mut self.counts);
        }
        self.steps += steps.len();
    }

    fn refresh(&mut self, gamma: Option<f64>, has_just_terminated: bool) {
        let has_grown = self.steps as f64 >= GROWTH * self.steps_when_solved as f64;
        let is_due = has_grown || (has_just_terminated && self.solution.is_none());
        if !is_due {
            return;
        }
        let Some(seen) = &self.seen else { return };
        self.solution = seen.solve(&self.counts, gamma);
        self.steps_when_solved = self.steps;
        if let (Some(solution), None) = (&self.solution, gamma) {
            self.typical = evenly_spread(&solution.visits, TYPICAL_STATES);
        }
    }
}

/// The positions at evenly spaced quantiles of a distribution.
pub(super) fn evenly_spread(shares: &[f64], count: usize) -> Vec<usize> {
    let mut positions = Vec::with_capacity(count);
    let mut cumulative = 0.0;
    for (position, share) in shares.iter().enumerate() {
        cumulative += share;
        positions.resize((cumulative * count as f64).round() as usize, position);
    }
    positions
}
