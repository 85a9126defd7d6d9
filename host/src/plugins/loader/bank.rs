//! A learner plugin's bank of configurations.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use fearless_simd::{Level, dispatch};
use tdlab_plugin_api::abi::{
    LearnerTable, Opaque, ProbabilitiesTable, Problem, Slice, Statistic, SteeringTable, Transition,
};

use super::features::CheckedFeatures;
use super::{Plugin, steering};
use crate::plugins::Setting;

/// A plugin may index by the states that it is given, so they are checked at every call.
pub struct Bank {
    plugin: &'static Plugin,
    table: &'static LearnerTable,
    /// `None` unless it was made to be steered.
    steering: Option<&'static SteeringTable>,
    probabilities: Option<&'static ProbabilitiesTable>,
    handle: *mut Opaque,
    lanes: usize,
    problem: Problem,
    /// Kept for as long as the plugin may read it.
    features: Option<Arc<CheckedFeatures>>,
    /// With continuous observations each run has its own number of states, which a bank is told
    /// when it is made. So it is made anew for each run, from these.
    settings: Option<Vec<Setting>>,
}

impl Bank {
    /// `settings` has each lane's parameters, lane after lane.
    pub fn new(
        plugin: &'static Plugin,
        problem: &Problem,
        lanes: usize,
        settings: &[Setting],
    ) -> Result<Self> {
        Self::create(plugin, None, problem, lanes, settings)
    }

    /// The same, for a learner that can be steered.
    pub fn steered(
        plugin: &'static Plugin,
        problem: &Problem,
        lanes: usize,
        settings: &[Setting],
    ) -> Result<Self> {
        Self::create(plugin, plugin.extension(), problem, lanes, settings)
    }

    fn create(
        plugin: &'static Plugin,
        steering: Option<&'static SteeringTable>,
        problem: &Problem,
        lanes: usize,
        settings: &[Setting],
    ) -> Result<Self> {
        if problem.states == 0 {
            let mut bank = Self::create(
                plugin,
                steering,
                &Problem { states: 1, ..*problem },
                lanes,
                settings,
            )?;
            bank.settings = Some(settings.to_vec());
            return Ok(bank);
        }
        let table = plugin.raw.learner.context("not a learner that predicts")?;
        assert!(lanes > 0 && settings.len() == lanes * plugin.parameters.len());
        let create = steering.map_or(table.create, |steering| steering.create);
        let mut handle = plugin.context();
        Setting::lend(settings, plugin.parameters, |values| {
            // SAFETY: there is a value for each lane and parameter, and all outlive the call.
            plugin.call(create, |create| unsafe { create(problem, lanes, values, &mut handle) })
        })?;
        Ok(Self {
            plugin,
            table,
            steering,
            probabilities: plugin.extension(),
            handle,
            lanes,
            problem: *problem,
            features: None,
            settings: None,
        })
    }

    pub fn plugin(&self) -> &'static Plugin {
        self.plugin
    }

    pub fn needs_probabilities(&self) -> bool {
        self.probabilities.is_some()
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    pub fn reset(&mut self, features: &Arc<CheckedFeatures>) -> Result<()> {
        let table = features.table();
        if let Some(settings) = self.settings.take() {
            let problem = Problem { states: table.offsets.get().len() as u32 - 1, ..self.problem };
            *self = Self::create(self.plugin, self.steering, &problem, self.lanes, &settings)?;
            self.settings = Some(settings);
        }
        let fits = table.offsets.get().len() == self.problem.states as usize + 1
            && table.count() == self.problem.features as usize
            && features.has_layout(self.problem.layout);
        ensure!(fits, "a bank was given features that are not of its problem's shape");
        let _kept_during_the_call = self.features.replace(features.clone());
        let table = std::ptr::from_ref(&table).cast();
        // SAFETY: `self.features` keeps the arrays until the next reset has returned.
        self.plugin.call(self.table.reset, |reset| unsafe { reset(self.handle, table) })
    }

    /// `behaviour` has each action's probability under the behaviour policy, if the learner needs it.
    pub fn learn(&mut self, transitions: &[Transition], behaviour: &[f64]) -> Result<()> {
        self.check_states(transitions, |step| step.state.max(step.next))?;
        let handle = self.started()?;
        let transitions = Slice::new(transitions);
        if let Some(table) = self.probabilities {
            ensure!(
                behaviour.len() == transitions.get().len(),
                "a bank was given no probabilities"
            );
            // SAFETY: as below, and there is a probability for each transition.
            return self.plugin.call(table.learn, |learn| unsafe {
                learn(handle, transitions, Slice::new(behaviour))
            });
        }
        // SAFETY: the handle is live and reset, the states are the problem's, and the slice
        // outlives the call.
        self.plugin.call(self.table.learn, |learn| unsafe { learn(handle, transitions) })
    }

    /// Makes `out` a row of lanes for each state.
    pub fn predict(&mut self, states: &[u32], out: &mut Vec<f64>) -> Result<()> {
        self.check_states(states, |&state| state)?;
        out.resize(states.len() * self.lanes, 0.0);
        let handle = self.started()?;
        let states = Slice::new(states);
        let out = out.as_mut_ptr();
        // SAFETY: the handle is live and reset, and `out` has just been given its size.
        self.plugin.call(self.table.predict, |predict| unsafe { predict(handle, states, out) })
    }

    /// Makes `out` a row of lanes for each feature.
    pub fn weights(&mut self, features: Range<u32>, out: &mut Vec<f64>) -> Result<()> {
        assert!(features.end <= self.problem.features);
        out.resize(features.len() * self.lanes, 0.0);
        let handle = self.started()?;
        let out = out.as_mut_ptr();
        let first = features.start;
        let count = features.len() as u32;
        // SAFETY: as in `predict`.
        self.plugin
            .call(self.table.weights, |weights| unsafe { weights(handle, first, count, out) })
    }

    /// Makes `out` one row of lanes.
    pub fn statistic(&mut self, which: Statistic, out: &mut Vec<f64>) -> Result<()> {
        out.resize(self.lanes, 0.0);
        let handle = self.started()?;
        let out = out.as_mut_ptr();
        // SAFETY: as in `predict`.
        self.plugin.call(self.table.statistic, |statistic| unsafe { statistic(handle, which, out) })
    }

    pub fn adjust(&mut self, settings: &[Setting]) -> Result<()> {
        assert_eq!(settings.len(), self.lanes * self.plugin.parameters.len());
        let handle = self.started()?;
        Setting::lend(settings, self.plugin.parameters, |values| {
            // SAFETY: as in `new`.
            self.plugin.call(self.table.adjust, |adjust| unsafe { adjust(handle, values) })
        })
    }

    /// Like `adjust`, and each lane takes over its source's weights, if there are any sources.
    pub fn steer(&mut self, settings: &[Setting], sources: &[u32]) -> Result<()> {
        let Some(steering) = self.steering else {
            assert!(sources.is_empty());
            return self.adjust(settings);
        };
        steering::steer(self.plugin, steering, self.started()?, self.lanes, settings, sources)
    }

    fn check_states<T>(&self, items: &[T], state_of: impl Fn(&T) -> u32) -> Result<()> {
        let largest = dispatch!(Level::new(), _ => items.iter().map(&state_of).fold(0, u32::max));
        let states = self.problem.states;
        ensure!(largest < states, "a bank of {states} states was given state {largest}");
        Ok(())
    }

    fn started(&self) -> Result<*mut Opaque> {
        ensure!(self.features.is_some(), "a bank was used before its reset");
        Ok(self.handle)
    }
}

impl Drop for Bank {
    fn drop(&mut self) {
        // SAFETY: the handle came from this table's `create`.
        unsafe { self.plugin.free(self.table.destroy, self.handle) }
    }
}
