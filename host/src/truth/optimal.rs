//! An optimal policy and its exact values, by policy iteration.
//!
//! Each policy that is tried must have values. With γ = 1 it must end every episode, and under
//! average reward it must have one recurrent class. So the first is built that way, and an action
//! gives way only to one that is strictly better.

use std::collections::VecDeque;

use anyhow::Result;
use tdlab_plugin_api::abi::{self, Description, Outcome};

use super::chain::{Chain, ReachableStates};
use super::{Truth, TruthSetup, solver};
use crate::error::refuse;

/// An action is better only by more than this share of the terms in its value,
const LEAST_GAIN: f64 = 1e-13;
/// and this share of the largest value, which bounds the solver's own error.
const SOLVER_ERROR: f64 = 4.0 * f64::EPSILON;

pub struct Optimum {
    /// The optimal policy's, for all the states that any policy can reach.
    pub truth: Truth,
    /// For each of those states.
    pub actions: Vec<u32>,
}

impl Optimum {
    /// `gamma` is `None` under average reward. Every state that can be reached must have a move.
    pub fn new(description: &Description<'_>, gamma: Option<f64>) -> Result<Self> {
        let model = Model::new(description, gamma);
        let mut actions = model.first_policy()?;
        loop {
            let truth = model.evaluate(&actions)?;
            if !model.improve(&mut actions, &truth)? {
                return Ok(Self { truth, actions });
            }
            match gamma {
                None => model.keep_one_class(&mut actions, &truth.target)?,
                Some(1.0) => model.check_ends(&actions)?,
                Some(_) => {}
            }
        }
    }
}

/// States here are positions in `reachable`, and a policy is an action for each.
struct Model<'a> {
    description: &'a Description<'a>,
    gamma: Option<f64>,
    reachable: ReachableStates,
    /// By the state's own number.
    positions: Vec<u32>,
    /// Has an edge wherever some action can lead.
    any_action: Chain,
}

impl<'a> Model<'a> {
    fn new(description: &'a Description<'a>, gamma: Option<f64>) -> Self {
        let every_action = vec![1.0; description.states as usize * description.actions as usize];
        let reachable = ReachableStates::new(description, &every_action);
        let positions = reachable.positions(description);
        let any_action = Chain::new(description, &reachable, &every_action);
        Self { description, gamma, reachable, positions, any_action }
    }

    fn states(&self) -> std::ops::Range<usize> {
        0..self.reachable.states.len()
    }

    fn name(&self, state: usize) -> String {
        self.description.state_name(self.reachable.states[state])
    }

    fn outcomes(&self, state: usize, action: u32) -> &[Outcome] {
        self.description.outcomes(self.reachable.states[state], action)
    }

    fn offered(&self, state: usize) -> impl Iterator<Item = u32> {
        (0..self.description.actions)
            .filter(move |&action| !self.outcomes(state, action).is_empty())
    }

    /// `None` if the outcome ends the episode, or cannot happen.
    fn next_of(&self, outcome: &Outcome) -> Option<usize> {
        let goes_on = outcome.ending == abi::CONTINUING && outcome.probability > 0.0;
        goes_on.then(|| self.positions[outcome.next as usize] as usize)
    }

    /// As a row of probabilities for each of the environment's states.
    fn table(&self, actions: &[u32]) -> Vec<f64> {
        let width = self.description.actions as usize;
        let mut table = vec![0.0; self.description.states as usize * width];
        for (&state, &action) in self.reachable.states.iter().zip(actions) {
            table[state as usize * width + action as usize] = 1.0;
        }
        table
    }

    fn chain(&self, actions: &[u32]) -> Chain {
        Chain::new(self.description, &self.reachable, &self.table(actions))
    }

    fn evaluate(&self, actions: &[u32]) -> Result<Truth> {
        let setup = TruthSetup {
            gamma: self.gamma,
            // Only values are asked of it, and with a discount an endless episode has one.
            episodic: false,
            max_episode_steps: None,
            target: &self.table(actions),
            behaviour: None,
        };
        Truth::new(self.description, self.reachable.clone(), &setup)
    }

    /// It heads for the episode's end or, under average reward, for one recurrent state.
    fn first_policy(&self) -> Result<Vec<u32>> {
        let first_offered = |state| self.offered(state).next().unwrap_or(0);
        let mut actions: Vec<u32> = self.states().map(first_offered).collect();
        let mut is_led = vec![false; actions.len()];
        if self.gamma.is_none() {
            let root = self.any_action.recurrent_state_outside(is_led).unwrap_or(0);
            self.lead_all_to(root, &mut actions)?;
            return Ok(actions);
        }
        self.lead(self.any_action.exits.clone().into(), &mut is_led, &mut actions);
        Ok(actions)
    }

    /// Gives each state in `queue`, and each that can reach one, its likeliest way to the episode's
    /// end or into the states that are led already.
    fn lead(&self, mut queue: VecDeque<usize>, is_led: &mut [bool], actions: &mut [u32]) {
        while let Some(state) = queue.pop_front() {
            if is_led[state] {
                continue;
            }
            let chance = |action: u32| -> f64 {
                let is_progress =
                    |outcome: &&Outcome| self.next_of(outcome).is_none_or(|next| is_led[next]);
                self.outcomes(state, action)
                    .iter()
                    .filter(is_progress)
                    .map(|it| it.probability)
                    .sum()
            };
            let likeliest = self.offered(state).max_by(|&a, &b| chance(a).total_cmp(&chance(b)));
            actions[state] = likeliest.unwrap_or(0);
            is_led[state] = true;
            queue.extend(self.predecessors(state));
        }
    }

    fn predecessors(&self, state: usize) -> impl Iterator<Item = usize> {
        self.any_action.backward.row(state).iter().map(|&(earlier, _)| earlier as usize)
    }

    /// Changes the action only in the states from which the policy does not reach `root`.
    fn lead_all_to(&self, root: usize, actions: &mut [u32]) -> Result<()> {
        let mut is_led = self.chain(actions).backward.reachable_from(&[root]);
        let led = self.states().filter(|&state| is_led[state]);
        let queue = led.flat_map(|state| self.predecessors(state)).collect();
        self.lead(queue, &mut is_led, actions);
        if let Some(cut_off) = is_led.iter().position(|&is_led| !is_led) {
            refuse!(
                "no policy leads from state {} to state {}, so the best reward rate may differ \
                 between them; set a gamma below 1",
                self.name(cut_off),
                self.name(root)
            );
        }
        Ok(())
    }

    /// Takes better actions, and returns whether there were any. A state's gain counts for its
    /// neighbours at once, so that it can travel the length of a chain, either way.
    fn improve(&self, actions: &mut [u32], truth: &Truth) -> Result<bool> {
        let mut values = truth.values()?.to_vec();
        let reward_rate = truth.reward_rate()?;
        let solver_error = SOLVER_ERROR * solver::max_norm(&values);
        let mut has_changed = false;
        for state in self.states().chain(self.states().rev()) {
            let mut best = self.action_value(state, actions[state], &values);
            for action in self.offered(state) {
                let rival = self.action_value(state, action, &values);
                if rival.mean - best.mean > LEAST_GAIN * (rival.size + best.size) + solver_error {
                    values[state] = rival.mean - reward_rate;
                    actions[state] = action;
                    best = self.action_value(state, action, &values);
                    has_changed = true;
                }
            }
        }
        Ok(has_changed)
    }

    fn action_value(&self, state: usize, action: u32, values: &[f64]) -> ActionValue {
        let discount = self.gamma.unwrap_or(1.0);
        let mut value = ActionValue::default();
        for outcome in self.outcomes(state, action) {
            let later = self.next_of(outcome).map_or(0.0, |next| discount * values[next]);
            value.mean += outcome.probability * (outcome.reward + later);
            value.size += outcome.probability * (outcome.reward.abs() + later.abs());
        }
        value
    }

    /// A recurrent class that an improvement has made has a higher rate than the one before it,
    /// because it holds a better action and no worse one. So all states are led into it.
    fn keep_one_class(&self, actions: &mut [u32], before: &Chain) -> Result<()> {
        let old_root = before.recurrent_state_outside(vec![false; actions.len()]).unwrap_or(0);
        let chain = self.chain(actions);
        match chain.recurrent_state_outside(chain.backward.reachable_from(&[old_root])) {
            Some(new_root) => self.lead_all_to(new_root, actions),
            None => Ok(()),
        }
    }

    /// With no discount, an improvement closes a loop only if going round it pays.
    fn check_ends(&self, actions: &[u32]) -> Result<()> {
        if let Some(state) = self.chain(actions).trapped_state() {
            refuse!(
                "from state {} a policy can gather rewards for ever, so with gamma 1 none is the \
                 best; set a gamma below 1",
                self.name(state)
            );
        }
        Ok(())
    }
}

#[derive(Default)]
struct ActionValue {
    mean: f64,
    /// The same with every term positive, to which the rounding error is in proportion.
    size: f64,
}
