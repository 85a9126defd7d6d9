//! A control learner's bank of runs.

use std::mem::swap;

use anyhow::{Context, Result, bail};
use fearless_simd::{Level, dispatch};
use tdlab_plugin_api::abi::{
    self, ControlProblem, ControlTable, LaneStates, LaneSteps, Opaque, Phase, Slice, Statistic,
    SteeringTable,
};

use super::copies::Moves;
use super::{Plugin, steering};
use crate::plugins::Setting;
use crate::vectors::{Row, all};

/// Each lane's state, as [`LaneStates`] describes it.
#[derive(Clone, Default)]
pub struct States {
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
    pub offered: Vec<u8>,
}

/// A plugin may index by the features and actions that it is given, so they are checked at every call.
pub struct ControlBank {
    plugin: &'static Plugin,
    table: &'static ControlTable,
    /// `None` unless it was made to be steered.
    steering: Option<&'static SteeringTable>,
    handle: *mut Opaque,
    features: u32,
    actions: u32,
    entries: usize,
    /// By lane.
    has_started: Vec<bool>,
    /// The states before and after the latest move, the actions taken, and those to take next.
    states: States,
    next: States,
    taken: Row<u32>,
    chosen: Row<u32>,
    level: Level,
}

impl ControlBank {
    /// `settings` are those of any one of the configurations that it will run. `states` are
    /// any that the lanes could be in.
    pub fn new(
        plugin: &'static Plugin,
        problem: &ControlProblem<'_>,
        states: States,
        settings: &[Setting],
    ) -> Result<Self> {
        Self::create(plugin, None, problem, states, settings)
    }

    pub fn create(
        plugin: &'static Plugin,
        steering: Option<&'static SteeringTable>,
        problem: &ControlProblem<'_>,
        states: States,
        settings: &[Setting],
    ) -> Result<Self> {
        let table = plugin.extension::<ControlTable>().context("not a control learner")?;
        let create = steering.map_or(table.create, |steering| steering.create_control);
        let lanes = states.indices.len() / problem.entries as usize;
        assert!(lanes > 0 && settings.len() == plugin.parameters.len());
        assert_eq!(problem.initial_weights.get().len(), problem.problem.features as usize);
        let mut handle = plugin.context();
        Setting::lend(settings, plugin.parameters, |values| {
            // SAFETY: there is a value for each parameter, and all outlive the call.
            plugin.call(create, |create| unsafe { create(problem, lanes, values, &mut handle) })
        })?;
        let bank = Self {
            plugin,
            table,
            steering,
            handle,
            features: problem.problem.features,
            actions: problem.actions,
            entries: problem.entries as usize,
            has_started: vec![false; lanes],
            states: states.clone(),
            next: states,
            taken: Row::new(0, lanes),
            chosen: Row::new(0, lanes),
            level: Level::new(),
        };
        assert!(bank.is_next_valid());
        Ok(bank)
    }

    /// The action that each lane is to take next.
    pub fn actions(&self) -> &Row<u32> {
        &self.chosen
    }

    pub fn plugin(&self) -> &'static Plugin {
        self.plugin
    }

    /// Has a lane that was idle for a while take the action that it had chosen before.
    pub fn restore_action(&mut self, lane: usize, action: u32) {
        assert!(action < self.actions);
        self.chosen[lane] = action;
    }

    /// Gives each lane new settings, and its source's weights if there are any sources.
    pub fn steer(&mut self, settings: &[Setting], sources: &[u32]) -> Result<()> {
        let table = self.steering.context("the bank was not made to be steered")?;
        assert!(!self.has_started.contains(&false));
        steering::steer(self.plugin, table, self.handle, self.has_started.len(), settings, sources)
    }

    pub fn start(&mut self, lane: usize, seed: u64, settings: &[Setting]) -> Result<()> {
        assert_eq!(settings.len(), self.plugin.parameters.len());
        self.has_started[lane] = true;
        Setting::lend(settings, self.plugin.parameters, |values| {
            // SAFETY: the handle is live and has this lane, and the values outlive the call.
            self.plugin
                .call(self.table.start, |start| unsafe { start(self.handle, lane, seed, values) })
        })
    }

    /// Has each lane learn from its move, to the state that `observe` sets, and choose its next
    /// action. A lane that has diverged is added to `diverged`.
    pub fn act(
        &mut self,
        moves: &Moves,
        observe: impl FnOnce(&mut States),
        diverged: &mut Vec<usize>,
    ) -> Result<()> {
        swap(&mut self.states, &mut self.next);
        swap(&mut self.taken, &mut self.chosen);
        observe(&mut self.next);
        assert!(self.is_next_valid(), "a bank was given states of another problem");
        assert!([moves.phases.len(), moves.rewards.len()] == [self.chosen.len(); 2]);
        let steps = LaneSteps {
            phases: Slice::new(&moves.phases),
            states: self.states.view(),
            actions: Slice::new(&self.taken),
            rewards: Slice::new(&moves.rewards),
            next: self.next.view(),
        };
        let out = self.chosen.as_mut_ptr();
        // SAFETY: the handle is live. The states and actions were checked as they were made.
        let acted =
            self.plugin.call(self.table.act, |act| unsafe { act(self.handle, &steps, out) });

        let are_in_range =
            dispatch!(self.level, _ => all(&self.chosen, |action| action < self.actions));
        let checked = if are_in_range && self.next.offered.is_empty() {
            Ok(())
        } else {
            self.check_actions(&moves.phases, diverged)
        };
        acted.and(checked)
    }

    /// Leaves every action in range, even if it fails.
    fn check_actions(&mut self, phases: &[Phase], diverged: &mut Vec<usize>) -> Result<()> {
        let lanes = phases.len();
        let mut unoffered = None;
        for (lane, (action, &phase)) in self.chosen.iter_mut().zip(phases).enumerate() {
            if *action == abi::DIVERGED && phase != abi::IDLE {
                diverged.push(lane);
            } else if abi::takes_action(phase) {
                let is_offered = *action < self.actions
                    && self.next.offered.get(*action as usize * lanes + lane) != Some(&0);
                unoffered = unoffered.or((!is_offered).then_some(*action));
            }
            if *action >= self.actions {
                *action = 0;
            }
        }
        let Some(action) = unoffered else { return Ok(()) };
        bail!("{}: it took action {action}, which its state does not offer", self.plugin.name)
    }

    /// Makes `out` a lane's weights: for each feature, one for each action.
    pub fn weights(&mut self, lane: usize, out: &mut Vec<f64>) -> Result<()> {
        assert!(self.has_started[lane]);
        out.resize(self.features as usize * self.actions as usize, 0.0);
        let out = out.as_mut_ptr();
        // SAFETY: the handle is live, the lane has started, and `out` has just been given its size.
        self.plugin.call(self.table.weights, |weights| unsafe { weights(self.handle, lane, out) })
    }

    pub fn statistic(&mut self, lane: usize, which: Statistic) -> Result<f64> {
        assert!(self.has_started[lane]);
        let mut number = f64::NAN;
        // SAFETY: the handle is live, and the lane has started.
        self.plugin.call(self.table.statistic, |statistic| unsafe {
            statistic(self.handle, lane, which, &mut number)
        })?;
        Ok(number)
    }

    fn is_next_valid(&self) -> bool {
        let States { indices, values, offered } = &self.next;
        let lanes = self.chosen.len();
        indices.len() == self.entries * lanes
            && (values.is_empty() || values.len() == indices.len())
            && (offered.is_empty() || offered.len() == self.actions as usize * lanes)
            && dispatch!(self.level, _ => all(indices, |index| index < self.features))
    }
}

impl States {
    fn view(&self) -> LaneStates<'_> {
        LaneStates {
            indices: Slice::new(&self.indices),
            values: Slice::new(&self.values),
            offered: Slice::new(&self.offered),
        }
    }
}

impl Drop for ControlBank {
    fn drop(&mut self) {
        // SAFETY: the handle came from this table's `create`.
        unsafe { self.plugin.free(self.table.destroy, self.handle) }
    }
}
