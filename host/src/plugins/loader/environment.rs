//! An environment plugin's problem, and its streams.

use std::ptr::null;

use anyhow::{Context, Result, bail, ensure};
use tdlab_plugin_api::abi::{
    self, CopiesTable, Description, EnvironmentDetails, EnvironmentDetailsTable, EnvironmentTable,
    Opaque, RecordedProbabilitiesTable, Slice, Space, StateNotes, StateNotesTable, StreamSetup,
    Text, Transition,
};

use super::{Plugin, description};
use crate::plugins::Setting;

pub struct Environment {
    pub plugin: &'static Plugin,
    table: &'static EnvironmentTable,
    pub(super) handle: *mut Opaque,
    description: *const Description<'static>,
    /// Null if it has no copies.
    space: *const Space<'static>,
    /// Null unless its states come from a user's table.
    state_notes: *const StateNotes<'static>,
    recorded_probabilities: Slice<'static, f64>,
    details: EnvironmentDetails<'static>,
}

// SAFETY: the ABI lets many threads read an environment at once, and any of them destroy it.
unsafe impl Sync for Environment {}
// SAFETY: as above.
unsafe impl Send for Environment {}

impl Environment {
    pub fn new(plugin: &'static Plugin, settings: &[Setting]) -> Result<Self> {
        let table = plugin.raw.environment.context("not an environment")?;
        assert_eq!(settings.len(), plugin.parameters.len());
        let mut handle = plugin.context();
        Setting::lend(settings, plugin.parameters, |values| {
            // SAFETY: there is a value for each parameter, and all outlive the call.
            plugin.call(table.create, |create| unsafe { create(values, &mut handle) })
        })?;
        let mut environment = Self {
            plugin,
            table,
            handle,
            description: null(),
            space: null(),
            state_notes: null(),
            recorded_probabilities: Slice::new(&[]),
            details: EnvironmentDetails { max_episode_steps: 0, fingerprint: Text::new("") },
        };
        plugin.call(table.describe, |describe| {
            // SAFETY: the handle is live.
            environment.description = unsafe { describe(handle) };
            abi::OK
        })?;
        ensure!(!environment.description.is_null(), "{}: it gave no description", plugin.name);
        if let Some(copies) = plugin.extension::<CopiesTable>() {
            plugin.call(copies.space, |space| {
                // SAFETY: the handle is live.
                environment.space = unsafe { space(handle) };
                abi::OK
            })?;
        }
        if let Some(table) = plugin.extension::<StateNotesTable>() {
            plugin.call(table.notes, |notes| {
                // SAFETY: the handle is live.
                environment.state_notes = unsafe { notes(handle) };
                abi::OK
            })?;
        }
        if let Some(table) = plugin.extension::<RecordedProbabilitiesTable>() {
            let out = &mut environment.recorded_probabilities;
            // SAFETY: the handle is live, and `out` can be written to.
            plugin.call(table.behaviour, |behaviour| unsafe { behaviour(handle, out) })?;
        }
        if let Some(table) = plugin.extension::<EnvironmentDetailsTable>() {
            let out = &mut environment.details;
            // SAFETY: the handle is live, and `out` can be written to.
            plugin.call(table.details, |details| unsafe { details(handle, out) })?;
        }
        environment.check_probabilities()?;
        let first_state = environment.first_state();
        let is_valid =
            first_state == 0 || (first_state == 1 && environment.description().states > 1);
        ensure!(is_valid, "{}: its first state cannot be {first_state}", plugin.name);
        description::check(environment.description(), environment.space()).context(plugin.name)?;
        Ok(environment)
    }

    fn check_probabilities(&self) -> Result<()> {
        let probabilities = self.recorded_probabilities();
        let is_whole = probabilities.len() as u64 == self.description().recorded_steps;
        let are_possible =
            probabilities.iter().all(|&probability| probability > 0.0 && probability <= 1.0);
        ensure!(
            probabilities.is_empty() || (is_whole && are_possible),
            "{}: it must give each recorded step a probability above 0 and at most 1",
            self.plugin.name
        );
        Ok(())
    }

    /// For each step of a recording, the behaviour policy's probability. Empty if they are unknown.
    pub fn recorded_probabilities(&self) -> &[f64] {
        self.recorded_probabilities.get()
    }

    pub fn description(&self) -> &Description<'_> {
        // SAFETY: it is not null, and the plugin keeps it unchanged until `destroy`.
        unsafe { &*self.description }
    }

    /// The steps after which its episodes are truncated, unless the scenario says.
    pub fn time_limit(&self) -> Option<u64> {
        Some(self.details.max_episode_steps).filter(|&steps| steps > 0)
    }

    /// What it depends on beyond its settings and its plugin's code.
    pub fn fingerprint(&self) -> Option<&str> {
        Some(self.details.fingerprint.get()).filter(|text| !text.is_empty())
    }

    /// `None` if it has no copies.
    pub fn space(&self) -> Option<&Space<'_>> {
        // SAFETY: the plugin keeps it unchanged until `destroy`.
        unsafe { self.space.as_ref() }
    }

    pub fn state_notes(&self) -> Option<&StateNotes<'_>> {
        // SAFETY: the plugin keeps them unchanged until `destroy`.
        unsafe { self.state_notes.as_ref() }
    }

    /// 1 if a user's table numbers the states from 1, and otherwise 0.
    pub fn first_state(&self) -> u32 {
        self.state_notes().map_or(0, |notes| notes.first_state)
    }

    /// If its states are real-valued observations in a user's table, where the first is.
    pub fn first_observation(&self) -> Option<&str> {
        Some(self.state_notes()?.first_observation.get()).filter(|place| !place.is_empty())
    }

    /// Whether they seldom repeat, so that they have no names.
    pub fn has_unique_observations(&self) -> bool {
        self.first_observation().is_some() && self.description().state_names.get().is_empty()
    }

    /// The numbers in an observation; 0 if states are numbered.
    pub fn dimensions(&self) -> usize {
        self.space().map_or(0, |space| space.low.get().len())
    }

    pub fn is_continuous(&self) -> bool {
        self.dimensions() > 0
    }

    pub fn open<'a>(&'a self, setup: &StreamSetup<'a>) -> Result<PluginStream<'a>> {
        let Description { states, actions, recorded_steps, .. } = *self.description();
        let pairs = if recorded_steps > 0 { 0 } else { states as usize * actions as usize };
        assert_eq!([setup.target, setup.behaviour].map(|it| it.get().len()), [pairs; 2]);
        let mut handle = std::ptr::null_mut();
        let setup = std::ptr::from_ref(setup).cast();
        self.plugin.call(self.table.open, |open| {
            // SAFETY: the stream borrows the environment and the setup's arrays until it is dropped.
            unsafe { open(self.handle, setup, &mut handle) }
        })?;
        Ok(PluginStream { environment: self, handle })
    }
}

impl Drop for Environment {
    fn drop(&mut self) {
        // SAFETY: the handle came from this table's `create`, and no stream borrows it.
        unsafe { self.plugin.free(self.table.destroy, self.handle) }
    }
}

pub struct PluginStream<'a> {
    environment: &'a Environment,
    handle: *mut Opaque,
}

// SAFETY: the ABI lets a stream be used by any one thread at a time.
unsafe impl Send for PluginStream<'_> {}

impl PluginStream<'_> {
    /// Fills `out`, but stops after `episodes` ends. Returns how many it wrote.
    pub fn fill(&mut self, out: &mut [Transition], episodes: u64) -> Result<usize> {
        let Environment { plugin, table, .. } = *self.environment;
        let name = plugin.name;
        let mut written = 0;
        // SAFETY: the handle is live, and `out` has the capacity that is passed with it.
        plugin.call(table.fill, |fill| unsafe {
            fill(self.handle, out.as_mut_ptr(), out.len(), episodes, &mut written)
        })?;
        ensure!(written <= out.len(), "{name}: it wrote more transitions than there was room for");
        let &Description { states, actions, .. } = self.environment.description();
        let valid = |step: &Transition| {
            (step.state < states && step.next < states && step.action < actions)
                && (step.ending <= abi::TRUNCATED && step.reward.is_finite())
                && (0.0..f64::INFINITY).contains(&step.rho)
        };
        if let Some(step) = out[..written].iter().find(|step| !valid(step)) {
            bail!(
                "{name}: with {states} states and {actions} actions, it gave the invalid {step:?}"
            );
        }
        Ok(written)
    }
}

impl Drop for PluginStream<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle came from this table's `open`.
        unsafe { self.environment.plugin.free(self.environment.table.close, self.handle) }
    }
}
