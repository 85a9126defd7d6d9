//! What a problem needs if its learners choose their own actions.

use std::sync::Arc;

use anyhow::Result;
use itertools::iproduct;

use super::copies::{ActionModel, Copies, ModelCopies};
use super::features::FeatureSet;
use super::grid::Grid;
use super::{Problem, ProblemSetup, policy};
use crate::error::refuse;
use crate::plugins::loader::PluginCopies;
use crate::scenario::Unit;
use crate::truth::Optimum;

/// Unless the scenario says, an episode is given so many steps, or so many for each state if that
/// is more. A learner that is still exploring seldom needs as many.
const LONGEST_EPISODE: u64 = 100_000;
const STEPS_FOR_A_STATE: u64 = 100;

impl Problem {
    pub(super) fn set_up_control(&mut self, setup: &ProblemSetup<'_>) -> Result<()> {
        if setup.target.is_some() || setup.behaviour.is_some() {
            let message = "a control learner chooses its own actions, so leave `policy` out";
            return Err(setup.entry.places.policy.refusal(message));
        }
        let waits_for_episodes = setup.length.is_some_and(|length| length.unit == Unit::Episodes);
        if waits_for_episodes && self.terminates && self.max_episode_steps.is_none() {
            self.max_episode_steps = Some(self.longest_episode());
            self.has_default_limit = true;
        }
        self.read_model().map_err(|error| setup.entry.environment.place.blame(error))
    }

    fn read_model(&mut self) -> Result<()> {
        let environment = &self.environment;
        let description = environment.description();
        let name = environment.plugin.name;
        if self.recording.is_some() {
            refuse!("the actions of a recording are in the past, so {name} is only for prediction");
        }
        if !description.has_model() {
            if environment.space().is_none() {
                refuse!(
                    "{name} has no model and takes no actions; rebuild it with this tdlab's SDK"
                );
            }
            return Ok(());
        }
        let reachable = self.states_in_use();
        policy::check_moves(description, &reachable)?;
        let actions = 0..description.actions;
        let is_offered = |(state, action)| policy::is_offered(description, state, action);
        if !iproduct!(reachable.iter().copied(), actions.clone()).all(is_offered) {
            let pairs = iproduct!(0..description.states, actions);
            self.offered = pairs.map(is_offered).map(u8::from).collect();
        }
        let rewards = description.model.outcomes.get().iter().map(|outcome| outcome.reward);
        self.least_reward = rewards.reduce(f64::min);
        self.grid = Grid::of(description, &reachable);
        if environment.space().is_none() {
            self.action_model = Some(Arc::new(ActionModel::new(description)));
        }
        Ok(())
    }

    /// The steps after which an episode is taken never to end.
    pub fn longest_episode(&self) -> u64 {
        let states = u64::from(self.description().states);
        self.max_episode_steps.unwrap_or(LONGEST_EPISODE.max(STEPS_FOR_A_STATE * states))
    }

    pub fn copies(&self, lanes: usize) -> Result<Copies> {
        Ok(match &self.action_model {
            Some(model) => Copies::Model(ModelCopies::new(model.clone(), lanes)),
            None => Copies::Plugin(PluginCopies::new(self.environment.clone(), lanes)?),
        })
    }

    pub fn optimum(&self) -> Result<Optimum> {
        if !self.description().has_model() {
            refuse!(
                "{} has no model, so its best policy is not known",
                self.environment.plugin.name
            );
        }
        Optimum::new(self.description(), self.gamma)
    }

    /// Makes `policy` a row for each state, in which the offered actions of greatest value have equal
    /// chances. `weights` has, for each feature, one for each action.
    pub fn greedy_policy(&self, features: &FeatureSet, weights: &[f64], policy: &mut Vec<f64>) {
        let actions = self.description().actions as usize;
        let table = features.features.table();
        policy.clear();
        policy.resize(self.description().states as usize * actions, 0.0);
        for (state, row) in policy.chunks_exact_mut(actions).enumerate() {
            for (feature, value) in table.row(state) {
                for (sum, weight) in row.iter_mut().zip(&weights[feature as usize * actions..]) {
                    *sum += weight * value;
                }
            }
            let offered = self.offered.get(state * actions..).unwrap_or_default();
            for (value, _) in row.iter_mut().zip(offered).filter(|(_, offered)| **offered == 0) {
                *value = f64::NAN;
            }
            let greatest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let share = 1.0 / row.iter().filter(|&&value| value == greatest).count() as f64;
            for value in row {
                *value = if *value == greatest { share } else { 0.0 };
            }
        }
    }
}
