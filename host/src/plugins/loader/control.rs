//! A control learner's bank of runs.

use anyhow::{Context, Result, ensure};
use fearless_simd::{Level, dispatch};
use tdlab_plugin_api::abi::{
    self, ControlProblem, ControlTable, LaneStates, LaneSteps, Opaque, Slice, Statistic,
};

use super::Plugin;
use super::copies::Moves;
use crate::plugins::Setting;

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
    handle: *mut Opaque,
    features: u32,
    actions: u32,
    entries: usize,
    /// By lane.
    has_started: Vec<bool>,
    /// Where the plugin writes its actions.
    chosen: Vec<u32>,
}

impl ControlBank {
    /// `settings` are those of any one of the configurations that it will run.
    pub fn new(
        plugin: &'static Plugin,
        problem: &ControlProblem<'_>,
        lanes: usize,
        settings: &[Setting],
    ) -> Result<Self> {
        let table = plugin.extension::<ControlTable>().context("not a control learner")?;
        assert!(lanes > 0 && settings.len() == plugin.parameters.len());
        assert_eq!(problem.initial_weights.get().len(), problem.problem.features as usize);
        let mut handle = std::ptr::null_mut();
        Setting::lend(settings, plugin.parameters, |values| {
            // SAFETY: there is a value for each parameter, and all outlive the call.
            plugin
                .call(table.create, |create| unsafe { create(problem, lanes, values, &mut handle) })
        })?;
        Ok(Self {
            plugin,
            table,
            handle,
            features: problem.problem.features,
            actions: problem.actions,
            entries: problem.entries as usize,
            has_started: vec![false; lanes],
            chosen: vec![0; lanes],
        })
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

    /// Has each lane learn from its move, and replaces `moves.actions` with the next ones. A lane
    /// that has diverged is added to `diverged`.
    pub fn act(
        &mut self,
        states: &States,
        moves: &mut Moves,
        next: &States,
        diverged: &mut Vec<usize>,
    ) -> Result<()> {
        let lanes = self.chosen.len();
        let are_valid = dispatch!(Level::new(), _ => {
            self.is_valid(states) && self.is_valid(next) && largest(&moves.actions) < self.actions
        });
        let lengths = [moves.phases.len(), moves.actions.len(), moves.rewards.len()];
        ensure!(are_valid && lengths == [lanes; 3], "a bank was given steps of another problem");
        let steps = LaneSteps {
            phases: Slice::new(&moves.phases),
            states: states.view(),
            actions: Slice::new(&moves.actions),
            rewards: Slice::new(&moves.rewards),
            next: next.view(),
        };
        let out = self.chosen.as_mut_ptr();
        // SAFETY: the handle is live, and the arrays and their indices have just been checked.
        self.plugin.call(self.table.act, |act| unsafe { act(self.handle, &steps, out) })?;
        std::mem::swap(&mut moves.actions, &mut self.chosen);

        let are_in_range = dispatch!(Level::new(), _ => largest(&moves.actions) < self.actions);
        if are_in_range && next.offered.is_empty() {
            return Ok(());
        }
        self.check_actions(moves, next, diverged)
    }

    fn check_actions(
        &self,
        moves: &mut Moves,
        next: &States,
        diverged: &mut Vec<usize>,
    ) -> Result<()> {
        let lanes = self.chosen.len();
        for (lane, (action, &phase)) in moves.actions.iter_mut().zip(&moves.phases).enumerate() {
            if *action == abi::DIVERGED && phase != abi::IDLE {
                diverged.push(lane);
            } else if matches!(phase, abi::STARTING | abi::CONTINUING) {
                let is_offered = *action < self.actions
                    && next.offered.get(*action as usize * lanes + lane) != Some(&0);
                let name = self.plugin.name;
                ensure!(
                    is_offered,
                    "{name}: it took action {action}, which its state does not offer"
                );
            }
            if *action >= self.actions {
                *action = 0;
            }
        }
        Ok(())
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

    #[inline(always)]
    fn is_valid(&self, States { indices, values, offered }: &States) -> bool {
        let lanes = self.chosen.len();
        indices.len() == self.entries * lanes
            && (values.is_empty() || values.len() == indices.len())
            && (offered.is_empty() || offered.len() == self.actions as usize * lanes)
            && largest(indices) < self.features
    }
}

#[inline(always)]
fn largest(numbers: &[u32]) -> u32 {
    numbers.iter().copied().fold(0, u32::max)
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
