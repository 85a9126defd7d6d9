//! Many copies of an environment plugin, which take the host's actions.

use std::ptr::null_mut;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use fearless_simd::{Level, dispatch};
use tdlab_plugin_api::abi::{self, CopiesTable, Opaque, Phase};

use super::Environment;
use crate::vectors::{Row, all};

/// The latest move of each copy, as [`abi::Moves`] describes it. What does not apply is empty.
pub struct Moves {
    pub phases: Row<Phase>,
    pub rewards: Row<f64>,
    pub states: Row<u32>,
    pub observations: Vec<f64>,
    pub policy: Vec<f64>,
}

impl Moves {
    /// Of idle copies, in a state where an episode can start.
    pub fn new(environment: &Environment, lanes: usize) -> Self {
        let start = environment.description().model.start.get();
        let state = start.iter().position(|&chance| chance > 0.0).unwrap_or(0) as u32;
        Self {
            phases: Row::new(abi::IDLE, lanes),
            rewards: Row::new(0.0, lanes),
            states: Row::new(state, if environment.is_continuous() { 0 } else { lanes }),
            observations: vec![0.0; environment.dimensions() * lanes],
            policy: Vec::new(),
        }
    }
}

pub struct PluginCopies {
    environment: Arc<Environment>,
    table: &'static CopiesTable,
    handle: *mut Opaque,
    /// The phases before a step.
    earlier: Vec<Phase>,
}

// SAFETY: the ABI lets copies be used by any one thread at a time.
unsafe impl Send for PluginCopies {}

impl PluginCopies {
    pub fn new(environment: Arc<Environment>, lanes: usize) -> Result<Self> {
        let plugin = environment.plugin;
        let table = environment.space().and(plugin.extension::<CopiesTable>());
        let table = table.context("this environment has no copies")?;
        let mut handle = null_mut();
        // SAFETY: the copies keep the environment until they are dropped.
        plugin.call(table.open, |open| unsafe { open(environment.handle, lanes, &mut handle) })?;
        Ok(Self { environment, table, handle, earlier: vec![abi::IDLE; lanes] })
    }

    pub fn start(&mut self, lane: usize, seed: u64) -> Result<()> {
        assert!(lane < self.earlier.len());
        // SAFETY: the handle is live, and has this lane.
        self.environment
            .plugin
            .call(self.table.start, |start| unsafe { start(self.handle, lane, seed) })
    }

    pub fn step(&mut self, actions: &[u32], moves: &mut Moves) -> Result<()> {
        assert!(self.fits(actions, moves), "copies were given the moves of another problem");
        self.earlier.copy_from_slice(&moves.phases);
        let raw = abi::Moves {
            phases: moves.phases.as_mut_ptr(),
            actions: actions.as_ptr(),
            rewards: moves.rewards.as_mut_ptr(),
            states: pointer(&mut moves.states),
            observations: pointer(&mut moves.observations),
            policy: pointer(&mut moves.policy),
        };
        // SAFETY: the handle is live, and the arrays and the actions have just been checked.
        self.environment.plugin.call(self.table.step, |step| unsafe { step(self.handle, &raw) })?;
        if let Some(fault) = dispatch!(Level::new(), _ => self.fault_of(moves)) {
            bail!("{}: it gave {fault}", self.environment.plugin.name);
        }
        Ok(())
    }

    fn fits(&self, taken: &[u32], moves: &Moves) -> bool {
        let lanes = self.earlier.len();
        let actions = self.environment.description().actions;
        let dimensions = self.environment.dimensions();
        [moves.phases.len(), taken.len(), moves.rewards.len()] == [lanes; 3]
            && moves.states.len() == if dimensions == 0 { lanes } else { 0 }
            && moves.observations.len() == dimensions * lanes
            && [0, actions as usize * lanes].contains(&moves.policy.len())
            && all(taken, |action| action < actions)
    }

    #[inline(always)]
    fn fault_of(&self, moves: &Moves) -> Option<&'static str> {
        let states = self.environment.description().states;
        let follows = |(&before, &after): (&Phase, &Phase)| {
            let otherwise = if before == abi::IDLE { abi::IDLE } else { abi::STARTING };
            if abi::takes_action(before) { after <= abi::TRUNCATED } else { after == otherwise }
        };
        let phases = self.earlier.iter().zip(moves.phases.iter());
        if !phases.fold(true, |all, pair| all & follows(pair)) {
            Some("a phase that cannot follow the one before")
        } else if !all(&moves.states, |state| state < states) {
            Some("a state that is out of range")
        } else if !all(&moves.rewards, f64::is_finite) {
            Some("a reward that is not finite")
        } else if !all(&moves.observations, f64::is_finite) {
            Some("an observation that is not finite")
        } else if !all(&moves.policy, |chance| (0.0..=1.0).contains(&chance)) {
            Some("a policy whose chances are not from 0 to 1")
        } else {
            None
        }
    }
}

fn pointer<T>(items: &mut [T]) -> *mut T {
    if items.is_empty() { null_mut() } else { items.as_mut_ptr() }
}

impl Drop for PluginCopies {
    fn drop(&mut self) {
        // SAFETY: the handle came from this table's `open`.
        unsafe { self.environment.plugin.free(self.table.close, self.handle) }
    }
}
